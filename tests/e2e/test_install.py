"""What a user gets from `cmake --install`, used from outside the checkout."""

import re
import subprocess
from pathlib import Path

import pytest
from harness.games import ROOT, VERSION
from harness.programs import PROGRAMS, complaint, environment, orrery
from harness.survival import play_survival

EMBEDDING = """
cmake_minimum_required(VERSION 3.21)
project(casino C)
find_package(orrery REQUIRED server)
add_executable(casino casino.c)
target_link_libraries(casino PRIVATE orrery::server)
"""

HOST_AND_PLAYER = """
#include <orrery/client.h>
#include <orrery/server.h>

#include <stdio.h>

int main(void) {
    orr_error error;
    orr_server *server =
        orr_start_server(&casino, (const char *[]){"--listen", "127.0.0.1:0", NULL}, &error);
    char url[80];
    snprintf(url, sizeof url, "tcp://%s", orr_server_address(server));
    orr_client *client = orr_connect(&(orr_client_desc){.url = url}, &error);
    uint64_t seq = orr_client_send(client, "bet", ORR_JSON({"stake": 3}), &error);
    printf("the bet is %s", orr_status_name(orr_client_await(client, seq, -1, &error)->error.code));
    orr_disconnect(client);
    return !orr_stop_server(server, &error);
}
"""


def shell(command, prefix):
    env = environment(None)
    env["PATH"] = f"{prefix}/bin:{env['PATH']}"
    done = subprocess.run(command, shell=True, env=env, capture_output=True, text=True, timeout=200)
    assert done.returncode == 0 and "warning" not in done.stderr.lower(), done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """It is moved after the install, since nothing in it may depend on where it is."""
    folder = tmp_path_factory.mktemp("installed")
    command = ["cmake", "--install", PROGRAMS.parent, "--prefix", folder / "first"]
    subprocess.run(command, check=True, capture_output=True)
    return (folder / "first").rename(folder / "prefix")


def play(server):
    player = server.join(guest="a secret of mine")
    assert player.refusal("cmd", "too fast", name="steer", args={"x": 2}) == "rejected"
    player.steer(1, 0)
    player.until(lambda: player.entities[player.avatar]["Position"]["x"] > 255)
    assert "Wallet" in player.entities[player.avatar]

    player.steer(0, 0)
    admin = server.admin()
    admin.edit(["set", player.avatar, "Wallet", {"coins": 1000}])
    again = server.join(guest="a secret of mine")
    assert again.entities[again.avatar]["Position"]["x"] > 255
    assert again.entities[again.avatar]["Wallet"]["coins"] >= 1000


def test_the_package_does_not_lead_back_to_the_checkout(prefix):
    files = list(prefix.rglob("*.cmake"))
    assert files and not any(str(ROOT) in file.read_text() for file in files)


def test_what_is_installed_has_the_projects_version(prefix):
    for program in "orrery", "orreryctl":
        assert shell(f"{program} --version", prefix).split() == [program, VERSION]
    described = " ".join(map(str, prefix.rglob("*.pc")))
    assert set(shell(f"grep -h ^Version: {described}", prefix).split()) == {"Version:", VERSION}
    (config,) = prefix.rglob("orrery-config-version.cmake")
    assert f'set(PACKAGE_VERSION "{VERSION}")' in config.read_text()


def test_the_survival_game_is_installed_whole(serve, prefix):
    game = prefix / "share/orrery/examples/survival"
    play_survival(serve(game, program=prefix / "bin/orrery"))


def test_the_lua_template_passes_its_test_and_serves(serve, prefix):
    assert "1 passed" in shell("orrery new mygame && orrery test mygame", prefix)
    definitions = (ROOT / "server/game/lua/orrery.d.lua").read_text()
    assert Path("mygame/orrery.d.lua").read_text() == definitions
    play(serve("mygame", "--check-determinism", program=prefix / "bin/orrery"))
    game = Path("mygame/game.lua")
    game.write_text(game.read_text().replace("SPEED = 60", "SPEED = 61"))
    assert "1 of 1 tests failed" in complaint(1, "test", "mygame", "mygame/tests/game.lua")


def test_the_c_template_builds_as_it_says_and_serves(serve, prefix):
    said = shell("orrery new 'my game' --lang c", prefix)
    steps = re.findall(r"^    (c.*)", said, re.MULTILINE)
    assert "100% tests passed" in shell(" && ".join(steps), prefix)
    assert "orrery serve build/my_game.so" in said
    play(serve("my game/build/my_game.so", "--check-determinism", program=prefix / "bin/orrery"))


def test_a_program_embeds_the_server(serve, prefix):
    blocks = re.findall(r"```c\n(.*?)```", (ROOT / "docs/games.md").read_text(), re.DOTALL)
    Path("casino.c").write_text(blocks[0] + next(code for code in blocks if "orr_main" in code))
    Path("CMakeLists.txt").write_text(EMBEDDING)
    shell("cmake -B build && cmake --build build", prefix)
    server = serve("--record", "night.orr", program="build/casino")
    player = server.join()
    assert player.refusal("cmd", "from 1 to 100", name="bet", args={}) == "bad_args"
    assert player.result("cmd", name="bet", args={"stake": 3})["coins"] in (7, 13)
    server.stop()
    assert "match every recorded hash" in shell("build/casino verify night.orr", prefix)


def test_one_program_can_be_both_the_server_and_a_player(prefix):
    game = re.search(r"```c\n(.*?)```", (ROOT / "docs/games.md").read_text(), re.DOTALL)[1]
    Path("casino.c").write_text(game + HOST_AND_PLAYER)
    both = EMBEDDING.replace("REQUIRED", "REQUIRED client")
    Path("CMakeLists.txt").write_text(both.replace("PRIVATE", "PRIVATE orrery::client"))
    assert "the bet is ok" in shell("cmake -B build && cmake --build build && build/casino", prefix)


def test_new_never_overwrites():
    Path("mine/tests").mkdir(parents=True)
    Path("mine/tests/game.lua").write_text("-- mine")
    assert "mine/tests/game.lua" in complaint(1, "new", "mine")
    assert [path.read_text() for path in Path("mine").rglob("*.lua")] == ["-- mine"]
    assert "lua or c" in complaint(2, "new", "other", "--lang", "rust")
    assert not Path("other").exists()
    orrery("new", "deep/er/game")
    assert Path("deep/er/game/game.lua").exists()
