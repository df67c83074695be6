import numpy as np
import pytest
from farms import FARM, FORAGE, farm, raises
from harness.programs import orrery as program

import orrery

IDLE = [1, 0, 0, 0, 0]  # turn, mood, push, push, quit


def herders(**options):
    return orrery.Agents(FARM, **{"observation": "Position", "reward": "Score", **options})


def test_agents_are_players_whose_inputs_are_the_actions():
    agents = herders(observation=["Position", "Weather.rain"], agents=2, worlds=3, threads=2)
    assert [number[1:] for number in agents.action[:3]] == [(0, -1, 1), (0, 0, 2), (1, -2, 2)]
    assert agents.reset(seed=5).tolist() == [[[0, 0, 1]] * 2] * 3
    actions = np.array([[[0, 2, 0.5, 9, 0], [2, 1, -1, 0, 0]]] * 3)
    seen, rewards, terminated, truncated = agents.step(actions)
    assert (seen[2].tolist(), rewards[2].tolist()) == ([[0.5, 2, 2], [-1, 0, 2]], [-10, 1])
    assert not terminated.any() and not truncated.any()

    sim = farm(7)
    first, second = sim.join(), sim.join()
    sim.step()
    first.send_input(turn=-1, mood="wild", push=[0.5, 2])
    second.send_input(turn=1, mood="hungry", push=[-1, 0])
    sim.step()
    assert agents.sims[2].hash == sim.hash


def test_a_step_of_several_ticks_sums_their_rewards_until_the_world_finishes():
    agents = herders(ticks_per_step=3, params={"last_tick": 6})
    agents.reset()
    steps = [agents.step([[[2, 0, 0, 0, 0]]]) for _ in range(3)]
    assert [[part.item() for part in step[1:]] for step in steps] == [
        [3, 0, 0],
        [2, 1, 0],
        [0, 0, 0],
    ]
    assert agents.sims[0].tick == 1


def test_an_episode_goes_on_until_its_last_agent_is_done_or_its_steps_run_out():
    agents = herders(agents=2, done="Out", max_steps=3)
    agents.reset(seed=1)
    actions = [[[2, 0, 0, 0, 1], [2, 0, 0, 0, 0]]]
    steps = [[part[0].tolist() for part in agents.step(actions)[1:]] for _ in range(4)]
    assert steps == [
        [[1, 1], [True, False], [False, False]],
        [[0, 1], [True, False], [False, False]],
        [[0, 1], [True, False], [False, True]],
        [[0, 0], [False, False], [False, False]],
    ]
    assert agents.sims[0].seed not in (1, 2)


def test_an_action_may_be_a_command_and_be_rejected():
    agents = herders(command="hop")
    agents.reset()
    assert [agents.step([[choice]])[0][0, 0, 0] for choice in (0, 1, 2)] == [2, 3, 3]


def test_the_outcome_is_the_same_on_any_number_of_threads():
    outcomes = []
    for threads in 1, 4:
        agents = orrery.Agents(FORAGE, agents=2, worlds=6, max_steps=20, threads=threads)
        seen, total = agents.reset(seed=3), 0
        for _ in range(50):
            seen, rewards, _, _ = agents.step(seen * 20)
            total += rewards.sum()
        outcomes.append((total, [sim.hash for sim in agents.sims]))
    assert outcomes[0] == outcomes[1] and outcomes[0][0] > 20


@pytest.mark.parametrize(
    "options, actions",
    [({}, [[[0, 2, 0.1, -9, 0]], [[2, 1, -1, 0.3, 0]]]), ({"command": "hop"}, [[[1]], [[2]]])],
)
def test_recording_an_episode_changes_nothing_in_it(options, actions):
    agents = herders(worlds=2, **options)
    agents.reset(seed=[4, 4])
    with agents.sims[1].record("episode.replay"):
        for action in actions:
            agents.step([action, action])
    assert agents.sims[0].hash == agents.sims[1].hash
    assert agents.sims[0].hash in program("verify", "episode.replay", "--game", FARM)


def test_an_episode_can_be_recorded():
    agents = orrery.Agents(FORAGE, agents=2)
    seen = agents.reset()
    agents.sims[0].record("episode.replay")
    for _ in range(20):
        seen = agents.step(seen * 20)[0]
    last = agents.sims[0].hash
    agents.reset()
    assert last in program("verify", "episode.replay", "--game", FORAGE)


@pytest.mark.parametrize(
    "options, words",
    [
        ({"observation": "Postion"}, 'observation: unknown component "Postion"'),
        ({"observation": "Position.z"}, '"z"'),
        ({"observation": "Tame"}, '"Tame" has no numbers'),
        ({"observation": "Follows"}, "Follows is a relation"),
        ({"observation": "Animal"}, "agent 0 has no Animal"),
        ({"reward": "Position"}, "has 2 numbers, and must have one"),
        ({"command": "call"}, "call.word is a string"),
        ({"command": "hopp"}, 'did you mean "hop"'),
        ({"join_args": {"name": "fox"}}, "agent 0 cannot join: no foxes"),
    ],
)
def test_a_wrong_description_is_named(options, words):
    with raises(words):
        herders(**options).reset()


@pytest.mark.parametrize(
    "action, kind, words",
    [
        ([3, 0, 0, 0, 0], orrery.OrreryError, "world 1: the action of agent 0: turn must be"),
        ([1, 0.5, 0, 0, 0], orrery.OrreryError, "mood must be a whole number from 0 to 2, not 0.5"),
        ([1, 0, np.nan, 0, 0], orrery.OrreryError, "push is NaN"),
        ([1, 0], ValueError, "actions"),
        (["a"] * 5, TypeError, "actions must hold numbers"),
    ],
)
def test_a_wrong_action_steps_no_world(action, kind, words):
    agents = herders(worlds=2)
    agents.reset()
    with raises(words, kind):
        agents.step([[IDLE], [action]])
    with raises("shape (2, 1, 5), not (5,)", ValueError):
        agents.step(IDLE)
    assert [sim.fork().tick for sim in agents.sims] == [1, 1]


def test_a_world_that_was_changed_under_its_agents_is_noticed():
    agents = herders()
    with raises("reset first"):
        agents.step([[IDLE]])
    agents.reset()
    agents.sims[0].players[0].leave()
    assert agents.step([[IDLE]])[2].item()
    agents.reset()
    agents.sims[0].reset()
    with raises("reset first"):
        agents.step([[IDLE]])
    agents.close()
    with raises("closed"):
        agents.reset()
