// The line above the view that says what has just happened.

import { fill, h } from "./dom.js";

/** @import { Child } from "./dom.js" */

export const NOTICE = h("div", { class: "notice", role: "status" });

/**
 * @param {Child} text Without one, the line is hidden.
 * @param {Child} [action]
 */
export function notify(text, action) {
  fill(NOTICE, text && [h("span", "", text), action]);
}
