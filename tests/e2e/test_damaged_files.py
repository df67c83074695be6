"""A file that is cut, damaged or not ours gets a clear error, and no good file is harmed."""

import random
from pathlib import Path

import pytest

from harness.programs import SMALL_ALLOCATIONS, complaint, dump, orrery, run, simulate

SWARM = "swarm", "--set", "entities=30"
BOMBS = [bytes.fromhex("ddff000000"), bytes.fromhex("dfffffffff"), b"\x91" * 10_000]
READERS = {
    "dump": ["dump"],
    "info": ["info"],
    "verify": ["verify"],
    "run": ["run", "swarm", "--ticks", 1, "--from"],
    "serve": ["serve", "swarm", "--listen", "127.0.0.1:0", "--from"],
    "replay": ["replay", "--listen", "127.0.0.1:0"],
}


def made_by(flag):
    simulate(*SWARM, "--ticks", 40, flag, "good.orr")
    return Path("good.orr").read_bytes()


def assert_refused(reader, content):
    Path("bad.orr").write_bytes(content)
    assert "bad.orr" in complaint(1, *READERS[reader], "bad.orr", env=SMALL_ALLOCATIONS)
    assert Path("bad.orr").read_bytes() == content


def flipped(content, offset):
    return content[:offset] + bytes([content[offset] ^ 0x10]) + content[offset + 1 :]


@pytest.mark.parametrize("reader", READERS)
def test_every_reader_refuses_what_is_not_a_whole_snapshot(reader):
    good = made_by("--save")
    middle = len(good) // 2
    for content in b"", b'{"orrery": 1}\n', good[:middle], flipped(good, middle), BOMBS[0]:
        assert_refused(reader, content)
    assert "No such file" in complaint(1, *READERS[reader], "absent.orr")
    assert "directory" in complaint(1, *READERS[reader], ".")


@pytest.mark.parametrize("flag", ["--save", "--record"])
def test_verify_finds_a_flipped_bit_anywhere(flag):
    good = made_by(flag)
    for offset in 0, 9, len(good) - 1, *random.Random(1).sample(range(len(good)), 12):
        assert_refused("verify", flipped(good, offset))


def test_a_claimed_length_inside_a_file_is_not_believed():
    good = made_by("--save")
    for bomb in BOMBS:
        for offset in 8, 12, 16, 20, 24, len(good) // 2:
            assert_refused("dump", good[:offset] + bomb + good[offset + len(bomb) :])


def test_a_cut_recording_says_so_and_keeps_its_early_ticks():
    good = made_by("--record")
    Path("cut.orr").write_bytes(good[: len(good) * 3 // 4])
    assert "cut.orr" in complaint(1, "verify", "cut.orr")
    assert dump("cut.orr", "--tick", 5).lines == dump("good.orr", "--tick", 5).lines


def test_a_failed_start_leaves_existing_files_alone(blank):
    good = made_by("--save")
    Path("bad.orr").write_bytes(good[:100])
    for flag in "--save", "--record":
        complaint(1, "run", "swarm", "--from", "bad.orr", "--ticks", 1, flag, "good.orr")
        complaint(1, "serve", *SWARM, "--listen", f"127.0.0.1:{blank.port}", flag, "good.orr")
        run(
            "orrery", "run", *SWARM, "--set", "size=x", "--ticks", 1, flag, "good.orr", exits=(1, 2)
        )
        assert Path("good.orr").read_bytes() == good


def test_recording_over_the_file_being_loaded_loses_nothing():
    made_by("--record")
    arguments = "run", "swarm", "--from", "good.orr", "--tick", 40, "--record", "good.orr"
    run("orrery", *arguments, "--ticks", 5, exits=(0, 1, 2))
    assert orrery("verify", "good.orr") and dump("good.orr", "--tick", 5).tick == 5


@pytest.mark.parametrize("flag", ["--save", "--record"])
def test_a_path_that_cannot_be_written_is_refused_before_serving(flag):
    for command in ["run", "--ticks", 1], ["serve", "--listen", "127.0.0.1:0"]:
        said = complaint(1, *command, *SWARM, flag, "absent/file.orr")
        assert "absent/file.orr" in said and "No such file" in said
