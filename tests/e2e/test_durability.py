"""`--data`: what was acked survives, exactly once."""

import os
import random
import resource
import signal
import threading
from pathlib import Path

import pytest

from harness import ADMIN_TOKEN
from harness.ledger import LEDGER, Depositor, add
from harness.programs import complaint, wait_for

KILL_COUNT = int(os.environ.get("ORRERY_TEST_KILLS", 6))


@pytest.fixture
def ledger(serve):
    return lambda *arguments: serve(LEDGER, "--data", "data", "--rate", 200, *arguments)


def segments(world="main"):
    return sorted(Path("data", world).glob("*.journal"))


def resume(server, player, **hello):
    return server.join(resume=player.welcome["session"], **hello)


def deposit_until_killed(depositors, dice):
    try:
        while True:
            for depositor in depositors:
                depositor.deposit(dice.randint(1, 20))
            for depositor in depositors:
                depositor.read_until(depositor.sent_count)
    except ConnectionError:
        pass


@pytest.mark.parametrize("sync", ["second", "always"])
def test_kills_at_random_moments_lose_no_acked_command_and_repeat_none(ledger, sync):
    dice = random.Random(1)
    flags = "--sync", sync, "--create-on-join", "--snapshot-every", 0.05, "--keep-segments", 2
    depositors = [Depositor(world) for world in ("main", "main", "other", "third")]
    for _ in range(KILL_COUNT // 2):
        server = ledger(*flags)
        for depositor in depositors:
            depositor.connect(server)
            depositor.deposit(2)  # however soon the kill comes
        threading.Timer(dice.uniform(0, 0.2), server.process.kill).start()
        deposit_until_killed(depositors, dice)
        server.await_death(signal.SIGKILL)
    server = ledger(*flags)
    for depositor in depositors:
        depositor.connect(server)
        depositor.deposit(1)
        depositor.read_until(depositor.sent_count)
        assert len(depositor.acks) == depositor.sent_count > KILL_COUNT


def test_a_recovered_world_has_its_hash_its_seed_and_its_rate(serve):
    server = serve("swarm", "--data", "data", "--paused", "--set", "entities=50", "--rate", 7)
    admin = server.admin()
    player = server.join_paused(admin)
    player.post_steer(3, 4)
    player.ping()
    admin.step(40)
    admin.spawn(Name={"name": "while paused"})
    digest = admin.control("hash")
    server.kill()

    again = resume(serve("--data", "data", "--paused", "--seed", 9), admin, token=ADMIN_TOKEN)
    assert (again.tick, again.welcome["rate"], again.seq) == (41, 7, admin.seq)
    assert again.control("hash") == digest
    assert again.entities == admin.entities


def test_a_welcome_is_kept_though_its_join_still_waits(ledger):
    server = ledger("--paused")
    player = server.greet(guest="me")
    server.kill()
    server = ledger()
    assert server.turn_away(resume=player.welcome["session"]) == "unauthorized"
    back = resume(server, player, guest="me")
    assert back.welcome["client"] == player.welcome["client"]
    assert add(back, 5) == {"count": 1, "sum": 5}
    assert server.join().welcome["client"] > player.welcome["client"]


def test_sessions_outlast_a_clean_stop_and_then_have_their_grace_anew(ledger):
    server = ledger()
    stays, goes, said_bye = server.join(), server.join(), server.join()
    add(stays, 2)
    said_bye.send({"t": "bye"})
    stays.until(lambda: said_bye.avatar not in stays.entities)
    server.stop()

    server = ledger("--grace", 4)
    back = resume(server, stays)
    assert add(back, 3) == {"count": 2, "sum": 5}
    assert server.turn_away(resume=said_bye.welcome["session"]) == "unknown_session"
    back.until(lambda: goes.avatar not in back.entities)


def test_no_file_holds_a_secret(ledger):
    server = ledger()
    player, admin = server.join(guest="my-guest-secret"), server.admin()
    server.stop()
    stored = b"".join(path.read_bytes() for path in segments())
    for secret in player.welcome["session"], admin.welcome["session"], ADMIN_TOKEN, "my-guest":
        assert secret.encode() not in stored


@pytest.mark.parametrize("how", range(4), ids=["write", "abort", "recursion", "system"])
def test_a_command_that_crashed_the_server_is_rejected_after_the_restart(ledger, how):
    server = ledger()
    player = server.join()
    add(player, 1)
    player.post("cmd", name="crash", args={"how": how})
    server.await_death(signal.SIGABRT if how % 2 else signal.SIGSEGV)
    ledger().kill()

    back = resume(ledger(), player)
    assert back.refusal("cmd", "crashed", name="crash", args={"how": how}) == "rejected"
    assert add(back, 1)["count"] == 2


def test_a_full_disk_stalls_the_world_and_damages_nothing(ledger):
    server = ledger()
    player = server.join()
    add(player, 1)
    unlimited = resource.RLIM_INFINITY
    full = segments()[-1].stat().st_size + 3000
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (full, unlimited))
    wait_for(lambda: server.get("/readyz") == 503)
    assert server.get("/healthz") == 200
    assert "File too large" in server.log()
    wait_for(lambda: server.metrics()["orrery_journal_lag_seconds"] > 0.5)
    assert server.metrics()["orrery_journal_unconfirmed_commits"] > 0
    seq = player.post("cmd", name="add", args={"n": 2})

    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    assert player.await_ack(seq)["result"] == {"count": 2, "sum": 3}
    wait_for(lambda: server.get("/readyz") == 200)
    wait_for(lambda: server.metrics()["orrery_journal_lag_seconds"] < 0.5)
    server.kill()
    assert add(resume(ledger(), player), 4) == {"count": 3, "sum": 7}


def test_a_stop_on_a_full_disk_acks_nothing_that_it_could_not_store(ledger):
    server = ledger()
    player = server.join()
    add(player, 1)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (4096, resource.RLIM_INFINITY))
    wait_for(lambda: server.get("/readyz") == 503)
    player.post("cmd", name="add", args={"n": 2})
    server.exit_code = 1
    server.process.terminate()
    assert player.fatal_error()["code"] == "shutting_down"
    assert len(player.acks) == 1
    server.await_exit()
    back = resume(ledger(), player)
    assert back.welcome["tick"] >= player.tick and back.seq == 1


def killed_with_a_deposit(ledger):
    server = ledger()
    player = server.join()
    add(player, 7)
    player.await_tick(player.tick + 10)
    server.kill()
    return player, segments()[-1]


@pytest.mark.parametrize("tail", [lambda old: old[:-9], lambda old: old + bytes(5000)])
def test_a_torn_tail_is_dropped_with_a_warning(ledger, tail):
    player, segment = killed_with_a_deposit(ledger)
    segment.write_bytes(tail(segment.read_bytes()))
    server = ledger()
    assert f"{segment} has a torn tail" in server.log()
    assert add(resume(server, player), 1) == {"count": 2, "sum": 8}


def test_a_segment_that_was_torn_in_its_snapshot_gives_way_to_the_one_before(ledger):
    player, segment = killed_with_a_deposit(ledger)
    segment.with_name("0000000002.journal").write_bytes(segment.read_bytes()[:700])
    assert add(resume(ledger(), player), 1) == {"count": 2, "sum": 8}


def test_damage_in_the_middle_is_refused_by_file_and_offset(ledger):
    _, segment = killed_with_a_deposit(ledger)
    damaged = bytearray(segment.read_bytes())
    damaged[-400] ^= 1
    segment.write_bytes(damaged)
    said = complaint(1, "serve", LEDGER, "--data", "data", "--listen", "127.0.0.1:0")
    assert str(segment) in said and "damaged at byte" in said and "orrery repair" in said
    assert segments() == [segment] and segment.read_bytes() == damaged


def test_a_folder_is_refused_to_a_second_server_and_to_another_game(ledger):
    server = ledger()
    other = "serve", "blank", "--data", "data", "--listen", "127.0.0.1:0"
    assert "another server is using this folder" in complaint(1, *other)
    server.join()
    server.stop()
    assert "a world of the game ledger, not blank" in complaint(1, *other)


def test_old_segments_are_pruned_and_save_begins_a_new_one(ledger):
    admin = ledger("--paused", "--keep-segments", 3).admin()
    for _ in range(5):
        admin.control("save")
    assert [int(path.stem) for path in segments()] == [4, 5, 6]


def test_an_empty_world_is_unloaded_and_comes_back(ledger):
    server = ledger("--unload-after", 0.05)
    admin = server.admin()
    admin.control("create", world="side")
    visitor = server.admin(world="side")
    kept = visitor.spawn(Name={"name": "kept"})
    visitor.link.close()
    wait_for(lambda: [world["world"] for world in admin.control("worlds")] == ["main"])
    assert admin.refusal("control", "already", do="create", world="side") == "bad_args"
    wait_for(Path("data/side/unloaded").exists)
    server.kill()

    server = ledger()
    assert len(server.admin().control("worlds")) == 1
    player = server.join(world="side")
    assert player.entities[kept] == {"Name": {"name": "kept"}} and player.tick > visitor.tick


def test_joins_that_race_an_unloading_all_find_the_same_world(ledger):
    server = ledger("--unload-after", 0, "--create-on-join")
    for count in range(1, 30):
        player = server.join(world="side")
        assert player.welcome["client"] == count
        player.leave()
        player.link.close()


def test_create_and_close_survive_a_kill(serve):
    flags = "swarm", "--data", "data", "--set", "entities=5", "--paused"
    server = serve(*flags)
    admin = server.admin()
    admin.control("create", world="gone")
    admin.control("close", world="gone")
    admin.control("create", world="large", params={"entities": 200_000})
    server.kill()

    server = serve(*flags)
    worlds = {world["world"]: world for world in server.admin().control("worlds")}
    assert set(worlds) == {"main", "large"} and Path("data/gone.closed-1").is_dir()
    wait_for(lambda: server.admin().control("worlds")[1]["entities"] == 200_000)
