"""NATS fails one world, or one stream, and the other worlds do not notice."""

import json
from pathlib import Path

import pytest

from harness import ADMIN_TOKEN
from harness.cluster import Refusal
from harness.ledger import LEDGER, add
from harness.nats import OPEN
from harness.programs import wait_for

JOURNAL = "orrery_journal_0"
FLAGS = "--create-on-join", "--rate", 10

LOUD = """
local game = require "orrery"
local size = game.param("size", 0)
game.on_start(function(world) world:list { meta = { text = ("x"):rep(size) } } end)
"""


@pytest.fixture
def cluster(start_cluster, start_nats):
    nats = start_nats(config=OPEN)
    return start_cluster(LEDGER, *FLAGS, "--cluster-streams", 1, nodes=1, nats=nats)


def down_worlds(admin):
    return {one["world"]: one["down"] for one in admin.control("worlds") if one.get("down")}


def join_beside_main(cluster):
    """A player of the world "a" on a second node, and an admin on the first."""
    admin = cluster.admin()
    return cluster.join(cluster.add(), world="a", ticket=True), admin


def test_a_world_that_nats_refuses_waits_alone_and_says_why(cluster):
    unlucky, admin = join_beside_main(cluster)
    node = unlucky.node
    lucky = cluster.join(node, world="b", ticket=True)
    cluster.nats.forbid("orrery.journal.0.a")
    seq = unlucky.post("cmd", name="add", args={"n": 1})
    wait_for(lambda: "Permissions Violation" in down_worlds(admin).get("a", ""))
    assert "world a: NATS: Permissions Violation" in node.log()
    wait_for(lambda: node.get("/readyz") == 200)
    assert add(lucky, 1)["count"] == add(cluster.join(world="c"), 1)["count"] == 1

    cluster.nats.forbid()
    assert unlucky.await_ack(seq)["result"] == {"count": 1, "sum": 1}
    wait_for(lambda: not down_worlds(admin))


def test_a_stream_that_is_silent_keeps_no_one_from_the_others(start_cluster, start_nats):
    nats = start_nats(config=OPEN)
    cluster = start_cluster(LEDGER, *FLAGS, "--cluster-streams", 2, nodes=1, nats=nats)
    (node,) = cluster.nodes
    nats.forbid(*(f"$JS.API.STREAM.{call}.orrery_journal_1" for call in ("INFO", "MSG.GET")))
    for number in range(200):
        node.connect().send({"t": "hello", "v": 1, "world": f"w{number}", "token": ADMIN_TOKEN})
    assert add(cluster.join(world="d"), 1)["count"] == 1
    assert "orrery.journal.0.d" in nats.subjects(JOURNAL)


def test_those_who_wait_for_a_world_are_limited_even_if_they_hang_up(cluster):
    (node,) = cluster.nodes
    player = cluster.join()
    cluster.nats.forbid(f"$JS.API.STREAM.MSG.GET.{JOURNAL}")
    for _ in range(1200):
        client = node.connect()
        client.send({"t": "hello", "v": 1, "world": "a"})
        client.link.close()
    waiting = [node.connect() for _ in range(20)]
    for client in waiting:
        client.send({"t": "hello", "v": 1, "world": "a"})
    wait_for(lambda: any(b"too many are waiting" in client.link.peek() for client in waiting))
    assert add(player, 1)["count"] == 1


def test_a_message_that_nats_wrongly_takes_for_a_copy_is_named(cluster):
    player = cluster.join()
    for world in "a", "b":  # The second cause is logged though the first still holds.
        message_id = f"orrery.journal.0.{world}@0"
        cluster.nats.store("orrery.journal.0.other", {"Nats-Msg-Id": message_id}, b"")
        player.node.connect().send({"t": "hello", "v": 1, "world": world})
        wait_for(lambda: f"world {world}: NATS takes a message that it lacks" in player.node.log())
    assert add(player, 1)["count"] == 1
    player.node.kill()


def test_a_stream_that_was_lost_is_not_made_anew_in_silence(cluster):
    cluster.admin().node.stop()
    cluster.nats.ask(f"STREAM.DELETE.{JOURNAL}")
    assert f"NATS had lost the stream {JOURNAL}" in cluster.add().log()


def test_a_world_with_a_stranger_s_message_is_down_until_it_is_closed(cluster):
    player, admin = join_beside_main(cluster)
    cluster.nats.store("orrery.journal.0.a", {}, b"hello")
    assert player.fatal_error()["code"] == "shutting_down"
    with pytest.raises(Refusal, match="not one of Orrery's") as refusal:
        cluster.join(player.node, world="a")
    assert refusal.value.code == "rejected" and player.node.get("/readyz") == 200
    wait_for(lambda: list(down_worlds(admin)) == ["a"])
    admin.control("close", world="a")
    wait_for(lambda: not down_worlds(admin))
    assert add(cluster.join(world="a"), 1)["count"] == 1


def test_a_world_whose_snapshot_nats_has_lost_is_not_made_anew(cluster):
    player = cluster.join()
    add(player, 1)  # so that the last message is not the snapshot
    cluster.kill(player.node)
    nats = cluster.nats
    last = nats.ask(f"STREAM.MSG.GET.{JOURNAL}", last_by_subj="orrery.journal.0.main")["message"]
    nats.ask(f"STREAM.PURGE.{JOURNAL}", seq=last["seq"])
    node = cluster.add()
    wait_for(lambda: "is missing from NATS" in node.log())
    with pytest.raises(Refusal):
        cluster.admin()


def test_two_nodes_with_old_news_do_not_send_a_client_to_and_fro(start_cluster, start_nats):
    nats = start_nats(config=OPEN)
    flags = *FLAGS, "--grace", 0, "--unload-after", 1, "--cluster-streams", 1
    cluster = start_cluster(LEDGER, *flags, nodes=1, nats=nats)
    (lease,) = nats.subjects("orrery_leases")
    first = cluster.admin().node
    second = cluster.add()
    cluster.join(second, world="b", ticket=True)
    admins = {first: cluster.admin(), second: cluster.admin(world="b")}

    def is_heard(node, by):
        listed = admins[by].control("worlds")
        return any(one["world"] == "a" and cluster.node_at(one["node"]) is node for one in listed)

    own_news = lease.replace("lease", "news")
    for node, other, news in (first, second, own_news), (second, first, "orrery.news.*"):
        player = cluster.join(node, world="a", ticket=True)
        wait_for(lambda: is_heard(node, by=other))
        nats.forbid(news)
        player.link.close()
        wait_for(lambda: nats.is_unloaded("a"))
    assert add(cluster.join(world="a"), 1)["count"] == 1


def test_large_listings_leave_a_small_one_in_the_other_nodes_lists(start_cluster, start_nats):
    Path("loud.lua").write_text(LOUD)
    nats = start_nats(config="max_payload: 20K")
    cluster = start_cluster("loud.lua", "--paused", nodes=1, nats=nats)
    admin = cluster.admin()
    for name in "abc":
        admin.control("create", world=name, params={"size": 8000})
    wait_for(lambda: "leave 3 of them out" in admin.node.log())
    other = cluster.add()
    wait_for(lambda: [one["world"] for one in json.loads(other.fetch("/worlds")[1])] == ["main"])
