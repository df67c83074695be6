// No text that a player or an admin chooses can end another's client.
import assert from "node:assert/strict";
import { join } from "node:path";
import test from "node:test";

import { folder, start, until } from "./harness/server.js";

const NAMES = [
  "__proto__",
  "constructor",
  "toString",
  "then",
  ":colon",
  "",
  "7",
  "\0",
  "\ufeffBOM",
];

const GAME = `
local game = require "orrery"
local function board(world)
  local scores = {}
  for _, client in ipairs(world:clients()) do scores[client.name] = { id = client.id } end
  return scores
end
game.on_join({ name = "string" }, function(world, client, args) client.name = args.name end)
game.command("board", function(world) return { board(world) } end)
game.command("finish", function(world) world:finish(board(world)) end)
`;

const serve = (t) => start(t, "serve", join(folder(t, { "board.lua": GAME }), "board.lua"));

test("a result that is keyed by players' names arrives whole", async (t) => {
  const server = await serve(t);
  const players = await Promise.all(NAMES.map((name) => server.join({ args: { name } })));
  const expected = Object.fromEntries(NAMES.map((name, i) => [name, { id: players[i].id }]));
  assert.deepEqual(await players[1].send("board"), [expected]);

  const results = [];
  players.forEach((player) => player.on("finished", (result) => results.push(result)));
  await players[0].send("finish");
  await until(() => results.length === players.length);
  results.forEach((result) => assert.deepEqual(result, expected));
  assert.equal({}.id, undefined);
});

test("a component and its fields may have any name that the server takes", async (t) => {
  const server = await serve(t);
  const [player, admin] = [await server.join(), await server.admin()];
  for (const [name, type, value] of [
    ["__proto__", "f32", 1.5],
    ["constructor", "string", "text"],
  ]) {
    const fields = { ["__proto__"]: value };
    const { $a } = await admin.edit(
      ["define", name, { ["__proto__"]: type }],
      ["spawn", "$a", { [name]: fields }],
    );
    assert.deepEqual(await player.query(name), [{ id: $a, components: { [name]: fields } }]);
    assert.deepEqual(player.replica.get($a).components(), { [name]: fields });
    assert.deepEqual(player.interpolate(name).get({ id: $a }), fields);
  }
});
