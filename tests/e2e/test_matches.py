"""Matches and the input stream, through the real server."""

import json
import os
import re
from collections import Counter
from http.client import HTTPConnection
from pathlib import Path

import msgpack
import pytest
from harness import ADMIN_TOKEN, TIMEOUT_S
from harness.programs import complaint, orrery, run, wait_for

ROOT = Path(__file__).resolve().parents[2]
ARENA = ROOT / "examples/arena"
GAME = (ROOT / "tests/games/duel.lua").read_text()
BOT_COUNT = int(os.environ.get("MATCH_BOTS", 32))


@pytest.fixture
def host(serve):
    Path("duel.lua").write_text(GAME)
    return lambda *flags: serve("duel.lua", *flags)


def listed(server):
    connection = HTTPConnection("127.0.0.1", server.port, timeout=TIMEOUT_S)
    connection.request("GET", "/worlds")
    reply = connection.getresponse()
    assert (reply.status, reply.getheader("Content-Type")) == (200, "application/json")
    worlds = {world.pop("world"): world for world in json.load(reply)}
    connection.close()
    return worlds


def world_of(client):
    return client.welcome["world"]


def walk(client, n, step):
    client.send({"t": "input", "n": n, "args": {"walk": step}})


def track(client):
    return client.entities[client.avatar]["Track"]["x"]


def resume(server, client):
    return server.greet(world=world_of(client), resume=client.welcome["session"])


def test_bots_fill_their_worlds_play_to_the_end_and_each_recording_verifies(serve):
    server = serve(ARENA, "--record-dir", "matches", "--set", "bots=0")
    wish = "--match", "size=8", "--match", "seconds=1"
    url = f"tcp://127.0.0.1:{server.port}"
    run("orreryctl", "--url", url, "load", "--clients", BOT_COUNT, *wish, "--until-finished")
    wait_for(lambda: server.log().count("recorded to") == BOT_COUNT // 8)
    assert list(listed(server)) == ["main"] and "error" not in server.log()

    results = dict(re.findall(r"world (\S+) finished at tick \d+: (.*)", server.log()))
    assert set(results) == {path.stem for path in Path("matches").glob("match-*")}
    for world, result in results.items():
        assert len(json.loads(result)["scores"]) == 8
        said = orrery("verify", f"matches/{world}.replay", "--game", ARENA)
        assert "match every recorded hash" in said


@pytest.mark.parametrize("flags", [(), ("--data", "data")])
def test_a_crowd_that_asks_at_once_overfills_no_world_and_opens_none_too_many(host, flags):
    server = host("--threads", 4, *flags)
    wishes = [{"size": 5}] * 60 + [{"size": 7.0, "map": "ice"}] * 28 + [{"size": "3"}] * 12
    clients = [server.connect() for _ in wishes]
    for client, wish in zip(clients, wishes):
        client.send({"t": "hello", "v": 1, "match": wish})
        client.send({"t": "cmd", "seq": 1, "name": "look"})
    seats = Counter(world_of(client.take_welcome()) for client in clients)
    assert sorted(seats.values()) == [3] * 4 + [5] * 12 + [7] * 4
    assert all("result" in client.await_ack(1) for client in clients)
    players = {name: world["players"] for name, world in listed(server).items()}
    assert players == {"main": 0, **seats}


def test_a_match_is_an_open_world_with_room_and_those_parameters(host):
    server = host()
    first = server.join(match={})
    assert world_of(first) == "main" == world_of(server.join(match={"map": "dust"}))
    assert server.turn_away() == "full"

    third = server.join(match={})
    third.result("cmd", name="shut")
    assert world_of(server.join(match={})) not in ("main", world_of(third))
    assert world_of(server.join(world=world_of(third))) == world_of(third)


PAIRS = """
local game = require "orrery"
game.param("map", "dust")
game.matches("map")
local remembers, is_lobby = game.param("remembers", true), game.param("is_lobby", false)
game.on_start(function(world) if not is_lobby then world:list { open = true } end end)
game.on_join(function(world, client)
  if remembers then client:remember() end
  world:list { open = not is_lobby and #world:clients() == 0 } -- which leaves out this one
end)
"""


@pytest.fixture
def pairs(serve):
    Path("pairs.lua").write_text(PAIRS)
    return lambda *flags: serve("pairs.lua", *flags)


def ask_at_once(server, count):
    clients = [server.connect() for _ in range(count)]
    for client in clients:
        client.send({"t": "hello", "v": 1, "match": {}})
    return clients


@pytest.mark.parametrize("flags", [(), ("--data", "data")])
def test_six_who_ask_in_one_tick_for_a_match_that_closes_at_two_get_three(pairs, flags):
    clients = ask_at_once(pairs("--rate", 4, "--threads", 3, *flags), 6)
    seats = Counter(world_of(client.take_welcome().await_snapshot()) for client in clients)
    assert list(seats.values()) == [2, 2, 2]


def test_those_who_hang_up_before_the_tick_leave_their_seats_to_others(pairs):
    server = pairs("--rate", 4, "--grace", 0)
    for client in ask_at_once(server, 6):
        client.link.reset()
    assert server.join(match={})
    ask_at_once(server, 3)  # and the server stops cleanly while these wait


@pytest.mark.parametrize("remembers", ["true", "false"])
def test_a_player_who_has_a_seat_in_a_match_is_given_that_one(pairs, remembers):
    flags = "--set", f"remembers={remembers}", "--data", "data"
    server = pairs(*flags)
    wish = {"map": "ice"}
    ann, bob = (server.join(match=wish, guest=guest) for guest in ("ann", "bob"))
    home = world_of(ann)
    assert world_of(server.join(match=wish, guest="cy")) != home == world_of(bob)
    assert world_of(server.join(match={"map": "sand"}, guest="ann")) != home
    server.kill()

    server = pairs(*flags)
    back = server.join(match=wish, guest="ann")
    assert world_of(back) == home and listed(server)[home]["players"] == 2
    assert (back.welcome["client"] == ann.welcome["client"]) == (remembers == "true")
    assert (world_of(server.join(match=wish, guest="ann")) == home) == (remembers == "true")


def test_a_seat_in_a_lobby_is_no_seat_in_a_match(pairs):
    server = pairs("--set", "is_lobby=true")
    server.join(guest="ann")
    assert world_of(server.join(match={}, guest="ann")) != "main"


def test_a_match_whose_files_fail_is_not_offered(host):
    server = host("--data", "data")
    broken = world_of(server.join(match={"size": 3}))
    Path("data", broken).rename("original")
    wait_for(lambda: server.get("/readyz") == 503)
    assert world_of(server.join(match={"size": 3})) != broken
    Path("original").rename(Path("data", broken))
    wait_for(lambda: server.get("/readyz") == 200)


def test_a_listing_has_the_offered_parameters_and_keeps_text_as_it_is(host):
    server = host("--max-players", 3)
    name = '</script>"\\ é'
    player = server.join(match={"map": name, "size": 50})
    assert listed(server)[world_of(player)] == {
        "open": True,
        "players": 1,
        "max_players": 3,
        "params": {"size": 50, "map": name},
        "meta": {"map": name},
    }
    player.send({"t": "bye"})
    wait_for(lambda: player.link.read() is None)
    player.link.close()
    wait_for(lambda: list(listed(server)) == ["main"])


def test_a_wrong_wish_is_told_why_and_leaves_no_world(host, serve):
    server = host("--max-worlds", 2, "--data", "data")
    for wish, reason in [
        ({"sise": 3}, 'did you mean "size"'),
        ({"secret": "hidden"}, 'offers no parameter "secret"'),
        ({"size": 101}, "from 1 to 100"),
        ({"size": [2]}, "must be a number"),
        ({"map": "a\0b"}, "must be a number"),
        ({"map": "a\nb"}, "control characters"),
        ({"map": "x" * 257}, "at most 256"),
    ]:
        client = server.connect()
        client.send({"t": "hello", "v": 1, "match": wish})
        error = client.fatal_error()
        assert error["code"] == "bad_args" and reason in error["message"]
    assert server.turn_away(match={}, world="main") == server.turn_away(match=2) == "bad_message"
    assert server.turn_away(match={}, token=ADMIN_TOKEN) == "forbidden"
    assert server.admin().refusal("control", do="create", world="match-1") == "bad_args"
    server.join(match={"size": 1})
    assert server.turn_away(match={"size": 1}) == "full"
    assert "error" not in server.log()
    assert serve("blank").turn_away(match={}) == "forbidden"


def test_a_match_that_everyone_has_left_leaves_no_folder(host):
    player = host("--data", "data").join(match={"size": 3})
    assert Path("data", world_of(player)).is_dir()
    player.send({"t": "bye"})
    player.link.close()
    wait_for(lambda: not list(Path("data").glob("match-*")))


def test_a_redirect_follows_its_ack(host):
    player = host("--send-rate", 5).join()
    assert player.refusal("cmd", "log says why", name="go", args={"url": "a b"}) == "rejected"
    player.result("cmd", name="go", args={"url": "wss://example.com/ws"})
    assert player.next("redirect") == {"t": "redirect", "url": "wss://example.com/ws", "world": "b"}
    assert player.link.read() is None


def test_a_result_is_sent_logged_and_recorded_and_the_world_goes_away(host):
    server = host("--grace", 0.2, "--record-dir", "matches")
    player = server.join(match={"size": 3})
    result = {"words": "good\ngame"}
    ack = player.ack("cmd", name="win", args=result)
    assert player.next("finished") == {"t": "finished", "tick": ack["tick"], "result": result}
    assert player.fatal_error()["code"] == "shutting_down"
    assert server.turn_away(world=world_of(player)) == "unknown_world"
    assert f'finished at tick {ack["tick"]}: {{"words":"good\\ngame"}}\n' in server.log()
    wait_for(lambda: "recorded to" in server.log())
    recording = Path(f"matches/{world_of(player)}.replay")
    facts = json.loads(orrery("info", recording, "--json"))
    assert (facts["complete"], facts["last_tick"]) == (True, ack["tick"])
    assert msgpack.packb("result") + msgpack.packb(result) in recording.read_bytes()


def test_a_match_outlives_crashes_with_its_inputs_its_history_and_its_result(host):
    flags = "--data", "data", "--record-dir", "matches"
    server = host(*flags)
    player = server.join(match={"size": 3})
    walk(player, 1, 1)
    player.until(lambda: track(player) >= 12)
    server.kill()

    server = host(*flags, "--paused")
    player = resume(server, player).await_snapshot()
    assert player.welcome["input"] == player.all_of("snapshot")[-1]["input"] == 1
    assert world_of(server.greet(match={"size": 3})) == world_of(player)
    seq = player.post("cmd", name="look", seen=player.tick - 4.5)
    expected = track(player) - 4.5
    player.post("cmd", name="win", args={"words": "done"})
    player.ping()
    server.admin(world=world_of(player)).step()
    assert player.await_ack(seq)["result"] == expected
    finished = player.next("finished")
    server.kill()

    server = host(*flags)
    assert resume(server, player).next("finished") == finished
    assert server.turn_away(world=world_of(player)) == "rejected"
    server.stop()
    assert len(list(Path("matches").glob("match-*.3.replay"))) == 1


def test_a_reload_keeps_the_stream_going_and_forgives_inputs_of_the_old_schema(host, replay):
    server = host("--record-dir", "matches")
    admin, player = server.admin(), server.join()
    walk(player, 1, 1)
    player.until(lambda: track(player) >= 3)
    changed = GAME.replace("min = -1", "min = 0").replace('"size", "map"', '"map"')
    Path("duel.lua").write_text(changed)
    admin.control("reload")
    walk(player, 2, -1)
    walk(player, 3, 0)
    player.until(lambda: player.received[-1].get("input") == 3)
    assert player.replica.schema["input"]["limits"] == {"walk": {"min": 0, "max": 1}}
    assert listed(server)["main"]["params"] == {"map": "dust"}
    server.stop()
    said = orrery("verify", "matches/main.replay", "--game", "duel.lua", "--check-determinism")
    assert "match every recorded hash" in said

    spectator = replay("matches/main.replay").join(match={})
    walk(spectator, 1, 1)
    spectator.ping()


def test_the_schema_has_the_input_and_the_limits(host):
    schema = host().join().welcome["schema"]
    limits = {"walk": {"min": -1, "max": 1}}
    assert schema["input"] == {"fields": [["walk", "i8"]], "limits": limits}
    assert schema["join"] == {"args": [["name", "string"]], "limits": {"name": {"max_length": 8}}}
    assert schema["commands"]["look"] == {"args": []}


def test_a_malformed_input_is_fatal(host, serve):
    server = host("--set", "size=100")
    for message, code in [
        ({"n": 0}, "bad_message"),
        ({"n": 1, "seen": float("nan")}, "bad_message"),
        ({"n": 1, "args": {"walk": 2}}, "bad_args"),
        ({"n": 1, "args": {"run": 1}}, "bad_args"),
        ({"n": 1, "padding": "x" * 9000}, "too_large"),
    ]:
        player = server.join()
        player.send({"t": "input", **message})
        assert player.fatal_error()["code"] == code
    player = serve("blank").join()
    player.send({"t": "input", "n": 1})
    assert "no input stream" in player.fatal_error()["message"]


def test_in_lockstep_an_input_belongs_to_the_ready_after_it_and_a_reset_follows_a_finish(host):
    server = host("--lockstep", 1)
    admin, player = server.admin(), server.greet()
    steps = [0, 1, 1, -1, 0] * 4
    for tick, step in enumerate(steps):
        walk(player, tick + 1, step)
        player.send({"t": "ready", "tick": tick})
    player.await_tick(len(steps))
    walked = [player.states[tick + 1][player.avatar]["Track"]["x"] for tick in range(len(steps))]
    assert walked == [sum(steps[: tick + 1]) for tick in range(len(steps))]

    for last_tick in len(steps), 1:
        player.post("cmd", name="win")
        player.send({"t": "ready", "tick": last_tick})
        assert player.next("finished")["tick"] == last_tick + 1
        admin.control("reset")
        assert player.next("snapshot")["tick"] == 1 and track(player) == 0


def test_a_folder_that_cannot_take_recordings_stops_the_start():
    Path("file").touch()
    said = complaint(1, "serve", "blank", "--listen", "127.0.0.1:0", "--record-dir", "file")
    assert "file/" in said and "Not a directory" in said
