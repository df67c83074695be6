// The client's own timeouts, taken out of the hands of the machine for the length of one test.
import { CLOSE_TIMEOUT_MS } from "../../../clients/js/dist/session/link.js";
import { GOODBYE_MS } from "../../../clients/js/dist/session/session.js";
import { TIMEOUT_MS } from "./server.js";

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
  const isGoodbye = (ms) => ms === GOODBYE_MS || ms === CLOSE_TIMEOUT_MS;
  t.mock.method(globalThis, "setTimeout", (callback, ms, ...rest) =>
    setTimeout(callback, isGoodbye(ms) ? TIMEOUT_MS : ms, ...rest),
  );
}
