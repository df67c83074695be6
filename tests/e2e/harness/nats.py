"""Real NATS servers with JetStream, on loopback. Their files go into the current folder."""

import base64
import functools
import json
import random
import re
import shutil
import signal
import socket
import subprocess
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from .programs import wait_for
from .transports import open_socket

PROGRAM = shutil.which("nats-server") or "/usr/sbin/nats-server"


@functools.cache
def version():
    text = subprocess.run([PROGRAM, "--version"], capture_output=True, text=True).stdout
    return tuple(map(int, re.findall(r"\d+", text)[:3]))


def anyone_but_to(*subjects):
    """A configuration. Clients give no name, and are taken for its one user."""
    denied = json.dumps(["nothing", *subjects])
    user = f"{{user: anyone, password: none, permissions: {{publish: {{deny: {denied}}}}}}}"
    return f"authorization {{users: [{user}]}}\nno_auth_user: anyone"


OPEN = anyone_but_to()


# Abstract Unix sockets, each named after a port, so that no other test picks that one.
CLAIMS = []


def free_port():
    """Below those that the kernel gives out, so that it stays free while its server is down."""
    while True:
        port = random.SystemRandom().randrange(10000, 32000)
        claim = socket.socket(socket.AF_UNIX)
        try:
            claim.bind(f"\0orrery-test-port-{port}")
            with socket.socket() as probe:
                probe.bind(("127.0.0.1", port))
        except OSError:
            claim.close()
            continue
        CLAIMS.append(claim)
        return port


class NatsServer:
    def __init__(self, name):
        self.name = name
        self.port, self.route_port, self.monitor_port = free_port(), free_port(), free_port()
        self.process = None

    def configure(self, peers, more, max_bytes):
        routes = ", ".join(f"nats://127.0.0.1:{peer.route_port}" for peer in peers)
        cluster = f"cluster {{name: test, listen: 127.0.0.1:{self.route_port}, routes: [{routes}]}}"
        lines = [
            f"server_name: {self.name}",
            f"listen: 127.0.0.1:{self.port}",
            f"http: 127.0.0.1:{self.monitor_port}",
            f"jetstream {{store_dir: {self.name}, max_file_store: {max_bytes}}}",
            cluster if peers else "",
            more,
        ]
        Path(f"{self.name}.conf").write_text("\n".join(lines) + "\n")

    def start(self):
        files = "--config", f"{self.name}.conf", "--log", f"{self.name}.log"
        self.process = subprocess.Popen([PROGRAM, *files])

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def restart(self):
        self.kill()
        self.start()
        wait_for(self.is_ready)

    def reload(self):
        """Returns once its changed configuration is in force."""
        log = Path(f"{self.name}.log")
        count = log.read_text().count("Reloaded server configuration")
        self.process.send_signal(signal.SIGHUP)
        wait_for(lambda: log.read_text().count("Reloaded server configuration") > count)

    def page(self, path):
        url = f"http://127.0.0.1:{self.monitor_port}{path}"
        try:
            with build_opener(ProxyHandler({})).open(url, timeout=5) as reply:
                return json.load(reply)
        except OSError:
            return None

    def is_ready(self):
        assert self.process.poll() is None, Path(f"{self.name}.log").read_text()
        return self.page("/healthz") == {"status": "ok"}

    def streams(self):
        accounts = self.page("/jsz?streams=true").get("account_details", [])
        return [stream for account in accounts for stream in account.get("stream_detail", [])]


class Nats:
    def __init__(self, count, **options):
        self.servers = [NatsServer(f"nats{number}") for number in range(count)]
        self.configure(**options)

    def reconfigure(self, config):
        self.configure(config)
        for server in self.servers:
            server.reload()

    def forbid(self, *subjects):
        """Lets no one publish to these. It must have started with the configuration OPEN."""
        self.reconfigure(anyone_but_to(*subjects))

    def configure(self, config="", max_bytes=4 << 30):
        for server in self.servers:
            peers = [peer for peer in self.servers if peer is not server]
            server.configure(peers, config, max_bytes)

    @property
    def url(self):
        return ",".join(f"nats://127.0.0.1:{server.port}" for server in self.servers)

    @property
    def is_old_cluster(self):
        return len(self.servers) > 1 and version() < (2, 10)

    def start(self):
        for server in self.servers:
            server.start()
        wait_for(lambda: all(server.is_ready() for server in self.servers))
        return self

    def kill(self):
        for server in self.servers:
            server.kill()

    def publish(self, subject, body):
        """Returns once the server has taken it."""
        opening = f'CONNECT {{"verbose":false}}\r\nPUB {subject} {len(body)}\r\n'
        with open_socket(self.servers[0].port) as link, link.makefile("rb") as answers:
            link.sendall(opening.encode() + body + b"\r\nPING\r\n")
            assert b"PONG\r\n" in answers

    def request(self, subject, headers, body):
        """The answer, which is JSON."""
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        head = f"NATS/1.0\r\n{lines}\r\n".encode()
        opening = 'CONNECT {"headers":true,"verbose":false}\r\nSUB reply 1\r\n'
        opening += f"HPUB {subject} reply {len(head)} {len(head) + len(body)}\r\n"
        with open_socket(self.servers[0].port) as link, link.makefile("rb") as answers:
            link.sendall(opening.encode() + head + body + b"\r\n")
            return next(json.loads(line) for line in answers if line.startswith(b"{"))

    def store(self, subject, headers, body):
        """Publishes to a stream, and returns the message's sequence."""
        return self.request(subject, headers, body)["seq"]

    def ask(self, path, **arguments):
        """A call of JetStream's API, such as STREAM.INFO.orrery_notes."""
        body = json.dumps(arguments).encode() if arguments else b""
        answer = self.request(f"$JS.API.{path}", {}, body)
        assert "error" not in answer, answer
        return answer

    def subjects(self, stream):
        """How many messages each has."""
        return self.ask(f"STREAM.INFO.{stream}", subjects_filter=">")["state"].get("subjects", {})

    def is_unloaded(self, world):
        """Whether its node has given it up, which the log says too early. It takes one stream."""
        subject = f"orrery.journal.0.{world}"
        last = self.ask("STREAM.MSG.GET.orrery_journal_0", last_by_subj=subject)["message"]
        return re.search(rb"Orrery-Mark: \d+ \d+ \d+ 2 ", base64.b64decode(last["hdrs"]))

    def leader_of(self, name):
        (stream,) = (stream for stream in self.servers[0].streams() if stream["name"] == name)
        return next(one for one in self.servers if one.name == stream["cluster"]["leader"])

    def journal_bytes(self):
        streams = self.servers[0].streams()
        return sum(stream["state"]["bytes"] for stream in streams if "journal" in stream["name"])
