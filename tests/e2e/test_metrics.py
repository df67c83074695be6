"""`/metrics`, held to what happened and to Prometheus' own checker."""

import subprocess
from pathlib import Path

from harness.programs import orrery, wait_for

TICKS = "orrery_tick_duration_seconds"
NAMED = """
local game = require "orrery"
game.system(%s, function() end)
"""


def check(server):
    text = server.fetch("/metrics")[1]
    command = "promtool", "check", "metrics"
    done = subprocess.run(command, input=text.encode(), capture_output=True)
    assert done.returncode == 0, done.stderr.decode() + text
    return server.metrics()


def test_the_metrics_count_what_happened(swarm):
    server = swarm("--paused", "--data", "data")
    admin = server.admin()
    player = server.join_paused(admin)
    admin.step(9)
    assert player.refusal("edit", ops=[]) == "forbidden"
    assert server.turn_away(token="wrong") == "unauthorized"
    wait_for(lambda: server.metrics()["orrery_connections"] == 2)
    metrics = check(server)
    expected = {
        f"{TICKS}_count": 10,
        f'{TICKS}_bucket{{le="+Inf"}}': 10,
        "orrery_entities": 21,
        'orrery_worlds{kind="named"}': 1,
        'orrery_clients{role="player"}': 1,
        'orrery_clients{role="admin"}': 1,
        'orrery_refusals_total{code="forbidden"}': 1,
        'orrery_refusals_total{code="unauthorized"}': 1,
        'orrery_refusals_total{code="full"}': 0,
        "orrery_received_messages_total": 7,
        "orrery_journal_lag_seconds": 0,
        "orrery_ready": 1,
    }
    assert {series: metrics[series] for series in expected} == expected
    buckets = [value for series, value in metrics.items() if series.startswith(f"{TICKS}_bucket")]
    assert buckets == sorted(buckets)
    steps = [value for series, value in metrics.items() if series.startswith("orrery_system_")]
    assert len(steps) > 3 and min(steps) > 0 and abs(sum(steps) - metrics[f"{TICKS}_sum"]) < 1e-9
    player.send({"t": "ping", "id": "x" * 50_000})
    player.next("pong")
    player.ping()  # A write is counted after it is made, and before the next to that client.
    later = server.metrics()
    for series in "orrery_received_bytes_total", "orrery_sent_bytes_total":
        assert 50_000 < later[series] - metrics[series] < 70_000


def test_many_worlds_add_no_series_and_closing_them_lowers_no_counter(swarm):
    server = swarm("--paused", entities=2)
    admin = server.admin()
    admin.step()
    series = set(server.metrics())
    names = [f"world{n}" for n in range(50)]
    for name in names:
        admin.control("create", world=name)
        server.admin(world=name).step()
    crowded = check(server)
    assert set(crowded) == series and crowded["orrery_entities"] == 2 * 51
    for name in names:
        admin.control("close", world=name)
    closed = server.metrics()
    assert (closed[f"{TICKS}_count"], closed['orrery_worlds{kind="named"}']) == (51, 1)


def test_a_systems_name_stays_a_label(serve):
    Path("game.lua").write_text(NAMED % r"""'a"} 1\\'""")
    server = serve("game.lua", "--paused")
    server.admin().step()
    assert r'orrery_system_seconds_total{system="a\"} 1\\"}' in check(server)


def test_a_replay_has_metrics_too(replay):
    orrery("run", "swarm", "--set", "entities=5", "--ticks", 3, "--record", "all.orr")
    server = replay("all.orr", "--paused")
    server.join()
    assert check(server)["orrery_entities"] == 5
