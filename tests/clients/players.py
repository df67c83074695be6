"""Each of our clients, doing the same: join, send `steer`, and give its result or raise Failure."""

import json
import subprocess

import pytest
from harness import TIMEOUT_S
from harness.games import ROOT
from harness.programs import run

import orrery


class Failure(Exception):
    pass


def in_c(url, token=None, ca_file=None):
    flags = [*(["--token", token] if token else []), *(["--ca-file", ca_file] if ca_file else [])]
    done = run("orreryctl", "send", "steer", "--json", "--url", url, *flags, exits=(0, 1))
    if done.returncode:
        raise Failure(done.stderr)
    return json.loads(done.stdout)["result"]


def in_python(url, **options):
    try:
        with orrery.connect(url, **options) as client:
            return client.send("steer").result()
    except orrery.OrreryError as error:
        raise Failure(str(error)) from None


def in_javascript(url, ca_file=None, **options):
    options |= {"url": url, "caFile": str(ca_file)} if ca_file else {"url": url}
    command = ["node", ROOT / "tests/clients/programs/send.js", json.dumps(options)]
    outcome = json.loads(subprocess.check_output(command, timeout=TIMEOUT_S))
    if "error" in outcome:
        raise Failure(outcome["error"])
    return outcome.get("result")


PLAYERS = [in_c, in_python, in_javascript]
for_each_client = pytest.mark.parametrize("play", PLAYERS)
