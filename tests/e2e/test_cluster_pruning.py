"""Removing old messages from replicated streams touches no others, even after NATS restarts."""

import pytest

from harness.games import ROOT
from harness.ledger import LEDGER, add
from harness.programs import wait_for

DUEL = ROOT / "tests/games/duel.lua"
JOURNAL = "orrery_journal_0"
FLAGS = "--cluster-streams", 1, "--snapshot-every", 0.3, "--keep-segments", 2, "--grace", 0


@pytest.fixture
def nats(start_nats):
    return start_nats(3)


def state_of(server, name):
    (stream,) = (stream for stream in server.streams() if stream["name"] == name)
    return stream["state"]


def test_pruning_one_world_leaves_an_unloaded_one_on_every_server(start_cluster, nats):
    flags = "--unload-after", 0.1, "--rate", 20
    cluster = start_cluster(LEDGER, *FLAGS, *flags, nodes=1, nats=nats, lease_s=2)
    (node,) = cluster.nodes
    cluster.admin().control("create", world="idle")
    admin = cluster.admin(world="idle")
    entity = admin.spawn(Ledger={"count": 7, "sum": 8})
    admin.link.close()
    wait_for(lambda: list(cluster.worlds()) == ["main"])
    idle_until = state_of(nats.servers[0], JOURNAL)["last_seq"]
    player = cluster.join()
    while state_of(nats.servers[0], JOURNAL)["last_seq"] < idle_until + 100:
        add(player, 1)
    wait_for(lambda: nats.subjects(JOURNAL)["orrery.journal.0.main"] < 50)
    node.stop()

    for server in nats.servers:
        server.restart()
    cluster.add("--keep-segments", 1000)  # or it would soon prune the idle world that it loads
    assert cluster.admin(world="idle").query("Ledger")[entity]["Ledger"] == {"count": 7, "sum": 8}
    assert all(state_of(server, JOURNAL)["first_seq"] < idle_until for server in nats.servers)


def test_a_match_that_ends_leaves_one_message_and_the_seats_of_the_others(start_cluster, nats):
    cluster = start_cluster(DUEL, *FLAGS, nodes=1, nats=nats, lease_s=2)
    cluster.admin()
    player = cluster.join(match={"size": 3})
    subject = f"orrery.journal.0.{player.welcome['world']}"
    player.result("cmd", name="win", args={"words": "done"})
    wait_for(lambda: nats.subjects(JOURNAL)[subject] == len(nats.subjects("orrery_notes")) == 1)
    cluster.nodes[0].kill()

    for server in nats.servers:
        server.restart()
    node = cluster.add()
    wait_for(lambda: "world main: recovered" in node.log())
