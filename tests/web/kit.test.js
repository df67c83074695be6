// The kit for pages, on the starter's page in Chromium. holding_up.test.js tries it in every game.
import assert from "node:assert/strict";
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import test from "node:test";

import { open, screenshot, waitForText } from "./harness/browser.js";
import { openOnPhone, touch } from "./harness/phone.js";
import { startProxy } from "./harness/proxies.js";
import { folder, newGame, start, until } from "./harness/server.js";

const WINDOW = { width: 640, height: 400 };

const idOf = (page) => page.evaluate(async () => (await import("./game.js")).client.id);
const errorsOf = async (server) => (await fetch(`${server.url}errors`)).json();

test("under --watch a page shows the game's errors, until they are mended", async (t) => {
  const game = newGame(t);
  const rules = readFileSync(`${game}/game.lua`, "utf8");
  // By a rename, so that the server never reads half a file.
  function save(...change) {
    writeFileSync(`${game}.draft`, rules.replace(...change));
    renameSync(`${game}.draft`, `${game}/game.lua`);
  }
  const server = await start(t, "serve", game, "--watch");
  const [admin, page] = [await server.admin(), await open(t, `${server.url}play/`, WINDOW)];
  const box = page.locator("#orrery-errors");

  save("velocity.x * world.dt", 'velocity["<b>"] * world.dt');
  await waitForText(page, "#orrery-errors", /game\.lua:\d+: system "move".*"<b>"/);
  await screenshot(page, "game-error");
  const [error, ...others] = await admin.control("errors");
  assert.deepEqual([error.world, error.count > 0, others], ["main", true, []]);
  assert.equal(await page.locator("b").count(), 0);

  save("local SIZE", "local local");
  await waitForText(
    page,
    "#orrery-errors",
    /system "move".*The old code runs on: .*game\.lua:\d+/s,
  );
  assert.equal((await admin.control("errors"))[1].world, null);

  save("SPEED = 60", "SPEED = 61");
  await box.waitFor({ state: "hidden" });
  assert.deepEqual(await errorsOf(server), []);

  save("local SIZE", "local local");
  await box.waitFor();
  save("SPEED = 60", "SPEED = 61"); // which is the code that is running
  await box.waitFor({ state: "hidden" });
});

test("without --watch only an admin hears of errors, and of the newest 64", async (t) => {
  const failing = (_, i) => `game.command("c${i}", function() error("a secret") end)`;
  const rules = ['local game = require "orrery"', ...Array.from({ length: 65 }, failing)];
  const server = await start(t, "serve", folder(t, { "game.lua": rules.join("\n") }));
  const [admin, player] = [await server.admin(), await server.join()];
  await admin.control("create", { world: "other" });
  await Promise.allSettled([...Array(65).keys(), 64].map((i) => player.send(`c${i}`)));

  const errors = await admin.control("errors");
  assert.equal(errors.length, 64);
  assert.match(errors[0].message, /"c1".*a secret/);
  assert.equal(errors.at(-1).count, 2);
  assert.deepEqual(await (await server.admin({ world: "other" })).control("errors"), []);
  await assert.rejects(player.control("errors"), { code: "forbidden" });
  assert.equal(await errorsOf(server), null);
});

test("each tab is a player, who outlasts the tab", async (t) => {
  const server = await start(t, "serve", newGame(t));
  const url = `${server.url}play/`;
  const first = await open(t, url, WINDOW);
  const openTab = async (features) => {
    const opened = first.context().waitForEvent("page");
    await first.evaluate(([url, features]) => void window.open(url, "", features), [url, features]);
    await waitForText(await opened, "#status", "Coins");
    return opened;
  };
  const firstId = await idOf(first);
  const second = await openTab("noopener");
  const secondId = await idOf(second);
  assert.notEqual(secondId, firstId);
  await second.close();
  await until(() => first.evaluate(async () => (await navigator.locks.query()).held.length === 1));
  assert.equal(await idOf(await openTab("noopener")), secondId);

  // A tab that is a copy of another is the same player, and takes over.
  const copy = await openTab();
  assert.equal(await idOf(copy), firstId);
  await first.getByRole("button", { name: "Play here" }).click();
  await waitForText(copy, "#orrery-connection", "somewhere else");
});

const BARE_PAGE = `<meta name="viewport" content="width=device-width" />
<body style="margin: 0"><canvas style="width: 390px; height: 400px"></canvas>
<button data-key="KeyE">Use</button><input />
<script type="module">
  import { Controls, play } from "./orrery.js";
  window.controls = new Controls(document.querySelector("canvas"), { aims: true });
  window.heard = [];
  ["press", "tap"].forEach((name) => controls.on(name, (what) => heard.push(what)));
  play().catch(() => undefined);
</script>`;

test("a bare page", async (t) => {
  const game = folder(t, {
    "game.lua":
      'local game = require "orrery" game.on_join(function() game.reject("closed today") end)',
    "public/index.html": BARE_PAGE,
  });
  const server = await start(t, "serve", game);
  const page = await openOnPhone(t, `${server.url}play/`);
  const read = () =>
    page.evaluate(() => ({ move: window.controls.move, aim: window.controls.aim }));

  await t.test("says why it was refused", async () => {
    await waitForText(page, "#orrery-connection", /closed today.*Try again/);
  });

  await t.test("waits for a server that it has never reached", async () => {
    const proxy = Object.assign(await startProxy(t, server), { isDown: true });
    const refusal = page.evaluate(async (url) => {
      const { play } = await import("./orrery.js");
      return play({ url, hasMenu: true }).catch((error) => error.code);
    }, proxy.url);
    await waitForText(page, "#orrery-connection", "Connecting");
    proxy.isDown = false;
    assert.equal(await refusal, "rejected");
    assert(await page.locator("#orrery-connection").isHidden());
  });

  await t.test("has a stick for each thumb", async () => {
    const left = [
      { x: 80, y: 100 },
      { x: 80, y: 124 },
    ];
    const right = [
      { x: 300, y: 100 },
      { x: 100, y: 100 },
    ];
    const lift = await touch(page, left, right);
    await until(async () => (await read()).aim && (await read()).move.y);
    assert.deepEqual(await read(), { move: { x: 0, y: 0.5 }, aim: { x: -1, y: 0 } });
    await lift();
    await page.locator(".orrery-stick").first().waitFor({ state: "detached" });
    assert.deepEqual(await read(), { move: { x: 0, y: 0 }, aim: undefined });
  });

  await t.test("hears taps, buttons and keys once each, and nothing that is typed", async () => {
    await page.touchscreen.tap(30, 40);
    await page.getByRole("button", { name: "Use" }).tap();
    await page.keyboard.press("KeyQ");
    await page.mouse.click(50, 60);
    await page.locator("input").pressSequentially("wasd ");
    assert.equal(await page.locator("input").inputValue(), "wasd ");
    const heard = await page.evaluate(() => window.heard);
    assert.deepEqual(heard, [{ x: 30, y: 40 }, "KeyE", "KeyQ", "Mouse0", { x: 50, y: 60 }]);
  });
});
