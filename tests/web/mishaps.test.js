// The inspector under slips of the hand, with only a keyboard, on a phone, and through outages.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import test from "node:test";

import { open, openAsAdmin, screenshot, waitForText } from "./harness/browser.js";
import {
  addComponent,
  button,
  confirm,
  enter,
  field,
  pick,
  saved,
  shows,
} from "./harness/inspector.js";
import { folder, ORRERY, start, until } from "./harness/server.js";

const GAME = `
local game = require "orrery"
game.enum("Mood", { "calm", "cross" })
game.component("Position", { x = "f32", y = "f32" }, { spatial = true })
game.component("Mind", { mood = "Mood", fear = "u8" })
game.component("A")
game.component("B")
game.component("Poked")
game.relation("Likes", { much = "u8", since = "u8" })
local Chime = game.event("Chime", { at = "u32" })
game.on_start(function(world)
  local hero = world:spawn { Name = { name = "hero" }, Position = {}, Mind = { fear = 3 }, A = {}, B = {} }
  for i = 1, 120 do world:spawn { Position = { x = 100 + i, y = 0 } } end
  world:relate(hero, "Likes", world:spawn { Name = { name = "west" }, Position = { x = -220 } })
end)
game.command("quit", function(_, client) client:redirect { world = "main" } end)
game.command("poke", function(world) world:spawn { Poked = {} } end)
game.system("chime", function(world)
  if world.tick % 10 == 0 then world:emit(Chime, { at = world.tick }) end
end)
`;

const gameFile = (t) => join(folder(t, { "game.lua": GAME }), "game.lua");
const focusOf = (page) => page.locator(":focus").evaluate((each) => each.ariaLabel ?? each.id);

/** The page's requests are carried out in order, so a step that shows comes after all before it. */
async function settle(page, admin) {
  const { tick } = await admin.control("status");
  await page.locator("#step").evaluate((step) => step.click());
  await until(() => admin.replica.tick > tick);
}

test("an admin's edits", async (t) => {
  const server = await start(t, "serve", gameFile(t), "--paused");
  const admin = await server.admin();
  const [hero] = admin.replica.with("Mind");
  const page = await openAsAdmin(t, server.url);
  const { keyboard } = page;
  await pick(page, '"hero"');

  await t.test("are marked until Enter applies them all", async () => {
    for (const label of ["Likes.much", "Likes.since", "Position.x"]) {
      await field(page, label).fill("5");
    }
    await keyboard.press("Tab");
    await keyboard.type("6");
    assert.equal(await page.locator("#entity .unsaved").count(), 4);
    await screenshot(page, "inspector-unsaved");
    await keyboard.press("Enter");
    await saved(page);
    await settle(page, admin);
    assert.deepEqual(hero.get("Position"), { x: 5, y: 6 });
    assert.deepEqual(hero.get("Likes")[0][1], { much: 5, since: 5 });
  });

  await t.test("leave the focus in a field, which goes on showing the server's value", async () => {
    assert.equal(await focusOf(page), "Position.y");
    await admin.edit(["set", hero.id, "Position", { y: 0 }]);
    await shows(page, "Position.y", "0");
  });

  await t.test("outlast changes to the entity and the schema while they are typed", async () => {
    await field(page, "Position.x").focus();
    await keyboard.type("41");
    await admin.edit(["define", "C", {}], ["set", hero.id, "C"], ["remove", hero.id, "Position"]);
    await waitForText(page, "#entity h3", /^C$/);
    await keyboard.type("2.5");
    await keyboard.press("Enter");
    await until(() => hero.get("Position")?.x === 412.5);
    await keyboard.press("Escape");
    const { tick } = admin.replica;
    await keyboard.type(". ");
    await settle(page, admin);
    const status = await admin.control("status");
    assert.deepEqual([status.tick, status.paused], [tick + 1, true]);
  });

  await t.test("are not made by an arrow key, nor twice by a double click", async () => {
    await field(page, "Add a component").press("ArrowDown");
    await field(page, "Mind.mood").press("ArrowDown");
    await button(page, "Remove A").dblclick({ delay: 150 });
    await settle(page, admin);
    assert.deepEqual(Object.keys(hero.components()).sort(), [
      "B",
      "C",
      "Likes",
      "Mind",
      "Name",
      "Position",
    ]);
    assert.equal(hero.get("Mind").mood, "calm");
    await field(page, "Mind.mood").press("Enter");
    await until(() => hero.get("Mind").mood === "cross");
    await saved(page);
  });

  await t.test("are undone, the latest first", async () => {
    const before = hero.components();
    for (const [change, shown] of [
      [() => enter(page, "Mind.fear", "9"), "Set Mind.fear"],
      [() => button(page, "Remove Mind").click(), "Remove Mind"],
      [() => page.getByRole("button", { name: "Remove Likes" }).click(), "Remove Likes"],
      [() => addComponent(page, "Poked"), "Add Poked"],
    ]) {
      await change();
      await page.locator(`#undo[title^="${shown}"]`).waitFor();
      await field(page, "Map").focus();
    }
    await button(page, "Undo").click();
    for (let i = 0; i < 3; i++) {
      await keyboard.press("Control+z");
    }
    await settle(page, admin);
    assert.deepEqual(hero.components(), before);
  });

  await t.test("reach a disabled entity, which is listed and counted", async () => {
    await button(page, "Disable").click();
    await waitForText(page, "#count", `${(await admin.control("status")).entities} (1 disabled)`);
    await field(page, "Query").fill("");
    await page.locator("#matches button").first().click();
    await page.locator("#disabled button", { hasText: "hero" }).click();
    await shows(page, "Mind.fear", "3");
    await enter(page, "Mind.fear", "4");
    await screenshot(page, "inspector-disabled");
    await button(page, "Enable").click();
    await until(() => admin.replica.get(hero.id)?.get("Mind").fear === 4);
  });

  await t.test("destroy only after a question", async () => {
    await waitForText(page, "#entity button", "Disable");
    await button(page, "Destroy").dblclick();
    await settle(page, admin);
    assert(admin.replica.get(hero.id));
    await keyboard.press("Escape");
    await button(page, "Destroy").click();
    await confirm(page);
    await until(() => !admin.replica.get(hero.id));
  });
});

test("the keyboard alone", async (t) => {
  const server = await start(t, "serve", gameFile(t), "--paused");
  const page = await openAsAdmin(t, server.url);
  const press = async (...keys) => {
    for (const key of keys) {
      await page.keyboard.press(key);
    }
  };
  // The next frame brings a new selection into view, which would undo any keys before it.
  const showSelection = () =>
    page.evaluate(() => new Promise((resolve) => requestAnimationFrame(resolve)));
  await waitForText(page, "#count", "122");
  await screenshot(page, "inspector-keys");

  await t.test("pans and zooms the map, and selects in its middle", async () => {
    await until(async () => {
      await press("Enter");
      return (await page.locator("#entity h3").allInnerTexts()).includes("hero");
    });
    await showSelection();
    await press(...Array(5).fill("ArrowLeft"), "Enter");
    await waitForText(page, "#entity h3", "west");
    await showSelection();
    await press(
      ...Array(5).fill("ArrowRight"),
      "+",
      "+",
      "+",
      ...Array(5).fill("ArrowLeft"),
      "Enter",
    );
    await waitForText(page, "#entity h3", "hero");
  });

  await t.test("goes from a row to its fields in a few keys", async () => {
    await press("/", "Tab", "ArrowDown", "Enter");
    assert.equal(await focusOf(page), "entity");
    await press("Tab", "Tab", "Tab", "Tab");
    assert.equal(await focusOf(page), "Name.name");
    await press("Escape", "/", "Tab", "Tab");
    assert.equal(await focusOf(page), "color-by");
  });

  await t.test("resumes with Space after a click on Step", async () => {
    await button(page, "Step").click();
    await waitForText(page, "#tick", /^1$/);
    await press(" ");
    await waitForText(page, "#pause", "Pause");
  });

  await t.test("is given an example of a query that works", async () => {
    await field(page, "Query").fill(await field(page, "Query").getAttribute("placeholder"));
    await waitForText(page, "#query-note", /\d matches/);
  });
});

test("a second world", async (t) => {
  const server = await start(t, "serve", gameFile(t));
  const admin = await server.admin();
  await admin.control("create", { world: "second" });
  const second = await server.admin({ world: "second" });
  const page = await openAsAdmin(t, server.url);
  await page.getByRole("tab", { name: "Worlds" }).click();
  await button(page, "second").click();
  await waitForText(page, "#place", "second");
  const send = async (name) => {
    const form = page.locator("#commands details", { hasText: name });
    await form.evaluate((details) => (details.open = true));
    await button(page, `Send ${name}`).click();
    await form.locator("output", { hasText: /^(?!waiting)./ }).waitFor();
  };

  await t.test("gets the commands, though the game has sent their sender away", async () => {
    await send("quit");
    await waitForText(page, "#commands h2", "as a new player");
    await send("poke");
    await until(() => second.replica.with("Poked").length === 1);
    assert.deepEqual(await admin.query("Poked"), []);
  });

  await t.test("leads back to the first once it is closed", async () => {
    await admin.control("close", { world: "second" });
    await button(page, "Open main").click();
    await waitForText(page, "#place", "main");
  });
});

test("a replay forgets events that lie ahead, and says where it ends", async (t) => {
  const file = `${folder(t)}/run.replay`;
  execFileSync(ORRERY, ["run", gameFile(t), "--ticks", "30", "--record", file]);
  const server = await start(t, "replay", file, "--paused");
  const page = await openAsAdmin(t, server.url);
  await page.getByRole("tab", { name: "Events" }).click();
  await field(page, "Timeline").waitFor();
  await (await server.admin()).control("step", { n: 30 });
  await waitForText(page, "#events", "at: 30");
  await button(page, "Step").click();
  await waitForText(page, "#notice", "end of the replay");
  await field(page, "Timeline").fill("15");
  await waitForText(page, "#events", /^10Chime{at: 10}$/);
});

test("on a phone, through a restart that changes the admin's token", async (t) => {
  const server = await start(t, "serve", gameFile(t), "--paused");
  const world = "w".repeat(64);
  await (await server.admin()).control("create", { world });
  const address = `${server.url}#world=${world}&token=${encodeURIComponent(server.token)}`;
  const page = await open(t, address, { width: 390, height: 720 });
  const isInSight = async (selector) => {
    const { y, height } = await page.locator(selector).first().boundingBox();
    return y >= 0 && y + height <= 720;
  };
  await page.locator("#transport").waitFor();
  await pick(page, '"hero"');
  await waitForText(page, "#entity h3", "hero");
  assert(await isInSight("#entity h3"));
  await screenshot(page, "inspector-phone");
  assert.equal(await page.locator("html").evaluate((html) => html.scrollWidth), 390);
  const unfit = await page
    .locator("button:visible")
    .evaluateAll((buttons) =>
      buttons
        .filter(
          (each) =>
            Math.min(each.offsetWidth, each.offsetHeight) < 44 ||
            globalThis.getComputedStyle(each).opacity === "0",
        )
        .map((each) => each.outerHTML),
    );
  assert.deepEqual(unfit, []);

  await server.stop();
  await waitForText(page, "#banner", "Reconnecting");
  await enter(page, "Mind.fear", "9");
  await waitForText(page, "#entity .error", "Not sent");
  await button(page, "Remove B").click();
  await waitForText(page, "#notice", "Not sent");
  await page.getByRole("tab", { name: "Events" }).click();
  assert(await isInSight("#banner"));

  server.token = "the token of the second start";
  await server.start();
  await button(page, "Sign in").waitFor();
  await page.reload();
  await button(page, "Sign in").click();
  assert.equal((await (await server.admin()).control("status")).players, 0);
  await enter(page, "Token", server.token);
  await button(page, "Open main").click();
  await waitForText(page, "#status", "admin");
});
