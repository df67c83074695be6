// Runs the real server on loopback, and fails on a crash or a sanitizer's report.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";

import { connect } from "@orrery/client";

export const TOKEN = "a token+for/tests";
export const TIMEOUT_MS = 90_000;

export const inRepository = (path) => fileURLToPath(new URL(`../../../${path}`, import.meta.url));
export const ORRERY = resolve(
  process.env.ORRERY_PROGRAMS ?? inRepository("build/test/bin"),
  "orrery",
);

export const BAGS = inRepository("tests/lua/games/bags");
export const LEDGER = inRepository("tests/web/ledger.lua");
export const PAST_DOUBLES = 9007199254740993n; // the first integer that a number cannot hold

// No stall of the machine may cost a client its connection or its seat. A test's flags win.
const PATIENCE = Object.fromEntries(
  ["GRACE", "HELLO_TIMEOUT", "STALL_TIMEOUT"].map((name) => [`ORRERY_${name}`, TIMEOUT_MS / 1000]),
);

const cleanups = new WeakMap();

/** As `t.after`, but the last to be added runs first, and each runs whatever the others throw. */
export function defer(t, cleanup) {
  if (!cleanups.has(t)) {
    cleanups.set(t, []);
    t.after(async () => {
      const failures = [];
      for (const each of cleanups.get(t).reverse()) {
        await Promise.resolve()
          .then(each)
          .catch((error) => failures.push(error));
      }
      assert.ifError(failures[0]);
    });
  }
  cleanups.get(t).push(cleanup);
}

/** A folder that lasts as long as the test. `files` maps paths in it to their contents. */
export function folder(t, files = {}) {
  const root = mkdtempSync(join(tmpdir(), "orrery-web-"));
  defer(t, () => rmSync(root, { recursive: true }));
  for (const [path, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), contents);
  }
  return root;
}

/** What `orrery new` makes. */
export function newGame(t) {
  const game = join(folder(t), "mine");
  execFileSync(ORRERY, ["new", game]);
  return game;
}

/** For what nothing announces, and what stays true once it is. Returns the condition's value. */
export async function until(condition) {
  const deadline = performance.now() + TIMEOUT_MS;
  for (let pauseMs = 5; ; pauseMs = Math.min(pauseMs + 5, 50)) {
    const value = await condition();
    if (value) {
      return value;
    }
    assert(performance.now() < deadline, `this never came true: ${condition}`);
    await setTimeout(pauseMs);
  }
}

export function next(client, name) {
  return new Promise((resolve) => {
    const stop = client.on(name, (value) => {
      stop();
      resolve(value);
    });
  });
}

export async function joinFor(t, options) {
  const client = await connect({ reconnectTimeoutMs: TIMEOUT_MS, ...options });
  defer(t, () => client.close());
  return client;
}

class Server {
  port = 0;
  log = "";
  token = TOKEN;

  constructor(t, words) {
    this.t = t;
    this.words = words.map(String);
  }

  get url() {
    return `http://127.0.0.1:${this.port}/`;
  }

  /** On the same port as before, if it has had one. */
  async start() {
    const words = [...this.words, "--listen", `127.0.0.1:${this.port}`];
    this.process = spawn(ORRERY, words, {
      env: { ...process.env, ...PATIENCE, ORRERY_ADMIN_TOKEN: this.token },
    });
    this.process.stderr.on("data", (text) => (this.log += text));
    this.exit = once(this.process, "close");
    const [line] = await Promise.race([
      once(createInterface(this.process.stdout), "line"),
      this.exit,
    ]);
    this.port = Number(
      /^listening on 127\.0\.0\.1:(\d+)$/.exec(line)?.[1] ?? assert.fail(this.log),
    );
    return this;
  }

  async stop(signal = "SIGTERM") {
    this.process.kill(signal);
    const [code, cause] = await this.exit;
    assert.doesNotMatch(this.log, /Sanitizer|runtime error:/);
    assert(code === 0 || cause === "SIGKILL", this.log);
  }

  join(options) {
    return joinFor(this.t, { url: this.url, ...options });
  }

  admin(options) {
    return this.join({ token: this.token, ...options });
  }
}

/** Takes the words that follow `orrery`. */
export function start(t, ...words) {
  const server = new Server(t, words);
  defer(t, () => server.stop());
  return server.start();
}
