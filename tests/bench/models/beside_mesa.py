"""Runs Wolf-Sheep, Schelling and the epidemic on a network beside Mesa's examples."""
import argparse
import csv
import importlib.util
import math
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Iterator

HAS_MESA = all(importlib.util.find_spec(name) for name in ("mesa", "networkx"))
if HAS_MESA:
    import mesa_models

ROOT = Path(__file__).resolve().parents[3]
PROGRAMS = Path(os.environ.get("ORRERY_PROGRAMS", ROOT / "build/bin"))
TARGETS = {"Lua": 20, "C": 60}  # times the speed of Mesa
CONTACTS_EACH = 6  # on average
SEEDS_A_ROUND = 5  # of ours, for one of Mesa's: a single run is too short to time
CHECKED_SHARES = (0.05, 0.1, 0.25, 0.5, 1)  # of a run's ticks
MOST_ERRORS = 3.5  # Of 35 pairs of equal means, one is further apart than this once in 60 times.

Table = dict[str, list[float]]  # by column and tick


@dataclass
class Model:
    name: str
    games: dict[str, Path]  # by language
    params: dict[str, int]
    ticks: int
    start_mesa: Callable[[int], Any]


def wolf_sheep(size: int) -> Model:
    params = {"size": size, "first_sheep": size * size // 6, "first_wolves": size * size // 90}
    games = {"Lua": ROOT / "examples/wolf-sheep", "C": PROGRAMS / "wolf_sheep.so"}
    return Model(f"Wolf-Sheep, {size} x {size}", games, params, 200,
                 lambda seed: mesa_models.wolf_sheep(seed, **params))


def schelling(size: int) -> Model:
    return Model(f"Schelling, {size} x {size}", {"Lua": ROOT / "examples/schelling"},
                 {"size": size}, 20, lambda seed: mesa_models.schelling(seed, size))


def epidemic(people: int, folder: Path) -> Model:
    """Both sides get the same random network."""
    draw = random.Random(1)
    pairs: set[tuple[int, int]] = set()
    while len(pairs) < people * CONTACTS_EACH // 2:
        first, second = sorted(draw.sample(range(people), 2))
        pairs.add((first, second))
    contacts = sorted(pairs)
    shutil.copy(ROOT / "examples/network-epidemic/game.lua", folder)
    with open(folder / "contacts.csv", "w", newline="") as file:
        everyone = [(person, "") for person in range(people)]
        csv.writer(file).writerows([("from", "to"), *everyone, *contacts])
    return Model(f"SIR, a network of {people}", {"Lua": folder}, {"first_cases": 10}, 60,
                 lambda seed: mesa_models.epidemic(seed, people, contacts, 10))


def run_orrery(model: Model, language: str, *flags: str) -> str:
    command = [str(PROGRAMS / "orrery"), "run", str(model.games[language]),
               "--ticks", str(model.ticks), *flags]
    for name, value in model.params.items():
        command += ["--set", f"{name}={value}"]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(done.stderr)
    return done.stdout


def tables_of_orrery(model: Model, seeds: int) -> list[Table]:
    tables: dict[str, Table] = {}
    text = run_orrery(model, "Lua", "--seeds", f"1..{seeds}", "--csv", "-")
    for row in csv.DictReader(text.splitlines()):
        for column, cell in row.items():
            tables.setdefault(row["seed"], {}).setdefault(column, []).append(float(cell))
    assert [len(table["tick"]) for table in tables.values()] == [model.ticks + 1] * seeds
    return list(tables.values())


def time_orrery(model: Model, language: str, seed: int) -> float:
    """Returns the seconds of CPU that the ticks took, with the profiler's own."""
    words = run_orrery(model, language, "--seed", str(seed), "--profile").split()
    assert words[:3] == [str(model.ticks), "ticks", "took"] and words[4] == "ms"
    return float(words[3]) / 1000


def run_mesa(model: Model, seed: int) -> tuple[Table, float]:
    """Returns the table, and the seconds of CPU that the steps took."""
    run = model.start_mesa(seed)
    start = time.process_time()
    for _ in range(model.ticks):
        run.step()
    return run.table(), time.process_time() - start


def time_model(model: Model, rounds: int) -> None:
    """Each side times its own ticks, without the set-up. They take turns, since a machine's speed
    drifts, and the round with the median ratio counts."""
    mesa: list[float] = []
    ours: dict[str, list[float]] = {language: [] for language in model.games}
    for number in range(rounds):
        if HAS_MESA:
            mesa.append(run_mesa(model, number + 1)[1])
        seeds = range(number * SEEDS_A_ROUND + 1, (number + 1) * SEEDS_A_ROUND + 1)
        for language, times in ours.items():
            times.append(statistics.mean(time_orrery(model, language, seed) for seed in seeds))
    to_ms = 1000 / model.ticks
    for language, times in ours.items():
        ratios = [theirs / seconds for theirs, seconds in zip(mesa or [1] * rounds, times)]
        ratio = statistics.median_low(ratios)
        middle = ratios.index(ratio)
        line = f"{model.name + ', in ' + language:36}{times[middle] * to_ms:8.3f} ms a tick"
        if mesa:
            line += f"; {mesa_models.NAME} {mesa[middle] * to_ms:6.2f}, {ratio:5.1f}x"
            line += f" ({min(ratios):.0f} to {max(ratios):.0f}); the target is {TARGETS[language]}x"
            line += ": MISSED" if ratio < TARGETS[language] else ""
        print(line, flush=True)


def standard_errors_apart(ours: list[float], theirs: list[float]) -> float:
    difference = abs(statistics.mean(ours) - statistics.mean(theirs))
    error = math.sqrt(sum(statistics.variance(side) / len(side) for side in (ours, theirs)))
    return difference / error if error else math.inf if difference else 0


def compare_means(model: Model, seeds: int) -> Iterator[float]:
    ours = tables_of_orrery(model, seeds)
    theirs = [run_mesa(model, seed + 1)[0] for seed in range(seeds)]
    print(f"{model.name}, {seeds} seeds: our mean, {mesa_models.NAME}'s, and standard errors apart")
    for column in theirs[0]:
        for tick in (round(share * model.ticks) for share in CHECKED_SHARES):
            sides = [[table[column][tick] for table in side] for side in (ours, theirs)]
            apart = standard_errors_apart(*sides)
            means = "".join(f"{statistics.mean(side):10.1f}" for side in sides)
            print(f"  {column:12} at tick {tick:3}{means}{apart:6.1f}", flush=True)
            yield apart


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench models", description=__doc__)
    parser.add_argument("what", nargs="?", choices=["time", "agree"], default="time")
    parser.add_argument("--rounds", type=int, default=5, help="of timing; the median counts")
    parser.add_argument("--seeds", type=int, default=100, help="over which the means must agree")
    parser.add_argument("--size", type=int, default=100, help="the side of the grids")
    parser.add_argument("--people", type=int, default=5000, help="in the network")
    options = parser.parse_args()
    if not HAS_MESA:
        print("Mesa is not installed: install micromamba, or set MESA_PYTHON to a Python that has "
              "Mesa 3.3 and networkx.")
    with tempfile.TemporaryDirectory() as folder:
        models = [wolf_sheep(options.size), schelling(options.size),
                  epidemic(options.people, Path(folder))]
        if options.what == "time":
            for model in models:
                time_model(model, options.rounds)
        elif not HAS_MESA:
            sys.exit(1)
        else:
            most = max(apart for model in models for apart in compare_means(model, options.seeds))
            print(f"At most {most:.1f} standard errors apart; {MOST_ERRORS} are allowed.")
            sys.exit(most > MOST_ERRORS)


if __name__ == "__main__":
    main()
