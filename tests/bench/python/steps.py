"""Steps a second with two agents and five entities. A step of 64 worlds counts as 64.

Each side takes actions, and returns observations and rewards, in episodes of 200 steps. Both run
the same policy, which is timed too, and must eat about as many berries.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import orrery

Array = NDArray[Any]
Step = Callable[[Array], tuple[Array, ...]]

ROOT = Path(__file__).resolve().parents[3]
GAMES = {"Lua": ROOT / "examples/forage", "C": ROOT / "build/bin/bench_forage.so"}
AGENTS, BERRIES, STRIDE, REACH, EPISODE_STEPS = 2, 3, 0.05, 0.06, 200


class NumpyForage:
    """The rules of the example, on arrays whose first axis is the world."""

    def __init__(self, worlds: int) -> None:
        self.random = np.random.default_rng(1)
        self.worlds = np.arange(worlds)[:, None]
        self.steps_left = 0

    def step(self, actions: Array) -> tuple[Array, ...]:
        if self.steps_left == 0:
            self.foragers = self.random.random((len(self.worlds), AGENTS, 2), np.float32)
            self.berries = self.random.random((len(self.worlds), BERRIES, 2), np.float32)
            self.steps_left = EPISODE_STEPS
        self.steps_left -= 1
        self.foragers = (self.foragers + actions.clip(-1, 1) * STRIDE).clip(0, 1)
        ways = self.berries[:, None] - self.foragers[:, :, None]
        squared = (ways * ways).sum(-1)
        nearest = squared.argmin(-1)
        chosen = self.worlds, np.arange(AGENTS), nearest
        eats = squared[chosen] < REACH * REACH
        if eats.any():
            world, agent = eats.nonzero()
            self.berries[world, nearest[world, agent]] = self.random.random((len(world), 2))
        return ways[chosen], eats.astype(np.float64)


def with_numpy(worlds: int) -> Step:
    return NumpyForage(worlds).step


def with_orrery(game: Path, worlds: int, threads: int | None) -> Step:
    agents = orrery.Agents(
        game, agents=AGENTS, worlds=worlds, max_steps=EPISODE_STEPS, threads=threads
    )
    agents.reset(seed=1)
    return agents.step


def measure(step: Step, worlds: int, count: int, clock: Callable[[], float]) -> tuple[float, float]:
    """Steps a second, and the berries of an agent's episode."""
    actions: Array = np.zeros((worlds, AGENTS, 2), np.float32)
    start = clock()
    total = np.zeros((worlds, AGENTS))
    for _ in range(count):
        seen, rewards = step(actions)[:2]
        actions = seen * 20
        total += rewards
    return worlds * count / (clock() - start), float(total.mean()) * EPISODE_STEPS / count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="of which the best counts")
    rounds = parser.parse_args().rounds
    cpu, wall = time.process_time, time.perf_counter
    rows = [
        ("NumPy, 1 world", with_numpy(1), 1, cpu),
        ("NumPy, 64 worlds in one array", with_numpy(64), 64, cpu),
    ]
    for name, game in GAMES.items():
        rows += [
            (f"{name}, 1 world", with_orrery(game, 1, 1), 1, cpu),
            (f"{name}, 64 worlds, 1 thread", with_orrery(game, 64, 1), 64, cpu),
            (f"{name}, 64 worlds, all cores, wall clock", with_orrery(game, 64, None), 64, wall),
        ]
    results = [
        [
            measure(step, worlds, 6000 if worlds == 1 else 400, clock)
            for _, step, worlds, clock in rows
        ]
        for _ in range(rounds)
    ]
    best = np.array(results).max(0)[:, 0]
    berries = np.array(results).mean(0)[:, 1]
    numpy = {1: best[0], 64: best[1]}
    for (name, _, worlds, clock), speed, eaten in zip(rows, best, berries):
        ratio = speed / numpy[worlds]
        has_target = clock is cpu and not name.startswith("NumPy")
        verdict = f"  must reach 1x: {'met' if ratio >= 1 else 'MISSED'}" if has_target else ""
        print(f"{name:40}{speed:12,.0f} steps/s{eaten:7.1f} berries{ratio:7.2f}x NumPy{verdict}")
    if berries.max() > 1.2 * berries.min():
        raise SystemExit("The two sides do not play the same game.")


if __name__ == "__main__":
    main()
