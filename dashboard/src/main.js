// The frame around the views: navigation, keys and the theme.

import { campaignsView } from "./campaigns.js";
import { changesView } from "./changes.js";
import { loadReport, queueOf } from "./data.js";
import { button, fill, h, isShortcut, number, route, svg } from "./dom.js";
import { graphView } from "./graph.js";
import { harmList } from "./harm.js";
import { follow, restore, visit } from "./history.js";
import { NOTICE, notify } from "./notice.js";
import { overviewView } from "./overview.js";
import { empty, facts } from "./parts.js";
import { triageView } from "./queue.js";

/** @import { Report } from "./data.js" */

/**
 * @typedef {object} View
 * @property {string} id
 * @property {string} label
 * @property {() => number} [size]
 * @property {(options: URLSearchParams) => {element: HTMLElement, start?: () => void}} draw
 */

/**
 * The views that the report has data for.
 * @param {Report} report
 * @returns {View[]}
 */
function viewsOf(report) {
  const { survey, combinations, changes } = report;
  /** @type {(View | null)[]} */
  const views = [
    {
      id: "overview",
      label: "Overview",
      draw: (options) => ({
        element: harmList(report, options.get("list")) ?? overviewView(report),
      }),
    },
    {
      id: "triage",
      label: "Triage",
      size: () => queueOf(report).length,
      draw: (options) => triageView(report, options),
    },
    survey && {
      id: "campaigns",
      label: "Campaigns",
      size: () => survey.campaigns.length,
      draw: (options) => ({ element: campaignsView(report, survey, options.get("id")) }),
    },
    combinations && {
      id: "graph",
      label: "Risk graph",
      draw: (options) => graphView(report, combinations, options),
    },
    changes && {
      id: "changes",
      label: "Changes",
      size: () => changes.length,
      draw: () => ({ element: changesView(report, changes) }),
    },
  ];
  return views.filter((view) => view !== null);
}

function switchTheme() {
  const root = document.documentElement;
  const prefers = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? prefers) === "dark" ? "light" : "dark";
}

/**
 * @param {number} views
 * @param {boolean} isAudit
 * @returns {HTMLDialogElement}
 */
function keyHelp(views, isAudit) {
  const keys = facts([
    [`1 to ${views}`, "Switch view"],
    ["/", "Search"],
    ["j, k or arrows", "Next or previous skill"],
    ["Enter, Esc", "To the evidence, and back to the list"],
    ["l, h or arrows", isAudit && "Into a campaign's skills, and back to the queue"],
    ["d, a, w", isAudit && "Take down, accept or withdraw: then the reason, and Enter"],
    ["t", "Light or dark"],
    ["?", "These keys"],
  ]);
  const dialog = h("dialog", { "aria-label": "Keys" }, h("h2", "", "Keys"), keys);
  dialog.addEventListener("click", () => dialog.close());
  return dialog;
}

/**
 * @param {Report} report
 * @param {HTMLElement[]} tabs
 * @param {HTMLElement[]} actions
 * @returns {HTMLElement}
 */
function masthead(report, tabs, actions) {
  const logo = svg(
    "svg",
    { viewBox: "0 0 24 24", "aria-hidden": true },
    svg("path", { d: "M12 2l8.5 3v6.5c0 5-3.5 8.8-8.5 10.5-5-1.7-8.5-5.5-8.5-10.5V5z" }),
    svg("path", { d: "M8 12l3 3 5-6", class: "tick" }),
  );
  return h(
    "header",
    "masthead",
    h("h1", "", logo, "skillvet", h("span", { title: report.title }, report.title)),
    h("nav", { "aria-label": "Views" }, tabs),
    h("div", "actions", actions),
  );
}

/** @param {Report} report */
function present(report) {
  const views = viewsOf(report);
  const tabs = views.map(({ id }) => h("a", { href: route(id) }));
  const label = () => {
    views.forEach(({ label, size }, at) => {
      fill(tabs[at], label, size && h("span", "chip", number(size())));
    });
  };
  const stage = h("main", { tabindex: -1, "data-scroll": "view" });
  const help = keyHelp(views.length, report.queue !== null);
  const actions = [button("Theme", switchTheme), button("Keys", () => help.showModal())];
  fill(document.body, masthead(report, tabs, actions), NOTICE, stage, help);
  label();
  addEventListener("decided", label);

  addEventListener("keydown", (event) => {
    if (!isShortcut(event) || help.open) return;
    const view = views[Number(event.key) - 1];
    const control = document.querySelector(`[aria-keyshortcuts="${CSS.escape(event.key)}"]`);
    if (view) visit(route(view.id));
    else if (event.key === "t") switchTheme();
    else if (event.key === "?") help.showModal();
    else if (event.key === "/") {
      if (!document.getElementById("search")) visit(route("triage"));
      document.getElementById("search")?.focus();
    } else if (control instanceof HTMLElement) control.click();
    else return;
    // The key must not be typed into a field that it has focused.
    event.preventDefault();
  });
  follow((id, options) => {
    const view = views.find((one) => one.id === id) ?? views[0];
    notify(id && id !== view.id && "This report does not have the view that the address names.");
    const { element, start } = view.draw(options);
    views.forEach((one, at) => {
      tabs[at].setAttribute("aria-current", one === view ? "page" : "false");
    });
    fill(stage, element).focus();
    document.title = [view.label, report.title, "skillvet"].filter(Boolean).join(" · ");
    restore(stage);
    start?.();
  });
}

loadReport()
  .then(present)
  .catch((/** @type {unknown} */ error) => {
    fill(document.body, empty(`This report is damaged, or the browser is too old: ${error}`));
  });
