"""A seat on a server that outlasts connections: resuming, and following redirects."""

import random
import time

from .errors import OrreryError, malformed, read_error
from .link import Link, parse_url
from .options import Credentials, Options
from .requests import Pending, Request, Waiter
from .wire import Message, pack, unpack

_FIRST_DELAY = 0.05
_LONGEST_DELAY = 2.0
_MAX_REDIRECTS = 8  # with no state between them
_PASSING_FAULTS = ("unreachable", "too_slow", "shutting_down")


class Session:
    def __init__(self, url: str, wish: Message, credentials: Credentials, options: Options) -> None:
        """`wish` has a hello's `world` or `match`."""
        self.pending = Pending()
        self.is_open = False  # this connection has been welcomed
        self.is_resumed = False
        self.may_resume = True
        self.ending: OrreryError | None = None
        self._address = parse_url(url)
        self._wish = wish
        self._credentials = credentials
        self._options = options
        self._link: Link | None = None
        self._secret: str | None = None
        self._redirect_count = 0
        self._retry_at = 0.0
        self._give_up_at: float | None = None
        self._delay = _FIRST_DELAY
        self._quiet_since = 0.0
        self._has_pinged = False

    def request(self, message: Message, wait: Waiter) -> Request:
        if self.ending:
            raise self.ending
        request = self.pending.add(message, wait)
        self._send_pending()
        return request

    def post(self, data: bytes) -> bool:
        """For a message that has no ack and is not sent again. Says whether it went."""
        if self.ending:
            raise self.ending
        if self._link and self.is_open:
            self._link.send(data)
        return self.is_open

    def receive(self, timeout: float) -> Message | None:
        """Does one thing, in about `timeout` at most. Raises once the session is over."""
        if self.ending:
            raise self.ending
        try:
            return self._read(self._link, timeout) if self._link else self._dial(timeout)
        except OrreryError as error:
            self._recover(error)
            return None

    def end(self, error: OrreryError) -> None:
        self._hang_up()
        self.ending = error
        self.pending.abandon(error)

    def _hang_up(self) -> None:
        if self._link:
            self._link.close()
        self._link = None
        self.is_open = False
        self.pending.rewind()

    def _send_pending(self) -> None:
        if self.is_open:
            for data in self.pending.take_unsent():
                self.post(data)

    def _dial(self, timeout: float) -> Message | None:
        time.sleep(max(0, min(timeout, self._retry_at - time.monotonic())))
        if time.monotonic() >= self._retry_at:
            keys = self._wish | self._credentials._asdict()
            hello = pack({"t": "hello", "v": 1, "resume": self._secret, **keys})
            self._link = Link(self._address, self._options.silence_timeout)
            self._link.send(hello)
            self._note_life()
        return None

    def _note_life(self) -> None:
        self._quiet_since = time.monotonic()
        self._has_pinged = False

    def _read(self, link: Link, timeout: float) -> Message | None:
        """Silence counts from a ping, so a program that was busy elsewhere sees no break."""
        due = self._quiet_since + self._options.silence_timeout / 2
        if link.receive(max(0, min(timeout, due - time.monotonic()))):
            self._note_life()
        elif time.monotonic() >= due:
            if self._has_pinged:
                raise OrreryError("unreachable", f"{self._address} has fallen silent")
            self._note_life()
            self._has_pinged = True
            self.post(pack({"t": "ping", "id": 0}))
        data = link.take()
        if data is None:
            return None
        message = unpack(data)
        try:
            self._handle(message)
        except (AttributeError, LookupError, TypeError) as error:
            raise malformed(f"a faulty {message['t']}: {error!r}") from None
        return message

    def _handle(self, message: Message) -> None:
        match message.get("t"):
            case "error":
                raise read_error(message)
            case "welcome":
                self._welcome(message)
            case "redirect":
                self._redirect(message)
            case "ack":
                self.pending.settle(message)
                self._send_pending()
            case "snapshot":
                self._redirect_count = 0

    def _welcome(self, welcome: Message) -> None:
        if self.is_open:
            raise malformed("a second welcome")
        self.is_open = True
        self.is_resumed = self._secret is not None
        self._secret = welcome["session"]
        self._wish = {"world": welcome["world"]}
        self._give_up_at = None
        self._delay = _FIRST_DELAY
        self._send_pending()

    def _redirect(self, redirect: Message) -> None:
        self._redirect_count += 1
        if self._redirect_count > _MAX_REDIRECTS:
            raise malformed(f"more than {_MAX_REDIRECTS} redirects in a row")
        if "url" in redirect:
            self._address = parse_url(redirect["url"])
        # One who is turned away at the door still wants what it asked for.
        if "world" in redirect or self.is_open:
            self._wish = {"world": redirect.get("world")}
        if self._secret is not None:
            self.pending.abandon(OrreryError("redirected", "a redirect came before the ack"))
        self._secret = None
        self._retry_at = 0
        self._hang_up()

    def _recover(self, error: OrreryError) -> None:
        now = time.monotonic()
        patience = self._options.reconnect_timeout
        self._hang_up()
        self._give_up_at = self._give_up_at or now + patience
        if error.code not in _PASSING_FAULTS or self._secret is None or not self.may_resume:
            self.end(error)
        elif now >= self._give_up_at:
            self.end(OrreryError(error.code, f"could not resume in {patience} s: {error.message}"))
        else:
            # At random, so that clients that broke together return apart. A generator of our own
            # leaves that of a seeded experiment alone.
            self._retry_at = now + self._delay * random.Random().uniform(0.5, 1)
            self._delay = min(2 * self._delay, _LONGEST_DELAY)
