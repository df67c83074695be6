"""Nodes that share one NATS, and a way in that follows their redirects."""

import base64
import random
import signal
import time
from contextlib import suppress
from urllib.parse import urlsplit

from . import ADMIN_TOKEN, TIMEOUT_S
from .programs import Server, freeze, wait_for

LEASES = "orrery_leases"


class Cluster:
    def __init__(self, nats, *arguments):
        self.nats = nats
        self.arguments = arguments
        self.started = []
        self.frozen = []

    @property
    def nodes(self):
        """Those that answer."""
        running = [node for node in self.started if node.process.poll() is None]
        return [node for node in running if node.port and node not in self.frozen]

    def add(self, *flags, **options):
        """Returns once it is ready."""
        where = "--cluster", self.nats.url, "--listen", "127.0.0.1:0"
        risks = ["--allow-old-nats"] if self.nats.is_old_cluster else []
        node = Server("serve", *self.arguments, *where, *risks, *flags, **options)
        self.started.append(node)
        node.wait_until_ready()
        wait_for(lambda: node.get("/readyz") == 200)
        return node

    def stop(self):
        try:
            for node in self.nodes:
                node.stop()
        finally:
            for node in self.started:
                node.process.kill()

    def kill(self, node):
        node.kill()
        self.end_lease(node)

    def end_lease(self, node):
        """Removes a dead node's lease, as NATS does when it runs out."""
        for subject in self.nats.subjects(LEASES):
            lease = self.nats.ask(f"STREAM.MSG.GET.{LEASES}", last_by_subj=subject)["message"]
            if urlsplit(base64.b64decode(lease["data"])).port == node.port:
                self.nats.ask(f"STREAM.MSG.DELETE.{LEASES}", seq=lease["seq"])

    def freeze(self, node):
        self.frozen.append(node)
        freeze(node.process)

    def thaw(self, node):
        node.process.send_signal(signal.SIGCONT)
        self.frozen.remove(node)

    def worlds(self, via=None):
        """The node of each, as the news has it."""
        admin = self.admin(via)
        listed = admin.control("worlds")
        admin.link.close()
        return {world["world"]: self.node_at(world["node"]) for world in listed}

    def node_at(self, url):
        """None if that one is down."""
        return next((node for node in self.nodes if node.port == urlsplit(url).port), None)

    def try_entering(self, node, transport, hello):
        """A client that was welcomed, or None if it should try again."""
        ticket = {}
        for _ in range(8):
            client = node.connect(transport)
            client.send({"t": "hello", "v": 1, **hello, **ticket})
            answer = client.receive()
            if answer["t"] == "welcome":
                client.node = node
                return client.use_welcome(answer, hello.get("encoding", "plain"))
            client.link.close()
            if answer["t"] == "error" and answer["code"] != "shutting_down":
                raise Refusal(answer)
            node = answer["t"] == "redirect" and self.node_at(answer["url"])
            if not node:
                return None
            ticket = {"ticket": answer["ticket"]} if "ticket" in answer else {}
        raise AssertionError("it was sent round in circles")

    def greet(self, via=None, transport="tcp", **hello):
        deadline = time.monotonic() + TIMEOUT_S
        while time.monotonic() < deadline:
            nodes = [via] if via else self.nodes
            with suppress(ConnectionError):
                if client := nodes and self.try_entering(random.choice(nodes), transport, hello):
                    return client
            time.sleep(0.05)
        raise AssertionError(f"no node took {hello}")

    def join(self, via=None, **hello):
        """Tries again if the node loses the world between the welcome and the snapshot."""
        for _ in range(3):
            client = self.greet(via, **hello)
            client.until(lambda: client.tick is not None or client.all_of("error"))
            if client.tick is not None or client.received[-1]["code"] != "shutting_down":
                break
        assert client.tick is not None, client.received[-1]
        return client

    def admin(self, via=None, **hello):
        return self.join(via, token=ADMIN_TOKEN, **hello)


class Refusal(Exception):
    def __init__(self, error):
        super().__init__(error["message"])
        self.code = error["code"]
