"""Arguments from the caller, checked so that an error names the one that is wrong."""

import numbers
import operator
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

Params = Mapping[str, bool | int | float | str]

MAX_SEED = 2**64 - 1
MAX_TICKS = 2**62


def wrong_type(name: str, wanted: str, value: object) -> TypeError:
    return TypeError(f"{name} must be {wanted}, not {type(value).__name__}")


def integer(name: str, value: Any, low: int, high: int) -> int:
    if isinstance(value, (bool, np.bool_)):
        raise wrong_type(name, "an integer", value)
    try:
        number = operator.index(value)
    except TypeError:
        raise wrong_type(name, "an integer", value) from None
    if not low <= number <= high:
        raise ValueError(f"{name} must be from {low} to {high}, not {number}")
    return number


def optional_integer(name: str, value: Any, low: int, high: int) -> int | None:
    return None if value is None else integer(name, value, low, high)


def number(name: str, value: Any, low: float, high: float) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise wrong_type(name, "a number", value)
    if not low <= float(value) <= high:
        raise ValueError(f"{name} must be from {low} to {high}, not {value}")
    return float(value)


def text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise wrong_type(name, "a string", value)
    if "\0" in value:
        raise ValueError(f"{name} has a NUL in it: {value!r}")
    return str(value)


def optional_text(name: str, value: object) -> str | None:
    return None if value is None else text(name, value)


def path(name: str, value: object) -> str:
    if not isinstance(value, (str, os.PathLike)):
        raise wrong_type(name, "a path", value)
    return text(name, os.fspath(value))


def mapping(name: str, value: object) -> Mapping[str, Any]:
    if value is not None and not isinstance(value, Mapping):
        raise wrong_type(name, "a mapping", value)
    return value or {}


def _param_text(name: str, value: object) -> str:
    if isinstance(value, (bool, np.bool_)):
        return "true" if value else "false"
    if isinstance(value, numbers.Integral):
        return str(int(value))
    if isinstance(value, numbers.Real):
        return repr(float(value)).removesuffix(".0")
    if isinstance(value, (str, os.PathLike)):
        return path(name, value)
    raise wrong_type(name, "a number, a bool or a string", value)


def params(given: object) -> dict[str, str]:
    """Each value as `--set` would have it."""
    return {
        text("a parameter's name", name): _param_text(f"the parameter {name}", value)
        for name, value in mapping("params", given).items()
    }
