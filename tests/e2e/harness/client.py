"""A blocking client. It keeps every message that it reads, and checks their order."""

import time

import msgpack

from . import TIMEOUT_S
from .packed import PackedReplica
from .replica import Replica

REPLICAS = {"plain": Replica, "packed": PackedReplica}


class HungUp(AssertionError, ConnectionError):
    """A failure, except where a test has killed the server."""


class Client:
    def __init__(self, link):
        self.link = link
        self.received = []
        self.acks = {}
        self.seq = 0
        self.tick = None  # of the replica, once it has a snapshot
        self.states = {}  # the last state of each tick
        self.parts = []

    @property
    def entities(self):
        return self.replica.shown()

    @property
    def avatar(self):
        owner = {"client": self.welcome["client"]}
        (entity,) = (key for key, held in self.entities.items() if held.get("Owner") == owner)
        return entity

    def all_of(self, kind):
        return [message for message in self.received if message["t"] == kind]

    # Receiving

    def receive(self):
        data = self.link.read()
        if data is None:
            raise HungUp(f"the server closed the connection after {self.received[-1:]}")
        message = msgpack.unpackb(data, strict_map_key=False)
        kind = message["t"]
        self.received.append(message)
        if self.parts and kind not in ("pong", "error"):
            assert (kind, message["tick"]) == (self.parts[0]["t"], self.parts[0]["tick"])
        if kind in ("snapshot", "delta"):
            self.take_part(message)
        elif kind == "schema":
            self.replica.schema = message["schema"]
        elif kind == "ack":
            assert message["seq"] not in self.acks, "a request has one ack"
            self.acks[message["seq"]] = message
        return message

    def take_part(self, message):
        self.parts.append(message)
        if message.get("more"):
            return
        parts, self.parts = self.parts, []
        if message["t"] == "snapshot":
            self.replica.apply_snapshot(parts)
        else:
            assert self.tick is not None, "a snapshot comes before any delta"
            assert message["tick"] >= self.tick
            self.replica.apply_delta(parts)
        self.tick = message["tick"]
        self.states[self.tick] = dict(self.entities)

    def until(self, condition):
        deadline = time.monotonic() + TIMEOUT_S
        while not condition():
            assert time.monotonic() < deadline, "the condition never came true"
            message = self.receive()
            assert message["t"] != "error" or condition(), message
        return self

    def next(self, kind):
        start = len(self.received)
        self.until(lambda: len(self.received) > start and self.received[-1]["t"] == kind)
        return self.received[-1]

    def await_snapshot(self):
        return self.until(lambda: self.tick is not None)

    def await_tick(self, tick):
        return self.until(lambda: self.tick is not None and self.tick >= tick)

    def await_ack(self, seq):
        return self.until(lambda: seq in self.acks).acks[seq]

    def fatal_error(self):
        error = self.next("error")
        assert error["message"]
        assert self.link.read() is None, "an error is the last message"
        self.link.close()
        return error

    # Sending

    def send(self, message):
        self.link.write(msgpack.packb(message))

    def hello(self, **hello):
        self.send({"t": "hello", "v": 1, **hello})
        return self.take_welcome(hello.get("encoding", "plain"))

    def take_welcome(self, encoding="plain"):
        return self.use_welcome(self.receive(), encoding)

    def use_welcome(self, welcome, encoding):
        assert welcome["t"] == "welcome", welcome
        self.welcome = welcome
        self.replica = REPLICAS[encoding](self.welcome["schema"])
        self.seq = self.welcome["seq"]
        return self

    def ping(self):
        """Returns once all that was sent before is queued for the world."""
        self.send({"t": "ping", "id": len(self.received)})
        return self.next("pong")

    def leave(self):
        """Says bye, and returns once the server has closed."""
        self.send({"t": "bye"})
        while self.link.read() is not None:
            pass

    def post(self, kind, **fields):
        """Sends a request without waiting, and returns its seq."""
        self.seq += 1
        self.send({"t": kind, "seq": self.seq, **fields})
        return self.seq

    def ack(self, kind, **fields):
        return self.await_ack(self.post(kind, **fields))

    def result(self, kind, **fields):
        ack = self.ack(kind, **fields)
        assert "error" not in ack, ack
        return ack.get("result")

    def refusal(self, kind, naming="", **fields):
        """The code of the error that a request gets. Its message must hold `naming`."""
        ack = self.ack(kind, **fields)
        assert "error" in ack, f"{fields} was accepted"
        assert ack["error"]["message"] and naming in ack["error"]["message"]
        return ack["error"]["code"]

    def post_steer(self, x, y):
        return self.post("cmd", name="steer", args={"x": x, "y": y})

    def steer(self, x, y):
        ack = self.await_ack(self.post_steer(x, y))
        assert "error" not in ack, ack
        return ack

    def query(self, text):
        found = self.result("query", q=text)
        assert [entity for entity, _ in found] == sorted({entity for entity, _ in found})
        return dict(found)

    def catch_up(self):
        """An ack follows the state that it was made in, so any request brings the replica there."""
        self.query("Name")
        return self

    def edit(self, *ops):
        return self.result("edit", ops=ops)

    def bad_edit(self, *ops, naming=""):
        return self.refusal("edit", naming, ops=ops)

    def spawn(self, **components):
        return self.edit(["spawn", "$new", components])["$new"]

    def control(self, action, **fields):
        return self.result("control", do=action, **fields)

    def step(self, n=1):
        self.control("step", n=n)
