"""What a game declares, and whether a value fits it."""

import math
import re
import struct
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from .errors import OrreryError, malformed

_TYPE = re.compile(r"(bool|[iu](?:8|16|32|64)|f32|f64|entity|string|bytes)(?:\[(\d*)\])?")
_PYTHON_TYPES: dict[str, tuple[type, ...]] = {
    "bool": (bool,),
    "f32": (float, int),
    "f64": (float, int),
    "string": (str,),
    "bytes": (bytes,),
}
_LARGEST_F32 = 3.4028234663852886e38


def _range_of(scalar: str) -> tuple[float, float]:
    if scalar[0] == "f":
        largest = _LARGEST_F32 if scalar == "f32" else math.nextafter(math.inf, 0)
        return -largest, largest
    bits = 53 if scalar == "entity" else int(scalar[1:])
    return (-(1 << bits - 1), (1 << bits - 1) - 1) if scalar[0] == "i" else (0, (1 << bits) - 1)


def _as_f32(number: float) -> float:
    narrowed: float = struct.unpack("f", struct.pack("f", number))[0]
    return narrowed


@dataclass(frozen=True)
class Field:
    name: str
    scalar: str  # "f32" for f32, f32[3] and f32[]
    is_sequence: bool
    count: int | None  # of an array's items
    limits: Mapping[str, float]  # any of min, max, min_length and max_length

    @cached_property
    def single_types(self) -> tuple[type, ...]:
        """The types that a value may have; none for a sequence."""
        return () if self.is_sequence else _PYTHON_TYPES.get(self.scalar, (int,))

    def has_type_of(self, value: Any) -> bool:
        if type(value) is not list:
            return type(value) in self.single_types
        types = _PYTHON_TYPES.get(self.scalar, (int,))
        has_shape = self.is_sequence and self.count in (None, len(value))
        return has_shape and all(type(item) in types for item in value)

    def objection(self, value: Any) -> str | None:
        """Why the server would refuse this in an input, which holds only numbers and bools."""
        if not self.has_type_of(value):
            shape = f"[{self.count or ''}]" if self.is_sequence else ""
            return f"expected {self.scalar}{shape}, got {value!r:.40}"
        return None if self.scalar == "bool" else self._range_objection(value)

    def _range_objection(self, value: Any) -> str | None:
        lowest, highest = _range_of(self.scalar)
        least = max(self.limits.get("min", lowest), lowest)
        most = min(self.limits.get("max", highest), highest)
        for number in value if self.is_sequence else [value]:
            is_inside = least <= number <= most
            if not is_inside and self.scalar == "f32" and lowest <= number <= highest:
                is_inside = _as_f32(least) <= _as_f32(number) <= _as_f32(most)
            if not is_inside:
                return f"{number} is not from {least} to {most}"
        return None


Fields = Mapping[str, Field]


def _read_fields(declaration: Mapping[str, Any], key: str) -> Fields:
    fields = {}
    for name, text in declaration[key]:
        parts = _TYPE.fullmatch(text)
        if not parts:
            raise malformed(f"a schema with the unknown type {text!r:.40}")
        count = int(parts[2]) if parts[2] else None
        limits = declaration.get("limits", {}).get(name, {})
        fields[name] = Field(name, parts[1], parts[2] is not None, count, limits)
    return fields


class Schema:
    """The fields of each component, command and event, by name, and those of the input."""

    def __init__(self, declared: Mapping[str, Any]) -> None:
        def section(name: str, key: str) -> Mapping[str, Fields]:
            return {one: _read_fields(item, key) for one, item in declared.get(name, {}).items()}

        self.declared = declared  # as the server sent it
        self.components = section("components", "fields")
        self.commands = section("commands", "args")
        self.events = section("events", "args")
        self.input = _read_fields(declared["input"], "fields") if "input" in declared else None
        self.relations = frozenset(
            name
            for name in self.components
            if declared["components"][name].get("options", {}).get("relation")
        )

    def check_input(self, values: Mapping[str, Any]) -> None:
        if self.input is None:
            raise OrreryError("bad_args", "this game has no input stream: send commands")
        for name, value in values.items():
            if name not in self.input:
                known = ", ".join(self.input)
                raise OrreryError("bad_args", f"the input has no field {name!r}, only {known}")
            if objection := self.input[name].objection(value):
                raise OrreryError("bad_args", f"input.{name}: {objection}")
