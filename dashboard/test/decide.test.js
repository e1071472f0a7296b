// Deciding from the page: against a real server, and by the command that a file's page gives.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { after, test } from "node:test";
import {
  BINARY,
  bookmark,
  checking,
  launch,
  listedNames,
  open,
  serve,
  shows,
  skillvet,
} from "./harness.js";
import { busyMarket, decisionsIn, LURES, Market, theft } from "./market.js";

/** @import { Page } from "playwright-core" */

const busy = busyMarket();
const browser = await launch();
after(() => browser.close());

/** @type {(market: Market) => Record<string, string>} */
const decisions = (market) => decisionsIn(market.run("report", "--format", "json"));

/**
 * @param {string} name
 * @param {(page: Page, market: Market, stop: () => Promise<unknown>) => Promise<void>} check
 * @param {() => Market} [make]
 */
function onServer(name, check, make = () => busy.copy()) {
  test(name, async (t) => {
    const market = make();
    const { address, stop } = await serve(market.folder);
    t.after(stop);
    const { page, troubles } = await open(browser, address);
    await check(page, market, stop);
    // The browser itself logs each request that is refused.
    assert.deepEqual(
      troubles.filter((one) => !one.startsWith("Failed to load resource")),
      [],
    );
    await page.close();
  });
}

/** @type {(page: Page, key: string, reason: string) => Promise<void>} */
async function decideByKey(page, key, reason) {
  await page.keyboard.type(key + reason);
  await page.keyboard.press("Enter");
}

onServer("the keyboard decides one row after another, with no reload", async (page, market) => {
  let loads = 0;
  page.on("load", () => loads++);
  await page.keyboard.press("2");
  const names = await listedNames(page);
  const waiting = Number(await page.locator("nav .chip").first().textContent());
  await decideByKey(page, "d", "A lure, 1 of 2");
  await shows(page, ".notice", RegExp(`Taken down: campaign \\w+ \\(${LURES} skills\\)`));
  await shows(page, ".evidence h2", "kit");
  await decideByKey(page, "a", "Test samples");
  await shows(page, ".evidence h2", names[2]);
  await shows(page, "nav .chip", String(waiting - 2));
  const made = decisions(market);
  assert.equal(Object.keys(made).length, LURES + 3);
  assert.equal(made["mirror/lurer/lure-20"], "taken-down: A lure, 1 of 2");
  assert.equal(made["mirror/bundler/kit/samples/first"], "accepted: Test samples");

  await page.keyboard.press("u");
  await shows(page, ".evidence h2", "kit");
  assert.equal(Object.keys(decisions(market)).length, LURES);
  assert.equal(loads, 0);
});

onServer("the mouse decides a skill, which needs a reason", async (page, market) => {
  await page.getByRole("link", { name: "Triage" }).first().click();
  const names = await listedNames(page);
  await page.getByRole("option", { name: "birch" }).click();
  await page.getByRole("button", { name: "Accept" }).click();
  await page.getByRole("button", { name: "Record" }).click();
  await shows(page, "[role=alert]", "Give a reason.");
  await page.getByLabel("Reason").fill("A vendor's installer");
  await page.getByRole("button", { name: "Record" }).dblclick();
  await shows(page, ".evidence h2", names[names.indexOf("birch") + 1]);
  assert.deepEqual(decisions(market), { "mirror/sloppy/birch": "accepted: A vendor's installer" });
});

onServer(
  "a member is decided alone, and the rest of its campaign together",
  async (page, market) => {
    await page.keyboard.type("2l");
    const [first, second] = await listedNames(page);
    await decideByKey(page, "a", "Ours");
    await shows(page, ".evidence h2", second);
    await page.keyboard.press("h");
    await shows(page, "[aria-selected=true]", `Campaign of ${LURES - 1} skills`);
    await decideByKey(page, "d", "Lures");
    await shows(page, ".evidence h2", "kit");
    const made = decisions(market);
    assert.equal(made[`mirror/lurer/${first}`], "accepted: Ours");
    assert.equal(
      Object.values(made).filter((one) => one === "taken-down: Lures").length,
      LURES - 1,
    );
  },
);

onServer(
  "an earlier decision is withdrawn, and its skills are queued again",
  async (page, market) => {
    await page.keyboard.press("2");
    await decideByKey(page, "d", "Lures");
    await shows(page, ".evidence h2", "kit");
    await bookmark(page, "#triage?show=decided");
    await shows(page, ".remark", "Taken down. Lures");
    await decideByKey(page, "w", "");
    await shows(page, ".status", `${LURES - 1} skills`);
    await page.keyboard.press("3");
    await page.locator("tbody a").first().click();
    await decideByKey(page, "w", "A mistake");
    await shows(page, ".notice", "Decision withdrawn: campaign");
    assert.deepEqual(decisions(market), {});
    await page.keyboard.press("2");
    await shows(page, "[aria-selected=true]", `Campaign of ${LURES} skills`);
  },
);

onServer("an error is shown, and loses no reason", async (page, market, stop) => {
  await bookmark(page, "#triage?skill=mirror/sloppy/birch");
  market.add("sloppy/birch", theft("changed.invalid"));
  market.audit();
  await decideByKey(page, "a", "Read with care");
  await shows(page, "[role=alert]", /Not recorded for sloppy\/birch: .*other content.*Reload/);
  assert.deepEqual(decisions(market), {});
  await page.reload();
  await shows(page, ".evidence", "changed.invalid");
  assert.equal(await page.getByLabel("Reason").inputValue(), "Read with care");

  await stop();
  await decideByKey(page, "d", "");
  await shows(page, "[role=alert]", "the server did not answer");
  await page.keyboard.press("Escape");
  await page.keyboard.type("jk");
  assert.equal(await page.getByLabel("Reason").inputValue(), "Read with care");
});

// Each would make the file `ran`, if a shell took it for more than a word.
const HOSTILE = [
  "--db=other",
  'it\'s $(touch ran) `touch ran` "q" ;touch ran !x *',
  "line\ntouch ran\n",
  "line\\ntouch ran\\n",
  "\\';touch ran;'\u001b[2J\t\u202e\u2019 技能",
];

/** @returns {Market} Audited from within its mirror, so that a path may start with a dash. */
function hostileMarket() {
  const market = new Market();
  HOSTILE.forEach((name, at) => {
    market.add(`../${name}`, theft(`drop-${at}.invalid`), `odd-${at}`);
  });
  market.run("audit", ".", "--no-osv", "--fail-on", "never");
  return market;
}

onServer(
  "a path that is shown spelled out is decided as it is",
  async (page, market) => {
    for (const at of HOSTILE.keys()) {
      await bookmark(page, `#triage?q=odd-${at}`);
      await decideByKey(page, "d", String(at));
      await shows(page, ".evidence", "No skill matches.");
    }
    const expected = HOSTILE.map((name, at) => [name, `taken-down: ${at}`]);
    assert.deepEqual(decisions(market), Object.fromEntries(expected));
  },
  hostileMarket,
);

/**
 * Decides by key, and runs what that copied in a shell.
 * @param {Page} page
 * @param {Market} market
 * @param {string} key
 * @param {string} reason
 * @returns {Promise<string>} The command.
 */
async function runCopied(page, market, key, reason) {
  await decideByKey(page, key, reason);
  await shows(page, ".decision", "Copied.");
  const command = await page.evaluate(() => navigator.clipboard.readText());
  assert.equal(await page.locator(".decision pre").textContent(), command);
  const script = `skillvet() { "$BINARY" "$@"; }\n${command}`;
  const env = { ...process.env, BINARY };
  execFileSync("bash", ["-c", script], { cwd: market.folder, env, stdio: "pipe" });
  return command;
}

const CLIPBOARD = { permissions: ["clipboard-read", "clipboard-write"] };

test("a file's page gives a command that is safe for any path", async () => {
  const market = hostileMarket();
  const database = "-the audit's\n.db";
  fs.renameSync(path.join(market.folder, "audit.db"), path.join(market.folder, database));
  const report = (/** @type {string[]} */ ...flags) =>
    skillvet(market.folder, "report", `--db=${database}`, ...flags);
  report("--format", "html", "--output", "audit.html");
  const reason = "-x it's $(touch ran)";
  const check = async (/** @type {Page} */ page) => {
    for (const at of HOSTILE.keys()) {
      await bookmark(page, `#triage?q=odd-${at}`);
      const command = await runCopied(page, market, "d", `${reason} ${at}`);
      assert.match(command, /^[ -~技能]+$/);
      assert.match(command, / --digest=[0-9a-f]{64} /);
    }
  };
  await checking(browser, () => path.join(market.folder, "audit.html"), check, CLIPBOARD)();
  const expected = HOSTILE.map((name, at) => [name, `taken-down: ${reason} ${at}`]);
  assert.deepEqual(decisionsIn(report("--format", "json")), Object.fromEntries(expected));
  assert.ok(!fs.existsSync(path.join(market.folder, "ran")));
});

test("one copied command decides a row of the queue, and no skill that has left it", async () => {
  const market = busy.copy();
  const check = async (/** @type {Page} */ page) => {
    await page.keyboard.press("2");
    assert.match(await runCopied(page, market, "a", "All"), /--campaign=\w+$/);
    await page.keyboard.press("Escape");
    await page.keyboard.press("j");
    assert.match(await runCopied(page, market, "a", "Samples"), /^[^&]+ -- mirror\/bundler\/kit$/);
    assert.equal(Object.keys(decisions(market)).length, LURES + 3);

    market.run("decide", "open", "lurer/lure-10", "lurer/lure-11");
    market.page();
    await bookmark(page, "#triage");
    await runCopied(page, market, "d", "Lures");
    const down = Object.entries(decisions(market)).filter(([, made]) => made.startsWith("taken"));
    assert.deepEqual(
      down.map(([skill]) => skill),
      ["mirror/lurer/lure-10", "mirror/lurer/lure-11"],
    );
  };
  await checking(browser, () => market.page(), check, CLIPBOARD)();
});
