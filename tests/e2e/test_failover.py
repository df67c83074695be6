"""A cluster on three NATS servers loses nodes and servers, and no acked command."""

import os
import time

import pytest

from harness.games import ROOT
from harness.ledger import LEDGER, Crowd, Depositor, add
from harness.programs import wait_for

ROUND_COUNT = int(os.environ.get("ORRERY_TEST_FAILOVERS", 1))
FLAGS = "--create-on-join", "--rate", 10, "--grace", 60, "--snapshot-every", 3


@pytest.fixture
def nats(start_nats):
    return start_nats(3)


@pytest.fixture
def ledgers(start_cluster, nats):
    def start(nodes, lease_s=None):
        return start_cluster(LEDGER, *FLAGS, nodes=nodes, nats=nats, lease_s=lease_s)

    return start


def names(count):
    return [f"world-{number}" for number in range(count)]


def test_a_killed_node_s_worlds_go_on_elsewhere_with_each_command_once(ledgers):
    cluster = ledgers(3)
    with Crowd(cluster, names(60)) as crowd:
        for _ in range(ROUND_COUNT):
            crowd.await_acks()
            crowd.busiest_node().kill()
            crowd.await_acks()
            cluster.add()
    assert all(len(one.acks) == one.sent_count > ROUND_COUNT for one in crowd.depositors)
    wait_for(lambda: sorted(cluster.worlds()) == sorted(["main", *names(60)]))


def test_a_node_that_was_frozen_past_its_lease_acks_nothing_more(ledgers):
    cluster = ledgers(2, lease_s=4)
    depositor = Depositor("main")
    depositor.connect(cluster)
    depositor.deposit(1)
    depositor.read_until(1)
    stale = depositor.client
    cluster.freeze(stale.node)
    stale.send({"t": "cmd", "seq": 2, "name": "add", "args": {"n": 1000}})

    depositor.connect(cluster)
    depositor.deposit(2)
    depositor.read_until(3)
    cluster.thaw(stale.node)
    assert stale.fatal_error()["code"] == "shutting_down"
    assert list(stale.acks) == [1]
    wait_for(lambda: "lost its lease" in stale.node.log())
    assert "world main is no longer this node's" in stale.node.log()

    back = cluster.join(stale.node, resume=depositor.session)
    assert back.node is depositor.client.node
    assert add(back, 4) == {"count": 4, "sum": 10}


def test_killing_the_leader_among_the_nats_servers_loses_nothing(ledgers, nats):
    cluster = ledgers(2)
    with Crowd(cluster, names(8)) as crowd:
        for stream in ["orrery_leases", *(f"orrery_journal_{n}" for n in range(4))][:ROUND_COUNT]:
            server = nats.leader_of(stream)
            crowd.await_acks()
            server.kill()
            crowd.await_acks()
            server.start()
            wait_for(server.is_ready)
        crowd.busiest_node().kill()
        crowd.await_acks()


def test_without_nats_nothing_is_acked_until_it_returns(ledgers, nats):
    cluster = ledgers(2, lease_s=6)  # The world's node has so long to return after the other.
    player = cluster.join()
    add(player, 1)
    nats.kill()
    seq = player.post("cmd", name="add", args={"n": 2})
    node = player.node
    wait_for(lambda: "lost its lease: no NATS server can be reached" in node.log())
    status, reason = node.fetch("/readyz")
    assert status == 503 and "NATS" in reason
    assert node.get("/healthz") == 200
    assert node.turn_away() == "shutting_down"
    assert b"ack" not in player.link.peek()

    nats.start()
    assert player.await_ack(seq)["result"] == {"count": 2, "sum": 3}
    wait_for(lambda: node.get("/readyz") == 200)
    node.kill()
    assert add(cluster.join(resume=player.welcome["session"]), 3) == {"count": 3, "sum": 6}


def wait_while_alive(node, condition):
    """For work that a slow machine may take minutes over."""
    while not condition():
        assert node.process.poll() is None
        time.sleep(0.1)


def test_a_world_of_fifty_megabytes_fails_over_whole(start_cluster, nats):
    cluster = start_cluster(ROOT / "tests/games/hoard.lua", "--paused", nats=nats)
    wait_while_alive(cluster.nodes[0], lambda: nats.journal_bytes() > 50e6)
    admin = cluster.admin()
    admin.step(3)
    digest = admin.control("hash")
    cluster.kill(admin.node)
    (other,) = cluster.nodes
    wait_while_alive(other, lambda: "world main: recovered" in other.log())
    heir = cluster.admin()
    assert (heir.tick, heir.control("hash")) == (3, digest)
