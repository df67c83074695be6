"""One world inside this process."""

import contextlib
import enum
import hashlib
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from ..errors import OrreryError
from ..options import FilePath
from ..schema import Schema
from ..wire import pack
from . import arrays, checks, native
from .arrays import Array
from .checks import MAX_SEED, MAX_TICKS, Params
from .player import Player

_WORLD_ENTITY = 1


def _input(name: object, path: object) -> str:
    text = checks.text("an input's name", name)
    if "=" in text:
        raise ValueError(f"an input's name has no '=', and so cannot be {text!r}")
    return f"{text}={checks.path(f'the input {text!r}', path)}"


def _settings(
    errors: str, max_entities: int | None, inputs: object, interpret: bool
) -> dict[str, Any]:
    if errors not in ("raise", "log"):
        raise ValueError(f"errors must be 'raise' or 'log', not {errors!r}")
    limit = checks.optional_integer("max_entities", max_entities, 1, 2**27)
    files = [_input(*pair) for pair in checks.mapping("inputs", inputs).items()]
    switches = {"logs_errors": errors == "log", "interprets": bool(interpret)}
    return {**switches, "max_entities": limit, "inputs": files}


def _start(seed: int | None, params: Params | None) -> dict[str, Any]:
    checked = checks.optional_integer("seed", seed, 0, MAX_SEED)
    return {"seed": checked, "params": checks.params(params)}


def _credentials(guest: str | None, sub: str | None, claims: Any) -> dict[str, bytes]:
    """An identity is what a server would make of it, so that a server knows the player again."""
    if sub is None and claims is not None:
        raise ValueError("claims need a sub")
    if sub is None:
        secret = checks.optional_text("guest", guest)
        return {"identity": hashlib.sha256(secret.encode()).digest()} if secret else {}
    if guest is not None:
        raise ValueError("give guest or sub, and not both")
    digest = hashlib.sha512(checks.text("sub", sub).encode()).digest()
    packed = pack({**checks.mapping("claims", claims), "sub": sub})
    return {"identity": digest[:32], "claims": packed}


class Sim:
    """A world of a game: a built-in's name, a .lua file, a folder with game.lua, or a .so.

    Every array that it returns is a copy.
    """

    _handle: native.Handle

    def __init__(
        self,
        game: FilePath,
        seed: int = 1,
        params: Params | None = None,
        *,
        rate: float = 30,
        inputs: Mapping[str, FilePath] | None = None,
        max_entities: int | None = None,
        errors: str = "raise",
        interpret: bool = False,
    ) -> None:
        request = {"do": "open", "game": checks.path("game", game), **_start(seed, params)}
        rate = checks.number("rate", rate, 0.01, 10000)
        self._open({**request, "rate": rate, **_settings(errors, max_entities, inputs, interpret)})

    def _open(self, request: Mapping[str, Any], source: "Sim | None" = None) -> Self:
        handle = native.Handle()
        handle.ask(request, source._handle if source else None)
        self._handle = handle
        return self

    @classmethod
    def load(
        cls,
        path: FilePath,
        game: FilePath | None = None,
        *,
        tick: int | None = None,
        world: str | None = None,
        keep_players: bool = True,
        lossy: bool = False,
        inputs: Mapping[str, FilePath] | None = None,
        max_entities: int | None = None,
        errors: str = "raise",
        interpret: bool = False,
    ) -> Self:
        """Carries on from a snapshot, a recording or a data folder, at `tick` or else its last."""
        request = {
            "do": "open",
            "from": checks.path("path", path),
            "game": None if game is None else checks.path("game", game),
            "tick": checks.optional_integer("tick", tick, 0, MAX_TICKS),
            "world": checks.optional_text("world", world),
            "keeps_players": bool(keep_players),
            "lossy": bool(lossy),
        }
        return cls.__new__(cls)._open(request | _settings(errors, max_entities, inputs, interpret))

    def fork(
        self, seed: int | None = None, params: Params | None = None, *, lossy: bool = False
    ) -> Self:
        """A copy with its players. Unless a seed or parameters differ, it goes on as this does."""
        request = {"do": "fork", "lossy": bool(lossy), **_start(seed, params)}
        return type(self).__new__(type(self))._open(request, self)

    def new(self, seed: int | None = None, params: Params | None = None) -> Self:
        """Another world at tick 0, like this one but for what is given. No file is read again."""
        return type(self).__new__(type(self))._open({"do": "open", **_start(seed, params)}, self)

    def reset(self, seed: int | None = None, params: Params | None = None) -> None:
        """Starts again at tick 0, with no players. What is not given stays as it was."""
        self._handle.ask({"do": "reset", **_start(seed, params)})

    def close(self) -> None:
        """Ends a recording, and frees the world. Closing again does nothing."""
        self._handle.ask({"do": "close"})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __copy__(self) -> Self:
        return self.fork()

    def __deepcopy__(self, memo: object) -> Self:
        return self.fork()

    def __repr__(self) -> str:
        try:
            status = self._status()
            return f"<orrery.Sim of {status['game']}, seed {status['seed']}, tick {self.tick}>"
        except OrreryError as error:
            return f"<orrery.Sim: {error.message}>"

    # Time

    def step(self, ticks: int = 1) -> None:
        """Runs this many ticks, or fewer if the world finishes."""
        count = checks.integer("ticks", ticks, 0, MAX_TICKS)
        handle = self._handle  # It must outlive the call.
        native.step(native.pointers_to([handle]), None, count)

    @property
    def tick(self) -> int:
        """The last tick that has run."""
        return int(self._handle.ask({"do": "tick"})[0])

    @property
    def finished(self) -> bool:
        return bool(self._handle.ask({"do": "tick"})[1])

    @property
    def hash(self) -> str:
        """Of the whole state, as `orrery run` prints it."""
        return f"{self._handle.ask({'do': 'hash'}):016x}"

    # What it is

    def _status(self) -> Any:
        return self._handle.ask({"do": "status"})

    @property
    def result(self) -> Any:
        """What the game has finished the world with."""
        return self._status()["result"]

    @property
    def seed(self) -> int:
        return int(self._status()["seed"])

    @property
    def rate(self) -> float:
        return float(self._status()["rate"])

    @property
    def params(self) -> dict[str, Any]:
        """Every parameter that the game declares, with its value."""
        return dict(self._status()["params"])

    @property
    def schema(self) -> Schema:
        return Schema(self._handle.ask({"do": "schema"}))

    def enum(self, name: str) -> Any:
        """An IntEnum of the members, whose numbers are what arrays and grids hold."""
        enums = {one: form for one, form in self.schema.types.items() if form.kind == "enum"}
        if checks.text("name", name) not in enums:
            raise OrreryError("bad_args", f"unknown enum {name!r}: the game has {list(enums)}")
        make: Any = enum.IntEnum
        return make(name, dict(enums[name].members))

    # Reading

    def array(self, *components: str, where: str | None = None) -> Array:
        """A row for each entity that has all the components and matches the query, by "id".

        A relation gives a row for each pair, with its "target".
        """
        names = [checks.text("a component's name", name) for name in components]
        request = {"components": list(dict.fromkeys(names))}
        table, rows = self._handle.ask_for_rows(
            {"do": "array", "query": checks.optional_text("where", where), **request}
        )
        return arrays.sorted_by_id(arrays.read_table(table, rows, ("id", "target")))

    def grid(self, name: str, field: str | None = None) -> Array:
        """One field of every cell, indexed by [y, x]. A grid's only field needs no naming."""
        return self._read_cells(name, field)[1]

    def _read_cells(self, name: str, field: str | None) -> tuple[str, Array]:
        request = {"grid": checks.text("name", name), "field": checks.optional_text("field", field)}
        found, rows = self._handle.ask_for_rows({"do": "cells", **request})
        cells = np.frombuffer(rows, arrays.dtype_of(found["layout"]))
        return found["field"], cells.reshape(found["shape"])

    def count(self, query: str) -> int:
        return int(self._handle.ask({"do": "count", "query": checks.text("query", query)}))

    def get(self, entity: int, component: str) -> Any:
        """Its fields, or a relation's pairs. None if there is no such entity, or it lacks this."""
        request = {
            "entity": checks.integer("entity", entity, 0, 2**53),
            "component": checks.text("component", component),
        }
        return self._handle.ask({"do": "get", **request})

    def singleton(self, component: str) -> Any:
        return self.get(_WORLD_ENTITY, component)

    def measurements(self, name: str | None = None, *, clear: bool = False) -> Array:
        """The rows that the game has measured since the start, load, fork or last `clear`."""
        request = {"do": "measurements", "table": checks.optional_text("name", name)}
        table, rows = self._handle.ask_for_rows({**request, "clear": bool(clear)})
        return arrays.read_table(table, rows, ("tick",))

    def watch(self, *events: str) -> None:
        """Keeps these events or signals from now on, for `events`."""
        for event in events:
            self._handle.ask({"do": "watch", "signal": checks.text("an event's name", event)})

    def events(self, name: str, *, clear: bool = False) -> Array:
        """A row for each event since `watch` or the last `clear`."""
        request = {"signal": checks.text("name", name), "clear": bool(clear)}
        table, rows = self._handle.ask_for_rows({"do": "events", **request})
        return arrays.read_table(table, rows, ("tick", "about", "to"))

    # Writing

    def edit(self, *operations: Sequence[Any]) -> dict[str, int]:
        """Applies an admin's edits as one transaction, and returns the id of each "$name"."""
        return dict(self._handle.ask({"do": "edit", "ops": operations}))

    def command(self, name: str, args: Mapping[str, Any] | None = None, /, **fields: Any) -> Any:
        """Runs one of the game's admin commands, as `Player.send` does a player's."""
        given = {**checks.mapping("args", args), **fields}
        name = checks.text("a command's name", name)
        return self._handle.ask({"do": "admin_command", "name": name, "args": given})

    def set_array(self, component: str, values: Any) -> None:
        """Sets the fields that `values` has columns for, on the entities of its column "id"."""
        schema = self.schema
        if checks.text("component", component) not in schema.components:
            self.get(0, component)  # Its error suggests a name.
        fields = schema.components.get(component, {})
        self.edit(*arrays.as_edits(component, fields, values, component in schema.relations))

    def set_grid(self, name: str, values: Any, field: str | None = None) -> None:
        """`values` is an array like that of `grid`, or one number for every cell."""
        field, old = self._read_cells(name, field)
        cells = arrays.as_cells(f"{name}.{field}", values, old).tobytes()
        self._handle.ask({"do": "set_cells", "grid": name, "field": field, "cells": cells})

    # Players

    def join(
        self,
        args: Mapping[str, Any] | None = None,
        *,
        guest: str | None = None,
        sub: str | None = None,
        claims: Mapping[str, Any] | None = None,
    ) -> Player:
        """`args` are for the game's join callback. `guest`, or a token's `sub`, is an identity."""
        request = {"do": "join", "args": checks.mapping("args", args)}
        client = self._handle.ask({**request, **_credentials(guest, sub, claims)})
        return Player(self._handle, client)

    @property
    def players(self) -> list[Player]:
        """Those who are present, by id."""
        return [Player(self._handle, client) for client in self._status()["players"]]

    # Files

    def save(self, path: FilePath) -> None:
        """Writes a snapshot, for `load` or for `orrery serve --from`."""
        self._handle.ask({"do": "save", "path": checks.path("path", path)})

    def record(self, path: FilePath) -> contextlib.AbstractContextManager[object]:
        """Records every tick from now on, until the end of a `with`, or `stop_recording`."""
        self._handle.ask({"do": "record", "path": checks.path("path", path)})
        ending = contextlib.ExitStack()
        ending.callback(self.stop_recording)
        return ending

    def stop_recording(self) -> None:
        """If a player has acted since the last step, that tick runs first."""
        self._handle.ask({"do": "stop_recording"})
