"""What a client has only begun to say is limited, and is not held against those who finish."""

import select
import struct

import msgpack
import pytest

from harness import ADMIN_TOKEN
from harness.certificates import Authority
from harness.programs import wait_for
from harness.transports import BINARY, CONTINUATION, RawWebSocket, Tcp

CAP = 200_000
PART = 30_000  # so six fit


@pytest.fixture
def server(serve):
    flags = "--max-half-read", CAP, "--threads", 3, "--hello-timeout", 1000
    pair = Authority().issue()
    return serve("blank", "--paused", *flags, *pair.flags)


def received(server):
    return server.metrics()["orrery_received_bytes_total"]


def say(server, link, data):
    """Returns once the server has read it. Asking for the count adds a little to it."""
    first = received(server)
    each = received(server) - first
    expected = first + each + len(data)
    link.socket.sendall(data)

    def is_read():
        nonlocal expected
        expected += each
        return received(server) >= expected

    wait_for(is_read)
    return link


def fragment(opcode, size):
    return struct.pack(">BBH4x", opcode, 0x80 | 126, size) + bytes(size)


def tls_hello(size):
    """Whole records, with the start of a ClientHello that claims 100,000 bytes."""
    body = b"\x01" + (100_000).to_bytes(3, "big") + bytes(size)
    records = (body[at : at + 10_000] for at in range(0, len(body), 10_000))
    return b"".join(b"\x16\x03\x01" + struct.pack(">H", len(part)) + part for part in records)


BEGINNINGS = {
    "tcp": struct.pack(">I", 100_000) + bytes(PART),
    "websocket": RawWebSocket.UPGRADE + fragment(BINARY, 200) + fragment(CONTINUATION, PART),
    "http": b"GET / HTTP/1.1\r\nCookie: " + b"x" * PART,
    "tls": tls_hello(PART),
}


def is_closed(link):
    while select.select([link.socket], [], [], 0)[0]:
        if not link.socket.recv(1 << 16):
            return True
    return False


def begin_as_stranger(server, kind="tcp"):
    return say(server, server.connect().link, BEGINNINGS[kind])


def begin_as_player(server):
    player = server.greet()
    say(server, player.link, BEGINNINGS["tcp"])
    return player


def in_halves(message):
    whole = Tcp.frame(msgpack.packb(message))
    return whole[:-10], whole[-10:]


@pytest.mark.parametrize("kind", BEGINNINGS)
def test_past_the_cap_the_oldest_unfinished_messages_go(server, kind):
    links = [begin_as_stranger(server, kind) for _ in range(10)]
    wait_for(lambda: all(map(is_closed, links[:4])))
    honest = server.connect()
    most, rest = in_halves({"t": "hello", "v": 1, "guest": "x" * PART})
    say(server, honest.link, most).socket.sendall(rest)
    assert honest.take_welcome()
    wait_for(lambda: is_closed(links[4]))
    assert not any(map(is_closed, links[5:]))


def test_players_are_capped_too_and_are_told_why(server):
    players = [begin_as_player(server) for _ in range(7)]
    error = players[0].fatal_error()
    assert error["code"] == "too_slow" and f"limit of {CAP} bytes" in error["message"]


def test_a_crowd_pushes_out_no_admin_no_small_message_and_no_other_class(server):
    def begin(client, size):
        most, rest = in_halves({"t": "ping", "id": 7, "padding": "x" * size})
        say(server, client.link, most)
        return client, rest

    def finish(client, rest):
        client.link.socket.sendall(rest)
        assert client.next("pong")["id"] == 7

    admin = begin(server.greet(token=ADMIN_TOKEN), 3 * CAP)
    small, large = begin(server.greet(), 1000), begin(server.greet(), PART)
    strangers = [begin_as_stranger(server) for _ in range(8)]
    wait_for(lambda: is_closed(strangers[1]))
    finish(*large)
    players = [begin_as_player(server) for _ in range(8)]
    players[1].fatal_error()
    finish(*small)
    finish(*admin)
    assert not any(map(is_closed, strangers[2:]))


def test_one_message_may_be_larger_than_the_cap(server, transport):
    player = server.greet(transport)
    player.send({"t": "ping", "id": 7, "padding": "x" * 3 * CAP})
    assert player.next("pong")["id"] == 7


def test_a_hello_is_small_unless_a_larger_one_is_allowed(server, serve):
    for kind, claim in [
        ("tcp", struct.pack(">I", 16_000_000)),
        ("raw ws", RawWebSocket.UPGRADE + struct.pack(">BBQ4x", 0x82, 0xFF, 16_000_000)),
    ]:
        client = server.connect(kind)
        client.link.socket.sendall(claim)
        error = client.next("error")
        assert error["code"] == "too_large"
        assert error["message"] == "hello: a message claims 16000000 bytes, and the limit is 262144"
    assert serve("blank", "--max-hello", 2_000_000).join(guest="x" * 1_000_000)
