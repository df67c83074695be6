"""Runs two servers side by side, so that whatever else the machine does slows both alike."""

import ctypes
import select
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from measure import Failure, Server, output_of, serving
from players import Player

GAME = Path(__file__).with_name("game.lua")
RATE_HZ = 100  # more ticks in less time; every figure is for one tick
WINDOW_TICKS = 32  # a whole number of the rounds in which players take turns
WINDOW_COUNT = 5
TICKS_A_REQUEST = 4
SILENCE_S = 120


@dataclass(frozen=True)
class Feature:
    """`name` is its name in game.lua, and `sign` what players are sent only if it happens."""

    name: str
    sign: str
    act: Callable[["Stage"], None] | None = None  # the players' part
    has_visitors: bool = False
    warmup_ticks: int = WINDOW_TICKS


@dataclass(frozen=True)
class Setting:
    feature: Feature
    size: int
    crowd: int
    journaled: bool


def cpu_clock_of(pid: int) -> int:
    clock = ctypes.c_int()
    if ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)) != 0:
        raise Failure("the server is gone")
    return clock.value


class Stage:
    """A server and four players: with a view and without, in either encoding."""

    def __init__(self, server: Server, feature: Feature) -> None:
        self.port = server.port
        self.feature = feature
        self.cpu_clock = cpu_clock_of(server.pid)
        self.signs: Counter[str] = Counter()
        self.acted_at = 0
        self.visitor: Player | None = None
        kinds = product((True, False), ("plain", "packed"))
        self.players = [self.join(has_view, encoding=encoding) for has_view, encoding in kinds]

    def join(self, has_view: bool, **hello: object) -> Player:
        return Player(self.port, self.signs, args={"has_view": has_view}, **hello)

    @property
    def tick(self) -> int:
        return max(player.tick for player in self.players)

    def connections(self) -> list[Player]:
        everyone = [*self.players, self.visitor]
        return [player for player in everyone if player and not player.is_closed]

    def act(self) -> None:
        is_ready = all(player.has_state for player in self.players)
        if self.feature.act and is_ready and self.tick >= self.acted_at + TICKS_A_REQUEST:
            self.acted_at = self.tick
            self.feature.act(self)

    def ask(self) -> None:
        self.players[self.tick // TICKS_A_REQUEST % len(self.players)].query("Rare")

    def come_or_go(self) -> None:
        if not self.visitor or self.visitor.is_closed:
            self.visitor = self.join(True, encoding="packed", guest="a visitor who comes back")
        elif self.visitor.has_state and not self.visitor.is_leaving:
            self.visitor.leave()

    def check(self, ticks: int) -> None:
        signs = +self.signs
        if not self.feature.sign and signs:
            raise Failure(f"the idle world was not idle: {dict(signs)}")
        if self.feature.sign and signs[self.feature.sign] < ticks // WINDOW_TICKS:
            raise Failure(f"{self.feature.name} did not happen: {dict(signs)} in {ticks} ticks")

    def close(self) -> None:
        for player in self.connections():
            player.close()


def play(stages: Sequence[Stage], until: Callable[[], bool]) -> None:
    """Returns with nothing left to read, so that each stage's tick is its server's."""
    while True:
        is_done = until()
        players = [player for stage in stages for player in stage.connections()]
        readable, _, _ = select.select(players, [], [], 0 if is_done else SILENCE_S)
        if not readable and is_done:
            return
        if not readable:
            raise Failure("the servers fell silent")
        for player in readable:
            player.read()
        for stage in stages:
            stage.act()


def window_of(stages: Sequence[Stage], ticks: int) -> list[float]:
    """Each server's CPU milliseconds a tick, over at least so many."""
    starts = [(stage, stage.tick, time.clock_gettime(stage.cpu_clock)) for stage in stages]
    play(stages, lambda: all(stage.tick >= tick + ticks for stage, tick, _ in starts))
    return [
        (time.clock_gettime(stage.cpu_clock) - cpu_s) * 1000 / (stage.tick - tick)
        for stage, tick, cpu_s in starts
    ]


@dataclass(frozen=True)
class Trials:
    programs: Path
    build: Path

    @contextmanager
    def staged(self, setting: Setting) -> Iterator[Stage]:
        params = {"feature": setting.feature.name, "size": setting.size, "crowd": setting.crowd}
        command: list[object] = [self.programs / "orrery", "serve", GAME, "--rate", RATE_HZ]
        command += ["--listen", "127.0.0.1:0", "--max-backlog", 1 << 28]
        with TemporaryDirectory(dir=self.build) as folder:
            if setting.feature.has_visitors:
                saved = Path(folder, "visited.snapshot")
                output_of(self.build / "bin/bench_visitors", GAME, *params.values(), saved)
                command += ["--from", saved]
            else:
                for name, value in params.items():
                    command += ["--set", f"{name}={value}"]
            if setting.journaled:
                command += ["--data", Path(folder, "data")]
            with serving(*command) as server:
                stage = Stage(server, setting.feature)
                try:
                    yield stage
                finally:
                    stage.close()

    def windows(self, *settings: Setting) -> list[list[float]]:
        with ExitStack() as stack:
            stages = [stack.enter_context(self.staged(setting)) for setting in settings]
            play(stages, lambda: all(one.has_state for stage in stages for one in stage.players))
            window_of(stages, max(setting.feature.warmup_ticks for setting in settings))
            for stage in stages:
                stage.signs.clear()
            windows = [window_of(stages, WINDOW_TICKS) for _ in range(WINDOW_COUNT)]
            for stage in stages:
                stage.check(WINDOW_TICKS * WINDOW_COUNT)
        return windows

    def cost_ms(self, setting: Setting) -> float:
        return median(cost for cost, in self.windows(setting))

    def excess_ms(self, setting: Setting, control: Setting) -> float:
        return median(cost - base for cost, base in self.windows(setting, control))
