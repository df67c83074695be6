"""Flags, variables and exit codes."""

import stat
from pathlib import Path

import pytest

from harness import ADMIN_TOKEN
from harness.programs import complaint, orrery, run, simulate

SWARM = "swarm", "--set", "entities=10"
ANY_PORT = {"ORRERY_LISTEN": "127.0.0.1:0"}


def test_help_lists_the_commands_and_their_flags():
    assert all(name in orrery("--help") for name in ("serve", "run", "replay", "dump", "verify"))
    assert all(flag in orrery("serve", "--help") for flag in ("--listen", "--rate", "--grace"))


@pytest.mark.parametrize(
    "line, cause",
    [
        ("", "serve"),
        ("srve", "srve"),
        ("serve --lisen 1", "--lisen"),
        ("serve --rate", "--rate"),
        ("serve --rate fast", "fast"),
        ("serve --rate 0", "rate"),
        ("serve --rate nan", "rate"),
        ("serve --seed 1x", "1x"),
        ("serve --seed -1", "seed"),
        ("serve --grace -1", "grace"),
        ("serve --set entities", "entities"),
        ("serve --listen 127.0.0.1:99999", "99999"),
        ("serve --listen 127.0.0.1", "127.0.0.1"),
        ("serve swarm blank", "blank"),
        ("run swarm", "--ticks"),
        ("run swarm --ticks -1", "ticks"),
        ("run swarm --ticks 1 --tick 1", "--from"),
        ("dump", "FILE"),
        ("replay some.orr --speed 0", "speed"),
    ],
)
def test_wrong_usage_exits_with_2_and_names_the_cause(line, cause):
    assert cause in complaint(2, *line.split(), env=ANY_PORT)


@pytest.mark.parametrize(
    "line, cause",
    [
        ("sworm", "sworm"),
        ("swarm --set entites=5", "entites"),
        ("swarm --set entities=many", "many"),
        ("swarm --set entities=-5", "entities"),
        ("swarm --set size=0", "size"),
        ("swarm --set motion=dancing", "dancing"),
    ],
)
def test_an_unknown_game_or_a_bad_parameter_is_named(line, cause):
    assert cause in run("orrery", "run", *line.split(), "--ticks", 1, exits=(1, 2)).stderr


def test_a_port_in_use_is_named_and_its_server_unharmed(blank, admin):
    said = complaint(1, "serve", "blank", "--listen", f"127.0.0.1:{blank.port}")
    assert str(blank.port) in said and "in use" in said
    assert admin.spawn()


def test_a_server_prints_one_line_to_stdout(swarm):
    server = swarm()
    server.join().steer(1, 1)
    server.stop()
    assert server.process.stdout.read() == ""


def test_variables_stand_in_for_flags(launch):
    variables = {"ORRERY_RATE": "12", "ORRERY_PAUSED": "1", "ORRERY_MAX_PLAYERS": "1"}
    server = launch("serve", "blank", env={**ANY_PORT, **variables, "ORRERY_SAVE": "saved.orr"})
    welcome = server.wait_until_ready().greet().welcome
    assert (welcome["rate"], welcome["tick"]) == (12, 0) and server.port != 7777
    assert server.turn_away() == "full"
    server.stop()
    assert Path("saved.orr").exists()


def test_a_flag_beats_a_variable(swarm):
    admin = swarm("--paused", "--seed", 3, env={"ORRERY_SEED": "2"}, entities=10).admin()
    assert (0, admin.control("hash")) == simulate(*SWARM, "--ticks", 0, "--seed", 3)


def test_a_bad_variable_is_named():
    assert "ORRERY_RATE" in complaint(2, "serve", env={**ANY_PORT, "ORRERY_RATE": "fast"})


def test_a_generated_admin_token_is_private_and_orreryctl_finds_it(swarm, tmp_path):
    no_token = {"ORRERY_ADMIN_TOKEN": None}
    server = swarm(env=no_token)
    (token_file,) = (path for path in tmp_path.rglob("*") if path.is_file() and path.stat().st_size)
    token = token_file.read_text().strip()
    assert stat.S_IMODE(token_file.stat().st_mode) == 0o600 and token not in server.log()
    assert server.turn_away(token=ADMIN_TOKEN) == server.turn_away(token="") == "unauthorized"
    run("orreryctl", "--url", f"tcp://127.0.0.1:{server.port}", "pause", env=no_token)
    admin = server.join(token=token)
    assert admin.ack("control", do="step")["tick"] == admin.welcome["tick"] + 1
