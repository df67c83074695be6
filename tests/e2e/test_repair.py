"""`orrery repair`."""

from pathlib import Path

import pytest

from harness.ledger import LEDGER, add
from harness.programs import complaint, dump, orrery, simulate

SWARM = "swarm", "--set", "entities=20"


def blot(path, share, size=400):
    content = bytearray(Path(path).read_bytes())
    start = int(len(content) * share)
    content[start : start + size] = bytes(size)
    Path(path).write_bytes(content)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_a_recording_loses_only_the_ticks_up_to_its_next_snapshot():
    end = simulate(*SWARM, "--ticks", 400, "--record", "run.orr")
    Path("good.orr").write_bytes(Path("run.orr").read_bytes())
    blot("run.orr", 0.4)
    before = Path("run.orr").read_bytes()
    assert "orrery repair" in complaint(1, "verify", "run.orr")
    said = orrery("repair", "run.orr")
    first_lost = int(said.split(" to 299 are lost")[0].split()[-1])
    assert Path("run.orr").read_bytes() == before
    assert "tick {} hash {}".format(*end) in orrery("verify", "run.orr.repaired")
    for tick in first_lost - 1, 300, 399:
        assert orrery("diff", "good.orr", "run.orr.repaired", "--tick", tick) == ""
    assert "missing" in complaint(1, "dump", "run.orr.repaired", "--tick", first_lost)
    assert "replaces nothing" in complaint(2, "repair", "run.orr")


def test_a_cut_recording_becomes_a_whole_one():
    simulate(*SWARM, "--ticks", 40, "--record", "run.orr")
    Path("cut.orr").write_bytes(Path("run.orr").read_bytes()[:-2000])
    last = dump("cut.orr").tick
    assert f"followed tick {last} is lost" in orrery("repair", "cut.orr", "--save", "whole.orr")
    assert f"tick {last} hash" in orrery("verify", "whole.orr")


def test_a_snapshot_outlives_its_header_but_not_its_image():
    simulate(*SWARM, "--ticks", 5, "--save", "good.orr")
    for name, share in ("head.orr", 0), ("body.orr", 0.8):
        Path(name).write_bytes(Path("good.orr").read_bytes())
        blot(name, share, 60)
    assert "header is lost" in orrery("repair", "head.orr")
    assert orrery("diff", "good.orr", "head.orr.repaired") == ""
    assert simulate("swarm", "--from", "head.orr.repaired", "--ticks", 1)[0] == 6
    assert "nothing can be salvaged" in complaint(1, "repair", "body.orr")
    assert not list(Path().glob("body.orr.*"))


@pytest.fixture
def crashed(serve):
    """A player has added 1 in one segment, and then 2 and, much later, 4 in the next."""
    server = serve(LEDGER, "--data", "data", "--paused")
    admin = server.admin()
    player = server.join_paused(admin)
    for n, ticks in (1, 60), (2, 100), (4, 1):
        player.post("cmd", name="add", args={"n": n})
        player.ping()
        admin.step(ticks)
        if n == 1:
            admin.control("save")
    server.kill()
    return player


def resumed(serve, player):
    server = serve(LEDGER, "--data", "data.repaired")
    return server.join(resume=player.welcome["session"])


def test_a_folder_goes_on_with_its_sessions_from_the_last_commit_before_the_damage(crashed, serve):
    blot(max(Path("data/main").glob("*.journal")), 0.8, 10)
    before = contents("data")
    refusal = complaint(1, "serve", LEDGER, "--data", "data", "--listen", "127.0.0.1:0")
    assert "orrery repair" in refusal
    said = orrery("repair", "data/")
    assert f"goes on from tick {dump('data.repaired', '--game', LEDGER).tick}\n" in said
    player = resumed(serve, crashed)
    assert player.welcome["seq"] == 2 and add(player, 8) == {"count": 3, "sum": 11}
    assert contents("data") == before


def test_a_later_intact_segment_beats_an_earlier_damaged_one(crashed, serve):
    blot(sorted(Path("data/main").glob("*.journal"))[-2], 0.8, 10)
    assert "missing from its history" in orrery("repair", "data")
    assert "not checked" in orrery("verify", "data.repaired", "--game", LEDGER)
    assert resumed(serve, crashed).welcome["seq"] == 3


def test_a_segment_whose_snapshot_is_lost_gives_way_to_the_one_before(crashed, serve):
    blot(max(Path("data/main").glob("*.journal")), 0.001, 100)
    assert "all of it is lost" in orrery("repair", "data")
    assert resumed(serve, crashed).welcome["seq"] == 1


def test_a_repair_never_writes_into_the_original(crashed):
    before = contents("data")
    assert "inside" in complaint(2, "repair", "data", "--save", "data/main/copy")
    assert contents("data") == before
    Path("empty").mkdir()
    assert "nothing can be salvaged" in complaint(1, "repair", "empty")
    assert not list(Path().glob("empty.*"))
