// Games' pages, in Chromium.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import test from "node:test";

import { open, screenshot, waitForText } from "./harness/browser.js";
import { startProxy } from "./harness/proxies.js";
import { folder, ORRERY, start, until } from "./harness/server.js";

test("a new game's page plays, under a proxy's prefix", async (t) => {
  const game = `${folder(t)}/mine`;
  execFileSync(ORRERY, ["new", game]);
  const server = await start(t, "serve", game, "--set", "coins=600");
  const proxy = await startProxy(t, server, { prefix: "/games/mine" });
  const [admin, page] = [await server.admin(), await open(t, `${proxy.url}play`)];
  await waitForText(page, "#status", "Coins");
  await page.keyboard.down("ArrowRight");
  await until(() => admin.replica.with("Owner")[0]?.get("Position").x > 280);
  await waitForText(page, "#status", /Coins: [1-9]/);
  assert.equal(await page.title(), "mine");
  await screenshot(page, "template");
});
