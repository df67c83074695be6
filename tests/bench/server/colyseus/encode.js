// Simulating and encoding alone, paced, with no socket: node encode.js ENTITIES MOTION SECONDS
import { setTimeout } from "node:timers/promises";

import { Encoder, schema, t } from "@colyseus/schema";

import { Body, Entity } from "./swarm.js";

const RATE_HZ = 30;
const WARMUP_TICKS = 3 * RATE_HZ; // time for the JIT
const [entities, , seconds] = process.argv.slice(2).map(Number);
const motion = process.argv[3];

Encoder.BUFFER_SIZE = 64 * entities;
const State = schema({ entities: t.map(Entity) }, "State");
const state = new State();
const encoder = new Encoder(state);
const bodies = Array.from({ length: entities }, () => new Body());
bodies.forEach((body, i) => state.entities.set(String(i), body.entity));
const moving = bodies.filter((_, i) => motion !== "idle" || i % 10 === 0);

async function runTicks(ticks) {
  const startMs = performance.now();
  const startCpu = process.cpuUsage();
  let bytes = 0;
  for (let tick = 1; tick <= ticks; tick++) {
    for (const body of moving) {
      body.advance(1 / RATE_HZ, motion === "steering");
    }
    bytes += encoder.encode().length;
    encoder.discardChanges();
    await setTimeout(Math.max(0, startMs + (tick * 1000) / RATE_HZ - performance.now()));
  }
  const { user, system } = process.cpuUsage(startCpu);
  return { ticks, cpu_s: (user + system) / 1e6, wall_s: (performance.now() - startMs) / 1e3, bytes };
}

runTicks(WARMUP_TICKS)
  .then(() => runTicks(seconds * RATE_HZ))
  .then((result) => console.log(JSON.stringify(result)));
