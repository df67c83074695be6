#!/usr/bin/python3
"""Draws docs/performance.svg from the table of workloads in docs/performance.md."""

import math
import re
from pathlib import Path

DOCS = Path(__file__).resolve().parents[2] / "docs"
COLOURS = {"Colyseus": "#d9822b", "Orrery": "#1f6feb", "floor": "#9aa4af"}
TICK_MS = 1000 / 30
LEAST_POWER, MOST_POWER = -1, 5
WIDTH, LEFT, RIGHT, TOP, BOTTOM = 760, 215, 30, 62, 34
BAR, GAP = 15, 14
HALO = 'stroke="white" stroke-width="4" paint-order="stroke"'


def read_table() -> list[dict[str, str]]:
    page = (DOCS / "performance.md").read_text()
    table = re.search(r"^\| \| entities × clients .*\n(\|.*\n)+", page, re.MULTILINE)
    assert table, "there is no table"
    head, _, *rows = (
        [cell.strip() for cell in line.split("|")[1:-1]] for line in table[0].splitlines()
    )
    return [dict(zip(head, row)) for row in rows]


def x_of(ms: float) -> int:
    share = (math.log10(ms) - LEAST_POWER) / (MOST_POWER - LEAST_POWER)
    return round(LEFT + share * (WIDTH - LEFT - RIGHT))


def text(x: int, y: int, words: str, style: str = "") -> str:
    return f'<text x="{x}" y="{y}" {style}>{words}</text>'


def draw_axis(bottom: int) -> list[str]:
    shapes = []
    for power in range(LEAST_POWER, MOST_POWER + 1):
        x = x_of(10**power)
        shapes.append(f'<path d="M{x} {TOP - 6}V{bottom}" stroke="#e3e6ea"/>')
        shapes.append(text(x, bottom + 16, f"{10**power:,}", 'text-anchor="middle"'))
    x = x_of(TICK_MS)
    shapes.append(f'<path d="M{x} {TOP - 10}V{bottom}" stroke="#57606a" stroke-dasharray="4 3"/>')
    return [*shapes, text(x, TOP - 16, "one core at 30 Hz", 'text-anchor="middle"')]


def draw_row(row: dict[str, str], top: int) -> tuple[list[str], int]:
    """Returns the shapes, and where they end."""
    sides = [side for side in COLOURS if row[side]]
    title = f'{row[""]}: {row["entities × clients"].split(", ")[0]}'
    shapes = [text(12, top + len(sides) * BAR // 2 + 4, title, 'font-weight="bold"')]
    for side in sides:
        end = x_of(float(row[side].replace(",", "")))
        size = f'width="{end - LEFT}" height="{BAR - 2}"'
        shapes.append(f'<rect x="{LEFT}" y="{top}" {size} fill="{COLOURS[side]}"/>')
        shapes.append(text(LEFT - 6, top + 11, side, 'text-anchor="end"'))
        shapes.append(text(end + 5, top + 11, row[side], HALO))
        top += BAR
    return shapes, top + GAP


def main() -> None:
    bars: list[str] = []
    top = TOP
    for row in read_table():
        shapes, top = draw_row(row, top)
        bars += shapes
    title = "Milliseconds of CPU a tick, by entities × clients (log scale)"
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{top + BOTTOM}"'
        ' font-family="sans-serif" font-size="12" fill="#24292f">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(12, 24, title, 'font-size="15" font-weight="bold"'),
        *draw_axis(top),
        *bars,
        "</svg>\n",
    ]
    (DOCS / "performance.svg").write_text("\n".join(lines))


if __name__ == "__main__":
    main()
