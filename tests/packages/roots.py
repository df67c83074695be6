"""Folders that hold a whole Debian system, and servers that run inside them."""

import os
import re
import signal
import subprocess
from pathlib import Path

from harness.programs import Server

RELEASE = "bookworm"

# On a busy machine, a client in Python falls far behind the whole swarm.
SMALL_SWARM = "ORRERY_SET=entities=200"


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, (done.stdout + done.stderr)[-5000:]
    return done.stdout


def make_clean_root(path):
    wanted = "Origin: Debian", f"Codename: {RELEASE}"
    mirror = run("apt-get", "indextargets", "--format", "$(REPO_URI)", *wanted).split()[0]
    run("debootstrap", "--variant=minbase", RELEASE, path, mirror)


def inside(root, user="0:0", variables=()):
    """What to put before a command to make it process 1 there, with only these variables."""
    namespaces = "unshare", "--pid", "--kill-child", f"--mount-proc={root}/proc"
    return [*namespaces, "chroot", f"--userspec={user}", root, "env", "-i", *variables]


class ContainedServer(Server):
    def __init__(self, prefix, program, *arguments):
        super().__init__(*arguments, under=prefix, program=program)

    def __enter__(self):
        return self.wait_until_ready()

    def __exit__(self, *_):
        self.process.kill()

    def signal(self, number):
        """`unshare` passes none on."""
        own = self.process.pid
        child = int(Path(f"/proc/{own}/task/{own}/children").read_text())
        assert re.search(r"^NSpid:.*\t1$", Path(f"/proc/{child}/status").read_text(), re.MULTILINE)
        os.kill(child, number)

    def stop_while(self, player):
        self.signal(signal.SIGTERM)
        assert player.fatal_error()["code"] == "shutting_down"
        self.await_exit(within_s=5)


def play(server):
    """A player of swarm, who has steered and seen it."""
    player = server.join("ws")
    player.steer(1, 0)
    start = player.entities[player.avatar]["Position"]
    return player.until(lambda: player.entities[player.avatar]["Position"] != start)
