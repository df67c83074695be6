"""The rules of the built-in game, on which the benchmarks rest."""

import math

import pytest

from harness.programs import dump, simulate


def state_after(ticks, **parameters):
    settings = [word for key, value in parameters.items() for word in ("--set", f"{key}={value}")]
    simulate("swarm", "--ticks", ticks, "--save", "saved.orr", *settings)
    return [held for entity, held in dump("saved.orr").exact().items() if entity != 1]


def speed(held):
    return math.hypot(*held["Velocity"].values())


def test_it_is_the_default_game_with_10000_entities(serve):
    admin = serve("--paused").admin()
    assert len(admin.entities) == 1 + 10_000 and "steer" in admin.replica.schema["commands"]


def test_entities_start_healthy_at_speeds_from_20_to_100():
    state = state_after(0, entities=500)
    speeds = sorted(map(speed, state))
    assert 19.99 < speeds[0] < 25 and 95 < speeds[-1] < 100.01
    assert all(held["Health"] == {"hp": 100} for held in state)


@pytest.mark.parametrize("motion", ["straight", "steering"])
def test_entities_stay_inside_the_walls(motion):
    state = state_after(200, entities=200, size=50, motion=motion)
    assert all(0 <= value <= 50 for held in state for value in held["Position"].values())


def test_headings_and_health_change_at_their_rates():
    before, after = (state_after(ticks, entities=3000, size=100_000) for ticks in (0, 10))
    for name, chance in ("Velocity", 1 / 60), ("Health", 1 / 100):
        changed = sum(old[name] != new[name] for old, new in zip(before, after))
        assert changed == pytest.approx(3000 * (1 - (1 - chance) ** 10), rel=0.2), name


def test_steering_nudges_every_velocity():
    before, after = (
        state_after(n, entities=300, size=1_000_000, motion="steering") for n in (0, 1)
    )
    nudges = [new["Velocity"]["x"] - 0.99 * old["Velocity"]["x"] for old, new in zip(before, after)]
    assert -6.71 < min(nudges) < -6 and 6 < max(nudges) < 6.71


def test_nine_in_ten_idle_entities_never_change():
    before, after = (state_after(ticks, entities=1000, motion="idle") for ticks in (0, 100))
    still = [(old, new) for old, new in zip(before, after) if "Velocity" not in old]
    assert len(still) == pytest.approx(900, abs=30) and all(old == new for old, new in still)


def test_steer_is_scaled_down_to_100_and_ends_the_wandering(swarm):
    server = swarm("--paused", "--rate", 240, entities=0)
    admin = server.admin()
    player = server.join_paused(admin)
    admin.edit(["set", player.avatar, "Position", {"x": 2000, "y": 2000}])
    for scale in 100, 1e37:
        player.post_steer(3 * scale, -4 * scale)
        player.ping()
        admin.step(120)
        assert admin.entities[player.avatar]["Velocity"] == pytest.approx({"x": 60, "y": -80})
