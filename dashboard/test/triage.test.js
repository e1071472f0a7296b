// Finding one's way in a marketplace's report, opened from a file.

import assert from "node:assert/strict";
import fs from "node:fs";
import { after, test } from "node:test";
import { bookmark, checking, launch, listedNames, shows, skillvet } from "./harness.js";
import { busyMarket, LURES, OUTLIER } from "./market.js";

/** @import { BrowserContextOptions, Locator, Page } from "playwright-core" */

const market = busyMarket();
const audit = market.page();
const report = JSON.parse(market.run("report", "--format", "json"));
const [campaign] = report.campaigns;
const browser = await launch();
after(() => browser.close());

/** @type {(name: string, check: (page: Page) => Promise<void>, options?: BrowserContextOptions) => void} */
const onAudit = (name, check, options) =>
  test(
    name,
    checking(browser, () => audit, check, options),
  );

/** @type {(page: Page, name: string) => Promise<void>} */
const isSelected = async (page, name) => {
  await shows(page, "[aria-selected=true] strong", name);
  await shows(page, ".evidence h2", name);
};

/** @type {(page: Page, name: string) => Locator} */
const card = (page, name) => page.locator(".card", { has: page.getByRole("heading", { name }) });

/** @type {(part: Locator) => Promise<boolean>} */
const isInView = (part) =>
  part.evaluate((element) => {
    const { top, bottom } = element.getBoundingClientRect();
    return top >= 0 && bottom <= innerHeight;
  });

onAudit("a campaign, or a skill with nested packages, is one row to step into", async (page) => {
  await page.keyboard.press("2");
  const names = await listedNames(page);
  const ranks = new Set(report.skills.flatMap((skill) => skill.audit.rank ?? []));
  await shows(page, "nav .chip", String(ranks.size));
  assert.deepEqual(names.slice(0, 2), [`Campaign of ${LURES} skills`, "kit"]);
  assert.ok(!names.some((name) => /^(lure|first|second)/.test(name)));

  await page.keyboard.type("jl");
  assert.deepEqual(await listedNames(page), ["kit", "first", "second"]);
  await page.keyboard.type("jj");
  await isSelected(page, "second");
  await page.keyboard.press("ArrowLeft");
  await isSelected(page, "kit");
  await page.keyboard.press("k");
  await page.getByText(`Step into its ${LURES} skills`).click();
  await shows(page, ".status", `${LURES} skills in one row`);
  await page.getByRole("link", { name: "Back to the queue" }).click();
  assert.deepEqual(await listedNames(page), names);
});

onAudit("a search finds a host, an account or a whole URL", async (page) => {
  await page.keyboard.press("/");
  const lures = LURES - 1;
  const searches = {
    "pastes.invalid": lures,
    crew77: lures,
    "http://203.0.113.7": lures,
    "hxxp://203.0.113[.]7:80/setup": lures,
    "https://pastes.invalid/Crew77/snippet-1?raw=1": 9,
    "https://pastes.invalid/Crew78": 0,
    "https://invalid/": 0,
  };
  for (const [text, size] of Object.entries(searches)) {
    await page.getByLabel("Search").fill(text);
    assert.match(await page.locator(".status").innerText(), RegExp(`^${size} skills`), text);
  }
});

test(
  "a scan's page finds an address that only decoded text holds",
  checking(
    browser,
    () => {
      const flags = ["--format", "html", "--output", "scan.html", "--fail-on", "never"];
      skillvet(market.folder, "scan", "mirror/lurer/lure-10", "mirror/honest", ...flags);
      return `${market.folder}/scan.html`;
    },
    async (page) => {
      await page.keyboard.type("/http://203.0.113.7/setup");
      assert.deepEqual(await listedNames(page), ["lure-10"]);
      await isSelected(page, "lure-10");
      assert.equal(await page.locator("form").count(), 0);
    },
  ),
);

onAudit("a click on a host filters by exactly that host", async (page) => {
  for (const host of ["pastes.invalid", "203.0.113.7"]) {
    await bookmark(page, "#triage?skill=mirror/lurer/lure-10");
    await page.getByRole("link", { name: host, exact: true }).last().click();
    await shows(page, ".status", `${LURES - 1} skills with the host ${host}`);
    await page.getByText("Clear").click();
    await page.getByLabel("Show").selectOption("all");
    await page.getByLabel("Search").fill(host);
    assert.ok(Number.parseInt(await page.locator(".status").innerText(), 10) >= LURES);
  }
});

onAudit("padding hides no host, and neither a warning nor metadata is a link", async (page) => {
  await bookmark(page, "#triage?show=all&host=z.invalid");
  assert.deepEqual(await listedNames(page), ["many-links"]);
  await shows(page, ".evidence", "Not listed or searched: 50 more.");
});

onAudit("a skill shows what ties it, and not another, to its campaign", async (page) => {
  assert.equal(campaign.title, "Contacts 203.0.113.7");
  await bookmark(page, `#triage?skill=mirror/lurer/${OUTLIER}`);
  await shows(page, ".ties", "Publisher lurer, shared with 17 others");
  assert.doesNotMatch(await page.locator(".evidence").innerText(), /203\.0\.113/);
  await bookmark(page, "#triage?skill=mirror/lurer/lure-10");
  await shows(page, ".ties", /Destination 203.0.113.7, shared with 18 others SKILL.md:9/);
});

onAudit("Escape empties both the search box and its filter", async (page) => {
  await page.keyboard.press("2");
  const names = await listedNames(page);
  await page.keyboard.type("/birch");
  assert.deepEqual(await listedNames(page), ["birch"]);
  await page.keyboard.press("Escape");
  assert.equal(await page.getByLabel("Search").inputValue(), "");
  assert.deepEqual(await listedNames(page), names);
  await page.keyboard.press("j");
  await isSelected(page, "kit");
  await page.waitForURL((url) => url.hash.includes("kit") && !url.hash.includes("q="));
});

test("after a decision and a new report, a reload goes on with the next skill", async () => {
  const own = market.copy();
  const check = async (/** @type {Page} */ page) => {
    await page.locator("a.entry", { hasText: "birch" }).click();
    const names = await listedNames(page);
    const [next, last] = names.slice(names.indexOf("birch") + 1);
    await page.waitForFunction(() => history.state?.following);
    own.run("decide", "accepted", "sloppy/birch", "--reason", "A vendor's installer.");
    own.page();
    await page.reload();
    await isSelected(page, next);
    await shows(page, ".notice", "sloppy/birch is accepted");
    assert.equal(await page.getByLabel("Show").inputValue(), "open");

    await page.waitForURL((url) => url.hash.includes(next));
    fs.rmSync(own.path("sloppy", next), { recursive: true });
    own.audit();
    own.page();
    await page.reload();
    await isSelected(page, last);
    await shows(page, ".notice", `sloppy/${next} is no longer in the report`);
  };
  await checking(browser, () => own.page(), check)();
});

onAudit("Back returns to the same place, with the same parts open", async (page) => {
  await bookmark(page, `#campaigns?id=${campaign.id}`);
  await page.locator("summary").first().click();
  const members = card(page, "Members");
  await members.getByText("Show more").click();
  const member = members.locator("a").nth(14);
  await member.scrollIntoViewIfNeeded();
  const before = await member.boundingBox();
  assert.ok((await page.locator("main").evaluate((main) => main.scrollTop)) > 0);
  await member.click();
  await isSelected(page, "lure-24");
  await page.goBack();
  assert.deepEqual(await member.boundingBox(), before);
  assert.equal(await page.locator("details[open]").count(), 1);
  await page.keyboard.press("Enter");
  await isSelected(page, "lure-24");
});

onAudit("Back returns to the same place in a campaign's row of the queue", async (page) => {
  await page.keyboard.press("2");
  await card(page, "Members").getByText("Show more").click();
  const member = card(page, "Members").locator("td a").nth(14);
  await member.scrollIntoViewIfNeeded();
  const before = await member.boundingBox();
  await member.click();
  await shows(page, ".evidence h2", /^lure-/);
  await page.goBack();
  await shows(page, ".evidence h2", campaign.title);
  assert.deepEqual(await member.boundingBox(), before);
});

onAudit("publishers are ordered by harm, with a key and a full list", async (page) => {
  const chart = card(page, "Publishers");
  const worst = ["lurer", "bundler"];
  const labels = await chart.locator(".bar .label").allTextContents();
  assert.deepEqual(labels.slice(0, 2), worst);
  assert.ok(labels.includes("sloppy"), "it has more flagged skills than bundler, but no block");
  assert.deepEqual(await chart.locator(".key").allTextContents(), ["block", "review"]);
  await chart.getByText("All publishers").click();
  const all = await page.locator("td a").allTextContents();
  assert.deepEqual(all.slice(0, 2), worst);
  assert.deepEqual(all.toSorted(), fs.readdirSync(market.path()).sort());
  await page.getByRole("link", { name: "quiet-9" }).click();
  await isSelected(page, "plain-9");
});

onAudit("every box of the risk graph brings its own chains into view", async (page) => {
  await page.keyboard.press("4");
  const boxes = page.locator(".picture a");
  const seen = new Set();
  for (const box of await boxes.all()) {
    const href = String(await box.getAttribute("href"));
    const [label] = await box.locator("text").allTextContents();
    const { skill, kind, through, rest } = Object.fromEntries(new URLSearchParams(href.slice(7)));
    // The second click finds the address unchanged.
    for (const _ of seen.size ? [1] : [1, 2]) await box.click();
    assert.ok(await isInView(page.locator(".chains tbody tr").first()), href);
    const rows = await page.locator(".chains tbody tr").allTextContents();
    const words = skill ? [skill.replace("mirror/", "")] : [kind.replaceAll("-", " "), through];
    for (const word of words.map((one) => one.toLowerCase())) {
      assert.ok(
        rows.every((row) => row.toLowerCase().includes(word)),
        href,
      );
    }
    if (rest) {
      const channel = report.combinations.channels.find((one) => one.kind === kind);
      const hidden = channel[rest].slice(5).map((end) => end.path.replace("mirror/", ""));
      assert.equal(label, `and ${hidden.length} more`);
      const ends = page.locator(`.chains td:nth-child(${rest === "sources" ? 2 : 3}) a`);
      assert.deepEqual(await ends.allTextContents(), hidden.slice(0, 10));
    }
    seen.add(skill ? "skill" : rest ? "rest" : through ? "file" : "kind");
  }
  assert.deepEqual([...seen].sort(), ["file", "kind", "rest", "skill"]);
});

onAudit("a bookmark to what is absent says so, and shows nothing else", async (page) => {
  const messages = {
    "#triage?skill=mirror/gone": "This report has no skill at mirror/gone.",
    "#triage?show=open&skill=mirror/gone": "This report has no skill at mirror/gone.",
    "#triage?show=block&skill=mirror/sloppy/ash": "These filters hide sloppy/ash.",
    "#campaigns?id=00000000": "This report has no campaign 00000000.",
    "#graph?skill=mirror/gone": "This report has no such chain.",
    "#changes": "This report does not have the view",
  };
  for (const [hash, message] of Object.entries(messages)) {
    await bookmark(page, hash);
    await shows(page, ".empty, .notice", message);
    assert.equal(await page.locator("[aria-selected=true], form").count(), 0, hash);
  }
  await bookmark(page, "#triage?skill=mirror/gone");
  await page.keyboard.press("j");
  await shows(page, ".evidence h2", campaign.title);
});

/** @returns {string[]} Each word that is split over lines, or cut off by an element around it. */
function brokenWords() {
  const broken = [];
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const text = texts.currentNode;
    const parent = text.parentElement;
    if (!parent?.checkVisibility() || parent.closest("svg, pre, .source")) continue;
    const frame = parent.closest(".badge, .chip, .label, .entry > *, td, main");
    for (const word of text.data.matchAll(/(?<![\w.])[A-Za-z]{2,20}(?![\w.])/g)) {
      const range = new Range();
      range.setStart(text, word.index);
      range.setEnd(text, word.index + word[0].length);
      const parts = [...range.getClientRects()];
      // The rest of a line that was cut is out of sight.
      if (parent.matches(".cut") && parts[0].top >= frame.getBoundingClientRect().bottom - 2)
        continue;
      const edge = Math.min(frame?.getBoundingClientRect().right ?? innerWidth, innerWidth);
      if (parts.length > 1 || parts[0]?.right > edge + 1) broken.push(word[0]);
    }
  }
  return broken;
}

onAudit(
  "words stay whole at 1024 pixels",
  async (page) => {
    const views = ["", "#triage", "#triage?skill=mirror/lurer/lure-10", "#triage?show=review"];
    views.push("#campaigns", `#campaigns?id=${campaign.id}`, "#graph", "#overview?list=rule");
    for (const hash of views) {
      await bookmark(page, hash);
      await page.locator(".card, .finding").first().waitFor();
      for (const summary of await page.locator("td summary").all()) await summary.click();
      assert.deepEqual(await page.evaluate(brokenWords), [], hash);
    }
  },
  { viewport: { width: 1024, height: 768 } },
);

test("a member that was taken down and removed is shown as such, and is no link", async () => {
  const own = market.copy();
  own.run("decide", "taken-down", "lurer/lure-10", "--reason", "A lure.");
  fs.rmSync(own.path("lurer/lure-10"), { recursive: true });
  own.add("lurer/fresh-start", "Count the words of each note.");
  own.audit();
  const check = async (/** @type {Page} */ page) => {
    await page.keyboard.press("3");
    await page.locator("tbody a").first().click();
    await page.locator("summary").first().click();
    for (const more of await page.getByText(/Show more \([1-9]/).elementHandles())
      await more.click();
    await shows(page, "tr", /lurer\/lure-10 removed.*Taken down, and gone/);
    assert.equal(await page.locator("a", { hasText: "lure-10" }).count(), 0);

    await page.keyboard.type("/fresh-start");
    await shows(page, "[aria-selected=true]", /pass.*fresh-start.*taken down/);
    await shows(page, ".finding", "supply-chain/taken-down-publisher");
  };
  await checking(browser, () => own.page(), check)();
});
