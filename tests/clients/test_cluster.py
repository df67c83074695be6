"""Every client against real nodes."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import TIMEOUT_S
from harness.games import ROOT
from harness.ledger import LEDGER
from harness.programs import run, wait_for
from players import for_each_client

import orrery

COUNT = 50
SUMS = [n * (n + 1) // 2 for n in range(1, COUNT + 1)]


def url_of(node):
    return f"ws://127.0.0.1:{node.port}/ws"


@for_each_client
def test_any_node_leads_to_the_world(start_cluster, play):
    cluster = start_cluster("swarm", "--set", "entities=5")
    for node in cluster.nodes:
        play(url_of(node))
    assert list(cluster.worlds()) == ["main"]


def deposit_in_python(url):
    with orrery.connect(url) as client:
        assert [client.send("add", n=n).result()["sum"] for n in range(1, COUNT + 1)] == SUMS


def deposit_in_javascript(url):
    command = "node", ROOT / "tests/clients/programs/deposit.js", url, str(COUNT)
    assert json.loads(subprocess.check_output(command, timeout=TIMEOUT_S)) == SUMS


def deposit_in_c(url):
    flags = "--clients", 1, "--seconds", 4, "--commands", 10, "--json"
    report = json.loads(run("orreryctl", "load", "--url", url, *flags).stdout)
    assert report["resumes"] == 1
    assert report["commands"]["acked"] == report["commands"]["sent"] > 0


@pytest.mark.parametrize("deposit", [deposit_in_c, deposit_in_python, deposit_in_javascript])
def test_a_client_outlives_the_only_node_that_it_was_given(start_cluster, deposit):
    cluster = start_cluster(LEDGER, "--paused")
    admin = cluster.admin()
    wait_for(lambda: len(cluster.admin().welcome["nodes"]) == 2)

    def count():
        return sum(held["Ledger"]["count"] for held in admin.query("Ledger").values())

    with ThreadPoolExecutor() as pool:
        playing = pool.submit(deposit, url_of(admin.node))
        wait_for(lambda: admin.step() or count() > 0)
        assert count() < COUNT
        cluster.kill(admin.node)
        cluster.admin().control("resume")
        playing.result()
