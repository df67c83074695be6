"""Health checks, draining and systemd, through each phase of a server's life."""

import os
import re
import signal
import socket
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import TIMEOUT_S
from harness.games import write_held
from harness.programs import dump, wait_for


@contextmanager
def holding(what):
    Path("held").unlink(missing_ok=True)
    Path(f"hold-{what}").touch()
    try:
        yield
    finally:
        Path(f"hold-{what}").unlink()


def await_hold():
    wait_for(Path("held").exists)


@pytest.fixture
def stored(serve):
    """A data folder with two worlds, and a player's session in the first."""
    server = serve(write_held(), "--data", "data")
    server.admin().control("create", world="second")
    session = server.join().welcome["session"]
    server.stop()
    return session


def start_loading(launch, *flags):
    server = launch("serve", "held.so", "--data", "data", "--listen", "127.0.0.1:0", *flags)
    await_hold()
    server.port = int(re.search(r"answered at 127\.0\.0\.1:(\d+)", server.log())[1])
    return server


def test_a_recovering_server_is_healthy_and_not_ready(launch, stored):
    with holding("restore"):
        server = start_loading(launch, "--threads", 1)
        assert server.fetch("/healthz") == (200, "ok\n") and server.metrics()["orrery_ready"] == 0
        for path in "/readyz", "/worlds", "/play/":
            assert server.fetch(path) == (503, "the server is still loading its worlds\n")
        assert server.turn_away() == server.turn_away(resume=stored) == "shutting_down"
        server.process.send_signal(signal.SIGHUP)
    assert server.wait_until_ready().fetch("/readyz") == (200, "ok\n")
    assert server.join(resume=stored) and server.join(world="second")
    wait_for(lambda: "reloaded held" in server.log())


def test_a_stop_does_not_wait_long_for_a_recovery_and_loses_nothing(launch, serve, stored):
    with holding("restore"):
        server = start_loading(launch)
        server.process.terminate()
        server.await_exit()
    assert "before the worlds have loaded" in server.log()
    assert serve("held.so", "--data", "data").join(resume=stored)


def test_a_stuck_tick_fails_the_health_check_until_it_ends(serve):
    server = serve(write_held(), "--stuck-after", 0.1)
    with holding("tick"):
        await_hold()
        wait_for(lambda: server.get("/healthz") == 503)
        assert "world main" in server.fetch("/healthz")[1]
        assert server.metrics()["orrery_stuck_worlds"] == 1
    wait_for(lambda: server.get("/healthz") == 200)
    wait_for(lambda: server.metrics()["orrery_tick_overruns_total"] > 0)


def test_a_server_that_is_stopping_is_not_ready(serve):
    server = serve(write_held(), "--save", "saved.orr")
    with holding("tick"):
        await_hold()
        server.process.terminate()
        wait_for(lambda: server.fetch("/readyz") == (503, "the server is stopping\n"))
        assert server.turn_away() == "shutting_down"
    server.await_exit()


def start_draining(swarm, seconds):
    server = swarm("--drain", seconds, "--save", "saved.orr")
    player = server.join()
    server.process.terminate()
    wait_for(lambda: "draining" in server.log())
    return server, player


def test_a_draining_server_keeps_its_players_and_stops_when_they_have_left(swarm):
    server, player = start_draining(swarm, 600)
    wait_for(lambda: server.get("/readyz") == 503)
    assert server.get("/healthz") == 200 and server.turn_away() == "shutting_down"
    back = server.join(resume=player.welcome["session"])
    assert back.steer(1, 1) and server.admin()
    back.send({"t": "bye"})
    server.await_exit()


@pytest.mark.parametrize("seconds, again", [(0.05, False), (600, True)])
def test_draining_ends_at_its_time_or_on_a_second_signal(swarm, seconds, again):
    server, player = start_draining(swarm, seconds)
    if again:
        server.process.terminate()
    assert player.fatal_error()["code"] == "shutting_down"
    server.await_exit()
    assert player.avatar in dump("saved.orr").exact()


@pytest.fixture(params=["notify", "@orrery-test-{}"], ids=["path", "abstract"])
def systemd(request, own_folder):
    name = request.param.format(os.getpid())
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(name.replace("@", "\0"))
        listener.settimeout(TIMEOUT_S)
        yield listener, {"NOTIFY_SOCKET": name, "WATCHDOG_USEC": "150000"}


def heard(listener):
    """All that waits."""
    states = []
    listener.setblocking(False)
    try:
        while True:
            states.append(listener.recv(100))
    except BlockingIOError:
        listener.settimeout(TIMEOUT_S)
        return states


def test_systemd_hears_of_the_start_and_the_stop_and_its_watchdog_of_health(launch, systemd):
    listener, variables = systemd
    flags = "--listen", "127.0.0.1:0", "--stuck-after", 0.5
    server = launch("serve", write_held(), *flags, env=variables)
    assert b"READY=1" in iter(lambda: listener.recv(100), None)
    assert server.wait_until_ready().get("/readyz") == 200 and listener.recv(100) == b"WATCHDOG=1"

    def unfed_count():
        return server.log().count("the watchdog is not fed: stuck")

    with holding("tick"):
        await_hold()
        before = unfed_count()
        wait_for(lambda: unfed_count() > before)
        heard(listener)
        before = unfed_count()
        wait_for(lambda: unfed_count() > before + 2)
        assert not heard(listener)
    assert listener.recv(100) == b"WATCHDOG=1"
    server.process.terminate()
    assert b"STOPPING=1" in iter(lambda: listener.recv(100), None)
    server.await_exit()
