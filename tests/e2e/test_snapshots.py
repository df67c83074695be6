"""`run`, `--save`, `--from`, `dump` and `info`."""

import base64

import pytest

from harness.dumps import narrow
from harness.programs import complaint, dump, orrery, simulate
from harness.random_edits import RandomEdits

SWARM = "swarm", "--set", "entities=200"


def test_the_hash_depends_on_seed_parameters_and_rate_alone():
    usual = simulate(*SWARM, "--ticks", 10)
    assert usual[0] == 10 and usual == simulate(*SWARM, "--ticks", 10, "--seed", 1, "--rate", 30)
    for change in ("--seed", 2), ("--set", "motion=idle"), ("--rate", 60):
        assert simulate(*SWARM, "--ticks", 10, *change) != usual


@pytest.mark.parametrize("motion", ["straight", "steering", "idle"])
def test_600_ticks_equal_300_a_save_a_load_and_300_more(motion):
    game = *SWARM, "--set", f"motion={motion}", "--seed", 7, "--rate", 20
    simulate(*game, "--ticks", 300, "--save", "half.orr")
    assert simulate("swarm", "--from", "half.orr", "--ticks", 300) == simulate(
        *game, "--ticks", 600
    )


def test_a_served_world_has_the_hash_of_the_same_run(swarm):
    admin = swarm("--paused", entities=200).admin()
    admin.step(12)
    assert (12, admin.control("hash")) == simulate(*SWARM, "--ticks", 12)


def test_a_loaded_world_keeps_its_own_seed_parameters_and_rate(serve):
    simulate(*SWARM, "--rate", 20, "--ticks", 5, "--save", "saved.orr")
    others = "--seed", 9, "--rate", 60, "--set", "motion=steering"
    admin = serve("swarm", "--from", "saved.orr", "--paused", *others).admin()
    assert (admin.welcome["rate"], admin.tick) == (20, 5)
    admin.step(5)
    assert (10, admin.control("hash")) == simulate(*SWARM, "--rate", 20, "--ticks", 10)


def test_a_world_may_be_saved_over_the_file_it_came_from():
    simulate(*SWARM, "--ticks", 5, "--save", "saved.orr")
    simulate("swarm", "--from", "saved.orr", "--save", "saved.orr", "--ticks", 5)
    assert simulate("swarm", "--from", "saved.orr", "--ticks", 0) == simulate(*SWARM, "--ticks", 10)


def test_a_loaded_world_hands_out_the_ids_of_one_that_never_stopped(serve, admin):
    _, second, third = (admin.spawn() for _ in range(3))
    admin.edit(["destroy", third])
    admin.edit(["destroy", second])
    admin.control("save")
    loaded = serve("blank", "--from", "exact.orr", "--paused").admin()
    assert [loaded.spawn() for _ in range(3)] == [admin.spawn() for _ in range(3)]
    assert loaded.bad_edit(["destroy", third]) == "no_entity"


def test_all_that_edits_made_survives_a_save_and_a_load(serve, blank, admin):
    edits = RandomEdits(seed=5)
    admin.edit(*edits.definitions())
    for _ in range(40):
        edits.alive += admin.edit(*edits.batch()).values()
    saved = blank.exact_state(admin)
    second = serve("blank", "--from", "exact.orr", "--paused", "--save", "again.orr")
    loaded = second.admin()
    assert loaded.replica.schema == admin.replica.schema and loaded.entities == admin.entities
    assert loaded.control("hash") == admin.control("hash")
    assert second.exact_state(loaded).lines == saved.lines


def test_a_dump_has_a_header_and_then_the_entities_by_id(blank, admin):
    first, *_ = [admin.spawn() for _ in range(3)]
    admin.edit(["destroy", first])
    sleeper = admin.spawn(Name={"name": "sleeper"})
    admin.spawn()
    admin.edit(["disable", sleeper], ["relate", sleeper, "ChildOf", 1])
    admin.step(2)
    saved = blank.exact_state(admin)
    expected = {"orrery": 1, "game": "blank", "tick": 2, "schema": admin.replica.schema}
    assert {key: saved.header[key] for key in expected} == expected
    assert [line["id"] for line in saved.lines] == sorted([*admin.entities, sleeper])
    components = {"Name": {"name": "sleeper"}, "ChildOf": [[1, {}]]}
    disabled = [line for line in saved.lines if "disabled" in line]
    assert disabled == [{"id": sleeper, "components": components, "disabled": True}]


def test_a_dump_loses_nothing_to_json(blank, admin):
    fields = {
        "small": ("u64", 2**53 - 1, 2**53 - 1),
        "large": ("u64", 2**53 + 1, "9007199254740993"),
        "largest": ("u64", 2**64 - 1, "18446744073709551615"),
        "lowest": ("i64", -(2**63), "-9223372036854775808"),
        "double": ("f64", 0.1 + 0.2, 0.1 + 0.2),
        "blob": ("bytes", b"\0\xfb\xff!", base64.b64encode(b"\0\xfb\xff!").decode()),
        "text": ("string", 'a\0"\n🪐', 'a\0"\n🪐'),
    }
    kinds, values, dumped = (dict(zip(fields, column)) for column in zip(*fields.values()))
    admin.edit(["define", "Box", {**kinds, "single": "f32"}])
    admin.edit(["set", 1, "Box", {**values, "single": 1 / 3}])
    box = blank.exact_state(admin).lines[0]["components"]["Box"]
    assert narrow(box.pop("single")) == narrow(1 / 3)
    assert box == dumped


def test_info_names_the_game_the_tick_and_the_parameters():
    simulate(*SWARM, "--set", "motion=steering", "--ticks", 37, "--save", "saved.orr")
    described = orrery("info", "saved.orr")
    assert all(fact in described for fact in ("swarm", "37", "steering"))


def test_a_snapshot_has_only_its_own_tick():
    simulate(*SWARM, "--ticks", 37, "--save", "saved.orr")
    assert dump("saved.orr", "--tick", 37).tick == 37
    assert "37" in complaint(1, "dump", "saved.orr", "--tick", 3)


def test_another_games_file_is_refused_by_name():
    simulate(*SWARM, "--ticks", 1, "--save", "saved.orr")
    assert "swarm" in complaint(1, "run", "blank", "--from", "saved.orr", "--ticks", 1)
