// A page, a paused server and the network between them, all on a clock that only the test moves.
// What the page draws then does not depend on the speed of the machine.
import { encode } from "@msgpack/msgpack";

import { open } from "./browser.js";

const PING_ID = 0x73796e63; // "sync" in ASCII, by which the page knows the pong
const START_MS = 1_000_000;

/** Runs in the page: delays all but the hello by the page's own clock, and defines `flushSocket`. */
function delaySocket({ roundTripMs, jitterMs, ping }) {
  const greeted = Promise.withResolvers();
  let pong;

  /** One direction, which keeps its messages in order. */
  function makeQueue() {
    let dueMs = 0;
    return (deliver) => {
      const nowMs = performance.now();
      const delayMs = (roundTripMs + jitterMs * Math.sin(nowMs * nowMs)) / 2;
      dueMs = Math.max(dueMs, nowMs + Math.round(delayMs));
      setTimeout(deliver, dueMs - nowMs);
    };
  }
  const [upstream, downstream] = [makeQueue(), makeQueue()];

  globalThis.WebSocket = class extends WebSocket {
    #hasGreeted = false;

    send(bytes) {
      if (this.#hasGreeted) {
        upstream(() => super.send(bytes));
      } else {
        this.#hasGreeted = true;
        super.send(bytes);
        greeted.resolve(() => super.send(ping));
      }
    }

    set onmessage(listener) {
      super.onmessage = (event) => {
        if (/pong.*sync/s.test(new TextDecoder().decode(event.data))) {
          pong.resolve();
        } else {
          downstream(() => listener?.(event));
        }
      };
    }
  };

  // A pong comes after what the world has sent, and once the world has what was sent to it.
  globalThis.flushSocket = async () => {
    const sendPing = await greeted.promise;
    pong = Promise.withResolvers();
    sendPing();
    await pong.promise;
  };
}

/**
 * `admin` is on a paused world. Resolves to the page and to `advance(ticks)`, which lets that much
 * time pass for both. The page must have begun to connect before the first call.
 */
export async function openStepped(t, url, viewport, admin, network) {
  const page = await open(t, url, viewport);
  const ping = encode({ t: "ping", id: PING_ID });
  await page.clock.install({ time: 0 });
  await page.clock.pauseAt(3_600_000);
  await page.addInitScript(`(${delaySocket})({
    ...${JSON.stringify(network)}, ping: Uint8Array.of(${ping.join()}) })`);
  await page.reload();
  // The clock ran until it was paused, and both the jitter and the frames' times follow from it.
  await page.clock.fastForward(START_MS - (await page.evaluate(() => performance.now())));

  const flush = () => page.evaluate(() => globalThis.flushSocket());
  const msAt = (tick) => Math.round((tick * 1000) / admin.clock.rate);
  async function advance(ticks = 1) {
    for (let i = 0; i < ticks; i++) {
      const { tick } = admin.replica;
      await flush();
      await admin.control("step");
      await flush();
      await page.clock.runFor(msAt(tick + 1) - msAt(tick));
    }
  }
  return { page, advance };
}
