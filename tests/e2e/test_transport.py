"""One port, three protocols, and what a broken message does."""

import re
import socket
import subprocess
import sys

import msgpack
import pytest

from harness import TIMEOUT_S
from harness.games import ROOT
from harness.programs import SMALL_ALLOCATIONS
from harness.transports import CONTINUATION, PING, TEXT, RawWebSocket, Tcp

HELLO = msgpack.packb({"t": "hello", "v": 1})
STEER = msgpack.packb({"t": "cmd", "seq": 1, "name": "steer", "args": {"x": 1, "y": 2}})
LARGEST_MESSAGE_BYTES = (16 << 20) - 1

MALFORMED = {
    "empty": b"",
    "not a map": msgpack.packb([1, 2]),
    "cut short": HELLO[:-1],
    "two messages in one": HELLO + HELLO,
    "unassigned type": b"\xc1",
    "no t": msgpack.packb({"v": 1}),
    "t is a number": msgpack.packb({"t": 7}),
    "unknown t": msgpack.packb({"t": "dance", "seq": 1}),
    "claims a huge array": bytes.fromhex("ddff000000"),
    "claims a huge map": bytes.fromhex("dfffffffff"),
    "claims a huge array inside": b"\x82\xa1t\xa4ping\xa2id" + bytes.fromhex("dd02000000"),
    "nested without end": b"\x91" * 10_000,
    "nested too deeply": b"\x82\xa1t\xa4ping\xa1x" + b"\x91" * 10_000 + b"\x00",
}


def test_one_port_serves_tcp_websocket_and_http(swarm):
    server = swarm()
    over_tcp, over_websocket = server.join("tcp"), server.join("ws")
    tick = over_websocket.tick + 2
    assert over_tcp.await_tick(tick).states[tick] == over_websocket.await_tick(tick).states[tick]
    assert [server.get(path) for path in ("/healthz", "/absent")] == [200, 404]


def test_readyz_answers_once_the_server_listens(blank):
    assert blank.get("/readyz") == 200


def test_unknown_keys_are_ignored(swarm, transport):
    client = swarm().join(transport, colour="red", features=["from the future"])
    assert client.avatar in dict(client.result("query", q="Owner", extra={"deep": [1, None]}))


def test_tcp_messages_may_come_a_byte_at_a_time(swarm):
    client = swarm().connect()
    client.link.trickle(Tcp.frame(HELLO) + Tcp.frame(STEER))
    assert "error" not in client.take_welcome().await_ack(1)


def test_requests_may_share_a_write_with_hello(swarm):
    client = swarm().connect()
    client.link.socket.sendall(Tcp.frame(HELLO) + Tcp.frame(STEER))
    assert "error" not in client.take_welcome().await_ack(1)


def test_a_frame_may_share_a_write_with_the_handshake(swarm):
    client = swarm().connect("raw ws")
    client.link.socket.sendall(RawWebSocket.UPGRADE + RawWebSocket.frame(HELLO))
    assert client.take_welcome().await_snapshot().avatar


def test_a_fragmented_command_runs_once_and_the_ping_inside_is_answered(swarm):
    client = swarm().connect("raw ws")
    frame = RawWebSocket.frame
    client.link.trickle(
        RawWebSocket.UPGRADE
        + frame(HELLO)
        + frame(STEER[:5], final=False)
        + frame(b"still there?", PING)
        + frame(STEER[5:20], CONTINUATION, final=False)
        + frame(STEER[20:], CONTINUATION)
    )
    ack = client.take_welcome().await_ack(1)
    client.await_tick(ack["tick"] + 3)
    assert "error" not in ack and client.all_of("ack") == [ack]
    assert client.link.pongs == [b"still there?"]


@pytest.mark.parametrize("greeted", [False, True], ids=["first", "later"])
def test_a_malformed_message_ends_only_its_own_connection(swarm, transport, greeted):
    server = swarm(env=SMALL_ALLOCATIONS)
    bystander = server.join()
    for name, message in MALFORMED.items():
        client = server.greet(transport) if greeted else server.connect(transport)
        client.link.write(message)
        assert client.fatal_error()["code"] == "bad_message", name
    bystander.steer(1, 1)
    assert len(bystander.all_of("snapshot")) == 1


def test_the_largest_message_is_taken(blank, transport):
    client = blank.greet(transport)
    overhead = len(msgpack.packb({"t": "ping", "id": 5, "pad": bytes(1 << 16)})) - (1 << 16)
    client.send({"t": "ping", "id": 5, "pad": bytes(LARGEST_MESSAGE_BYTES - overhead)})
    assert client.next("pong")["id"] == 5


@pytest.mark.parametrize("size", [LARGEST_MESSAGE_BYTES + 1, 2**32 - 1])
def test_an_oversized_tcp_message_is_refused_by_its_length(blank, size):
    client = blank.greet()
    client.link.socket.sendall(size.to_bytes(4, "big"))
    assert client.fatal_error()["code"] == "too_large"


def test_an_oversized_websocket_message_is_refused_by_its_length(blank):
    client = blank.connect("raw ws")
    header = b"\x82\xff" + (LARGEST_MESSAGE_BYTES + 1).to_bytes(8, "big") + RawWebSocket.MASK
    client.link.socket.sendall(RawWebSocket.UPGRADE + header + b"its first bytes")
    assert client.fatal_error()["code"] == "too_large"


def test_a_text_message_is_refused(blank):
    client = blank.connect("raw ws")
    client.link.socket.sendall(RawWebSocket.UPGRADE + RawWebSocket.frame(b'{"t":"hello"}', TEXT))
    error = client.fatal_error()
    assert error["code"] == "bad_message" and "binary" in error["message"]


def test_an_error_reaches_a_client_that_is_still_sending(blank):
    client = blank.greet()
    client.link.socket.sendall(Tcp.frame(b"\xc1") + Tcp.frame(STEER) * 5_000)
    assert client.fatal_error()["code"] == "bad_message"


@pytest.mark.parametrize(
    "text", [b"NONSENSE\r\n\r\n", b"GET /ws HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n"]
)
def test_bad_http_gets_a_client_error(blank, text):
    link = blank.connect().link
    link.socket.sendall(text)
    assert link.stream.readline().startswith(b"HTTP/1.1 4")


@pytest.mark.parametrize("text", [b"", b"\x00\x00", b"\x00\x00\x00\x09\x81", b"GET /hea", b"\xff"])
def test_a_connection_that_ends_early_is_closed(blank, text):
    link = blank.connect().link
    link.socket.sendall(text)
    link.socket.shutdown(socket.SHUT_WR)
    assert b"welcome" not in link.stream.read()
    assert blank.get("/healthz") == 200


def test_the_manuals_bare_client_plays(swarm):
    program = re.search("```python\n(.*?)```", (ROOT / "docs/protocol.md").read_text(), re.S)[1]
    program = program.replace("7777", str(swarm().port)) + 'assert "error" not in message'
    output = subprocess.check_output([sys.executable, "-c", program], text=True, timeout=TIMEOUT_S)
    kinds = [line.split()[0] for line in output.splitlines()]
    assert kinds[0] == "welcome" and "snapshot" in kinds
