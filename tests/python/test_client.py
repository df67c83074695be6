import array
import random
from pathlib import Path

import pytest
from harness import ADMIN_TOKEN, TIMEOUT_S
from harness.games import ROOT
from harness.nats import free_port
from harness.programs import simulate, with_patience
from helpers import Proxy, Scripted, admin_of, allow_long_goodbyes, frames, url

import orrery
from orrery import Options, OrreryError

SPAWN_NAMED = "spawn", "$a", {"Name": {}}
WELCOME = {
    **{"t": "welcome", "v": 1, "world": "main", "client": 1, "session": "s"},
    **{"tick": 3, "rate": 30, "seq": 0, "schema": {"components": {}}},
}
SNAPSHOT = {"t": "snapshot", "tick": 3, "entities": []}


def test_a_player_steers_its_avatar(swarm, transport):
    with orrery.connect(url(swarm(), transport)) as player:
        [(avatar, components)] = player.owned("Position").items()
        start = components["Position"]
        request = player.send("steer", x=30, y=0)
        assert request.result() is None and request.tick <= player.tick
        assert player.wait(lambda: player.replica[avatar]["Position"] != start, TIMEOUT_S)
        assert list(player.query("Owner")) == [avatar]


def test_every_tick_is_seen_with_what_it_changed(swarm):
    server = swarm("--paused")
    with admin_of(server) as watcher, admin_of(server) as driver:
        frames_seen = []
        watcher.on_state = frames_seen.append
        driver.step(5)
        assert [tick for _, tick in zip(range(6), watcher.ticks())] == [0, 1, 2, 3, 4, 5]
        assert frames_seen[-1].changed == set(watcher.replica.having("Position"))
        assert dict(watcher.replica) == driver.query()


def test_events_and_wide_values_arrive(serve):
    with orrery.connect(url(serve(ROOT / "tests/clients/games/2-odd.lua"))) as player:
        request = player.send("delete", this="that", long=2**62 + 1, float=array.array("f", [1, 2]))
        request.result()
        assert player.take_events() == [(request.tick, "switch", {"case": "that", "void": 2})]
        assert player.take_events() == []
        assert player.replica[1]["struct"]["int_"] == 2**62 + 1


def test_refusals_are_raised_and_the_client_goes_on(swarm):
    with orrery.connect(url(swarm())) as player:
        with pytest.raises(OrreryError, match="unknown_command"):
            player.send("fly").result()
        with pytest.raises(OrreryError, match="object is no type"):
            player.send("steer", x=object())
        with pytest.raises(OrreryError, match="too_large"):
            player.send("steer", x=bytes(16 << 20))
        with pytest.raises(OrreryError, match="has no input stream"):
            player.send_input(x=1)
        with pytest.raises(KeyError, match="Positon"):
            player.replica.having("Positon")
        player.send("steer").result()
    with pytest.raises(OrreryError, match="closed"):
        player.send("steer")


def test_closing_carries_out_what_was_sent_and_frees_the_seat(swarm, monkeypatch):
    allow_long_goodbyes(monkeypatch)
    server = swarm("--grace", 1000)
    with orrery.connect(url(server)) as player:
        request = player.send("steer")
    assert request.done and not request.error
    with admin_of(server) as admin:
        assert admin.wait(lambda: not admin.replica.having("Owner"), TIMEOUT_S)


def test_a_failure_to_join_names_its_cause(swarm):
    server = swarm("--paused")
    for naming, options in [
        ("unknown_world", {"world": "nowhere"}),
        ("unauthorized", {"token": "wrong"}),
        ("not both", {"world": "main", "match": {}}),
    ]:
        with pytest.raises(OrreryError, match=naming):
            orrery.connect(url(server), **options)
    with pytest.raises(OrreryError, match="HTTP 404"):
        orrery.connect(url(server, "ws") + "/elsewhere")
    for text in "127.0.0.1:7777", "wss://", "tcp://127.0.0.1:port", "tcp://", "http://a:1":
        with pytest.raises(OrreryError, match="is not a URL"):
            orrery.connect(text)
    server.stop()
    with pytest.raises(OrreryError, match="cannot connect"):
        orrery.connect(url(server))


def test_a_join_that_times_out_says_that_the_world_may_be_paused(swarm):
    def attempt(seconds):
        with pytest.raises(OrreryError, match="paused"):
            orrery.connect(url(swarm("--paused")), options=Options(timeout=seconds))

    with_patience(attempt, 0.5)


def test_an_admin_controls_time_and_worlds(swarm):
    with admin_of(swarm("--seed", 7, "--paused")) as admin:
        admin.step(3)
        first = admin.hash()
        rock = admin.edit(["spawn", "$rock", {"Name": {"name": "rock"}}])["$rock"]
        assert admin.replica[rock] == {"Name": {"name": "rock"}}
        admin.reset(seed=7)
        admin.step(3 - admin.tick)
        assert (admin.status()["tick"], admin.hash()) == (3, first)
        admin.create_world("other", params={"entities": 1})
        assert len(admin.worlds()) == 2
        admin.close_world("other")
        with pytest.raises(OrreryError, match="no_entity"):
            admin.edit(["destroy", 123456])


def test_an_admin_reloads_the_game_and_reads_a_singleton(serve):
    game = Path("game.lua")
    declaration = 'require("orrery").component("Score", { goals = "%s" })'
    game.write_text(declaration % "u8")
    with admin_of(serve(game)) as admin:
        assert admin.replica.singleton("Score") is None
        admin.edit(["set", 1, "Score", {"goals": 3}])
        assert admin.replica.singleton("Score") == {"goals": 3}
        game.write_text(declaration % "string")
        with pytest.raises(OrreryError, match="goals"):
            admin.reload()
        admin.reload(lossy=True)
        assert admin.replica.singleton("Score") == {"goals": ""}


def test_an_admin_seeks_in_a_replay_and_sets_its_speed(replay):
    simulate("swarm", "--set", "entities=3", "--ticks", 40, "--record", "run.replay")
    with admin_of(replay("run.replay", "--paused", "--speed", 0.001)) as admin:
        admin.seek(30)
        admin.seek(10)
        assert admin.tick == 10
        admin.speed(100)
        admin.resume()
        assert admin.wait(lambda: admin.tick == 40, TIMEOUT_S)


def test_the_admin_token_is_found(swarm, monkeypatch):
    monkeypatch.delenv("ORRERY_ADMIN_TOKEN", raising=False)
    orrery.connect_admin(url(swarm(env={"ORRERY_ADMIN_TOKEN": None}))).close()
    server = swarm()
    with pytest.raises(OrreryError, match="found no admin token"):
        orrery.connect_admin(url(server))
    Path("token").write_text(f"\ufeff{ADMIN_TOKEN}\r\n")
    monkeypatch.setenv("ORRERY_ADMIN_TOKEN_FILE", "token")
    orrery.connect_admin(url(server)).close()


def test_each_of_many_requests_runs_once_across_many_breaks(swarm, transport):
    proxy = Proxy(swarm("--rate", 200))
    cuts = random.Random(1)
    with orrery.connect_admin(url(proxy, transport), token=ADMIN_TOKEN) as admin:
        snapshots = []

        def cut_soon(frame):
            if frame.is_snapshot:
                snapshots.append(frame)
                proxy.bytes_left = cuts.randrange(5000, 9000) if len(snapshots) < 4 else None

        admin.on_state = cut_soon
        proxy.bytes_left = 3000
        requests = [admin._request({"t": "edit", "ops": [SPAWN_NAMED]}) for _ in range(600)]
        spawned = {request.result()["$a"] for request in requests}
        assert snapshots and len(spawned) == 600 and set(admin.query("Name")) == spawned


def test_silence_is_a_break_and_the_lost_ack_comes_again(swarm):
    def attempt(seconds):
        proxy = Proxy(swarm())
        with admin_of(proxy, options=Options(silence_timeout=seconds)) as admin:
            proxy.drops.add("replies")
            assert list(admin.edit(SPAWN_NAMED).values()) == list(admin.query("Name"))

    with_patience(attempt, 1)


def test_a_session_outlives_a_crash_of_a_server_with_data(launch):
    command = "serve", "swarm", "--set", "entities=20", "--data", "data"
    place = "--listen", f"127.0.0.1:{free_port()}"
    server = launch(*command, *place).wait_until_ready()
    with orrery.connect(url(server)) as player:
        avatars = set(player.owned())
        server.kill()
        request = player.send("steer", x=1)
        launch(*command, *place)
        request.result()
        assert set(player.owned()) == avatars


def test_it_gives_up_resuming_in_time(swarm):
    server = swarm()
    player = orrery.connect(url(server), options=Options(reconnect_timeout=0.2))
    server.kill()
    with pytest.raises(OrreryError, match="could not resume"):
        player.send("steer").result()


def test_one_turned_away_before_the_welcome_asks_the_same_of_the_next_server():
    second = Scripted(frames(WELCOME, SNAPSHOT))
    first = Scripted(frames({"t": "redirect", "url": url(second)}))
    orrery.connect(url(first), match={"size": 2}, guest="g", args={"a": 1}).close()
    assert first.heard[0] == second.heard[0]
    assert second.heard[0]["match"] == {"size": 2}


@pytest.mark.parametrize(
    "scripts, naming",
    [
        ([b"HTTP/1.1 400 Bad Request\r\n\r\n"], "not Orrery's protocol"),
        ([frames([])], "no map"),
        ([frames({"t": "welcome"})], "faulty welcome"),
        ([frames({**WELCOME, "tick": "3"})], "without its client, tick or rate"),
        ([frames(WELCOME, WELCOME)], "second welcome"),
        ([frames({"t": "redirect"})] * 9, "8 redirects in a row"),
    ],
)
def test_nonsense_from_a_server_is_a_clear_failure(scripts, naming):
    with pytest.raises(OrreryError, match=naming):
        orrery.connect(url(Scripted(*scripts)))
