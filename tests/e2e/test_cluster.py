"""Nodes on a single NATS server: where worlds go, and how they are found."""

import json
import signal
from collections import Counter
from pathlib import Path

import pytest

from harness.cluster import Refusal
from harness.games import ROOT
from harness.ledger import LEDGER, Crowd, add
from harness.programs import run, wait_for

DUEL = ROOT / "tests/games/duel.lua"


def await_news(cluster, worlds):
    for node in cluster.nodes:
        wait_for(lambda: sorted(cluster.worlds(node)) == sorted(worlds))


def other_than(cluster, node):
    return next(other for other in cluster.nodes if other is not node)


def refusal_of(cluster, **hello):
    with pytest.raises(Refusal) as refusal:
        cluster.join(**hello)
    return refusal.value.code


def test_a_client_is_sent_to_its_world_s_node_over_its_own_transport(start_cluster, transport):
    cluster = start_cluster(LEDGER)
    owner = cluster.join().node
    client = other_than(cluster, owner).connect(transport)
    client.send({"t": "hello", "v": 1})
    form = {"tcp": "tcp://127.0.0.1:{}", "ws": "ws://127.0.0.1:{}/ws"}[transport]
    assert client.receive() == {"t": "redirect", "url": form.format(owner.port), "moved": True}
    assert client.link.read() is None
    urls = sorted(form.format(node.port) for node in cluster.nodes)
    wait_for(lambda: sorted(owner.greet(transport).welcome["nodes"]) == urls)
    assert refusal_of(cluster, world="nowhere") == "unknown_world"


def test_the_advertised_url_is_what_clients_are_given(start_cluster):
    cluster = start_cluster(LEDGER, nodes=0)
    owner = cluster.add("--advertise", "wss://one.example.com/game/ws")
    owner.join()
    client = cluster.add().connect()
    client.send({"t": "hello", "v": 1})
    assert client.receive()["url"] == "wss://one.example.com/game/ws"


def test_new_worlds_go_to_the_lightest_node_and_every_node_lists_them(start_cluster):
    cluster = start_cluster("swarm", "--set", "entities=10", "--create-on-join", nodes=3)
    admin = cluster.admin()
    wait_for(lambda: len(cluster.admin().welcome["nodes"]) == 3)
    admin.control("create", world="heavy", params={"entities": 20000}, seed=5)
    names = ["main", "heavy"]
    for name in "abcdef":
        await_news(cluster, names)
        if name < "d":
            admin.control("create", world=name)
        else:
            cluster.join(cluster.nodes[0], world=name)
        names.append(name)
    await_news(cluster, names)
    homes = cluster.worlds()
    counts = Counter(homes.values())
    assert counts[homes["heavy"]] == 1 and sorted(counts.values()) == [1, 3, 4]

    url = f"tcp://127.0.0.1:{homes['heavy'].port}"
    table = run("orreryctl", "worlds", "--url", url).stdout
    assert all(f":{node.port}/ws" in table for node in cluster.nodes)


def test_a_name_is_taken_and_freed_across_the_cluster(start_cluster):
    cluster = start_cluster(LEDGER)
    admin = cluster.admin()
    wait_for(lambda: len(cluster.admin().welcome["nodes"]) == 2)
    admin.control("create", world="far")
    player = cluster.join(world="far")
    assert player.node is not admin.node
    add(player, 5)
    assert admin.refusal("control", "already", do="create", world="far") == "bad_args"

    admin.control("close", world="far")
    assert player.fatal_error()["code"] == "shutting_down"
    assert refusal_of(cluster, world="far") == "unknown_world"
    assert admin.refusal("control", do="close", world="far") == "unknown_world"
    admin.control("create", world="far")
    assert cluster.admin(world="far").query("Ledger") == {}


def test_those_who_race_for_a_new_world_end_up_in_the_same(start_cluster):
    cluster = start_cluster(LEDGER, "--create-on-join", nodes=3)
    for name in "abcde":
        clients = [node.connect() for node in cluster.nodes]
        for client in clients:
            client.send({"t": "hello", "v": 1, "world": name, "ticket": True})
        answers = [client.receive() for client in clients]
        kinds = [answer["t"] for answer in answers]
        assert sorted(kinds) == ["redirect", "redirect", "welcome"]
        owner = cluster.nodes[kinds.index("welcome")]
        assert {cluster.node_at(one["url"]) for one in answers if "url" in one} == {owner}


def test_a_match_is_found_from_any_node(start_cluster):
    cluster = start_cluster(DUEL, nodes=3)
    first = cluster.join(match={"size": 3})
    name = first.welcome["world"]
    for node in cluster.nodes:
        wait_for(lambda: name in [world["world"] for world in json.loads(node.fetch("/worlds")[1])])
    others = [cluster.join(node, match={"size": 3}) for node in cluster.nodes if node != first.node]
    assert [(one.node, one.welcome["world"]) for one in others] == [(first.node, name)] * 2
    assert cluster.join(match={"size": 3}).welcome["world"] != name


def test_a_player_is_given_their_own_match_from_any_node(start_cluster):
    remembering = DUEL.read_text().replace("client:own(", "client:remember() client:own(")
    Path("duel.lua").write_text(remembering)
    cluster = start_cluster("duel.lua")
    ann = cluster.join(match={"size": 3}, guest="ann")
    ann.result("cmd", name="shut")
    home, far = ann.welcome["world"], other_than(cluster, ann.node)

    def is_closed():
        listed = json.loads(far.fetch("/worlds")[1])
        return any(one["world"] == home and not one["open"] for one in listed)

    wait_for(is_closed)
    assert cluster.join(far, match={"size": 3}, guest="bob").welcome["world"] != home
    assert cluster.join(far, match={"size": 4}, guest="ann").welcome["world"] != home
    assert cluster.join(far, match={"size": 3}, guest="ann").welcome["world"] == home


def test_a_rolling_upgrade_loses_nothing_and_waits_for_no_lease(start_cluster):
    cluster = start_cluster(LEDGER, "--create-on-join", lease_s=600)
    with Crowd(cluster, ["main", *"abcde"]) as crowd:
        for old in list(cluster.nodes):
            cluster.add()
            old.process.terminate()
            old.await_exit()
            crowd.await_acks()
    assert not any("error" in node.log() for node in cluster.started)


def test_a_world_with_no_client_is_taken_over_too(start_cluster):
    cluster = start_cluster("swarm", "--set", "entities=10", "--paused")
    admin = cluster.admin()
    admin.step(7)
    digest = admin.control("hash")
    cluster.kill(admin.node)
    (heir,) = cluster.nodes
    wait_for(lambda: "world main: recovered at tick 7" in heir.log())
    assert heir.admin().control("hash") == digest


def test_worlds_outlast_all_their_nodes(start_cluster):
    cluster = start_cluster(LEDGER, "--create-on-join", nodes=1)
    player = cluster.join(world="a")
    add(player, 1)
    player.node.stop()
    cluster.add()
    back = cluster.join(world="a", resume=player.welcome["session"])
    assert add(back, 2) == {"count": 2, "sum": 3}


def test_an_empty_world_is_unloaded_and_comes_back_on_any_node(start_cluster):
    flags = "--set", "entities=5", "--unload-after", 0.1, "--grace", 0
    cluster = start_cluster("swarm", *flags)
    cluster.admin().control("create", world="a")
    admin = cluster.admin(world="a")
    entity = admin.spawn(Name={"name": "kept"})
    admin.link.close()
    await_news(cluster, ["main"])
    admin.node.stop()
    assert cluster.admin(world="a").query("Name")[entity]["Name"] == {"name": "kept"}


def test_a_command_that_crashed_one_node_does_not_crash_the_next(start_cluster):
    cluster = start_cluster(LEDGER)
    player = cluster.join()
    add(player, 1)
    player.post("cmd", name="crash", args={"how": 1})
    player.node.await_death(signal.SIGABRT)
    cluster.end_lease(player.node)
    back = cluster.join(resume=player.welcome["session"])
    assert back.refusal("cmd", "crashed", name="crash", args={"how": 1}) == "rejected"
    assert add(back, 1)["count"] == 2


def test_streams_are_pruned_behind_snapshots(start_cluster):
    flags = "--snapshot-every", 0.05, "--keep-segments", 2, "--cluster-streams", 1
    cluster = start_cluster("swarm", "--set", "entities=200", *flags, nodes=1)
    admin = cluster.admin()
    admin.await_tick(10)

    def state():
        return cluster.nats.ask("STREAM.INFO.orrery_journal_0")["state"]

    early = state()
    wait_for(lambda: state()["first_seq"] > early["last_seq"])
    admin.control("pause")
    digest = admin.control("hash")
    admin.node.stop()
    cluster.add()
    assert cluster.admin().control("hash") == digest


def test_clusters_of_different_names_share_nats_and_nothing_else(start_cluster):
    first = start_cluster(LEDGER, nodes=1)
    second = start_cluster("blank", "--cluster-name", "other", nodes=1, nats=first.nats)
    assert first.nodes[0].admin().control("status")["game"] == "ledger"
    assert second.nodes[0].admin().control("status")["game"] == "blank"


def test_a_full_nats_stalls_the_world_and_is_named(start_cluster, start_nats):
    nats = start_nats(max_bytes=100_000)
    (node,) = start_cluster(LEDGER, "--rate", 500, "--paused", nodes=1, nats=nats).nodes
    admin = node.admin()
    player = node.join_paused(admin)
    seq = player.post("cmd", name="add", args={"n": 1})
    player.ping()
    admin.step()
    assert "error" not in player.await_ack(seq)
    admin.post("control", do="resume")  # Its ticks fill NATS in about a second.
    wait_for(lambda: "insufficient resources" in node.log())
    wait_for(lambda: node.get("/readyz") == 503)
    seq = player.post("cmd", name="add", args={"n": 2})

    nats.kill()
    nats.configure()
    nats.start()
    assert player.await_ack(seq)["result"] == {"count": 2, "sum": 3}
