import re
import subprocess
import sys
from pathlib import Path

from harness import ADMIN_TOKEN, TIMEOUT_S
from harness.games import ROOT
from harness.programs import PROGRAMS

LIBRARY = PROGRAMS.parent / "lib/liborrery-client.so"


def test_the_library_shows_the_flat_header_and_nothing_else():
    shown = subprocess.check_output(["nm", "-Dj", "--defined-only", LIBRARY], text=True).split()
    header = (ROOT / "clients/c/include/orrery/flat.h").read_text()
    assert set(shown) == set(re.findall(r"(orr_flat_\w+)\(", header))


def python(*arguments):
    # A sanitizer's runtime must be loaded first, and would report the interpreter's own leaks.
    needed = subprocess.check_output(["ldd", LIBRARY], text=True)
    runtimes = re.findall(r"/\S+/lib[at]san\S+", needed)
    variables = {"LD_PRELOAD": " ".join(runtimes), "ASAN_OPTIONS": "detect_leaks=0"}
    variables["LD_LIBRARY_PATH"] = LIBRARY.parent
    command = sys.executable, *arguments
    return subprocess.check_output(command, env=variables, timeout=TIMEOUT_S, text=True)


def test_another_language_binds_it(swarm, serve):
    duel = serve(ROOT / "tests/clients/games/duel.lua", "--lockstep", 1)
    program = Path(__file__).parent / "programs/bind_flat.py"
    urls = f"ws://127.0.0.1:{swarm().port}", f"tcp://127.0.0.1:{duel.port}"
    python(program, LIBRARY, ADMIN_TOKEN, *urls)


def test_the_manuals_example_gets_its_ack(swarm):
    example = re.search("```python\n(.*?)```", (ROOT / "docs/c-client.md").read_text(), re.S)[1]
    assert '"t":"ack","seq":1' in python("-c", example.replace("7777", str(swarm().port)))
