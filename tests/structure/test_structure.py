"""Dependencies point one way. This reads who calls whom from the symbols of the build's objects."""

import graphlib
import json
import re
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest
from harness.games import ROOT
from harness.programs import PROGRAMS

BUILD = PROGRAMS.parent
ARCHITECTURE = (ROOT / "docs/architecture.md").read_text()
MAX_FILES_IN_A_CYCLE = 4
MAX_FUNCTIONS_IN_A_HEADER = 50


def objects_of_the_product():
    """The object of each C file, by that file's path in the project."""
    objects = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        source = Path(entry["file"])
        built = Path(entry["directory"], re.search(r" -o (\S+)", entry["command"])[1])
        is_ours = source.is_relative_to(ROOT) and not source.is_relative_to(BUILD)
        if is_ours and not built.is_relative_to(BUILD / "tests"):
            objects[source.relative_to(ROOT)] = built
    return objects


def symbols_of(objects, which):
    """Pairs of a source and a symbol, from one run of nm, which is slow to start."""
    sources = {str(built): source for source, built in objects.items()}
    listing = subprocess.check_output(["nm", "-APg", which, *sources], text=True)
    return [(sources[path], name) for path, name in re.findall(r"^(.+): (\S+)", listing, re.M)]


@pytest.fixture(scope="module")
def calls():
    """For each file, the files that define a function or a constant that it uses."""
    objects = objects_of_the_product()
    definers = defaultdict(set)
    for source, symbol in symbols_of(objects, "--defined-only"):
        definers[symbol].add(source)
    callees = {source: set() for source in objects}
    for source, symbol in symbols_of(objects, "-u"):
        callees[source] |= definers[symbol]
    return callees


def reachable_from(start, graph):
    reached = set()
    waiting = [start]
    while waiting:
        found = graph[waiting.pop()] - reached
        reached |= found
        waiting += found
    return reached


def cycles_of(graph):
    """The groups in which each member leads to every other."""
    reach = {node: reachable_from(node, graph) for node in graph}
    groups = {frozenset(other for other in reach[node] if node in reach[other]) for node in graph}
    return sorted(sorted(map(str, group)) for group in groups if group)


def room_of(source):
    return next(folder for folder in source.parents if (ROOT / folder / "CMakeLists.txt").exists())


def test_a_cycle_is_found_whole_and_without_its_neighbours():
    graph = {"in": {"a"}, "a": {"b"}, "b": {"c", "a"}, "c": {"a", "out"}, "out": set()}
    assert cycles_of(graph) == [["a", "b", "c"]]


def test_outside_the_core_few_files_call_each_other_in_a_circle(calls):
    assert Path("server/game/sim/sim.c") in reachable_from(Path("server/main.c"), calls)
    outside = [cycle for cycle in cycles_of(calls) if not cycle[0].startswith("core/")]
    too_large = [" ".join(cycle) for cycle in outside if len(cycle) > MAX_FILES_IN_A_CYCLE]
    assert not too_large, "\n\n".join(too_large)


def test_no_rooms_call_each_other_in_a_circle(calls):
    rooms = defaultdict(set)
    for source, callees in calls.items():
        rooms[room_of(source)] |= set(map(room_of, callees)) - {room_of(source)}
    assert Path("core") in rooms[Path("protocol")]
    graphlib.TopologicalSorter(rooms).prepare()


def count_functions(header):
    """Prototypes and inline functions start their line, where clang-format has put them."""
    text = re.sub(r"//.*|^#(.*\\\n)*.*|^typedef.*|ORR_PRINTF\(.*?\)", "", header, flags=re.M)
    return len(re.findall(r"^(?!_Static_assert|static_assert)(?:\w| \w)[^(;{\n]*\(", text, re.M))


def test_functions_are_counted_however_they_are_declared():
    header = """
// Not one(), nor the macro or the members.
#define TWICE(x) \\
f(x)
typedef void (*callback)(void);
typedef struct {
    void (*run)(void);
} job;
const char *plain(void);
ORR_PRINTF(1, 2) void formatted(const char *format, ...);
static inline int inlined(void) {
    return other();
}
bool
wrapped(int argument);
"""
    assert count_functions(header) == 4


def test_no_header_of_the_server_declares_many_functions():
    counts = {path: count_functions(path.read_text()) for path in ROOT.glob("server/**/*.h")}
    assert sum(counts.values()) > 500
    assert {path: n for path, n in counts.items() if n > MAX_FUNCTIONS_IN_A_HEADER} == {}


def test_the_manuals_picture_has_the_rooms_dependencies():
    built = set()
    for path in [ROOT / "protocol/CMakeLists.txt", *ROOT.glob("server/**/CMakeLists.txt")]:
        for arguments in re.findall(r"^orrery_room\((.*?)\)", path.read_text(), re.M | re.S):
            room = arguments.split()[0]
            built |= {(room, below) for below in re.findall(r"orrery::(\w+)", arguments)}
    targets = {"cli": "server", "builtin": "games"}
    drawn = {
        (targets.get(room, room), targets.get(below, below))
        for room, belows in re.findall(r"(\w+) --> (.*)", ARCHITECTURE)
        for below in belows.split(" & ")
    }
    assert ("host", "sessions") in drawn
    assert drawn == built


def test_the_paths_in_the_manuals_architecture_exist():
    paths = re.findall(r"`([a-z]+/[\w/.]+)`", ARCHITECTURE)
    assert len(paths) > 50
    roots = [ROOT, ROOT / "server", ROOT / "core"]
    assert [path for path in paths if not any((root / path).exists() for root in roots)] == []
