// The arena's page, in Chromium.
import assert from "node:assert/strict";
import test from "node:test";

import { open, screenshot, waitForText } from "./harness/browser.js";
import { folder, inRepository, start, until } from "./harness/server.js";
import { openStepped } from "./harness/stepped.js";

const WINDOW = { width: 600, height: 420 };
const FREE_ROW = 100; // no wall or pickup lies at this y

const serveArena = (t, ...flags) =>
  start(t, "serve", inRepository("examples/arena"), "--set", "bots=0", ...flags);

async function enter(t, url, name, button = "Practice") {
  const page = await open(t, `${url}play/`, WINDOW);
  await page.getByLabel("Your name").fill(name);
  await page.getByRole("button", { name: button }).click();
  await waitForText(page, "#scores", name);
  return page;
}

/** That fighter, as the page last drew it. */
async function drawn(page, name) {
  const fighters = await page.evaluate(async () => (await import("./main.js")).game.scene.fighters);
  return fighters.find((fighter) => fighter.name === name);
}

async function place(admin, name, x, y) {
  const cardOf = () => admin.replica.with("Score").find((card) => card.get("Score").name === name);
  const [[id]] = (await until(cardOf)).get("ScoreOf");
  await admin.edit(["set", id, "Position", { x, y }], ["set", id, "Velocity", { x: 0, y: 0 }]);
}

test("two pages", async (t) => {
  const server = await serveArena(t, "--data", folder(t), "--set", "seconds=3600");
  const admin = await server.admin();
  const [ada, bob] = [await enter(t, server.url, "Ada"), await enter(t, server.url, "<b>Bob")];
  await place(admin, "Ada", 200, FREE_ROW);
  await place(admin, "<b>Bob", 400, FREE_ROW);
  const isHeld = (input) => admin.replica.with("Owner", "Input").some((e) => e.get("Input")[input]);

  await t.test("see each other move", async () => {
    await until(async () => (await drawn(bob, "Ada"))?.at.x === 200);
    await ada.keyboard.down("KeyA");
    await until(async () => (await drawn(bob, "Ada"))?.at.x < 190 && isHeld("x"));
    await ada.keyboard.up("KeyA");
    await until(() => !isHeld("x"));
    await place(admin, "Ada", 200, FREE_ROW);
    await until(async () => (await drawn(ada, "<b>Bob"))?.at.x === 400);
  });

  await t.test("chat in plain text, and shoot", async () => {
    await bob.keyboard.press("Enter");
    await bob.getByLabel("Say").fill("<i>hello</i>");
    await bob.keyboard.press("Enter");
    await waitForText(ada, "#feed", "<b>Bob: <i>hello</i>");
    assert.equal(await ada.locator("b, i").count(), 0);

    await ada.mouse.move(WINDOW.width - 50, WINDOW.height / 2);
    await ada.mouse.down();
    // A slow page may draw no frame between the first hit and his return.
    const hasDied = async () => (await bob.locator("#feed").innerText()).includes("Ada shot");
    await until(async () => (await drawn(bob, "<b>Bob"))?.health < 100 || hasDied());
    await screenshot(ada, "arena-shooting");
    await waitForText(bob, "#feed", "Ada shot <b>Bob");
    await until(() => isHeld("shoot"));
    await ada.mouse.up();
    // His return moves him, so it must be over before he is placed again.
    await until(() => !isHeld("shoot") && admin.replica.with("Health").length === 2);
  });

  await t.test("survive a crash of the server, with their scores", async () => {
    await until(async () => /Ada\s+[1-9]/.test(await ada.locator("#scores").innerText()));
    await server.stop("SIGKILL");
    await waitForText(ada, "#orrery-connection", "Reconnecting");
    await screenshot(ada, "arena-reconnecting");
    await server.start();
    await place(admin, "Ada", 300, FREE_ROW);
    await place(admin, "<b>Bob", 400, FREE_ROW);
    await until(async () => Math.round((await drawn(ada, "Ada"))?.at.x) === 300);
    assert.match(await ada.locator("#scores").innerText(), /Ada\s+[1-9]/);
    await ada.keyboard.down("KeyD");
    await until(async () => (await drawn(bob, "Ada"))?.at.x > 320);
    await ada.keyboard.up("KeyD");
  });

  await t.test("meet in a duel", async () => {
    for (const [page, phase] of [
      [ada, "1 of 2"],
      [bob, /^\d+:\d\d$/],
    ]) {
      await page.keyboard.press("Escape");
      await page.getByRole("button", { name: "Duel" }).click();
      await waitForText(page, "#phase", phase);
    }
    await waitForText(ada, "#scores", "<b>Bob");
    assert.equal(await ada.locator("#feed li").count(), 0, "the feed of practice is gone");
  });

  await t.test("chat in any alphabet, and hear why a line was not said", async () => {
    const line = "я".repeat(200);
    await bob.getByRole("button", { name: "Chat" }).click();
    await bob.getByLabel("Say").fill(line);
    await bob.keyboard.press("Enter");
    await waitForText(ada, "#feed", line);

    await bob.keyboard.press("Enter");
    await bob.getByLabel("Say").evaluate((box, text) => (box.value = text), `${line}!`);
    await bob.keyboard.press("Enter");
    await waitForText(bob, "#feed", /Not said: .*200/);
  });

  await t.test("stay in the duel through a reload, and end it in a draw", async () => {
    const world = await ada.evaluate(async () => (await import("./main.js")).game.client.world);
    const referee = await server.admin({ world });
    for (const card of referee.replica.with("Score")) {
      await referee.edit(["set", card.id, "Score", { points: 42 }]);
    }
    await ada.reload();
    await waitForText(ada, "#scores", /Ada\s*42/);
    await referee.edit(["set", referee.replica.with("Match")[0].id, "Match", { ends_at: 0 }]);
    await waitForText(ada, "#notice", "A draw!");
    await ada.reload();
    await ada.getByRole("button", { name: "Duel" }).waitFor();
  });
});

/** Runs in the page: from now on, notes in `shown` what each frame shows. */
async function recordFrames() {
  const { game } = await import("./main.js");
  const frame = game.frame.bind(game);
  globalThis.shown = [];
  game.frame = () => {
    frame();
    globalThis.shown.push({
      ms: performance.now(),
      tick: game.client.clock.drawn(),
      own: game.scene.middle.x,
      told: game.client.owned("Position")[0].get("Position").x,
      other: game.scene.fighters.find(({ name }) => name === "").at.x,
    });
  };
}

const neighbours = (frames) => frames.slice(1).map((frame, i) => [frames[i], frame]);

test("at 150 ms with jitter", async (t) => {
  const SPEED = 30; // a whole unit a tick, which rounding leaves alone
  const server = await serveArena(t, "--set", "sight=2000", "--paused");
  const admin = await server.admin();
  const network = { roundTripMs: 150, jitterMs: 30 };
  const { page, advance } = await openStepped(t, `${server.url}play/`, WINDOW, admin, network);
  async function framesOf(ticks) {
    await advance(ticks);
    return page.evaluate(() => globalThis.shown.splice(0));
  }

  await page.getByLabel("Your name").fill("Ada");
  await page.getByRole("button", { name: "Practice" }).dispatchEvent("click");
  await advance();
  await place(admin, "Ada", 30, FREE_ROW);
  const start = 20 - admin.replica.tick;
  await admin.edit([
    "spawn",
    "$other",
    { Position: { x: 20, y: 700 }, Velocity: { x: SPEED }, Body: {}, Health: {} },
  ]);
  await advance(20);
  await page.evaluate(recordFrames);
  const idle = await framesOf(10);
  await page.keyboard.down("KeyD");
  const held = await framesOf(27);
  await page.keyboard.up("KeyD");
  const released = await framesOf(90);

  await t.test("one's own fighter answers at once, long before the server does", () => {
    assert(idle.every(({ own }) => Math.abs(own - 30) < 1e-6));
    assert(held[1].own > 30.01, `it is at ${held[1].own}`);
    assert(held.find(({ told }) => told > 30).ms - held[0].ms > 120);
    const setbacks = neighbours(held).filter(([before, { own }]) => own <= before.own);
    assert.deepEqual(setbacks, []);
  });

  await t.test("it runs ahead of the server, and comes to rest where the server says", () => {
    const [{ own, told }, rest] = [held.at(-1), released.at(-1)];
    assert(own - told > 10 && own < rest.told, `${own} with the server at ${told}`);
    const [fighter] = admin.replica.with("Owner", "Velocity");
    assert(fighter.get("Velocity").x < 0.1);
    assert(Math.abs(rest.own - fighter.get("Position").x) < 0.1, `it rests at ${rest.own}`);
  });

  await t.test("others move with the clock, between ticks too", () => {
    const frames = [...idle, ...held, ...released];
    const strays = frames.filter(({ other, tick }) => Math.abs(other - start - tick) > 0.01);
    assert.deepEqual(strays, []);
    assert(frames.some(({ other }) => Math.abs(other - Math.round(other)) > 0.1));
    for (const [before, { other, ms }] of neighbours(frames)) {
      const speed = ((other - before.other) * 1000) / (ms - before.ms);
      assert(Math.abs(speed / SPEED - 1) < 0.5, `its speed is ${speed} at ${ms} ms`);
    }
  });
});
