"""Ctrl-C ends orreryctl, but only once it has given up its seat."""

import signal

import pytest
from harness import TIMEOUT_S
from harness.programs import wait_for
from test_orreryctl import start


@pytest.mark.parametrize("words", [("send", "steer"), ("query", "--player")], ids=max)
def test_a_player_that_waits_for_a_paused_world_leaves(swarm, words):
    server = swarm("--paused", "--grace", 3600)
    admin = server.admin()
    process = start(server, *words)
    wait_for(lambda: admin.control("status")["players"] == 1)
    process.send_signal(signal.SIGINT)
    assert process.wait(TIMEOUT_S) == -signal.SIGINT
    admin.control("resume")
    wait_for(lambda: admin.control("status")["players"] == 0)
