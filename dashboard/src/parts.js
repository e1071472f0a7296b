// The pieces that several views share.

import { button, fill, h, number, route } from "./dom.js";
import { keep, recall } from "./history.js";

/** @import { Named, Report, Spot, Verdict } from "./data.js" */
/** @import { Child } from "./dom.js" */

/** @type {(verdict: Verdict, label?: string) => HTMLElement} */
export const badge = (verdict, label) => h("span", `badge ${verdict}`, label ?? verdict);

/** @type {(text: string) => HTMLElement} */
export const chip = (text) => h("span", "chip", text);

/** @type {(text: string) => HTMLElement} */
export const empty = (text) => h("p", "empty", text);

/**
 * A path or address whose lines end after a slash, and not within a word.
 * @type {(path: string) => Child[]}
 */
export const breakable = (path) => path.split(/(?<=\/)/).flatMap((part) => [part, h("wbr")]);

/** @type {(text: string) => HTMLElement} */
export const place = (text) => h("code", "place", breakable(text));

/** @type {(title: string, note: Child, ...body: (Child | Child[])[]) => HTMLElement} */
export const card = (title, note, ...body) =>
  h("section", "card", h("header", "", h("h2", "", title), note && h("p", "", note)), ...body);

/** @type {(label: string, value: string, note: string, tone?: string, href?: string) => HTMLElement} */
export const tile = (label, value, note, tone = "", href = undefined) =>
  h(
    href ? "a" : "div",
    { class: `tile ${tone}`, href },
    h("span", "label", label),
    h("strong", "", value),
    h("span", "note", note),
  );

/** @type {(pairs: [string, Child][]) => HTMLElement} */
export const facts = (pairs) =>
  h(
    "dl",
    "facts",
    pairs.flatMap(([label, value]) => (value ? [h("dt", "", label), h("dd", "", value)] : [])),
  );

/** @type {(path: string) => string} */
export const skillRoute = (path) => route("triage", { skill: path });

/**
 * A path without the folder that the page's title already names.
 * @type {(report: Report, path: string) => string}
 */
export const shortPath = (report, path) =>
  report.title && path.startsWith(`${report.title}/`) ? path.slice(report.title.length + 1) : path;

/** @type {(report: Report, at: Spot) => HTMLElement} */
export const shortPlace = (report, { file, member, line }) =>
  place(`${shortPath(report, file)}${member ? `!${member}` : ""}:${line}`);

/**
 * A skill's path, leading to its evidence unless a filter left it out of the report.
 * @type {(report: Report, path: string) => HTMLElement}
 */
export const skillLink = (report, path) =>
  report.byPath.has(path)
    ? h("a", { href: skillRoute(path) }, breakable(shortPath(report, path)))
    : h("span", "", breakable(shortPath(report, path)));

/** @type {(report: Report, skill: Named) => Child[]} */
export const judgedLink = (report, { path, verdict, removed }) =>
  removed
    ? [badge(verdict), " ", ...breakable(shortPath(report, path)), " ", chip("removed")]
    : [badge(verdict), " ", skillLink(report, path)];

/**
 * @typedef {object} BarRow
 * @property {string} label
 * @property {string} value
 * @property {[string, number][]} parts Each part's class and share of the track.
 * @property {number[]} [interval]
 * @property {string} [href]
 * @property {string} [hint]
 * @property {boolean} [isLeading] The next bar belongs with it.
 */

/**
 * @param {string} tone
 * @param {number} share
 * @param {number} [start]
 * @returns {HTMLElement}
 */
export function segment(tone, share, start) {
  const part = h("i", tone);
  part.style.width = `${share * 100}%`;
  if (start !== undefined) part.style.left = `${start * 100}%`;
  return part;
}

/**
 * @param {BarRow[]} rows
 * @returns {HTMLElement}
 */
export function bars(rows) {
  const drawn = rows.map(({ label, value, parts, interval, href, hint, isLeading }) =>
    h(
      href ? "a" : "div",
      { class: isLeading ? "bar leading" : "bar", href, title: hint ?? label },
      h("span", "label", label),
      h(
        "span",
        "track",
        parts.map(([tone, share]) => share > 0 && segment(tone, share)),
        interval && segment("interval", interval[1] - interval[0], interval[0]),
      ),
      h("span", "value", value),
    ),
  );
  return h("div", "bars", drawn);
}

/**
 * A table that draws its rows a few at a time, however many there are.
 * @template T
 * @param {string[]} headings
 * @param {T[]} items
 * @param {(item: T) => (Child | Child[])[]} cells
 * @param {number} [first] How many rows it starts with.
 * @returns {HTMLElement}
 */
export function table(headings, items, cells, first = 10) {
  const body = h("tbody");
  const more = button(null, () => keep(key, extend(body.rows.length + 200)));
  /** @param {number} size */
  const extend = (size) => {
    for (const item of items.slice(body.rows.length, size)) {
      const drawn = cells(item).map((cell) => h("td", "", cell));
      body.append(h("tr", "", drawn));
    }
    const left = items.length - body.rows.length;
    fill(more, `Show more (${number(left)} left)`).hidden = left === 0;
    return size;
  };
  extend(first);
  const key = `table ${headings} ${items.length} ${body.rows[0]?.textContent}`;
  extend(recall(key, first));
  const titles = headings.map((text) => h("th", { scope: "col" }, text));
  return h("div", "table", h("table", "", h("thead", "", h("tr", "", titles)), body), more);
}

/**
 * A part that opens and closes. Its body is drawn when it is first open.
 * @param {string} key Tells it from the others in its view, so that Back finds it as it was.
 * @param {Child | Child[]} summary
 * @param {() => Child | Child[]} body
 * @param {boolean} [startsOpen]
 * @returns {HTMLElement}
 */
export function disclosure(key, summary, body, startsOpen = false) {
  const title = h("summary", "", summary);
  const details = h("details", "", title);
  const draw = () => details.childNodes.length === 1 && details.append(h("div", "", body()));
  details.open = recall(`open ${key}`, startsOpen);
  if (details.open) draw();
  title.addEventListener("click", () => {
    keep(`open ${key}`, !details.open);
    draw();
  });
  return details;
}

/**
 * @template T
 * @param {string[]} headings
 * @param {T[]} items
 * @param {(item: T) => (Child | Child[])[]} cells
 * @returns {HTMLElement}
 */
export const listed = (headings, items, cells) =>
  items.length ? table(headings, items, cells) : empty("None found.");

/** @type {(keys: [string, string][]) => HTMLElement} Each key's class and label. */
export const legend = (keys) =>
  h(
    "div",
    "chips",
    keys.map(([tone, label]) => h("span", `key ${tone}`, label)),
  );
