"""`orrery export`: a recording from the journal in a folder or in a cluster."""

import json
import signal
from pathlib import Path

from harness.programs import complaint, dump, orrery, wait_for

SEGMENTED = "--paused", "--snapshot-every", 0.001, "--keep-segments", 1000


def play(server, admin):
    """Returns the hash at the end."""
    player = server.join_paused(admin)
    for turn in range(6):
        player.post_steer(turn, 1)
        player.ping()
        admin.step(25)
        admin.spawn(Name={"name": f"first of {turn}"})
        admin.spawn(Name={"name": f"second of {turn}"})
    return admin.control("hash")


def facts_of(path):
    return json.loads(orrery("info", path, "--json"))


def assert_whole(path, digest, replay):
    facts = facts_of(path)
    assert (facts["kind"], facts["complete"], facts["reloads"]) == ("recording", True, 0)
    assert orrery("verify", path).splitlines()[-1] == f"tick 151 hash {digest}"
    watcher = replay(path, "--speed", 100, "--paused").admin()
    watcher.control("seek", tick=151)
    names = {held["Name"]["name"] for held in watcher.entities.values() if "Name" in held}
    assert len(names) == 12


def test_a_folder_s_segments_become_one_recording(swarm, replay):
    server = swarm("--data", "data", *SEGMENTED)
    digest = play(server, server.admin())
    assert len(list(Path("data/main").glob("*.journal"))) > 3
    assert orrery("export", "data", "--save", "all.orr") == "all.orr has ticks 0 to 151\n"
    assert_whole("all.orr", digest, replay)
    for tick in 0, 26, 100:
        wanted = "--spectator", "--tick", tick
        assert dump("all.orr", *wanted).lines == dump("data", *wanted).lines

    orrery("export", "data", "--save", "late.orr", "--tick", 140)
    assert 0 < facts_of("late.orr")["first_tick"] <= 140


def test_a_cluster_s_world_is_exported_with_its_node_gone(start_cluster, replay):
    cluster = start_cluster("swarm", "--set", "entities=20", *SEGMENTED, nodes=1)
    (node,) = cluster.nodes
    digest = play(node, node.admin())
    node.kill()
    url = cluster.nats.url
    orrery("export", url, "--world", "main", "--save", "all.orr")
    assert_whole("all.orr", digest, replay)
    assert 'no world "x"' in complaint(1, "export", url, "--world", "x", "--save", "a")
    assert 'no cluster called "x"' in complaint(1, "export", url, "--cluster-name=x", "--save=a")
    assert "orrery export" in complaint(1, "dump", url)


def test_it_has_the_ticks_that_the_given_version_ran(serve, tally):
    server = serve(tally.path, "--data", "data", "--paused")
    admin = server.admin()
    admin.step(10)
    tally.write(step=2)
    server.process.send_signal(signal.SIGHUP)
    wait_for(lambda: "reloaded" in server.log())
    admin.step(5)
    assert "--game" in complaint(2, "export", "data", "--save", "new.orr")

    said = orrery("export", "data", "--save", "new.orr", "--game", tally.path)
    assert "has ticks 10 to 15" in said and "another version" in said
    assert admin.control("hash") in orrery("verify", "new.orr", "--game", tally.path)
    assert "0 to 10" in orrery("export", "data", "--save", "old.orr", "--game", tally.write())
    refusal = complaint(1, "export", "data", "--save", "none.orr", "--game", tally.write(step=3))
    assert "ran none of it" in refusal and not Path("none.orr").exists()


def test_a_tick_that_ran_out_of_its_budget_is_kept_as_it_ended(serve, replay):
    Path("slow.lua").write_text(
        """local game = require "orrery"
        game.budget { seconds = 0.05 }
        game.component("Count", { n = "u32" })
        game.on_start(function(world) world:spawn { Count = {} } end)
        game.system("count", "Count", function(_, _, count)
          count.n = count.n + 1
          while count.n == 3 do end
        end)"""
    )
    admin = serve("slow.lua", "--data", "data", "--paused").admin()
    admin.step(6)
    orrery("export", "data", "--save", "all.orr", "--game", "slow.lua")
    verdict = orrery("verify", "all.orr", "--game", "slow.lua")
    assert "ran out of a budget" in verdict and admin.control("hash") in verdict
    assert dump("all.orr", "--spectator").exact() == admin.entities


def test_what_is_no_journal_is_refused():
    orrery("run", "blank", "--ticks", 1, "--record", "a.orr")
    assert "is a recording, not a journal" in complaint(2, "export", "a.orr", "--save", "b.orr")
    assert "needs --save" in complaint(2, "export", "a.orr")
