// The inspector, in Chromium.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { renameSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";

import { open, openAsAdmin, screenshot, waitForText } from "./harness/browser.js";
import { addComponent, enter, field, pick, shows } from "./harness/inspector.js";
import { startProxy } from "./harness/proxies.js";
import { folder, LEDGER, ORRERY, PAST_DOUBLES, start, TOKEN, until } from "./harness/server.js";

const MARKUP = '<img src=x onerror="alert(1)"><b>&amp;';

test("an admin, under a proxy's prefix", async (t) => {
  const server = await start(t, "serve", LEDGER);
  const player = await server.join({ args: { name: MARKUP } });
  const [avatar] = player.owned();
  const admin = await server.admin();
  const page = await openAsAdmin(t, (await startProxy(t, server, { prefix: "/games/one" })).url);
  assert.doesNotMatch(page.url(), /token/);

  await t.test("edits a field, and a player sees it", async () => {
    await pick(page, "Owner, !Flag");
    await enter(page, "Account.amount", String(PAST_DOUBLES));
    await until(() => avatar.get("Account").amount === PAST_DOUBLES);
    await player.send("deposit", { amount: PAST_DOUBLES + 2n, text: MARKUP });
    await shows(page, "Account.amount", String(PAST_DOUBLES + 2n));
    await addComponent(page, "Flag");
    await until(() => avatar.has("Flag"));
    await waitForText(page, "#query-note", "0 matches");
  });

  await t.test("edits every kind of value", async () => {
    const typed = {
      who: ["entity", "#1", 1],
      sums: ["i64[]", "3, -9007199254740993", [3n, -PAST_DOUBLES]],
      place: ["f32[2]", "[.5 -2e3]", [0.5, -2000]],
      tags: ["string[]", '["a, b", ""]', ["a, b", ""]],
      raw: ["bytes", "ab CD", Uint8Array.of(0xab, 0xcd)],
    };
    const column = (i) =>
      Object.fromEntries(Object.entries(typed).map(([name, row]) => [name, row[i]]));
    await admin.edit(["define", "Bag", { ...column(0), on: "bool" }], ["set", avatar.id, "Bag"]);
    for (const [name, text] of Object.entries(column(1))) {
      await enter(page, `Bag.${name}`, text);
    }
    await field(page, "Bag.on").click();
    await until(() => avatar.get("Bag")?.on);
    assert.deepEqual(avatar.get("Bag"), { ...column(2), on: true });
  });

  await t.test("is told what is wrong with a value or a query", async () => {
    await enter(page, "Position.x", "1,5");
    await waitForText(page, "#entity .error", "expected a number");
    await enter(page, "Account.deposits", "-1");
    await waitForText(page, "#entity .error", /^expected u32/);
    await field(page, "Query").fill("Positon");
    await waitForText(page, "#query-note", 'did you mean "Position"');
    await screenshot(page, "inspector-errors");
  });

  await t.test("sees what players wrote as text", async () => {
    await page.getByRole("tab", { name: "Events" }).click();
    await waitForText(page, "#events", "<b>&amp;");
    await waitForText(page, "#entity h3", MARKUP);
    assert.equal(await page.locator("b, img[src=x]").count(), 0);
  });

  await t.test("follows relations both ways", async () => {
    const [{ id }] = await admin.query("Secret");
    await admin.edit(["relate", avatar.id, "ChildOf", id]);
    await pick(page, `(ChildOf, ${id})`);
    await page
      .locator("#entity")
      .getByRole("button", { name: `drifter #${id}` })
      .click();
    await shows(page, "Secret.word", "swordfish");
    await page.locator("#entity .link", { hasText: `#${avatar.id}` }).click();
    await shows(page, "Name.name", MARKUP);
  });

  await t.test("sends an admin command from its form", async () => {
    const output = "#commands > :last-child output";
    await enter(page, "admin whisper.word", "");
    await waitForText(page, output, "speak up");
    await enter(page, "admin whisper.word", "swordfish");
    await waitForText(page, output, /^done: "?swordfish/);
    await screenshot(page, "admin-command");
  });

  await t.test("sends a command from its form", async () => {
    await enter(page, "deposit.text", "forged");
    await waitForText(page, "#commands > :first-child output", "that is forged");
    await field(page, "deposit.text").fill("");
    await enter(page, "deposit.amount", String(PAST_DOUBLES));
    await waitForText(page, "#commands > :first-child output", "done: 1");
    await until(() =>
      player.replica.with("Account").some((e) => e.get("Account").amount === PAST_DOUBLES),
    );
  });

  await t.test("sees times and clients, pauses and steps", async () => {
    await waitForText(page, "#systems li", /move.*\d [nµm]s/);
    await waitForText(page, "#bandwidth output", /[1-9].*B\/s/);
    await page.getByRole("tab", { name: "Clients" }).click();
    await waitForText(page, "#clients tr", /player 1connected[1-9]/);
    await page.getByRole("button", { name: "Pause" }).click();
    await waitForText(page, "#pause", "Resume");
    const { tick } = await admin.control("status");
    await page.getByRole("button", { name: "Step" }).click();
    await waitForText(page, "#tick", new RegExp(`^${(tick + 1).toLocaleString("en")}$`));
  });

  await t.test("goes to another world", async () => {
    await admin.control("create", { world: "second" });
    await page.getByRole("tab", { name: "Worlds" }).click();
    await page.getByRole("button", { name: "second" }).click();
    await waitForText(page, "#place", "second");
  });
});

test("a field takes a value as the tools print it", async (t) => {
  const server = await start(t, "serve", "blank");
  const admin = await server.admin();
  const { $a } = await admin.edit(
    ["define", "Odd", { wide: "u64", fine: "f32[]", raw: "bytes" }],
    ["spawn", "$a", { Odd: {} }],
  );
  const page = await openAsAdmin(t, server.url);
  const odd = () => admin.replica.get($a).get("Odd");
  await pick(page, "Odd");
  await enter(page, "Odd.wide", `"${PAST_DOUBLES}"`);
  await until(() => odd().wide === PAST_DOUBLES);
  await enter(page, "Odd.fine", '["NaN", 0.5, -Infinity]');
  await until(() => odd().fine.length > 0);
  assert.deepEqual(odd().fine, [NaN, 0.5, -Infinity]);
  await enter(page, "Odd.raw", '"AAEC/w=="');
  await until(() => odd().raw.length > 0);
  assert.deepEqual([...odd().raw], [0, 1, 2, 255]);
});

test("the query box finds what the server finds", async (t) => {
  const server = await start(t, "serve", "blank");
  const admin = await server.admin();
  await admin.edit(
    ...["A", "B", "Sun", "parent"].map((name) => ["define", name, {}]),
    ["set", 1, "Sun"],
    ["spawn", "$a", { A: {}, parent: {} }],
    ["spawn", "$b", { B: {}, ChildOf: [["$a", {}]] }],
    ["spawn", "$c", { A: {}, B: {}, ChildOf: [["$b", {}]] }],
  );
  const page = await openAsAdmin(t, server.url);
  const listed = async () => (await page.locator("#matches .dim").allInnerTexts()).sort().join();
  for (const query of [
    "A | const B",
    "parent A",
    "B, !parent A",
    "A, singleton Sun",
    "A, !singleton Sun",
    "each (ChildOf, *)",
    "parent | Sun",
    "parent, ?B",
  ]) {
    const ids = (await admin.query(query)).map(({ id }) => `#${id}`);
    await field(page, "Query").fill(query);
    assert.equal(await listed(), ids.sort().join(), query);
  }
  for (const [query, note] of [
    ["A | !B", "no modifier"],
    ["A |", "expected Name"],
  ]) {
    await field(page, "Query").fill(query);
    await waitForText(page, "#query-note", note);
  }
});

test("a world that is down says why, as text", async (t) => {
  const data = join(folder(t), MARKUP);
  const server = await start(t, "serve", LEDGER, "--data", data);
  await (await server.admin()).control("create", { world: "side" });
  const page = await openAsAdmin(t, server.url);
  await page.getByRole("tab", { name: "Worlds" }).click();
  renameSync(join(data, "side"), join(data, "away"));
  await waitForText(page, "#worlds .down", /^down: .*<img src=x/);
  renameSync(join(data, "away"), join(data, "side"));
  await until(async () => (await page.locator("#worlds .down").count()) === 0);
});

test("without the token it shows what a player may see, and it survives a restart", async (t) => {
  const server = await start(t, "serve", LEDGER);
  const page = await open(t, server.url);
  await pick(page, '"drift"');
  await shows(page, "Name.name", "drifter");
  assert.equal(await field(page, "Name.name").isEditable(), false);
  assert.doesNotMatch(await page.locator("body").innerText(), /Secret|Velocity|Pause|Destroy/);

  await server.stop();
  await waitForText(page, "#banner", "Reconnecting");
  await server.start();
  await waitForText(page, "#status", "player 1");

  for (const [token, selector, text] of [
    ["wrong", "#banner", "not this server's"],
    [TOKEN, "#components", "Secret"],
  ]) {
    await page.getByRole("button", { name: "Token…" }).click();
    await enter(page, "Token", token);
    await waitForText(page, selector, text);
  }
});

test("the map selects what is clicked, wherever it has been dragged and zoomed to", async (t) => {
  const server = await start(t, "serve", "--paused", "--set", "entities=20000");
  const admin = await server.admin();
  const corner = (name, at) => [
    "spawn",
    `$${name}`,
    { Name: { name }, Position: { x: at, y: at } },
  ];
  await admin.edit(corner("first", -9000), corner("middle", -2000), corner("last", 5000));
  const page = await openAsAdmin(t, server.url);
  await waitForText(page, "#count", "20,003");
  const countDots = () =>
    page.$eval("#shapes", (canvas) => {
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      let count = 0;
      for (let i = 3; i < data.length; i += 4) {
        count += data[i] === 255;
      }
      return count;
    });
  await until(async () => (await countDots()) > 5000);
  const { x, y, width, height } = await page.locator("#shapes").boundingBox();
  const [middleX, middleY] = [x + width / 2, y + height / 2];

  await page.mouse.move(middleX, middleY);
  await page.mouse.down();
  await page.mouse.move(middleX - 150, middleY + 60);
  await page.mouse.up();
  await page.mouse.wheel(0, -1500);
  await until(async () => (await countDots()) < 2000);
  await page.mouse.click(middleX - 150, middleY + 60);
  await waitForText(page, "#entity h3", "middle");
});

test("a replay is scrubbed backwards", async (t) => {
  const file = `${folder(t)}/run.replay`;
  execFileSync(ORRERY, ["run", LEDGER, "--ticks", "900", "--record", file]);
  const server = await start(t, "replay", file, "--tick", 800, "--paused");
  const page = await openAsAdmin(t, server.url);
  await pick(page, "Position");
  await shows(page, "Position.x", "800");

  const { x, y, width, height } = await field(page, "Timeline").boundingBox();
  await page.mouse.move(x + width * 0.88, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(x + width * 0.25, y + height / 2, { steps: 8 });
  await page.mouse.up();
  const tick = await field(page, "Timeline").inputValue();
  assert(tick > 150 && tick < 300, tick);
  await shows(page, "Position.x", tick); // it drifts one unit a tick
  await screenshot(page, "inspector-replay");
  assert.equal(await field(page, "Position.x").isEditable(), false);
});

test("a JWT shows what its player or spectator sees", async (t) => {
  const signed = ["--jwt-secret-file", `${folder(t, { secret: "long enough ".repeat(4) })}/secret`];
  const mint = (role) =>
    String(execFileSync(ORRERY, ["token", ...signed, "--sub", role, "--role", role])).trim();
  const server = await start(t, "serve", LEDGER, ...signed);
  const page = await open(t, server.url);
  await waitForText(page, "#banner", /Disconnected.*token/);
  for (const [role, status] of [
    ["player", "player 1"],
    ["spectator", "spectator"],
  ]) {
    await page.getByRole("button", { name: "Token…" }).click();
    await enter(page, "Token", mint(role));
    await waitForText(page, "#status", status);
    await pick(page, '"drift"');
    assert.equal(await field(page, "Name.name").isEditable(), false);
    assert.doesNotMatch(await page.locator("body").innerText(), /Secret|Pause|replay/);
    await page.getByRole("button", { name: "Sign out" }).click();
    await waitForText(page, "#banner", "Disconnected");
  }
});
