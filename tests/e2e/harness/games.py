"""The tests' own games: `tally`, in C or Lua and in whatever version is asked for, and `held`."""

import functools
import re
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
MODULE_HEADER = ROOT / "server/game/sim/include/orrery/module.h"
(VERSION,) = re.findall(r'#define ORR_VERSION "(.+)"', MODULE_HEADER.read_text())
USUAL = {"STEP": 1, "WIDE": 0, "NOTES": 1, "GUILTY": 0, "BROKEN": 0}


def compile_module(source, *flags):
    headers = [f"-I{ROOT / room}/include" for room in ("core", "server/game/sim")]
    with tempfile.TemporaryDirectory() as folder:
        module = Path(folder, "module.so")
        command = ["cc", "-shared", "-fPIC", *headers, *flags, source, "-o", module]
        subprocess.run(command, check=True)
        return module.read_bytes()


@functools.cache
def tally_bytes(ending, **changes):
    options = {**USUAL, **{name.upper(): value for name, value in changes.items()}}
    if ending == "so":
        flags = (f"-D{name}={value}" for name, value in options.items())
        return compile_module(ROOT / "tests/games/tally.c", *flags)
    values = ", ".join(map(str, options.values()))
    source = (ROOT / "tests/games/tally.lua").read_text()
    return re.sub(r"(?<=BROKEN = ).*", values, source, count=1).encode()


class Tally:
    def __init__(self, ending):
        self.ending = ending
        self.path = Path(f"tally.{ending}")
        self.write()

    def write(self, **changes):
        """Over the old file, as a compiler or an editor may."""
        self.path.write_bytes(tally_bytes(self.ending, **changes))
        return self.path

    def cut_short(self):
        whole = tally_bytes(self.ending)
        self.path.write_bytes(whole[: whole.rindex(b"end)") if self.ending == "lua" else 5000])


@functools.cache
def held_bytes():
    return compile_module(ROOT / "tests/games/held.c")


def write_held():
    Path("held.so").write_bytes(held_bytes())
    return "held.so"
