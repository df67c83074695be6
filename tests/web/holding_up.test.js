// What every game's page must do in a player's hands: on a phone, behind a slow network, in Chromium.
import assert from "node:assert/strict";
import test from "node:test";

import { screenshot, waitForText } from "./harness/browser.js";
import { layoutFaults, openOnPhone, touch } from "./harness/phone.js";
import { startProxy } from "./harness/proxies.js";
import { folder, inRepository, newGame, start, until } from "./harness/server.js";

const scorecard = ({ replica }) => replica.with("Score", "ScoreOf")[0];
const isOutside = (width, height) => (at) => at.x < 0 || at.y < 0 || at.x > width || at.y > height;

/** A body that rests on a wall may be rounded a little way into it, which does not count. */
function isInWall(grid, radius, { x, y }) {
  return Array.from({ length: 16 }, (_, i) => (i * Math.PI) / 8).some((angle) => {
    const rim = [x + 0.98 * radius * Math.cos(angle), y + 0.98 * radius * Math.sin(angle)];
    return grid.isSolid(...rim.map((coordinate) => Math.floor(coordinate / grid.cell)));
  });
}

/**
 * Each game has:
 *   script    the page's module
 *   drawn     runs in the page with that module, and gives where the avatars are drawn now
 *   enter     gets from the loaded page into the game, the first time
 *   give      gives the avatar something to lose, which `things` reads back
 *   isPushed  whether the server thinks that the player is steering
 *   openSpot  a place with room all round it
 *   wallSpots places beside a wall that is up and to the left, between which the avatar is thrown
 */
const GAMES = [
  {
    name: "starter",
    path: newGame,
    flags: ["--set", "coins=0"],
    script: "./game.js",
    drawn: ({ client, positions }) => client.owned("Position").map((e) => positions.get(e)),
    give: (admin, avatar) => admin.edit(["set", avatar.id, "Wallet", { coins: 7 }]),
    things: (admin, avatar) => avatar.get("Wallet"),
    isPushed: (avatar) => Object.values(avatar.get("Velocity")).some(Boolean),
    openSpot: { x: 250, y: 250 },
    wallSpots: [{ x: 3, y: 3 }],
    isInWall: () => isOutside(500, 500),
  },
  {
    name: "flags",
    path: () => inRepository("examples/flags"),
    // Another player comes first and then leaves, so a newcomer would get the other team.
    before: (server) => server.join(),
    script: "./main.js",
    drawn: ({ client, positions }) => client.owned("Position").map((e) => positions.get(e)),
    give: (admin, avatar, other) => other.close(),
    things: (admin, avatar) => avatar.get("Runner"),
    isPushed: (avatar) => Object.values(avatar.get("Input")).some(Boolean),
    openSpot: { x: 400, y: 100 },
    wallSpots: [{ x: 3, y: 3 }],
    isInWall: () => isOutside(800, 400),
  },
  {
    name: "arena",
    path: () => inRepository("examples/arena"),
    flags: ["--set", "bots=0"],
    script: "./main.js",
    drawn: ({ game }) => game?.scene?.fighters.map(({ at }) => at) ?? [],
    async enter(page) {
      await page.getByLabel("Your name").fill("Александра");
      await page.getByRole("button", { name: "Practice" }).tap();
    },
    give: (admin) => admin.edit(["set", scorecard(admin).id, "Score", { wins: 3, deaths: 2 }]),
    things: (admin) => ({ ...scorecard(admin).get("Score"), points: "any" }),
    isPushed: (avatar) => Boolean(avatar.get("Input").x || avatar.get("Input").y),
    openSpot: { x: 400, y: 20 },
    wallSpots: [
      { x: 172, y: 172 },
      { x: 105, y: 185 },
    ],
    isInWall: (admin) => (at) => isInWall(admin.replica.grid("Ground"), 10, at),
  },
  {
    name: "survival",
    path: () => inRepository("examples/survival"),
    flags: ["--set", "monsters=0"],
    script: "./main.js",
    drawn: ({ scene }) => scene?.heroes.map(({ at }) => at) ?? [],
    give: (admin) =>
      admin.control("command", { name: "grant", args: { player: 1, item: "sword" } }),
    things: async (admin) => (await admin.control("players")).players[0].components.Bag,
    isPushed: (avatar) => Boolean(avatar.get("Input").x || avatar.get("Input").y),
    openSpot: { x: 128.5, y: 130.5 },
    wallSpots: [
      { x: 133.5, y: 142.5 },
      { x: 134.2, y: 143.2 },
    ],
    isInWall: (admin) => (at) => isInWall(admin.replica.grid("Map"), 0.3, at),
  },
];

/** Runs in the page: it draws nothing until `showAgain`, as if its tab were hidden. */
function hide() {
  const [request, waiting] = [window.requestAnimationFrame, []];
  window.requestAnimationFrame = (callback) => waiting.push(callback);
  window.showAgain = () => {
    window.requestAnimationFrame = request;
    waiting.forEach((callback) => request(callback));
  };
}

/** The page's timers see a minute pass, in steps too short to count as its being frozen. */
async function passAMinute(page) {
  await page.evaluate(hide); // A frame for each step would take most of the test's time.
  for (let passedMs = 0; passedMs < 60_000; passedMs += 500) {
    await page.clock.fastForward(500);
  }
  await page.evaluate(() => window.showAgain());
  // The first attempt may have begun within the minute. The second shows that it goes on.
  for (let attempt = 0; attempt < 2; attempt++) {
    let hasTried = false;
    page.once("websocket", () => (hasTried = true));
    await until(() => page.clock.fastForward(500).then(() => hasTried));
  }
}

for (const game of GAMES) {
  test(game.name, async (t) => {
    const flags = ["--data", folder(t), "--grace", 1, ...(game.flags ?? [])];
    const server = await start(t, "serve", game.path(t), ...flags);
    const other = await game.before?.(server);
    const admin = await server.admin({ reconnectTimeoutMs: Infinity });
    const proxy = await startProxy(t, server, { roundTripMs: 150, jitterMs: 30 });
    const page = await openOnPhone(t, `${proxy.url}play/`);

    const avatar = () =>
      admin.replica.with("Owner", "Position").find((e) => e.get("Owner").client !== other?.id);
    const drawnText = `import("${game.script}").then((page) => () => (${game.drawn})(page))`;
    const drawn = () => page.evaluate(`${drawnText}.then((drawn) => drawn())`);
    const isNear = (a, b) => Math.hypot(a.x - b.x, a.y - b.y) < 1;
    const held = async () => [avatar().get("Owner"), await game.things(admin, avatar())];

    /** It also shows that the page follows the server. */
    async function place(spot) {
      await until(async () => {
        const id = avatar()?.id;
        await (id && admin.edit(["set", id, "Position", spot]).catch(() => undefined));
        return id && id === avatar()?.id && (await drawn()).some((at) => isNear(at, spot));
      });
    }

    async function expectToSteer() {
      await place(game.openSpot);
      await page.keyboard.down("ArrowDown");
      await until(() => avatar() && game.isPushed(avatar()));
      await page.keyboard.up("ArrowDown");
      await until(() => avatar() && !game.isPushed(avatar()));
    }

    assert.deepEqual(await layoutFaults(page), []);
    await game.enter?.(page);
    await place(game.openSpot);
    await game.give(admin, avatar(), other);
    await until(() => admin.replica.with("Owner", "Position").length === 1);
    const before = await held();

    await t.test("fits a phone, and moves by touch", async () => {
      const lift = await touch(page, [
        { x: 100, y: 400 },
        { x: 100, y: 460 },
      ]);
      await until(() => !isNear(avatar().get("Position"), game.openSpot));
      await until(async () => (await drawn()).some((at) => !isNear(at, game.openSpot)));
      await screenshot(page, `${game.name}-phone`);
      await lift();
      await until(() => !game.isPushed(avatar()));
      assert.deepEqual(await layoutFaults(page), []);
    });

    await t.test("lets go of a key when it loses the focus", async () => {
      await page.keyboard.down("ArrowLeft");
      await until(() => game.isPushed(avatar()));
      await page.evaluate(() => dispatchEvent(new Event("blur")));
      await until(() => !game.isPushed(avatar()));
      await page.keyboard.up("ArrowLeft");
    });

    await t.test("draws no avatar inside a wall", async () => {
      await place(game.wallSpots[0]);
      await page.evaluate(`${drawnText}.then((drawn) => {
        window.places = [];
        const note = () => window.places?.push(...drawn()) && requestAnimationFrame(note);
        note();
      })`);
      await Promise.all(["ArrowUp", "ArrowLeft"].map((key) => page.keyboard.down(key)));
      await until(() => game.isPushed(avatar()));
      for (const spot of [...game.wallSpots, ...game.wallSpots]) {
        await admin.edit(["set", avatar().id, "Position", spot]);
        const { tick } = admin.replica;
        await until(() => admin.replica.tick > tick + 10);
      }
      await Promise.all(["ArrowUp", "ArrowLeft"].map((key) => page.keyboard.up(key)));
      await page.waitForFunction(() => window.places.length > 20);
      const places = await page.evaluate(() => window.places);
      assert.deepEqual(places.filter(game.isInWall(admin)), []);
    });

    await t.test("is the same player with the same things after a reload", async () => {
      const { id } = avatar();
      await page.clock.install();
      await page.reload();
      await until(() => avatar() && avatar().id !== id);
      await expectToSteer();
      assert.deepEqual(await held(), before);
    });

    await t.test(
      "comes back by itself after a minute, to a server that lost its seat",
      async () => {
        proxy.isDown = true;
        proxy.cut();
        await waitForText(page, "#orrery-connection", "Reconnecting");
        await screenshot(page, `${game.name}-outage`);
        await server.stop("SIGKILL");
        await Promise.all([server.start(), passAMinute(page)]);
        await until(() => admin.status === "open" && !avatar());
        proxy.isDown = false;
        await expectToSteer();
        await page.locator("#orrery-connection").waitFor({ state: "hidden" });
        assert.deepEqual(await held(), before);
      },
    );
  });
}
