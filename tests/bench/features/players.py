"""Players over TCP, who keep no replica, and count the signs of life in what they are sent."""

import socket
from collections import Counter
from typing import Any

import msgpack
from measure import Failure

LENGTH_BYTES = 4
READ_BYTES = 1 << 20


class Player:
    """A sign is `gone`, `snapshot`, `found`, or the name of a component or an event."""

    def __init__(self, port: int, signs: Counter[str], **hello: object) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.signs = signs
        self.unread = bytearray()
        self.tick = 0
        self.has_state = False
        self.is_leaving = False
        self.is_closed = False
        self.sent_count = 0
        self.acked_count = 0
        self.send(t="hello", v=1, **hello)

    def fileno(self) -> int:
        return self.socket.fileno()

    def send(self, **message: object) -> None:
        body = msgpack.packb(message)
        self.socket.sendall(len(body).to_bytes(LENGTH_BYTES, "big") + body)

    def query(self, text: str) -> None:
        """Does nothing while an earlier one waits for its answer."""
        if self.acked_count == self.sent_count:
            self.sent_count += 1
            self.send(t="query", seq=self.sent_count, q=text)

    def leave(self) -> None:
        self.is_leaving = True
        self.send(t="bye")

    def close(self) -> None:
        self.is_closed = True
        self.socket.close()

    def read(self) -> None:
        """Call when the socket is readable."""
        received = self.socket.recv(READ_BYTES)
        if not received and not self.is_leaving:
            raise Failure("the server closed a connection")
        if not received:
            self.close()
        self.unread += received
        while len(self.unread) >= LENGTH_BYTES:
            end = LENGTH_BYTES + int.from_bytes(self.unread[:LENGTH_BYTES], "big")
            if len(self.unread) < end:
                break
            self.take(msgpack.unpackb(self.unread[LENGTH_BYTES:end]))
            del self.unread[:end]

    def take(self, message: dict[str, Any]) -> None:
        if message["t"] == "error" or "error" in message:
            raise Failure(f"the server refused a player: {message}")
        if message["t"] == "ack":
            self.acked_count += 1
            self.signs["found"] += len(message["result"]) > 0
        if message["t"] in ("snapshot", "delta") and not message.get("more"):
            self.tick = message["tick"]
            self.has_state = True
            self.signs["snapshot"] += message["t"] == "snapshot"
        self.signs["gone"] += len(message.get("gone", ()))
        for name, args in message.get("events", ()):
            if name == "Failed":
                raise Failure(args["message"])
            self.signs[name] += 1
        for _, components in message.get("set", ()):
            self.signs.update(components.keys())
