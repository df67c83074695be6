"""The libraries, as another project gets them: by pkg-config, and by FetchContent."""

import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from harness.games import ROOT
from harness.programs import PROGRAMS

WILDFIRE = ROOT / "examples/headless/wildfire.c"
CPP_FLAGS = "-std=c++17 -Wall -Wextra -Wno-missing-field-initializers -Werror"

FETCHING = """
cmake_minimum_required(VERSION 3.21)
project(forest C)
include(FetchContent)
FetchContent_Declare(orrery GIT_REPOSITORY file://{repository} GIT_TAG main)
FetchContent_MakeAvailable(orrery)
add_executable(wildfire {wildfire})
target_link_libraries(wildfire PRIVATE orrery::core)
orrery_add_module(flock {flock})
"""


def shell(command):
    done = subprocess.run(command, shell=True, capture_output=True, text=True, timeout=280)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wildfire_output():
    return shell(f"'{PROGRAMS}/wildfire'")


@pytest.fixture
def installed(monkeypatch):
    """It is moved after the install, since nothing in it may depend on where it is."""
    shell(f"cmake --install '{PROGRAMS.parent}' --prefix first && mv first prefix")
    monkeypatch.setenv("PKG_CONFIG_PATH", str(next(Path("prefix").rglob("pkgconfig"))))


def test_pkg_config_gives_the_ecs(installed, wildfire_output):
    shell(f"cc '{WILDFIRE}' $(pkg-config --cflags --libs orrery)")
    assert shell("./a.out") == wildfire_output


def test_pkg_config_gives_flags_under_which_a_pair_of_floats_is_rounded(installed):
    Path("pair.c").write_text(
        """
        __attribute__((noinline)) void narrow(const double *from, double *to) {
            float x = (float)from[0], y = (float)from[1];
            to[0] = x;
            to[1] = y;
        }
        int main(int count, char **arguments) {
            double pair[] = {0.1 * count, 0.1 * count};
            narrow(pair, pair);
            return pair[0] == 0.1;
        }
        """
    )
    shell("cc -O2 pair.c $(pkg-config --cflags orrery) && ./a.out")


def test_pkg_config_gives_the_client(installed):
    example = re.search(r"```c\n(.*?)```", (ROOT / "docs/c-client.md").read_text(), re.DOTALL)[1]
    Path("example.c").write_text(example)
    shell("cc example.c $(pkg-config --cflags --libs orrery-client)")


def test_pkg_config_gives_maps_to_a_games_test(installed):
    Path("main.c").write_text(
        f'#include "{ROOT}/tests/games/cave.c"\n#include <orrery/rehearsal.h>\n'
        "int main(void) { orr_error error;\n"
        "orr_destroy_rehearsal(orr_create_rehearsal(&(orr_rehearsal_desc){&rules}, &error)); }"
    )
    shell("cc main.c $(pkg-config --cflags --libs orrery-data)")
    program = Path("a.out").resolve()
    assert "depth -3 walls 1" in shell(f"cd '{ROOT}/tests/games/maps' && '{program}' 2>&1")


def test_fetch_content_gives_the_ecs_with_none_of_the_servers_needs(wildfire_output):
    shell("git init -q -b main repository")
    git = f"git --git-dir repository/.git --work-tree '{ROOT}' -c user.name=a -c user.email=a"
    shell(f"{git} add --all && {git} commit -q -m 'The files as they are now'")
    flock = ROOT / "examples/flock/flock.c"
    Path("CMakeLists.txt").write_text(
        FETCHING.format(
            repository=Path("repository").resolve(), wildfire=f'"{WILDFIRE}"', flock=f'"{flock}"'
        )
    )
    shell("cmake -B build -G Ninja -DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON")
    assert not re.search("OPENSSL|NPM", Path("build/CMakeCache.txt").read_text())
    shell("cmake --build build && cmake --install build --prefix prefix")
    assert shell("build/wildfire") == wildfire_output
    assert [library.name for library in Path("build").rglob("*.a")] == ["liborrery_core.a"]
    assert not Path("prefix").exists()


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_each_function_of_each_header_links_from_cpp(installed, compiler):
    headers = sorted(Path("prefix/include").glob("orrery/*.h"))
    listing = shell("nm -g --defined-only --format=just-symbols $(find prefix -name '*.a')").split()
    declared = {name for path in headers for name in re.findall(r"(\w+)\(", path.read_text())}
    functions = sorted(declared.intersection(listing))
    assert {"orr_spawn", "orr_connect", "orr_add_command"} <= set(functions)
    lines = [f"#include <orrery/{path.name}>" for path in headers]
    lines += [f"auto *use_{name} = {name};" for name in functions]
    Path("all.cpp").write_text("\n".join(lines))
    shell(f"{compiler} {CPP_FLAGS} -c all.cpp $(pkg-config --cflags orrery-client)")
    wanted = shell("nm --undefined-only --format=just-symbols all.o").split()
    assert [name for name in functions if name not in wanted] == []


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_the_macros_and_the_manuals_program_work_in_cpp(installed, compiler):
    program = re.search(r"```cpp\n(.*?)```", (ROOT / "docs/cpp.md").read_text(), re.DOTALL)[1]
    Path("manual.cpp").write_text(program)
    for source, output in ("manual.cpp", "Ada is at 2\n"), (ROOT / "tests/cpp/macros.cpp", ""):
        cflags = "-fno-exceptions -fno-rtti $(pkg-config --cflags orrery-client)"
        shell(f"{compiler} {CPP_FLAGS} {cflags} -c '{source}' -o program.o")
        assert shell("g++ program.o $(pkg-config --libs orrery) && ./a.out") == output


def test_a_game_may_be_a_module_in_cpp(installed):
    game = re.findall(r"```cpp\n(.*?)```", (ROOT / "docs/cpp.md").read_text(), re.DOTALL)[-1]
    Path("game.cpp").write_text(game)
    shell(f"g++ {CPP_FLAGS} -shared -fPIC game.cpp -o game.so $(pkg-config --cflags orrery)")
    shell(f"'{PROGRAMS}/orrery' run ./game.so --ticks 3 --save end.orr")
    assert '"ticks":3' in shell(f"'{PROGRAMS}/orrery' dump end.orr").replace(" ", "")


def test_no_two_libraries_define_one_name_and_each_name_has_a_prefix(installed):
    """So that a program can link them all beside its own code."""
    listing = shell("nm -g --defined-only --format=just-symbols $(find prefix -name '*.a')")
    names = Counter(name for name in listing.split() if not name.startswith("_"))
    assert "orr_connect" in names and "orr_start_server" in names
    assert [name for name, count in names.items() if count > 1] == []
    assert [name for name in names if not re.match(r"orr_|[a-z]+__|lua|llhttp", name)] == []
