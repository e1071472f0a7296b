// The form that decides a skill or a campaign. A served page records it; a file gives the command.

import { isNested } from "./data.js";
import { decideCommand, sendDecision } from "./decisions.js";
import { button, count, fill, h } from "./dom.js";
import { keep, recall, save } from "./history.js";
import { notify } from "./notice.js";
import { shortPath } from "./parts.js";

/** @import { Item, Report } from "./data.js" */
/** @import { Ruling } from "./decisions.js" */

/** @type {Record<Ruling, {label: string, key: string, tone: string, done: string}>} */
const RULINGS = {
  "taken-down": { label: "Take down", key: "d", tone: "block", done: "Taken down" },
  accepted: { label: "Accept", key: "a", tone: "pass", done: "Accepted" },
  open: { label: "Withdraw", key: "w", tone: "review", done: "Decision withdrawn" },
};

/** @type {(report: Report, item: Item) => string} */
const titleOf = (report, { campaign, rows }) =>
  campaign && rows.length > 1 ? `campaign ${campaign.id}` : shortPath(report, rows[0].path);

/**
 * @param {Report} report
 * @param {Item} item
 * @returns {string} What a decision covers.
 */
function extentOf(report, { campaign, rows }) {
  if (campaign && rows.length > 1) return `${count(rows.length, "skill")} of this campaign`;
  const others = new Set([
    ...rows.slice(1),
    ...report.rows.filter((row) => isNested(row, rows[0])),
  ]);
  return others.size ? `this skill and ${count(others.size, "nested package")}` : "this skill";
}

/**
 * @param {Report} report
 * @param {Item} item
 * @param {(ruling: Ruling) => void} onDecided
 * @returns {HTMLElement | null} A scan has no database to decide in.
 */
export function decisionForm(report, item, onDecided) {
  if (!report.queue) return null;
  const { database } = report;
  const draft = `reason ${titleOf(report, item)}`;
  /** @type {Ruling | undefined} */
  let chosen;

  const reason = h("input", { "aria-label": "Reason", placeholder: "Reason", autocomplete: "off" });
  reason.value = recall(draft, "");
  const submit = h("button", { disabled: true }, database ? "Copy the command" : "Record");
  const [command, hint, problem] = [h("pre"), h("p", "aside"), h("p", { role: "alert" })];
  const showCommand = () =>
    database && chosen && fill(command, decideCommand(database, item, chosen, reason.value.trim()));
  const offered = /** @type {Ruling[]} */ (Object.keys(RULINGS)).filter((ruling) =>
    item.rows.some((row) => (row.decision ?? "open") !== ruling),
  );
  const choices = offered.map((ruling) => {
    const choose = () => {
      chosen = ruling;
      for (const other of choices) other.ariaPressed = String(other === choice);
      submit.disabled = false;
      showCommand();
      reason.focus();
    };
    const choice = button(RULINGS[ruling].label, choose, RULINGS[ruling].key);
    return Object.assign(choice, { className: RULINGS[ruling].tone, ariaPressed: "false" });
  });
  const form = h(
    "form",
    { class: "decision", "aria-label": "Decision" },
    h("div", "chips", choices, h("span", "aside", extentOf(report, item))),
    h("div", "chips", reason, submit),
    command,
    hint,
    problem,
  );

  /** @param {Ruling} ruling */
  const send = async (ruling) => {
    form.ariaBusy = "true";
    fill(hint, "Recording…");
    const failure = await record(report, item, ruling, reason.value.trim(), (made) => {
      keep(draft, undefined);
      onDecided(made);
    });
    form.ariaBusy = null;
    fill(hint);
    // The reader may have moved on while the server was asked.
    if (failure && !form.isConnected) notify(failure);
    fill(problem, failure);
    save();
  };
  reason.addEventListener("input", () => {
    keep(draft, reason.value);
    showCommand();
  });
  form.addEventListener("keydown", (event) => {
    if (event.key === "Escape") form.closest("main")?.focus();
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (!chosen || form.ariaBusy) return;
    const lacksReason = chosen !== "open" && !reason.value.trim();
    fill(problem, lacksReason && "Give a reason.");
    if (lacksReason) reason.focus();
    else if (database) fill(hint, await copy(command));
    else await send(chosen);
  });
  return form;
}

/**
 * @param {Report} report
 * @param {Item} item
 * @param {Ruling} ruling
 * @param {string} reason
 * @param {(ruling: Ruling) => void} onDecided
 * @returns {Promise<string | null>} Why it failed.
 */
async function record(report, item, ruling, reason, onDecided) {
  const title = titleOf(report, item);
  const wasOpen = item.rows.every((row) => !row.decision);
  const undo = async () => {
    notify("Undoing…");
    const failure = await record(report, item, "open", "", onDecided);
    if (failure) notify(failure, button("Undo", undo, "u"));
  };
  return sendDecision(report, item, ruling, reason).then(
    (decided) => {
      onDecided(ruling);
      const size = decided.length > 1 ? ` (${count(decided.length, "skill")})` : "";
      notify(`${RULINGS[ruling].done}: ${title}${size}.`, wasOpen && button("Undo", undo, "u"));
      return null;
    },
    (/** @type {Error} */ error) => `Not recorded for ${title}: ${error.message}.`,
  );
}

/**
 * @param {HTMLElement} command
 * @returns {Promise<string>} What to do next.
 */
async function copy(command) {
  const next = "Run it in the folder where this report was made, and then make the report again.";
  try {
    await navigator.clipboard.writeText(command.textContent ?? "");
    return `Copied. ${next}`;
  } catch {
    getSelection()?.selectAllChildren(command);
    return `Copy the selected command. ${next}`;
  }
}
