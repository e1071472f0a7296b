// The triage view: the list, the evidence for what is selected, and the decision on it.

import { isOpen, loadDetail, openItem } from "./data.js";
import { decisionForm } from "./decide.js";
import { fill, h, isShortcut, route } from "./dom.js";
import { entry } from "./entry.js";
import { controls, isWholeQueue, matching, statusOf } from "./filters.js";
import { keep, recall, scrolled, setAddress, visit } from "./history.js";
import { itemView } from "./item.js";
import { VirtualList } from "./list.js";
import { notify } from "./notice.js";
import { empty, shortPath, skillRoute } from "./parts.js";

/** @import { Item, Report, Row } from "./data.js" */
/** @import { Ruling } from "./decisions.js" */

// How many of the following rows a reload may go on with, should the selected one have been decided.
const FOLLOWING_KEPT = 20;

/**
 * @param {Report} report
 * @param {URLSearchParams} filters
 * @returns {{element: HTMLElement, start: () => void}} `start` needs the element to be in the page.
 */
export function triageView(report, filters) {
  const triage = new Triage(report, withScope(report, filters));
  return { element: triage.element, start: () => triage.start() };
}

/**
 * A link that names no scope is to the skill itself, wherever that is listed.
 * @param {Report} report
 * @param {URLSearchParams} filters
 * @returns {URLSearchParams}
 */
function withScope(report, filters) {
  const wanted = report.byPath.get(filters.get("skill") ?? "");
  if (!filters.has("show")) {
    const isQueued = wanted ? isOpen(wanted) : report.rows.some(isOpen);
    filters.set("show", isQueued ? "open" : "all");
    if (wanted && isQueued && openItem(wanted).rows.length > 1) filters.set("item", wanted.path);
  }
  leaveFinishedItem(report, filters);
  return filters;
}

/**
 * @param {Report} report
 * @param {URLSearchParams} filters
 */
function leaveFinishedItem(report, filters) {
  const item = report.byPath.get(filters.get("item") ?? "")?.item;
  if (!item?.rows.some(isOpen)) filters.delete("item");
}

class Triage {
  pane = h("section", { class: "evidence", tabindex: 0, "aria-label": "Evidence" });
  form = h("div");
  status = h("p", { class: "status", role: "status" });
  /** Where the next evidence to be drawn is scrolled to. */
  paneTop = scrolled("evidence");

  /**
   * @param {Report} report
   * @param {URLSearchParams} filters Kept in the page's address, so a view can be bookmarked.
   */
  constructor(report, filters) {
    this.report = report;
    this.filters = filters;
    /** @type {VirtualList<Row>} */
    this.list = new VirtualList(
      "Skills",
      (row) => entry(report, this.itemOf(row)),
      (row) => row && this.read(row),
    );
    this.pane.dataset.scroll = "evidence";
    this.list.element.dataset.scroll = "list";
    const tools = controls(report, filters, () => this.refresh(), this.list.element);
    const queue = h("div", "queue", tools, this.status, this.list.element);
    const reading = h("div", "reading", this.pane, this.form);
    // It takes the focus when a click lands on nothing that does, so that its keys still work.
    this.element = h("div", { class: "triage", tabindex: -1 }, queue, reading);
    this.element.addEventListener("keydown", (event) => this.onKey(event));
  }

  /** @returns {Row | undefined} */
  get selected() {
    return this.list.items[this.list.selected];
  }

  /** @type {(row: Row) => Item} What a row of the list stands for. */
  itemOf = (row) => (isWholeQueue(this.filters) ? openItem(row) : { rows: [row] });

  start() {
    const { report, filters } = this;
    const path = filters.get("skill");
    const wanted = report.byPath.get(path ?? "");
    const rows = matching(report, filters);
    const top = scrolled("list");
    const found = this.indexIn(rows, wanted ? [wanted] : []);
    this.list.element.focus();
    if (!path || found >= 0) return this.show(rows, Math.max(found, 0), top);

    const name = shortPath(report, path);
    const link = wanted && h("a", { href: skillRoute(path) }, "Show it");
    /** @type {string[] | null} */
    const following = recall("following", null);
    if (filters.get("show") === "open" && (wanted ? wanted.decision : following)) {
      const next = (following ?? []).flatMap((one) => report.byPath.get(one) ?? []);
      const fate = wanted
        ? `is ${wanted.decision?.replace("-", " ")}`
        : "is no longer in the report";
      notify(`${name} ${fate}, so the queue has moved on.`, link);
      this.paneTop = 0;
      return this.show(rows, Math.max(this.indexIn(rows, next), 0), top);
    }
    this.show(rows, -1, 0);
    const absence = wanted
      ? `These filters hide ${name}. `
      : `This report has no skill at ${path}.`;
    fill(this.pane, h("p", "empty", absence, link));
  }

  /**
   * @param {Row[]} rows
   * @param {Row[]} candidates
   * @returns {number} The place of the first candidate that is listed, or -1.
   */
  indexIn(rows, candidates) {
    const listed = new Set(candidates.length > 1 ? rows : candidates);
    const isGrouped = isWholeQueue(this.filters);
    for (const row of candidates) {
      const lead = isGrouped && isOpen(row) ? openItem(row).rows[0] : row;
      if (listed.has(lead) || lead !== row) return rows.indexOf(lead);
    }
    return -1;
  }

  /**
   * @param {Row[]} rows
   * @param {number} selected
   * @param {number} top
   */
  show(rows, selected, top) {
    fill(this.status, statusOf(this.report, this.filters, rows.length));
    this.list.show(rows, selected, top);
    if (rows.length > 0 || selected < 0) return;
    const isDone = isWholeQueue(this.filters);
    fill(this.pane, empty(isDone ? "Nothing awaits a decision." : "No skill matches."));
    fill(this.form);
    this.filters.delete("skill");
    setAddress(route("triage", Object.fromEntries(this.filters)));
  }

  refresh() {
    this.show(matching(this.report, this.filters), 0, 0);
  }

  /** @param {Row} row */
  async read(row) {
    const { report, filters, list, pane } = this;
    const item = this.itemOf(row);
    filters.set("skill", row.path);
    setAddress(route("triage", Object.fromEntries(filters)));
    const ahead = list.items.slice(list.selected, list.selected + FOLLOWING_KEPT);
    // An item's last row is the likeliest to outlast a decision on some of its skills.
    keep(
      "following",
      ahead.map((one) => this.itemOf(one).rows.at(-1)?.path),
    );
    const form = decisionForm(report, item, (ruling) => this.onDecided(item, ruling));
    fill(this.form, form);
    const detail = await loadDetail(report, row);
    // The selection may have moved on while this was unpacked.
    if (row !== this.selected || !pane.isConnected) return;
    fill(pane, itemView(report, item, detail));
    pane.scrollTop = this.paneTop;
    this.paneTop = 0;
  }

  /**
   * Goes on to the next row, or back to the one whose decision was withdrawn.
   * @param {Item} item
   * @param {Ruling} ruling
   */
  onDecided(item, ruling) {
    const { report, filters, list, selected } = this;
    if (!this.element.isConnected) return;
    const isStillOnIt = selected !== undefined && item.rows.includes(selected);
    const isTyping = !isStillOnIt && this.form.contains(document.activeElement);
    const from = list.selected + Number(isStillOnIt);
    const candidates = [
      ruling === "open" ? item.rows : [],
      list.items.slice(from),
      list.items.slice(0, from).reverse(),
      report.rows.slice(report.rows.indexOf(item.rows[0])),
    ].flat();
    leaveFinishedItem(report, filters);
    const rows = matching(report, filters);
    this.show(rows, Math.max(this.indexIn(rows, candidates), 0), list.element.scrollTop);
    if (isTyping) this.form.querySelector("input")?.focus();
    else if (document.activeElement?.id !== "search") list.element.focus();
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const { filters, list, selected } = this;
    if (event.key === "Escape") list.element.focus();
    if (!isShortcut(event)) return;
    const isInList = event.target === list.element;
    const key = (isInList && { ArrowRight: "l", ArrowLeft: "h" }[event.key]) || event.key;
    if (key === "Enter" && isInList) this.pane.focus();
    else if (key === "j" || key === "k") {
      list.element.focus();
      list.move(key === "j" ? 1 : -1);
    } else if (key === "l" && selected && this.itemOf(selected).rows.length > 1) {
      visit(route("triage", { show: "open", item: selected.path }));
    } else if (key === "h" && selected && filters.has("item")) {
      visit(route("triage", { show: "open", skill: selected.path }));
    }
  }
}
