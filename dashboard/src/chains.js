// The chains behind whatever is chosen in the risk graph.

import { number, route, sentence } from "./dom.js";
import { shortPath } from "./parts.js";

/** @import { Chain, Channel, Combinations, End, Report } from "./data.js" */
/** @typedef {"sources" | "sinks"} Side */
/** @typedef {{title: string, note: string, channels: Channel[], chains: Chain[]}} Choice */

/** How many ends of a channel have a box of their own. */
export const ENDS_DRAWN = 5;
/** @type {Side[]} */
const SIDES = ["sources", "sinks"];

/** @type {(channel: Channel) => string} What tells it from other channels of its kind. */
export const through = ({ via, groups }) => [via ?? [], groups ?? []].flat().join(", ");

/** @type {(channel: Channel, rest?: Side) => string} `rest` chooses the ends that have no box. */
export const channelRoute = (channel, rest) =>
  route("graph", { kind: channel.kind, through: through(channel), ...(rest && { rest }) });

/** @type {(channel: Channel, side: Side, end: End, partner: End) => Chain} */
const chainOf = ({ kind, reason, via }, side, end, partner) => {
  const [source, sink] = side === "sources" ? [end, partner] : [partner, end];
  return { kind, reason, via, source, sink };
};

/** @type {(channel: Channel, side: Side) => End[]} */
const opposite = (channel, side) => (side === "sources" ? channel.sinks : channel.sources);

/**
 * A skill does not link to itself, or to a copy with its name and its role.
 * @type {(channel: Channel, side: Side, end: End) => (partner: End) => boolean}
 */
const linksTo = (channel, side, end) => (partner) =>
  partner.path !== end.path &&
  !(partner.name === end.name && channel[side].some(({ path }) => path === partner.path));

/**
 * One chain for each end, with its heaviest partner.
 * @type {(channel: Channel, side: Side, ends: End[]) => Chain[]}
 */
const heaviest = (channel, side, ends) =>
  ends.flatMap((end) => {
    const partner = opposite(channel, side).find(linksTo(channel, side, end));
    return partner ? chainOf(channel, side, end, partner) : [];
  });

/**
 * The report's ranked chains that run through a channel, and then one for each end that they miss.
 * @param {Combinations} graph
 * @param {Channel} channel
 * @returns {Chain[]}
 */
function channelChains(graph, channel) {
  const has = (/** @type {Side} */ side, /** @type {End} */ end) =>
    channel[side].some(({ path }) => path === end.path);
  let chains = graph.chains.filter(
    ({ kind, via, source, sink }) =>
      kind === channel.kind && via === channel.via && has("sources", source) && has("sinks", sink),
  );
  for (const side of SIDES) {
    const seen = new Set(chains.map((one) => (side === "sources" ? one.source : one.sink).path));
    const missed = channel[side].filter((end) => !seen.has(end.path));
    chains = chains.concat(heaviest(channel, side, missed));
  }
  return chains;
}

/**
 * @param {Report} report
 * @param {Combinations} graph
 * @param {string} path
 * @returns {Choice}
 */
function skillChoice(report, graph, path) {
  const chainsIn = (/** @type {Channel} */ channel) =>
    SIDES.flatMap((side) => {
      const end = channel[side].find((one) => one.path === path);
      if (!end) return [];
      const partners = opposite(channel, side).filter(linksTo(channel, side, end));
      return partners.map((partner) => chainOf(channel, side, end, partner));
    });
  const found = graph.channels.map(chainsIn);
  return {
    title: `Chains of ${shortPath(report, path)}`,
    note: "Every link that it has, heaviest first in each kind.",
    channels: graph.channels.filter((_, at) => found[at].length > 0),
    chains: found.flat(),
  };
}

/**
 * @param {Report} report
 * @param {Combinations} graph
 * @param {URLSearchParams} options
 * @returns {Choice}
 */
export function choiceOf(report, graph, options) {
  const [path, kind] = [options.get("skill"), options.get("kind")];
  if (path) return skillChoice(report, graph, path);
  if (!kind) {
    const note = "Choose a box in the picture for its own chains.";
    return { title: "Chains", note, channels: graph.channels, chains: graph.chains };
  }
  const wanted = options.get("through");
  const channels = graph.channels.filter(
    (one) => one.kind === kind && (wanted === null || through(one) === wanted),
  );
  const side = SIDES.find((one) => one === options.get("rest"));
  const chains = channels.flatMap((one) =>
    side ? heaviest(one, side, one[side].slice(ENDS_DRAWN)) : channelChains(graph, one),
  );
  const name = sentence(kind) + (wanted ? ` through ${wanted}` : "");
  const title = `${name}: chains${side ? ` of ${number(chains.length)} more ${side}` : ""}`;
  return { title, note: channels[0]?.reason ?? "", channels, chains };
}
