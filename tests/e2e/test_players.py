"""A game and an admin can list, find, change, kick and forget players."""

import json
import time
from pathlib import Path

import jwt
import pytest

from harness.programs import complaint, orrery, run

SECRET = "a secret that is long enough for HS256"
GAME = """
local game = require "orrery"
local Purse = game.component("Purse", { gold = "u64", note = "string" }, { replicate = "none" })
game.component("Banned")
game.component("Likes", {}, { relation = true })

game.on_join({ name = "string", stays = { "bool", default = true } }, function(world, client, args)
  client.name, client.visits = args.name, (client.visits or 0) + 1
  if not world:has(client, Purse) then world:set(client, Purse, { gold = 10 }) end
  if args.stays then client:remember() end
end)
game.on_leave(function(_, client) if client.visits > 1 then client:remember() end end)

local function ids(clients)
  for i, client in ipairs(clients) do clients[i] = client.id end
  return clients
end

game.command("list", { after = "u32", count = { "u32", default = 100 } }, function(world, _, args)
  return ids(world:remembered_clients(args.after, args.count))
end)
game.command("find", { sub = "string" }, function(world, _, args)
  local found = world:client_by_sub(args.sub)
  return found and { found.id, found.name, found.present }
end)
game.command("forget", { id = "u32", regret = "bool" }, function(world, _, args)
  world:forget(world:client(args.id))
  if args.regret then game.reject("on second thoughts") end
end)
game.command("read", { key = "string" }, function(world, client, args)
  local value = client[args.key]
  return { math.type(value) or type(value), value or false, world:get(client, Purse).gold }
end)
game.command("scribble", {}, function(_, client) client["\\xff"], client.raw = 1, "\\xfe\\0" end)
"""
ADA, BOB = {"client": 1}, {"sub": "bob"}


class Club:
    """Ada (1) is away, Bob (2) is present, and 765 (3) is present and will not be remembered."""

    def __init__(self, serve):
        self.serve = serve
        self.start()
        self.leave(self.join("ada"))
        self.bob = self.join("bob")
        self.visitor = self.join("765", stays=False)

    def start(self):
        self.server = self.serve("club.lua", "--jwt-secret-file", "secret", "--data", "data")
        self.admin = self.server.admin()

    def join(self, sub, **args):
        token = jwt.encode({"sub": sub, "exp": int(time.time()) + 600}, SECRET)
        return self.server.join(token=token, args={"name": sub.title(), **args})

    def leave(self, player):
        player.leave()
        self.pass_a_tick()

    def pass_a_tick(self):
        self.admin.await_tick(self.admin.catch_up().tick + 1)

    def ids(self, **asked):
        return [each["client"] for each in self.admin.control("players", **asked)["players"]]

    def player(self, reference):
        (found,) = self.admin.control("players", player=reference)["players"]
        return found

    def ask(self, command, **args):
        return self.bob.result("cmd", name=command, args=args)

    def ctl(self, *arguments, exits=0):
        url = f"tcp://127.0.0.1:{self.server.port}"
        done = run("orreryctl", *arguments, "--url", url, exits=(exits,))
        return done.stderr if exits else done.stdout


@pytest.fixture
def club(serve):
    Path("secret").write_text(SECRET)
    Path("club.lua").write_text(GAME)
    return Club(serve)


def test_a_game_lists_the_remembered_and_finds_anyone_by_sub(club):
    assert club.ask("list") == [1, 2]
    assert club.ask("list", after=1) == [2]
    assert club.ask("list", count=1) == [1]
    assert club.ask("find", sub="ada") == [1, "Ada", False]
    assert club.ask("find", sub="765") == [3, "765", True]
    club.leave(club.visitor)
    assert [club.ask("find", sub=sub) for sub in ("765", "Ada", "")] == [None] * 3


def test_a_game_forgets_a_player_unless_the_command_is_rejected(club):
    club.bob.refusal("cmd", "second thoughts", name="forget", args={"id": 1, "regret": True})
    assert club.ask("find", sub="ada") == [1, "Ada", False]
    club.ask("forget", id=1)
    assert (club.ask("list"), club.ask("find", sub="ada")) == ([2], None)
    assert club.join("ada").welcome["client"] == 4


def test_an_admin_sees_all_that_is_kept_on_a_player(club):
    ada = club.player({"sub": "ada"})
    assert ada.pop("claims")["sub"] == "ada" and ada.pop("entity") > 1
    assert ada == {
        "client": 1,
        "sub": "ada",
        "present": False,
        "remembered": True,
        "data": {"name": "Ada", "visits": 1},
        "components": {"Purse": {"gold": 10, "note": ""}},
    }
    club.ask("scribble")
    assert club.player(BOB)["data"] == {"name": "Bob", "raw": b"\xfe\0", "visits": 1, "?": 1}
    assert club.bob.refusal("control", do="players") == "forbidden"


def test_the_list_is_filtered_and_paged(club):
    club.admin.edit(["set", BOB, "Banned"], ["data", ADA, {"speed": 2.0}])
    assert club.ids() == club.ids(q=" ") == club.ids(q="Purse") == [1, 2, 3]
    assert club.ids(present=True) == [2, 3]
    assert club.ids(q="Purse, !Banned") == [1, 3]
    assert club.ids(where={"name": "Bob", "visits": 1}) == [2]
    assert club.ids(where={"speed": 2}) == [1]
    assert club.ids(where={"speed": None}, q="!Banned") == [3]
    assert club.ids(player=ADA, present=True) == []
    page = club.admin.control("players", limit=2)
    assert (page["total"], page["next"]) == (3, 2)
    assert "next" not in club.admin.control("players", after=2, limit=1)
    assert club.ids(after=2) == [3]


def test_a_page_ends_early_when_it_is_large(club):
    for player in ADA, BOB:
        club.admin.edit(["data", player, {"essay": "x" * 600_000}])
    assert club.ids() == [1, 2]
    assert [line.split()[0] for line in club.ctl("players").splitlines()] == ["1", "2", "3"]


def test_wrong_options_are_named(club):
    for naming, asked in {
        'did you mean "Purse"': {"q": "Purze"},
        '"q" must be': {"q": "Purse\0"},
        '"limit" must be': {"limit": 0},
        '"after" must be': {"after": 2**32},
        '"present" must be': {"present": 1},
        '"where" must be': {"where": "name"},
        "expected a player": {"player": 1},
    }.items():
        assert club.admin.refusal("control", naming, do="players", **asked) == "bad_args"
    for player in {"client": 9}, {"client": 2**32 + 1}, {"sub": "ada\0"}, {"sub": "a" * 999}:
        code = club.admin.refusal("control", "no player", do="players", player=player)
        assert code == "no_entity"
    assert club.admin.control("status")["errors"] == 0


def test_the_game_reads_what_an_admin_wrote(club):
    values = {"a": 2**62, "b": 2.0, "c": "é", "d": True, "name": None}
    club.admin.edit(
        ["data", BOB, {"first": 1}], ["data", BOB, values], ["set", BOB, "Purse", {"gold": 99}]
    )
    assert {key: club.ask("read", key=key) for key in ("first", *values)} == {
        "first": ["integer", 1, 99],
        "a": ["integer", 2**62, 99],
        "b": ["float", 2.0, 99],
        "c": ["string", "é", 99],
        "d": ["boolean", True, 99],
        "name": ["nil", False, 99],
    }
    club.admin.edit(["relate", BOB, "Likes", ADA], ["remove", BOB, "Purse"])
    assert club.player(BOB)["components"] == {"Likes": [[club.player(ADA)["entity"], {}]]}


def test_a_wrong_edit_of_a_player_changes_nothing(club):
    before = club.admin.control("players")
    for naming, wrong in {
        "bag: expected text": ["data", BOB, {"bag": [1]}],
        "big: expected text": ["data", BOB, {"big": 2**63}],
        "no NUL": ["data", BOB, {"a\0b": 1}],
        "at most 256 keys": ["data", BOB, {str(i): i for i in range(257)}],
        "expected a player": ["kick", 2],
        "not present": ["kick", ADA],
        "a reason as text": ["kick", BOB, 5],
        'use "kick" or "forget"': ["destroy", BOB],
        'changed with "data"': ["remove", BOB, "ClientData"],
        "no player with the sub": ["forget", {"sub": "eve"}],
        "there is no entity": ["destroy", club.player(BOB)["entity"]],
    }.items():
        earlier = ["data", BOB, {"name": "Rob"}], ["kick", BOB], ["forget", {"client": 3}]
        club.admin.bad_edit(*earlier, ["forget", ADA], wrong, naming=naming)
    club.pass_a_tick()
    assert club.admin.control("players") == before
    assert club.ask("read", key="name")[1] == "Bob"
    club.admin.edit(["data", BOB, {"a": "x" * 600_000}])
    club.admin.bad_edit(["data", BOB, {"b": "x" * 600_000}], naming="at most 1 MiB")


def test_one_who_is_kicked_is_told_why_and_is_still_remembered(club):
    club.admin.control("pause")
    club.admin.edit(["kick", BOB, "too loud"])
    assert club.ids(present=True) == [2, 3]
    club.admin.control("resume")
    assert club.bob.fatal_error()["message"] == "kicked: too loud"
    assert club.ids(present=True) == [3]
    assert club.join("bob").welcome["client"] == 2


def test_one_who_is_forgotten_comes_back_new_whatever_on_leave_does(club):
    again = club.join("ada")  # On a second visit, on_leave asks to remember her.
    club.admin.edit(["forget", ADA])
    assert again.fatal_error()["message"] == "kicked: forgotten by an admin"
    assert club.ids() == [2, 3]
    assert club.join("ada").welcome["client"] == 4
    assert club.player({"sub": "ada"})["data"]["visits"] == 1


def test_the_changes_outlast_a_crash_and_replay(club, replay):
    club.admin.control("save")
    before = club.admin.ack("edit", ops=[["data", BOB, {"gold": 1}]])["tick"]
    club.pass_a_tick()
    club.admin.edit(["data", BOB, {"gold": 2}], ["kick", BOB], ["forget", ADA])
    club.bob.fatal_error()
    players = club.admin.control("players")
    assert [player["client"] for player in players["players"]] == [2, 3]
    club.server.kill()
    orrery("verify", "data", "--game", "club.lua")
    lines = orrery("dump", "data", "--game", "club.lua", "--players").splitlines()
    assert [json.loads(line) for line in lines] == players["players"]

    watcher = replay("data", "--game", "club.lua", "--paused", "--tick", before).admin()
    old = watcher.control("players")["players"]
    assert [(player["sub"], player["data"].get("gold")) for player in old] == [
        ("ada", None),
        ("bob", 1),
        ("765", None),
    ]
    assert watcher.bad_edit(["forget", ADA]) == "forbidden"
    club.start()
    assert club.admin.control("players") == players


def test_a_recording_has_no_players_without_its_game(serve, replay):
    server = serve("swarm", "--set", "entities=1", "--record", "swarm.orr")
    admin = server.admin()
    server.join().await_tick(admin.tick + 3)
    admin.bad_edit(["data", ADA, {"gold": 1}], naming="only a Lua game")
    server.stop()
    replay("swarm.orr").admin().refusal("control", "only what a spectator saw", do="players")
    assert "exact state" in complaint(1, "dump", "swarm.orr", "--players", "--spectator")


def test_orreryctl_lists_and_shows(club):
    assert club.ctl("players").splitlines() == [
        '1      away      "ada"  {name: "Ada", visits: 1}  Purse {gold: 10, note: ""}',
        '2      present   "bob"  {name: "Bob", visits: 1}  Purse {gold: 10, note: ""}',
        '3      visiting  "765"  {name: "765", visits: 1}  Purse {gold: 10, note: ""}',
    ]

    def listed(*flags):
        lines = club.ctl("players", "--json", *flags).splitlines()
        return [json.loads(line)["client"] for line in lines]

    assert listed("--present", "--limit", 1) == listed("Purse", "--where", "name=Bob") == [2]
    assert listed("--where", 'name="765"') == [3]
    assert club.ctl("player", "ada").splitlines()[:4] == [
        'client 1, sub "ada", away',
        '  name = "Ada"',
        "  visits = 1",
        '  Purse = {gold: 10, note: ""}',
    ]
    assert json.loads(club.ctl("player", "sub:765", "--json")) == club.player({"client": 3})
    assert "no player with the client id 765" in club.ctl("player", 765, exits=1)


def test_orreryctl_changes_kicks_and_forgets(club):
    purse = f"Purse.gold={2**64 - 1}", "Purse.note=hi"
    club.ctl("player", 1, "name=A \033[2J", "visits=null", *purse)
    ada = club.player(ADA)
    assert ada["data"] == {"name": "A \033[2J"}
    assert ada["components"]["Purse"] == {"gold": 2**64 - 1, "note": "hi"}
    assert "\033" not in club.ctl("players") + club.ctl("player", 1)
    assert "expected KEY=VALUE" in club.ctl("player", 1, "name", exits=2)
    assert "a client id" in club.ctl("kick", 0, exits=2)
    assert club.ctl("kick", "bob", "too loud").startswith("kicked at tick")
    assert club.bob.fatal_error()["message"] == "kicked: too loud"
    assert club.ctl("forget", "ada").startswith("forgotten at tick")
    assert club.ids() == [2, 3]
