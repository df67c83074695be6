import json
import os
import pty
import signal
import socket
import subprocess

import pytest
from harness import ADMIN_TOKEN, TIMEOUT_S
from harness.games import ROOT
from harness.programs import PROGRAMS, environment, run, wait_for, with_patience

DUEL = ROOT / "tests/clients/games/duel.lua"
NO_TOKEN = {"ORRERY_ADMIN_TOKEN": None}


def url(server):
    return f"tcp://127.0.0.1:{server.port}"


def ctl(server, *arguments, **options):
    return run("orreryctl", "--url", url(server), *arguments, **options)


def ask(server, *arguments, **options):
    return json.loads(ctl(server, *arguments, "--json", **options).stdout)


def complaint(server, *arguments, **options):
    return ctl(server, *arguments, exits=(1,), **options).stderr


def start(server, *arguments, **pipes):
    command = [PROGRAMS / "orreryctl", "--url", url(server), *arguments]
    return subprocess.Popen(command, env=environment({}), text=True, **pipes)


def spawn(server, **components):
    return ask(server, "edit", json.dumps(["spawn", "$a", components]))["result"]["$a"]


@pytest.mark.parametrize(
    "arguments, naming",
    [
        ([], "name a command"),
        (["stauts"], 'did you mean "status"'),
        (["status", "--jsno"], 'did you mean "--json"'),
        (["status", "--limit", "1"], "status does not take --limit"),
        (["status", "--url"], "--url needs a value"),
        (["status", "--url", "no scheme"], "tcp://HOST:PORT"),
        (["status", "extra"], "no arguments"),
        (["step", "many"], "whole number"),
        (["seek"], "TICK"),
        (["edit", "[oops"], "not JSON"),
        (["send", "steer", "x"], "KEY=VALUE"),
        (["watch", "--input", "{x"], "--input: not JSON"),
        (["worlds", "open", "a"], "create or close"),
        (["load", "--clients", "0"], "from 1"),
        (["load", "--seconds", "nan"], "--seconds"),
        (["load", "--encoding", "zip"], "packed or plain"),
    ],
)
def test_wrong_usage_exits_2_and_says_what_is_right(arguments, naming):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        nowhere = "--url", f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        assert naming in run("orreryctl", *nowhere, *arguments, exits=(2,)).stderr


def test_help_lists_commands_and_their_own_flags():
    assert "watch [ID...]" in run("orreryctl", "--help").stdout
    assert "--clients N" in run("orreryctl", "load", "--help").stdout
    assert "--clients N" not in run("orreryctl", "help", "query").stdout


def test_a_flag_may_be_cut_short_while_it_is_the_only_one_that_starts_so(swarm):
    assert run("orreryctl", "--vers").stdout == run("orreryctl", "--version").stdout
    server = swarm("--paused")
    assert ctl(server, "status", "--js").stdout.startswith("{")
    assert "--t" in run("orreryctl", "status", "--t", "1", exits=(2,)).stderr


def test_controls_drive_the_clock(swarm):
    server = swarm("--paused")
    assert ctl(server, "step", 5).stdout == "paused at tick 5\n"
    assert ask(server, "status")["tick"] == 5
    assert ask(server, "hash") == {"tick": 5, "result": server.admin().control("hash")}
    ctl(server, "resume")
    wait_for(lambda: ask(server, "status")["tick"] > 5)
    ctl(server, "pause")
    assert ["paused", "true"] in [row.split() for row in ctl(server, "status").stdout.splitlines()]


def test_save_writes_the_servers_file(blank, tmp_path):
    ctl(blank, "save")
    assert (tmp_path / "exact.orr").stat().st_size > 0


def test_query_shows_what_edit_made(blank):
    ctl(blank, "edit", '["define", "Speed", {"x": "f32"}]')
    entity = spawn(blank, Speed={"x": 0.1})
    assert ctl(blank, "query", "Speed").stdout == f"{entity}  Speed {{x: 0.1}}\n"
    assert ask(blank, "query", "Speed") == blank.admin().result("query", q="Speed")
    assert ask(blank, "query", "Speed", "--limit", 0) == []


def test_edit_reads_standard_input(blank):
    editor = start(blank, "edit", "-", stdin=subprocess.PIPE)
    editor.communicate('\ufeff[["spawn", "$a", {"Name": {}}]]\r\n', TIMEOUT_S)
    assert editor.returncode == 0
    assert len(ask(blank, "query", "Name")) == 1


def test_a_refusal_exits_1_with_its_code(swarm):
    server = swarm()
    assert "(bad_args)" in complaint(server, "query", "Positoin")
    assert "(unknown_world)" in complaint(server, "status", "--world", "atlantis")
    assert 'did you mean "steer"' in complaint(server, "send", "stear")


def test_no_string_reaches_the_terminal_as_an_escape(blank):
    name = "\x1b]0;title\x07\x9b31m\nnext"
    entity = spawn(blank, Name={"name": name})
    outputs = [
        ctl(blank, "query", "Name").stdout,
        ctl(blank, "query", "Name", "--json").stdout,
        ctl(blank, "watch", entity, "--ticks", 0).stdout,
        complaint(blank, "query", name),
    ]
    for output in outputs:
        assert output.endswith("\n") and output[:-1].isprintable()
    assert json.loads(outputs[1])[0][1]["Name"]["name"] == name


def test_send_takes_json_or_assignments_and_leaves(swarm):
    server = swarm("--grace", 1000)
    assert ctl(server, "send", "steer", "x=-1.5", "y=2").stdout.startswith("done at tick ")
    assert ask(server, "send", "steer", '{"x": 1}')["tick"] > 0
    assert "(bad_args)" in complaint(server, "send", "steer", "x=fast")
    wait_for(lambda: ask(server, "query", "Owner") == [])


def test_send_to_a_paused_world_times_out_and_says_why(swarm):
    def attempt(seconds):
        assert "paused" in complaint(swarm("--paused"), "send", "steer", "--timeout", seconds)

    with_patience(attempt, 0.5)


def test_query_is_an_admins_only_with_the_token(swarm):
    server = swarm()
    assert len(ask(server, "query", "Velocity")) == 20
    assert ask(server, "query", "Velocity", env=NO_TOKEN) == []
    assert ask(server, "query", "Velocity", "--player") == []


def test_the_token_is_found_in_a_named_file(blank, tmp_path):
    named = {**NO_TOKEN, "ORRERY_ADMIN_TOKEN_FILE": "token"}
    assert "found no admin token" in complaint(blank, "status", env=NO_TOKEN)
    assert "cannot read token" in complaint(blank, "status", env=named)
    (tmp_path / "token").write_text("wrong\n")
    assert "the token from token" in complaint(blank, "status", env=named)
    (tmp_path / "token").write_bytes(f"\ufeff {ADMIN_TOKEN} \r\n".encode())
    assert ask(blank, "status", env=named)["paused"]


def test_the_generated_token_is_only_for_an_address_that_is_plainly_loopback(swarm):
    server = swarm(env=NO_TOKEN)
    ctl(server, "status", env=NO_TOKEN)
    # This reaches the same server, but only a resolver could tell.
    obscure = ["--url", f"tcp://127.1:{server.port}"]
    assert "found no admin token" in complaint(server, "status", *obscure, env=NO_TOKEN)


def test_worlds_are_created_listed_and_closed(swarm):
    server = swarm()
    ctl(server, "worlds", "create", "small", "--seed", 7, "--set", "entities=3")
    assert len(ask(server, "query", "Position", "--world", "small")) == 3
    heading, *rows = ctl(server, "worlds").stdout.splitlines()
    assert sorted(row[heading.index("world") :].split()[0] for row in rows) == ["main", "small"]
    ctl(server, "worlds", "close", "small")
    wait_for(lambda: [world["world"] for world in ask(server, "worlds")] == ["main"])


def test_a_replay_is_sought_and_sped_up(replay):
    run("orrery", "run", "swarm", "--set", "entities=3", "--ticks", 40, "--record", "run.replay")
    server = replay("run.replay", "--paused", "--speed", 0.001)
    assert ask(server, "seek", 30)["tick"] == 30
    assert ask(server, "speed", 100)["tick"] == 30
    ctl(server, "resume")
    wait_for(lambda: ask(server, "status")["tick"] == 40)
    assert "above 0" in ctl(server, "speed", "fast", exits=(2,)).stderr


def test_reset_starts_again_and_keeps_what_it_is_not_given(swarm):
    server = swarm("--paused", "--seed", 7)
    ctl(server, "step", 3)
    first = ask(server, "hash")["result"]

    def hash_after(*flags):
        ctl(server, "step", 3 - ask(server, "reset", *flags)["tick"])
        return ask(server, "hash")["result"]

    assert hash_after() == first
    assert hash_after("--seed", 8) != first
    assert hash_after("--seed", 7, "--set", "entities=3") != first
    assert len(ask(server, "query", "Position")) == 3
    assert "entitties" in complaint(server, "reset", "--set", "entitties=3")


def test_watch_prints_messages_without_the_session_secret(swarm):
    output = ctl(swarm(), "watch", "--json", "--ticks", 3).stdout
    welcome, snapshot, *deltas = map(json.loads, output.splitlines())
    assert welcome["t"] == "welcome" and "session" not in welcome
    assert [delta["tick"] - snapshot["tick"] for delta in deltas] == [1, 2, 3]


def test_watch_summarizes_the_world(swarm):
    first, *_, last = ctl(swarm(), "watch", "--ticks", 3).stdout.splitlines()
    assert "20 entities" in first and "changes" in last


def test_errors_lists_the_games_mistakes(serve, tmp_path):
    game = tmp_path / "faulty.lua"
    game.write_text('require("orrery").command("trip", function() error("over a root") end)')
    server = serve(game)
    assert ctl(server, "errors").stdout == "no errors\n"
    complaint(server, "send", "trip")
    row = ctl(server, "errors").stdout.splitlines()[1]
    assert row.split()[:3] == ["main", "1", "faulty.lua:1:"] and "over a root" in row


def test_watch_plays_with_an_input(serve):
    server = serve(ROOT / "examples/flags", "--rate", 100)
    watcher = start(server, "watch", "--input", '{"x": 1}', stdout=subprocess.DEVNULL)
    wait_for(lambda: any(held["Position"]["x"] > 70 for _, held in ask(server, "query", "Runner")))
    watcher.send_signal(signal.SIGINT)
    assert watcher.wait(TIMEOUT_S) == 0
    assert "-1 to 1" in complaint(server, "watch", "--input", '{"x": 2}')


def test_watch_follows_an_entity_until_interrupted(blank):
    entity = spawn(blank, Name={"name": "a"})
    watcher = start(blank, "watch", str(entity), "--json", stdout=subprocess.PIPE)
    assert json.loads(watcher.stdout.readline())["set"] == {"Name": {"name": "a"}}
    spawn(blank, Name={"name": "another"})
    ctl(blank, "edit", json.dumps(["destroy", entity]))
    assert json.loads(watcher.stdout.readline()) == {"tick": 0, "id": entity, "gone": True}
    watcher.send_signal(signal.SIGINT)
    assert watcher.wait(TIMEOUT_S) == 0


def test_watch_ends_quietly_when_its_reader_does(swarm):
    watcher = start(swarm(), "watch", "--json", stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    watcher.stdout.readline()
    watcher.stdout.close()
    assert (watcher.wait(TIMEOUT_S), watcher.stderr.read()) == (0, "")


@pytest.mark.parametrize("encoding", ["packed", "plain"])
def test_load_measures_and_checks(swarm, encoding):
    def attempt(seconds):
        server = swarm()
        report = ask(
            server,
            *("load", "--url", f"ws://127.0.0.1:{server.port}", "--encoding", encoding),
            *("--clients", 20, "--seconds", seconds, "--commands", 10, "--check", 4),
        )
        assert (report["clients"], report["lost"]) == (20, 0)
        assert report["commands"]["acked"] == report["commands"]["sent"] > 0
        assert report["commands"]["refused"] == 0
        assert report["checks"]["matched"] > 0
        assert report["tick_rate"] > 0 and report["bytes_per_client_per_tick"] > 0
        assert 0 < report["ack_ms"]["p50"] <= report["ack_ms"]["p99"] <= report["ack_ms"]["max"]

    with_patience(attempt, 0.5)


def test_load_closes_the_worlds_that_it_made(swarm):
    server = swarm()
    assert ask(server, "load", "--clients", 6, "--worlds", 3, "--seconds", 0.2)["lost"] == 0
    wait_for(lambda: len(ask(server, "worlds")) == 1)


def test_load_plays_matches_to_their_end_within_the_games_limits(serve):
    arguments = "--clients", 12, "--match", "size=3", "--match", "ticks=60", "--commands", 20
    report = ask(serve(DUEL), "load", *arguments, "--check", 2, "--until-finished")
    assert (report["worlds"], report["finished"], report["lost"]) == (4, 4, 0)
    assert report["inputs"] >= 12 * 50
    assert report["commands"]["acked"] > 0


def test_load_keeps_to_the_limits_of_a_command(serve):
    report = ask(serve(DUEL), "load", "--clients", 5, "--seconds", 0.3, "--commands", 100)
    assert report["commands"]["acked"] > 0 == report["commands"]["refused"]


def test_load_fails_on_a_match_that_cannot_begin_or_end(serve):
    server = serve(DUEL)
    load = "load", "--clients", 1, "--until-finished", "--seconds", 0.2
    assert "had not finished" in complaint(server, *load, "--match", "")
    assert "sise" in complaint(server, *load, "--match", "sise=1")
    assert "leave out" in ctl(server, *load, "--match", "", "--world", "a", exits=(2,)).stderr


def test_load_follows_redirects(serve):
    def attempt(seconds):
        commands = "--command", "home", "--commands", 10, "--seconds", seconds
        report = ask(serve(DUEL), "load", "--clients", 4, "--match", "size=9", *commands)
        assert report["redirects"] >= 4 and (report["worlds"], report["lost"]) == (2, 0)

    with_patience(attempt, 1)


def test_watch_ends_with_the_result(serve):
    server = serve(DUEL, "--set", "size=1")
    assert "finished {players: 1}" in ctl(server, "watch", "--player").stdout


def test_load_gives_up_on_a_paused_world(swarm):
    assert "paused" in complaint(swarm("--paused"), "load", "--clients", 2, "--timeout", 0.2)


def test_load_shows_progress_on_a_terminal_and_reports_when_interrupted(swarm):
    screen, terminal = pty.openpty()
    arguments = "load", "--clients", "2", "--seconds", "1000"
    load = start(swarm(), *arguments, stdout=subprocess.PIPE, stderr=terminal)
    os.close(terminal)
    while b"measuring" not in os.read(screen, 4096):
        pass
    load.send_signal(signal.SIGINT)
    assert "tick rate" in load.communicate(timeout=TIMEOUT_S)[0]
    assert load.returncode == 0


def test_the_manuals_example_plays(swarm):
    assert "I am at" in run("client_example", url(swarm())).stdout


def test_worlds_gives_the_whole_reason_why_one_is_down(swarm):
    data = "long-" * 20
    server = swarm("--data", data)
    ctl(server, "worlds", "create", "side")
    os.rename(f"{data}/side", "away")
    wait_for(lambda: "down" in ask(server, "worlds")[1])
    heading, main, side = ctl(server, "worlds").stdout.splitlines()
    assert heading.endswith("down") and main.endswith(" -") and f"{data}/side" in side
    os.rename("away", f"{data}/side")
    wait_for(lambda: "down" not in ask(server, "worlds")[1])
