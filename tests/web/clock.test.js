// The clock and interpolation, on made-up time, so that the bounds can be tight.
import assert from "node:assert/strict";
import test from "node:test";

import { encode } from "@msgpack/msgpack";
import { Decoder } from "@orrery/client";

import { ServerClock } from "../../clients/js/dist/motion/clock.js";
import { Interpolator } from "../../clients/js/dist/motion/interpolation.js";

const TICK_MS = 1000 / 30;
const FRAME_MS = 1000 / 60;
const POSE = {
  fields: [
    ["x", "f32"],
    ["turn", "f32"],
    ["team", "u8"],
  ],
};

/** States come 75 ms late, give or take 30. Returns what each frame showed. */
function play(t, ticks, poseAt, options = {}) {
  const [decoder, clock] = [new Decoder(), new ServerClock()];
  let [nowMs, previousTick, seed] = [0, 0, 1];
  t.mock.method(performance, "now", () => nowMs);
  decoder.decode(encode({ t: "welcome", schema: { components: { Pose: POSE } } }));
  decoder.decode(encode({ t: "snapshot", tick: 0, entities: [] }));
  clock.noteRoundTrip(150);
  const timeline = {
    replica: decoder.replica,
    clock,
    lastSnapshot: () => undefined,
    previousTick: () => previousTick,
  };
  const poses = new Interpolator(timeline, "Pose", options);
  const frames = [];
  let [frameMs, lastSent] = [0, undefined];
  for (const tick of ticks) {
    const jitterMs = ((seed = (seed * 48271) % 2147483647) / 2147483647) * 60 - 30;
    const arrivalMs = Math.max(nowMs, tick * TICK_MS + 75 + jitterMs);
    for (; frameMs < arrivalMs; frameMs += FRAME_MS) {
      nowMs = frameMs;
      frames.push({
        ...poses.get({ id: 2 }),
        now: clock.now(),
        real: nowMs / TICK_MS,
        drawn: clock.drawn(),
      });
    }
    nowMs = arrivalMs;
    previousTick = decoder.replica.tick;
    clock.noteState(tick, nowMs);
    const pose = { x: 0, turn: 0, team: 0, ...poseAt(tick) };
    const set = JSON.stringify(pose) === lastSent ? [] : [[2, { Pose: pose }]];
    lastSent = JSON.stringify(pose);
    decoder.decode(encode({ t: "delta", tick, set }));
  }
  return frames.filter(({ real }) => real > 90); // by when it has settled
}

const range = (count, stride = 1) =>
  Array.from({ length: count / stride }, (_, i) => (i + 1) * stride);

for (const stride of [1, 3]) {
  test(`with a state every ${stride} ticks, motion is even and the clock is right`, (t) => {
    const frames = play(t, range(900, stride), (tick) => ({ x: tick }));
    const speeds = frames.slice(1).map(({ x }, i) => ((x - frames[i].x) * TICK_MS) / FRAME_MS);
    assert(speeds.filter((speed) => Math.abs(speed - 1) > 0.1).length < speeds.length / 100);
    assert(Math.min(...speeds) > 0.5);
    for (const { x, now, real } of frames) {
      assert(Math.abs(now - real) < 0.5, `${now} for ${real}`);
      assert(real - x < 110 / TICK_MS + stride + 0.2, `${x} at ${real}`);
    }
  });
}

test("what stood still starts to move only when it did", (t) => {
  for (const { x, drawn } of play(t, range(300), (tick) => ({ x: Math.max(0, tick - 200) }))) {
    assert(Math.abs(x - Math.max(0, drawn - 200)) < 1e-6, `${x} at ${drawn}`);
  }
});

test("jumps and integers are not smoothed, and angles turn the shorter way", (t) => {
  const flip = (tick) => (tick % 2) * 2 - 1;
  const poseAt = (tick) => ({ x: tick > 200 ? 500 : 0, turn: 3 * flip(tick), team: tick % 2 });
  const frames = play(t, range(300), poseAt, { jump: 100, angles: ["turn"] });
  assert.deepEqual([...new Set(frames.map(({ x }) => x))], [0, 500]);
  assert.deepEqual([...new Set(frames.map(({ team }) => team))].sort(), [0, 1]);
  assert(frames.every(({ turn }) => Math.abs(turn) >= 3) && frames.some(({ turn }) => turn > 3.1));
});

test("the clock stops with the world, and follows a seek", () => {
  const clock = new ServerClock();
  range(100).forEach((tick) => clock.noteState(tick, tick * TICK_MS));
  clock.noteState(100, 9000);
  assert.deepEqual([clock.now(9000), clock.drawn(9000)], [100, 100]);
  clock.noteState(20, 9500);
  assert(Math.abs(clock.now(9500 + TICK_MS) - 21) < 1e-9);
  assert.equal(clock.drawn(9900), 20);
});
