"""Scripted stand-ins for a cluster's nodes, which speak TCP and WebSocket on loopback."""

import contextlib
import socket
import threading
import time

import msgpack
import wsproto
from wsproto import events

SCHEMA = {"components": {}, "commands": {"steer": {"args": []}}, "events": {}}
SNAPSHOT = {"t": "snapshot", "tick": 3, "entities": [[1, {}]]}
SHUTTING_DOWN = {"t": "error", "code": "shutting_down", "message": "not now"}
HANG_UP = "hang up"

_SOCKETS = []  # A URL outlives its node, and no other server may get its port.


def welcome(*nodes, world="main"):
    keys = {"v": 1, "world": world, "client": 1, "session": "secret", "tick": 3, "rate": 30}
    listed = {"nodes": [node.url for node in nodes]} if nodes else {}
    return [{"t": "welcome", "schema": SCHEMA, "seq": 0, **keys, **listed}, SNAPSHOT]


def moved(node, **keys):
    return [{"t": "redirect", "moved": True, "url": node.url, **keys}]


def ack(result):
    return [{"t": "ack", "seq": 1, "tick": 3, "result": result}]


def _read_tcp(link):
    def send(body):
        link.sendall(len(body).to_bytes(4) + body)

    with link.makefile("rb") as stream:
        while header := stream.read(4):
            yield stream.read(int.from_bytes(header)), send


def _read_websocket(link):
    state = wsproto.WSConnection(wsproto.ConnectionType.SERVER)

    def send(body):
        link.sendall(state.send(events.BytesMessage(body)))

    while data := link.recv(65536):
        state.receive_data(data)
        for event in state.events():
            if isinstance(event, events.Request):
                link.sendall(state.send(events.AcceptConnection()))
            elif isinstance(event, events.BytesMessage):
                yield event.data, send
            elif isinstance(event, events.CloseConnection):
                return


class Node:
    """Answers each hello or command with the next of `answers`, and then with the last again.

    It refuses connections until it is given answers. An answer is a list of messages, which
    may be packed already, and HANG_UP.
    """

    def __init__(self, scheme="ws", host="127.0.0.1", tls=None):
        self.socket = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
        self.socket.bind((host, 0))
        _SOCKETS.append(self.socket)
        host = f"[{host}]" if ":" in host else host
        self.url = f"{scheme}://{host}:{self.socket.getsockname()[1]}"
        self.read = _read_websocket if scheme.startswith("ws") else _read_tcp
        self.tls = tls
        self.hellos = []
        self.hello_times = []
        self.commands = []

    def answer(self, *answers):
        self.answers = list(answers)
        self.socket.listen()
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def _accept(self):
        while True:
            threading.Thread(target=self._serve, args=self.socket.accept()[:1], daemon=True).start()

    def _serve(self, link):
        with contextlib.suppress(OSError):
            with self.tls.wrap_socket(link, server_side=True) if self.tls else link as stream:
                for body, send in self.read(stream):
                    for item in self._answer_to(msgpack.unpackb(body)):
                        if item == HANG_UP:
                            return stream.shutdown(socket.SHUT_RDWR)
                        send(item if isinstance(item, bytes) else msgpack.packb(item))

    def _answer_to(self, message):
        if message["t"] == "hello":
            self.hellos.append(message)
            self.hello_times.append(time.monotonic())
        elif message["t"] == "cmd":
            self.commands.append(message)
        else:
            return [HANG_UP] if message["t"] == "bye" else []
        return self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]
