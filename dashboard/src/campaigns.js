// Campaigns with their evidence, altered copies and lookalike names.

import { addressLink } from "./addresses.js";
import { decisionForm } from "./decide.js";
import { count, h, number, route, sentence } from "./dom.js";
import { redraw } from "./history.js";
import {
  breakable,
  card,
  chip,
  disclosure,
  empty,
  judgedLink,
  listed,
  shortPlace,
  skillLink,
  table,
} from "./parts.js";

/** @import { Campaign, Link, Named, Report, Row, Survey } from "./data.js" */
/** @import { Child } from "./dom.js" */

const TIES_SHOWN = 3;

/** @type {(campaign: Campaign) => string[]} */
const publishersOf = (campaign) => [
  ...new Set(campaign.members.flatMap((one) => one.publisher ?? [])),
];

/**
 * @param {Report} report
 * @param {Survey} survey
 * @param {string | null} id The campaign to show in full.
 * @returns {HTMLElement}
 */
export function campaignsView(report, survey, id) {
  if (id !== null) return campaignPage(report, id);
  return h(
    "div",
    "page",
    card(
      "Campaigns",
      "Flagged skills joined by a payload, a rare destination, a publisher or near-duplicate text",
      listed(
        ["Campaign", "What marks it", "Skills", "Blocked", "Publishers", "Joined by"],
        survey.campaigns,
        (one) => [
          h("a", { href: route("campaigns", { id: one.id }) }, h("code", "", one.id)),
          breakable(one.title),
          number(one.members.length),
          number(one.members.filter((member) => member.verdict === "block").length),
          number(publishersOf(one).length),
          h("div", "chips", [...new Set(one.links.map((link) => link.kind))].map(chip)),
        ],
      ),
    ),
    card(
      `Altered copies (${number(survey.altered_copies.length)})`,
      "Skills that repeat a milder one, with something added",
      listed(["Copy", "Original", "Shared", "What was added"], survey.altered_copies, (copy) => [
        judgedLink(report, copy.skill),
        judgedLink(report, copy.original),
        `${copy.shared_percent}%`,
        [h("div", "", copy.added.message), shortPlace(report, copy.added)],
      ]),
    ),
    card(
      `Lookalike names (${number(survey.lookalike_names.length)})`,
      "Names that could be taken for that of a milder or far more popular skill",
      listed(["Skill", "Resembles", "Names", "Why"], survey.lookalike_names, (one) => [
        judgedLink(report, one.skill),
        judgedLink(report, one.original),
        [h("code", "", one.name), " for ", h("code", "", one.resembles)],
        one.reason,
      ]),
    ),
  );
}

/**
 * @param {Report} report
 * @param {string} id
 * @returns {HTMLElement}
 */
function campaignPage(report, id) {
  const campaign = report.campaigns.get(id);
  const all = h("a", { href: route("campaigns") }, "All campaigns");
  if (!campaign) return h("div", "page", all, empty(`This report has no campaign ${id}.`));
  const rows = report.rows.filter((row) => row.campaign === id);
  const queue = route("triage", { show: "all", campaign: id });
  return h(
    "div",
    "page",
    h(
      "header",
      "title",
      all,
      h("h2", "", breakable(campaign.title)),
      campaignChips(campaign, h("a", { href: queue }, "Triage its skills")),
    ),
    rows.length > 0 && decisionForm(report, { campaign, rows }, redraw),
    linksCard(report, campaign),
    card("Members", null, memberTable(report, campaign.members)),
    campaign.related.length > 0 &&
      card(
        "Also by these publishers",
        "Not members, but worth reading next",
        memberTable(report, campaign.related),
      ),
  );
}

/** @type {(campaign: Campaign, link: Child) => HTMLElement} */
export const campaignChips = (campaign, link) =>
  h(
    "div",
    "chips",
    chip(campaign.id),
    chip(count(campaign.members.length, "skill")),
    chip(count(publishersOf(campaign).length, "known publisher")),
    link,
  );

/** @type {(report: Report, skills: Named[]) => HTMLElement} */
export const memberTable = (report, skills) =>
  table(["Skill", "Strongest finding"], skills, (skill) => {
    if (skill.removed) return [judgedLink(report, skill), "Taken down, and gone from the mirror."];
    const row = report.byPath.get(skill.path);
    const about = [skill.publisher && `by ${skill.publisher}`, row?.decision].filter(Boolean);
    return [[...judgedLink(report, skill), h("div", "aside", about.join(", "))], row?.headline];
  });

/** @type {(link: Link) => HTMLElement} */
const shared = ({ kind, evidence }) =>
  kind === "destination" ? addressLink(evidence) : h("code", "", breakable(evidence));

/** @type {(report: Report, witness: Link["skills"][number]) => Child} */
const sighting = (report, { file, member, line }) =>
  file && shortPlace(report, { file, member, line: line ?? 1 });

/**
 * @param {Report} report
 * @param {Campaign} campaign
 * @returns {HTMLElement}
 */
export function linksCard(report, campaign) {
  // Another skill may have taken the path of one that was removed.
  const gone = new Map(campaign.members.flatMap((one) => (one.removed ? [[one.path, one]] : [])));
  const witnesses = (/** @type {Link} */ link) =>
    table(["Skill"], link.skills, (witness) => {
      const member = gone.get(witness.path);
      const name = member ? judgedLink(report, member) : skillLink(report, witness.path);
      return [[h("div", "", name), sighting(report, witness)]];
    });
  return card(
    "Evidence",
    "Each link, and the members that it joins",
    table(["Link", "What they share", "Where"], campaign.links, (link) => [
      chip(sentence(link.kind)),
      shared(link),
      disclosure(
        `${campaign.id} ${campaign.links.indexOf(link)}`,
        count(link.skills.length, "skill"),
        () => witnesses(link),
      ),
    ]),
  );
}

/**
 * The links that hold for one member, which need not include the one that names the campaign.
 * @param {Report} report
 * @param {Campaign} campaign
 * @param {Row} row
 * @returns {HTMLElement}
 */
export function tiesOf(report, campaign, row) {
  const ties = campaign.links.flatMap((link) => {
    const witness = link.skills.find(({ path }) => path === row.path);
    if (!witness) return [];
    const others = `, shared with ${count(link.skills.length - 1, "other")} `;
    const own = witness.file?.replace(`${row.path}/`, "");
    const at = sighting(report, { ...witness, file: own });
    return h("li", "", `${sentence(link.kind)} `, shared(link), others, at);
  });
  const rest = ties.splice(TIES_SHOWN);
  const more = () => h("ul", "ties", rest);
  return h(
    "div",
    "",
    h("ul", "ties", ties),
    rest.length > 0 && disclosure(`${row.path} ties`, `${number(rest.length)} more`, more),
  );
}
