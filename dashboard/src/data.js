// Unpacks what src/report/html wrote into the page.

/**
 * @typedef {"block" | "review" | "pass"} Verdict
 * @typedef {{path: string, name: string, verdict: Verdict, publisher?: string | null,
 *   removed?: boolean}} Named
 * @typedef {{file: string, member?: string, line: number}} Spot
 *
 * @typedef {object} Row
 * @property {string} path As it is shown, with unsafe characters spelled out.
 * @property {number[]} [exact] The code points of the real path, if that may differ.
 * @property {string} digest
 * @property {string} name
 * @property {Verdict} verdict
 * @property {boolean} complete
 * @property {string | null} severity
 * @property {string} headline
 * @property {string[]} rules
 * @property {string} addresses Each as ` host/path`.
 * @property {string | null} publisher
 * @property {number | null} downloads
 * @property {string | null} decision
 * @property {string | null} reason
 * @property {string | null} campaign
 * @property {Item | undefined} item Where it is queued, or was until it was decided on this page.
 * @property {number} index Its place in the packed data.
 * @property {string} words What a search looks at, in lower case.
 * @property {string} destinations Its addresses and its campaign's record of them, in lower case.
 *
 * @typedef {{rows: Row[], campaign?: Campaign}} Item One row of the queue, and one decision.
 *
 * @typedef {{message: string, file: string, line: number, lines: string[][]}} Stop
 * @typedef {{rule: string, verdict: Verdict, severity: string, confidence: string, stance: string,
 *   message: string, signals: string[], decoded: string[] | null, excuse: string | null,
 *   opinion: string | null, flow: Stop[], repeats: Stop[][], apart: boolean}} Finding
 * @typedef {{kind: string, files: number, alignment: string, version: string | null,
 *   inner: string | null, findings: Finding[], omitted: number,
 *   uses: {listed: string[][], omitted: number},
 *   gaps: string[], undeclared: string[][], capabilities: string[][], model: [string, string][]}} Detail
 *
 * @typedef {{kind: string, evidence: string, skills: ({path: string} & Partial<Spot>)[]}} Link
 * @typedef {{id: string, title: string, members: Named[], links: Link[], related: Named[]}} Campaign
 * @typedef {{skill: Named, original: Named, shared_percent: number,
 *   added: {message: string} & Spot}} Copy
 * @typedef {{skill: Named, original: Named, name: string, resembles: string, reason: string}} Lookalike
 * @typedef {{campaigns: Campaign[], altered_copies: Copy[], lookalike_names: Lookalike[]}} Survey
 *
 * @typedef {Named & Spot & {message: string, excerpt: string}} End
 * @typedef {{kind: string, reason: string, via?: string, source: End, sink: End,
 *   fix?: {end: "source" | "sink", remedy: string}}} Chain
 * @typedef {{kind: string, reason: string, via?: string, groups?: string[], links: number,
 *   sources: End[], sinks: End[]}} Channel
 * @typedef {{compared: number, outdated: number, linked: number, links: number, chains: Chain[], channels: Channel[],
 *   hubs: {path: string, name: string, links: number, roles: string[]}[],
 *   components: {links: number, skills: string[]}[]}} Combinations
 *
 * @typedef {{kind: string, path: string, before: Verdict | null, after: Verdict | null,
 *   remarks: string[], shifts: [boolean, string][]}} Changed
 * @typedef {{count: number, total: number, interval: [number, number] | null}} Bar
 *
 * @typedef {object} Whole
 * @property {string} version
 * @property {string} title
 * @property {"file" | "served"} delivery
 * @property {number[] | null} database The code points of its path.
 * @property {{campaign: string | null, rows: number[]}[] | null} queue Only an audit has one.
 * @property {number} batch How many skills' details are packed together.
 * @property {Record<string, {title: string, why: string, remedy: string} | undefined>} rules
 * @property {[string, string][]} facts
 * @property {{title: string, note: string, series: string[], rows: [string, Bar[]][]}[]} charts
 * @property {Changed[] | null} changes
 * @property {Survey | null} survey
 * @property {Combinations | null} combinations
 * @property {string[]} gaps
 * @property {string[]} notices
 *
 * @typedef {Whole & {rows: Row[], byPath: Map<string, Row>, campaigns: Map<string, Campaign>}} Report
 */

const VERDICTS = ["pass", "review", "block"];
const SEVERITIES = ["info", "low", "medium", "high", "critical"];

/** @type {(name: string) => Element[]} */
const blocks = (name) => [...document.querySelectorAll(`script.${name}`)];

// Kept here because drawing the page takes them out of it.
const DETAILS = blocks("details");
/** @type {{block: Element, batch: Promise<unknown>} | undefined} */
let lastOpened;

/**
 * @param {Element | undefined} block
 * @returns {Promise<unknown>}
 */
function unpack(block) {
  const binary = atob(block?.textContent ?? "");
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
  return new Response(
    new Response(bytes).body?.pipeThrough(new DecompressionStream("gzip")),
  ).json();
}

/** @type {(row: Row) => boolean} */
export const isOpen = (row) => row.item !== undefined && !row.decision;

/**
 * What is still to be decided of the item that holds a row.
 * @type {(row: Row) => Item}
 */
export const openItem = ({ item }) => ({ ...item, rows: item?.rows.filter(isOpen) ?? [] });

/**
 * The queue, as the first open row of each item.
 * @type {(report: Report) => Row[]}
 */
export const queueOf = ({ rows }) =>
  rows.filter((row) => isOpen(row) && row.item?.rows.find(isOpen) === row);

/** @type {(inner: Row, outer: Row) => boolean} */
export const isNested = ({ path }, outer) =>
  (path[outer.path.length] === "/" || path[outer.path.length] === "!") &&
  path.startsWith(outer.path);

/** @type {(a: Row, b: Row) => number} */
const byUrgency = (a, b) =>
  VERDICTS.indexOf(b.verdict) - VERDICTS.indexOf(a.verdict) ||
  SEVERITIES.indexOf(b.severity ?? "") - SEVERITIES.indexOf(a.severity ?? "") ||
  (b.downloads ?? 0) - (a.downloads ?? 0);

/** @returns {Promise<Report>} With the queue's rows first, in its order. */
export async function loadReport() {
  const whole = /** @type {Whole} */ (await unpack(blocks("whole")[0]));
  const packed = /** @type {Row[][]} */ (await Promise.all(blocks("rows").map(unpack))).flat();
  /** @type {Map<string, Row>} */
  const byPath = new Map();
  packed.forEach((row, index) => {
    row.index = index;
    const parts = [row.path, row.name, row.publisher, row.headline, ...row.rules];
    row.words = parts.join("\n").toLowerCase();
    row.destinations = row.addresses.toLowerCase();
    row.item = undefined;
    byPath.set(row.path, row);
  });
  const campaigns = new Map(whole.survey?.campaigns.map((one) => [one.id, one]));
  for (const { links } of campaigns.values()) {
    for (const { evidence, skills } of links.filter((link) => link.kind === "destination")) {
      for (const row of skills.flatMap(({ path }) => byPath.get(path) ?? [])) {
        if (row.campaign) row.destinations += ` ${evidence.toLowerCase()}/`;
      }
    }
  }
  const sorted = packed.toSorted(byUrgency);
  /** @type {Item[]} */
  const items =
    whole.queue?.map(({ campaign, rows }) => ({
      campaign: campaigns.get(campaign ?? ""),
      rows: rows.map((index) => packed[index]),
    })) ?? sorted.filter((row) => row.verdict !== "pass").map((row) => ({ rows: [row] }));
  for (const item of items) for (const row of item.rows) row.item = item;
  const rows = [...items.flatMap((item) => item.rows), ...sorted.filter((row) => !row.item)];
  return { ...whole, rows, byPath, campaigns };
}

/**
 * @param {Report} report
 * @param {Row} row
 * @returns {Promise<Detail>}
 */
export async function loadDetail(report, row) {
  const block = DETAILS[Math.floor(row.index / report.batch)];
  if (lastOpened?.block !== block) lastOpened = { block, batch: unpack(block) };
  return /** @type {Detail[]} */ (await lastOpened.batch)[row.index % report.batch];
}
