// Makes a page of any size from a real one, by repeating its data under new paths.

import fs from "node:fs";
import zlib from "node:zlib";

/** @import { Row, Whole } from "../src/data.js" */

const BLOCK = /<script type="text\/plain" class="(\w+)">([^<]*)<\/script>\n/g;
const ROWS_PER_BLOCK = 5000;

/** @type {(name: string, value: unknown) => string} */
const packed = (name, value) => {
  const text = zlib.gzipSync(JSON.stringify(value)).toString("base64");
  return `<script type="text/plain" class="${name}">${text}</script>\n`;
};

/**
 * Every list grows in proportion: campaigns, copies, changes and the graph's ends too.
 * @param {string} from
 * @param {string} to
 * @param {number} size
 */
export function enlarge(from, to, size) {
  const page = fs.readFileSync(from, "utf8");
  const read = (/** @type {string} */ name) =>
    [...page.matchAll(BLOCK)]
      .filter((block) => block[1] === name)
      .flatMap((block) => JSON.parse(zlib.gunzipSync(Buffer.from(block[2], "base64")).toString()));
  /** @type {[Whole[], Row[], unknown[]]} */
  const [[whole], rows, details] = [read("whole"), read("rows"), read("details")];
  const rounds = Math.ceil(size / rows.length);
  /** @type {<T>(items: T[]) => T[]} */
  const repeated = (items) => {
    const text = JSON.stringify(items);
    const renamed = (/** @type {number} */ round) =>
      JSON.parse(text.replace(/"path":"((?:[^"\\]|\\.)*)"/g, `"path":"$1-${round}"`));
    return Array.from({ length: rounds }, (_, round) => renamed(round)).flat();
  };

  whole.changes &&= repeated(whole.changes);
  for (const channel of whole.combinations?.channels ?? []) {
    [channel.sources, channel.sinks] = [repeated(channel.sources), repeated(channel.sinks)];
  }
  if (whole.survey) {
    whole.survey.altered_copies = repeated(whole.survey.altered_copies);
    whole.survey.lookalike_names = repeated(whole.survey.lookalike_names);
    for (const campaign of whole.survey.campaigns) {
      campaign.members = repeated(campaign.members);
      for (const link of campaign.links) link.skills = repeated(link.skills);
    }
  }
  // A campaign's repeats stay one item, and every other item is repeated.
  const shifted = (/** @type {number[]} */ some) =>
    Array.from({ length: rounds }, (_, round) =>
      some.map((index) => index + round * rows.length).filter((index) => index < size),
    ).filter((indices) => indices.length > 0);
  whole.queue &&= whole.queue.flatMap(({ campaign, rows: some }) =>
    (campaign ? [shifted(some).flat()] : shifted(some)).map((all) => ({ campaign, rows: all })),
  );
  const blocks = [packed("whole", whole)];
  const all = repeated(rows).slice(0, size);
  for (let at = 0; at < size; at += ROWS_PER_BLOCK) {
    blocks.push(packed("rows", all.slice(at, at + ROWS_PER_BLOCK)));
  }
  for (let at = 0; at < size; at += whole.batch) {
    const batch = Array.from({ length: whole.batch }, (_, n) => details[(at + n) % details.length]);
    blocks.push(packed("details", batch));
  }
  const script = '<script type="module">';
  fs.writeFileSync(
    to,
    page.replace(BLOCK, "").replace(script, () => blocks.join("") + script),
  );
}
