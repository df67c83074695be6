"""Bots buy, trade, travel and log in twice in a cluster that meets faults at random.

At each check, every purchase is there exactly once, and every parcel has arrived in its turn.
tests/soak/bazaar runs this at its full size.
"""

import os
import random
import time
from contextlib import closing
from types import SimpleNamespace

from harness import faults
from harness.bazaar import BAZAAR, IS_SOAK, MARKETS, TENTS, Crowd
from harness.cluster import Refusal
from harness.programs import orrery, wait_for
from harness.services import Shop

BOT_COUNT, PAUSE_S, NATS_COUNT = (200, 1, 3) if IS_SOAK else (12, 0.05, 1)
FAULTS = [faults.kill_node, faults.freeze_node, faults.kill_nats_server]
if IS_SOAK:
    FAULTS += [faults.stop_node, faults.kill_the_heir_too, faults.freeze_nats_server]
CHECK_COUNT = int(os.environ.get("ORRERY_TEST_CHECKS", 5 if IS_SOAK else 1))
SEED = int(os.environ.get("ORRERY_TEST_SEED", 1))
KEEPERS = [f"-accounts-{number}" for number in range(8)]
FLAGS = (
    *("--create-on-join", "--rate", 10, "--grace", 1, "--unload-after", 2),
    *("--snapshot-every", 10, "--keep-segments", 1000),
)


def ask(cluster, world, question):
    """The answer of an admin's visit, or None if there is no such world."""
    while True:
        try:
            admin = cluster.admin(world=world)
            with closing(admin.link):
                return question(admin)
        except Refusal as refusal:
            assert refusal.code == "unknown_world", refusal
            return None
        except AssertionError as cut:  # A slow machine can cost a node its lease at any time.
            if not isinstance(cut, ConnectionError) and "shutting_down" not in str(cut):
                raise
        except ConnectionError:
            pass


def is_at_rest(admin):
    status = admin.control("status")
    return status["players"] == 0 and status.get("outbox", 0) == 0


def read_market(admin):
    (held,) = admin.query("Market").values()
    return held["Market"]


def accounts_in(cluster, keeper):
    return ask(cluster, keeper, lambda admin: admin.control("players", limit=1000)["players"]) or []


def is_held(player):
    return "held_by" in player["account"]


def come_to_rest(cluster):
    """With no players, markets post nothing new. Then neither do tents, and then nor do keepers."""
    for world in MARKETS + TENTS:
        wait_for(lambda: ask(cluster, world, is_at_rest) is not False)
    for keeper in KEEPERS:
        wait_for(lambda: not any(map(is_held, accounts_in(cluster, keeper))))


def check_books(cluster, shop):
    come_to_rest(cluster)
    markets = [ask(cluster, world, read_market) for world in MARKETS]
    accounts = [one["components"] for keeper in KEEPERS for one in accounts_in(cluster, keeper)]
    carried = [item for one in accounts if "Bag" in one for item in one["Bag"]["items"]]
    on_stalls = [item for market in markets for item in market["stall"]]
    assert sorted(carried + on_stalls) == list(range(1, len(shop.charges) + 1))
    assert sum(market["orders"] for market in markets) == len(shop.charges) and not shop.conflicts
    for index, market in enumerate(markets):
        assert market["faults"] == 0 and market["answers"] == market["orders"]
        assert market["sent"][: len(markets)] == [other["received"][index] for other in markets]
    parcel_count = sum(sum(market["sent"]) for market in markets)
    print(f"{len(carried)} items in bags and {len(on_stalls)} on stalls; {parcel_count} parcels")


def test_each_item_exists_once_and_each_history_verifies_alone(
    start_cluster, start_nats, start_service
):
    shop_dice = random.Random(SEED)
    shop = start_service(kind=Shop, fault=lambda: shop_dice.random() < 0.1)
    nats = start_nats(NATS_COUNT)
    flags = *FLAGS, "--service", f"shop={shop.url}"
    cluster = start_cluster(BAZAAR, *flags, nodes=3, nats=nats, lease_s=None)
    for world in MARKETS:
        while not ask(cluster, world, bool):
            ask(cluster, "main", lambda admin: admin.ack("control", do="create", world=world))
    soak = SimpleNamespace(cluster=cluster, nats=nats, dice=random.Random(SEED))
    crowd = Crowd(cluster, BOT_COUNT, PAUSE_S)
    for _ in range(CHECK_COUNT):
        with crowd:
            for fault in soak.dice.sample(FAULTS, len(FAULTS)):
                crowd.await_deeds(BOT_COUNT // 4)
                print(time.strftime("%T"), fault.__name__)
                fault(soak)
            crowd.await_deeds(BOT_COUNT // 4)
        check_books(cluster, shop)
    print(dict(crowd.count_deeds()))

    worlds = [world for world in KEEPERS + TENTS + MARKETS if ask(cluster, world, bool)]
    worlds = worlds if IS_SOAK else [worlds[0], worlds[-1]]
    cluster.stop()
    for index, world in enumerate(worlds):
        orrery("export", nats.url, f"--world={world}", "--game", BAZAAR, "--save", f"{index}.orr")
    nats.kill()
    shop.close()
    for index in range(len(worlds)):
        orrery("verify", f"{index}.orr", "--game", BAZAAR)
