// One row of a list of skills or of the queue.

import { count, h } from "./dom.js";
import { badge, breakable, shortPath } from "./parts.js";

/** @import { Item, Report } from "./data.js" */

/** @type {(text: string) => HTMLElement} */
const cut = (text) => h("span", { class: "cut", title: text }, breakable(text));

/**
 * @param {Report} report
 * @param {Item} item
 * @returns {HTMLElement[]}
 */
export function entry(report, { campaign, rows }) {
  const [lead] = rows;
  const path = shortPath(report, lead.path);
  const nested = rows.length > 1 ? `with ${count(rows.length - 1, "nested package")}` : null;
  const [name, aside, headline] =
    campaign && rows.length > 1
      ? [`Campaign of ${count(rows.length, "skill")}`, campaign.id, campaign.title]
      : [lead.name, lead.decision ?? nested ?? path, lead.headline];
  return [
    badge(lead.verdict),
    h("strong", "", cut(name)),
    h("span", "aside", cut(aside)),
    h("span", "headline", cut(headline)),
  ];
}
