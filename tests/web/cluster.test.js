// The inspector on a cluster, in Chromium.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import test from "node:test";

import { openAsAdmin, screenshot, waitForText } from "./harness/browser.js";
import { defer, folder, LEDGER, start } from "./harness/server.js";

async function startNats(t) {
  const flags = ["--jetstream", "--store_dir", folder(t), "--addr", "127.0.0.1", "--port", "-1"];
  const nats = spawn("nats-server", flags);
  defer(t, () => nats.kill("SIGKILL") && once(nats, "close"));
  for await (const line of createInterface(nats.stderr)) {
    const address = /client connections on (\S+)/.exec(line)?.[1];
    if (address) {
      nats.stderr.resume();
      return `nats://${address}`;
    }
  }
  throw new Error("nats-server did not start");
}

test("the inspector follows its world to another node, and back", async (t) => {
  const flags = ["--cluster", await startNats(t), "--lease", 1];
  const owner = await start(t, "serve", LEDGER, ...flags);
  await owner.admin();
  const other = await start(t, "serve", LEDGER, ...flags);
  const page = await openAsAdmin(t, other.url);
  await page.getByLabel("Query", { exact: true }).fill("Owner");
  await waitForText(page, "#query-note", "0 matches");

  await owner.stop("SIGKILL");
  await other.join({ guest: "a join that is tried again takes no second seat" });
  await waitForText(page, "#query-note", /^1 match$/);
  await screenshot(page, "inspector-cluster");
});
