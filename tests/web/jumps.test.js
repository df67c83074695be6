// What is no movement is never drawn as one.
import assert from "node:assert/strict";
import test from "node:test";

import { SNAPSHOT, startMock, WELCOME } from "./harness/proxies.js";
import { joinFor, next } from "./harness/server.js";

const schema = {
  components: { ...WELCOME.schema.components, At: { fields: [["x", "f64"]], options: {} } },
  input: { fields: [["by", "f64"]] },
};
const avatar = (id, x) => [id, { Owner: { client: 1 }, At: { x } }];
const snapshot = (tick, x) => ({ ...SNAPSHOT, tick, entities: [avatar(2, x)] });
const delta = (tick, x) => ({ t: "delta", tick, set: [avatar(2, x)] });

/** The avatar starts at 0. `tell` has the server send a state, and waits for it. */
async function play(t, rate = 30) {
  let send;
  const mock = await startMock(t, (message, reply) => {
    if (message.t === "hello") {
      send = reply;
      send({ ...WELCOME, schema, rate }, snapshot(10, 0));
    }
  });
  const client = await joinFor(t, { url: mock.url });
  const tell = (state) => (send(state), next(client, "state"));
  return { client, tell };
}

function drawnAt(client, interpolation, tick) {
  client.clock.drawn = () => tick;
  return interpolation.get({ id: 2 }).x;
}

for (const [what, state, x] of [
  ["a step", delta(11, 8), 4],
  ["a step beyond `jump`", delta(11, 80), 0],
  ["a snapshot", snapshot(11, 8), 8],
  ["a step to NaN", delta(11, NaN), 0],
]) {
  test(`halfway through ${what}, others are drawn at ${x}`, async (t) => {
    const { client, tell } = await play(t);
    const others = client.interpolate("At", { jump: 50 });
    client.clock.drawn = () => 10;
    await tell(state);
    assert.equal(drawnAt(client, others, 10.5), x);
  });
}

test("a way that was gone before a reset is not gone again", async (t) => {
  const { client, tell } = await play(t);
  const others = client.interpolate("At");
  client.clock.drawn = () => 10;
  await tell(delta(11, 8));
  await tell(snapshot(1, 8));
  await tell({ t: "delta", tick: 11 });
  assert.equal(drawnAt(client, others, 10.5), 8);
});

for (const [what, state, x] of [
  ["a correction fades", delta(11, 8), 0],
  ["a snapshot is shown at once", snapshot(1, 8), 8],
  ["another entity is shown at once", { ...delta(11), gone: [2], set: [avatar(3, 8)] }, 8],
]) {
  test(`in a prediction, ${what}`, async (t) => {
    const { client, tell } = await play(t);
    const me = client.predict("At", (at) => at, { smoothingMs: Infinity });
    await tell(state);
    assert.equal(me.get().x, x);
  });
}

test("a jump that is predicted is not drawn on the way", async (t) => {
  const { client } = await play(t, 0.001);
  const me = client.predict("At", (at, { by }) => ({ x: at.x + by }), { jump: 50 });
  client.setInput({ by: 1e6 });
  assert.equal(me.get().x, 0);
});
