"""The image, built by buildah on a base that debootstrap makes, and run as its metadata says."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from harness.games import ROOT, VERSION
from harness.programs import wait_for
from harness.survival import play_survival
from roots import RELEASE, SMALL_SWARM, ContainedServer, inside, play, run

BASE = f"docker.io/library/debian:{RELEASE}-slim"


class Container:
    def __init__(self, buildah):
        self.name = buildah("from", "--pull-never", "orrery")
        self.root = Path(buildah("mount", self.name))
        image = json.loads(buildah("inspect", "--type", "image", "orrery"))
        self.config = image["Docker"]["config"]

    def prefix(self, port, *more):
        variables = *self.config["Env"], f"ORRERY_LISTEN=127.0.0.1:{port}", *more
        return inside(self.root, self.config["User"], variables)

    def serve(self, *arguments, variables=()):
        command = *self.config["Entrypoint"], *(arguments or self.config["Cmd"])
        return ContainedServer(self.prefix(0, *variables), *command)

    def is_healthy(self, port):
        check = self.config["Healthcheck"]["Test"][1:]
        return subprocess.run([*self.prefix(port), *check]).returncode == 0


def make_base(buildah, clean_root):
    """Its npm trusts what this machine's does, which matters behind a proxy."""
    base = buildah("from", "scratch")
    buildah("add", "-q", base, clean_root, "/")
    if authorities := os.environ.get("NODE_EXTRA_CA_CERTS"):
        buildah("copy", "-q", base, authorities, "/etc/authorities.pem")
        buildah("config", "--env", "NODE_EXTRA_CA_CERTS=/etc/authorities.pem", base)
    buildah("commit", "-q", "--rm", base, BASE)


@pytest.fixture(scope="module")
def container(clean_root, tmp_path_factory):
    folder = tmp_path_factory.mktemp("image")
    own = "buildah", "--root", folder / "store", "--runroot", folder / "run", "--storage-driver=vfs"

    def buildah(*arguments):
        variables = {**os.environ, "BUILDAH_ISOLATION": "chroot"}
        return run(*own, *arguments, env=variables, cwd=ROOT).strip()

    make_base(buildah, clean_root)
    options = ["--pull-never", "--format=docker", "--tag=orrery", "--file=docker/Dockerfile"]
    buildah("bud", *options, ".")
    made = Container(buildah)
    yield made
    buildah("rm", made.name)
    shutil.rmtree(folder)


def test_the_image_is_played_stopped_as_process_1_and_recovered(container):
    assert container.config["User"] == "10001:10001"
    assert set(container.config["Volumes"]) == {"/data", "/game"}
    with container.serve(variables=[SMALL_SWARM]) as server:
        assert container.is_healthy(server.port) and server.get("/") == 200
        url = f"ws://127.0.0.1:{server.port}/ws"
        orreryctl = *container.prefix(server.port), "orreryctl", "--url", url
        run(*orreryctl, "load", "--clients", 10, "--check", 2, "--seconds", 2)
        run(*orreryctl, "save")
        player = play(server)
        server.stop_while(player)
    assert not container.is_healthy(server.port)
    with container.serve(variables=[SMALL_SWARM]) as server:
        back = server.join()
        assert back.welcome["tick"] >= player.tick
        server.stop_while(back)


def test_the_image_serves_a_game_from_its_volume(container):
    shutil.copytree(ROOT / "examples/arena", container.root / "game", dirs_exist_ok=True)
    with container.serve("serve", "/game", "--data", "/data/arena") as server:
        server.stop_while(server.join())


def test_the_image_serves_its_own_copy_of_the_survival_game(container):
    assert run(*container.prefix(0), "orrery", "--version").split()[-1] == VERSION
    game = "/usr/local/share/orrery/examples/survival"
    with container.serve("serve", game, "--data", "/data/survival") as server:
        server.stop_while(play_survival(server))


def test_the_image_joins_a_cluster(container, nats):
    variables = "ORRERY_DATA=", SMALL_SWARM
    with container.serve("serve", "--cluster", nats.url, variables=variables) as server:
        wait_for(lambda: server.get("/readyz") == 200)
        server.stop_while(play(server))
    assert nats.journal_bytes() > 0
