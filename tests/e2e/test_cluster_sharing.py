"""A node's busy worlds share messages in a log, and fare as they would without it."""

import base64
import re
import time
from itertools import islice, pairwise

import msgpack
import pytest

from harness.cluster import Refusal
from harness.ledger import LEDGER, Crowd, add
from harness.nats import OPEN
from harness.programs import orrery, wait_for

LOGS = "orrery_logs"
FLAGS = "--create-on-join", "--grace", 600, "--cluster-streams", 1, "--snapshot-every", 3600
WORLDS = [f"w{number}" for number in range(10)]
RUNNING, STOPPED, UNLOADED = 0, 1, 2  # A mark that names a log has the state 4.


@pytest.fixture
def nats(start_nats):
    return start_nats(config=OPEN)


@pytest.fixture
def cluster(start_cluster, nats):
    return start_cluster(LEDGER, *FLAGS, nodes=1, nats=nats)


def head_of(nats, world):
    subject = f"orrery.journal.0.{world}"
    return nats.ask("STREAM.MSG.GET.orrery_journal_0", last_by_subj=subject)["message"]


def log_of(nats, world):
    """The subject of the log that its journal names, or None."""
    headers = base64.b64decode(head_of(nats, world)["hdrs"])
    mark = re.search(rb"Orrery-Mark: (\d+) \d+ \d+ 4 \d \d+ \d+ (\d+)", headers)
    return mark and f"orrery.log.{int(mark[1]):016x}.{int(mark[2])}"


def add_through_the_log(nats, player):
    """Pauses the world after two acks that its own journal lacks. Returns the count of all."""
    world = player.welcome["world"]
    admin = player.node.admin(world=world)
    while True:
        wait_for(lambda: log_of(nats, world))
        before = head_of(nats, world)
        add(player, 1)
        count = add(player, 1)["count"]
        admin.control("pause")
        if head_of(nats, world) == before:
            return count
        admin.control("resume")


def test_a_dead_node_s_log_is_exported_and_recovered_and_then_removed(cluster, nats):
    players = [cluster.join(world=world) for world in WORLDS]
    count = add_through_the_log(nats, players[0])
    tick = players[0].node.admin(world="w0").tick
    cluster.kill(players[0].node)
    export = "export", nats.url, "--world", "w0", "--game", LEDGER, "--save", "w0.orr"
    assert f"ticks 0 to {tick}" in orrery(*export)

    logs = set(nats.subjects(LOGS))
    cluster.add()
    for world in WORLDS:
        cluster.admin(world=world)
    (held,) = cluster.admin(world="w0").query("Ledger").values()
    assert held["Ledger"]["count"] == count
    cluster.add()  # A node collects logs when it starts, and every ten seconds.
    wait_for(lambda: all(nats.subjects(LOGS).get(log, 0) <= 1 for log in logs))


def states_of(nats, world):
    """In the marks of its journal's messages, the newest first."""
    message = head_of(nats, world)
    while True:
        mark = re.search(rb"Orrery-Mark: ([\d ]+)", base64.b64decode(message["hdrs"]))
        _, _, after, state, *_ = map(int, mark[1].split())
        yield state
        message = nats.ask("STREAM.MSG.GET.orrery_journal_0", seq=after)["message"]


def test_a_busy_node_loads_a_world_without_reading_its_own_log(start_cluster, nats):
    cluster = start_cluster(LEDGER, *FLAGS, "--unload-after", 1, nodes=1, nats=nats)
    cluster.admin().control("create", world="cave")
    with Crowd(cluster, WORLDS):
        wait_for(lambda: "cave" not in cluster.worlds() and log_of(nats, "w0"))
        add(cluster.join(world="cave"), 1)
        states = pairwise(states_of(nats, "cave"))
        assert next(claim for claim, before in states if before == UNLOADED) == RUNNING


def test_worlds_go_on_while_nats_refuses_the_log_and_share_again_afterwards(cluster, nats):
    with Crowd(cluster, WORLDS) as crowd:
        wait_for(lambda: log_of(nats, "w0"))
        nats.forbid("orrery.log.>")
        crowd.await_acks()
        wait_for(lambda: not log_of(nats, "w0"))
        nats.forbid()
        wait_for(lambda: log_of(nats, "w0"))
        crowd.await_acks()


def test_a_log_is_kept_for_a_world_whose_journal_nats_refuses(cluster, nats):
    (node,) = cluster.nodes
    with Crowd(cluster, WORLDS) as crowd:
        wait_for(lambda: log_of(nats, "w0"))
        nats.forbid("orrery.journal.0.w0")
        wait_for(lambda: log_of(nats, "w1") not in (None, log_of(nats, "w0")))
        assert max(nats.subjects(LOGS).values()) <= 512
        cluster.kill(node)
        cluster.add()
        crowd.await_acks(but="w0")
        nats.forbid()
        crowd.await_acks()


def limit_logs(nats, is_full):
    info = nats.ask(f"STREAM.INFO.{LOGS}")
    limit = {"discard": "new", "max_bytes": info["state"]["bytes"] + 1 if is_full else -1}
    nats.ask(f"STREAM.UPDATE.{LOGS}", **{**info["config"], **limit})


def test_a_node_says_so_when_a_full_stream_of_logs_holds_up_a_failover(cluster, nats):
    players = [cluster.join(world=world) for world in WORLDS]
    count = add_through_the_log(nats, players[0])
    cluster.kill(players[0].node)
    limit_logs(nats, is_full=True)
    heir = cluster.add()
    wait_for(lambda: re.search("warning: no node can take over.*maximum bytes", heir.log()))
    limit_logs(nats, is_full=False)
    (held,) = cluster.admin(world="w0").query("Ledger").values()
    assert held["Ledger"]["count"] == count


def test_a_full_stream_is_rid_of_the_logs_that_no_world_needs(cluster, nats):
    with Crowd(cluster, WORLDS):
        wait_for(lambda: max(nats.subjects(LOGS).values(), default=0) > 10)
    cluster.nodes[0].stop()
    logs = set(nats.subjects(LOGS))
    limit_logs(nats, is_full=True)
    cluster.add()
    wait_for(lambda: all(nats.subjects(LOGS).get(log, 0) <= 2 for log in logs))


def test_a_world_that_is_stopped_has_a_last_segment_that_names_no_log(cluster, nats):
    """Version 0.1.0 reads the marks of that segment, and knows nothing of logs."""
    with Crowd(cluster, WORLDS):
        wait_for(lambda: all(log_of(nats, world) for world in WORLDS))
    cluster.nodes[0].stop()
    for world in WORLDS:
        assert list(islice(states_of(nats, world), 2)) == [STOPPED, RUNNING]


def test_a_node_shares_nothing_for_ten_seconds_after_a_report_of_the_first_release(cluster, nats):
    report = {"url": "ws://127.0.0.1:1/ws", "leaving": True, "room": False, "load": 0, "worlds": []}

    def has_stopped_sharing():
        nats.publish("orrery.news.0000000000000001", msgpack.packb(report))
        return not any(log_of(nats, world) for world in WORLDS)

    with Crowd(cluster, WORLDS) as crowd:
        wait_for(lambda: all(log_of(nats, world) for world in WORLDS))
        start = time.monotonic()
        wait_for(has_stopped_sharing)
        crowd.await_acks()
        wait_for(lambda: log_of(nats, "w0"))
        assert time.monotonic() - start >= 10


def test_a_world_that_lacks_a_piece_is_down_until_it_is_closed(cluster, nats):
    players = [cluster.join(world=world) for world in WORLDS]
    spared = {world: cluster.admin(world=world) for world in ("main", "w1")}
    for admin in spared.values():
        admin.control("pause")  # or the message that is deleted might have its piece too
    while True:
        add_through_the_log(nats, players[0])
        cluster.freeze(players[0].node)
        pieces = find_pieces(nats, "w0")
        if len(pieces) > 1 and all(pieces[-2] not in find_pieces(nats, each) for each in spared):
            break
        cluster.thaw(players[0].node)
        cluster.admin(world="w0").control("resume")
    cluster.kill(players[0].node)
    nats.ask(f"STREAM.MSG.DELETE.{LOGS}", seq=pieces[-2])

    cluster.add()
    with pytest.raises(Refusal, match="world w0 is missing from NATS"):
        cluster.join(world="w0")
    cluster.admin(world="w1").control("resume")
    assert add(cluster.join(world="w1"), 1)["count"] == 1
    cluster.admin().control("close", world="w0")
    assert add(cluster.join(world="w0"), 1)["count"] == 1


def find_pieces(nats, world):
    """The sequences of the logs' messages that have a piece which follows the world's head."""
    state = nats.ask(f"STREAM.INFO.{LOGS}")["state"]

    def body_at(sequence):
        answer = nats.request(f"$JS.API.STREAM.MSG.GET.{LOGS}", {}, b'{"seq": %d}' % sequence)
        return base64.b64decode(answer.get("message", {}).get("data", ""))

    bodies = {each: body_at(each) for each in range(state["first_seq"], state["last_seq"] + 1)}
    start = msgpack.packb(f"{world}\0".encode()) + msgpack.packb(head_of(nats, world)["seq"])
    return [sequence for sequence, body in bodies.items() if start in body]


def test_an_account_with_no_room_for_the_logs_works_without_and_says_so(start_nats, start_cluster):
    account = "jetstream {max_streams: 3}, users: [{user: a, pass: b}]"
    nats = start_nats(config=f"accounts {{games {{{account}}}}}\nno_auth_user: a")
    cluster = start_cluster(LEDGER, *FLAGS, nodes=1, nats=nats)
    wait_for(lambda: f"share messages until there is a stream {LOGS}" in cluster.nodes[0].log())
    with Crowd(cluster, WORLDS) as crowd:
        crowd.await_acks()
