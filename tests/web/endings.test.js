// A client that is frozen, closed at an awkward moment, or told that its world is over.
import assert from "node:assert/strict";
import test from "node:test";

import { Client, connect } from "@orrery/client";

import { SNAPSHOT, startMock, startProxy, WELCOME } from "./harness/proxies.js";
import { inRepository, LEDGER, next, start, until } from "./harness/server.js";
import { lengthenGoodbyes, skippableClock } from "./harness/time.js";

async function serve(t) {
  lengthenGoodbyes(t);
  const server = await start(t, "serve", LEDGER, "--grace", 3600);
  const admin = await server.admin();
  const awaitPlayers = (count) =>
    until(async () => (await admin.control("status")).players === count);
  return { server, awaitPlayers };
}

test("the time for which it was frozen does not count against it", async (t) => {
  const refusal = (code) => [{ t: "error", code, message: "no" }];
  const answers = [
    [WELCOME, SNAPSHOT, ...refusal("too_slow")],
    refusal("shutting_down"),
    refusal("unknown_session"),
    [{ ...WELCOME, client: 2 }, SNAPSHOT],
  ];
  const mock = await startMock(t, ({ t }, send) => t === "hello" && send(...answers.shift()));
  const freeze = skippableClock(t);
  const client = new Client({ url: mock.url, reconnectTimeoutMs: 60_000 });
  client.on("status", (status) => status === "reconnecting" && freeze(61_000));
  const error = await new Promise((resolve) => {
    client.on("close", resolve);
    client.on("join", () => client.id === 2 && resolve());
  });
  await client.close();
  assert.ifError(error);
});

test("closing between two connections gives up the seat", async (t) => {
  const { server, awaitPlayers } = await serve(t);
  const proxy = await startProxy(t, server);
  const client = await connect({ url: proxy.url });
  proxy.cut();
  assert.equal(await next(client, "status"), "reconnecting");
  await client.close();
  await awaitPlayers(0);
});

test("closing before the welcome gives up the seat", async (t) => {
  const { server, awaitPlayers } = await serve(t);
  const proxy = await startProxy(t, server, { staysDeaf: true });
  const client = new Client({ url: proxy.url });
  await awaitPlayers(1);
  await client.close();
  await awaitPlayers(0);
});

test("ending with an error of its own gives up the seat", async (t) => {
  const { server, awaitPlayers } = await serve(t);
  await assert.rejects(connect({ url: server.url, maxBytes: 2000 }), { code: "too_large" });
  await awaitPlayers(0);
});

test("in lockstep, the last state comes once and says that it is the last", async (t) => {
  const server = await start(
    t,
    "serve",
    inRepository("tests/clients/games/duel.lua"),
    "--lockstep",
    1,
  );
  const client = new Client({ url: server.url, match: { size: 1, ticks: 3 }, lockstep: true });
  const steps = new Map();
  client.on("state", ({ tick }) => {
    steps.set(tick, steps.get(tick) ?? [client.finished, client.result]);
    client.ready();
  });
  await next(client, "finished");
  await client.close();
  const going = [false, undefined];
  assert.deepEqual([...steps.values()], [going, going, [true, { players: 1 }]]);
});
