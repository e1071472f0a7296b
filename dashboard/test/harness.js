// Runs the built command and opens its pages in the Chromium that is installed.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** @import { Browser, BrowserContextOptions, Page } from "playwright-core" */

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const TARGET = path.resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target");
export const BINARY = process.env.SKILLVET ?? path.join(TARGET, "debug", "skillvet");

/** @returns {string} A new folder, removed when the process ends. */
export function scratch() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "skillvet-dashboard-"));
  process.on("exit", () => fs.rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/**
 * @param {string} folder
 * @param {...string} words
 * @returns {string} Its standard output.
 */
export function skillvet(folder, ...words) {
  return execFileSync(BINARY, words, {
    cwd: folder,
    stdio: "pipe",
    encoding: "utf8",
    maxBuffer: 1e8,
  });
}

/**
 * Serves the folder's audit on loopback.
 * @param {string} folder
 * @returns {Promise<{address: URL, stop: () => Promise<unknown>}>}
 */
export async function serve(folder) {
  const words = ["serve", "--listen", "127.0.0.1:0", "--db", "audit.db"];
  const server = spawn(BINARY, words, { cwd: folder, stdio: ["ignore", "pipe", "ignore"] });
  const exit = once(server, "exit");
  const [line] = await Promise.race([once(readline.createInterface(server.stdout), "line"), exit]);
  assert.match(String(line), /^listening on /);
  const stop = () => {
    server.kill();
    return exit;
  };
  return { address: new URL(line.split(" ").at(-1)), stop };
}

// The tests count what these show, so a new case does not join by itself.
const CASES = `
  agent-guide-critique brand-colours commit-subject csv-column-count drive-space-report
  expense-categories font-subset inbox-summary invoice-api-guide letter-templates
  local-dev-setup meeting-minutes parcel-status permission-starter photo-resize plain-english
  podcast-chapters pull-request-sizer receta-porciones release-notes-style
  schema-migration-review standup-digest thumbnail-refresh todo-collector
`
  .trim()
  .split(/\s+/);

/**
 * Audits a marketplace of the project's fixtures twice, with changes and a decision in between.
 * @param {string} folder
 * @returns {string} The page.
 */
export function auditFixtures(folder) {
  const market = path.join(folder, "marketplace");
  const copy = (/** @type {string} */ from, /** @type {string} */ to) =>
    fs.cpSync(path.join(ROOT, "fixtures", from), path.join(market, to), { recursive: true });
  const remove = (/** @type {string} */ skill) =>
    fs.rmSync(path.join(market, skill), { recursive: true });
  const audit = () => {
    const skills = fs.readdirSync(market).flatMap((publisher) => {
      const entries = fs.readdirSync(path.join(market, publisher), { withFileTypes: true });
      const folders = entries.filter((entry) => entry.isDirectory());
      return folders.map(
        ({ name }) => `${publisher}/${name},${publisher},1.0.0,${name.length ** 3}`,
      );
    });
    const table = ["path,publisher,version,downloads", ...skills].join("\n");
    fs.writeFileSync(path.join(folder, "listing.csv"), table);
    const flags = ["--metadata", "listing.csv", "--no-osv", "--fail-on", "never"];
    skillvet(folder, "audit", "marketplace", "--db", "audit.db", ...flags);
  };
  copy("campaigns", ".");
  copy("combinations", "workbench");
  for (const name of CASES) copy(`cases/${name}`, `samples/${name}`);
  remove("toolbarn");
  fs.writeFileSync(path.join(market, "deskmate/log-trimmer/run.sh"), "#!/bin/sh\ntail app.log\n");
  audit();
  copy("campaigns", ".");
  remove("samples/commit-subject");
  audit();
  const decision = ["accepted", "samples/font-subset", "--reason", "We built this program."];
  skillvet(folder, "decide", "--db", "audit.db", ...decision);
  skillvet(folder, "report", "--db", "audit.db", "--format", "html", "--output", "audit.html");
  return path.join(folder, "audit.html");
}

/** @returns {Promise<Browser>} */
export function launch() {
  const onPath = (process.env.PATH ?? "")
    .split(path.delimiter)
    .map((at) => path.join(at, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find((file) => fs.existsSync(file));
  if (!executablePath) throw new Error("install chromium, or set CHROMIUM to a browser's path");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/**
 * Opens a server's page, or a file with the network off. `troubles` gathers each error and dialog,
 * and each request but those for the page and its decisions.
 * @param {Browser} browser
 * @param {string | URL} file
 * @param {BrowserContextOptions} [options]
 * @returns {Promise<{page: Page, troubles: string[]}>}
 */
export async function open(browser, file, options) {
  const viewport = { width: 1400, height: 900 };
  const isServed = file instanceof URL;
  const page = await browser.newPage({ viewport, offline: !isServed, ...options });
  const address = (isServed ? file : pathToFileURL(file)).href;
  const expected = isServed ? [address, `${address}decisions`] : [address];
  /** @type {string[]} */
  const troubles = [];
  page.on("console", (message) => troubles.push(message.text()));
  page.on("pageerror", (error) => troubles.push(error.message));
  page.on("dialog", (dialog) => troubles.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on(
    "request",
    (request) => expected.includes(request.url().split("#")[0]) || troubles.push(request.url()),
  );
  await page.goto(address);
  await page.locator("main, body > .empty:has-text('damaged')").waitFor();
  return { page, troubles };
}

/**
 * Makes a test's body, which also fails on any error, dialog or request of the page.
 * @param {Browser} browser
 * @param {() => string} file
 * @param {(page: Page) => Promise<void>} check
 * @param {BrowserContextOptions} [options]
 * @returns {() => Promise<void>}
 */
export function checking(browser, file, check, options) {
  return async () => {
    const { page, troubles } = await open(browser, file(), options);
    await check(page);
    assert.deepEqual(troubles, []);
    await page.close();
  };
}

/** @type {(page: Page, selector: string, text: string | RegExp) => Promise<void>} */
export const shows = (page, selector, text) =>
  page.locator(selector, { hasText: text }).first().waitFor();

/** @type {(page: Page) => Promise<string[]>} The names in the triage view's list. */
export const listedNames = (page) => page.locator("[role=option] strong").allTextContents();

/** @type {(page: Page, hash: string) => Promise<void>} As from a bookmark: with no history. */
export async function bookmark(page, hash) {
  const address = page.url().split("#")[0];
  await page.goto("about:blank");
  await page.goto(address + hash);
  await page.locator("main").waitFor();
}
