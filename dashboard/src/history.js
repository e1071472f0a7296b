// Moves between places in the page. Each entry of the browser's history keeps how its view was
// left, so that Back and a reload return to the same spot.

// Browsers refuse changes of history that come as fast as a held key repeats.
const SAVE_DELAY = 200;

/** @type {Record<string, unknown>} */
let kept = {};
let address = "";
let pendingSave = 0;
/** @type {(view: string, options: URLSearchParams) => void} */
let drawView = () => {};

/**
 * @template T
 * @param {string} key
 * @param {T} usual
 * @returns {T}
 */
export const recall = (key, usual) => /** @type {T | undefined} */ (kept[key]) ?? usual;

/**
 * @param {string} key
 * @param {unknown} value
 */
export function keep(key, value) {
  kept[key] = value;
  saveSoon();
}

/** @param {string} hash The present entry's new address. */
export function setAddress(hash) {
  address = hash;
  saveSoon();
}

function saveSoon() {
  clearTimeout(pendingSave);
  pendingSave = setTimeout(save, SAVE_DELAY);
}

export function save() {
  clearTimeout(pendingSave);
  for (const part of document.querySelectorAll("[data-scroll]")) {
    kept[`scroll ${part.getAttribute("data-scroll")}`] = part.scrollTop;
  }
  history.replaceState(kept, "", address || undefined);
}

/** @type {(name: string) => number} How far the element with that `data-scroll` was scrolled. */
export const scrolled = (name) => recall(`scroll ${name}`, 0);

/** @type {() => boolean} Whether the reader has been at this entry before. */
export const isReturn = () => "scroll view" in kept;

/** @type {() => (HTMLElement | SVGElement)[]} */
const viewLinks = () => [...document.querySelectorAll(/** @type {"a"} */ ("main a"))];

/**
 * Returns a view to where it was left, with the focus on the link that it was left by.
 * @param {HTMLElement} stage
 */
export function restore(stage) {
  stage.scrollTop = scrolled("view");
  viewLinks()[recall("link", -1)]?.focus({ preventScroll: true });
}

function arrive() {
  clearTimeout(pendingSave);
  kept = history.state ?? {};
  address = location.hash;
  const [view, options] = address.slice(1).split("?");
  drawView(view, new URLSearchParams(options));
}

/**
 * Draws the place at once, so that keys typed right after land there.
 * @param {string} hash
 */
export function visit(hash) {
  save();
  history[hash === address ? "replaceState" : "pushState"](null, "", hash);
  arrive();
}

export function redraw() {
  save();
  arrive();
}

/** @param {typeof drawView} draw Called now, and for each new place. */
export function follow(draw) {
  drawView = draw;
  addEventListener("popstate", arrive);
  addEventListener("scroll", saveSoon, { capture: true });
  addEventListener("click", (event) => {
    const link = event.target instanceof Element && event.target.closest("a");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    kept.link = viewLinks().indexOf(link);
    visit(link.getAttribute("href") ?? "");
  });
  arrive();
}
