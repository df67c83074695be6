"""A world that cannot be recovered, or whose files are taken away, is down alone."""

import shutil
from pathlib import Path

import pytest

from harness import ADMIN_TOKEN
from harness.ledger import LEDGER, add
from harness.programs import complaint, wait_for

RECOVERY = 'orrery_down_worlds{reason="recovery"}'
STORE = 'orrery_down_worlds{reason="store"}'
GAME = """
local game = require "orrery"
local frail = game.param("frail", 0)
game.component("Purse", { coins = "u32" })
game.on_restore(function() assert(frail == 0 or %s, "cannot bear it") end)
"""


@pytest.fixture
def ledger(serve):
    flags = "--data", "data", "--rate", 100, "--create-on-join"
    return lambda *more, **options: serve(LEDGER, *flags, *more, **options)


def reasons(admin):
    return {world["world"]: world.get("down") for world in admin.control("worlds")}


def files_in(folder):
    return {path: path.read_bytes() for path in Path(folder).iterdir()}


def newest_segment(world):
    return max(Path("data", world).glob("*.journal"))


def resume(server, player):
    return server.join(world=player.welcome["world"], resume=player.welcome["session"])


def swap_for_a_copy(path):
    path.rename("original")
    (shutil.copytree if Path("original").is_dir() else shutil.copy)("original", path)


def move_away(path):
    path.rename("original")


def swap_for_a_file(path):
    path.rename("original")
    path.touch()


def put_back(path):
    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    Path("original").rename(path)


def await_stall(server):
    """By then the world has stopped ticking, and has sent all that it ever will."""
    wait_for(lambda: server.metrics()["orrery_journal_lag_seconds"] > 1)
    assert (server.get("/readyz"), server.get("/healthz")) == (503, 200)


@pytest.mark.parametrize(
    "target, harm, sync",
    [
        ("data", swap_for_a_copy, "always"),
        ("data", move_away, "second"),
        ("data/.lock", swap_for_a_copy, "second"),
        ("data/main", swap_for_a_copy, "always"),
        ("segment", move_away, "second"),
    ],
)
def test_nothing_is_acked_while_a_restart_would_not_find_it(ledger, target, harm, sync):
    server = ledger("--sync", sync)
    player = server.join()
    add(player, 1)
    path = newest_segment("main") if target == "segment" else Path(target)
    harm(path)
    seq = player.post("cmd", name="add", args={"n": 2})
    await_stall(server)
    assert "while the server ran" in server.log()
    server.kill()
    with pytest.raises(ConnectionError):
        player.await_ack(seq)


def test_a_data_folder_that_is_put_back_goes_on_and_its_copy_was_never_written(ledger):
    server = ledger("--snapshot-every", 0.05)
    player = server.join()
    add(player, 1)
    Path("data").rename("original")
    wait_for(lambda: server.get("/readyz") == 503)
    shutil.copytree("original", "data")
    copied = files_in("data/main")
    seq = player.post("cmd", name="add", args={"n": 2})
    await_stall(server)
    assert files_in("data/main") == copied

    shutil.rmtree("data")
    Path("original").rename("data")
    assert player.await_ack(seq)["result"] == {"count": 2, "sum": 3}
    wait_for(lambda: server.get("/readyz") == 200)
    server.kill()
    assert add(resume(ledger(), player), 4) == {"count": 3, "sum": 7}


def test_a_folder_without_its_lock_is_still_refused_to_a_second_server(ledger):
    server = ledger("--paused")
    server.admin().control("save")
    Path("data/.lock").rename("original")
    second = "serve", LEDGER, "--data", "data", "--listen", "127.0.0.1:0"
    assert "another server is using this folder" in complaint(1, *second)
    wait_for(lambda: server.get("/readyz") == 503)
    put_back(Path("data/.lock"))
    wait_for(lambda: server.get("/readyz") == 200)


def test_a_world_whose_folder_is_replaced_waits_alone_and_goes_on_once_mended(ledger):
    server = ledger("--sync", "always")
    admin, healthy, player = server.admin(), server.join(), server.join(world="side")
    add(player, 1)
    swap_for_a_file(Path("data/side"))
    seq = player.post("cmd", name="add", args={"n": 2})
    await_stall(server)
    assert add(healthy, 5) == add(server.join(world="new"), 5) == {"count": 1, "sum": 5}
    down = reasons(admin)
    assert "data/side/" in down.pop("side") and down == {"main": None, "new": None}
    assert server.metrics()[STORE] == 1 and "world side is down" in server.log()

    put_back(Path("data/side"))
    assert player.await_ack(seq)["result"] == {"count": 2, "sum": 3}
    wait_for(lambda: "world side is up again" in server.log())
    assert server.metrics()[STORE] == 0 and not any(reasons(admin).values())
    server.kill()
    assert add(resume(ledger(), player), 4) == {"count": 3, "sum": 7}


def test_a_world_whose_folder_is_gone_can_be_closed_and_acks_nothing_even_then(ledger):
    server = ledger()
    admin, player = server.admin(), server.join(world="side")
    shutil.rmtree("data/side")
    player.post("cmd", name="add", args={"n": 2})
    await_stall(server)
    admin.control("close", world="side")
    assert player.fatal_error()["code"] == "shutting_down" and not player.acks
    wait_for(lambda: server.get("/readyz") == 200)
    assert add(server.join(world="side"), 1) == {"count": 1, "sum": 1}


def test_a_stop_stores_the_other_worlds_and_says_which_it_could_not(ledger):
    server = ledger()
    healthy = server.join()
    server.join(world="side")
    swap_for_a_file(Path("data/side"))
    wait_for(lambda: server.get("/readyz") == 503)
    add(healthy, 5)
    server.exit_code = 1
    server.stop()
    assert "were not stored: data/side/" in server.log()
    assert add(resume(ledger(), healthy), 1) == {"count": 2, "sum": 6}


@pytest.mark.parametrize("mended_by", ["reload", "restart"])
def test_a_world_that_cannot_be_restored_is_down_alone(serve, mended_by):
    flags = "game.lua", "--data", "data", "--create-on-join"
    Path("game.lua").write_text(GAME % "true")
    server = serve(*flags)
    for world, frail in ("side", 1), ("sound", 0):
        server.admin().control("create", world=world, params={"frail": frail})
    purse = server.admin(world="side").spawn(Purse={"coins": 3})
    server.stop()
    untouched = files_in("data/side")

    Path("game.lua").write_text(GAME % "false")
    server = serve(*flags)
    admin = server.admin()
    assert server.join(world="sound") and server.turn_away(world="side") == "rejected"
    curious = server.connect()
    curious.send({"t": "hello", "v": 1, "world": "side", "token": ADMIN_TOKEN})
    assert "cannot bear it" in curious.fatal_error()["message"]
    down = reasons(admin)
    assert "cannot bear it" in down.pop("side") and down == {"main": None, "sound": None}
    assert server.log().count("world side failed to start, and is down") == 1
    assert server.metrics()[RECOVERY] == 1 and server.get("/readyz") == 200
    assert admin.refusal("control", "already", do="create", world="side") == "bad_args"

    Path("game.lua").write_text(GAME % "true")
    if mended_by == "reload":
        assert files_in("data/side") == untouched
        admin.control("reload")
    else:
        server.stop()
        assert files_in("data/side") == untouched
        server = serve(*flags)
    wait_for(lambda: server.metrics()[RECOVERY] == 0)
    assert reasons(server.admin()) == {"main": None, "side": None, "sound": None}
    assert server.admin(world="side").entities[purse] == {"Purse": {"coins": 3}}


def test_a_damaged_world_comes_back_at_a_join_once_mended(ledger):
    server = ledger()
    player = server.join(world="side")
    add(player, 7)
    player.await_tick(player.tick + 10)
    server.kill()
    segment = newest_segment("side")
    whole = segment.read_bytes()
    segment.write_bytes(whole[:-400] + bytes([whole[-400] ^ 1]) + whole[-399:])
    server = ledger()
    assert "orrery repair" in reasons(server.admin())["side"]
    segment.write_bytes(whole)
    assert add(resume(server, player), 1) == {"count": 2, "sum": 8}
    assert reasons(server.admin())["side"] is None


def test_an_unloaded_world_whose_folder_is_gone_is_not_made_anew_until_it_is_closed(ledger):
    server = ledger("--unload-after", 0, "--sync", "always")  # or a late sync would miss its file
    admin = server.admin()
    admin.control("create", world="side")
    wait_for(Path("data/side/unloaded").exists)
    move_away(Path("data/side"))
    assert server.turn_away(world="side") == "rejected"
    assert "has gone" in reasons(admin)["side"] and not Path("data/side").exists()
    admin.control("close", world="side")
    assert list(reasons(admin)) == ["main"] and server.join(world="side")


def test_more_stuck_worlds_than_workers_leave_the_others_running(ledger):
    server = ledger("--threads", 1)
    healthy = server.join()
    for count in 1, 2, 3:
        server.join(world=f"stuck-{count}").post("cmd", name="crash", args={"how": 5})
        wait_for(lambda: server.log().count("stuck for good") == count)
        assert add(healthy, 1)["count"] == count
    server.kill()


def test_a_reload_goes_on_beside_a_stuck_world(ledger):
    server = ledger("--stuck-after", 4)  # A stall of this length would make main stuck too.
    admin = server.admin()
    server.join(world="side").post("cmd", name="crash", args={"how": 5})
    wait_for(lambda: server.get("/healthz") == 503)
    said = "1 worlds run the new code, but not all: world side: it is stuck"
    assert admin.refusal("control", said, do="reload") == "rejected"
    server.kill()


def test_restarts_push_out_no_history_and_on_a_full_disk_do_not_pile_up(swarm):
    def start(**options):
        return swarm("--data", "data", "--keep-segments", 5, "--paused", entities=500, **options)

    server = start()
    admin = server.admin()
    for _ in range(4):
        admin.step()
        admin.control("save")
    server.kill()
    history = set(sorted(files_in("data/main"))[:4])
    for _ in range(3):
        server = start(under=("prlimit", "--fsize=4000:unlimited"))
        wait_for(lambda: "File too large" in server.log())
        server.kill()
    assert len(files_in("data/main")) == 6

    for _ in range(2):
        server = start()
        server.admin().control("save")
        server.stop()
        assert set(files_in("data/main")) == {*history, newest_segment("main")}


def test_worlds_beyond_the_open_files_get_full_and_the_rest_go_on(serve):
    flags = "blank", "--data", "data", "--paused"
    server = serve(*flags, under=("prlimit", "--nofile=256"))
    admin = server.admin()
    seqs = [admin.post("control", do="create", world=f"w{n}") for n in range(120)]
    errors = [admin.await_ack(seq).get("error") for seq in seqs]
    made_count = errors.count(None)
    assert 100 < made_count < 120
    assert all(one["code"] == "full" and "ulimit" in one["message"] for one in errors[made_count:])
    assert (server.get("/healthz"), server.metrics()[STORE]) == (200, 0)
    for n in range(made_count):
        visitor = server.admin(world=f"w{n}")
        visitor.spawn(Name={"name": "kept"})
        visitor.link.close()
    server.stop()  # every world begins a segment at once
    assert "error" not in server.log()

    server = serve(*flags, under=("prlimit", "--nofile=64"))
    assert server.turn_away(world="w99") == "full" and server.admin(world="w0").query("Name")
