"""Uses each feature of the game API a little in a large idle world, and in one ten times as large.

A figure is the server's CPU milliseconds a tick above those of an idle world of that size. One that
grows with the world is marked GROWS. Under `journal`, it is what --data adds to a world with heavy
state, which is marked COSTLY above 1 ms. A mark, or a feature that did not happen, makes the exit
code 1.
"""

import argparse
import gc
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from measure import Failure
from trials import Feature, Setting, Stage, Trials

ROOT = Path(__file__).resolve().parents[3]
SMALL = 10_000
LARGE = 10 * SMALL
FEW_ENTITIES = 1_000  # beside heavy state, whose cost a count of entities does not show
NOISE_MS = 0.1
MAX_GROWTH = 2  # a larger world misses the cache more often
MAX_JOURNAL_MS = 1
ATTEMPTS = 3  # a mark stands only if each of them earns it
CLEAR_MS = 3  # or if it is this far past its bound, which no noise explains

IDLE = Feature("idle", "")
TIMERS = Feature("timers", "Proof")
REMEMBERED = Feature("remembered", "Proof", Stage.come_or_go, has_visitors=True)
FEATURES = (
    IDLE,
    Feature("writes", "Health"),
    Feature("spawns", "gone"),
    Feature("hide", "gone"),
    Feature("show", "gone"),
    Feature("groups", "gone"),
    Feature("views", "gone"),
    Feature("owners", "Secret"),
    Feature("hierarchies", "ChildOf"),
    Feature("relations", "Likes"),
    Feature("lists", "Path"),
    Feature("long_lists", "Path"),
    Feature("strings", "Label"),
    TIMERS,
    Feature("history", "Proof"),
    REMEMBERED,
    Feature("events", "Ping"),
    Feature("queries", "found", Stage.ask),
    Feature("searches", "Proof"),
    Feature("joins", "snapshot", Stage.come_or_go),
)
HEAVY_STATES = {
    "100,000 remembered players": REMEMBERED,
    "200,000 timers": TIMERS,
    "1,000 entities of 64 KB": Feature("blobs", "Proof"),
    "10,000 positions, history = 300": Feature("long_history", "Proof", warmup_ticks=300),
}


class Attempt(NamedTuple):
    past_bound_ms: float
    figures_ms: list[float]


def best_attempt(measure: Callable[[], Attempt]) -> Attempt:
    attempts = [measure()]
    while len(attempts) < ATTEMPTS and 0 < attempts[-1].past_bound_ms < CLEAR_MS:
        attempts.append(measure())
    return min(attempts)


def print_attempt(attempt: Attempt, mark: str) -> bool:
    """Returns whether it is marked."""
    is_marked = attempt.past_bound_ms > 0
    figures = "".join(f"{figure:10.3f}" for figure in attempt.figures_ms)
    print(f"{figures} {mark if is_marked else '':6}", end="", flush=True)
    return is_marked


def above_idle_ms(trials: Trials, setting: Setting) -> float:
    if setting.feature is IDLE:
        return trials.cost_ms(setting)
    return trials.excess_ms(setting, replace(setting, feature=IDLE))


def try_growth(trials: Trials, feature: Feature, journaled: bool) -> Attempt:
    small = above_idle_ms(trials, Setting(feature, SMALL, SMALL, journaled))
    large = above_idle_ms(trials, Setting(feature, LARGE, LARGE, journaled))
    return Attempt(large - MAX_GROWTH * max(small, 0) - NOISE_MS, [small, large])


def try_journal(trials: Trials, feature: Feature) -> Attempt:
    setting = Setting(feature, LARGE, FEW_ENTITIES, journaled=True)
    added = trials.excess_ms(setting, replace(setting, journaled=False))
    return Attempt(added - MAX_JOURNAL_MS, [added])


def print_feature(trials: Trials, feature: Feature) -> bool:
    print(f"{'idle, in all' if feature is IDLE else feature.name:14}", end="", flush=True)
    marks = [
        print_attempt(best_attempt(partial(try_growth, trials, feature, journaled)), "GROWS")
        for journaled in (False, True)
    ]
    print()
    return any(marks)


def print_heavy_state(trials: Trials, title: str) -> bool:
    print(f"{title:34}", end="", flush=True)
    attempt = best_attempt(partial(try_journal, trials, HEAVY_STATES[title]))
    is_marked = print_attempt(attempt, "COSTLY")
    print()
    return is_marked


def goes_wrong(print_row: Callable[..., bool], *arguments: object) -> bool:
    try:
        return print_row(*arguments)
    except (Failure, OSError) as failure:
        print(f"  FAILED: {failure}")
        return True


def parse_arguments() -> argparse.Namespace:
    names = [*(feature.name for feature in FEATURES), "journal"]
    parser = argparse.ArgumentParser(prog="./dev bench features", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=f"{', '.join(names)} (default: all)")
    add("--build", type=Path, default=ROOT / "build")
    add("--programs", type=Path, help="the folder of another `orrery` to measure")
    arguments = parser.parse_args()
    for name in arguments.names:
        if name not in names:
            parser.error(f"there is no feature {name!r}; try {', '.join(names)}")
    arguments.names = arguments.names or names
    return arguments


def main() -> int:
    arguments = parse_arguments()
    gc.disable()  # it would pause over every large snapshot, and find nothing
    build = arguments.build.resolve()
    trials = Trials(arguments.programs or build / "bin", build)
    wrong = []
    features = [feature for feature in FEATURES if feature.name in arguments.names]
    if features:
        print(f"{'ms above idle':14}{'with no journal':>20}{'with --data':>27}")
        print(f"{'entities':14}" + f"{SMALL:10,}{LARGE:10,}{'':7}" * 2)
        wrong += [goes_wrong(print_feature, trials, feature) for feature in features]
    if "journal" in arguments.names:
        print("\nms that --data adds")
        wrong += [goes_wrong(print_heavy_state, trials, title) for title in HEAVY_STATES]
    print(f"\n{sum(wrong)} of {len(wrong)} are marked or failed")
    return 1 if any(wrong) else 0


if __name__ == "__main__":
    sys.exit(main())
