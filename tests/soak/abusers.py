"""Clients that no server should mind. Each makes one visit, and says how it ended."""

import random
import socket
import struct
import time
from contextlib import closing

import msgpack
from harness.client import Client
from harness.transports import RawWebSocket, Tcp, open_socket

PATIENCE_S = 120  # after which the server should long have hung up
MAX_FLOOD_BYTES = 64 << 20
LARGE_BYTES = 16_000_000
MOST = bytes(LARGE_BYTES - 1000)


def frame(**message):
    return Tcp.frame(msgpack.packb(message))


HELLO = frame(t="hello", v=1)


def is_open(link):
    """By TCP's own state, since reading would be progress."""
    established = 1
    return link.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 1)[0] == established


def outlast(link, stop, pause_s, step=lambda: None):
    deadline = time.monotonic() + PATIENCE_S
    while is_open(link):
        assert time.monotonic() < deadline, "the server never hung up"
        step()
        if stop.wait(pause_s):
            return "left"
    return "cut off"


def send_garbage(port, stop):
    noise = random.randbytes(random.choice([9, 300, 70_000]))
    openings = [
        b"\x01",
        b"\x16\x03\x01",
        b"\x00\x00\x00\x05\xdd\xff\x00\x00\x00",
        b"GET / HTTP/1.1\r\n\x00",
        HELLO + Tcp.frame(b"\x91" * 10_000),
        HELLO + Tcp.frame(b"\xc1" + noise),
        RawWebSocket.UPGRADE + b"\xf2\x80",
    ]
    with open_socket(port) as link:
        link.sendall(random.choice(openings) + noise)
        while link.recv(1 << 16):
            pass
    return "cut off"


def dribble(port, stop):
    """A hello that would take minutes, or the start of the largest one there can be."""
    slow_hello = frame(t="hello", v=1, guest="x" * 2000)
    slow_upgrade = b"GET /ws HTTP/1.1\r\nCookie: " + b"x" * 2000
    rest = iter(random.choice([slow_hello, slow_upgrade, b"\x00\x03\xff\xff" + bytes(2000)]))
    with open_socket(port) as link:
        return outlast(link, stop, 0.1, lambda: link.sendall(bytes([next(rest)])))


def half_speak(port, stop):
    """Most of a large message, before its hello or after it, and then nothing."""
    tcp = struct.pack(">I", LARGE_BYTES)
    fragment = struct.pack(">BBQ4x", 0x02, 0xFF, LARGE_BYTES)
    greeted = RawWebSocket.UPGRADE + RawWebSocket.frame(HELLO[4:])
    openings = [tcp, HELLO + tcp, HELLO + tcp, RawWebSocket.UPGRADE + fragment, greeted + fragment]
    if stop.wait(random.uniform(0, 20)):
        return "left"
    with open_socket(port) as link:
        link.sendall(random.choice(openings))
        link.sendall(MOST)
        while not stop.is_set():
            if not link.recv(1 << 16):
                return "cut off"
    return "left"


def loop(port, stop):
    """Sends the command that never returns, again and again, and then from a new connection."""
    with closing(Tcp(port)) as link:
        client = Client(link).hello()
        for _ in range(3):
            last = [client.post("cmd", name="spin", args={}) for _ in range(10)][-1]
            while (message := client.link.read()) and msgpack.unpackb(message).get("seq") != last:
                pass
            if not message:
                return "cut off"
        client.send({"t": "bye"})
    return "left"


def rejoin(port, stop):
    """Joins, resumes and joins again as fast as it is let in, and spends a rate each time."""
    resume = {}
    for _ in range(50):
        with closing(Tcp(port)) as link:
            link.socket.sendall(frame(t="hello", v=1, **resume))
            answer = msgpack.unpackb(link.read() or b"\x80")
            if answer.get("t") != "welcome" or stop.is_set():
                return "cut off" if answer.get("t") != "welcome" else "left"
            seqs = range(answer["seq"] + 1, answer["seq"] + 21)
            link.socket.sendall(b"".join(frame(t="query", seq=seq, q="Position") for seq in seqs))
            resume = {"resume": answer["session"]} if random.random() < 0.5 else {}
    return "left"


def flood(port, stop):
    """It reads what it is sent, so only its rate can be held against it."""
    request = random.choice(
        [
            {"t": "cmd", "name": "steer", "args": {"x": 1, "y": 1}},
            {"t": "cmd", "name": "steer", "args": {"x": "x" * 50_000}},
            {"t": "query", "q": "Position, Health, !Name"},
            {"t": "ping", "id": 1},
        ]
    )
    with open_socket(port) as link:
        link.sendall(HELLO)
        link.setblocking(False)
        deadline = time.monotonic() + 10
        seq, sent_bytes, unsent = 0, 0, b""
        while sent_bytes < MAX_FLOOD_BYTES and time.monotonic() < deadline and not stop.wait(0.005):
            while len(unsent) < 1 << 16:
                seq += 1
                unsent += frame(seq=seq, **request)
            try:
                if not link.recv(1 << 22):
                    return "cut off"
            except BlockingIOError:
                pass
            try:
                size = link.send(unsent)
                sent_bytes, unsent = sent_bytes + size, unsent[size:]
            except BlockingIOError:
                pass
    return "left"


def never_read(port, stop):
    with open_socket(port, receive_buffer_bytes=4096) as link:
        link.sendall(HELLO)
        # A write is how it learns of a close that waits behind what it has not read.
        return outlast(link, stop, 1, lambda: link.sendall(frame(t="ping", id=0)))


def vanish(port, stop):
    """Resets its connection at any moment of joining."""
    link = Tcp(port)
    link.socket.sendall(HELLO)
    stop.wait(random.uniform(0, 0.1))
    link.reset()
    return "left"
