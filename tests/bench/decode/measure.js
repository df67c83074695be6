// What both sides share: the length of a run, and how it is timed.
export const ENTITIES = 10_000;
export const WARMUP_TICKS = 150; // time for the JIT
export const TICKS = 300;

/** Prints the CPU time of all threads for one tick, in milliseconds, as JSON. */
export function measure(deltas, takeDelta, isRight) {
  deltas.slice(0, WARMUP_TICKS).forEach(takeDelta);
  const timed = deltas.slice(WARMUP_TICKS);
  const start = process.cpuUsage();
  timed.forEach(takeDelta);
  const { user, system } = process.cpuUsage(start);
  if (timed.length !== TICKS || !isRight()) {
    throw new Error("the replica differs from the world");
  }
  const bytes = timed.reduce((sum, delta) => sum + delta.length, 0);
  console.log(JSON.stringify({ cpu_ms: (user + system) / 1000 / TICKS, bytes: bytes / TICKS }));
}
