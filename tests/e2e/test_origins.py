"""What a client can make the server store, and the limits that a new connection does not renew."""

import time
from pathlib import Path

import jwt
import pytest

GAME = """
local game = require "orrery"
game.on_join({ name = "string" }, function() end)
game.command("say", { text = "string" }, function() end)
"""
MARK = "never reached the game "


@pytest.fixture
def chat(serve):
    Path("game.lua").write_text(GAME)
    return lambda *flags: serve("game.lua", "--rate", 200, *flags)


def stored():
    files = [*Path("data").rglob("*.journal"), Path("run.orr")]
    return b"".join(path.read_bytes() for path in files)


def test_what_never_reached_the_game_is_not_stored(chat):
    server = chat("--data", "data", "--record", "run.orr", "--max-byte-rate", 10**9)
    large = MARK * 20000
    for request in {"name": large}, {"name": "say", "args": {"texts": large}}:
        assert server.join().refusal("cmd", **request) in ("unknown_command", "bad_args")
    assert server.join().result("cmd", name="say", padding=large) is None
    for args in {"nick": MARK * 10}, {"nick": MARK * 200}:
        assert server.greet(args=args).fatal_error()["code"] == "bad_args"
    server.stop()
    assert (MARK * 10).encode() not in stored()


def test_a_session_with_large_arguments_outlasts_a_crash_once_it_has_joined(chat):
    server = chat("--data", "data")
    player = server.join(args={"name": "a" * 5000})
    player.result("cmd", name="say")
    server.kill()
    assert chat("--data", "data").join(resume=player.welcome["session"]).welcome["seq"] == 1


@pytest.mark.parametrize("next_world", ["main", "side"])
def test_a_new_session_takes_over_what_the_last_had_used(chat, next_world):
    server = chat("--create-on-join", "--max-byte-rate", 1000)
    large = {"name": "say", "padding": bytes(500_000)}
    player = server.join(guest="one")
    assert player.result("cmd", **large) is None
    player.leave()
    player = server.join(guest="another", world=next_world)
    assert player.refusal("cmd", **large) == "rate_limited"
    assert player.result("cmd", name="say", args={"text": "hello"}) is None


def test_with_tokens_a_debt_follows_its_subject_and_not_its_address(chat):
    secret = "a secret that is long enough for HS256"
    Path("secret").write_text(secret)
    server = chat("--jwt-secret-file", "secret", "--max-byte-rate", 1000)
    codes = []
    for subject in "ada", "bob", "ada":
        token = jwt.encode({"sub": subject, "exp": int(time.time()) + 600}, secret, "HS256")
        player = server.join(token=token)
        ack = player.ack("cmd", name="say", padding=bytes(500_000))
        codes.append(ack.get("error", {}).get("code"))
        player.leave()
    assert codes == [None, None, "rate_limited"]


@pytest.mark.parametrize("padding", [bytes(12 << 20), [0] * 500_000], ids=["bytes", "values"])
def test_a_paused_world_holds_only_so_much_of_large_requests(chat, padding):
    server = chat()
    admin, players = server.admin(), [server.join() for _ in range(8)]
    admin.control("pause")
    for player in players:
        player.post("cmd", name="say", padding=padding)
        player.ping()
    last = players[-1]
    assert "are waiting" in last.await_ack(1)["error"]["message"]
    modest = server.greet()
    modest.post("cmd", name="say")
    modest.ping()
    admin.step()
    assert "error" not in modest.await_ack(1) and "error" not in players[0].await_ack(1)
    admin.control("resume")
    assert server.join().result("cmd", name="say", padding=padding) is None
