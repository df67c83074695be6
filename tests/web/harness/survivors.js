// Bots that play examples/survival through crashes, and an audit of their items.
//
// Each bot keeps its own books: what the acks said that it got and spent, what other bots paid for
// its offers, and what the shop says that it sold. In the end its bag must hold exactly that.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, cpSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";

import { defer, folder, inRepository, start, until } from "./server.js";

export const SURVIVAL = inRepository("examples/survival");
const STARTING_BAG = { berry: 3, torch: 2 };
const PAUSE_MS = 280; // a little longer than a swing
// A session is lost only if a crash comes just as its player is sent elsewhere. Should that hide
// the ack of a command that gave something, the bag would have more than the books.
const NOT_RUN = new Set(["rejected", "redirected", "unknown_session"]);

function add(counts, goods, sign = 1) {
  for (const [name, count] of Object.entries(goods ?? {})) {
    counts[name] = (counts[name] ?? 0) + sign * count;
    if (counts[name] === 0) {
      delete counts[name];
    }
  }
}

const goodsOf = ({ item, count }) => ({ [item]: count });
const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

function seeded(seed) {
  return () => (seed = (seed * 48271) % 2147483647) / 2147483647;
}

export async function startShop(t, cents) {
  const shop = spawn(`${SURVIVAL}/shop.py`, ["--port", "0", "--cents", String(cents)], {
    stdio: ["ignore", "pipe", "ignore"],
  });
  const exit = once(shop, "close");
  defer(t, () => shop.kill() && exit);
  const lines = [];
  createInterface(shop.stdout).on("line", (line) => lines.push(line));
  await until(() => lines.length > 0);
  return {
    url: `http://${lines[0].split(" ").at(-1)}`,
    sales: () => lines.slice(1).map((line) => JSON.parse(line)),
  };
}

class Bot {
  books = { ...STARTING_BAG };
  #heading = { x: 0, y: 0 };
  #wantsStairs = false;

  /** `run` has what the bots share: `bots`, the `tally` of what they did, and the `walls` standing. */
  constructor(run, client, seed) {
    Object.assign(this, { run, client, random: seeded(seed), homeId: client.id });
    client.on("join", () => add(run.tally, { "moves between worlds": 1 }));
  }

  get bag() {
    return this.client.owned("Bag")[0]?.get("Bag").items;
  }

  get isHome() {
    return this.client.world === "main" && this.client.status === "open";
  }

  #pick(list) {
    return list[Math.floor(this.random() * list.length)];
  }

  /** Resolves to what the command returned, in a list, or to nothing if it did not run. */
  async #send(name, args) {
    try {
      const result = await this.client.send(name, args);
      add(this.run.tally, { [name]: 1 });
      return [result];
    } catch (error) {
      assert(NOT_RUN.has(error.code), error);
      add(this.run.tally, { [error.code]: 1 });
      return undefined;
    }
  }

  /** For a command that costs `price`, and returns the goods that it gives. */
  async #exchange(name, args, price) {
    const done = await this.#send(name, args);
    if (done) {
      add(this.books, price, -1);
      add(this.books, done[0]);
    }
    return done;
  }

  async accept(offer) {
    const { seller, want } = offer.get("Offer");
    if (await this.#exchange("accept", { offer: offer.id }, goodsOf(want))) {
      add(this.run.bots.find((bot) => bot.homeId === seller).books, goodsOf(want));
      add(this.run.tally, { trades: Number(seller !== this.homeId) });
    }
  }

  async #offer() {
    const held = Object.keys(this.bag);
    const give = { item: this.#pick(held) ?? "wood", count: 1 };
    const want = { item: this.#pick(["berry", "torch", "torch", "wood", "potion"]), count: 1 };
    if (await this.#send("offer", { give, want })) {
      add(this.books, goodsOf(give), -1);
    }
  }

  #craft() {
    const { recipes } = this.client.replica.singleton("Catalog");
    const item = this.#pick(Object.keys(recipes));
    return this.#exchange("craft", { item }, recipes[item]);
  }

  async #build(cell) {
    if (this.isHome && (await this.#exchange("build", { ...cell, item: "wall" }, { wall: 1 }))) {
      this.run.walls++;
    }
  }

  async #dig(cell) {
    const done = await this.#exchange("dig", cell);
    this.run.walls -= done?.[0]?.wall ?? 0;
  }

  #walk(at) {
    const stairs = this.client.replica
      .with("Landmark")
      .map((landmark) => ({ ...landmark.get("Landmark"), ...landmark.get("Position") }))
      .filter(({ place }) => place !== "camp")
      .sort((a, b) => distance(a, at) - distance(b, at))[0];
    if (this.random() < 0.1) {
      const angle = this.random() * 2 * Math.PI;
      this.#heading = { x: Math.cos(angle), y: Math.sin(angle) };
      this.#wantsStairs = this.random() < 0.25;
    }
    if (this.#wantsStairs && stairs) {
      const length = Math.max(1, distance(stairs, at));
      this.#heading = { x: (stairs.x - at.x) / length, y: (stairs.y - at.y) / length };
      if (length < 2) {
        this.#wantsStairs = false;
        return this.#exchange("use", { place: stairs.place });
      }
    }
    return this.client.sendInput(this.#heading);
  }

  async act() {
    const { replica } = this.client;
    const at = this.client.owned("Hero")[0]?.get("Position");
    if (!at || !this.bag) {
      return;
    }
    const monster = replica.with("Monster").find((e) => distance(e.get("Position"), at) < 2);
    const cells = [-1, 0, 1].flatMap((dx) =>
      [-1, 0, 1].map((dy) => ({ x: Math.floor(at.x) + dx, y: Math.floor(at.y) + dy })),
    );
    const isBlock = ({ x, y }) => (replica.grid("Map").get(x, y, "block") ?? "none") !== "none";
    const [block, offer] = [cells.find(isBlock), this.#pick(replica.with("Offer"))];
    const errands = [
      () => this.#offer(),
      () => offer && this.accept(offer),
      () => this.#craft(),
      () => this.#build(this.#pick(cells)),
      () => this.#exchange("eat", { item: "potion" }, { potion: 1 }),
      () => this.#exchange("claim_gift"),
      () => this.#send("buy", { ware: this.#pick(["potions", "masonry"]) }),
      () => this.random() < 0.05 && this.#send("say", { text: "hello" }),
    ];
    if (this.random() < 0.3) {
      await this.#pick(errands)();
    } else if (monster) {
      const { x, y } = monster.get("Position");
      await this.#exchange("attack", { angle: Math.atan2(y - at.y, x - at.x) });
    } else if (block) {
      await this.#dig(block);
    }
    await this.#walk(at);
  }
}

async function audit(server, shop, run) {
  const admin = await server.admin();
  const players = async () => (await admin.control("players", { limit: 1000 })).players;
  await until(async () => (await players()).every(({ data }) => !data.is_buying));
  const accounts = new Map((await players()).map(({ client, account }) => [client, account.name]));
  const { wares } = admin.replica.singleton("Catalog");
  const { tick } = await admin.control("status");
  for (const bot of run.bots) {
    const isOwn = (offer) => offer.get("Offer").seller === bot.homeId;
    await until(() => bot.client.replica.tick > tick);
    await Promise.all(bot.client.replica.with("Offer").filter(isOwn).map(bot.accept, bot));
    const bought = shop.sales().filter(({ buyer }) => buyer === accounts.get(bot.homeId));
    bought.forEach(({ ware }) => add(bot.books, wares[ware].goods));
    assert.deepEqual({ ...bot.bag }, bot.books, `the bag of player ${bot.homeId}`);
  }
  const parts = await admin.query("Map");
  const walls = parts.flatMap(({ components }) => components.Map.block).filter((b) => b === "wall");
  assert.equal(walls.length, run.walls, "the walls that stand");
  assert.deepEqual(await admin.query("Offer"), []);
  assert.doesNotMatch(server.log, /\.lua:\d+:/);
}

/**
 * `disturb({ kill, reload, random, tally })` runs while the bots play, and the audit follows it.
 * Resolves to the tally of what was done.
 */
export async function playSurvival(t, { bots, monsters, seed }, disturb) {
  const root = folder(t);
  cpSync(SURVIVAL, `${root}/survival`, { recursive: true });
  const shop = await startShop(t, 3000);
  const flags = ["--data", `${root}/data`, "--service", `shop=${shop.url}`, "--grace", 600];
  flags.push("--set", `monsters=${monsters}`, "--send-rate", 5);
  const server = await start(t, "serve", `${root}/survival`, ...flags);
  const join = (number) => server.join({ guest: `bot ${number}` });

  const run = { bots: [], tally: {}, walls: 0 };
  for (let number = 0; number < bots; number++) {
    run.bots.push(new Bot(run, await join(number), seed * 1_000_003 + number * 7919));
  }
  let isOver = false;
  const playing = run.bots.map(async (bot) => {
    while (!isOver) {
      await Promise.all([bot.act(), setTimeout(PAUSE_MS)]);
    }
  });

  async function kill() {
    await server.stop("SIGKILL");
    await server.start();
    add(run.tally, { kills: 1 });
  }
  async function reload() {
    appendFileSync(`${root}/survival/data/items.csv`, `trinket${run.tally.reloads ?? 0},,,\n`);
    const admin = await server.admin();
    await admin.control("reload");
    await admin.close();
    add(run.tally, { reloads: 1 });
  }
  const disturbed = disturb({ kill, reload, random: seeded(seed * 7919), tally: run.tally });
  await Promise.all([disturbed.finally(() => (isOver = true)), ...playing]);

  // A second login brings each account home, from wherever it is.
  for (const [number, bot] of run.bots.entries()) {
    await until(() => bot.client.status === "open");
    await bot.client.close();
    bot.client = await join(number);
  }
  await audit(server, shop, run);
  return { ...run.tally, sales: shop.sales().length };
}
