// Which skills the triage view lists, and the controls that choose them.

import { asDestination, hasHost } from "./addresses.js";
import { isOpen, queueOf } from "./data.js";
import { count, h, number, route } from "./dom.js";

/** @import { Report, Row } from "./data.js" */
/** @import { Child } from "./dom.js" */

/** @type {[string, string, (row: Row) => boolean][]} */
const SCOPES = [
  ["open", "To triage", isOpen],
  ["block", "Block", (row) => row.verdict === "block"],
  ["review", "Review", (row) => row.verdict === "review"],
  ["pass", "Pass", (row) => row.verdict === "pass"],
  ["incomplete", "Incomplete", (row) => !row.complete],
  ["decided", "Decided", (row) => row.decision !== null],
  ["all", "All skills", () => true],
];

/** @type {Record<string, (value: string, report: Report) => (row: Row) => boolean>} */
const FILTERS = {
  rule: (id) => (row) => row.rules.includes(id),
  publisher: (name) => (row) => row.publisher === name,
  campaign: (id) => (row) => row.campaign === id,
  host: (host) => (row) => hasHost(row, host),
  item: (path, report) => {
    const item = report.byPath.get(path)?.item;
    return (row) => row.item === item;
  },
  q: (text) => {
    const words = text.toLowerCase().split(/\s+/);
    const forms = words.map((word) => [word, asDestination(word)]);
    return (row) =>
      forms.every(
        ([word, address]) => row.words.includes(word) || row.destinations.includes(address),
      );
  },
};

/** @type {(filters: URLSearchParams) => (typeof SCOPES)[number]} */
const scopeOf = (filters) => SCOPES.find(([id]) => id === filters.get("show")) ?? SCOPES[0];

/** @type {(filters: URLSearchParams) => string[]} */
const inUse = (filters) => Object.keys(FILTERS).filter((key) => filters.get(key)?.trim());

/**
 * Only the whole queue has a row for each item. A filter lists skills, so that a decision covers
 * none that the filter hides.
 * @type {(filters: URLSearchParams) => boolean}
 */
export const isWholeQueue = (filters) =>
  scopeOf(filters) === SCOPES[0] && inUse(filters).length === 0;

/**
 * @param {Report} report
 * @param {URLSearchParams} filters
 * @returns {Row[]}
 */
export function matching(report, filters) {
  if (isWholeQueue(filters)) return queueOf(report);
  const tests = inUse(filters).map((key) => FILTERS[key](filters.get(key) ?? "", report));
  return tests.reduce((rows, test) => rows.filter(test), report.rows.filter(scopeOf(filters)[2]));
}

/**
 * Says what is listed, and leads to what is not.
 * @param {Report} report
 * @param {URLSearchParams} filters
 * @param {number} size
 * @returns {Child[]}
 */
export function statusOf(report, filters, size) {
  if (isWholeQueue(filters)) {
    const skills = report.rows.filter(isOpen).length;
    return [skills > size && `${count(size, "decision")} on `, count(skills, "skill")];
  }
  const [item, host] = [filters.get("item"), filters.get("host")];
  if (item) {
    const href = route("triage", { show: "open", skill: item });
    const back = h("a", { href }, "Back to the queue");
    return [`${count(size, "skill")} in one row of the queue`, back];
  }
  const named = ["publisher", "campaign"].filter((key) => filters.get(key));
  const wider = new URLSearchParams({ ...Object.fromEntries(filters), show: "all" });
  wider.delete("skill");
  const mayHide = filters.get("q") && filters.get("show") !== "all";
  const elsewhere = mayHide ? matching(report, wider).length - size : 0;
  return [
    count(size, "skill"),
    ...named.map((key) => ` of ${key} ${filters.get(key)}`),
    host && ` with the host ${host}`,
    elsewhere > 0 &&
      h("a", { href: `#triage?${wider}` }, `${number(elsewhere)} more in all skills`),
    (named.length > 0 || host) && h("a", { href: route("triage") }, "Clear"),
  ];
}

/**
 * @param {Report} report
 * @param {URLSearchParams} filters
 * @param {() => void} refresh
 * @param {HTMLElement} list
 * @returns {HTMLElement}
 */
export function controls(report, filters, refresh, list) {
  const search = h("input", {
    type: "search",
    id: "search",
    placeholder: "Search names, findings and addresses",
    "aria-label": "Search",
    autocomplete: "off",
    spellcheck: false,
  });
  search.addEventListener("keydown", (event) => {
    if (!["Enter", "ArrowDown", "Escape"].includes(event.key)) return;
    // Left to itself, a browser may empty the box on Escape with no event.
    event.preventDefault();
    if (event.key === "Escape" && search.value) {
      search.value = "";
      search.dispatchEvent(new Event("input"));
    }
    list.focus();
  });
  const rule = filters.get("rule") ?? "";
  const rules = [...new Set(["", rule, ...report.rows.flatMap((row) => row.rules)])].sort();
  /** @type {(label: string, options: string[][]) => HTMLSelectElement} */
  const select = (label, options) =>
    h(
      "select",
      { "aria-label": label },
      options.map(([value, text]) => h("option", { value }, text)),
    );
  const scopes = SCOPES.map(([id, label]) => [id, label]);
  /** @type {[string, HTMLInputElement | HTMLSelectElement, string][]} */
  const fields = [
    ["q", search, filters.get("q") ?? ""],
    ["show", select("Show", scopes), scopeOf(filters)[0]],
    [
      "rule",
      select(
        "Rule",
        rules.map((id) => [id, id || "Any rule"]),
      ),
      rule,
    ],
  ];
  for (const [key, field, value] of fields) {
    field.value = value;
    field.addEventListener("input", () => {
      filters.set(key, field.value);
      if (!field.value) filters.delete(key);
      filters.delete("item");
      refresh();
    });
  }
  return h(
    "div",
    "controls",
    fields.map(([, field]) => field),
  );
}
