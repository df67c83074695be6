// The client's own timeouts, taken out of the hands of the machine for the length of one test.
import { TIMEOUT_MS } from "./server.js";

const GOODBYE_MS = 2000;

/** Returns a function that makes `performance.now()` jump ahead. No timer fires sooner for it. */
export function skippableClock(t) {
  const now = performance.now.bind(performance);
  let skippedMs = 0;
  t.mock.method(performance, "now", () => now() + skippedMs);
  return (ms) => (skippedMs += ms);
}

/** A client that is closed gives the server two seconds to answer, which a stall could use up. */
export function lengthenGoodbyes(t) {
  const { setTimeout } = globalThis;
  t.mock.method(globalThis, "setTimeout", (callback, ms, ...rest) =>
    setTimeout(callback, ms === GOODBYE_MS ? TIMEOUT_MS : ms, ...rest),
  );
}
