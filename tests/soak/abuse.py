"""`./dev soak [SECONDS]`: a journaled server on loopback, with honest players beside abusers.

It must hold its tick rate with flat memory, under a cap, and every replica that is checked must
be right.
"""

import json
import re
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from subprocess import run
from urllib.request import urlopen

import abusers
from harness.programs import PROGRAMS, Server, environment

RATE_HZ = 30
SHORTEST_S = 120  # a client that never reads takes a minute to be found out
SAMPLE_COUNT = 400  # memory rises and falls with the backlogs, about twice a minute
MAX_GROWTH = 1.05  # of memory, from the second quarter to the last
MEMORY_CAP_MIB = 512  # RLIMIT_DATA, so past it an allocation fails
MAX_ACK_MS = 200  # for 99% of the steady players' commands
GAME = Path(__file__).with_name("game.lua")

# How many of each at once, and the seconds between the visits of one.
ABUSERS = [
    (abusers.send_garbage, 2, 0.1),
    (abusers.dribble, 20, 0.5),
    (abusers.half_speak, 60, 10),
    (abusers.loop, 1, 0.1),
    (abusers.flood, 3, 1),
    (abusers.rejoin, 1, 1),
    (abusers.never_read, 10, 0.5),
    (abusers.vanish, 2, 0.2),
]
MAY_LEAVE = abusers.loop, abusers.rejoin, abusers.vanish  # the rest must be cut off


def read_metrics(port):
    with urlopen(f"http://127.0.0.1:{port}/metrics", timeout=10) as reply:
        lines = re.findall(r"^(\w\S*) (\S+)$", reply.read().decode(), re.MULTILINE)
    return {"time": time.monotonic(), **{name: float(value) for name, value in lines}}


def play(url, count, seconds, encoding):
    """The report of `orreryctl load`, which fails if a bot is lost or its replica is wrong."""
    flags = f"--clients {count} --seconds {seconds} --encoding {encoding} --commands 5 --check 10"
    command = [PROGRAMS / "orreryctl", "load", "--url", url, "--json", *flags.split()]
    done = run(command, capture_output=True, text=True, env=environment(None), timeout=seconds + 60)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


def churn(port, stop):
    reports = []
    while not stop.is_set():
        encoding = "plain" if len(reports) % 2 else "packed"
        reports.append(play(f"ws://127.0.0.1:{port}/ws", 20, 3, encoding))
    return reports


def keep_abusing(visit, pause_s, port, stop):
    endings = Counter()
    while not stop.wait(pause_s):
        try:
            endings[visit.__name__, visit(port, stop)] += 1
        except ConnectionError:
            endings[visit.__name__, "cut off"] += 1
    return endings


def soak(port, seconds):
    stop = threading.Event()
    with ThreadPoolExecutor(2 + sum(count for _, count, _ in ABUSERS)) as pool:
        try:
            steady = pool.submit(play, f"tcp://127.0.0.1:{port}", 100, seconds, "packed")
            churning = pool.submit(churn, port, stop)
            abusing = [
                pool.submit(keep_abusing, visit, pause_s, port, stop)
                for visit, count, pause_s in ABUSERS
                for _ in range(count)
            ]
            samples = [read_metrics(port)]
            while len(samples) <= SAMPLE_COUNT:
                due = samples[0]["time"] + seconds * len(samples) / SAMPLE_COUNT
                time.sleep(max(0, due - time.monotonic()))
                samples.append(read_metrics(port))
        finally:
            stop.set()
    endings = sum((abuser.result() for abuser in abusing), Counter())
    return samples, [steady.result(), *churning.result()], endings


def rate_between(first, last):
    ticks = "orrery_tick_duration_seconds_count"
    return (last[ticks] - first[ticks]) / (last["time"] - first["time"])


def judge(samples, reports, endings):
    """Each figure, and whether it is good."""
    rate = rate_between(samples[0], samples[-1])
    tenths = samples[:: SAMPLE_COUNT // 10]
    slowest = min(map(rate_between, tenths, tenths[1:]))
    yield f"{rate:.2f} ticks a second", rate >= RATE_HZ * 0.995
    yield f"{slowest:.2f} in the slowest tenth", slowest >= RATE_HZ * 0.98
    cpu_s = samples[-1]["process_cpu_seconds_total"] - samples[0]["process_cpu_seconds_total"]
    cores = cpu_s / (samples[-1]["time"] - samples[0]["time"])
    yield f"{cores:.2f} of a core in all, or {1000 * cores / rate:.1f} ms a tick", cores < 1

    memory = [sample["process_resident_memory_bytes"] / 2**20 for sample in samples]
    starved = samples[-1].get('orrery_refusals_total{code="no_memory"}', 0)
    peak = f"{max(memory):.0f} MiB at most, under a cap of {MEMORY_CAP_MIB}"
    yield f"{peak}; {starved:.0f} refusals for want of memory", not starved
    size = SAMPLE_COUNT // 4
    quarters = [statistics.median(memory[i * size : (i + 1) * size]) for i in range(4)]
    figures = ", ".join(f"{quarter:.1f}" for quarter in quarters)
    yield f"{figures} MiB in each quarter", quarters[3] <= quarters[1] * MAX_GROWTH

    checks = sum((Counter(report["checks"]) for report in reports), Counter())
    commands = sum((Counter(report["commands"]) for report in reports), Counter())
    players = sum(report["clients"] for report in reports)
    resumes = sum(report["resumes"] for report in reports)
    yield f"{players} honest players, {resumes} cut off", resumes == 0
    yield (
        f"{checks['matched']} of their replicas matched, {checks['differed']} differed",
        checks["matched"] > 0 and checks["differed"] == 0,
    )
    yield (
        f"{commands['acked']} of their commands acked, {commands['refused']} refused",
        commands["acked"] > 0 and commands["refused"] == 0,
    )
    ack_ms = reports[0]["ack_ms"]["p99"]
    yield f"99% of the steady players' within {ack_ms:.0f} ms", ack_ms <= MAX_ACK_MS
    for visit, _, _ in ABUSERS:
        cut_off, left = (endings[visit.__name__, ending] for ending in ("cut off", "left"))
        expected = left + cut_off if visit in MAY_LEAVE else cut_off
        yield f"{visit.__name__}: {cut_off} cut off, {left} left", expected > 0


def main(seconds):
    with tempfile.TemporaryDirectory() as data:
        flags = f"--listen 127.0.0.1:0 --rate {RATE_HZ} --keep-segments 3 --threads 2"
        capped = "prlimit", f"--data={MEMORY_CAP_MIB << 20}"
        server = Server("serve", GAME, "--data", data, *flags.split(), under=capped)
        try:
            verdicts = list(judge(*soak(server.wait_until_ready().port, seconds)))
            server.stop()
        except BaseException:
            print(server.log()[-2000:], file=sys.stderr)
            raise
        finally:
            server.process.kill()
    for figure, is_good in verdicts:
        print("ok  " if is_good else "BAD ", figure)
    return all(is_good for _, is_good in verdicts)


if __name__ == "__main__":
    given = sys.argv[1] if len(sys.argv) > 1 else "600"
    if not given.isdigit() or int(given) < SHORTEST_S:
        sys.exit(f"usage: ./dev soak [SECONDS], of at least {SHORTEST_S}")
    sys.exit(0 if main(int(given)) else 1)
