"""The compose files are only read here: running one takes a Docker engine."""

import json
import os

import pytest
from harness.games import ROOT
from harness.programs import orrery
from roots import run


@pytest.mark.parametrize("name", ["compose.yaml", "cluster.yaml"])
def test_compose_reads_the_file_and_orrery_its_settings(name, tmp_path):
    run(ROOT / "dev", "build")
    variables = {**os.environ, "ORRERY_ADMIN_TOKEN": "a token that the nodes share"}
    path = ROOT / "docker" / name
    text = run("docker-compose", "-f", path, "config", "--format", "json", env=variables)
    servers = [each for each in json.loads(text)["services"].values() if "build" in each]
    assert servers
    for server in servers:
        (game,) = (each["source"] for each in server["volumes"] if each["target"] == "/game")
        command = (server.get("entrypoint") or ["orrery"]) + server["command"]
        arguments = [game if word == "/game" else word for word in command[1:]]
        orrery(*arguments, "--check-config", env={"ORRERY_DATA": tmp_path, **server["environment"]})


def test_prometheus_reads_its_compose_config():
    run("promtool", "check", "config", ROOT / "docker/prometheus.yaml")
