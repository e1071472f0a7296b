// A list box that draws only the rows in view, so its cost does not grow with their number.

import { fill, h } from "./dom.js";

/** @import { Child } from "./dom.js" */

const ROW_HEIGHT = 62;
// Browsers cap an element's height. Past this, a pixel of scrolling moves more than one of list.
const MAX_HEIGHT = 8_000_000;

/** @template T */
export class VirtualList {
  /** @type {T[]} */
  items = [];
  selected = -1;

  /**
   * @param {string} label
   * @param {(item: T) => Child[]} draw
   * @param {(item: T | undefined) => void} onSelect
   */
  constructor(label, draw, onSelect) {
    this.draw = draw;
    this.onSelect = onSelect;
    this.canvas = h("div", { class: "canvas", role: "presentation" });
    const attributes = { class: "list", role: "listbox", tabindex: 0, "aria-label": label };
    this.element = h("div", attributes, this.canvas);
    this.element.addEventListener("scroll", () => this.paint());
    this.element.addEventListener("keydown", (event) => this.onKey(event));
    new ResizeObserver(() => this.paint()).observe(this.element);
  }

  /**
   * @param {T[]} items
   * @param {number} selected -1 for none.
   * @param {number} scrollTop
   */
  show(items, selected, scrollTop) {
    this.items = items;
    this.canvas.style.height = `${Math.min(items.length * ROW_HEIGHT, MAX_HEIGHT)}px`;
    this.element.scrollTop = scrollTop;
    this.select(selected);
  }

  /** @param {number} step */
  move(step) {
    if (this.items.length > 0) this.select(Math.max(this.selected + step, 0));
  }

  /** @param {number} index */
  select(index) {
    this.selected = Math.min(index, this.items.length - 1);
    const { scrollTop, clientHeight } = this.element;
    const [top, stretch] = [this.selected * ROW_HEIGHT, this.stretch()];
    const wanted = Math.min(top, Math.max(scrollTop * stretch, top + ROW_HEIGHT - clientHeight));
    this.element.scrollTop = wanted / stretch;
    this.paint();
    this.onSelect(this.items[this.selected]);
  }

  /** @returns {number} The pixels of list for each pixel of scrolling. */
  stretch() {
    const [full, view] = [this.items.length * ROW_HEIGHT, this.element.clientHeight];
    return full > MAX_HEIGHT ? (full - view) / (MAX_HEIGHT - view) : 1;
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const page = Math.floor(this.element.clientHeight / ROW_HEIGHT);
    const all = this.items.length;
    /** @type {Record<string, number | undefined>} */
    const steps = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      End: all,
      Home: -all,
    };
    const step = steps[event.key];
    if (step === undefined) return;
    event.preventDefault();
    this.move(step);
  }

  paint() {
    const { scrollTop, clientHeight } = this.element;
    const offset = scrollTop * this.stretch();
    const first = Math.floor(offset / ROW_HEIGHT);
    const visible = this.items.slice(first, first + Math.ceil(clientHeight / ROW_HEIGHT) + 1);
    const options = visible.map((item, at) => {
      const index = first + at;
      const attributes = {
        class: "entry",
        role: "option",
        id: `option-${index}`,
        "aria-selected": index === this.selected,
        "aria-posinset": index + 1,
        "aria-setsize": this.items.length,
      };
      const option = h("div", attributes, this.draw(item));
      option.style.top = `${index * ROW_HEIGHT - offset + scrollTop}px`;
      option.style.height = `${ROW_HEIGHT}px`;
      option.addEventListener("click", () => this.select(index));
      return option;
    });
    fill(this.canvas, options);
    const isInView = this.selected >= first && this.selected < first + visible.length;
    this.element.setAttribute("aria-activedescendant", isInView ? `option-${this.selected}` : "");
  }
}
