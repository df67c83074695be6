"""Reads off what programs depend on: flags, routes, metrics, exported functions and vectors."""

import hashlib
import json
import re
import subprocess

from harness.programs import PROGRAMS, run

ROUTES = "/ /healthz /readyz /metrics /worlds /orrery.js /play/ /play/orrery.js".split()


def help_of(program, *command):
    return run(program, *command, "--help").stdout


def commands_of(program):
    return re.findall(r"^  ([a-z]+) ", help_of(program), re.M)


def flags_of(program, command):
    """Whether each takes a value."""
    rows = re.findall(r"^  (--[a-z-]+)( [A-Z]| \w+\|)?", help_of(program, command), re.M)
    return {flag: bool(value) for flag, value in rows}


def defaults_of_serve():
    """Those that can be given back as they are printed."""
    text = help_of("orrery", "serve")
    return dict(re.findall(r"^  --([a-z-]+) .*\(default: (\S+)\)$", text, re.M))


def routes_of(server):
    return {route: server.get(route) for route in ROUTES}


def metrics_of(server):
    """The type of each family, and the labels of each series."""
    text = server.fetch("/metrics")[1]
    series = re.findall(r"^(\w+)(\S*) ", text, re.M)
    labels = {name: dict.fromkeys(re.findall(r'(\w+)="', rest), True) for name, rest in series}
    return {"types": dict(re.findall(r"^# TYPE (\w+) (\w+)", text, re.M)), "labels": labels}


def exported_functions():
    command = "nm", "-Dj", "--defined-only", PROGRAMS / "orrery"
    return set(subprocess.check_output(command, text=True).split())


def vectors_of(root):
    """What each stream of the wire vectors is about, by its digest."""
    return {
        hashlib.sha256(json.dumps(stream).encode()).hexdigest()[:16]: stream["about"]
        for path in sorted(root.glob("tests/vectors/streams/*.json"))
        for stream in json.loads(path.read_text())
    }
