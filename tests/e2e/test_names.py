"""One name means one thing in all headers, and a module sees only what the installed ones do."""

import json
import re
import subprocess
from pathlib import Path

from harness.games import ROOT, compile_module
from harness.programs import PROGRAMS, complaint

TOPS = "core", "protocol", "server", "clients/c", "clients/cli"

# One with no guard is a template, which only its own source can include.
HEADERS = sorted(
    path
    for top in TOPS
    for path in (ROOT / top).rglob("*.h")
    if "#pragma once" in path.read_text() and "templates" not in path.parts
)
INTRUDER = """
#include <orrery/module.h>
#include <support/engine.h>

static void declare(orr_sim *sim) {
    orr_spawn_internal(orr_sim_world(sim));
}

static const orr_game intruder = {"intruder", "1", declare};
ORR_MODULE(intruder);
"""


def include_flags():
    """Every folder that the build looks in."""
    commands = json.loads((PROGRAMS.parent / "compile_commands.json").read_text())
    ours = [each["command"] for each in commands if f"{ROOT}/tests/" not in each["file"]]
    return sorted({f"-I{path}" for path in re.findall(r" -(?:I|isystem )(\S+)", " ".join(ours))})


def compile_together(headers, *flags):
    Path("all.c").write_text("".join(f'#include "{header}"\n' for header in headers))
    command = "gcc", "-fsyntax-only", "-Werror", "-D_GNU_SOURCE", *flags, "all.c"
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_all_headers_can_be_included_together():
    assert len(HEADERS) > 100
    # Several rooms have a "state.h", so each must be there before a subfolder asks for it by name.
    compile_together(sorted(HEADERS, key=lambda path: len(path.parts)), *include_flags())


def test_the_program_exports_the_installed_headers_functions_and_no_others():
    installed = [h for h in HEADERS if h.parent.name == "orrery" and "clients" not in h.parts]
    compile_together(installed, *include_flags(), "-aux-info", "prototypes")
    listed = Path("prototypes").read_text()
    declared = set(re.findall(r"/orrery/\w+\.h:.* \*/ extern .*?(\w+) \(", listed))
    names = subprocess.check_output(["nm", "-D", "--defined-only", PROGRAMS / "orrery"], text=True)
    assert "orr_spawn" in declared
    assert set(re.findall(r" (orr_\w+|[a-z]+__\w+)$", names, re.M)) == declared


def test_a_module_that_calls_a_private_function_is_refused_by_its_name():
    Path("intruder.c").write_text(INTRUDER)
    Path("intruder.so").write_bytes(compile_module("intruder.c"))
    assert "orr_spawn_internal" in complaint(1, "run", "intruder.so", "--ticks", 1)
