"""What crashed or hung the server once is not tried again."""

import signal

import pytest

from harness import ADMIN_TOKEN
from harness.programs import PROGRAMS, orrery, wait_for

SNARE = PROGRAMS / "snare.so"
FATAL_KEY = 13
FATAL_TICK = 20


class Snare:
    def __init__(self, serve, hangs):
        self.serve = serve
        self.hangs = hangs

    def start(self, where, *flags):
        self.flags = "--set", f"where={where}", "--set", f"hangs={self.hangs}", *flags
        return self.restart()

    def restart(self, *flags):
        self.server = self.serve(SNARE, "--data", "data", "--rate", 200, *self.flags, *flags)
        return self.server

    def await_end(self):
        if not self.hangs:
            self.server.await_death(signal.SIGABRT)
            return
        wait_for(lambda: "stuck for good" in self.server.log())
        self.server.exit_code = 1
        self.server.process.terminate()
        self.server.await_exit()

    def resume(self, player, **hello):
        return self.server.join(resume=player.welcome["session"], **hello)

    def first_is_present(self):
        return self.server.join().result("cmd", name="first")["present"]


@pytest.fixture
def crashing(serve):
    return Snare(serve, hangs=False)


@pytest.fixture(params=[False, True], ids=["crash", "hang"])
def snare(serve, request):
    return Snare(serve, hangs=request.param)


def test_a_command_that_hung_is_rejected(serve):
    snare = Snare(serve, hangs=True)
    player = snare.start("command").join()
    player.post("cmd", name="poke")
    snare.await_end()
    snare.restart()
    assert snare.resume(player).refusal("cmd", "hung", name="poke") == "rejected"


def test_a_player_whose_leave_was_blamed_goes_without_the_callback(snare):
    server = snare.start("leave")
    first, second = server.join(), server.join()
    first.send({"t": "bye"})
    snare.await_end()
    snare.restart()
    assert not snare.resume(second).result("cmd", name="first")["present"]
    assert "on_leave is skipped for client 1" in snare.server.log()
    snare.server.kill()  # so that the tick of that leave is run again
    snare.restart()
    assert not snare.first_is_present()


@pytest.mark.parametrize("how", ["kick", "expiry", "bye while paused"])
def test_every_way_of_leaving_is_blamed(crashing, how):
    server = crashing.start("leave", "--grace", 0 if how == "expiry" else 600)
    player = server.join()
    if how == "kick":
        player.post("cmd", name="quit")
    elif how == "expiry":
        player.link.close()
    else:  # its session has ended for the journal, and its player has yet to leave
        admin = server.admin()
        admin.control("pause")
        player.send({"t": "bye"})
        wait_for(lambda: player.link.read() is None)
        server.kill()
        crashing.restart().admin().post("control", do="resume")
    crashing.await_end()
    crashing.restart().admin().control("resume")
    assert not crashing.first_is_present()


def test_a_player_who_was_blamed_once_may_come_back_and_stay(crashing):
    crashing.start("leave").join(guest="ann").send({"t": "bye"})
    crashing.await_end()
    player = crashing.restart().join(guest="ann")
    assert player.welcome["client"] == 1
    for end in "kill", "stop":
        getattr(crashing.server, end)()
        crashing.restart()
        assert crashing.resume(player, guest="ann").catch_up() and crashing.first_is_present()


def test_a_drop_that_was_blamed_keeps_its_seat(snare):
    player = snare.start("drop").join()
    player.link.close()
    snare.await_end()
    snare.restart("--record", "run.orr")
    assert snare.first_is_present() and "on_drop is skipped for client 1" in snare.server.log()
    assert snare.resume(player).result("cmd", name="first")["present"]
    snare.server.stop()
    orrery("verify", "run.orr", "--game", SNARE)


def test_a_return_that_was_blamed_plays_on(crashing):
    server = crashing.start("return")
    player = server.join()
    server.kill()
    crashing.restart()
    assert crashing.first_is_present()  # by now the game has heard of the drop
    crashing.server.connect().send({"t": "hello", "v": 1, "resume": player.welcome["session"]})
    crashing.await_end()
    crashing.restart()
    assert crashing.resume(player).result("cmd", name="first")["present"]


def test_an_input_that_was_blamed_is_refused_and_others_are_not(snare):
    player = snare.start("input").join()
    player.send({"t": "input", "n": 1, "args": {"key": FATAL_KEY}})
    snare.await_end()
    snare.restart()
    back = snare.resume(player)
    back.send({"t": "input", "n": 2, "args": {"key": 1}})
    back.until(lambda: back.received[-1].get("input") == 2)
    back.send({"t": "input", "n": 3, "args": {"key": FATAL_KEY}})
    assert back.fatal_error()["code"] == "rejected" and snare.first_is_present()


def test_a_control_that_crashed_is_rejected(crashing):
    admin = crashing.start("nowhere").admin()
    admin.post("control", do="set", params={"where": "restore"})
    crashing.await_end()
    crashing.restart()
    back = crashing.resume(admin, token=ADMIN_TOKEN)
    assert back.refusal("control", "crashed", do="set", params={"where": "restore"}) == "rejected"


def test_a_world_whose_system_keeps_crashing_is_down_alone(crashing):
    server = crashing.start("nowhere", "--paused")
    server.admin().control("create", world="side", params={"where": "system"})
    server.admin(world="side").step(FATAL_TICK - 1)
    for _ in range(2):
        crashing.server.admin(world="side").post("control", do="step")
        crashing.await_end()
        crashing.restart()
    crashing.server.admin().step()
    assert crashing.server.turn_away(world="side", token=ADMIN_TOKEN) == "rejected"
    assert f"twice in tick {FATAL_TICK}" in crashing.server.log()
    crashing.server.stop()
    assert crashing.restart("--accept-changes").admin(world="side").tick == FATAL_TICK - 1
