"""Where a server is."""

from typing import NamedTuple
from urllib.parse import urlsplit

from .errors import OrreryError

_DEFAULT_PORTS = {"tcp": 7777, "tls": 7777, "ws": 80, "wss": 443}


class Address(NamedTuple):
    host: str
    port: int
    path: str | None  # of a WebSocket
    is_tls: bool

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def parse_url(url: str) -> Address:
    try:
        parts = urlsplit(url)
        host, port = parts.hostname, parts.port or _DEFAULT_PORTS[parts.scheme]
    except (KeyError, ValueError):
        host = None
    if not host or parts.scheme not in _DEFAULT_PORTS:
        raise OrreryError(
            "bad_args",
            f"{url!r} is not a URL: write tcp://HOST:PORT or ws://HOST:PORT/ws, "
            "or for TLS tls:// or wss://",
        )
    path = parts.path or "/"
    path += "ws" if path.endswith("/") else ""
    path += f"?{parts.query}" if parts.query else ""
    is_websocket = parts.scheme in ("ws", "wss")
    return Address(host, port, path if is_websocket else None, parts.scheme in ("tls", "wss"))
