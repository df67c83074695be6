"""Large states, slow clients, and a server that falls behind or is told to stop."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import ADMIN_TOKEN
from harness.client import REPLICAS
from harness.programs import dump, freeze, wait_for, with_patience

BLOB_BYTES = 60_000


def fill(admin, megabytes):
    admin.edit(["define", "Blob", {"data": "bytes"}])
    for _ in range(megabytes // 6):
        blobs = [{"Blob": {"data": os.urandom(BLOB_BYTES)}} for _ in range(100)]
        admin.edit(*(["spawn", f"${number}", blob] for number, blob in enumerate(blobs)))


def churn(admin):
    """Makes a delta of 1.2 MB."""
    entities = [entity for entity, held in admin.entities.items() if "Blob" in held][:20]
    admin.edit(*(["set", entity, "Blob", {"data": os.urandom(BLOB_BYTES)}] for entity in entities))


@pytest.mark.parametrize("encoding", REPLICAS)
def test_a_large_state_comes_whole_and_in_parts(serve, transport, encoding):
    server = serve("blank")
    admin = server.admin()
    fill(admin, megabytes=24)
    player = server.join(transport, encoding=encoding)
    assert len(player.entities) == 1 + 400 and player.entities == admin.entities
    assert len(player.all_of("snapshot")) > 1
    assert any(delta.get("more") for delta in admin.all_of("delta"))
    assert player.next("delta")["tick"] == min(player.states) + 1


def test_a_reset_halfway_through_a_snapshot_ends_only_that_client(serve):
    server = serve("blank")
    admin = server.admin()
    fill(admin, megabytes=12)
    for _ in range(3):
        client = server.greet("narrow tcp")
        assert client.receive()["more"]
        client.link.reset()
    assert server.join().entities == admin.catch_up().entities


def test_a_client_that_falls_behind_skips_to_a_fresh_snapshot(serve):
    server = serve("blank", "--rate", 120)
    admin = server.admin()
    fill(admin, megabytes=6)
    slow = server.join("narrow tcp")
    for _ in range(40):
        churn(admin)
    held_back = slow.post("query", q="Name")
    admin.control("pause")
    slow.await_ack(held_back)
    assert slow.catch_up().entities == admin.entities
    assert len([part for part in slow.all_of("snapshot") if not part.get("more")]) > 1
    assert sum(len(delta.get("set", ())) for delta in slow.all_of("delta")) < 20 * 20


def test_a_client_that_never_reads_is_too_slow_and_harms_no_other(swarm):
    def attempt(seconds):
        server = swarm("--stall-timeout", seconds, "--grace", 0)
        admin = server.admin()
        fill(admin, megabytes=12)
        stalled = server.greet("narrow tcp")
        admin.until(lambda: "read nothing" in server.log() or admin.replica.gone)
        assert "read nothing" in server.log()
        assert stalled.fatal_error()["code"] == "too_slow"
        admin.until(lambda: admin.replica.gone)
        assert list(admin.states) == list(range(min(admin.states), admin.tick + 1))

    with_patience(attempt, 1)


def test_a_dead_peer_of_a_paused_world_gives_up_its_seat(swarm):
    server = swarm("--paused", "--grace", 0)
    admin = server.admin()
    player = server.join_paused(admin)
    player.link.reset()
    wait_for(lambda: admin.step() or player.avatar not in admin.entities)


def test_time_lost_while_stopped_is_dropped_not_caught_up(swarm):
    rate, stopped_s = 200, 1.5
    server = swarm("--rate", rate)
    player = server.join()
    began = time.monotonic()
    before = player.catch_up().tick
    freeze(server.process)
    time.sleep(stopped_s)
    server.process.send_signal(signal.SIGCONT)
    for _ in range(50):
        player.catch_up()
    ticks_while_awake = (time.monotonic() - began - stopped_s) * rate
    assert player.tick - before < ticks_while_awake + 30


def test_a_world_slower_than_its_tick_still_serves_sockets_and_signals(swarm):
    server = swarm("--rate", 1000, "--set", "radius=10", entities=200_000)
    player = server.join()
    assert player.steer(1, 1) and server.get("/healthz") == 200
    server.process.terminate()
    assert player.fatal_error()["code"] == "shutting_down"
    server.await_exit()


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_saves_a_paused_world_and_tells_its_clients(blank, transport, how):
    admin, joining = blank.admin(transport), blank.greet(transport)
    entity = admin.spawn()
    blank.process.send_signal(how)
    assert admin.fatal_error()["code"] == joining.fatal_error()["code"] == "shutting_down"
    blank.await_exit()
    assert entity in dump("exact.orr").exact()


def test_stalled_and_silent_clients_do_not_hold_up_a_stop(serve):
    def time_a_stop():
        server = serve("blank", "--paused", "--save", "exact.orr")
        fill(server.admin(), megabytes=12)
        server.greet("narrow tcp", token=ADMIN_TOKEN)
        server.connect()
        began = time.monotonic()
        server.process.terminate()
        server.await_exit()
        stop_s = time.monotonic() - began
        assert len(dump("exact.orr").lines) == 1 + 200
        return stop_s

    assert any(time_a_stop() < 5 for _ in range(4))  # A busy machine may hold up one.


def minds_sigterm(pid):
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").open())
    return (int(status["SigCgt"], 16) | int(status["SigBlk"], 16)) >> (signal.SIGTERM - 1) & 1


def test_a_signal_while_loading_still_saves(launch):
    settings = "--set", "entities=20000", "--paused", "--save", "saved.orr"
    server = launch("serve", "swarm", "--listen", "127.0.0.1:0", *settings)
    wait_for(lambda: minds_sigterm(server.process.pid))
    server.process.terminate()
    server.await_exit()
    assert len(dump("saved.orr").lines) == 1 + 20_000


def test_a_signal_stops_the_server_as_pid_1(swarm):
    namespace = ["unshare", "--map-root-user", "--pid", "--mount-proc", "--kill-child"]
    if subprocess.run([*namespace, "true"], capture_output=True).returncode != 0:
        pytest.skip("this system allows no PID namespace")
    server = swarm("--save", "saved.orr", under=namespace)
    player = server.join()
    pid = server.process.pid
    os.kill(int(Path(f"/proc/{pid}/task/{pid}/children").read_text()), signal.SIGTERM)
    assert player.fatal_error()["code"] == "shutting_down"
    server.await_exit()
    assert player.avatar in dump("saved.orr").exact()
