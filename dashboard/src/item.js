// What the reader sees of one row of the list: a skill, one with nested packages, or a campaign.

import { campaignChips, linksCard, memberTable } from "./campaigns.js";
import { count, h, route } from "./dom.js";
import { evidenceView } from "./evidence.js";
import { badge, breakable, card } from "./parts.js";

/** @import { Detail, Item, Report } from "./data.js" */
/** @import { Child } from "./dom.js" */

/**
 * @param {Report} report
 * @param {Item} item
 * @param {Detail} detail Of its first row.
 * @returns {Child[]}
 */
export function itemView(report, { campaign, rows }, detail) {
  const [lead] = rows;
  if (rows.length === 1) return evidenceView(report, lead, detail);
  const href = route("triage", { show: "open", item: lead.path });
  const inside = h("a", { href }, `Step into its ${count(rows.length, "skill")}`);
  if (!campaign) {
    const nested = card("Nested packages", inside, memberTable(report, rows.slice(1)));
    return evidenceView(report, lead, detail, nested);
  }
  const page = h("a", { href: route("campaigns", { id: campaign.id }) }, "The whole campaign");
  const removed = campaign.members.filter((member) => member.removed);
  return [
    h(
      "header",
      "",
      h("h2", "", h("span", "", breakable(campaign.title)), " ", badge(lead.verdict)),
      campaignChips(campaign, inside),
    ),
    linksCard(report, campaign),
    card("Members", page, memberTable(report, [...rows, ...removed])),
  ];
}
