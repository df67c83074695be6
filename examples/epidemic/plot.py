"""Plots a sweep of `epidemic` over r0: python3 plot.py TABLE.csv PICTURE.png"""

import csv
import math
import sys
from collections import defaultdict

from matplotlib import pyplot  # type: ignore[import]

Run = list[dict[str, float]]


def read_runs(path: str) -> dict[float, list[Run]]:
    runs: dict[tuple[float, float], Run] = defaultdict(list)
    with open(path, newline="") as table:
        for cells in csv.DictReader(table):
            row = {name: float(cell) for name, cell in cells.items()}
            runs[row["r0"], row["seed"]].append(row)
    by_r0 = defaultdict(list)
    for (r0, _), run in runs.items():
        by_r0[r0].append(run)
    return by_r0


def percent(row: dict[str, float], state: str) -> float:
    return 100 * row[state] / (row["susceptible"] + row["infected"] + row["recovered"])


def final_size(r0: float) -> float:
    """Solves z = 1 - exp(-r0 z)."""
    share = 1.0
    for _ in range(1000):
        share = 1 - math.exp(-r0 * share)
    return 100 * share


def plot(table_path: str, picture_path: str) -> None:
    by_r0 = read_runs(table_path)
    figure, (curves, sizes) = pyplot.subplots(1, 2, figsize=(10, 3.6), layout="tight")
    for number, (r0, runs) in enumerate(by_r0.items()):
        color = f"C{number}"
        for run in runs[:20]:
            infected = [percent(row, "infected") for row in run]
            curves.plot([row["tick"] for row in run], infected, color=color, alpha=0.3, lw=0.8)
        curves.plot([], [], color=color, label=f"R0 = {r0:g}")
        ends = [percent(run[-1], "recovered") for run in runs]
        sizes.scatter([r0] * len(runs), ends, color=color, s=10, alpha=0.3)
    grid = [step / 100 for step in range(50, int(100 * max(by_r0)) + 25)]
    sizes.plot(grid, [final_size(r0) for r0 in grid], "k", lw=1, label="final-size equation")
    curves.set(xlabel="tick", ylabel="infected, %")
    sizes.set(xlabel="R0", ylabel="ever infected, %")
    curves.legend()
    sizes.legend()
    figure.savefig(picture_path, dpi=90)


if __name__ == "__main__":
    plot(*sys.argv[1:3])
