// What `npm pack` makes, installed away from the checkout.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import test from "node:test";
import { promisify } from "node:util";

import { folder, inRepository, LEDGER, start } from "./harness/server.js";

const PROGRAM = `
import { connect } from "@orrery/client";

interface Ledger {
  components: { Account: { amount: bigint; deposits: number } };
  commands: { deposit: { amount: bigint; text: string } };
  events: Record<string, never>;
}

const client = await connect<Ledger>({ url: "URL" });
await client.send("deposit", { amount: 9007199254740993n });
const amount: bigint | undefined = client.owned("Account")[0].get("Account")?.amount;
console.log(String(amount));
await client.close();

// @ts-expect-error: there is no such command
export const wrongName = () => client.send("withdraw");
// @ts-expect-error: that is no bigint
export const wrongType = () => client.send("deposit", { amount: "1" });
`;

test("it has types, connects, sends a command and lets Node end", async (t) => {
  const server = await start(t, "serve");
  const ledger = await start(t, "serve", LEDGER);
  const manual = readFileSync(inRepository("docs/javascript.md"), "utf8");
  const cwd = folder(t, {
    "package.json": '{"type": "module"}',
    "main.ts": PROGRAM.replace("URL", ledger.url),
    "manual.js": /```js\n(.*?)```/s.exec(manual)[1].replace("7777", server.port),
  });
  const run = async (file, ...words) =>
    (await promisify(execFile)(file, words, { cwd })).stdout.trim();

  // Other tests are reading dist/, so it is not built again.
  const archive = await run(
    "npm",
    "pack",
    "--silent",
    "--ignore-scripts",
    inRepository("clients/js"),
  );
  await run("npm", "install", "--prefer-offline", "--no-audit", "--no-fund", `./${archive}`);
  const flags = ["--strict", "--module", "nodenext", "--target", "es2022", "--skipDefaultLibCheck"];
  await run(inRepository("node_modules/.bin/tsc"), ...flags, "main.ts");
  assert.equal(await run(process.execPath, "main.js"), "9007199254740993");
  assert.match(await run(process.execPath, "manual.js"), /^I am at \d+.*\d$/m);
});
