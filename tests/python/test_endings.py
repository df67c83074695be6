"""A client that is busy elsewhere, closed at an awkward moment, or told that its world is over."""

import time

import pytest
from harness.games import ROOT
from harness.programs import wait_for
from helpers import Proxy, Scripted, admin_of, allow_long_goodbyes, frames, url

import orrery

SCHEMA = {"components": {}, "commands": {}, "events": {}}
WELCOME = {"t": "welcome", "client": 1, "world": "main", "session": "s", "tick": 1, "rate": 30}
GREETING = frames({**WELCOME, "schema": SCHEMA}, {"t": "snapshot", "tick": 1, "entities": []})


def await_players(server, count):
    with admin_of(server) as admin:
        wait_for(lambda: admin.status()["players"] == count)


def test_the_time_spent_elsewhere_does_not_count_against_it():
    refusal = frames({"t": "error", "code": "shutting_down", "message": "not now"})
    later = frames({"t": "delta", "tick": 2})
    server = Scripted(GREETING + refusal, refusal, GREETING + later)
    with orrery.connect(url(server), options=orrery.Options(reconnect_timeout=2.5)) as client:
        client.wait(lambda: not client._session.is_open)
        time.sleep(2.6)
        assert client.wait(lambda: client.tick == 2, 20)


def test_closing_between_two_connections_gives_up_the_seat(swarm, monkeypatch):
    allow_long_goodbyes(monkeypatch)
    server = swarm("--grace", 3600)
    proxy = Proxy(server)
    with orrery.connect(url(proxy)) as client:
        proxy.bytes_left = 0
        client.wait(lambda: not client._session.is_open)
    await_players(server, 0)


def test_giving_up_on_the_welcome_says_bye():
    server = Scripted(b"")
    with pytest.raises(orrery.OrreryError, match="no welcome"):
        orrery.connect(url(server), options=orrery.Options(timeout=0.2))
    wait_for(lambda: [message["t"] for message in server.heard] == ["hello", "bye"])


def test_ending_at_a_faulty_message_says_bye():
    server = Scripted(GREETING + frames("no map"))
    client = orrery.connect(url(server))
    with pytest.raises(orrery.OrreryError, match="no map"):
        client.wait(lambda: False, 20)
    wait_for(lambda: server.heard[-1]["t"] == "bye")


def test_in_lockstep_the_last_state_comes_once_and_says_that_it_is_the_last(serve):
    server = serve(ROOT / "tests/clients/games/duel.lua", "--lockstep", 1)
    with orrery.Client(url(server), match={"size": 1, "ticks": 3}) as agent:
        steps = [(tick, agent.finished, agent.result) for tick in agent.lockstep()]
    assert steps == [(1, False, None), (2, False, None), (3, True, {"players": 1})]
