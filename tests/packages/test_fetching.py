"""The whole server through FetchContent, which takes too long to build for tests/e2e."""

import subprocess

from harness.games import ROOT
from roots import run

PROJECT = """
cmake_minimum_required(VERSION 3.21)
project(mine C)
set(ORRERY_SERVER ON)
set(ORRERY_WEB OFF)
set(ORRERY_NATS OFF)
include(FetchContent)
FetchContent_Declare(orrery GIT_REPOSITORY file://{root} GIT_TAG {commit})
FetchContent_MakeAvailable(orrery)
add_executable(mine {root}/server/main.c)
target_link_libraries(mine PRIVATE orrery::server orrery::client)
"""


def test_fetch_content_gives_the_server_and_may_leave_out_the_cluster(tmp_path):
    commit = run("git", "-C", ROOT, "rev-parse", "HEAD").strip()
    (tmp_path / "CMakeLists.txt").write_text(PROJECT.format(root=ROOT, commit=commit))
    run("cmake", "-B", "build", "-G", "Ninja", cwd=tmp_path)
    run("cmake", "--build", "build", "--target", "mine", cwd=tmp_path)
    mine = tmp_path / "build/mine"
    assert "tick 3 hash" in run(mine, "run", "--ticks", 3)
    assert "libnats" not in run("ldd", mine)
    for more in [], ["--check-config"]:
        command = [mine, "serve", "--cluster", "nats://127.0.0.1:1", *more]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 2 and "--cluster: this build has no cluster" in done.stderr
