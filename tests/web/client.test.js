// The JavaScript client in Node, against the real server.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import test from "node:test";

import { Client, connect } from "@orrery/client";

import { startProxy } from "./harness/proxies.js";
import {
  folder,
  joinFor,
  LEDGER,
  next,
  ORRERY,
  PAST_DOUBLES,
  start,
  until,
} from "./harness/server.js";
import { lengthenGoodbyes, skippableClock } from "./harness/time.js";

const account = (client) => client.owned("Account")[0].get("Account");

test("a command's effect and events come before its result, with 64 bits intact", async (t) => {
  const server = await start(t, "serve", LEDGER);
  const client = await server.join();
  const notes = [];
  client.onEvent("Noted", (args) => notes.push(args));

  assert.equal(await client.send("deposit", { amount: PAST_DOUBLES, text: "é" }), 1);
  assert.deepEqual(account(client), { amount: PAST_DOUBLES, deposits: 1 });
  assert.deepEqual(notes, [{ amount: PAST_DOUBLES, text: "é" }]);
  const [found] = await client.query("Account");
  assert.equal(found.components.Account.amount, PAST_DOUBLES);
});

test("those 64 bits also outlast a dump and an import", async (t) => {
  const [saved, dumped, imported] = ["a.orr", "a.jsonl", "b.orr"].map(
    (name) => `${folder(t)}/${name}`,
  );
  const server = await start(t, "serve", LEDGER, "--save", saved);
  await (await server.join()).send("deposit", { amount: PAST_DOUBLES });
  await (await server.admin()).control("save");
  writeFileSync(dumped, execFileSync(ORRERY, ["dump", saved]));
  execFileSync(ORRERY, ["import", dumped, "--save", imported]);
  const { replica } = await (await start(t, "replay", imported)).join();
  assert.equal(replica.with("Account")[0].get("Account").amount, PAST_DOUBLES);
});

test("refusals have codes and causes, and leave the client usable", async (t) => {
  const server = await start(t, "serve", LEDGER);
  const client = await server.join();
  const refuses = (promise, code, message) => assert.rejects(promise, { code, message });

  await refuses(client.send("deposit", { text: "forged" }), "rejected", /forged/);
  await refuses(client.send("deposti"), "unknown_command", /deposit/);
  await refuses(client.send("deposit", { amount: 2n ** 64n }), "bad_args", /64 bits/);
  await refuses(client.send("deposit", { text: "x".repeat(16 << 20) }), "too_large", /16 MiB/);
  await refuses(client.control("pause"), "forbidden", /admin/);
  await refuses(server.join({ args: { name: "intruder" } }), "rejected", /not you/);
  await refuses(server.join({ token: "wrong" }), "unauthorized", /token/);
  await refuses(connect({ url: `${server.url}elsewhere` }), "unreachable", /404/);
  await refuses(connect({ url: "ftp://127.0.0.1" }), "bad_args", /not a URL/);
  assert.throws(() => client.replica.with("Acount"), /unknown component "Acount".*Account/);
  assert.throws(() => client.setInput({ x: 1 }), /no input stream/);
  assert.equal(await client.send("deposit"), 1);
  await client.close();
  await refuses(client.send("deposit"), "closed", /closed/);
});

test("watchers hear of a whole delta, and a removed entity keeps its values", async (t) => {
  const server = await start(t, "serve", LEDGER, "--paused");
  const admin = await server.admin();
  const { replica } = admin;
  const heard = [];
  const name = (entity) => entity.get("Name").name;
  const stop = replica.watch("Position", {
    add: (entity) => heard.push(`add ${name(entity)} of ${replica.with("Position").length}`),
    change: (entity) => heard.push(`move ${name(entity)} to ${entity.get("Position").x}`),
    remove: (entity) => heard.push(`remove ${name(entity)}, ${entity.present ? "here" : "gone"}`),
  });
  const spawn = (key) => ["spawn", `$${key}`, { Name: { name: key }, Position: {} }];

  const { $a, $b } = await admin.edit(spawn("a"), spawn("b"));
  await admin.control("step");
  assert.deepEqual([...replica.column("Position", "x")], [1, 0, 0]);
  await admin.edit(["destroy", $a], ["remove", $b, "Position"]);
  stop();
  await admin.control("step");
  assert.deepEqual(heard, [
    "add drifter of 1",
    "add a of 3",
    "add b of 3",
    "move drifter to 1",
    "remove a, gone",
    "remove b, here",
  ]);
});

test("commands whose acks were lost are carried out once, and entities stay the same", async (t) => {
  const server = await start(t, "serve", LEDGER);
  const proxy = await startProxy(t, server);
  const [client, witness] = [await joinFor(t, { url: proxy.url }), await server.admin()];
  const [avatar] = client.owned();
  const news = [];
  client.on("status", (status) => news.push(status));
  client.replica.watch({ remove: () => news.push("remove") });

  proxy.deaf = true;
  const results = Array.from({ length: 600 }, () => client.send("deposit"));
  await until(() => witness.replica.get(avatar.id)?.get("Account").deposits > 0);
  proxy.cut();
  proxy.deaf = false;
  assert.deepEqual(
    await Promise.all(results),
    results.map((_, i) => i + 1),
  );
  assert.equal(avatar.get("Account").deposits, 600);
  assert.deepEqual(news, ["reconnecting", "open"]);
});

test("silence counts as a break", async (t) => {
  const proxy = await startProxy(t, await start(t, "serve", LEDGER));
  const skip = skippableClock(t);
  const client = await joinFor(t, { url: proxy.url, silenceTimeoutMs: 60_000 });
  proxy.deaf = true;
  const result = client.send("deposit");
  const skipping = setInterval(() => skip(60_000), 100);
  const status = await next(client, "status");
  clearInterval(skipping);
  proxy.deaf = false;
  assert.equal(status, "reconnecting");
  assert.equal(await result, 1);
});

test("with --data, a session outlasts a crash", async (t) => {
  const server = await start(t, "serve", LEDGER, "--data", folder(t));
  const client = await server.join({ rejoin: false });
  await client.send("deposit");
  const during = client.send("deposit");
  await server.stop("SIGKILL");
  await server.start();
  assert.deepEqual([await during, await client.send("deposit")], [2, 3]);
});

test("without it, the client joins anew or ends, as it was told", async (t) => {
  const server = await start(t, "serve", LEDGER);
  const [returning, strict] = [await server.join(), await server.join({ rejoin: false })];
  const impatient = await server.join({ reconnectTimeoutMs: 1 });
  const [before] = returning.owned();
  const outcomes = [next(returning, "join"), next(strict, "close")];
  const [gaveUp] = await Promise.all([next(impatient, "close"), server.stop("SIGKILL")]);
  const unsure = assert.rejects(returning.send("deposit"), { code: "unknown_session" });
  await server.start();

  assert.equal(gaveUp.code, "unreachable");
  assert.equal((await Promise.all(outcomes))[1].code, "unknown_session");
  await unsure;
  assert.equal(before.present, false);
  assert.equal(await returning.send("deposit"), 1);
});

test("requests wait for the connection, and closing gives up the seat", async (t) => {
  lengthenGoodbyes(t);
  const server = await start(t, "serve", LEDGER, "--grace", 1000);
  const admin = await server.admin();
  const client = new Client({ url: `tcp://127.0.0.1:${server.port}` });
  assert.equal(await client.send("deposit"), 1);
  const last = client.send("deposit");
  await client.close();
  assert.equal(await last, 2);
  await until(async () => (await admin.control("status")).players === 0);
});

test("a large replica in parts, and a view of it, equal what the server says", async (t) => {
  const server = await start(
    t,
    "serve",
    "--paused",
    "--set",
    "entities=30000",
    "--set",
    "radius=300",
  );
  const admin = await server.admin();
  const player = new Client({ url: server.url });
  await until(() => player.id);
  await admin.control("step", { n: 20 });
  for (const client of [admin, player]) {
    const found = await client.query("");
    assert(found.length > 100 && found.length === client.replica.size);
    assert.deepEqual(
      found,
      found.map(({ id }) => ({ id, components: client.replica.get(id).components() })),
    );
  }
  await Promise.all([player.close(), admin.control("resume")]);
});
