// The risk graph: its picture, the chains of what is chosen in it, and its hubs.

import { channelRoute, choiceOf, through } from "./chains.js";
import { count, h, number, route, sentence } from "./dom.js";
import { isReturn } from "./history.js";
import { breakable, card, chip, empty, shortPlace, skillLink, table, tile } from "./parts.js";
import { picture } from "./picture.js";

/** @import { Choice } from "./chains.js" */
/** @import { Chain, Channel, Combinations, Report } from "./data.js" */
/** @import { Child } from "./dom.js" */

const CHANNELS_DRAWN = 10;

/**
 * @param {Report} report
 * @param {Combinations} graph
 * @param {URLSearchParams} options What is chosen in the picture.
 * @returns {{element: HTMLElement, start?: () => void}}
 */
export function graphView(report, graph, options) {
  const caveat =
    graph.outdated > 0 &&
    `Left out: ${count(graph.outdated, "skill")} that an earlier release analysed. Run the audit again.`;
  if (graph.links === 0) {
    const text = `No risk link among ${count(graph.compared, "skill")} that may be installed.`;
    return { element: h("div", "page", card("Risk graph", caveat, empty(text))) };
  }
  // Each kind is drawn once before any is drawn twice.
  const firsts = new Map(graph.channels.toReversed().map((one) => [one.kind, one])).values();
  const chosen = new Set([...new Set([...firsts, ...graph.channels])].slice(0, CHANNELS_DRAWN));
  const drawn = graph.channels.filter((channel) => chosen.has(channel));
  const hidden = graph.channels.filter((channel) => !chosen.has(channel));
  const largest = `the largest has ${count(graph.components[0]?.skills.length ?? 0, "skill")}`;
  const choice = choiceOf(report, graph, options);
  const chains = h("div", { class: "chains", tabindex: -1 }, chainsCard(report, graph, choice));
  const element = h(
    "div",
    "page",
    h(
      "div",
      "tiles",
      tile("Risk links", number(graph.links), "none changes a verdict"),
      tile("Linked skills", number(graph.linked), `of ${number(graph.compared)} not blocked`),
      tile("Components", number(graph.components.length), largest),
    ),
    caveat && h("p", "remark", caveat),
    card(
      "Risk graph",
      "Each skill on the left links to each on the right that shares a box with it. Choose any box for its chains.",
      h("div", "picture", picture(drawn, choice.channels)),
    ),
    chains,
    hidden.length > 0 && card("Not in the picture", null, channelTable(hidden)),
    graph.hubs.length > 0 &&
      card(
        "Hubs",
        "The skills with the most links",
        table(["Skill", "Links", "Roles"], graph.hubs, (hub) => [
          skillLink(report, hub.path),
          h("a", { href: route("graph", { skill: hub.path }) }, number(hub.links)),
          hub.roles.map((role) => role.replaceAll("-", " ")).join(", "),
        ]),
      ),
  );
  const start = () => {
    if (options.size === 0 || isReturn()) return;
    chains.scrollIntoView();
    chains.focus({ preventScroll: true });
  };
  return { element, start };
}

/** @type {(channels: Channel[]) => HTMLElement} */
const channelTable = (channels) =>
  table(["Kind", "Through", "Links"], channels, (channel) => [
    h("a", { href: channelRoute(channel) }, sentence(channel.kind)),
    h("code", "", through(channel)),
    number(channel.links),
  ]);

/**
 * @param {Report} report
 * @param {Combinations} graph
 * @param {Choice} choice
 * @returns {HTMLElement}
 */
function chainsCard(report, graph, { title, note, chains }) {
  if (chains.length === 0) return card(title, null, empty("This report has no such chain."));
  // All chains of a kind have one fix, which only the ranked ones carry.
  const fixes = new Map(graph.chains.map(({ kind, fix }) => [kind, fix]));
  /** @type {(chain: Chain, side: "source" | "sink") => Child[]} */
  const deed = (chain, side) => {
    const [end, fix] = [chain[side], fixes.get(chain.kind)];
    return [
      h("div", "", skillLink(report, end.path), ` ${end.message}`),
      shortPlace(report, end),
      h("div", "source", h("code", "", end.excerpt)),
      fix?.end === side && h("p", "aside", `Fix this end. ${fix.remedy}`),
    ];
  };
  return card(
    title,
    note,
    table(["Kind", "First", "Then"], chains, (chain) => [
      [chip(sentence(chain.kind)), chain.via && h("div", "", h("code", "", breakable(chain.via)))],
      deed(chain, "source"),
      deed(chain, "sink"),
    ]),
  );
}
