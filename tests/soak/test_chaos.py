"""A cluster under load has its nodes and NATS servers killed, stopped and frozen at random.

Each ack shows that every command before it was carried out once. Run it with tests/soak/cluster.
"""

import os
import random
import signal
import time

from harness.ledger import LEDGER, Crowd
from harness.programs import orrery, wait_for

ROUND_COUNT = int(os.environ.get("ORRERY_TEST_FAILOVERS", 40))
SEED = int(os.environ.get("ORRERY_TEST_SEED", 1))
WORLDS = ["main", *(f"world-{number}" for number in range(11))]


def kill_node(cluster, dice):
    dice.choice(cluster.nodes).kill()
    cluster.add()


def stop_node(cluster, dice):
    node = dice.choice(cluster.nodes)
    node.process.terminate()
    node.await_exit()
    cluster.add()


def kill_the_heir_too(cluster, dice):
    first, second = dice.sample(cluster.nodes, 2)
    first.kill()
    time.sleep(dice.uniform(1.5, 2.5))
    second.kill()
    cluster.add()
    cluster.add()


def freeze_node(cluster, dice):
    node = dice.choice(cluster.nodes)
    cluster.freeze(node)
    time.sleep(dice.uniform(1, 4))
    cluster.thaw(node)


def kill_nats_server(cluster, dice):
    server = dice.choice(cluster.nats.servers)
    server.kill()
    time.sleep(dice.uniform(0, 3))
    server.start()
    wait_for(server.is_ready)


def freeze_nats_server(cluster, dice):
    server = dice.choice(cluster.nats.servers)
    server.process.send_signal(signal.SIGSTOP)
    time.sleep(dice.uniform(1, 6))
    server.process.send_signal(signal.SIGCONT)


FAULTS = kill_node, stop_node, kill_the_heir_too, freeze_node, kill_nats_server, freeze_nats_server


def test_no_fault_loses_or_repeats_a_command(start_cluster, start_nats):
    dice = random.Random(SEED)
    flags = "--create-on-join", "--rate", 10, "--grace", 120, "--snapshot-every", 2
    cluster = start_cluster(LEDGER, *flags, nodes=3, nats=start_nats(3))
    with Crowd(cluster, WORLDS) as crowd:
        for _ in range(ROUND_COUNT):
            fault = dice.choice(FAULTS)
            print(time.strftime("%T"), fault.__name__)
            fault(cluster, dice)
            crowd.await_acks()
    for world in WORLDS:
        orrery("export", cluster.nats.url, "--world", world, "--game", LEDGER, "--save", "a.orr")
        orrery("verify", "a.orr", "--game", LEDGER)
