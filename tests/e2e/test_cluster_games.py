"""A world that moves between nodes while its game changes, or as a match."""

import json
import signal

import pytest

from harness.cluster import Refusal
from harness.games import ROOT
from harness.programs import orrery, wait_for


def counts(admin):
    return [held["Count"] for held in admin.query("Count").values()]


def test_an_upgrade_hands_a_world_to_a_node_with_a_changed_game(start_cluster, tally):
    cluster = start_cluster(tally.path, "--paused", nodes=1)
    (old,) = cluster.nodes
    old.admin().step(5)
    tally.write(wide=1, step=10)
    cluster.add()
    old.stop()
    admin = cluster.admin()
    admin.step(1)
    assert counts(admin)[0] == {"n": 15, "bonus": 7}


def test_what_a_game_no_longer_declares_comes_back_with_one_that_does(start_cluster, tally):
    cluster = start_cluster(tally.path, "--paused", nodes=1)
    admin = cluster.admin()
    admin.step(5)
    admin.node.stop()
    tally.write(notes=0)
    cluster.add()
    admin = cluster.admin()
    admin.step(1)
    assert "Note" in admin.node.log() and counts(admin)[0] == {"n": 6}
    admin.node.stop()
    tally.write()
    cluster.add()
    assert [held["Note"] for held in cluster.admin().query("Note").values()] == [{"text": "first"}]


def test_a_reload_a_save_and_a_reset_outlast_their_node(start_cluster, tally):
    cluster = start_cluster(tally.path, "--paused", nodes=1)
    admin = cluster.admin()
    admin.step(5)
    tally.write(step=2)
    admin.node.process.send_signal(signal.SIGHUP)
    wait_for(lambda: "reloaded" in admin.node.log())
    admin.control("save")
    admin.control("reset")
    admin.step(3)
    cluster.add()
    cluster.kill(admin.node)
    heir = cluster.admin()
    assert (heir.tick, counts(heir)[0]) == (3, {"n": 6})


def test_a_node_with_another_game_leaves_the_world_whole(start_cluster):
    cluster = start_cluster("swarm", "--set", "entities=5", "--paused", nodes=1)
    digest = cluster.admin().control("hash")
    cluster.nodes[0].stop()
    stranger = start_cluster("blank", nodes=1, nats=cluster.nats)
    with pytest.raises(Refusal):
        stranger.admin()
    assert "swarm" in stranger.nodes[0].log()
    stranger.nodes[0].stop()
    cluster.add()
    assert cluster.admin().control("hash") == digest


def test_a_match_fails_over_is_still_listed_and_is_gone_when_it_ends(start_cluster):
    flags = "--grace", 600, "--record-dir", "matches"
    cluster = start_cluster(ROOT / "tests/games/duel.lua", *flags)
    first = cluster.join(match={"size": 3})
    name = first.welcome["world"]
    cluster.kill(first.node)
    back = cluster.join(world=name, resume=first.welcome["session"])
    second = cluster.join(match={"size": 3})
    assert second.welcome["world"] == name

    back.result("cmd", name="win", args={"words": "at last"})
    assert back.next("finished")["result"] == {"words": "at last"}
    for player in back, second:
        player.leave()
    wait_for(lambda: "recorded to" in back.node.log())
    assert json.loads(orrery("info", f"matches/{name}.2.replay", "--json"))["complete"]
    with pytest.raises(Refusal, match="no world"):
        cluster.join(world=name)
