// Headline figures and charts.

import { openItem, queueOf } from "./data.js";
import { count, h, number, percent, route, sentence } from "./dom.js";
import { entry } from "./entry.js";
import { harmCharts, judged } from "./harm.js";
import { bars, card, empty, facts, legend, segment, table, tile } from "./parts.js";

/** @import { Report, Verdict, Whole } from "./data.js" */

const FIRST_SHOWN = 6;

/**
 * @param {Report} report
 * @returns {HTMLElement}
 */
export function overviewView(report) {
  const warnings = [...report.gaps.map((gap) => `Not inspected: ${gap}`), ...report.notices];
  return h(
    "div",
    "page",
    headlines(report),
    warnings.length > 0 &&
      card(
        "Warnings",
        null,
        table(["Message"], warnings, (text) => [text], 5),
      ),
    h(
      "div",
      "columns",
      firstInQueue(report),
      harmCharts(report),
      report.charts.map(prevalence),
      card(
        "About this report",
        null,
        facts([
          ...report.facts.map(
            /** @returns {[string, string]} */
            ([label, text]) => [sentence(label), text],
          ),
          ["Made by", `skillvet ${report.version}, which runs nothing that it scans`],
          ["Limits", "A pass means that nothing rose above a note. It is no guarantee."],
        ]),
      ),
    ),
  );
}

/**
 * @param {Report} report
 * @returns {HTMLElement}
 */
function headlines({ rows, survey, combinations, changes }) {
  /** @type {Verdict[]} */
  const verdicts = ["block", "review", "pass"];
  const totals = verdicts.map((verdict) => ({ verdict, total: judged(rows, verdict) }));
  const all = rows.length || 1;
  const incomplete = rows.filter((row) => !row.complete).length;
  const coverage = incomplete ? `${number(incomplete)} incomplete` : "all wholly inspected";
  const members = survey?.campaigns.reduce((sum, one) => sum + one.members.length, 0) ?? 0;
  const alarming = changes?.filter((change) => change.after && change.after !== "pass").length ?? 0;
  const show = (/** @type {string} */ scope) => route("triage", { show: scope });
  const tiles = [
    tile("Skills", number(rows.length), coverage, "", show("all")),
    ...totals.map(({ verdict, total }) =>
      tile(sentence(verdict), number(total), percent(total / all), verdict, show(verdict)),
    ),
    survey &&
      tile("Campaigns", number(survey.campaigns.length), count(members, "skill"), "", "#campaigns"),
    combinations &&
      tile(
        "Risk links",
        number(combinations.links),
        `among ${count(combinations.linked, "skill")}`,
        "",
        "#graph",
      ),
    changes &&
      tile("Changes", number(changes.length), `${number(alarming)} flagged`, "", "#changes"),
  ];
  const parts = totals.map(({ verdict, total }) => total > 0 && segment(verdict, total / all));
  const label = totals.map(({ verdict, total }) => `${number(total)} ${verdict}`).join(", ");
  return h(
    "section",
    "headlines",
    h("div", "tiles", tiles),
    h("div", { class: "track", role: "img", "aria-label": label }, parts),
  );
}

/**
 * @param {Report} report
 * @returns {HTMLElement}
 */
function firstInQueue(report) {
  const queue = queueOf(report);
  if (queue.length === 0)
    return card("Look at these first", null, empty("Nothing awaits a decision."));
  const entries = queue.slice(0, FIRST_SHOWN).map((row) => {
    const href = route("triage", { show: "open", skill: row.path });
    return h("a", { class: "entry", href }, entry(report, openItem(row)));
  });
  const all = h("a", { href: route("triage") }, `${number(queue.length)} to triage`);
  return card("Look at these first", all, h("div", "entries", entries));
}

/**
 * @param {Whole["charts"][number]} chart
 * @returns {HTMLElement}
 */
function prevalence({ title, note, series, rows }) {
  const bounds = rows.flatMap(([, group]) => group.map((bar) => bar.interval?.[1] ?? 0));
  const most = Math.max(...bounds) || 1;
  const tone = (/** @type {number} */ at) => (at === series.length - 1 ? "strong" : "weak");
  const drawn = rows.flatMap(([label, group]) =>
    group.map(
      /** @returns {import("./parts.js").BarRow} */
      ({ count: some, total, interval }, at) => ({
        label: at === 0 ? label : "",
        hint: `${label}, ${series[at]}: ${number(some)} of ${number(total)}`,
        value: total ? percent(some / total) : "no skills",
        parts: [[tone(at), total ? some / total / most : 0]],
        interval: interval?.map((bound) => bound / most),
        isLeading: at < group.length - 1,
      }),
    ),
  );
  const keys = legend(series.map((name, at) => [tone(at), name]));
  return card(title, note, series.length > 1 && keys, bars(drawn));
}
