// Unpacks what src/report/html wrote into the page.

import { grouped } from "./dom.js";

/**
 * @typedef {"block" | "review" | "pass"} Verdict
 * @typedef {{path: string, name: string, verdict: Verdict, publisher?: string | null}} Named
 * @typedef {{file: string, member?: string, line: number}} Spot
 *
 * @typedef {object} Row
 * @property {string} path
 * @property {string} name
 * @property {Verdict} verdict
 * @property {boolean} complete
 * @property {string | null} severity
 * @property {string} headline
 * @property {string[]} rules
 * @property {string[]} hosts
 * @property {string | null} publisher
 * @property {number | null} downloads
 * @property {string | null} decision
 * @property {number | null} rank
 * @property {number} index Its place in the packed data.
 * @property {string} words All that a search looks at, in lower case.
 *
 * @typedef {{message: string, file: string, line: number, lines: string[][]}} Stop
 * @typedef {{rule: string, verdict: Verdict, severity: string, confidence: string, stance: string,
 *   message: string, signals: string[], decoded: string[] | null, excuse: string | null,
 *   opinion: string | null, flow: Stop[], repeats: Stop[][], apart: boolean}} Finding
 * @typedef {{kind: string, digest: string, files: number, alignment: string, version: string | null,
 *   reason: string | null, inner: string | null, findings: Finding[], omitted: number,
 *   gaps: string[], undeclared: string[][], capabilities: string[][], model: [string, string][]}} Detail
 *
 * @typedef {{kind: string, evidence: string, skills: ({path: string} & Partial<Spot>)[]}} Link
 * @typedef {{id: string, title: string, members: Named[], links: Link[], related: Named[]}} Campaign
 * @typedef {{skill: Named, original: Named, shared_percent: number,
 *   added: {message: string} & Spot}} Copy
 * @typedef {{skill: Named, original: Named, name: string, resembles: string, reason: string}} Lookalike
 * @typedef {{campaigns: Campaign[], altered_copies: Copy[], lookalike_names: Lookalike[]}} Survey
 *
 * @typedef {Named & Spot & {message: string}} End
 * @typedef {{kind: string, reason: string, via?: string, source: End, sink: End}} Chain
 * @typedef {{kind: string, reason: string, via?: string, groups?: string[], links: number,
 *   sources: End[], sinks: End[]}} Channel
 * @typedef {{compared: number, linked: number, links: number, chains: Chain[], channels: Channel[],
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
 * @typedef {Whole & {rows: Row[], byPath: Map<string, Row>, campaignOf: Map<string, Campaign[]>}} Report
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
export const isOpen = (row) => row.verdict !== "pass" && !row.decision;

/** @type {(a: Row, b: Row) => number} */
const byUrgency = (a, b) =>
  (a.rank ?? Number.MAX_VALUE) - (b.rank ?? Number.MAX_VALUE) ||
  VERDICTS.indexOf(b.verdict) - VERDICTS.indexOf(a.verdict) ||
  SEVERITIES.indexOf(b.severity ?? "") - SEVERITIES.indexOf(a.severity ?? "") ||
  (b.downloads ?? 0) - (a.downloads ?? 0);

/** @returns {Promise<Report>} */
export async function loadReport() {
  const whole = /** @type {Whole} */ (await unpack(blocks("whole")[0]));
  const rows = /** @type {Row[][]} */ (await Promise.all(blocks("rows").map(unpack))).flat();
  /** @type {Map<string, Row>} */
  const byPath = new Map();
  rows.forEach((row, index) => {
    row.index = index;
    const parts = [row.path, row.name, row.publisher, row.headline, ...row.rules, ...row.hosts];
    row.words = parts.join("\n").toLowerCase();
    byPath.set(row.path, row);
  });
  rows.sort(byUrgency);
  const campaigns = whole.survey?.campaigns ?? [];
  const campaignOf = grouped(campaigns, (one) => one.members.map((member) => member.path));
  return { ...whole, rows, byPath, campaignOf };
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
