"""A cluster under load meets faults at random. Run it with tests/soak/cluster.

In the busy worlds, each ack shows that every command before it was carried out once. The quiet
ones share their streams, and must still hold what they were given when all else has been pruned.
"""

import os
import random
import re
import signal
import time
from contextlib import suppress
from pathlib import Path

from harness.cluster import Refusal
from harness.faults import (
    draw_faults,
    freeze_nats_server,
    freeze_node,
    kill_nats_server,
    kill_node,
    kill_the_heir_too,
    stop_node,
)
from harness.ledger import Crowd, Depositor
from harness.nats import OPEN
from harness.programs import orrery, wait_for

ROUND_COUNT = int(os.environ.get("ORRERY_TEST_FAILOVERS", 40))
SEED = int(os.environ.get("ORRERY_TEST_SEED", 1))
SOURCE = Path(__file__).with_name("ledger.lua")
GAME = "ledger.lua"
STREAMS = "orrery_journal_0", "orrery_journal_1"
FLAGS = (
    *("--create-on-join", "--rate", 10, "--grace", 3600, "--cluster-streams", len(STREAMS)),
    *("--snapshot-every", 2, "--keep-segments", 2, "--unload-after", 1),
)

BUSY = ["main", *(f"busy-{number}" for number in range(29))]  # enough to share messages
IDLE = ["idle-0", "idle-1"]  # loaded and paused
VISITED = ["visited-0", "visited-1"]  # unloaded between visits
FORGOTTEN = [f"forgotten-{number}" for number in range(4)]  # unloaded until the end


class Soak:
    def __init__(self, start_cluster, nats):
        self.dice = random.Random(SEED)
        self.nats = nats
        self.memo_count = 0
        self.write_game()
        self.cluster = start_cluster(GAME, *FLAGS, nodes=3, nats=nats, lease_s=None)
        self.crowd = Crowd(self.cluster, BUSY)
        self.entity_counts = {}
        self.taxed = Depositor("taxed")

    def write_game(self, surcharge=0):
        values = f"{self.memo_count}, {surcharge}"
        Path(GAME).write_text(re.sub("(?<=SURCHARGE = ).*", values, SOURCE.read_text(), count=1))

    def add_field(self):
        """None is removed, as a cluster may rightly refuse that after a crash."""
        self.memo_count = min(self.memo_count + 1, 16)

    def control(self, action, **fields):
        admin = self.cluster.admin()
        admin.control(action, **fields)
        admin.link.close()

    def make_quiet_worlds(self):
        for world in FORGOTTEN + VISITED + IDLE:
            self.control("create", world=world)
            if world in IDLE:
                self.cluster.join(world=world).link.close()  # its seat keeps the world loaded
            self.visit(world)
        self.control("create", world="taxed", params={"taxed": 1})
        wait_for(lambda: not set(self.cluster.worlds()) & set(FORGOTTEN))

    def visit(self, world):
        """Finds an entity from each visit before, and leaves one more."""
        admin = self.cluster.admin(world=world)
        count = self.entity_counts.get(world, 0)
        sums = [held["Ledger"]["sum"] for held in admin.query("Ledger, !Owner").values()]
        assert sorted(sums) == list(range(count)), world
        admin.spawn(Ledger={"sum": count})
        self.entity_counts[world] = count + 1
        if world in IDLE:
            admin.control("pause")
        admin.link.close()

    def deposit_in_taxed(self):
        self.taxed.connect(self.cluster)
        self.taxed.deposit(2)
        self.taxed.read_until(self.taxed.sent_count)
        self.taxed.client.link.close()

    def reload_nodes(self):
        for node in self.cluster.nodes:
            count = node.log().count("info: reloaded")
            node.process.send_signal(signal.SIGHUP)
            wait_for(lambda: node.log().count("info: reloaded") > count)

    def subject_of(self, world):
        subjects = (subject for stream in STREAMS for subject in self.nats.subjects(stream))
        return next(subject for subject in subjects if subject.endswith(f".{world}"))


def kill_each_nats_server(soak):
    for server in soak.nats.servers:
        server.restart()
        soak.crowd.await_acks()


def reload_with_commands_in_flight(soak):
    soak.add_field()
    soak.write_game()
    soak.reload_nodes()
    kill_node(soak)


def change_the_code_after_a_crash(soak):
    """The taxed world is refused, or else has what was acked. The others only gain a field."""
    soak.deposit_in_taxed()
    soak.add_field()
    soak.write_game(surcharge=1)
    old = soak.cluster.nodes
    for node in old:
        node.kill()
    for _ in old:
        soak.cluster.add()
    soak.crowd.await_acks()
    with suppress(Refusal):
        admin = soak.cluster.admin(world="taxed")
        (held,) = admin.query("Ledger").values()
        assert held["Ledger"]["sum"] == sum(soak.taxed.acks)
        admin.link.close()
    soak.write_game()
    soak.reload_nodes()
    soak.deposit_in_taxed()


def fail_the_store_for_one_world(soak):
    """The others go on, even if they must fail over meanwhile."""
    world = soak.dice.choice(BUSY[1:])
    soak.nats.forbid(soak.subject_of(world))
    soak.crowd.await_acks(but=world)
    if soak.dice.random() < 0.5:
        soak.dice.choice(soak.cluster.nodes).kill()
        soak.cluster.add()
    soak.crowd.await_acks(but=world)
    soak.nats.forbid()


def visit_quiet_worlds(soak):
    soak.visit(soak.dice.choice(IDLE))
    soak.visit(soak.dice.choice(VISITED))


def end_a_match(soak):
    player = soak.cluster.join(match={})
    player.send({"t": "bye"})
    wait_for(lambda: player.welcome["world"] not in soak.cluster.worlds(player.node))


FAULTS = [
    kill_node,
    stop_node,
    kill_the_heir_too,
    freeze_node,
    kill_nats_server,
    kill_each_nats_server,
    freeze_nats_server,
    reload_with_commands_in_flight,
    change_the_code_after_a_crash,
    fail_the_store_for_one_world,
    visit_quiet_worlds,
    end_a_match,
]


def states_on(server):
    return {one["name"]: one["state"] for one in server.streams() if one["name"] in STREAMS}


def test_no_fault_loses_or_repeats_a_command(start_cluster, start_nats):
    nats = start_nats(3, config=OPEN)
    soak = Soak(start_cluster, nats)
    soak.make_quiet_worlds()
    at_first = states_on(nats.servers[0])
    with soak.crowd:
        for _, fault in zip(range(ROUND_COUNT), draw_faults(soak.dice, FAULTS)):
            print(time.strftime("%T"), fault.__name__)
            fault(soak)
            soak.crowd.await_acks()
        kill_each_nats_server(soak)

    for server in nats.servers:
        for name, state in states_on(server).items():
            assert state["first_seq"] <= at_first[name]["last_seq"], "a forgotten world is gone"
    for world in FORGOTTEN + VISITED + IDLE:
        soak.visit(world)
    for world in BUSY:
        subject = soak.subject_of(world)
        stream = STREAMS[int(subject.split(".")[2])]
        wait_for(lambda: nats.subjects(stream)[subject] < 100)  # it has been pruned
    soak.cluster.stop()
    for world in BUSY:
        orrery("export", nats.url, "--world", world, "--game", GAME, "--save", "a.orr")
        orrery("verify", "a.orr", "--game", GAME)
    print(f"{soak.crowd.ack_count} commands were acked")
