// Findings and publishers in order of harm: a chart of the worst, and a list of them all.

import { grouped, h, number, route } from "./dom.js";
import { bars, card, legend, table } from "./parts.js";

/** @import { Report, Row, Verdict } from "./data.js" */

const BARS_SHOWN = 8;

/**
 * @typedef {object} Grouping
 * @property {string} filter The triage filter that selects a group.
 * @property {string} noun
 * @property {(row: Row) => string[]} keysOf
 * @property {(report: Report, key: string) => string} label
 */

/** @type {Grouping[]} */
const GROUPINGS = [
  {
    filter: "rule",
    noun: "Finding",
    keysOf: (row) => row.rules,
    label: (report, id) => report.rules[id]?.title ?? id,
  },
  {
    filter: "publisher",
    noun: "Publisher",
    keysOf: (row) => (row.publisher ? [row.publisher] : []),
    label: (_, name) => name,
  },
];
const HARM_ORDER = "By blocked skills, and then by those for review.";

/** @type {(rows: Row[], verdict: Verdict) => number} */
export const judged = (rows, verdict) =>
  rows.reduce((sum, row) => sum + +(row.verdict === verdict), 0);

/**
 * @param {Report} report
 * @param {Row[]} rows
 * @param {Grouping} grouping
 */
function byHarm(report, rows, { filter, keysOf, label }) {
  const groups = [...grouped(rows, keysOf)].map(([key, rows]) => ({
    rows,
    label: label(report, key),
    href: () => route("triage", { show: "all", [filter]: key }),
    block: judged(rows, "block"),
    review: judged(rows, "review"),
  }));
  return groups.sort((a, b) => b.block - a.block || b.review - a.review);
}

/**
 * @param {Report} report
 * @returns {HTMLElement[]}
 */
export function harmCharts(report) {
  const flagged = report.rows.filter((row) => row.verdict !== "pass");
  return GROUPINGS.flatMap((grouping) => {
    const worst = byHarm(report, flagged, grouping).slice(0, BARS_SHOWN);
    if (worst.length === 0) return [];
    const most = Math.max(...worst.map((group) => group.rows.length));
    const href = route("overview", { list: grouping.filter });
    return card(
      `${grouping.noun}s`,
      h("span", "", `${HARM_ORDER} `, h("a", { href }, `All ${grouping.noun.toLowerCase()}s`)),
      legend([
        ["block", "block"],
        ["review", "review"],
      ]),
      bars(
        worst.map(({ label, rows, href, block, review }) => ({
          label,
          value: number(rows.length),
          href: href(),
          hint: `${label}: ${number(block)} block, ${number(review)} review`,
          parts: [
            ["block", block / most],
            ["review", review / most],
          ],
        })),
      ),
    );
  });
}

/**
 * @param {Report} report
 * @param {string | null} filter
 * @returns {HTMLElement | undefined}
 */
export function harmList(report, filter) {
  const grouping = GROUPINGS.find((one) => one.filter === filter);
  if (!grouping) return undefined;
  const groups = byHarm(report, report.rows, grouping);
  const list = table(
    [grouping.noun, "Block", "Review", "Pass", "Taken down"],
    groups,
    ({ label, rows, href, block, review }) => [
      h("a", { href: href() }, label),
      number(block),
      number(review),
      number(judged(rows, "pass")),
      number(rows.filter((row) => row.decision === "taken-down").length),
    ],
    50,
  );
  const back = h("a", { href: route("overview") }, "Overview");
  return h(
    "div",
    "page",
    back,
    card(`${grouping.noun}s (${number(groups.length)})`, HARM_ORDER, list),
  );
}
