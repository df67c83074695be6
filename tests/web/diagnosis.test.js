// The inspector's profile, its list of the game's errors, and `why`, in Chromium.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";

import { openAsAdmin, screenshot, waitForText } from "./harness/browser.js";
import { folder, start, until } from "./harness/server.js";

const GAME = `local game = require "orrery"
local Count = game.component("Count", { n = "u32", marks = "u32" })
local function spin() for _ = 1, 2000000 do end end
local function fail() error("<b>broken</b>") end
local function try() fail() end
game.on_start(function(world) world:spawn { Count = {} } end)
game.system("count", "Count", function(_, _, count) count.n = count.n + 1 end)
game.admin_command("spin", function() spin() end)
game.admin_command("slip", function()
  try()
end)
game.admin_command("mark", function(world) world:edit(world:select("Count")[1], Count).marks = 7 end)
`;

const writeGame = (t) => join(folder(t, { "counter.lua": GAME }), "counter.lua");
const press = (page, name) => page.getByRole("button", { name, exact: true }).click();

test("an admin sees where the time goes, and the game's errors", async (t) => {
  const game = writeGame(t);
  const server = await start(t, "serve", game);
  const admin = await server.admin();
  const page = await openAsAdmin(t, server.url);

  await press(page, "Profile");
  await waitForText(page, "#profile td", "system count");
  await waitForText(page, "#profile", /counter.lua:7: system "count"; translated100.0%/);
  await until(async () => {
    await admin.control("command", { name: "spin" });
    const text = await page.locator("#profile").textContent();
    return text.includes("counter.lua:3") && text.includes("command spin");
  });
  await screenshot(page, "inspector-profile");
  await press(page, "Close");
  assert(await page.locator("#show-errors").isHidden());

  await assert.rejects(admin.control("command", { name: "slip" }));
  await assert.rejects(admin.control("command", { name: "slip" }));
  await press(page, "Errors (1)");
  await waitForText(page, "#errors", /2 timescounter.lua:4: .*<b>broken<\/b>/);
  await waitForText(page, "#errors", /called from counter.lua:5\s+called from counter.lua:10/);
  assert.equal(await page.locator("#errors b").count(), 0);

  writeFileSync(game, `${GAME} end`);
  await assert.rejects(admin.control("reload"));
  await waitForText(page, "#errors", /the last reload failed.*counter.lua:13/);
  await screenshot(page, "inspector-errors");
  writeFileSync(game, `${GAME}\n`);
  await admin.control("reload");
  await waitForText(page, "#errors", "There are none now.");
});

test("a replay says what changed a field, and goes to that tick", async (t) => {
  const game = writeGame(t);
  const file = join(folder(t), "run.orr");
  const server = await start(t, "serve", game, "--paused", "--record", file);
  const admin = await server.admin();
  await admin.control("step", { n: 20 });
  await admin.control("command", { name: "mark" });
  await admin.control("step", { n: 380 });
  await admin.close();
  await server.stop();

  const replay = await start(t, "replay", file, "--game", game, "--paused", "--tick", 400);
  const page = await openAsAdmin(t, replay.url);
  await page.getByLabel("Query").fill("Count");
  await page.locator("#matches button").click();
  await screenshot(page, "inspector-why-buttons");
  await press(page, "Why Count.n");
  await waitForText(page, "#why", /351 to 400.*tick 400: 399 -> 400 by system "count"/);
  await press(page, "Earlier");
  await waitForText(page, "#why", "ticks 302 to 351");
  await screenshot(page, "inspector-why");
  await press(page, "Close");

  await press(page, "Why Count.marks");
  await waitForText(page, "#why", "It did not change in ticks 100 to 400.");
  await press(page, "Earlier");
  await waitForText(page, "#why", 'tick 20: 0 -> 7 by admin command "mark"');
  assert(await page.getByRole("button", { name: "Earlier" }).isDisabled());
  await press(page, "tick 20");
  await waitForText(page, "#tick", /^20$/);
  assert.equal(await page.getByRole("button", { name: "Profile" }).count(), 0);
});
