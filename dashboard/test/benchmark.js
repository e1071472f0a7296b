// Times the dashboard of 100,000 skills, made by repeating the fixtures' audit or a given page.
// Usage: node test/benchmark.js [PAGE]

import fs from "node:fs";
import path from "node:path";
import { enlarge } from "./enlarge.js";
import { auditFixtures, launch, open, scratch } from "./harness.js";

const folder = scratch();
const file = path.join(folder, "large.html");
enlarge(process.argv[2] ?? auditFixtures(folder), file, 100_000);
console.log(`file: ${(fs.statSync(file).size / 1e6).toFixed(0)} MB`);

const browser = await launch();
const { page } = await open(browser, file);
console.log(`open: ${(await page.evaluate(() => performance.now())).toFixed(0)} ms`);
const session = await page.context().newCDPSession(page);
await session.send("Performance.enable", { timeDomain: "threadTicks" });

/** @returns {Promise<number[]>} Milliseconds on the clock, and of work by the page's main thread. */
async function clocks() {
  const { metrics } = await session.send("Performance.getMetrics");
  const work = metrics.find((metric) => metric.name === "TaskDuration")?.value ?? Number.NaN;
  return [performance.now(), work * 1000];
}

/**
 * Prints the time from a key's press to the frame after its result. A busy machine stretches
 * the time on the clock, but hardly the work.
 * @param {string} label
 * @param {string[]} keys
 */
async function time(label, keys) {
  /** @type {number[][]} */
  const samples = [];
  for (const key of keys) {
    const before = await clocks();
    await page.keyboard.press(key);
    await page.waitForFunction(() => {
      const selected = document.querySelector("[aria-selected=true] strong")?.textContent;
      const title = document.querySelector(".evidence h2")?.textContent;
      return !selected || title?.startsWith(selected.startsWith("Campaign of") ? "" : selected);
    });
    await page.evaluate(() => new Promise(requestAnimationFrame));
    samples.push((await clocks()).map((now, at) => Math.round(now - before[at])));
  }
  const spread = ["clock", "work"].map((name, at) => {
    const times = samples.map((sample) => sample[at]).sort((a, b) => a - b);
    return `${name} median ${times[times.length >> 1]} ms, longest ${times.at(-1)} ms`;
  });
  console.log(`${label}: ${spread.join("; ")}`);
}

await time("switch view", [..."2345123452"]);
await page.getByLabel("Show").selectOption("all");
await page.getByRole("listbox").focus();
await time("next skill", [..."jjjjjjjjjj", "End", "PageUp", "Home"]);
await page.keyboard.press("/");
await time("search, for each key", [..."tells the agent"]);
const { usedSize } = await session.send("Runtime.getHeapUsage");
console.log(`script heap: ${(usedSize / 1e6).toFixed(0)} MB`);
await browser.close();
