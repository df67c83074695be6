"""The engine's shared library, as server/local/include/local/local.h declares it.

Nothing that leaves this package points into the engine's memory, and a handle is freed only once
nothing refers to it. The library itself refuses a world that is closed or in use.
"""

import ctypes
import functools
import os
from collections.abc import Mapping, Sequence
from ctypes import POINTER, c_bool, c_char, c_char_p, c_int, c_size_t, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any, NoReturn

import msgpack

from ..errors import OrreryError
from ..wire import as_builtin

LIBRARY_NAME = "liborrery-sim.so"
MAX_THREADS = 64


class Error(ctypes.Structure):
    _fields_ = [("code", c_int), ("message", c_char * 384)]

    def exception(self, prefix: str = "") -> OrreryError:
        code = library().orr_status_name(self.code).decode()
        return OrreryError(code, prefix + self.message.decode(errors="replace"))


class Buffer(ctypes.Structure):
    _fields_ = [("data", c_void_p), ("size", c_size_t), ("capacity", c_size_t), ("failed", c_bool)]


class Reply(ctypes.Structure):
    _fields_ = [("value", Buffer), ("rows", Buffer), ("error", Error)]


class Worlds(ctypes.Structure):
    _fields_ = [
        ("worlds", POINTER(c_void_p)),
        ("threads", c_void_p),
        ("world_count", c_uint32),
        ("failed_world", c_uint32),
        ("error", Error),
    ]

    def exception(self) -> OrreryError:
        prefix = f"world {self.failed_world}: " if self.world_count > 1 else ""
        exception: OrreryError = self.error.exception(prefix)
        return exception


class AgentStep(ctypes.Structure):
    _fields_ = [
        ("batch", Worlds),
        ("agent_count", c_uint32),
        ("action_size", c_uint32),
        ("observation_size", c_uint32),
        ("is_over", c_void_p),
        ("seeds", c_void_p),
        ("actions", c_void_p),
        ("observations", c_void_p),
        ("rewards", c_void_p),
        ("terminated", c_void_p),
        ("truncated", c_void_p),
    ]


_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "orr_status_name": (c_char_p, c_int),
    "orr_create_threads": (c_void_p, c_uint32, POINTER(Error)),
    "orr_destroy_threads": (None, c_void_p),
    "orr_create_local": (c_void_p,),
    "orr_destroy_local": (None, c_void_p),
    "orr_ask_local": (c_bool, c_void_p, c_void_p, c_char_p, c_size_t, POINTER(Reply)),
    "orr_free_local_reply": (None, POINTER(Reply)),
    "orr_step_locals": (c_bool, POINTER(Worlds), POINTER(c_uint64)),
    "orr_step_agents": (c_bool, POINTER(AgentStep)),
}


def _find_library() -> Path:
    if chosen := os.environ.get("ORRERY_SIM_LIBRARY"):
        return Path(chosen).resolve()
    here = Path(__file__).resolve().parent
    for folder in here, here / "../../../../../build/lib":  # installed, or in a checkout
        if (folder / LIBRARY_NAME).exists():
            return folder / LIBRARY_NAME
    note = here / "not_built.txt"
    reason = note.read_text() if note.exists() else "in a checkout, run ./dev build"
    raise ImportError(f"orrery.Sim needs the engine, {LIBRARY_NAME}: {reason}")


@functools.cache
def library() -> ctypes.CDLL:
    path = _find_library()
    try:
        loaded = ctypes.CDLL(str(path), ctypes.RTLD_GLOBAL)  # A game in C links against it.
        for name, (result, *arguments) in _SIGNATURES.items():
            function = getattr(loaded, name)
            function.restype, function.argtypes = result, arguments
    except (OSError, AttributeError) as error:
        raise ImportError(f"orrery.Sim cannot load its engine: {error}") from None
    return loaded


class _Owner:
    """Frees what it points to when it is collected, so it must have no copy."""

    pointer: int | None = None

    def __reduce__(self) -> NoReturn:
        raise TypeError("a world cannot be pickled or copied like this: use fork, or save and load")


def _pack(request: Mapping[str, Any]) -> bytes:
    try:
        data: bytes = msgpack.packb(request, default=as_builtin)
        return data
    except (TypeError, ValueError, OverflowError) as error:
        raise OrreryError("bad_args", f"{_path_of_fault(request)}: {error}") from None


def _path_of_fault(value: Any, depth: int = 0) -> str:
    """Where in a request the value is that cannot be packed, such as `args.x`."""
    if depth < 16 and isinstance(value, (Mapping, list, tuple)):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            try:
                msgpack.packb(item, default=as_builtin)
            except (TypeError, ValueError, OverflowError):
                step = f"[{key}]" if isinstance(key, int) else f".{key}" if depth else str(key)
                return step + _path_of_fault(item, depth + 1)
    return ""


class Handle(_Owner):
    def __init__(self) -> None:
        self._library = library()
        self.pointer = self._library.orr_create_local()
        self._process = os.getpid()
        if not self.pointer:
            raise MemoryError

    def __del__(self, getpid: Any = os.getpid) -> None:
        pointer, self.pointer = self.pointer, None
        if pointer and self._process == getpid():  # A child must not end its parent's recording.
            self._library.orr_destroy_local(pointer)

    def ask(self, request: Mapping[str, Any], source: "Handle | None" = None) -> Any:
        return self.ask_for_rows(request, source)[0]

    def ask_for_rows(
        self, request: Mapping[str, Any], source: "Handle | None" = None
    ) -> tuple[Any, bytearray]:
        data = _pack(request)
        reply = Reply()
        try:
            other = source and source.pointer
            if not self._library.orr_ask_local(self.pointer, other, data, len(data), reply):
                raise reply.error.exception()
            packed = _copy(reply.value)
            value = msgpack.unpackb(packed, strict_map_key=False) if packed else None
            return value, _copy(reply.rows)
        finally:
            self._library.orr_free_local_reply(reply)


def _copy(buffer: Buffer) -> bytearray:
    copy = bytearray(buffer.size)
    if copy:
        ctypes.memmove(ctypes.byref(c_char.from_buffer(copy)), buffer.data, buffer.size)
    return copy


class Threads(_Owner):
    """0 is one for each core. A forked process has none of them, so it starts its own."""

    def __init__(self, count: int) -> None:
        self._library = library()
        self._count = count
        self._process = 0

    def __del__(self, getpid: Any = os.getpid) -> None:
        pointer, self.pointer = self.pointer, None
        if pointer and self._process == getpid():
            self._library.orr_destroy_threads(pointer)

    def current(self) -> int | None:
        if self._count != 1 and self._process != os.getpid():
            error = Error()
            self.pointer = self._library.orr_create_threads(self._count, error)
            if not self.pointer:
                raise error.exception()
            self._process = os.getpid()
        return self.pointer


def pointers_to(handles: Sequence[Handle]) -> "ctypes.Array[c_void_p]":
    """The caller keeps the handles for as long as it uses this."""
    return (c_void_p * len(handles))(*[handle.pointer for handle in handles])


def step(worlds: "ctypes.Array[c_void_p]", threads: int | None, ticks: int) -> None:
    """Between two calls of the library, Python runs its signal handlers."""
    count = len(worlds)
    batch = Worlds(worlds, threads, count)
    ticks_left = (c_uint64 * count)(*[ticks] * count)
    step_locals = library().orr_step_locals
    while step_locals(batch, ticks_left):
        if not any(ticks_left):
            return
    raise batch.exception()
