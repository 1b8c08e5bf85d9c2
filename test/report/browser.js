import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import * as assert from "uvu/assert";
import { requireProgram } from "../support/programs.js";

/** Ends the page's script or adds an element, unless it stays text. */
export const HOSTILE = `</script><img src=x onerror="window.ran=1">'&amp;`;

/** Gives each test of the suite an `open(path)`, and fails the test if its page throws or fetches anything. */
export function inChromium(test, suite) {
  const executablePath = requireProgram("chromium", suite);
  let browser;
  let page;
  let troubles;
  test.before(async () => {
    browser = await chromium.launch({ executablePath });
    page = await browser.newPage({ viewport: { width: 1200, height: 900 } });
    page.on("pageerror", (error) => troubles.push(error.stack));
    page.on("request", (request) => request.isNavigationRequest() || troubles.push(`fetched ${request.url()}`));
  });
  test.after(() => browser.close());
  return (title, body) =>
    test(title, async () => {
      troubles = [];
      await body(async (path) => {
        await page.goto(pathToFileURL(path).href);
        return page;
      });
      assert.equal(troubles, []);
      assert.is(await page.locator("img").count(), 0);
      assert.not.match(await page.locator("main").innerText(), /NaN|undefined|Infinity/);
    });
}
