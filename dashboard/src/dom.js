// Makes elements. A string always becomes a text node, so nothing here can turn data into markup.

/** @typedef {Node | string | number | null | undefined | false} Child */
/** @typedef {Record<string, string | number | boolean | undefined>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 * @returns {E}
 */
function furnish(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) element.setAttribute(name, String(value));
  }
  return fill(element, ...children);
}

/**
 * Replaces an element's content, leaving out the children that are absent.
 * @template {Element} E
 * @param {E} element
 * @param {...(Child | Child[])} children
 * @returns {E}
 */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat()) {
    if (child instanceof Node) element.append(child);
    else if (child || child === 0) element.append(String(child));
  }
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Attributes} attributes A string is the class.
 * @param {...(Child | Child[])} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, attributes = {}, ...children) {
  const given = typeof attributes === "string" ? { class: attributes || undefined } : attributes;
  return furnish(document.createElement(tag), given, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {...(Child | Child[])} children
 * @returns {SVGElement}
 */
export function svg(tag, attributes, ...children) {
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {Child | Child[]} label
 * @param {() => void} action
 * @param {string} [key] The key that presses it too.
 * @returns {HTMLButtonElement}
 */
export function button(label, action, key) {
  const attributes = { type: "button", "aria-keyshortcuts": key };
  const made = h("button", attributes, label, key && h("kbd", { "aria-hidden": true }, key));
  made.addEventListener("click", action);
  return made;
}

/**
 * Whether a key is meant for the page, and not for a field or the browser.
 * @type {(event: KeyboardEvent) => boolean}
 */
export const isShortcut = ({ target, ctrlKey, metaKey, altKey }) =>
  !(target instanceof Element && target.matches("input, select")) &&
  !(ctrlKey || metaKey || altKey);

/**
 * The only kind of address on the page: a place in the page itself.
 * @param {string} view
 * @param {Record<string, string>} [options]
 * @returns {string}
 */
export function route(view, options) {
  return options ? `#${view}?${new URLSearchParams(options)}` : `#${view}`;
}

const NUMBERS = new Intl.NumberFormat("en");

/** @type {(value: number) => string} */
export const number = (value) => NUMBERS.format(value);

/** @type {(value: number, noun: string) => string} */
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

/** @type {(share: number) => string} */
export const percent = (share) =>
  share > 0 && share < 0.0005 ? "<0.1%" : `${(share * 100).toFixed(1)}%`;

/** @type {(id: string) => string} */
export const sentence = (id) => id.charAt(0).toUpperCase() + id.slice(1).replaceAll("-", " ");

/**
 * @template T
 * @param {Iterable<T>} items
 * @param {(item: T) => Iterable<string>} keysOf
 * @returns {Map<string, T[]>}
 */
export function grouped(items, keysOf) {
  /** @type {Map<string, T[]>} */
  const groups = new Map();
  for (const item of items) {
    for (const key of keysOf(item)) {
      const group = groups.get(key);
      if (group) group.push(item);
      else groups.set(key, [item]);
    }
  }
  return groups;
}
