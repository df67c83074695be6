"""Nothing that Python does with a Sim crashes the interpreter, or makes it deaf to Ctrl-C."""

import gc
import inspect
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from farms import FARM, farm, raises
from harness import TIMEOUT_S

import orrery


def test_arrays_and_players_outlive_their_world():
    sim = farm()
    ada = sim.join()
    sim.step()
    rows, cells, measured = sim.array("Animal"), sim.grid("Field", "grass"), sim.measurements()
    sim.close()
    del sim
    gc.collect()
    rows["x"] *= 2
    assert (rows["x"].sum(), cells.sum(), measured["note"][0]) == (-20, 9, "start")
    with raises("this Sim is closed"):
        ada.send("call", word="hey")


def test_all_that_a_closed_sim_has_says_so():
    arguments = {"get": (1, "Weather"), "set_array": ("Position", {}), "set_grid": ("Field", 0)}
    sim = farm()
    sim.close()
    sim.close()
    assert "closed" in repr(sim)
    names = {name for name in vars(orrery.Sim) if name[0] != "_"} - {"close", "load"}
    assert len(names) > 25
    for name in names:
        with raises("this Sim is closed"):
            method = getattr(sim, name)
            first = next(iter(inspect.signature(method).parameters.values()), None)
            needs_text = first and first.default is first.empty and name != "edit"
            method(*arguments.get(name, ["Position"] if needs_text else []))


def test_threads_that_share_a_sim_get_errors():
    sim = farm(herd=200)
    batch = orrery.Batch([sim, farm()])
    messages = set()

    def persist(call):
        while True:
            try:
                call()
            except orrery.OrreryError as error:
                messages.add(error.message.removeprefix("world 0: "))
                if "closed" in error.message:
                    return

    calls = sim.step, batch.step, sim.fork, sim.reset, lambda: sim.array("Position")
    threads = [threading.Thread(target=persist, args=[call]) for call in calls]
    for thread in threads:
        thread.start()
    while not messages:
        os.sched_yield()
    while "closed" not in repr(sim):
        try:
            sim.close()
        except orrery.OrreryError:
            pass
    for thread in threads:
        thread.join()
    assert messages == {"another thread is using this Sim", "this Sim is closed"}


def start(code):
    script = f"import orrery, os, signal\nFARM = {str(FARM)!r}\n{code}"
    script = script.replace("\n", "\nsignal.signal(2, signal.default_int_handler)\n", 1)
    Path("script.py").write_text(script)
    return subprocess.Popen(
        [sys.executable, "-u", "script.py"],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def output_of(process):
    try:
        output = process.communicate(timeout=TIMEOUT_S)[0]
    finally:
        process.kill()
    assert process.returncode == 0, output
    return output


@pytest.mark.parametrize("stepped", ["sim", "orrery.Batch([sim, sim.fork()], threads=2)"])
def test_ctrl_c_stops_a_long_step_between_two_ticks(stepped):
    Path("game.lua").write_text(
        'require "orrery".system("s", function(world) if world.tick == 9 then print("on") end end)'
    )
    process = start(f"""
sim = orrery.Sim("game.lua")
try:
    {stepped}.step(10**15)
except KeyboardInterrupt:
    again = sim.new()
    again.step(sim.tick)
    print("whole" if again.hash == sim.hash else "torn")
""")
    assert "on" in process.stdout.readline()
    process.send_signal(signal.SIGINT)
    assert "whole" in output_of(process)


def test_ctrl_c_stops_a_script_that_would_never_end():
    process = start("""
sim = orrery.Sim(FARM, params={"trouble": "loop"})
try:
    sim.step()
except KeyboardInterrupt:
    print("stopped at", sim.tick)
""")
    assert "looping" in process.stdout.readline()
    process.send_signal(signal.SIGINT)
    output = output_of(process)
    assert "Ctrl-C has cut a script short: farm.lua:" in output and "stopped at 1" in output


def test_a_batch_works_on_in_a_forked_process():
    """Unlike libc's, ASan's allocator stays locked in a child if a thread was in it at the fork.

    A helper that is slow to start can be, so the script first waits until the others sleep.
    """
    process = start("""
from pathlib import Path
def count_awake():
    stats = [path.read_text() for path in Path("/proc/self/task").glob("*/stat")]
    return sum(stat.rpartition(")")[2].split()[0] != "S" for stat in stats)
batch = orrery.Batch([orrery.Sim(FARM, seed) for seed in range(4)], threads=2)
batch.step(5)
while count_awake() > 1:
    os.sched_yield()
child = os.fork()
batch.step(5)
if child:
    assert os.waitpid(child, 0)[1] == 0
print(batch[3].hash)
""")
    first, second = output_of(process).split()[-2:]
    assert first == second
