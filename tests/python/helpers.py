"""Servers for the package's tests: the real one behind a proxy, and a scripted one."""

import contextlib
import select
import socket
import threading

import msgpack
from harness import ADMIN_TOKEN, TIMEOUT_S

import orrery


def url(server, scheme="tcp"):
    return f"{scheme}://127.0.0.1:{server.port}"


def admin_of(server, **options):
    return orrery.connect_admin(url(server), token=ADMIN_TOKEN, **options)


def allow_long_goodbyes(monkeypatch):
    """A busy machine may use up the seconds that `close` waits."""
    for module in "client", "session":
        monkeypatch.setattr(f"orrery.{module}.GOODBYE_SECONDS", TIMEOUT_S)


class Listener:
    """Serves one connection at a time, on loopback."""

    def __init__(self):
        self.socket = socket.create_server(("127.0.0.1", 0))
        self.port = self.socket.getsockname()[1]
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        while True:
            with self.socket.accept()[0] as link, contextlib.suppress(OSError):
                self.serve(link)


class Proxy(Listener):
    def __init__(self, server):
        self.target = server.port
        self.drops = set()  # "requests" or "replies", until the connection ends
        self.bytes_left = None  # after which it ends
        super().__init__()

    def serve(self, client):
        with socket.create_connection(("127.0.0.1", self.target)) as server:
            try:
                while self.bytes_left != 0 and self.relay(client, server):
                    pass
            finally:
                self.drops = set()
                self.bytes_left = None

    def relay(self, client, server):
        for source in select.select([client, server], [], [], 0.005)[0]:
            data = source.recv(4096)[: self.bytes_left]
            if not data:
                return False
            if self.bytes_left:
                self.bytes_left = max(0, self.bytes_left - len(data))
            if ("requests" if source is client else "replies") not in self.drops:
                (server if source is client else client).sendall(data)
        return True


def frames(*messages):
    return b"".join(len(body).to_bytes(4) + body for body in map(msgpack.packb, messages))


class Scripted(Listener):
    """Answers each hello with the next script, and keeps what it is sent."""

    def __init__(self, *scripts):
        self.scripts = list(scripts)
        self.heard = []
        super().__init__()

    def serve(self, link):
        with link.makefile("rb") as stream:
            while header := stream.read(4):
                self.heard.append(msgpack.unpackb(stream.read(int.from_bytes(header))))
                if self.heard[-1]["t"] == "hello":
                    link.sendall(self.scripts.pop(0))
                elif self.heard[-1]["t"] == "bye":
                    return
