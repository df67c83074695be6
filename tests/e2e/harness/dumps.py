"""Reads a dump, and works out from it what a client should hold."""

import base64
import json
import struct


def narrow(value, kind="f32"):
    return struct.unpack("f", struct.pack("f", value))[0] if kind == "f32" else float(value)


class Stepped:
    """Equal to the nearest multiple of `step`, or to either of them where two are as near."""

    def __init__(self, exact, step, kind):
        nearest = {round(exact / step + nudge) for nudge in (-1e-9, 1e-9)}
        self.allowed = [narrow(k * step, kind) for k in nearest]

    def __eq__(self, value):
        return value in self.allowed

    def __repr__(self):
        return " or ".join(map(repr, self.allowed))


def read_value(value, kind, step):
    if kind.endswith("]"):
        return [read_value(item, kind[: kind.index("[")], step) for item in value]
    if kind in ("f32", "f64"):
        return Stepped(narrow(value, kind), step, kind) if step else narrow(value, kind)
    if kind == "bytes":
        return base64.b64decode(value, validate=True)
    if kind in ("i64", "u64"):
        return int(value)
    return value


class Dump:
    def __init__(self, text):
        self.header, *self.lines = map(json.loads, text.splitlines())
        self.tick = self.header["tick"]
        self.declared = self.header["schema"]["components"]

    def read_component(self, name, value, stepped):
        options = self.declared[name]["options"]
        step = options.get("step") if stepped else None

        def read_fields(fields):
            kinds = dict(self.declared[name]["fields"])
            return {key: read_value(item, kinds[key], step) for key, item in fields.items()}

        if options.get("relation"):
            return [[target, read_fields(fields)] for target, fields in value]
        return read_fields(value)

    def select(self, audiences, stepped):
        return {
            line["id"]: {
                name: self.read_component(name, value, stepped)
                for name, value in line["components"].items()
                if self.declared[name]["options"].get("replicate", "all") in audiences
            }
            for line in self.lines
            if not line.get("disabled")
        }

    def exact(self):
        return self.select({"all", "owner", "none"}, stepped=False)

    def for_admin(self):
        return self.select({"all", "owner", "none"}, stepped=True)

    def for_spectator(self):
        return self.select({"all"}, stepped=True)
