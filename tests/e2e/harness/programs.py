"""Runs the real programs, and fails on a crash or a sanitizer's report."""

import os
import re
import select
import signal
import subprocess
import tempfile
import time
import warnings
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

from . import ADMIN_TOKEN, TIMEOUT_S
from .client import Client
from .dumps import Dump
from .transports import TRANSPORTS

PROGRAMS = Path(os.environ["ORRERY_PROGRAMS"]).resolve()

# Under AddressSanitizer, allocating from a length that bad input merely claims becomes a report.
SMALL_ALLOCATIONS = {"ASAN_OPTIONS": "max_allocation_size_mb=64"}


def environment(variables):
    """A variable that is None is left unset."""
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("ORRERY_")}
    merged = {**inherited, "ORRERY_ADMIN_TOKEN": ADMIN_TOKEN, **(variables or {})}
    return {key: value for key, value in merged.items() if value is not None}


class Defect(AssertionError):
    """A failure that no busy machine excuses."""


def assert_clean(log):
    if re.search("Sanitizer|runtime error:", log):
        raise Defect(log)


def run(program, *arguments, exits=(0,), env=None):
    done = subprocess.run(
        [PROGRAMS / program, *map(str, arguments)],
        capture_output=True,
        text=True,
        env=environment(env),
        timeout=TIMEOUT_S,
    )
    assert_clean(done.stderr)
    if done.returncode not in exits:
        has_wrong_replica = "the check at tick" in done.stderr
        kind = Defect if done.returncode < 0 or has_wrong_replica else AssertionError
        raise kind(done.returncode, done.stderr)
    return done


def orrery(*arguments, env=None):
    """The output of a command that succeeds."""
    return run("orrery", *arguments, env=env).stdout


def complaint(exit_code, *arguments, env=None):
    """What a command that fails has to say."""
    return run("orrery", *arguments, exits=(exit_code,), env=env).stderr


def simulate(*arguments, env=None):
    """The tick and the hash that `orrery run` ends on."""
    last_line = orrery("run", *arguments, env=env).splitlines()[-1]
    tick, digest = re.fullmatch(r"tick (\d+) hash ([0-9a-f]+)", last_line).groups()
    return int(tick), digest


def dump(*arguments):
    return Dump(orrery("dump", *arguments))


def coarse_time():
    """What C's `time` gives, whose second turns a few milliseconds after that of `time.time`."""
    clock_realtime_coarse = 5
    return int(time.clock_gettime(clock_realtime_coarse))


def wait_for(condition):
    """For what no message announces. A long wait asks less often, to leave the CPU to others."""
    start = time.monotonic()
    while not condition():
        waited_s = time.monotonic() - start
        assert waited_s < TIMEOUT_S, "the condition never came true"
        time.sleep(min(0.002 + waited_s / 20, 0.05))


def freeze(process):
    """Returns once all its threads have stopped. They run on until one of them takes the signal."""
    process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)


def with_patience(attempt, first_s):
    """For a test that must beat a timer, which `attempt` sets to the seconds that it is given.

    A busy machine can lose such a race, so a failure is tried twice more with longer timers.
    """
    for seconds in first_s, 4 * first_s:
        try:
            return attempt(seconds)
        except Defect:
            raise
        except Exception as failure:
            warnings.warn(f"the attempt with {seconds} s failed: {failure!r}")
    return attempt(16 * first_s)


class Server:
    def __init__(self, *arguments, env=None, under=(), program=PROGRAMS / "orrery"):
        self.exit_code = 0  # that is expected
        self.arguments = [str(argument) for argument in arguments]
        self.log_file = tempfile.NamedTemporaryFile()
        self.links = []
        self.port = None  # until it listens
        self.process = subprocess.Popen(
            [*under, program, *self.arguments],
            stdout=subprocess.PIPE,
            stderr=self.log_file,
            text=True,
            env=environment(env),
        )

    def wait_until_ready(self):
        assert select.select([self.process.stdout], [], [], TIMEOUT_S)[0], self.log()
        line = self.process.stdout.readline()
        listening = re.fullmatch(r"listening on 127\.0\.0\.1:(\d+)\n", line)
        assert listening, line + self.log()
        self.port = int(listening[1])
        return self

    def log(self):
        return Path(self.log_file.name).read_text(errors="replace")

    def await_exit(self, within_s=TIMEOUT_S):
        self.process.wait(within_s)
        assert_clean(self.log())
        assert self.process.returncode == self.exit_code, self.log()

    def stop(self):
        """Hangs up first, since a server gives its clients a moment to."""
        for link in self.links:
            link.close()
        self.process.terminate()
        self.await_exit()

    def kill(self):
        self.process.kill()
        self.await_death(signal.SIGKILL)

    def await_death(self, number):
        self.exit_code = -number
        self.await_exit()

    def fetch(self, path, **headers):
        """The status and the text of a page."""
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=TIMEOUT_S)) as connection:
            connection.request("GET", path, headers=headers)
            response = connection.getresponse()
            return response.status, response.read().decode(errors="replace")

    def get(self, path):
        return self.fetch(path)[0]

    def metrics(self):
        """By series, as `name{label="value"}`."""
        status, text = self.fetch("/metrics")
        pairs = [line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#")]
        assert status == 200 and len(dict(pairs)) == len(pairs), text
        return {series: float(value) for series, value in pairs}

    def connect(self, transport="tcp"):
        """A client that has said nothing yet."""
        self.links.append(TRANSPORTS[transport](self.port))
        return Client(self.links[-1])

    def greet(self, transport="tcp", **hello):
        """A client that was welcomed, and may still be waiting for its snapshot."""
        return self.connect(transport).hello(**hello)

    def join(self, transport="tcp", **hello):
        return self.greet(transport, **hello).await_snapshot()

    def admin(self, transport="tcp", **hello):
        return self.join(transport, token=ADMIN_TOKEN, **hello)

    def join_paused(self, admin, transport="tcp", **hello):
        """Takes the one tick that a join needs."""
        player = self.greet(transport, **hello)
        player.ping()
        admin.step()
        return player.await_snapshot()

    def turn_away(self, transport="tcp", **hello):
        """The code of the error that this hello gets."""
        client = self.connect(transport)
        client.send({"t": "hello", "v": 1, **hello})
        return client.fatal_error()["code"]

    def exact_state(self, admin):
        admin.control("save")
        return dump(self.arguments[self.arguments.index("--save") + 1])
