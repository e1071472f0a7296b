// Runs the built command and opens its pages in the Chromium that is installed.

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** @import { Browser, BrowserContextOptions, Page } from "playwright-core" */

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const TARGET = path.resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target");
const BINARY = process.env.SKILLVET ?? path.join(TARGET, "debug", "skillvet");

/** @returns {string} A new folder, removed when the process ends. */
export function scratch() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "skillvet-dashboard-"));
  process.on("exit", () => fs.rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/**
 * @param {string} folder
 * @param {...string} words
 */
export function skillvet(folder, ...words) {
  execFileSync(BINARY, words, { cwd: folder, stdio: "pipe" });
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
 * Opens a page with the network off. `troubles` gathers each error, dialog and request.
 * @param {Browser} browser
 * @param {string} file
 * @param {BrowserContextOptions} [options]
 * @returns {Promise<{page: Page, troubles: string[]}>}
 */
export async function open(browser, file, options) {
  const viewport = { width: 1400, height: 900 };
  const page = await browser.newPage({ viewport, offline: true, ...options });
  const address = pathToFileURL(file).href;
  /** @type {string[]} */
  const troubles = [];
  page.on("console", (message) => troubles.push(message.text()));
  page.on("pageerror", (error) => troubles.push(error.message));
  page.on("dialog", (dialog) => troubles.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on("request", (request) => request.url() === address || troubles.push(request.url()));
  await page.goto(address);
  await page.locator("main, body > .empty:has-text('damaged')").waitFor();
  return { page, troubles };
}
