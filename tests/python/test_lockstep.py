import re
from concurrent.futures import ThreadPoolExecutor

from harness import ADMIN_TOKEN
from harness.games import ROOT
from harness.programs import with_patience
from helpers import Proxy, admin_of, url

import orrery


def steer_for(agent, tick_count):
    for tick in agent.lockstep():
        if tick == tick_count:
            return
        [components] = agent.owned("Position").values()
        agent.send("steer", x=components["Position"]["y"] % 7, y=agent.id)


def hash_after_a_run(server):
    agents = [orrery.Client(url(server, scheme)) for scheme in ("tcp", "ws", "tcp")]
    with ThreadPoolExecutor(len(agents)) as pool, admin_of(server) as admin:
        list(pool.map(steer_for, agents, [30] * len(agents)))
        assert admin.status()["tick"] == 30
        digest = admin.hash()
    for agent in agents:
        agent.close()
    return digest


def test_agents_in_threads_repeat_a_run_exactly(swarm):
    assert hash_after_a_run(swarm("--lockstep", 3)) == hash_after_a_run(swarm("--lockstep", 3))


def test_one_thread_drives_several_agents(swarm):
    server = swarm("--lockstep", 2)
    with orrery.Client(url(server)) as first, orrery.Client(url(server)) as second:
        for tick in 1, 2, 3:
            first.ready()
            second.ready()
            assert first.next_tick() and second.next_tick()
            assert first.tick == second.tick == tick


def test_an_episode_is_the_same_after_a_reset(swarm):
    server = swarm("--lockstep", 1)
    with orrery.Client(url(server)) as agent, admin_of(server) as admin:
        hashes = []
        for seed in 5, 6, 5:
            admin.reset(seed=seed)
            agent.await_reset()
            assert agent.tick == 1
            steer_for(agent, 10)
            hashes.append(admin.hash())
    assert hashes[0] == hashes[2] != hashes[1]


def test_the_manuals_episodes_run(swarm, capsys, monkeypatch):
    monkeypatch.setenv("ORRERY_ADMIN_TOKEN", ADMIN_TOKEN)
    examples = re.findall("```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)
    exec(examples[1], {"orrery": orrery, "url": url(swarm("--lockstep", 1))})
    assert len({line.split()[1] for line in capsys.readouterr().out.splitlines()}) == 3


def test_a_ready_that_was_lost_is_said_again(swarm):
    def attempt(seconds):
        proxy = Proxy(swarm("--lockstep", 1))
        with orrery.Client(url(proxy), options=orrery.Options(silence_timeout=seconds)) as agent:
            steps = agent.lockstep()
            assert next(steps) == 1
            proxy.drops.add("requests")
            request = agent.send("steer", x=1)
            assert next(steps) == 2
            request.result()
            assert request.tick == 2

    with_patience(attempt, 1)
