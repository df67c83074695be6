"""The whole server through FetchContent, which takes too long to build for tests/e2e."""

import shutil
import subprocess

import pytest
from harness.games import ROOT
from harness.programs import Server
from harness.survival import play_survival
from roots import run

PROJECT = """
cmake_minimum_required(VERSION 3.21)
project(mine C)
set(ORRERY_SERVER ON)
set(ORRERY_NATS OFF)
include(FetchContent)
FetchContent_Declare(orrery GIT_REPOSITORY file://{root} GIT_TAG {commit})
FetchContent_MakeAvailable(orrery)
add_executable(mine {root}/server/main.c)
target_link_libraries(mine PRIVATE orrery::server orrery::client)
install(TARGETS mine)
"""


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An install, whose source and build have been deleted."""
    project, prefix = tmp_path_factory.mktemp("project"), tmp_path_factory.mktemp("prefix")
    commit = run("git", "-C", ROOT, "rev-parse", "HEAD").strip()
    (project / "CMakeLists.txt").write_text(PROJECT.format(root=ROOT, commit=commit))
    run("cmake", "-B", "build", "-G", "Ninja", cwd=project)
    run("cmake", "--build", "build", cwd=project)
    run("cmake", "--install", "build", "--prefix", prefix, cwd=project)
    shutil.rmtree(project)
    return prefix


def test_an_install_from_a_git_url_serves_the_survival_game(prefix, tmp_path):
    game = prefix / "share/orrery/examples/survival"
    flags = "--listen", "127.0.0.1:0", "--data", tmp_path
    server = Server("serve", game, *flags, program=prefix / "bin/orrery")
    try:
        play_survival(server.wait_until_ready())
    finally:
        server.stop()


def test_fetch_content_gives_the_server_and_may_leave_out_the_cluster(prefix):
    mine = prefix / "bin/mine"
    assert "tick 3 hash" in run(mine, "run", "--ticks", 3)
    assert "libnats" not in run("ldd", mine)
    for more in [], ["--check-config"]:
        command = [mine, "serve", "--cluster", "nats://127.0.0.1:1", *more]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 2 and "--cluster: this build has no cluster" in done.stderr
