"""`--data` together with odd input, odd folders, and the rest of the server."""

import signal
from pathlib import Path

import pytest

from harness import ADMIN_TOKEN
from harness.ledger import LEDGER
from harness.programs import complaint, dump, orrery, wait_for
from harness.transports import open_socket

GAME = """
local game = require "orrery"
game.component("Purse", { %s = "u32" })
local doom = game.param("doom", 0)
game.on_start(function() assert(doom == 0, "doomed") end)
"""
STORED = "--data", "data", "--listen", "127.0.0.1:0"


@pytest.fixture
def durable(serve):
    Path("game.lua").write_text(GAME % "coins")
    return lambda *flags, game="game.lua": serve(game, "--data", "data", "--rate", 100, *flags)


def resume(server, admin):
    return server.join(resume=admin.welcome["session"], token=ADMIN_TOKEN)


@pytest.mark.parametrize("depth", [0, 22])
def test_a_command_whose_name_is_no_string_can_be_recovered(durable, depth):
    server = durable()
    name = bytes(32)
    for _ in range(depth):
        name = [name]
    assert server.join().refusal("cmd", name=name) == "bad_args"
    server.kill()
    durable().admin()


def test_a_file_in_a_worlds_place_is_refused_and_stalls_nothing(durable):
    server = durable("--create-on-join")
    Path("data/README").write_text("mine")
    admin = server.admin()
    assert admin.refusal("control", "README", do="create", world="README") == "io_failed"
    assert server.turn_away(world="README") == "io_failed"
    admin.await_tick(admin.tick + 5)


def test_closing_ones_own_world_is_acked(durable):
    server = durable()
    server.admin().control("create", world="side")
    server.admin(world="side").control("close", world="side")
    assert [path.name for path in Path("data").glob("side*")] == ["side.closed-1"]


def test_a_world_that_fails_to_start_is_refused_and_leaves_no_folder(durable):
    admin = durable().admin()
    create = {"do": "create", "world": "side"}
    assert admin.refusal("control", "doomed", **create, params={"doom": 1}) == "rejected"
    assert admin.refusal("control", "doom", **create, params={"dom": 1}) == "bad_args"
    assert not list(Path("data").glob("side*"))


def test_a_pause_and_half_a_step_survive_a_kill(durable):
    server = durable()
    admin = server.admin()
    admin.control("pause")
    start = admin.catch_up().tick
    server.kill()
    server = durable()
    admin = resume(server, admin)
    assert admin.tick == start and admin.control("status")["paused"]

    admin.post("control", do="step", n=2000)
    admin.await_tick(start + 10)
    server.kill()
    server = durable()
    seq, admin = admin.seq, resume(server, admin)
    admin.send({"t": "control", "seq": seq, "do": "step", "n": 2000})
    assert admin.await_ack(seq)["tick"] == start + 2000


def test_the_recording_of_a_crash_outlasts_the_restart(durable):
    server = durable("--record", "run.orr")
    server.admin().await_tick(5)
    server.kill()
    crashed = Path("run.orr").read_bytes()
    durable("--record", "run.orr")
    assert Path("run.orr.1").read_bytes() == crashed


def test_a_reload_does_not_drop_what_an_unloaded_world_may_hold(durable):
    server = durable("--unload-after", 0.2)
    admin = server.admin()
    admin.control("create", world="side")
    visitor = server.admin(world="side")
    purse = visitor.spawn(Purse={"coins": 7})
    for field, held in ("gold", 0), ("coins", 7):
        visitor.link.close()
        wait_for(Path("data/side/unloaded").exists)
        Path("game.lua").write_text(GAME % field)
        admin.control("reload")
        visitor = server.admin(world="side")
        assert visitor.entities[purse]["Purse"] == {field: held}


def test_flags_are_checked_even_when_the_world_is_recovered(durable):
    durable().stop()
    assert "dom" in complaint(2, "serve", "game.lua", *STORED, "--set", "dom=1")
    assert "keeps its own seed" not in durable("--set", "doom=0").log()


def test_a_script_under_a_new_name_opens_its_data_and_a_stranger_does_not(durable):
    server = durable()
    purse = server.admin().spawn(Purse={"coins": 3})
    server.stop()
    Path("other.lua").write_text("")
    assert "--accept-changes" in complaint(1, "serve", "other.lua", *STORED)
    Path("game.lua").rename("v2.lua")
    assert durable(game="v2.lua").admin().entities[purse] == {"Purse": {"coins": 3}}


def test_idle_sockets_leave_descriptors_for_the_journal(serve):
    limited = "prlimit", "--nofile=64"
    server = serve("blank", "--data", "data", under=limited)
    admin = server.admin()
    idle = [open_socket(server.port) for _ in range(70)]
    assert idle[-1].recv(1) == b""
    admin.control("save")
    for connection in idle:
        connection.close()


def test_a_command_that_exits_is_rejected_after_the_restart(durable, monkeypatch):
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")
    server = durable(game=LEDGER)
    player = server.join()
    player.post("cmd", name="crash", args={"how": 4})
    server.exit_code = 3
    server.await_exit()
    back = durable(game=LEDGER).join(resume=player.welcome["session"])
    assert back.refusal("cmd", "crashed", name="crash", args={"how": 4}) == "rejected"


def test_a_stuck_world_does_not_keep_main_from_being_saved(serve):
    server = serve(LEDGER, "--create-on-join", "--save", "main.orr")
    admin = server.admin()
    kept = admin.spawn(Name={"name": "kept"})
    server.join(world="side").post("cmd", name="crash", args={"how": 5})
    wait_for(lambda: "stuck for good" in server.log())
    server.exit_code = 1
    server.process.send_signal(signal.SIGTERM)
    server.await_exit()
    assert "1 world that is stuck" in server.log()
    assert kept in [line["id"] for line in dump("main.orr").lines]


def test_a_file_that_is_not_orrerys_is_never_written_over(durable):
    for flag in "--save", "--record":
        assert "not written over" in complaint(1, "run", "--ticks", 1, flag, "game.lua")
    assert Path("game.lua").read_text() == GAME % "coins"
    Path("empty").touch()
    orrery("run", "blank", "--ticks", 1, "--save", "empty")


def test_a_saved_parameter_that_no_longer_fits_needs_lossy(durable):
    durable("--set", "doom=0").stop()
    Path("game.lua").write_text(GAME.replace('"doom", 0', '"doom", 1, { min = 1 }') % "coins")
    said = complaint(1, "serve", "game.lua", *STORED)
    assert '"doom"' in said and "--lossy" in said
    assert '"doom"' in durable("--lossy").log()


def test_a_world_whose_only_snapshot_is_torn_says_that_it_starts_anew(durable):
    server = durable()
    server.admin()
    server.kill()
    (segment,) = Path("data/main").iterdir()
    segment.write_bytes(segment.read_bytes()[:200])
    assert "starts anew" in durable().log()
