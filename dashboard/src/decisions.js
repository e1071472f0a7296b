// A decision as a request to the server, or as the command that records it.

import { isNested, isOpen } from "./data.js";
import { shellWord } from "./shell.js";

/** @import { Item, Report, Row } from "./data.js" */
/** @typedef {"taken-down" | "accepted" | "open"} Ruling */

/** @type {(row: Row) => string} */
const exactPath = (row) => (row.exact ? String.fromCodePoint(...row.exact) : row.path);

/**
 * Withdrawing where no decision stands would clear a takedown of the path's earlier content.
 * @type {(item: Item, ruling: Ruling) => Row[]}
 */
const affected = ({ rows }, ruling) => rows.filter((row) => ruling !== "open" || row.decision);

/**
 * A campaign is named only if that decides no skill but the item's.
 * @type {(item: Item) => string | undefined}
 */
const wholeCampaign = ({ campaign, rows }) => {
  const present = campaign?.members.filter((member) => !member.removed).length;
  const chosen = rows.filter((row) => row.campaign === campaign?.id).length;
  return chosen === present ? campaign?.id : undefined;
};

/**
 * @param {number[]} database
 * @param {Item} item
 * @param {Ruling} ruling
 * @param {string} reason
 * @returns {string}
 */
export function decideCommand(database, item, ruling, reason) {
  const options = [`--db=${shellWord(String.fromCodePoint(...database))}`];
  if (reason || ruling !== "open") options.push(`--reason=${shellWord(reason)}`);
  const start = `skillvet decide ${ruling} ${options.join(" ")}`;
  const campaign = wholeCampaign(item);
  if (campaign) return `${start} --campaign=${shellWord(campaign)}`;
  // Deciding a skill decides the packages nested in it.
  const rows = affected(item, ruling);
  const outermost = rows.filter((row) => !rows.some((other) => isNested(row, other)));
  const command = (/** @type {Row} */ row) =>
    `${start} --digest=${shellWord(row.digest)} -- ${shellWord(exactPath(row))}`;
  return outermost.map(command).join(" &&\n");
}

/**
 * Records a decision on the server, and then in the report.
 * @param {Report} report
 * @param {Item} item
 * @param {Ruling} ruling
 * @param {string} reason
 * @returns {Promise<Row[]>} All that it decided. It fails with a message for the reader.
 */
export async function sendDecision(report, item, ruling, reason) {
  // Naming a campaign would also decide members that have joined it unread.
  const skills = affected(item, ruling).map((row) => ({
    path: exactPath(row),
    digest: row.digest,
  }));
  const response = await fetch("decisions", {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ decision: ruling, reason, skills }),
  }).catch(() => {
    throw new Error("the server did not answer");
  });
  /** @type {{skills?: string[], error?: string}} */
  const answer = await response.json().catch(() => ({}));
  if (!response.ok || !answer.skills) {
    const advice = response.status === 409 ? ". Reload the page to read it as it is now" : "";
    throw new Error(`${answer.error ?? `the server answered ${response.status}`}${advice}`);
  }
  const paths = new Set(answer.skills);
  const decided = report.rows.filter((row) => paths.has(exactPath(row)));
  for (const row of decided) {
    row.decision = ruling === "open" ? null : ruling;
    row.reason = reason;
  }
  if (ruling === "open") requeue(report, decided);
  dispatchEvent(new Event("decided"));
  return decided;
}

/**
 * What was decided before the page was made has no rank. It joins its campaign, or else heads the
 * queue until the next reload.
 * @param {Report} report
 * @param {Row[]} withdrawn
 */
function requeue(report, withdrawn) {
  const rows = withdrawn.filter((row) => !row.item && row.verdict !== "pass");
  const campaign = report.campaigns.get(rows.find((row) => row.campaign)?.campaign ?? "");
  const known = report.rows.find((row) => campaign && isOpen(row) && row.campaign === campaign.id);
  const item = known?.item ?? { campaign, rows: [] };
  for (const row of rows) {
    item.rows.push(row);
    row.item = item;
  }
  if (!known) report.rows = [...rows, ...report.rows.filter((row) => row.item !== item)];
}
