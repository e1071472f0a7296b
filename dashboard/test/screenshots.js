// Saves each view of the fixtures' audit, or of a given page, in light and dark.
// Usage: node test/screenshots.js FOLDER [PAGE]

import path from "node:path";
import { auditFixtures, bookmark, launch, open, scratch } from "./harness.js";

const [folder, given] = process.argv.slice(2);
const file = given ?? auditFixtures(scratch());
const browser = await launch();
for (const colorScheme of /** @type {const} */ (["light", "dark"])) {
  const { page, troubles } = await open(browser, file, { colorScheme });
  for (const tab of await page.locator("nav a").all()) {
    await tab.click();
    await page.waitForTimeout(300);
    const view = (await tab.getAttribute("href"))?.slice(1);
    await page.screenshot({ path: path.join(folder, `${view}-${colorScheme}.png`) });
  }
  if (!given) {
    await bookmark(page, "#triage?skill=marketplace/samples/photo-resize");
    await page.locator(".step").first().waitFor();
    await page.screenshot({ path: path.join(folder, `skill-${colorScheme}.png`) });
  }
  for (const trouble of troubles) console.error(trouble);
}
await browser.close();
