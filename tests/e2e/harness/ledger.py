"""Players of the game `ledger`, who check that each command is carried out exactly once."""

import random
import time

from .programs import PROGRAMS, wait_for
from .threads import Threads

LEDGER = PROGRAMS / "ledger.so"


def add(player, n):
    return player.result("cmd", name="add", args={"n": n})


class Depositor:
    """Its request number n adds n, so each ack shows whether all before it ran exactly once."""

    def __init__(self, world):
        self.world = world
        self.session = None
        self.sent_count = 0
        self.acks = {}
        self.seen_tick = 0

    def connect(self, server):
        self.client = server.join(world=self.world, resume=self.session)
        self.session = self.client.welcome["session"]
        assert self.client.welcome["tick"] >= self.seen_tick, "it saw a tick that was undone"
        assert self.client.welcome["seq"] >= len(self.acks)
        for seq in range(max(len(self.acks), 1), self.sent_count + 1):  # one old one, too
            self.send(seq)

    def send(self, seq):
        self.client.send({"t": "cmd", "seq": seq, "name": "add", "args": {"n": seq}})

    def deposit(self, count):
        for _ in range(count):
            self.sent_count += 1
            self.send(self.sent_count)

    def read_until(self, seq):
        while seq not in self.client.acks:
            try:
                message = self.client.receive()
            except ValueError as cut_short:
                raise ConnectionError from cut_short
            self.seen_tick = max(self.seen_tick, message.get("tick", 0))
            if message["t"] == "ack":
                n = message["seq"]
                assert message["result"] == {"count": n, "sum": n * (n + 1) // 2}
                assert self.acks.setdefault(n, message) == message, "not the original ack"


class Crowd(Threads):
    """A depositor in each of a cluster's worlds, each on a thread, who finds its world again."""

    def __init__(self, cluster, worlds):
        self.cluster = cluster
        self.depositors = [Depositor(world) for world in worlds]
        super().__init__(self.depositors, self.keep_depositing)

    def __enter__(self):
        for depositor in self.depositors:
            depositor.connect(self.cluster)
        return super().__enter__()

    def keep_depositing(self, depositor):
        dice = random.Random(depositor.world)
        connected = True
        while not (self.is_leaving and connected):
            try:
                if not connected:
                    depositor.connect(self.cluster)
                depositor.deposit(dice.randint(1, 3))
                depositor.read_until(depositor.sent_count)
                connected = True
            except ConnectionError:
                depositor.client.link.close()
                connected = False

    def await_acks(self, but=None):
        """The seconds until every world, but one, has acked a command that is yet to be sent."""
        start = time.monotonic()
        goals = [(one, one.sent_count) for one in self.depositors if one.world != but]
        for depositor, goal in goals:
            wait_for(lambda: self.failures or len(depositor.acks) > goal)
        self.check()
        return time.monotonic() - start

    def busiest_node(self):
        homes = [depositor.client.node for depositor in self.depositors]
        return max(self.cluster.nodes, key=homes.count)

    @property
    def ack_count(self):
        return sum(len(depositor.acks) for depositor in self.depositors)
