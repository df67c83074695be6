"""Every client can join with a player's JWT."""

import json
from pathlib import Path

import pytest
from harness.programs import orrery, run
from players import Failure, for_each_client

SIGNED = "--jwt-secret-file", "secret"
GAME = """
local game = require "orrery"
game.on_join(function(world, client) world:spawn { Name = { name = client.sub } } end)
game.command("steer", {}, function(world, client) return client.sub end)
"""


@pytest.fixture
def server(serve):
    Path("secret").write_text("long enough " * 4)
    Path("game.lua").write_text(GAME)
    started = serve("game.lua", *SIGNED)
    started.url = f"ws://127.0.0.1:{started.port}"
    return started


def mint(sub):
    return orrery("token", *SIGNED, "--sub", sub).strip()


def load(server, *flags, exits=(0,)):
    return run("orreryctl", "load", "--url", server.url, "--seconds", 0.1, *flags, exits=exits)


def names(server, *flags):
    done = run("orreryctl", "query", "Name", "--url", server.url, "--json", *flags)
    return sorted(components["Name"]["name"] for _, components in json.loads(done.stdout))


@for_each_client
def test_the_game_knows_who_plays(play, server):
    assert play(server.url, token=mint("ada")) == "ada"
    with pytest.raises(Failure, match="unauthorized"):
        play(server.url)


def test_orreryctl_looks_as_that_player_and_is_no_admin(server):
    assert names(server, "--token", mint("ada")) == ["ada"]
    done = run("orreryctl", "pause", "--url", server.url, "--token", mint("bob"), exits=(1,))
    assert "forbidden" in done.stderr


def test_a_token_serves_one_bot_in_each_world_that_the_admin_makes(server):
    assert "needs 100 JWTs" in load(server, "--token", mint("ada"), exits=(2,)).stderr
    report = load(server, "--clients", 2, "--worlds", 2, "--token", mint("ada"), "--json").stdout
    assert (json.loads(report)["worlds"], json.loads(report)["lost"]) == (2, 0)


def test_bots_take_tokens_from_a_file(server):
    text = f"{mint('ada')}\n\n  {mint('bob')} \n{mint('cy')}"
    Path("tokens").write_text(text, encoding="utf-8-sig", newline="\r\n")
    load(server, "--clients", 3, "--tokens", "tokens")
    assert names(server) == ["ada", "bob", "cy"]
    for text, naming in ("", "holds no token"), (f"{mint('ada')}\nbob", "tokens:2: not a JWT"):
        Path("tokens").write_text(text)
        assert naming in load(server, "--tokens", "tokens", exits=(1,)).stderr
