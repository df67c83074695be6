"""orreryctl reads back what any tool prints."""

import json
import subprocess

import pytest
from harness.games import ROOT
from harness.programs import orrery, wait_for
from test_orreryctl import ask, complaint, ctl, start

VALUE = {
    "low": -(2**63),
    "high": 2**64 - 1,
    "many": [1, 2**53 + 1],
    "raw": b"\xd7m\xf8",  # in base64, 1234
    "raws": [b"", b"\0\xff"],
    "digits": "9007199254740993",
    "fine": 0.5,
    "who": 1,
}


@pytest.fixture
def server(serve):
    return serve(ROOT / "tests/clients/games/wide.lua", "--save", "wide.orr")


@pytest.fixture
def admin(server):
    return server.admin()


@pytest.fixture
def printed(server, admin):
    entity = admin.spawn(Wide=VALUE)
    [[_, components]] = ask(server, "query", "Wide")
    admin.control("save")
    dumped = map(json.loads, orrery("dump", "wide.orr").splitlines())
    assert components in [line.get("components") for line in dumped]
    admin.edit(["destroy", entity])
    return components["Wide"]


def test_edit(server, admin, printed):
    edits = [
        ["spawn", "$a", {"Wide": printed, "Link": [[1, printed]]}],
        ["spawn", "$b"],
        ["set", "$b", "Wide", printed],
        ["relate", "$b", "Link", 1, printed],
    ]
    ask(server, "edit", json.dumps(edits))
    assert list(admin.query("Wide").values()) == [{"Wide": VALUE, "Link": [[1, VALUE]]}] * 2


def test_edit_knows_the_components_that_it_defines(server, admin, printed):
    edits = [
        ["define", "Big", {"n": "u64"}, {"defaults": {"n": printed["high"]}}],
        ["define", "Blob", [["raw", "bytes"]]],
        ["spawn", "$a", {"Big": {}, "Blob": {"raw": printed["raw"]}}],
    ]
    ask(server, "edit", json.dumps(edits))
    [made] = admin.query("Big").values()
    assert made == {"Big": {"n": 2**64 - 1}, "Blob": {"raw": VALUE["raw"]}}


@pytest.mark.parametrize("word", ["NaN", "Infinity", "-Infinity"])
def test_only_an_edit_takes_a_float_that_is_not_finite(server, word):
    ask(server, "edit", json.dumps(["spawn", "$a", {"Wide": {"fine": word}}]))
    assert ask(server, "query", "Wide")[0][1]["Wide"]["fine"] == word
    assert "keep.fine" in complaint(server, "send", "keep", f"fine={word}")


def test_send(server, admin, printed):
    bare = {key: item if type(item) is str else json.dumps(item) for key, item in printed.items()}
    for words in [json.dumps(printed)], [f"{key}={item}" for key, item in bare.items()]:
        entity = ask(server, "send", "keep", *words)["result"]
        assert admin.query("Wide")[entity] == {"Wide": VALUE}


def test_the_arguments_of_a_join(server, printed):
    [[_, avatar]] = ask(server, "query", "Wide", "--args", json.dumps(printed))
    assert avatar["Wide"] == printed


def test_an_input(server, admin, printed):
    wide = {key: printed[key] for key in ("low", "high")}
    with start(server, "watch", "--input", json.dumps(wide), stdout=subprocess.DEVNULL) as watch:
        try:
            sent = {key: VALUE[key] for key in wide}
            wait_for(lambda: sent in [each["Input"] for each in admin.query("Input").values()])
        finally:
            watch.terminate()


def test_a_seed_and_a_parameter(server, admin):
    ask(server, "reset", "--seed", 2**64 - 1, "--set", "version=1.10")
    admin.control("save")
    header = json.loads(orrery("dump", "wide.orr").splitlines()[0])
    assert (header["seed"], header["params"]) == (str(2**64 - 1), {"version": "1.10"})


def test_set_changes_a_parameter_of_the_running_world(server, admin):
    entity = admin.spawn(Wide=VALUE)
    assert "set at tick" in ctl(server, "set", "version=2.50").stdout
    admin.control("save")
    header = json.loads(orrery("dump", "wide.orr").splitlines()[0])
    assert header["params"] == {"version": "2.50"} and entity in admin.query("Wide")
    assert "verison" in complaint(server, "set", "verison=3")


@pytest.mark.parametrize("word", ["high=-1", "high=18446744073709551616", "low=0x10", "raw=A"])
def test_what_does_not_fit_is_refused_by_name(server, word):
    assert f"keep.{word.split('=')[0]}" in complaint(server, "send", "keep", word)
