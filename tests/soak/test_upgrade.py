"""Nodes of 0.1.0 and of today share a cluster, as docs/upgrading.md says. Run tests/soak/upgrade.

Each ack shows that every command before it was carried out once.
"""

import os
import time
from pathlib import Path

import pytest

from harness.ledger import Crowd
from harness.programs import orrery, wait_for

OLD_SERVER = os.environ["ORRERY_TEST_OLD_SERVER"]
SOURCE = Path(__file__).with_name("ledger.lua")
GAME = "ledger.lua"
WORLDS = [f"busy-{number}" for number in range(60)]  # enough for any node to share messages
SETTLING_S = 3  # in which a busy node begins or ceases to share


@pytest.fixture
def cluster(start_cluster, start_nats):
    Path(GAME).write_text(SOURCE.read_text().replace("game.matches()\n", ""))
    flags = "--create-on-join", "--rate", 10, "--grace", 3600
    cluster = start_cluster(GAME, *flags, nodes=0, nats=start_nats(3), lease_s=None)
    yield cluster
    for world in WORLDS:
        orrery("export", cluster.nats.url, "--world", world, "--game", GAME, "--save", "world.orr")
        orrery("verify", "world.orr", "--game", GAME)


@pytest.fixture
def crowd(cluster):
    cluster.add(program=OLD_SERVER)
    with Crowd(cluster, WORLDS) as crowd:
        crowd.await_acks()
        yield crowd
        crowd.await_acks()


def stop(node):
    node.process.terminate()
    node.await_exit()


def take_over(crowd, node, end):
    end(node)
    crowd.await_acks()
    time.sleep(SETTLING_S)


@pytest.mark.parametrize("crashes", [False, True])
def test_old_nodes_are_replaced_one_at_a_time(cluster, crowd, crashes):
    for _ in range(2):
        cluster.add(program=OLD_SERVER)
    for old in cluster.nodes:
        cluster.add()
        take_over(crowd, old, cluster.kill if crashes else stop)


def test_an_old_node_takes_over_from_a_new_one_that_crashes_during_the_upgrade(cluster, crowd):
    (first,) = cluster.nodes
    cluster.add(program=OLD_SERVER)
    new = cluster.add()
    take_over(crowd, first, stop)
    take_over(crowd, new, cluster.kill)


def test_a_cluster_that_has_shared_messages_goes_back(cluster, crowd):
    (first,) = cluster.nodes
    new = cluster.add()
    take_over(crowd, first, stop)
    wait_for(lambda: max(cluster.nats.subjects("orrery_logs").values(), default=0) > 10)
    cluster.add(program=OLD_SERVER)
    time.sleep(SETTLING_S)
    take_over(crowd, new, stop)
