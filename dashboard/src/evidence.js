// One skill: its findings with their flows, its ties to other skills, and what it can do.

import { addressLink, addressList, hasHost, hostsNamed } from "./addresses.js";
import { tiesOf } from "./campaigns.js";
import { count, h, number, route, sentence } from "./dom.js";
import {
  badge,
  breakable,
  chip,
  disclosure,
  empty,
  facts,
  place,
  skillLink,
  table,
} from "./parts.js";

/** @import { Detail, Finding, Report, Row, Stop } from "./data.js" */
/** @import { Child } from "./dom.js" */

/**
 * @param {Report} report
 * @param {Row} row
 * @param {Detail} detail
 * @param {Child} [members] What is decided along with it.
 * @returns {Child[]}
 */
export function evidenceView(report, row, detail, members) {
  const counted = detail.findings.filter((finding) => !finding.excuse);
  const serious = counted.filter((finding) => finding.verdict !== "pass");
  const apart = serious.filter((finding) => finding.apart);
  const notes = counted.filter((finding) => finding.verdict === "pass");
  const excused = detail.findings.filter((finding) => finding.excuse);
  const draw = (/** @type {Finding[]} */ some) => some.map((one) => findingCard(report, row, one));
  const isQueuedForNote = row.verdict === "pass" && row.item !== undefined;
  const about = [
    row.publisher && `by ${row.publisher}`,
    detail.version && `version ${detail.version}`,
    row.downloads !== null && count(row.downloads, "download"),
    `${detail.kind}, ${count(detail.files, "file")}`,
    detail.alignment !== "match" && detail.alignment,
  ];
  return [
    h(
      "header",
      "",
      h("h2", "", row.name, " ", badge(row.verdict)),
      place(row.path),
      h(
        "div",
        "chips",
        about.map((text) => text && chip(text)),
      ),
    ),
    ...context(report, row, detail).map((remark) => h("div", "remark", remark)),
    members,
    detail.model.length > 0 && facts(detail.model.map(([label, text]) => [sentence(label), text])),
    ...draw(serious.filter((finding) => !finding.apart)),
    folded(row.path, "Apart from what the plugin loads", apart.length, true, () => draw(apart)),
    row.verdict === "pass" && empty("Nothing rose above a note."),
    detail.omitted > 0 && h("p", "remark", `Not listed: ${count(detail.omitted, "repeat")}.`),
    folded(row.path, "Notes", notes.length, isQueuedForNote, () => draw(notes)),
    folded(row.path, "Not counted", excused.length, false, () => draw(excused)),
    folded(row.path, "Not declared", detail.undeclared.length, true, () => [undeclared(detail)]),
    folded(row.path, "Capabilities", detail.capabilities.length, true, () => [
      profile(row, detail),
    ]),
    folded(row.path, "Addresses", detail.uses.listed.length, true, () => addressList(row, detail)),
    facts([["Digest", row.digest && h("code", "", row.digest)]]),
  ];
}

/**
 * @param {string} owner Tells it from others of the same title.
 * @param {string} title
 * @param {number} size
 * @param {boolean} isOpen
 * @param {() => Child[]} body
 * @returns {Child}
 */
function folded(owner, title, size, isOpen, body) {
  const summary = [`${title} `, h("span", "aside", number(size))];
  return size > 0 && disclosure(`${owner} ${title}`, summary, body, isOpen);
}

/**
 * What else the report knows of the skill.
 * @param {Report} report
 * @param {Row} row
 * @param {Detail} detail
 * @returns {Child[][]}
 */
function context(report, row, detail) {
  const label = (/** @type {string} */ text) => h("strong", "", `${text} `);
  const isAbout = (/** @type {{path: string}} */ skill) => skill.path === row.path;
  const copy = report.survey?.altered_copies.find((one) => isAbout(one.skill));
  const lookalike = report.survey?.lookalike_names.find((one) => isAbout(one.skill));
  const campaign = report.campaigns.get(row.campaign ?? "");
  const change = report.changes?.find(isAbout);
  const channels = report.combinations?.channels.filter(
    (channel) => channel.sources.some(isAbout) || channel.sinks.some(isAbout),
  );
  const kinds = [...new Set(channels?.map((channel) => channel.kind))];
  const remarks = [
    row.decision && [label(`${sentence(row.decision)}.`), row.reason],
    detail.inner && [label("Its verdict comes from"), skillLink(report, detail.inner)],
    ...detail.gaps.map((gap) => [label("Not inspected:"), gap]),
    campaign && [
      label("Campaign"),
      h("a", { href: route("campaigns", { id: campaign.id }) }, campaign.id),
      ` of ${count(campaign.members.length, "skill")}. What ties this one to it:`,
      tiesOf(report, campaign, row),
    ],
    copy && [
      label("Altered copy:"),
      `holds about ${copy.shared_percent}% of `,
      skillLink(report, copy.original.path),
    ],
    lookalike && [
      label("Lookalike name:"),
      skillLink(report, lookalike.original.path),
      ` (${lookalike.reason})`,
    ],
    change && [
      label(`${sentence(change.kind)}.`),
      change.shifts.map(([, line]) => line).join("; "),
    ],
    kinds.length > 0 && [
      label("Could chain with other skills:"),
      h("a", { href: route("graph", { skill: row.path }) }, kinds.join(", ").replaceAll("-", " ")),
    ],
  ];
  return remarks.filter((remark) => Array.isArray(remark));
}

/**
 * @param {Report} report
 * @param {Row} row
 * @param {Finding} finding
 * @returns {HTMLElement}
 */
function findingCard(report, row, finding) {
  const rule = report.rules[finding.rule];
  return h(
    "article",
    `finding ${finding.verdict}`,
    h("h3", "", finding.message),
    h(
      "div",
      "chips",
      badge(finding.verdict, finding.verdict === "pass" ? "note" : undefined),
      chip(finding.rule),
      chip(`${finding.severity}, with ${finding.confidence} confidence`),
      chip(finding.stance),
    ),
    flow(finding.flow),
    folded(`${row.path} ${finding.message}`, "Other places", finding.repeats.length, false, () =>
      finding.repeats.map(flow),
    ),
    facts([
      ["Not counted", finding.excuse],
      ["Apart", finding.apart && "Nothing that a host loads reaches this file."],
      ["Decoded", finding.decoded && h("pre", "", finding.decoded.join("\n"))],
      ["Hosts", hostsNamed(row, finding)],
      ["Signals", finding.signals.join("; ")],
      ["Model", finding.opinion],
      ["Why", rule?.why],
      ["Remedy", rule?.remedy],
    ]),
  );
}

/**
 * @param {Stop[]} stops
 * @returns {HTMLElement}
 */
function flow(stops) {
  const items = stops.map((stop, at) => flowStop(stop, stops.length > 1, at + 1));
  return h("ol", "flow", items);
}

/**
 * @param {Stop} stop
 * @param {boolean} isStep Whether it is one of several.
 * @param {number} position
 * @returns {HTMLElement}
 */
function flowStop(stop, isStep, position) {
  const lines = stop.lines.map(([before, evidence, after], at) =>
    h(
      "div",
      "line",
      h("span", "gutter", stop.line + at),
      h("code", "", before, evidence && h("mark", "", evidence), after),
    ),
  );
  return h(
    "li",
    isStep ? "step" : "",
    isStep && h("span", "position", position),
    h("p", "", isStep && `${stop.message} `, place(`${stop.file}:${stop.line}`)),
    lines.length > 0 && h("div", "source", lines),
  );
}

/**
 * @param {Row} row
 * @param {Detail} detail
 * @returns {HTMLElement}
 */
function profile(row, detail) {
  return table(
    ["Kind", "What it does", "Class", "First at"],
    detail.capabilities,
    ([kind, verb, target, group, at]) => [
      kind,
      [
        `${verb} `,
        kind === "network" && hasHost(row, target)
          ? addressLink(target)
          : h("code", "", breakable(target)),
      ],
      group,
      place(at),
    ],
    20,
  );
}

/**
 * @param {Detail} detail
 * @returns {HTMLElement}
 */
function undeclared(detail) {
  return table(
    ["Kind", "Target", "First at"],
    detail.undeclared,
    ([kind, target, at]) => [kind, h("code", "", breakable(target)), place(at)],
    20,
  );
}
