"""`--lockstep` and `reset`: a world that outside agents pace."""

import random
import threading
import time
from pathlib import Path

import pytest

from harness import ADMIN_TOKEN
from harness.programs import simulate

# The sum depends on the order of the commands.
GAME = """
local game = require "orrery"
local Sum = game.component("Sum", { n = "u32" })
local start = game.param("start", 1)
game.on_start(function(world) world:set_singleton(Sum, { n = start + world:random(1000) }) end)
game.on_join({ name = { "string", default = "" } }, function(world, client, args)
  client.avatar = world:spawn { Name = { name = args.name .. client.id } }
  client:own(client.avatar)
end)
game.command("mix", { n = "u32" }, function(world, client, args)
  local n = (world:singleton(Sum).n * 31 + args.n + client.id) % 1000003
  world:set_singleton(Sum, { n = n })
end)
"""


@pytest.fixture
def lockstep(serve):
    Path("game.lua").write_text(GAME)
    return lambda count, *flags: serve("game.lua", "--lockstep", count, *flags)


def ready(agent, tick):
    agent.send({"t": "ready", "tick": tick})


def mix(agent, n=1):
    return agent.post("cmd", name="mix", args={"n": n})


def play(agent, tick_count, delays):
    for tick in range(tick_count):
        if tick > 0 and delays.random() < 0.3:
            agent.post("query", q="Sum")
        for _ in range(2):
            time.sleep(delays.uniform(0, 0.002))  # an agent that thinks
            mix(agent, agent.entities[1]["Sum"]["n"] if tick else 0)
        ready(agent, tick)
        agent.await_tick(tick + 1)


def hash_after_a_run(server, delay_seed):
    agents = [server.greet(transport) for transport in ("tcp", "ws", "tcp", "tcp")]
    threads = [
        threading.Thread(target=play, args=(agent, 40, random.Random(delay_seed * 10 + number)))
        for number, agent in enumerate(agents)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    admin = server.admin()
    assert [client.tick for client in (admin, *agents)] == [40] * 5
    return admin.control("hash")


def test_runs_with_other_delays_end_with_the_same_hash(lockstep):
    assert hash_after_a_run(lockstep(4), 1) == hash_after_a_run(lockstep(4, "--data", "data"), 2)


def test_a_tick_waits_for_enough_players_and_for_each_of_them(lockstep):
    server = lockstep(2, "--rate", 1000)
    admin, first = server.admin(), server.greet()
    ready(first, 0)
    first.ping()
    second = server.greet()
    ready(second, 7)  # not this tick
    second.ping()
    assert admin.control("status")["tick"] == 0
    ready(second, 0)
    assert first.await_snapshot().tick == second.await_snapshot().tick == 1

    ready(first, 1)
    ready(first, 1)  # counts once
    late = mix(first)
    first.ping()
    ready(second, 1)
    second.await_tick(2)
    ready(second, 2)
    second.ping()
    assert admin.control("status")["tick"] == 2
    ready(first, 2)
    assert first.await_ack(late)["tick"] == 3


def test_the_last_players_can_leave(lockstep):
    server = lockstep(2)
    admin, agents = server.admin(), [server.greet(), server.greet()]
    for agent in agents:
        agent.send({"t": "bye"})
    admin.await_tick(1)
    assert admin.control("status")["players"] == 0


def test_a_reset_gives_the_world_of_its_seed_and_parameters(lockstep):
    admin = lockstep(1).admin()
    admin.step(3)
    assert "strat" in admin.ack("control", do="reset", params={"strat": 1})["error"]["message"]
    assert admin.tick == 3
    for _ in range(2):
        admin.control("reset", seed=9, params={"start": 5})
    expected = simulate("game.lua", "--ticks", 0, "--seed", 9, "--set", "start=5")
    assert (admin.tick, admin.control("hash")) == expected


def test_players_join_again_after_a_reset_and_a_crash(lockstep):
    server = lockstep(2, "--data", "data")
    admin = server.admin()
    agents = [server.greet(args={"name": name}) for name in "ab"]
    for tick in range(3):
        for agent in agents:
            ready(agent, tick)
    admin.await_tick(3)
    first_tick = admin.states[1]
    stale = mix(agents[0])
    ready(agents[0], 3)
    agents[0].ping()

    admin.control("reset")
    assert agents[0].await_ack(stale)["error"]["code"] == "rejected"
    for agent in agents:
        agent.until(lambda: len(agent.all_of("snapshot")) == 2)
        assert (agent.tick, agent.entities[agent.avatar]) == (1, first_tick[agent.avatar])
    ready(agents[1], 1)
    agents[1].ping()
    assert admin.control("status")["tick"] == 1
    server.kill()

    server = lockstep(2, "--data", "data")
    server.admin().control("reset")
    back = server.join(resume=agents[1].welcome["session"])
    assert (back.tick, back.entities[back.avatar]["Name"]) == (1, {"name": "b2"})


def test_a_recorded_world_is_not_reset(lockstep):
    admin = lockstep(1, "--record", "run.orr").admin()
    assert admin.refusal("control", "recorded", do="reset") == "forbidden"


def test_the_last_state_is_announced_ahead_of_it(serve):
    Path("game.lua").write_text(
        'local game = require "orrery"\n'
        'game.command("win", function(world) world:finish { winner = 1 } end)\n'
    )
    server = serve("game.lua", "--lockstep", 1)
    player = server.greet()
    player.post("cmd", name="win")
    player.send({"t": "ready", "tick": 0})
    player.next("finished")
    for client in player, server.greet(token=ADMIN_TOKEN):
        client.until(lambda: client.all_of("finished"))
        kinds = [message["t"] for message in client.received]
        assert kinds.index("finishing") + 1 == kinds.index("snapshot")
        assert client.all_of("finishing")[0]["result"] == {"winner": 1}
