// examples/survival as a player meets it in Chromium, and its items through crashes and a migration.
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import test from "node:test";

import { open, screenshot, waitForText } from "./harness/browser.js";
import { folder, start, until } from "./harness/server.js";
import { playSurvival, startShop, SURVIVAL } from "./harness/survivors.js";

const MIDDLE = { x: 680, y: 400 }; // of the window, where the hero is drawn
const CELL_PIXELS = 44;

test("a player digs, crafts, builds, trades, shops and delves", async (t) => {
  const shop = await startShop(t, 300);
  const server = await start(
    t,
    "serve",
    SURVIVAL,
    "--set",
    "monsters=0",
    "--set",
    "daylight=1", // Nightfall would replace the toast.
    "--service",
    `shop=${shop.url}`,
  );
  const [admin, bob] = [await server.admin(), await server.join({ args: { name: "<b>Bob" } })];
  const page = await open(t, `${server.url}play/`);
  const holds = (label) => page.locator("#bag").getByLabel(label, { exact: true }).waitFor();
  const press = (row, name) =>
    page.locator("#panel li", { hasText: row }).getByRole("button", { name }).click();
  const drawnAt = () => page.evaluate(() => import("./main.js").then(({ scene }) => scene.me.at));

  async function goTo(spot) {
    const isHers = (hero) => hero.get("Owner").client !== bob.id;
    const { id } = await until(() => admin.replica.with("Hero").find(isHers));
    await admin.edit(["set", id, "Position", spot]);
    await until(async () =>
      Object.entries(await drawnAt()).every(([axis, at]) => Math.abs(at - spot[axis]) < 0.1),
    );
  }

  await holds("2 torch");
  await goTo({ x: 125.5, y: 125.5 }); // beside one of the camp's torches
  await page.keyboard.press("Space");
  await holds("3 torch");
  await page.keyboard.press("Digit2");
  await page.mouse.click(MIDDLE.x + 2 * CELL_PIXELS, MIDDLE.y);
  await until(() => admin.replica.grid("Map").get(127, 125, "block") === "torch");

  await admin.control("command", {
    name: "grant",
    args: { player: bob.id, item: "wood", count: 4 },
  });
  await bob.send("offer", { give: { item: "wood", count: 4 }, want: { item: "berry", count: 2 } });
  await page.keyboard.press("KeyM");
  await press("4 wood, from <b>Bob", "Trade");
  await until(() => bob.owned("Bag")[0].get("Bag").items.berry === 5);
  await holds("4 wood"); // A change to the bag builds the panel anew, which would lose a click.
  await page.getByLabel("Give", { exact: true }).selectOption("torch");
  await page.getByRole("button", { name: "Make an offer" }).click();
  await press("1 torch, from you", "Take back");
  await holds("2 torch");
  await page.getByRole("button", { name: "Craft" }).click();
  await press("club", "Craft");
  await holds("1 club");

  await page.keyboard.press("KeyB");
  await press("gift", "Claim");
  await holds("1 gem");
  await press("crown", "$2.99");
  await holds("1 crown");
  await press("potions", "$0.99");
  await waitForText(page, "#toast", "Your wallet is empty");
  await screenshot(page, "survival-shop");
  await page.keyboard.press("Escape");

  await goTo({ x: 136.5, y: 124.5 });
  await page.getByRole("button", { name: "Go down" }).click();
  await waitForText(page, "#clock", "depth 1");
  await bob.send("say", { text: "<i>anything there?" });
  await waitForText(page, "#chat li", "<b>Bob <i>anything there?");
  await screenshot(page, "survival-dungeon");
  await page.keyboard.press("KeyE");
  await until(() => admin.replica.with("Hero").length === 2);
  await holds("1 crown");
});

test("bots keep every item through crashes and a reload", async (t) => {
  await playSurvival(t, { bots: 8, monsters: 100, seed: 1 }, async ({ kill, reload, tally }) => {
    for (const disturb of [kill, reload, kill]) {
      const offers = tally.offer ?? 0;
      await until(() => tally.offer > offers && tally.trades && tally.buy);
      await disturb();
    }
  });
});

const VERSION_1 = `
local game = require "orrery"
local Bag = game.component("Bag", { items = "string[]" })
game.account { Bag }
game.on_join(function(world, client) world:set(client, Bag, { items = { "wood", "gem", "wood" } }) end)
`;

test("a bag of version 1 is counted", async (t) => {
  const root = folder(t, { "survival/game.lua": VERSION_1 });
  const server = await start(t, "serve", `${root}/survival`, "--data", `${root}/data`);
  await (await server.join({ guest: "ada" })).close();
  await server.stop();
  cpSync(SURVIVAL, `${root}/survival`, { recursive: true });
  await server.start();
  const ada = await server.join({ guest: "ada" });
  assert.deepEqual({ ...ada.owned("Bag")[0].get("Bag").items }, { wood: 2, gem: 1 });
});
