"""The compose files, without a Docker engine: they are read, and their commands run on loopback."""

import json
import os
import subprocess
from contextlib import ExitStack

import pytest
from harness import ADMIN_TOKEN
from harness.games import ROOT
from harness.nats import NatsServer, free_port
from harness.programs import PROGRAMS, Server, environment, orrery, wait_for
from roots import run

FILES = ["compose.yaml", "cluster.yaml"]


@pytest.fixture(scope="module", autouse=True)
def programs():
    run(ROOT / "dev", "build")


def services_of(name):
    variables = {**os.environ, "ORRERY_ADMIN_TOKEN": ADMIN_TOKEN}
    path = ROOT / "docker" / name
    text = run("docker-compose", "-f", path, "config", "--format", "json", env=variables)
    return json.loads(text)["services"]


def arguments_of(service, replacements):
    words = (service.get("entrypoint") or ["orrery"])[1:] + service["command"]
    for old, new in replacements.items():
        words = [word.replace(old, str(new)) for word in words]
    return words


def files_of(service):
    """Where on this machine each mounted file or folder is."""
    return {each["target"]: each["source"] for each in service["volumes"] if each["type"] == "bind"}


@pytest.mark.parametrize("name", FILES)
def test_compose_reads_the_file_and_orrery_its_settings(name, tmp_path):
    servers = [each for each in services_of(name).values() if "build" in each]
    assert servers
    for server in servers:
        variables = {"ORRERY_DATA": tmp_path, **server["environment"]}
        orrery(*arguments_of(server, files_of(server)), "--check-config", env=variables)


@pytest.mark.parametrize("name", FILES)
def test_every_volume_has_a_source(name):
    """Compose takes `a:/data` for a path on a Windows drive."""
    for service in services_of(name).values():
        assert all("source" in each and each["target"][0] == "/" for each in service["volumes"])


def start_nats(stack, server, service, addresses):
    own = {"0.0.0.0:6222": f"127.0.0.1:{server.route_port}", "=8222": f"={server.monitor_port}"}
    paths = {"/data": server.name, **files_of(service)}
    arguments = arguments_of(service, {**own, **addresses, **paths})
    where = "--addr=127.0.0.1", f"--port={server.port}", f"--log={server.name}.log"
    program = run(ROOT / "tests/soak/fetch-nats", "unstable").strip() + "/nats-server"
    server.process = subprocess.Popen([program, *arguments, *where])
    stack.callback(server.kill)


def start_node(stack, service, addresses):
    port = free_port()
    published = {f":{service['ports'][0]['published']}/": f":{port}/"}
    arguments = arguments_of(service, {**published, **addresses, **files_of(service)})
    variables = {"ORRERY_DATA": "/data", "ORRERY_LISTEN": f"127.0.0.1:{port}"}
    node = Server(*arguments, env={**variables, **service["environment"]})
    stack.callback(node.process.kill)
    node.wait_until_ready()
    wait_for(lambda: node.get("/readyz") == 200)
    return node


def world_via(node):
    url = f"ws://127.0.0.1:{node.port}/ws"
    command = PROGRAMS / "orreryctl", "--url", url, "worlds", "--json"
    (world,) = json.loads(run(*command, env=environment(None)))
    return world


def test_the_clusters_commands_make_a_cluster(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    services = services_of("cluster.yaml")
    nats = [NatsServer(name) for name in services["node1"]["depends_on"]]
    addresses = {f"{each.name}:4222": f"127.0.0.1:{each.port}" for each in nats}
    addresses |= {f"{each.name}:6222": f"127.0.0.1:{each.route_port}" for each in nats}
    with ExitStack() as stack:
        for server in nats:
            start_nats(stack, server, services[server.name], addresses)
        wait_for(lambda: all(server.is_ready() for server in nats))
        assert all(server.page("/varz")["jetstream"]["config"]["sync_always"] for server in nats)
        first = start_node(stack, services["node1"], addresses)
        second = start_node(stack, services["node2"], addresses)
        before = world_via(second)
        assert before["node"] == f"ws://127.0.0.1:{first.port}/ws"
        first.stop()
        after = world_via(second)
        assert after["node"] == f"ws://127.0.0.1:{second.port}/ws"
        assert after["tick"] >= before["tick"]
        second.stop()


def test_prometheus_reads_its_compose_config():
    run("promtool", "check", "config", ROOT / "docker/prometheus.yaml")
