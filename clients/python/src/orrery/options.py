from collections.abc import Mapping
from typing import Any, NamedTuple

DEFAULT_URL = "tcp://127.0.0.1:7777"


class Options(NamedTuple):
    """How patient a client is, in seconds."""

    timeout: float | None = 30  # for a welcome, a first state or an ack; None has no limit
    silence_timeout: float = 15  # a connection that gives nothing this long is broken
    reconnect_timeout: float = 30  # how long to try to resume after a break


class Credentials(NamedTuple):
    """What every hello repeats."""

    token: str | None
    guest: str | None
    args: Mapping[str, Any] | None
