"""Binds liborrery-client with ctypes alone, and checks it against servers of swarm and duel."""

import ctypes
import json
import sys
from ctypes import c_char_p, c_int32, c_uint32, c_uint64, c_void_p

import msgpack

LIBRARY, TOKEN, URL, DUEL_URL = sys.argv[1:]
SIGNATURES = {
    "connect": (c_void_p, c_char_p),
    "disconnect": (None, c_void_p),
    "poll": (c_int32, c_void_p, c_int32),
    "error_code": (c_char_p, c_void_p),
    "error_message": (c_char_p, c_void_p),
    "send": (c_uint64, c_void_p, c_char_p, c_char_p, c_uint32),
    "query": (c_uint64, c_void_p, c_char_p),
    "edit": (c_uint64, c_void_p, c_char_p, c_uint32),
    "control": (c_uint64, c_void_p, c_char_p, c_char_p, c_uint32),
    "send_input": (c_uint64, c_void_p, c_char_p, c_uint32),
    "set_input": (c_int32, c_void_p, c_char_p, c_uint32),
    "ready": (c_int32, c_void_p),
    "set_token": (None, c_void_p, c_char_p),
    "next_notice": (c_void_p, c_void_p, c_void_p),
    "status": (c_void_p, c_void_p, c_void_p),
    "schema": (c_void_p, c_void_p, c_void_p),
    "get": (c_void_p, c_void_p, c_uint64, c_char_p, c_void_p),
    "read": (c_int32, c_void_p, c_char_p, c_void_p, c_void_p, c_uint32, c_uint32),
}

library = ctypes.CDLL(LIBRARY)
calls = {name: getattr(library, f"orr_flat_{name}") for name in SIGNATURES}
for name, (result, *parameters) in SIGNATURES.items():
    calls[name].restype, calls[name].argtypes = result, parameters


class Flat:
    def __init__(self, **options):
        self.handle = calls["connect"](json.dumps({"url": URL, **options}).encode())
        self.is_binary = options.get("format") == "msgpack"
        self.notices = []

    def __getattr__(self, name):
        return lambda *arguments: calls[name](self.handle, *arguments)

    def value(self, value):
        data = msgpack.packb(value) if self.is_binary else json.dumps(value).encode()
        return data, len(data)

    def take(self, name, *arguments):
        size = c_uint32()
        address = calls[name](self.handle, *arguments, ctypes.byref(size))
        read = msgpack.unpackb if self.is_binary else json.loads
        return address and read(ctypes.string_at(address, size.value))

    def ack(self, seq):
        assert seq, self.error_message()
        while True:
            while notice := self.take("next_notice"):
                self.notices.append(notice)
                if notice.get("seq") == seq:
                    return notice
            assert self.poll(100), self.error_message()


class Position(ctypes.Structure):
    _fields_ = ("x", ctypes.c_float), ("y", ctypes.c_float)


def check_a_player():
    player = Flat(interpolate=[{"component": "Position", "jump": 50}])
    assert "error" not in player.ack(player.send(b"steer", *player.value({"x": 1})))
    assert [notice["t"] for notice in player.notices] == ["snapshot", "join", "ack"]
    assert player.ack(player.send(b"fly", None, 0))["error"]["code"] == "unknown_command"
    assert not player.send(b"steer", b"{x", 2) and player.error_code() == b"bad_args"
    assert not player.send_input(None, 0) and b"no input" in player.error_message()
    assert "steer" in player.take("schema")["commands"]

    count = player.read(b"Position", None, None, 0, 0)
    ids, positions = (c_uint64 * count)(), (Position * count)()
    assert player.read(b"Position", ids, positions, ctypes.sizeof(Position), count) == count > 0
    for entity, position in zip(ids, positions):
        assert player.take("get", entity, b"Position") == {"x": position.x, "y": position.y}
    owners = [player.take("get", entity, b"Owner") for entity in ids]
    assert {"client": player.take("status")["id"]} in owners

    assert player.read(b"Position", ids, positions, 4, count) == -1
    assert player.read(b"Name", ids, positions, 16, count) == -1
    assert player.read(b"Positon", None, None, 0, 0) == -1
    assert b'did you mean "Position"' in player.error_message()
    player.disconnect()


def check_an_admin_on_msgpack():
    admin = Flat(token=TOKEN, format="msgpack", changes=True)
    admin.ack(admin.control(b"pause", None, 0))
    values = {"wide": 2**64 - 1, "raw": b"\0\xff"}
    operations = [
        ["define", "Box", {"wide": "u64", "raw": "bytes"}],
        ["spawn", "$a", {"Box": values, "ChildOf": [[1, {}]]}],
    ]
    box = admin.ack(admin.edit(*admin.value(operations)))["result"]["$a"]
    assert admin.take("get", box, b"Box") == values
    assert admin.take("get", box, b"ChildOf") == [[1, {}]]
    assert admin.ack(admin.query(b"Box"))["result"][0][0] == box
    admin.notices.clear()
    admin.ack(admin.edit(*admin.value([["set", box, "Box", {"wide": 1}]])))
    admin.ack(admin.edit(*admin.value([["destroy", box]])))
    assert [notice for notice in admin.notices if notice["t"] != "ack"] == [
        {"t": "change", "id": box, "component": "Box"},
        {"t": "gone", "id": box, "left": False},
    ]
    admin.disconnect()


def check_a_match():
    player = Flat(url=DUEL_URL, match={"size": 1, "ticks": 5})
    while player.take("status")["phase"] != "connected":
        assert player.poll(100)
    assert player.send_input(*player.value({"push": 0.1})) == 1
    assert player.set_input(*player.value({"push": 0.1})) and player.set_input(None, 0)
    while not player.take("status")["has_finished"]:
        assert player.ready() and player.poll(100)
    *_, last = iter(lambda: player.take("next_notice"), None)
    assert last == {"t": "finished", "result": {"players": 1}}
    assert player.take("status")["applied_input"] >= 1
    player.disconnect()


def check_refusals():
    for options, naming in [
        ({"wrold": "main"}, b"wrold"),
        ({"format": "xml"}, b"json or msgpack"),
        ({"interpolate": ["Position"]}, b"interpolate"),
        ({"world": "main", "match": {}}, b"not both"),
        ({"world": "nowhere"}, b"nowhere"),
    ]:
        flat = Flat(**options)
        while flat.poll(100):
            pass
        flat.set_token(b"of no use now")
        assert naming in flat.error_message(), flat.error_message()
        assert not flat.query(b"") and not flat.ready() and not flat.take("schema")
        assert flat.take("status")["phase"] == "ended"
        flat.disconnect()


check_a_player()
check_an_admin_on_msgpack()
check_a_match()
check_refusals()
