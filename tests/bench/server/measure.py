"""Starts Orrery, the floor or Colyseus on loopback, and takes one sample of it."""

import json
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from os import environ
from pathlib import Path
from secrets import token_hex
from typing import IO, Any

RATE_HZ = 30
ADMIN_TOKEN = token_hex(16)
READER_TIMEOUT_S = 900
MANY_CLIENTS = 4000  # up to here, the default limits will do


class Failure(Exception):
    """A program failed or gave wrong results, so its figures would mean nothing."""


@dataclass(frozen=True)
class Workload:
    entities: int
    clients: int
    radius: float = 0
    motion: str = "straight"
    worlds: int = 1
    commands_per_second: int = 0  # from each client
    game: str = "swarm"
    data: Path | None = None


@dataclass(frozen=True)
class Sample:
    cpu_ms: float  # per tick, all threads
    wire_bytes: float  # per client per tick
    rate_hz: float  # as the slowest client saw it
    peak_mb: float  # resident; 0 if it was not measured
    entropy_bytes: float = 0  # likewise; per tick


@dataclass(frozen=True)
class Server:
    pid: int
    port: int
    output: IO[str]  # what it prints after its port

    def peak_mb(self) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


@contextmanager
def serving(*command: object) -> Iterator[Server]:
    """Runs a program that prints `listening on HOST:PORT`. Its log is shown only on failure."""
    with tempfile.TemporaryFile("w+") as log, subprocess.Popen(
        [str(word) for word in command],
        stdout=subprocess.PIPE,
        stderr=log,
        text=True,
        env={**environ, "ORRERY_ADMIN_TOKEN": ADMIN_TOKEN, "NODE_ENV": "production"},
    ) as process:
        assert process.stdout
        try:
            line = process.stdout.readline()
            if not line.startswith("listening on "):
                raise Failure(f"{command[0]} did not start")
            yield Server(process.pid, int(line.rsplit(":", 1)[1]), process.stdout)
        except Failure as failure:
            log.seek(0)
            raise Failure("\n".join([str(failure), *log.read().splitlines()[-10:]])) from None
        finally:
            process.kill()


def output_of(*command: object, given: str = "") -> str:
    words = [str(word) for word in command]
    done = subprocess.run(
        words, input=given, capture_output=True, text=True, timeout=READER_TIMEOUT_S
    )
    if done.returncode != 0:
        raise Failure(f"{' '.join(words)} failed: {done.stderr.strip()} {done.stdout.strip()}")
    return done.stdout


def sample_of_encoding(work: Workload, seconds: float, *program: object) -> Sample:
    """Runs a program that simulates and encodes, with no socket, and times itself."""
    counts = json.loads(output_of(*program, work.entities, work.motion, seconds))
    ticks = counts["ticks"]
    return Sample(
        cpu_ms=counts["cpu_s"] * 1000 / ticks,
        wire_bytes=counts["bytes"] / ticks,
        rate_hz=ticks / counts["wall_s"],
        peak_mb=0,
        entropy_bytes=counts.get("entropy", 0),
    )


def sample_between(start: Any, end: Any, peak_mb: float) -> Sample:
    """Checks and sums up two lines of the reader's counts."""

    def gains(key: str) -> list[int]:
        return [last[key] - first[key] for first, last in zip(start["clients"], end["clients"])]

    wall_s = end["wall_s"] - start["wall_s"]
    ticks = gains("ticks")
    if sum(gains("gaps")) > 0 or min(ticks) == 0:
        raise Failure("not every client got every tick")
    if any(
        last["acks"] < first["commands"] for first, last in zip(start["clients"], end["clients"])
    ):
        raise Failure("commands went unanswered")
    # A window may cut another client's tick in two, which is not a tick lost.
    slowest = min(ticks[0], min(ticks) + 1)
    return Sample(
        cpu_ms=(end["cpu_s"] - start["cpu_s"]) * 1000 * len(ticks) / sum(ticks),
        wire_bytes=sum(gains("bytes")) / sum(ticks),
        rate_hz=slowest / wall_s,
        peak_mb=peak_mb,
    )


@dataclass(frozen=True)
class Rig:
    programs: Path
    window_s: float

    def read(
        self,
        server: Server,
        seats: Sequence[str],
        dialect: str = "orrery",
        warmup_s: float = 1,
        commands_per_second: int = 0,
        walks: bool = False,
    ) -> Sample:
        lines = output_of(
            self.programs / "bench_reader",
            *(dialect, server.port, server.pid, warmup_s, self.window_s),
            "walk" if walks else commands_per_second,
            given="\n".join(seats),
        )
        start, end = map(json.loads, lines.splitlines())
        return sample_between(start, end, server.peak_mb())

    def orrery_command(self, work: Workload) -> list[object]:
        command: list[object] = [self.programs / "orrery", "serve", work.game]
        command += ["--listen", "127.0.0.1:0", "--rate", RATE_HZ]
        if work.game.endswith("swarm"):
            for name in "entities", "radius", "motion":
                command += ["--set", f"{name}={getattr(work, name)}"]
        if work.clients > MANY_CLIENTS:
            command += ["--max-connections-per-address", work.clients]
        if work.data:
            command += ["--data", work.data]
        if work.worlds > 1:
            command += ["--create-on-join", "--max-worlds", work.worlds + 1]
        return command

    def orrery(self, work: Workload) -> Sample:
        worlds = ["main", *(f"world{number}" for number in range(1, work.worlds))]
        seats = [worlds[client % work.worlds] for client in range(work.clients)]
        with serving(*self.orrery_command(work)) as server:
            return self.read(server, seats, commands_per_second=work.commands_per_second)

    def floor(self, clients: int, wire_bytes: float) -> Sample:
        with serving(self.programs / "bench_floor", clients, round(wire_bytes)) as server:
            return self.read(server, ["main"] * clients)

    def load(self, work: Workload) -> Any:
        """Runs `orreryctl load`, which decodes some replicas and fails if one is wrong."""
        with serving(*self.orrery_command(work)) as server:
            report = output_of(
                *(self.programs / "orreryctl", "load", "--json"),
                *("--url", f"ws://127.0.0.1:{server.port}/ws"),
                *("--clients", work.clients, "--seconds", self.window_s, "--worlds", work.worlds),
                *("--commands", work.commands_per_second, "--check", min(work.clients, 4)),
            )
        return json.loads(report)
