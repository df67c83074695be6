// RFC 6455, as Chromium and npm's `ws` speak it, with none of our own client between.
import assert from "node:assert/strict";
import { on, once } from "node:events";
import test from "node:test";

import { decode, encode } from "@msgpack/msgpack";
import WebSocket from "ws";

import { open } from "./harness/browser.js";
import { defer, start } from "./harness/server.js";

const HELLO = encode({ t: "hello", v: 1 });
const PADDINGS = [0, 200, 70_000, 1_000_000]; // each width of length; Chromium cuts up the last
const ping = (size) => encode({ t: "ping", id: size, pad: new Uint8Array(size) });
const socketUrl = (server) => `ws://127.0.0.1:${server.port}/ws`;

async function greet(t, server, options) {
  const socket = new WebSocket(socketUrl(server), options);
  defer(t, () => socket.terminate());
  const messages = on(socket, "message");
  async function next(type) {
    for (;;) {
      const [data, isBinary] = (await messages.next()).value;
      assert(isBinary);
      if (decode(data).t === type) {
        return decode(data);
      }
    }
  }
  await once(socket, "open");
  socket.send(HELLO);
  await next("snapshot");
  return { socket, next };
}

async function closeCode(t, server, act) {
  const { socket } = await greet(t, server);
  act(socket);
  return (await once(socket, "close"))[0];
}

test("ws", async (t) => {
  const server = await start(t, "serve", "--set", "entities=20", "--max-message", 2_000_000);
  const { socket, next } = await greet(t, server, { perMessageDeflate: true });
  assert.equal(socket.extensions, "");
  for (const size of PADDINGS) {
    socket.send(ping(size));
    assert.equal((await next("pong")).id, size);
  }

  const message = ping(300);
  socket.send(message.subarray(0, 7), { fin: false });
  socket.ping("between");
  assert.equal(String((await once(socket, "pong"))[0]), "between");
  socket.pong("unasked");
  socket.send(message.subarray(7));
  assert.equal((await next("pong")).id, 300);

  assert.equal(await closeCode(t, server, (peer) => peer.close(4000, "done")), 4000);
  assert.equal(await closeCode(t, server, (peer) => peer.send(encode({ t: "bye" }))), 1000);
  assert.equal(await closeCode(t, server, (peer) => peer.send(message, { mask: false })), 1002);
  assert.equal(await closeCode(t, server, (peer) => peer.send("text")), 1003);
  assert.equal(await closeCode(t, server, (peer) => peer.send(ping(2_000_000))), 1009);
});

/** Runs in the page: sends each item, and once `count` have come back closes with `code`. */
function converse({ url, items, count, code }) {
  const socket = new globalThis.WebSocket(url);
  const received = [];
  socket.binaryType = "arraybuffer";
  socket.onopen = () => items.forEach((item) => socket.send(item));
  socket.onmessage = ({ data }) => {
    const bytes = new Uint8Array(data);
    if (new TextDecoder().decode(bytes.subarray(4, 8)) === "pong") {
      received.push([...bytes]);
    }
    if (received.length === count) {
      socket.close(code);
    }
  };
  return new Promise((resolve) => {
    socket.onclose = (event) => resolve({ received, ending: [event.code, event.wasClean] });
  });
}

test("Chromium", async (t) => {
  const flags = ["--max-message", 2_000_000, "--allow-origin", "https://game.test"];
  const server = await start(t, "serve", "--set", "entities=3000", ...flags);
  const page = await open(t, `${server.url}healthz`);
  const run = (items, more) => page.evaluate(converse, { url: socketUrl(server), items, ...more });

  const { received, ending } = await run([HELLO, ...PADDINGS.map(ping)], { count: 4, code: 4000 });
  const ids = received.map((bytes) => decode(bytes).id);
  assert.deepEqual([ids, ending], [PADDINGS, [4000, true]]);
  assert.deepEqual((await run([HELLO, "text"])).ending, [1003, true]);
  assert.equal((await run([HELLO, ping(2_000_000)])).ending[0], 1009);

  const elsewhere = await start(t, "serve", "blank");
  const stranger = await open(t, `${elsewhere.url}healthz`);
  const refused = await stranger.evaluate(converse, { url: socketUrl(server), items: ["text"] });
  assert.deepEqual(refused.ending, [1006, false]);
});
