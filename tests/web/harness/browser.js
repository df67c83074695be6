// Real Chromium, which can reach nothing but loopback.
import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { join } from "node:path";
import { after } from "node:test";

import { chromium } from "playwright-core";

import { defer, TIMEOUT_MS, TOKEN } from "./server.js";

/** The headless shell is the same engine, and spends no time on a browser's windows and toolbars. */
function findChromium() {
  const search = "command -v chromium-headless-shell || command -v chromium";
  return execSync(search, { encoding: "utf8" }).trim();
}

const browser = await chromium.launch({
  executablePath: process.env.ORRERY_CHROMIUM ?? findChromium(),
  args: [
    "--disable-gpu",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  ],
});
after(() => browser.close());

/** The test fails if the page throws, breaks its security policy, or asks another host for anything. */
export async function open(t, url, viewport = { width: 1360, height: 800 }, device = {}) {
  const context = await browser.newContext({ viewport, ignoreHTTPSErrors: true, ...device });
  context.setDefaultTimeout(TIMEOUT_MS);
  const page = await context.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on(
    "console",
    (line) => /Content.Security|Trusted/i.test(line.text()) && faults.push(line.text()),
  );
  page.on("request", (request) => {
    if (new URL(request.url()).host !== new URL(url).host) {
      faults.push(`it asked for ${request.url()}`);
    }
  });
  defer(t, async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

export async function openAsAdmin(t, url) {
  const page = await open(t, `${url}#token=${encodeURIComponent(TOKEN)}`);
  await page.locator("#transport").waitFor();
  return page;
}

export function waitForText(page, selector, hasText) {
  return page.locator(selector, { hasText }).first().waitFor();
}

/** Only if ORRERY_SCREENSHOTS names a folder. */
export async function screenshot(page, name) {
  if (process.env.ORRERY_SCREENSHOTS) {
    await page.screenshot({ path: join(process.env.ORRERY_SCREENSHOTS, `${name}.png`) });
  }
}
