"""Bots for the game `bazaar`, who play on through whatever befalls their cluster."""

import os
import random
import time
from collections import Counter
from contextlib import suppress

from .cluster import Refusal
from .programs import PROGRAMS, wait_for
from .threads import Threads

BAZAAR = PROGRAMS / "bazaar.so"
IS_SOAK = "ORRERY_TEST_SOAK" in os.environ
MARKETS = [f"market-{number}" for number in range(20 if IS_SOAK else 4)]
TENTS = ["tent-0", "tent-1"]
DEEDS = "buy", "take", "give", "ship", "travel", "log in twice"


class Ended(Exception):
    """The server has ended the connection, as it may in any fault."""


def await_message(client, *kinds):
    while True:
        try:
            message = client.receive()
        except (ConnectionError, ValueError) as cut:
            raise Ended from cut
        if message["t"] in kinds:
            return message
        if message["t"] == "error":
            assert message["code"] in ("shutting_down", "replaced"), message
            raise Ended


class Bot:
    def __init__(self, cluster, name, pause_s):
        self.cluster = cluster
        self.guest = name.ljust(32, ".")
        self.dice = random.Random(name)
        self.pause_s = pause_s
        self.clients = []  # the last is the one that it plays on
        self.deeds = Counter()

    def log_in(self, world):
        self.clients.append(self.cluster.greet(world=world, guest=self.guest))
        await_message(self.clients[-1], "snapshot")

    def hang_up(self):
        while self.clients:
            self.clients.pop().link.close()

    def command(self, name, **args):
        self.clients[-1].post("cmd", name=name, args=args)
        ack = await_message(self.clients[-1], "ack")
        assert "error" not in ack, ack

    def ship(self):
        tent = self.dice.choice(["", "", "", *TENTS, "no-such-tent"])
        market = self.dice.randrange(len(MARKETS))
        self.command("ship", tent=tent, market=market, pitches=tent in TENTS)

    def travel(self):
        self.command("travel", to=self.dice.choice(MARKETS))
        world = await_message(self.clients[-1], "redirect")["world"]
        self.hang_up()
        self.log_in(world)

    def log_in_twice(self):
        """Once the second login has the account, the first can do nothing more."""
        self.log_in(self.dice.choice(MARKETS))
        first = self.clients.pop(0)
        with suppress(Ended, OSError):
            first.post("cmd", name="give", args={})
            ack = await_message(first, "ack")
            assert "error" in ack, f"{self.guest} plays in two worlds at once"
        first.link.close()

    def act(self):
        time.sleep(self.dice.uniform(0, 2 * self.pause_s))
        deed = self.dice.choices(DEEDS, weights=(2, 2, 2, 3, 1, 1))[0]
        special = {"ship": self.ship, "travel": self.travel, "log in twice": self.log_in_twice}
        try:
            if not self.clients:
                self.log_in(self.dice.choice(MARKETS))
            special.get(deed, lambda: self.command(deed))()
            self.deeds[deed] += 1
        except (Ended, ConnectionError, ValueError):  # The last is a welcome that was cut short.
            self.hang_up()
        except Refusal as refusal:
            assert refusal.code == "replaced", refusal
            self.hang_up()


class Crowd(Threads):
    """Inside a `with`, each bot plays on a thread. They have all hung up at its end."""

    def __init__(self, cluster, count, pause_s):
        self.bots = [Bot(cluster, f"bot-{number}", pause_s) for number in range(count)]
        super().__init__(self.bots, self.keep_acting)

    def keep_acting(self, bot):
        try:
            while not self.is_leaving:
                bot.act()
        finally:
            bot.hang_up()

    def count_deeds(self):
        return sum((bot.deeds.copy() for bot in self.bots), Counter())

    def await_deeds(self, each=1):
        """Returns once every kind of deed has been done so many more times."""
        before = self.count_deeds()

        def has_gone_on():
            self.check()
            time.sleep(0.05)
            done = self.count_deeds() - before
            return all(done[deed] >= each for deed in DEEDS)

        wait_for(has_gone_on)
