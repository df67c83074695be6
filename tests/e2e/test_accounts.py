"""Accounts follow their players between worlds: in memory, in a folder and in a cluster."""

import json
import time
from pathlib import Path

import jwt
import pytest

from harness import ADMIN_TOKEN
from harness.games import ROOT
from harness.programs import orrery, run, wait_for

WANDERER = ROOT / "tests/games/wanderer.lua"
SECRET = "a secret that is long enough for HS256"
NEW_BAG = {"items": ["wood"], "gold": 0}
FULL_BAG = {"items": ["wood", "sword"], "gold": 5}


class Realm:
    """A server or a cluster, with the worlds main and cave."""

    def __init__(self, server):
        self.server = server
        self.admin = server.admin()
        if "cave" not in self.worlds():
            self.admin.control("create", world="cave")

    def worlds(self):
        return {status["world"] for status in self.admin.control("worlds")}

    def greet(self, sub, world="main", **hello):
        token = jwt.encode({"sub": sub, "exp": int(time.time()) + 600}, SECRET)
        return self.server.greet(token=token, world=world, **{"features": ["types"], **hello})

    def join(self, sub, world="main", **hello):
        return self.greet(sub, world, **hello).await_snapshot()

    def join_rich(self, sub, world="main", **hello):
        player = self.join(sub, world, **hello)
        send(player, "find", item="sword", gold=5)
        return player

    def follow(self, player, sub, **hello):
        player.until(lambda: player.all_of("redirect"))
        return self.join(sub, player.all_of("redirect")[0]["world"], **hello)

    def ctl(self, *words, exits=(0,)):
        port = getattr(self.admin, "node", self.server).port
        where = "--url", f"tcp://127.0.0.1:{port}", "--token", ADMIN_TOKEN
        done = run("orreryctl", *words, *where, exits=exits)
        return done.stdout if done.returncode == 0 else done.stderr

    def export(self, name):
        return json.loads(self.ctl("account", name, "--json"))


@pytest.fixture
def flags():
    Path("secret").write_text(SECRET)
    Path("game.lua").write_text(WANDERER.read_text())
    return "game.lua", "--jwt-secret-file", "secret"


@pytest.fixture
def realm(serve, flags):
    return Realm(serve(*flags))


@pytest.fixture(params=["memory", "folder", "cluster"])
def anywhere(request, serve, start_cluster, flags):
    if request.param == "cluster":
        return Realm(start_cluster(*flags))
    return Realm(serve(*flags, *(["--data", "data"] if request.param == "folder" else [])))


def send(player, command, **args):
    return player.result("cmd", name=command, args=args)


def account_of(player):
    return player.entities[player.avatar]


def test_a_transfer_makes_its_world_and_brings_the_account_and_its_arguments(anywhere):
    ada = anywhere.join_rich("ada", args={"door": 9})
    assert send(ada, "look") == {"world": "main", "kind": "town", "door": 9, "account": "ada"}
    assert ada.refusal("cmd", name="go", args={"to": "never", "regret": True}) == "rejected"
    send(ada, "go", to="crypt-7", kind="crypt", door=2)
    ada = anywhere.follow(ada, "ada", args={"door": "forged"})
    assert account_of(ada)["Bag"] == FULL_BAG and account_of(ada)["Level"] == {"xp": 1}
    there = {"world": "crypt-7", "kind": "crypt", "account": "ada"}
    assert send(ada, "look") == {**there, "door": 2, "from": "main"}
    assert send(anywhere.join("ada", "crypt-7", args={"door": 9}), "look") == {**there, "door": 9}
    wait_for(lambda: anywhere.worlds() == {"main", "cave", "crypt-7"})


def test_a_second_login_replaces_the_first(anywhere):
    first = anywhere.join_rich("ada")
    second = anywhere.join("ada", "cave")
    assert first.fatal_error()["code"] == "replaced"
    third = anywhere.join("ada", "cave")
    assert second.fatal_error()["code"] == "replaced"
    assert account_of(third)["Bag"] == FULL_BAG and account_of(third)["Level"] == {"xp": 2}
    assert anywhere.admin.control("players")["total"] == 0


def test_an_admin_reads_edits_and_erases_an_account_wherever_it_is(anywhere):
    ada = anywhere.join_rich("ada", "cave")
    anywhere.ctl("account", "ada", "Bag.gold=70", "Karma.points=-1")
    ada.until(lambda: account_of(ada)["Bag"]["gold"] == 70)
    parts = {"Bag": {**FULL_BAG, "gold": 70}, "Level": {"xp": 0}, "Karma": {"points": -1}}
    assert anywhere.export("ada") == {"name": "ada", "held_by": "cave", "components": parts}
    ada.leave()
    anywhere.ctl("account", "ada", 'Level={"xp": 8}', "Karma=null")
    parts = {"Bag": parts["Bag"], "Level": {"xp": 8}}
    assert anywhere.export("ada") == {"name": "ada", "components": parts}
    ada = anywhere.join("ada")
    assert account_of(ada)["Level"] == {"xp": 8}
    assert anywhere.ctl("erase", "ada") == "erased\n"
    assert "erased" in ada.fatal_error()["message"]
    assert 'there is no account "ada"' in anywhere.ctl("account", "ada", exits=(1,))
    assert account_of(anywhere.join("ada"))["Bag"] == NEW_BAG


def test_a_finished_or_closed_world_gives_its_accounts_back(anywhere):
    ada, bob = anywhere.join_rich("ada", "cave"), anywhere.join_rich("bob", "cave")
    send(ada, "finish", to="arena")
    assert account_of(anywhere.follow(ada, "ada"))["Bag"] == FULL_BAG
    bob.until(lambda: bob.all_of("finished"))
    assert account_of(anywhere.join("bob"))["Bag"] == FULL_BAG
    send(anywhere.join("ada", "arena"), "find", item="wood", gold=1)
    anywhere.admin.control("close", world="arena")
    assert account_of(anywhere.join("ada"))["Bag"]["gold"] == 6


@pytest.mark.parametrize("encoding", ["plain", "packed"])
@pytest.mark.parametrize("peers", [False, True])
def test_an_account_is_sent_to_its_owner_alone(realm, encoding, peers):
    options = {"encoding": encoding, "args": {"peers": peers}, "features": ["types", "patches"]}
    bob = realm.join("bob", **options)
    ada = realm.join_rich("ada", **options)
    mine = {"Owner": {"client": ada.welcome["client"]}, "Bag": FULL_BAG, "Level": {"xp": 0}}
    assert account_of(ada) == mine and ada.query("Level") == {ada.avatar: mine}
    for other in bob, realm.join("cy", **options):
        bags = [held["Bag"]["gold"] for held in other.catch_up().entities.values() if "Bag" in held]
        assert sorted(bags) == [0, 500] and len(other.query("Bag")) == 2
        assert other.entities.get(ada.avatar) == (None if peers else {"Owner": mine["Owner"]})
    assert realm.admin.query("Bag, Karma")[ada.avatar] == {**mine, "Karma": {"points": 0}}
    realm.admin.edit(["remove", {"account": "ada"}, "Bag"])
    assert "Bag" not in account_of(ada.catch_up())
    entity = ada.avatar
    ada.leave()
    bob.until(lambda: entity not in bob.entities)


def test_a_ban_holds_in_every_world_until_it_is_lifted(realm):
    ada, bob = realm.join_rich("ada", "cave"), realm.join("bob")
    send(bob, "ban", name="ada")
    assert ada.fatal_error()["message"] == "kicked: banned: too loud"
    assert realm.greet("ada").fatal_error()["message"] == "banned: too loud"
    assert realm.export("ada")["ban"] == {"reason": "too loud"}
    realm.ctl("unban", "ada")
    ada = realm.join("ada")
    assert account_of(ada)["Bag"] == FULL_BAG
    realm.ctl("ban", "bob", "spam", "--seconds", 3600)
    assert "spam" in bob.fatal_error()["message"]
    assert realm.export("bob")["ban"]["until"] > time.time()
    ada.post("cmd", name="erase", args={})
    assert "erased" in ada.fatal_error()["message"]


def test_accounts_are_listed_and_their_keepers_are_not(serve, flags):
    realm = Realm(serve(*flags, "--max-worlds", 2))
    for name in "abcdefg":
        realm.join(name).leave()
    realm.join("h", "cave")

    def listed():
        return [json.loads(line) for line in realm.ctl("accounts", "--json").splitlines()]

    held = {"name": "h", "held_by": "cave"}
    wait_for(lambda: [each for each in listed() if "held_by" in each] == [held])
    assert sorted(each["name"] for each in listed()) == list("abcdefgh")
    assert realm.worlds() == {"main", "cave"}
    (keeper,) = realm.admin.control("keepers", account="h")
    token = jwt.encode({"sub": "h", "exp": int(time.time()) + 600}, SECRET)
    assert realm.server.turn_away(token=token, world=keeper) == "unknown_world"
    inside = realm.server.admin(world=keeper)
    inside.bad_edit(["set", {"account": "h"}, "Bag"], naming="is in the world cave")
    for control in "step", "reset":
        assert inside.refusal("control", "keeper", do=control) == "forbidden"


def test_guests_have_accounts_and_those_with_no_identity_have_none(serve):
    server = serve(WANDERER)
    guest = server.join(guest="a secret")
    send(guest, "find", item="sword", gold=5)
    assert send(guest, "look")["account"].startswith("guest:")
    assert account_of(server.join(guest="a secret"))["Bag"] == FULL_BAG
    nobody = server.join()
    assert account_of(nobody)["Bag"] == NEW_BAG and "account" not in send(nobody, "look")
    assert nobody.refusal("cmd", name="go", args={"to": "cave", "door": 1}) == "rejected"
    assert "need a player with an identity" in server.log()
    send(nobody, "go", to="cave")
    assert nobody.next("redirect")["world"] == "cave"


def test_a_transfer_that_cannot_make_its_world_says_why_and_loses_nothing(realm):
    ada = realm.join_rich("ada")
    send(ada, "go", to="swamp", kind="bog")
    error = ada.fatal_error()
    assert error["code"] == "unknown_world" and "bog" in error["message"]
    assert "not today" in realm.greet("ada", args={"unwelcome": True}).fatal_error()["message"]
    assert account_of(realm.join("ada", "cave"))["Bag"] == FULL_BAG


def test_a_paused_world_gives_an_account_up_and_a_reset_keeps_it(realm):
    first = realm.join_rich("ada")
    realm.admin.control("pause")
    second = realm.join("ada", "cave")
    assert first.fatal_error()["code"] == "replaced"
    send(second, "find", item="wood", gold=1)
    realm.server.admin(world="cave").control("reset")
    assert send(second, "look")["account"] == "ada" and account_of(second)["Bag"]["gold"] == 6


def test_in_lockstep_the_first_tick_waits_for_the_account(serve, flags):
    ada = Realm(serve(*flags, "--lockstep", 1)).greet("ada")
    ada.send({"t": "ready", "tick": 0})
    assert ada.await_snapshot().tick == 1 and account_of(ada)["Bag"] == NEW_BAG


def test_accounts_outlast_a_crash_and_each_world_verifies_alone(serve, flags):
    stored = *flags, "--data", "data", "--record-dir", "tapes"
    realm = Realm(serve(*stored))
    realm.join_rich("ada").leave()
    realm.join_rich("bob", "cave")
    cy = realm.join_rich("cy")
    send(cy, "go", to="cave", door=3)
    realm.server.kill()
    realm = Realm(serve(*stored))
    for name in "ada", "bob", "cy":
        assert account_of(realm.join(name))["Bag"] == FULL_BAG
    wait_for(lambda: realm.admin.control("status")["outbox"] == 0)
    assert send(realm.join("cy", "cave"), "look")["door"] == 3
    (keeper,) = realm.admin.control("keepers", account="ada")
    realm.server.stop()
    for world in "main", "cave", keeper:
        orrery("verify", f"tapes/{world}.2.replay", "--game", "game.lua")
        orrery("verify", "data", f"--world={world}", "--game", "game.lua")
    players = orrery("dump", "data", f"--world={keeper}", "--game", "game.lua", "--players")
    assert '"sword"' in players


MIGRATION = """
game.migration(2, function(world, old)
  for entity in old:entities("Bag") do
    world:edit(entity, Bag).gold = old:get(entity, "Bag").gold * 100
  end
end)
"""


@pytest.mark.parametrize("how", ["reload", "restart"])
def test_accounts_are_migrated_in_their_keepers_and_in_worlds(serve, flags, how):
    realm = Realm(serve(*flags, "--data", "data"))
    realm.join_rich("ada").leave()
    realm.join_rich("bob", "cave")
    changed = WANDERER.read_text().replace('{ "wood", "sword" }', '{ "axe", "sword", "wood" }')
    if how == "reload":
        Path("game.lua").write_text(changed + MIGRATION)
        realm.admin.control("reload")
    else:
        realm.server.stop()
        Path("game.lua").write_text(changed + MIGRATION)
        realm = Realm(serve(*flags, "--data", "data"))
    for name in "ada", "bob":
        assert account_of(realm.join(name))["Bag"] == {**FULL_BAG, "gold": 500}


@pytest.mark.parametrize("fields", ['gold = "u32", gems = "u8"', 'coins = { "u64", was = "gold" }'])
def test_accounts_take_new_fields_after_a_crash(serve, flags, fields):
    realm = Realm(serve(*flags, "--data", "data"))
    realm.join_rich("ada").leave()
    realm.join_rich("bob", "cave")
    realm.server.kill()
    changed = WANDERER.read_text().replace('"Item[]", gold = "u32"', f'"Item[]", {fields}')
    key = fields.split()[0]
    changed = changed.replace("bag.gold", f"bag.{key}").replace("gold = 500", f"{key} = 500")
    Path("game.lua").write_text(changed)
    realm = Realm(serve(*flags, "--data", "data"))
    for name in "ada", "bob":
        assert account_of(realm.join(name))["Bag"][key] == 5


def test_a_game_that_gains_accounts_takes_over_what_its_remembered_players_have(serve):
    game = WANDERER.read_text().replace("if args.peers", "client:remember() if args.peers")
    Path("game.lua").write_text(game.replace("game.account {", "local _ = {"))
    server = serve("game.lua", "--data", "data")
    ada = server.join(guest="a secret")
    send(ada, "find", item="sword", gold=5)
    server.stop()
    Path("game.lua").write_text(game)
    server = serve("game.lua", "--data", "data", "--create-on-join")
    resuming = {"guest": "a secret", "resume": ada.welcome["session"]}
    assert server.turn_away(**resuming) == "unknown_session"
    assert account_of(server.join(guest="a secret"))["Bag"] == FULL_BAG
    assert account_of(server.join(guest="a secret", world="cave"))["Bag"] == FULL_BAG


def test_a_game_cannot_drop_its_account_while_a_world_holds_one(serve, flags):
    realm = Realm(serve(*flags, "--data", "data"))
    ada = realm.join_rich("ada")
    without = WANDERER.read_text().replace("game.account {", "local _ = {")
    Path("game.lua").write_text(without)
    assert "no longer declares an account" in realm.ctl("reload", exits=(1,))
    ada.leave()
    wait_for(lambda: "held_by" not in realm.export("ada"))
    for game in without, WANDERER.read_text():
        Path("game.lua").write_text(game)
        realm.ctl("reload")
    assert account_of(realm.join("ada"))["Bag"] == FULL_BAG
    Path("game.lua").write_text(without)
    realm.ctl("reload", "--lossy")


def test_on_join_can_pass_a_player_on(serve):
    passing = 'if world.name == "main" then client:transfer {world = "a", args = {door = 4}} end'
    game = WANDERER.read_text().replace("if args.peers", passing + " if args.peers")
    Path("game.lua").write_text(game)
    server = serve("game.lua")
    assert server.greet(guest="a secret").next("redirect")["world"] == "a"
    assert send(server.join(guest="a secret", world="a"), "look")["door"] == 4


def test_a_game_keeps_its_own_data_under_the_new_names(serve):
    Path("old.lua").write_text("""
local game = require "orrery"
game.command("note", {}, function(_, client)
  local before = client.account
  client.transfer, client.account, client.transferred_from = 1, 2, 3
  return { before == nil, client.transfer, client.account, client.transferred_from }
end)""")
    assert send(serve("old.lua").join(guest="a secret"), "note") == [True, 1, 2, 3]
