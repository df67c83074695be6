import math

import pytest
from harness import TIMEOUT_S
from harness.games import ROOT
from helpers import Proxy, admin_of, url

import orrery
from orrery import OrreryError


@pytest.fixture
def duel(serve):
    return lambda *flags: serve(ROOT / "tests/clients/games/duel.lua", *flags)


def test_those_who_ask_for_the_same_play_to_the_end_together(duel):
    server = duel("--grace", 0.2)
    first, other, second = (orrery.connect(url(server), match={"size": n}) for n in (2, 3, 2))
    with first, other, second:
        assert first.world == second.world != other.world
        assert list(first.ticks()) == list(range(1, first.tick + 1))
        assert first.finished and first.result == {"players": 2}
        assert first.replica[1]["Round"]["played"] == 10
        with pytest.raises(OrreryError, match="shutting_down") as ending:
            first.wait(lambda: False)
        assert "resume" not in str(ending.value)


def test_inputs_are_numbered_on_across_a_resume_of_a_match(duel):
    proxy = Proxy(duel())
    with orrery.connect(url(proxy), match={"size": 2}) as player:
        before, seen = (player.id, player.world), player.tick
        assert player.send_input(push=0.1, keys=(1, 2)) == 1
        assert player.wait(lambda: player.applied_input == 1, TIMEOUT_S)
        [components] = player.owned().values()
        assert components["Runner"] == {"x": pytest.approx(0.1), "seen": seen}
        frames = []
        player.on_state = frames.append
        proxy.bytes_left = 0
        assert player.wait(lambda: any(frame.is_snapshot for frame in frames), TIMEOUT_S)
        assert player.send_input() == 2
        assert player.wait(lambda: player.applied_input == 2, TIMEOUT_S)
        assert (player.id, player.world) == before


def test_a_bad_input_is_refused_before_it_costs_the_connection(duel):
    with orrery.connect(url(duel())) as player:
        for values, naming in [
            ({"push": 0.11}, "not from -0.1 to 0.1"),
            ({"push": math.nan}, "nan is not"),
            ({"push": 1e300}, "is not from"),
            ({"pusj": 0}, "no field 'pusj'"),
            ({"keys": [1, 256]}, "256 is not from 0 to 255"),
            ({"keys": [1]}, r"expected u8\[2\]"),
            ({"fire": 1}, "expected bool"),
        ]:
            with pytest.raises(OrreryError, match=naming):
                player.send_input(values)
        assert player.send_input(push=0.10000000149011612) == 1  # 0.1, once it has been an f32
        assert player.wait(lambda: player.applied_input == 1, TIMEOUT_S)


def test_a_redirect_is_followed_to_another_server(duel, transport):
    here, there = duel(), duel()
    with orrery.connect(url(here)) as player, admin_of(here) as old, admin_of(there) as new:
        new.create_world("far")
        go = player.send("go", url=url(there, transport), world="far")
        assert old.wait(lambda: not old.replica.having("Runner"), TIMEOUT_S)
        with pytest.raises(OrreryError, match="redirected"):
            player.send("seen").result()
        assert go.done and not go.error
        assert player.wait(lambda: player.world == "far" and player.has_state, TIMEOUT_S)
        assert player.query("Runner").keys() == player.owned().keys()


def test_an_episode_that_finished_begins_again_after_a_reset(duel):
    server = duel("--lockstep", 1, "--set", "size=1")
    with orrery.Client(url(server)) as agent, admin_of(server) as admin:
        for push in 0.1, -0.05:
            for _ in agent.lockstep():
                agent.send_input(push=push)
            [components] = agent.owned().values()
            assert (agent.tick, agent.result) == (10, {"players": 1})
            assert components["Runner"]["x"] == pytest.approx(9 * push)
            admin.reset()
            agent.await_reset()
