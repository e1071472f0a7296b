// The risk graph's picture: sources on the left, sinks on the right, and channels between them.

import { channelRoute, ENDS_DRAWN, through } from "./chains.js";
import { count, fill, number, route, sentence, svg } from "./dom.js";

/** @import { Channel } from "./data.js" */

const PICTURE = { width: 1120, row: 30, top: 34, skill: 220, channel: 210 };

/** @type {(text: string, limit: number) => string} */
const clipped = (text, limit) =>
  [...text].length > limit ? `${[...text].slice(0, limit - 1).join("")}…` : text;

/** @typedef {{label: string, title: string, href: string, tone: string, channels: Set<Channel>}} Box */

/**
 * One side's boxes: the heaviest ends of each channel, and one box for the rest.
 * @param {Channel[]} channels
 * @param {"sources" | "sinks"} side
 * @returns {Box[]}
 */
function column(channels, side) {
  /** @type {Map<string, Box>} */
  const boxes = new Map();
  /** @type {(channel: Channel, box: Omit<Box, "channels">) => void} */
  const add = (channel, box) => {
    const known = boxes.get(box.href) ?? { ...box, channels: new Set() };
    boxes.set(box.href, known);
    known.channels.add(channel);
  };
  for (const channel of channels) {
    for (const { path, name, message, verdict } of channel[side].slice(0, ENDS_DRAWN)) {
      const href = route("graph", { skill: path });
      add(channel, { label: name, title: `${path} ${message}`, href, tone: verdict });
    }
    const rest = channel[side].length - ENDS_DRAWN;
    const [label, href] = [`and ${number(rest)} more`, channelRoute(channel, side)];
    if (rest > 0) add(channel, { label, title: sentence(channel.kind), href, tone: "rest" });
  }
  return [...boxes.values()];
}

/**
 * @param {Channel[]} channels
 * @param {Channel[]} selected
 * @returns {SVGElement}
 */
export function picture(channels, selected) {
  const { width, row, top, skill } = PICTURE;
  const sides = [column(channels, "sources"), column(channels, "sinks")];
  const height = row * Math.max(sides[0].length, sides[1].length, channels.length * 2);
  /** @type {(at: number, total: number) => number} */
  const middle = (at, total) => top + (height * (at + 0.5)) / total;
  const [left, right] = [(width - PICTURE.channel) / 2, (width + PICTURE.channel) / 2];
  const edges = svg("g", { "aria-hidden": true });
  const nodes = sides.map((boxes, side) =>
    boxes.map((box, at) => {
      const [x, y] = [side ? width - skill : 0, middle(at, boxes.length)];
      for (const channel of box.channels) {
        const [from, to] = side ? [x, right] : [skill, left];
        const [bend, end] = [(from + to) / 2, middle(channels.indexOf(channel), channels.length)];
        const d = `M${from} ${y}C${bend} ${y} ${bend} ${end} ${to} ${end}`;
        const state = selected.includes(channel) ? "selected" : "";
        edges.append(svg("path", { d, class: `edge ${channel.kind} ${state}` }));
      }
      return svg(
        "a",
        { class: `node ${box.tone}`, href: box.href },
        svg("title", {}, box.title),
        svg("rect", { x, y: y - 12, width: skill, height: 24, rx: 6 }),
        svg("circle", { cx: x + 13, cy: y, r: 3.5 }),
        svg("text", { x: x + 25, y }, clipped(box.label, 28)),
      );
    }),
  );
  const hubs = channels.map((channel, at) => {
    const y = middle(at, channels.length);
    const note = [count(channel.links, "link"), through(channel)].filter(Boolean).join(", ");
    const state = selected.includes(channel) ? "selected" : "";
    return svg(
      "a",
      { class: `channel ${channel.kind} ${state}`, href: channelRoute(channel) },
      svg("title", {}, channel.reason),
      svg("rect", { x: left, y: y - 23, width: PICTURE.channel, height: 46, rx: 10 }),
      svg("text", { x: width / 2, y: y - 8, class: "name" }, sentence(channel.kind)),
      svg("text", { x: width / 2, y: y + 10 }, clipped(note, 32)),
    );
  });
  const heading = (/** @type {number} */ x, /** @type {string} */ text) =>
    svg("text", { x, y: 12, class: "heading" }, text);
  const frame = { viewBox: `-2 0 ${width + 4} ${top + height}`, "aria-label": "Risk graph" };
  const headings = [heading(0, "Yields"), heading(width - skill, "Sends, runs or keeps")];
  return fill(svg("svg", frame), edges, headings, hubs, nodes.flat());
}
