// Models in the inspector, in Chromium: their drawing, measurements, parameters and forks.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import test from "node:test";

import { open, openAsAdmin, screenshot, waitForText } from "./harness/browser.js";
import { button, confirm, countPixels, field, pick, saved, shows } from "./harness/inspector.js";
import { folder, inRepository, ORRERY, start, until } from "./harness/server.js";

const [RED, WHITE, GREEN, BLUE, GREY] = ["#ff5252", "#f4f1e8", "#3f9d4b", "#5fb3f9", "#8791a8"];

const draws = (page, color, selector) => until(() => countPixels(page, color, selector));
const drawsNo = (page, color, selector) =>
  until(async () => (await countPixels(page, color, selector)) === 0);

/** A screenshot is worth a longer run than a test needs. */
async function openModel(t, name, ticks) {
  const server = await start(t, "serve", inRepository(`examples/${name}`), "--paused");
  const admin = await server.admin();
  await admin.control("step", { n: process.env.ORRERY_SCREENSHOTS ? ticks : 3 });
  return { server, admin, page: await openAsAdmin(t, server.url) };
}

test("wolves and sheep", async (t) => {
  const { server, admin, page } = await openModel(t, "wolf-sheep", 120);
  const valueOf = async (client, wanted) =>
    (await client.control("params")).params.find(({ name }) => name === wanted).value;

  await t.test("are drawn and plotted as the game declares", async () => {
    for (const color of [RED, WHITE, GREEN]) {
      await draws(page, color);
      await draws(page, color, "#measurements canvas");
    }
    const count = admin.replica.with("Wolf").length;
    await waitForText(page, "#measurement-keys button", new RegExp(`^wolves${count}$`));
    await screenshot(page, "inspector-wolf-sheep");
    await page.locator("#measurement-keys button", { hasText: "grass" }).click();
    await drawsNo(page, GREEN, "#measurements canvas");
  });

  await t.test("can be hidden, and coloured by a field", async () => {
    await button(page, "Show Wolf").click();
    await drawsNo(page, RED);
    await page.locator("#color-by").selectOption("Sheep.energy");
    await drawsNo(page, WHITE);
    await draws(page, "#fdf07a");
    await page.locator("#colors .ramp").waitFor();
    await screenshot(page, "inspector-by-field");
  });

  await t.test("take a parameter only when it is applied", async () => {
    await field(page, "wolf_births").fill("2");
    await button(page, "Apply").click();
    await waitForText(page, "#parameters .error", "from 0 to 1");
    await field(page, "Slide wolf_births").fill("0.25");
    await shows(page, "wolf_births", "0.25");
    assert.equal(await valueOf(admin, "wolf_births"), 0.05);
    await button(page, "Apply").click();
    await until(async () => (await valueOf(admin, "wolf_births")) === 0.25);
    await saved(page);
    assert(admin.replica.tick > 0);
  });

  await t.test("start again with other parameters and a seed", async () => {
    await field(page, "first_wolves").fill("7");
    await page.locator("#seed").fill("18446744073709551615");
    await button(page, "Reset").click();
    await confirm(page);
    await until(() => admin.replica.tick === 0 && admin.replica.with("Wolf").length === 7);
    assert.equal((await admin.control("params")).seed, 2n ** 64n - 1n);
    await drawsNo(page, WHITE, "#measurements canvas");
    await saved(page);
  });

  await t.test("are forked under what has been changed", async () => {
    await field(page, "regrowth").fill("5");
    await button(page, "Fork…").click();
    await page.locator("#fork-name").fill("main");
    await button(page, "Fork").click();
    await waitForText(page, "#fork-dialog .error", "main");
    await page.locator("#fork-name").fill("lush");
    await button(page, "Fork").click();
    await waitForText(page, "#place", "lush");
    const fork = await server.admin({ world: "lush" });
    assert.deepEqual([await valueOf(fork, "regrowth"), await valueOf(admin, "regrowth")], [5, 30]);
  });
});

test("a town fills its cells, for a player too", async (t) => {
  const { server, admin, page } = await openModel(t, "schelling", 25);
  await until(async () => (await countPixels(page, "#f2665e")) > 20_000);
  await draws(page, "#f2b84b", "#measurements canvas");
  await screenshot(page, "inspector-schelling");
  await admin.control("resume");
  await draws(await open(t, server.url), "#4f9cf0");
});

test("a network with no positions is laid out, with a line for each pair", async (t) => {
  const { page } = await openModel(t, "network-epidemic", 6);
  await draws(page, RED);
  await draws(page, BLUE);
  await until(async () => (await countPixels(page, GREY)) > 1000);
  if (process.env.ORRERY_SCREENSHOTS) {
    await page.waitForTimeout(15_000);
    await screenshot(page, "inspector-network");
  }
  await button(page, "Show Resistant").click();
  await button(page, "Draw Meets as lines").click();
  await drawsNo(page, GREY);
  await field(page, "Map").press("Enter");
  await waitForText(page, "#entity h3", /Susceptible|Infected/);
});

test("the colours of a large world are all right after one step", async (t) => {
  const game = `
local game = require "orrery"
game.component("Position", { x = "f32", y = "f32" })
game.component("Old")
game.drawing { { "Old", "${RED}" }, { "Position", "${GREEN}" } }
game.on_start(function(world)
  for i = 0, 9999 do world:spawn { Position = { x = i % 100, y = i // 100 }, Old = {} } end
end)
game.system("renew", "Old", function(world, entity) world:remove(entity, "Old") end)`;
  const server = await start(t, "serve", `${folder(t, { "game.lua": game })}/game.lua`, "--paused");
  const page = await openAsAdmin(t, server.url);
  await draws(page, RED);
  await button(page, "Step").click();
  await drawsNo(page, RED);
  await draws(page, GREEN);
});

test("a replay is forked at the tick that it shows", async (t) => {
  const [game, file] = [inRepository("tests/web/ledger.lua"), `${folder(t)}/run.replay`];
  execFileSync(ORRERY, ["run", game, "--ticks", "20", "--record", file]);
  const server = await start(t, "replay", file, "--game", game, "--tick", 12, "--paused");
  const page = await openAsAdmin(t, server.url);
  await button(page, "Fork…").click();
  await button(page, "Fork").click();
  await waitForText(page, "#place", "fork-1");
  await pick(page, "Secret");
  await shows(page, "Position.x", "12");
});
