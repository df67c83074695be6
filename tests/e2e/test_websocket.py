"""RFC 6455, frame by frame, and through the `websockets` library."""

import base64
import hashlib
import itertools
import os
from http.client import parse_headers

import msgpack
import pytest

from harness.transports import BINARY, CLOSE, CONTINUATION, PING, PONG, TEXT

HELLO = msgpack.packb({"t": "hello", "v": 1})
KEY = base64.b64encode(b"sixteen bytes...").decode()
HEADERS = {
    "Host": "127.0.0.1",
    "Upgrade": "websocket",
    "Connection": "Upgrade",
    "Sec-WebSocket-Key": KEY,
    "Sec-WebSocket-Version": "13",
}


def frame(payload, opcode=BINARY, final=True, reserved=0, mask=b"\x01\x80\xfe\x00", width=None):
    """`width` is that of the extended length, if it is not to be the least that will do."""
    size = len(payload)
    width = width or (0 if size < 126 else 2 if size < 1 << 16 else 8)
    length = {0: size, 2: 126, 8: 127}[width]
    header = bytes([final << 7 | reserved << 4 | opcode, bool(mask) << 7 | length])
    masked = bytes(byte ^ key for byte, key in zip(payload, itertools.cycle(mask or b"\0")))
    return header + (size.to_bytes(width) if width else b"") + mask + masked


def ping_of(size):
    """One of Orrery's own, of exactly this many bytes."""
    for padding in range(max(0, size - 30), size):
        message = msgpack.packb({"t": "ping", "id": 7, "pad": bytes(padding)})
        if len(message) == size:
            return message
    raise AssertionError(size)


def close(code, reason=b""):
    return frame(code.to_bytes(2) + reason, CLOSE)


class Peer:
    def __init__(self, server, start="GET /ws HTTP/1.1", **changes):
        self.link = server.connect().link
        headers = HEADERS | {name.replace("_", "-"): value for name, value in changes.items()}
        lines = [start, *(f"{name}: {value}" for name, value in headers.items() if value), "", ""]
        self.write("\r\n".join(lines).encode())
        self.status = int(self.link.stream.readline().split()[1])
        self.headers = parse_headers(self.link.stream)

    def write(self, *frames):
        self.link.socket.sendall(b"".join(frames))
        return self

    def read(self):
        first, size = self.link.stream.read(2)
        assert first & 0xF0 == 0x80 and size < 0x80, "whole, with no reserved bit and no mask"
        if size >= 126:
            width, least = (2, 126) if size == 126 else (8, 1 << 16)
            size = int.from_bytes(self.link.stream.read(width))
            assert size >= least, "the shortest length"
        return first & 0x0F, self.link.stream.read(size)

    def next(self, wanted):
        """The payload of the next frame with this opcode, or the next message of this type."""
        while True:
            opcode, payload = self.read()
            if opcode == wanted:
                return payload
            assert opcode != CLOSE, payload
            if opcode == BINARY and (message := msgpack.unpackb(payload))["t"] == wanted:
                return message

    def close_code(self):
        code = int.from_bytes(self.next(CLOSE))
        assert self.link.stream.read() == b"", "nothing follows, and the server ends the stream"
        return code


def greeted(server):
    peer = Peer(server).write(frame(HELLO))
    peer.next("welcome")
    return peer


def test_the_handshake_proves_the_key_and_agrees_to_nothing_more(blank):
    peer = Peer(
        blank,
        "GET /ws?query=ignored HTTP/1.1",
        Upgrade="WebSocket",
        Connection="keep-alive, upgrade",
        Sec_WebSocket_Extensions="permessage-deflate; client_max_window_bits",
        Sec_WebSocket_Protocol="chat",
    )
    proof = hashlib.sha1(f"{KEY}258EAFA5-E914-47DA-95CA-C5AB0DC85B11".encode()).digest()
    assert peer.status == 101
    assert dict(peer.headers) == {
        "Upgrade": "websocket",
        "Connection": "Upgrade",
        "Sec-WebSocket-Accept": base64.b64encode(proof).decode(),
    }


def test_a_faulty_handshake_is_refused(blank):
    for status, changes in [
        (405, {"start": "POST /ws HTTP/1.1"}),
        (426, {"start": "HEAD /ws HTTP/1.1"}),
        (426, {"start": "GET /ws HTTP/1.0"}),
        (404, {"start": "GET /elsewhere HTTP/1.1"}),
        (426, {"Upgrade": None}),
        (426, {"Upgrade": "h2c"}),
        (426, {"Connection": "keep-alive"}),
        (426, {"Sec_WebSocket_Version": None}),
        (400, {"Sec_WebSocket_Key": None}),
        (400, {"Sec_WebSocket_Key": "c2hvcnQ="}),
        (400, {"Sec_WebSocket_Key": "!" * 22 + "=="}),
        (400, {"Content_Length": "5"}),
        (431, {"Cookie": "x" * 40_000}),
    ]:
        assert Peer(blank, **changes).status == status, str(changes)[:80]
    peer = Peer(blank, Sec_WebSocket_Version="8")
    assert (peer.status, peer.headers["Sec-WebSocket-Version"]) == (426, "13")


def test_each_length_is_read_under_any_mask(blank):
    peer = greeted(blank)
    for size in 124, 125, 126, 127, 4096, 65535, 65536, 65537:
        for mask in bytes(4), b"\xff" * 4, os.urandom(4):
            assert peer.write(frame(ping_of(size), mask=mask)).next("pong")["id"] == 7


def test_the_server_writes_each_width_of_length(swarm):
    peer = Peer(swarm(entities=3000)).write(frame(HELLO), frame(ping_of(30)))
    widths = set()
    while len(widths) < 3:
        size = len(peer.next(BINARY))
        widths.add((size >= 126) + (size >= 1 << 16))


def test_a_message_may_be_cut_anywhere_with_control_frames_between(blank):
    peer = greeted(blank)
    message = ping_of(30)
    for cut in range(len(message) + 1):
        peer.write(
            frame(message[:cut], final=False),
            frame(b"%d" % cut, PING),
            frame(b"", CONTINUATION, final=False),
            frame(b"unasked", PONG),
            frame(message[cut:], CONTINUATION),
        )
        assert peer.next(PONG) == b"%d" % cut
        assert peer.next("pong")["id"] == 7


def test_a_ping_is_answered_with_its_payload_even_inside_a_message(blank):
    peer = Peer(blank).write(frame(HELLO[:3], final=False))
    for payload in b"", b"\xff\x00", bytes(range(125)):
        assert peer.write(frame(payload, PING)).next(PONG) == payload


def test_a_close_is_echoed_and_what_follows_is_ignored(blank):
    for code in 1000, 1001, 1002, 1003, 1007, 1008, 1009, 1010, 1011, 3000, 4999:
        peer = Peer(blank).write(close(code, "bis später".encode()), frame(b"late", PING))
        assert peer.read() == (CLOSE, code.to_bytes(2)) and peer.link.stream.read() == b""
    assert Peer(blank).write(frame(b"", CLOSE)).close_code() == 1000
    assert Peer(blank).write(frame(b"half", final=False), close(1000)).close_code() == 1000


VIOLATIONS = {
    "no mask": (1002, frame(HELLO, mask=b"")),
    "no mask on a ping": (1002, frame(b"", PING, mask=b"")),
    **{f"reserved bits {bits}": (1002, frame(HELLO, reserved=bits)) for bits in range(1, 8)},
    "a reserved bit on a ping": (1002, frame(b"", PING, reserved=4)),
    **{f"opcode {code}": (1002, frame(b"", code)) for code in (*range(3, 8), *range(11, 16))},
    "a continuation of nothing": (1002, frame(HELLO, CONTINUATION)),
    "a message inside another": (1002, frame(b"a", final=False) + frame(HELLO)),
    "a ping in fragments": (1002, frame(b"a", PING, final=False)),
    "a long ping": (1002, frame(bytes(126), PING)),
    "a long close": (1002, close(1000, b"a" * 124)),
    "two bytes for a short length": (1002, frame(HELLO, width=2)),
    "eight bytes for a short length": (1002, frame(ping_of(200), width=8)),
    "a length with its top bit set": (1002, b"\x82\xff\x80" + bytes(11)),
    "half a close code": (1002, frame(b"\x03", CLOSE)),
    **{f"close code {n}": (1002, close(n)) for n in (0, 999, 1004, 1005, 1006, 1015, 2999, 5000)},
    "a reason that is not UTF-8": (1007, close(1000, b"\xed\xa0\x80")),
    "text": (1003, frame(b"{}", TEXT)),
    "a length past the limit": (1009, b"\x82\xff" + (1 << 62).to_bytes(8) + bytes(4)),
    "fragments past it": (1009, frame(b"ab", final=False) + b"\x80\xff" + (2**24 - 2).to_bytes(8)),
}


def test_each_violation_is_explained_and_has_its_close_code(blank):
    bystander = greeted(blank)
    for name, (code, frames) in VIOLATIONS.items():
        peer = greeted(blank).write(frames)
        assert peer.next("error")["code"] == ("too_large" if code == 1009 else "bad_message"), name
        assert peer.close_code() == code, name
    assert bystander.write(frame(ping_of(30))).next("pong")["id"] == 7


def test_the_library_sends_fragments_and_pings_and_closes_cleanly(blank):
    client = blank.greet("ws")
    wait, connection = client.link.wait, client.link.connection
    message = ping_of(70_000)
    wait(connection.send([message[:1], message[1:200], message[200:]]))
    assert client.next("pong")["id"] == 7
    wait(wait(connection.ping(b"there?")))
    wait(connection.close(4321, "done"))
    assert connection.close_code == 4321


@pytest.mark.parametrize("message, code", [("text", 1003), (msgpack.packb({"t": "bye"}), 1000)])
def test_the_library_sees_the_close_code(swarm, message, code):
    link = swarm().join("ws").link
    link.write(message)
    while link.read() is not None:
        pass
    assert link.connection.close_code == code
