"""The log, as text and as JSON."""

import json
import re
from pathlib import Path

import pytest

from harness.programs import complaint

ECHO = """
local game = require "orrery"
game.command("say", { text = "string" }, function(world, client, args) print(args.text) end)
"""
FORGERY = "2026-01-01T00:00:00Z error: forged"


def text_entry(line):
    return re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:]{8}Z (info|warning|error): (.*)", line).groups()


def json_entry(line):
    entry = json.loads(line)
    assert list(entry) == ["time", "level", "message"]
    return entry["level"], entry["message"]


@pytest.mark.parametrize("form, read", [("text", text_entry), ("json", json_entry)])
def test_a_clients_text_cannot_forge_a_line(serve, form, read):
    Path("echo.lua").write_text(ECHO)
    server = serve("echo.lua", "--log-format", form, "--paused")  # A late tick gets a warning.
    admin = server.admin()
    player = server.join_paused(admin)
    breaks = "\n", "\r", "\x85", "\u2028", "\x1b[2K", '","level":"error', "\\"
    texts = [FORGERY, "é" * 5000, '"' * 5000, *(start + FORGERY for start in breaks)]
    for text in texts:
        seq = player.post("cmd", name="say", args={"text": text})
        player.ping()
        admin.step()
        assert "error" not in player.await_ack(seq)
    server.stop()
    entries = [read(line) for line in server.log().splitlines()]
    printed = [message for _, message in entries if message.startswith("game: ")]
    assert {level for level, _ in entries} == {"info"} and len(printed) == len(texts)
    assert printed[0] == "game: " + FORGERY and printed[-1] == "game: \\" + FORGERY


def test_a_failure_to_start_is_json_too():
    said = complaint(2, "serve", "sworm", "--listen", "127.0.0.1:0", "--log-format", "json")
    *_, (level, message) = map(json_entry, said.splitlines())
    assert level == "error" and '"sworm"' in message
