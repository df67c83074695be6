"""Times the JavaScript client's decoder beside that of Colyseus, on the same Node."""

import argparse
import json
import shutil
import sys
from pathlib import Path
from statistics import median

import peer
from measure import Failure, output_of

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[2] / "build"
PEER = BUILD / "colyseus"
TARGET = 3
MODES = {
    "decode": "decode",
    "read": "decode, then read every position",
    "callbacks": "decode, with a callback per move",
}


def cpu_ms(*command: object) -> float:
    return float(json.loads(output_of(*command))["cpu_ms"])


def has_peer() -> bool:
    try:
        peer.install(PEER)
    except Failure as failure:
        print(f"Going on without Colyseus: {failure}")
        return False
    for name in "colyseus.js", "measure.js":
        shutil.copy(HERE / name, PEER)
    return True


def compare(mode: str, rounds: int, with_peer: bool) -> str:
    node = PEER / "node/bin/node" if with_peer else "node"
    ours, theirs = [], []
    for _ in range(rounds):
        ours.append(cpu_ms(node, HERE / "orrery.js", BUILD / "bin/orrery", mode))
        if with_peer:
            theirs.append(cpu_ms(node, PEER / "colyseus.js", mode))
    if not with_peer:
        return f"{median(ours):9.3f}"
    ratio = median(their / our for our, their in zip(ours, theirs))
    verdict = f"   at least {TARGET}: {'met' if ratio >= TARGET else 'MISSED'}"
    figures = f"{median(ours):9.3f}{median(theirs):10.3f}{ratio:8.1f}"
    return figures + verdict if mode == "decode" else figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, choices=range(1, 100), metavar="N")
    rounds = parser.parse_args().rounds
    with_peer = has_peer()
    print("\ndecode: 10,000 entities in JavaScript, in ms of CPU a tick")
    print(f"  {'':36}{'Orrery':>9}{'Colyseus':>10}{'ratio':>8}")
    try:
        for mode, title in MODES.items():
            print(f"  {title:36}{compare(mode, rounds, with_peer)}", flush=True)
    except Failure as failure:
        sys.exit(f"  FAILED: {failure}")


if __name__ == "__main__":
    main()
