"""orreryctl against what the real server does not do: a scripted one on loopback."""

import json
import socket
import struct
import threading

import msgpack
import pytest
from harness.programs import run

SCHEMA = {
    "components": {
        "Health": {"fields": [["hp", "u16"]], "options": {}},
        "Tag": {"fields": [], "options": {}},
        "Likes": {"fields": [["much", "f32"]], "options": {"relation": True}},
    },
    "commands": {},
    "events": {"boom": {"args": [["why", "string"]]}},
}
WELCOME = {"t": "welcome", "v": 1, "client": 1, "tick": 3, "rate": 30, "schema": SCHEMA, "seq": 0}
COMPONENTS = {"Health": {"hp": 5}, "Likes": [[7, {"much": 0.5}], ["Tag", {"much": 1}]]}
SNAPSHOT = {"t": "snapshot", "tick": 3, "entities": [[2, COMPONENTS]]}


def frames(*messages):
    return b"".join(struct.pack(">I", len(body)) + body for body in map(msgpack.packb, messages))


def ctl(script, *arguments, result=None, exits=(0,)):
    """The server sends `script` to one client, and answers its queries with `result`."""

    def serve():
        with listener.accept()[0] as link, link.makefile("rb") as stream:
            link.sendall(script)
            while header := stream.read(4):
                request = msgpack.unpackb(stream.read(*struct.unpack(">I", header)))
                if request["t"] == "query":
                    ack = {"t": "ack", "seq": request["seq"], "tick": 3, "result": result}
                    link.sendall(frames(ack))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        url = f"tcp://127.0.0.1:{listener.getsockname()[1]}"
        return run("orreryctl", "--url", url, *arguments, exits=exits)


def check(result, exits):
    load = "load", "--clients", 1, "--check", 1, "--seconds", 0.05
    return ctl(frames(WELCOME, SNAPSHOT), *load, result=result, exits=exits)


def test_a_check_passes_on_the_same_state():
    assert "1 matched" in check([[2, COMPONENTS]], exits=(0,)).stdout


@pytest.mark.parametrize(
    "result, naming",
    [
        ([], "has 1 entities"),
        ([[3, COMPONENTS]], "lacks entity 3"),
        ([[2, {**COMPONENTS, "Health": {"hp": 6}}]], "Health of entity 2"),
        ([[2, {**COMPONENTS, "Tag": {}}]], "only the server"),
        ([[2, {"Likes": COMPONENTS["Likes"]}]], "only the replica"),
        ([[2, {**COMPONENTS, "Likes": [[7, {"much": 0.5}]]}]], "number of pairs"),
        ([[2, {**COMPONENTS, "Likes": [[8, {"much": 0.5}], ["Tag", {"much": 1}]]}]], "target"),
        ([[2, {**COMPONENTS, "Likes": [[7, {"much": 0.5}], ["Tag", {"much": 2}]]}]], "value"),
    ],
)
def test_a_check_names_the_difference(result, naming):
    assert naming in check(result, exits=(1,)).stderr


def test_a_redirect_before_the_welcome_keeps_the_world_that_was_asked_for(swarm):
    server = swarm()
    server.admin().control("create", world="other", params={"entities": 3})
    script = frames({"t": "redirect", "url": f"ws://127.0.0.1:{server.port}"})
    output = ctl(script, "query", "Position", "--world", "other", "--json").stdout
    assert len(json.loads(output)) == 3


def test_events_are_shown_and_unknown_messages_skipped():
    delta = {"t": "delta", "tick": 4, "events": [["boom", {"why": "\x1b[2J"}]]}
    script = frames(WELCOME, {"t": "novelty"}, SNAPSHOT, delta)
    assert 'event boom {why: "?[2J"}' in ctl(script, "watch", "--ticks", 1).stdout


@pytest.mark.parametrize(
    "script, naming",
    [
        (b"HTTP/1.1 400 Bad Request\r\n\r\n", "does not speak Orrery's protocol"),
        (b"\0\0\0\5\xdd\xff\0\0\0", "a message from the server"),
        (frames({**WELCOME, "rate": 0}), "no usable rate"),
        (frames({"t": "redirect", "url": "elsewhere"}), 'a redirect: "elsewhere" is not a URL'),
        (frames(WELCOME, WELCOME), "second welcome"),
        (frames({"t": "error", "code": "ok", "message": "\x1b[2J"}), "?[2J (bad_message)"),
    ],
)
def test_nonsense_from_a_server_is_a_clear_failure(script, naming):
    assert naming in ctl(script, "watch", exits=(1,)).stderr


def test_a_summary_has_its_counts_even_if_its_ticks_come_at_once():
    delta = {"t": "delta", "tick": 4, "set": [[2, {"Health": {"hp": 4}}]]}
    assert "1 changes" in ctl(frames(WELCOME, SNAPSHOT, delta), "watch", "--ticks", 1).stdout


def test_states_are_not_held_for_a_finish_that_never_comes():
    deltas = ({"t": "delta", "tick": tick} for tick in (4, 5, 6))
    script = frames(WELCOME, SNAPSHOT, {"t": "finishing", "tick": 4}, *deltas)
    assert "tick 6" in ctl(script, "watch", "--ticks", 3).stdout
