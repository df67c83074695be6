from typing import Any


class OrreryError(Exception):
    """`code` is one of the protocol's, or unreachable, timeout, redirected or closed."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return f"{self.message} ({self.code})"


def read_error(keys: dict[str, Any]) -> OrreryError:
    return OrreryError(str(keys["code"]), str(keys["message"]))


def malformed(what: str) -> OrreryError:
    return OrreryError("bad_message", f"the server sent {what}")
