"""Hot reload, in C and in Lua. ORRERY_RELOADS=100 makes the long test as long as it should be."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from harness.games import compile_module, tally_bytes
from harness.programs import PROGRAMS, complaint, dump, environment, orrery, run, simulate, wait_for

RELOAD_COUNT = int(os.environ.get("ORRERY_RELOADS", 20))


def step_of(player):
    return player.result("cmd", name="step", args={})


def count_of(client):
    return client.catch_up().entities[1]["Count"]["n"]


def ctl(server, *arguments, exits=(0,)):
    return run("orreryctl", "--url", f"tcp://127.0.0.1:{server.port}", *arguments, exits=exits)


def test_clients_stay_and_get_the_new_schema_and_a_true_replica(serve, tally):
    server = serve(tally.path, "--paused", "--save", "exact.orr")
    admin = server.admin()
    players = [server.join_paused(admin, encoding=encoding) for encoding in ("plain", "packed")]
    admin.edit(["define", "Mark", {"by": "string"}], ["set", 1, "Mark", {"by": "an admin"}])
    tally.write(step=10, wide=1)
    result = admin.control("reload")
    assert result["worlds"] == 1 and any("bonus" in change for change in result["changes"])
    admin.step(3)
    for client in admin, *players:
        client.await_tick(5)
        assert client.entities[1] == {"Count": {"n": 32, "bonus": 7}, "Mark": {"by": "an admin"}}
        fields = client.all_of("schema")[-1]["schema"]["components"]["Count"]["fields"]
        assert dict(fields) == {"n": "i64", "bonus": "u8"}
    assert admin.entities == server.exact_state(admin).exact()
    distances = {key: held.get("Place", {"x": 0})["x"] for key, held in admin.entities.items()}
    in_view = {key: admin.entities[key] for key in distances if distances[key] <= 5}
    assert len(in_view) < len(admin.entities)
    assert players[0].entities == players[1].entities == in_view


def test_losing_data_needs_the_flag_and_one_refusal_stops_every_world(serve, tally):
    server = serve(tally.write(wide=1), "--set", "entities=0")
    admin = server.admin()
    for name in "empty", "indebted", "void":
        admin.control("create", world=name)
    server.admin(world="indebted").edit(["set", 1, "Count", {"n": -(10**12)}])
    players = [server.join(world=name) for name in ("main", "empty", "indebted", "void")]
    tally.write(step=2)
    said = ctl(server, "reload", exits=(1,)).stderr
    assert all(word in said for word in ("world indebted", '"Count"', "--lossy"))
    assert [step_of(player) for player in players] == [1] * 4
    assert "1 value lost" in ctl(server, "reload", "--lossy").stdout
    admin.control("create", world="later")
    assert [step_of(player) for player in (*players, server.join(world="later"))] == [2] * 5
    assert count_of(players[2]) >= 0


def test_a_component_that_a_reload_lacks_is_back_after_the_next(serve, tally):
    admin = serve(tally.path, "--paused").admin()
    noted = admin.query("Note")
    tally.write(notes=0)
    assert any("set aside" in change for change in admin.control("reload")["changes"])
    assert not any("Note" in held for held in admin.catch_up().entities.values())
    tally.write()
    admin.control("reload")
    assert noted and admin.query("Note") == noted


def test_sighup_and_watch_reload_and_survive_broken_code(serve, tally):
    server = serve(tally.path)
    player = server.join()
    tally.write(step=2)
    server.process.send_signal(signal.SIGHUP)
    wait_for(lambda: step_of(player) == 2)

    server = serve(tally.path, "--watch")
    player = server.join()
    tally.cut_short()
    wait_for(lambda: "the old code runs on" in server.log())
    assert step_of(player) == 2
    tally.write(step=3)
    wait_for(lambda: step_of(player) == 3)
    tally.write(step=4).rename("saved")
    Path("saved").rename(tally.path)
    wait_for(lambda: step_of(player) == 4)


def test_watch_follows_a_scripts_module_and_a_file_that_only_broken_code_requires(serve):
    Path("mixed").mkdir()
    script, module = Path("mixed/game.lua"), Path("mixed/tally.so")
    script.write_text('require("orrery").load_module("tally.so")\n')
    module.write_bytes(tally_bytes("so"))
    server = serve("mixed", "--watch", "--check-determinism")
    player = server.join()
    module.write_bytes(tally_bytes("so", step=2))
    wait_for(lambda: step_of(player) == 2)

    script.write_text(script.read_text() + 'require "more"\n')
    wait_for(lambda: "the old code runs on" in server.log())
    Path("mixed/more.lua").write_text('require("orrery").component("More")')
    assert "More" in player.next("schema")["schema"]["components"]
    assert server.log().count("the old code runs on") == 1

    module.write_bytes(tally_bytes("so", guilty=1))
    wait_for(lambda: 'system "count" is not deterministic' in server.log())
    server.exit_code = 1


SLOW_TO_DECLARE = """
#include <orrery/module.h>
#include <stdio.h>
#include <unistd.h>
static void declare(orr_sim *sim) {
    if (access("slow", F_OK) == 0) {
        rename("slow", "declaring");
    }
    while (access("declaring", F_OK) == 0) {
        usleep(1000);
    }
}
static const orr_game game = {"slow", "1", declare};
ORR_MODULE(game);
"""


@pytest.mark.parametrize("cause", ["reload", "create", "join"])
def test_worlds_tick_and_admit_players_while_a_game_is_slow_to_declare(serve, cause):
    Path("slow.c").write_text(SLOW_TO_DECLARE)
    Path("slow.so").write_bytes(compile_module("slow.c"))
    server = serve("slow.so", "--threads", 1, "--create-on-join")
    server.join(world="other")
    admin = server.admin(world="other")
    Path("slow").touch()
    if cause == "join":
        server.connect().send({"t": "hello", "v": 1, "world": "new"})
    else:
        admin.post("control", do=cause, world="new")
    try:
        wait_for(Path("declaring").exists)
        player = server.join()
        player.await_tick(player.tick + 3)
    finally:
        Path("declaring").unlink()
    assert admin.control("status")["game"] == "slow"


def test_watch_passes_over_code_that_is_saved_again_while_it_loads(serve):
    def save(component):
        Path("game.lua").write_text(
            f'local game = require "orrery" game.load_module("slow.so") game.component{component!r}'
        )

    Path("slow.c").write_text(SLOW_TO_DECLARE)
    Path("slow.so").write_bytes(compile_module("slow.c"))
    save("Old")
    admin = serve("game.lua", "--watch").admin()
    Path("slow").touch()
    save("Half")
    wait_for(Path("declaring").exists)
    save("Whole")
    Path("declaring").unlink()
    assert "Whole" in admin.next("schema")["schema"]["components"]


def test_a_new_fallback_applies_unless_the_parameter_was_set(serve):
    def write(*lines):
        Path("dial.lua").write_text("\n".join(['local game = require "orrery"', *lines]))

    tell = 'game.command("step", {}, function() return { a, b } end)'
    write('local a, b = game.param("a", 1), game.param("b", 1)', 'game.param("c", 1)', tell)
    server = serve("dial.lua", "--set", "a=5", "--set", "c=5")
    write('local a, b = game.param("a", 2), game.param("b", 2)', tell)
    admin = server.admin()
    admin.control("reload")
    admin.control("create", world="new")
    assert step_of(server.join()) == step_of(server.join(world="new")) == [5, 2]
    assert admin.refusal("control", '"c"', do="create", world="x", params={"c": 1}) == "bad_args"


def test_only_an_admin_of_a_live_world_reloads(serve, replay, tally):
    server = serve(tally.path)
    assert server.join().refusal("control", do="reload") == "forbidden"
    assert server.admin().refusal("control", "lossy", do="reload", lossy="yes") == "bad_args"
    simulate(tally.path, "--ticks", 1, "--save", "saved.orr")
    assert replay("saved.orr").admin().refusal("control", do="reload") == "forbidden"


def test_a_recording_replays_across_a_reload_and_verifies_in_parts(serve, replay, tally):
    server = serve(tally.path, "--paused", "--record", "match.orr")
    admin = server.admin()
    admin.step(40)
    tally.write(step=10, wide=1)
    fingerprint = admin.control("reload")["fingerprint"]
    admin.step(10)
    server.stop()

    viewer = replay("match.orr", "--paused").admin(encoding="packed")
    viewer.step(50)
    assert viewer.states[39][1]["Count"] == {"n": 39}
    assert viewer.states[50][1]["Count"] == {"n": 140, "bonus": 7}
    viewer.control("seek", tick=45)
    assert count_of(viewer) == 90
    assert dump("match.orr", "--game", tally.path, "--tick", 45).exact()[1]["Count"]["n"] == 90
    assert json.loads(orrery("info", "match.orr", "--json"))["reloads"] == 1

    said = orrery("verify", "match.orr", "--game", tally.path)
    assert "0 to 40 are not checked" in said and "40 to 50 match" in said
    said = orrery("verify", "match.orr", "--game", tally.write())
    assert "0 to 40 match" in said and f"40 to 50 are not checked: version {fingerprint}" in said
    assert "ran none of it" in complaint(1, "verify", "match.orr", "--game", tally.write(step=3))


def held_by(server):
    """What a leak checker does not see: open files, and the copies of modules that are mapped."""
    process = Path(f"/proc/{server.process.pid}")
    mapped = (process / "maps").read_text().count("orrery-module")
    return len(list((process / "fd").iterdir())), mapped


def test_many_reloads_under_load_drop_no_client_and_leak_nothing(serve, tally):
    server = serve(tally.path, "--set", "entities=200", "--record", "all.orr")
    admin = server.admin()
    player = server.join(encoding="packed")
    url = f"tcp://127.0.0.1:{server.port}"
    flags = "--clients 20 --check 5 --commands 20 --seconds 3600 --json".split()
    bots = subprocess.Popen(
        [PROGRAMS / "orreryctl", "--url", url, "load", *flags],
        stdout=subprocess.PIPE,
        env=environment(None),
    )
    try:
        wait_for(lambda: admin.control("status")["players"] == 21)
        admin.control("reload")  # the first load stays until the server ends
        held_before = held_by(server)
        step = 1
        for number in range(RELOAD_COUNT):
            if number % 4 == 3:
                tally.cut_short() if number % 3 == 0 else tally.write(broken=number % 3)
                assert admin.refusal("control", do="reload") == "rejected"
            else:
                before = count_of(admin), admin.tick
                old_step, step = step, step % 3 + 1
                tally.write(step=step, wide=int(number >= 5))
                at = admin.ack("control", do="reload")["tick"]
                moved = admin.all_of("snapshot")[-1]["tick"]
                admin.await_tick(at + 2)
                expected = before[0] + (moved - before[1]) * old_step + (admin.tick - moved) * step
                assert admin.entities[1]["Count"]["n"] == expected
            assert step_of(player) == step
        assert admin.control("status")["players"] == 21
        wait_for(lambda: held_by(server) == held_before)
    finally:
        bots.send_signal(signal.SIGINT)
        report = bots.communicate()[0]
    assert bots.returncode == 0, report
    server.stop()  # which fails on a report of LeakSanitizer's
    assert "match every recorded hash" in orrery("verify", "all.orr", "--game", tally.write(step=2))
