// The JavaScript client in matches and in lockstep, against the real server.
import assert from "node:assert/strict";
import test from "node:test";

import { listWorlds } from "@orrery/client";

import { inRepository, LEDGER, next, start, until } from "./harness/server.js";

const serveArena = (t, ...flags) => start(t, "serve", inRepository("examples/arena"), ...flags);

test("a match is listed, is played to its result, and is not joined again", async (t) => {
  const server = await serveArena(t, "--grace", 0.2);
  const match = { size: 2, seconds: 1 };
  const first = await server.join({ match, args: { name: "first" } });
  const listed = await until(async () =>
    (await listWorlds(server.url)).find(({ world }) => world === first.world),
  );
  assert.equal(listed.open, true);

  const outcomes = [next(first, "finished"), next(first, "close")];
  const second = await server.join({ match, args: { name: "second" } });
  const [result, error] = await Promise.all(outcomes);
  assert.equal(second.world, first.world);
  assert.deepEqual(result.scores.map(({ name }) => name).sort(), ["first", "second"]);
  assert.equal(error, undefined);
});

test("a redirect is followed, and inputs work there", async (t) => {
  const server = await serveArena(t, "--set", "bots=0");
  const client = await server.join({ match: { size: 2 }, args: { name: "roamer" } });
  const joined = next(client, "join");
  let hasMoved = false; // A wall soon stops it, so every state is looked at.
  client.on("state", () => {
    hasMoved ||= client.world === "main" && client.owned("Velocity")[0].get("Velocity").y > 0;
  });
  client.setInput({ y: 1 });
  await Promise.allSettled([client.send("quit"), joined]);
  assert.equal(client.world, "main");
  assert.equal(client.replica.with("Score")[0].get("Score").name, "roamer");
  await until(() => hasMoved);
});

test("in lockstep, the world ticks when the player is ready", async (t) => {
  const server = await start(t, "serve", LEDGER, "--lockstep", 1);
  const client = await server.join({ lockstep: true });
  for (let round = 1; round <= 5; round++) {
    const result = client.send("deposit");
    client.ready();
    assert.deepEqual([await result, client.replica.tick], [round, round + 1]);
  }
});
