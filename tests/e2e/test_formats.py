"""A file of every format version still opens, and means what it meant. See tests/formats/make."""

import json
import shutil
from pathlib import Path

import pytest

from harness.programs import dump, orrery

FORMATS = Path(__file__).resolve().parents[1] / "formats"
GAME = FORMATS / "game.lua"
VERSIONS = sorted(FORMATS.glob("[0-9]*"))
assert VERSIONS

pytestmark = pytest.mark.parametrize("folder", VERSIONS, ids=lambda path: path.name)


def assert_world(entities, x, **private):
    world, avatar = (entities[entity] for entity in sorted(entities))
    assert world == {"Note": {"text": "Zoë"}}
    assert avatar == {"Place": {"x": x}, "ChildOf": [[1, {}]], "Owner": {"client": 1}, **private}


def test_a_snapshot(folder):
    assert json.loads(orrery("info", folder / "snapshot.orr", "--json"))["kind"] == "snapshot"
    saved = dump(folder / "snapshot.orr")
    assert saved.tick == 5
    assert_world(saved.exact(), 1.875, Wallet={"coins": 3})


def test_a_recording(folder):
    path = folder / "recording.orr"
    assert "ticks 0 to 5 match every recorded hash" in orrery("verify", path, "--game", GAME)
    assert_world(dump(path, "--tick", 3, "--game", GAME).exact(), 1.125, Wallet={"coins": 7})
    assert_world(dump(path, "--tick", 3).exact(), 1.0)


def test_a_data_folder_with_a_session(folder, serve):
    shutil.copytree(folder / "data", "data")
    assert_resumes(folder, serve(GAME, "--data", "data", "--paused"))


def test_a_cluster_with_a_session(folder, start_cluster):
    cluster = start_cluster(GAME, "--paused", nodes=1)
    after = 0
    for number, path in enumerate(sorted(folder.glob("data/main/*.journal")), start=1):
        stopped = int(number == 2)
        mark = f"77 {number} {after} {stopped} 1 {number} 0"
        headers = {"Orrery-Mark": mark, "Orrery-Starts": f"{after},." if after else "."}
        after = cluster.nats.store("orrery.journal.1.kept", headers, path.read_bytes())
    assert_resumes(folder, cluster, world="kept")
    wanted = "--world", "kept", "--game", GAME, "--save", "kept.orr"
    assert "ticks 0 to 5" in orrery("export", cluster.nats.url, *wanted)


def assert_resumes(folder, server, **hello):
    secret = (folder / "session.txt").read_text()
    player = server.join(resume=secret, guest="a guest of the formats", **hello)
    assert (player.tick, player.welcome["seq"]) == (5, 3)
    assert_world(player.entities, 2.0, Wallet={"coins": 3})
    player.send({"t": "cmd", "seq": 1, "name": "pay", "args": {"coins": 3}})
    assert player.await_ack(1)["result"] == 7
