"""A Sim is the world that the programs have."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pytest
from farms import FARM, farm, printed, raises, run
from harness.games import ROOT
from harness.programs import PROGRAMS
from harness.programs import orrery as program

import orrery


@pytest.mark.parametrize(
    "game, params",
    [
        (FARM, {"herd": np.int64(9), "growth": 0.1}),
        ("swarm", {"entities": 50}),
        (PROGRAMS / "flock.so", {}),
        (ROOT / "examples/arena", {}),
    ],
)
def test_it_ends_on_the_hash_of_orrery_run(game, params):
    sim = orrery.Sim(game, seed=7, params=params)
    sim.step(2)
    sim.step()
    flags = [f"--set={name}={value}" for name, value in params.items()]
    assert printed(sim) == run(game, "--ticks", 3, "--seed", 7, *flags)


def test_it_ends_on_the_same_hash_when_its_lua_is_only_interpreted():
    sim = orrery.Sim(FARM, params={"herd": 50}, interpret=True)
    sim.step(2)
    sim.save("farm.snapshot")
    sim = orrery.Sim.load("farm.snapshot", FARM, interpret=True)
    sim.step(3)
    assert printed(sim) == run(FARM, "--ticks=5", "--set=herd=50")


def test_it_stops_where_the_world_finishes():
    sim = farm(last_tick=4)
    assert (sim.finished, sim.result) == (False, None)
    sim.step(10**15)
    assert (sim.tick, sim.finished, sim.result) == (4, True, {"rain": 4})
    with raises("the world has finished"):
        sim.join()


def test_a_fork_goes_on_alike_unless_it_is_given_a_seed_or_parameters():
    sim = farm()
    sim.join().send_input(push=[1, 0])
    sim.step(5)
    same, copied, seeded, grown = (
        sim.fork(),
        copy.deepcopy(sim),
        sim.fork(2),
        sim.fork(params={"growth": 2}),
    )
    assert (seeded.array("Position") == sim.array("Position")).all()
    for one in sim, same, copied, seeded, grown:
        one.step(5)
        assert one.get(one.players[0].data["avatar"], "Position")["x"] == 10
    assert sim.hash == same.hash == copied.hash
    assert seeded.seed == 2 and (seeded.array("Position") != sim.array("Position")).any()
    assert (sim.singleton("Weather"), grown.singleton("Weather")) == ({"rain": 10}, {"rain": 15})


def test_a_fork_outlives_its_source():
    with farm() as sim:
        fork = sim.fork()
    fork.step(3)
    assert printed(fork) == run(FARM, "--ticks", 3)


def test_reset_and_new_keep_what_is_not_given():
    sim = farm(5, herd=2)
    sim.join()
    other = sim.new(params={"growth": 3})
    sim.reset(seed=6)
    assert (sim.players, sim.hash) == ([], farm(6, herd=2).hash)
    assert other.params == {"herd": 2, "growth": 3.0, "last_tick": 0, "trouble": "none"}
    other.step()
    assert printed(other) == run(FARM, "--ticks=1", "--seed=5", "--set=herd=2", "--set=growth=3")
    with raises("herd"):
        sim.reset(params={"herd": -1})
    assert sim.hash == farm(6, herd=2).hash


def test_a_save_goes_on_alike_here_and_in_the_programs(serve):
    sim = farm(herd=3)
    sim.join(guest="ada").send_input(push=[1, 1])
    sim.step(4)
    sim.save("farm.orr")
    assert serve(FARM, "--from", "farm.orr", "--paused").admin().control("hash") == sim.hash
    loaded = orrery.Sim.load("farm.orr", FARM)
    alone = orrery.Sim.load(Path("farm.orr"), FARM, keep_players=False)
    for one in sim, loaded, alone:
        one.step(3)
    assert printed(loaded) == printed(sim)
    assert printed(alone) == run(FARM, "--from", "farm.orr", "--ticks", 3) != printed(sim)


def test_a_recording_of_all_that_python_can_do_verifies():
    sim = farm()
    sim.step(2)
    hashes = {}
    with sim.record("farm.replay"):
        ada = sim.join({"name": "ada"}, sub="ada", claims={"level": 3})
        ada.send("call", word="hey")
        assert sim.command("soak", rain=9) == {"was": 2}
        with raises("say something"):
            ada.send("call")
        for turn in range(6):
            ada.send_input(push=[turn / 4, 0])
            if turn == 1:
                sim.set_grid("Field", 2, "grass")
            sim.step()
            if turn == 3:
                sim.set_grid("Field", 0.5, "wet")
                sim.edit(["spawn", "$a", {"Position": {"x": 1}}])
            hashes[sim.tick] = sim.hash
        ada.leave()
    assert sim.tick == 9
    assert sim.hash in program("verify", "farm.replay", "--game", FARM)
    for tick, wanted in hashes.items():
        assert orrery.Sim.load("farm.replay", FARM, tick=tick).hash == wanted


def test_it_goes_on_from_a_servers_data_folder(serve):
    server = serve(FARM, "--data", "data", "--paused")
    server.admin().step(3)
    server.stop()
    sim = orrery.Sim.load("data", FARM)
    sim.step(2)
    assert sim.tick == 5 and printed(sim) == run(FARM, "--from", "data", "--ticks", 2)


ALONE = """
local game = require "orrery"
local Bag = game.component("Bag", { gold = "u32" })
local Note = game.signal("Note", { from = "string" })
game.account { Bag }
game.on_join(function(world, client) world:set(client, Bag, { gold = 10 }) end)
game.system("post", function(world)
  world:post(world.name, Note, { from = world.name })
  world:post("elsewhere", Note, {})
end)
"""


def test_a_world_with_accounts_and_posts_is_alone():
    Path("alone.lua").write_text(ALONE)
    sim = orrery.Sim("alone.lua")
    sim.watch("Note")
    sim.step(3)
    assert printed(sim) == run("alone.lua", "--ticks", 3)
    assert sim.events("Note")[["tick", "from"]].tolist() == [(2, "main"), (3, "main")]
    with sim.record("alone.replay"):
        assert sim.join(sub="ada").components["Bag"] == {"gold": 10}
        sim.step(2)
    assert sim.hash in program("verify", "alone.replay", "--game", "alone.lua")
    fork = sim.fork()
    orrery.Batch([sim, fork]).step(2)
    assert fork.hash == sim.hash


def test_a_recording_is_ended_when_its_sim_is_dropped():
    sim = farm()
    sim.record("farm.replay")
    with raises("being recorded already"):
        sim.record("other.replay")
    sim.step(3)
    last = sim.hash
    del sim
    assert last in program("verify", "farm.replay", "--game", FARM)


def test_a_file_that_is_not_ours_is_left_alone():
    Path("notes.txt").write_text("my notes, which are precious")
    for write in farm().save, farm().record:
        with raises("notes.txt"):
            write("notes.txt")
    with raises("notes.txt"):
        orrery.Sim.load("notes.txt", FARM)
    assert Path("notes.txt").read_text() == "my notes, which are precious"


def test_a_player_acts_at_once_in_the_tick_that_runs_next():
    sim = farm()
    with raises("no foxes"):
        sim.join({"name": "fox"})
    ada = sim.join({"name": "ada"}, guest="secret")
    assert ada.send("call", {"word": "hey"}) == {"echo": "hey"}
    assert (sim.tick, ada.owned("Score")) == (0, [ada.data["avatar"]])
    for wait in sim.fork, lambda: sim.save("a.orr"), lambda: sim.record("a.replay"):
        with raises("step before you"):
            wait()
    sim.step()
    ada.leave()
    assert not ada.present
    with raises("player 1 is not in this world"):
        ada.send("call", word="hey")
    assert [sim.join().id, sim.join(guest="secret").id] == [2, 1]
    assert ada.data["visits"] == 2


def test_a_games_error_is_raised_after_its_tick_or_else_logged(capfd):
    sim = farm(trouble="error")
    with pytest.raises(orrery.OrreryError, match=r"tick 3: farm.lua:\d+: .*a storm"):
        sim.step(10)
    assert sim.tick == 3
    with raises("a bug"):
        sim.join().send("call", word="oops")
    sim.step()
    lenient = orrery.Sim(FARM, params={"trouble": "error"}, errors="log")
    lenient.step(10)
    assert lenient.tick == 10 and "a storm" in capfd.readouterr().err


def test_a_batch_steps_each_world_as_it_would_go_alone():
    first = farm(last_tick=30)
    batch = orrery.Batch(
        [first, *(first.new(seed, {"last_tick": 0}) for seed in range(2, 9))], threads=3
    )
    batch.step(40)
    assert [sim.tick for sim in batch] == [30] + [40] * 7
    alone = farm(8)
    alone.step(40)
    assert batch[-1].hash == alone.hash
    rows = batch.array("Position")
    assert (rows[rows["world"] == 7]["x"] == alone.array("Position")["x"]).all()
    assert batch.grid("Field", "grass").shape == (8, 3, 40)
    assert np.bincount(batch.measurements()["world"]).tolist() == [31] + [41] * 7


def test_a_batch_names_the_world_that_fails():
    batch = orrery.Batch([farm(), farm(trouble="error")])
    with raises("world 1: tick 3"):
        batch.step(5)
    batch[0].close()
    with raises("world 0: this Sim is closed"):
        batch.step()


def test_a_sim_is_not_pickled():
    with raises("use fork, or save and load", TypeError):
        pickle.dumps(farm())
