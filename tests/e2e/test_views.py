"""Each player sees what it may, and nothing else."""

import math

import pytest

from harness.client import REPLICAS

pytestmark = pytest.mark.parametrize("encoding", REPLICAS)

RADIUS = 100


@pytest.fixture
def server(swarm):
    return swarm("--paused", "--set", f"radius={RADIUS}", entities=0)


@pytest.fixture
def admin(server):
    return server.admin()


@pytest.fixture
def player(server, admin, encoding):
    """Stands still at 1000, 1000."""
    player = server.join_paused(admin, encoding=encoding)
    admin.edit(["set", player.avatar, "Position", {"x": 1000, "y": 1000}])
    player.post_steer(0, 0)
    player.ping()
    admin.step()
    return player


def in_view(exact, avatar):
    places = {key: held.get("Position") for key, held in exact.exact().items()}
    center = places[avatar].values()
    return {
        key: held
        for key, held in exact.for_spectator().items()
        if not places[key] or math.dist(places[key].values(), center) <= RADIUS
    }


def test_moving_players_see_exactly_what_is_within_the_radius(swarm, encoding):
    settings = "--set", f"radius={RADIUS}", "--set", "size=500", "--save", "exact.orr"
    server = swarm("--paused", *settings, entities=300)
    admin = server.admin()
    players = [server.join_paused(admin, encoding=encoding) for _ in range(3)]
    for _ in range(4):
        admin.step(10)
        exact = server.exact_state(admin)
        for player in players:
            assert player.catch_up().entities == in_view(exact, player.avatar)
            assert set(player.query("Position")) == set(player.entities) - {1}
            assert 5 < len(player.entities) < 100


def test_the_radius_is_inclusive_and_tested_on_exact_values(admin, player):
    on_the_edge = admin.spawn(Position={"x": 1060, "y": 1080})
    admin.spawn(Position={"x": 1100.001, "y": 1000})
    admin.spawn(Position={"x": 1090, "y": 1090})
    nowhere = admin.spawn(Health={})
    admin.step()
    assert set(player.catch_up().entities) == {1, player.avatar, on_the_edge, nowhere}


def test_left_tells_what_is_out_of_view_from_what_is_destroyed(admin, player):
    wanderer, victim = (admin.spawn(Position={"x": 1000, "y": 1000}) for _ in range(2))
    admin.step()
    admin.edit(["set", wanderer, "Position", {"x": 2000}], ["destroy", victim])
    admin.step()
    player.catch_up()
    assert set(player.replica.gone) == {wanderer, victim} and player.replica.left == [wanderer]


def test_an_entity_that_changed_out_of_view_comes_back_as_it_is_now(admin, player):
    entity = admin.spawn(Position={"x": 1000, "y": 1000}, Health={"hp": 5}, Name={"name": "old"})
    for op in (
        ["set", entity, "Position", {"x": 2000}],
        ["set", entity, "Name", {"name": "new"}],
        ["remove", entity, "Health"],
        ["set", entity, "Position", {"x": 1010}],
    ):
        admin.step()
        admin.edit(op)
    admin.step(3)
    expected = {"Position": {"x": 1010, "y": 1000}, "Name": {"name": "new"}}
    assert player.catch_up().entities[entity] == expected


def test_nothing_is_said_of_an_entity_that_was_never_seen(admin, player):
    entity = admin.spawn(Position={"x": 3000}, Name={"name": "unseen"})
    for op in (
        ["set", entity, "Position", {"y": 5}],
        ["remove", entity, "Name"],
        ["destroy", entity],
    ):
        admin.step()
        assert player.query("Name") == {}
        admin.edit(op)
    admin.step()
    assert "unseen" not in repr(player.catch_up().received) and player.replica.gone == []


def test_a_child_without_a_position_is_seen_with_its_parent(admin, player):
    parent, child = admin.spawn(Position={"x": 3000, "y": 1000}), admin.spawn()
    admin.edit(["relate", child, "ChildOf", parent])
    admin.step()
    assert child not in player.catch_up().entities
    admin.edit(["set", parent, "Position", {"x": 1000}])
    admin.step()
    assert child in player.catch_up().entities


def test_a_player_sees_what_it_owns_however_far(admin, player):
    far = admin.spawn(Position={"x": 3000}, Owner={"client": player.welcome["client"]})
    admin.step()
    assert far in player.catch_up().entities


def test_a_huge_position_does_not_upset_a_view(admin, player):
    near = admin.spawn(Position={"x": 1000, "y": 1000})
    huge = {"x": 3.4e38, "y": -3.4e38}
    admin.spawn(Position=huge, Velocity=huge)
    admin.step(3)
    assert set(player.catch_up().entities) == {1, player.avatar, near}
    admin.edit(["set", player.avatar, "Position", huge], ["set", player.avatar, "Velocity", huge])
    admin.step(3)
    assert player.catch_up().avatar


def test_an_owner_only_component_follows_its_owner(blank, encoding):
    admin = blank.admin()
    first, second = (blank.join_paused(admin, encoding=encoding) for _ in range(2))
    admin.edit(["define", "Wallet", {"coins": "u32"}, {"replicate": "owner"}])
    entity = admin.spawn(Wallet={"coins": 7})
    for owner, other in (first, second), (second, first):
        admin.edit(["set", entity, "Owner", {"client": owner.welcome["client"]}])
        assert owner.query("Wallet") == {entity: owner.entities[entity]}
        assert owner.entities[entity]["Wallet"] == {"coins": 7}
        assert other.query("Wallet") == {} and "Wallet" not in other.entities[entity]
        assert list(other.query("Owner, !Wallet")) == [entity]
    assert "Wallet" not in blank.join_paused(admin, encoding=encoding).entities[entity]


def test_an_unreplicated_component_is_absent_for_all_but_admins(admin, player):
    assert "Velocity" in admin.query("Velocity")[player.avatar]
    assert player.query("Velocity") == {}
    assert "Velocity" not in player.query("Position, !Velocity")[player.avatar]
    assert "Velocity" not in player.query("Position, ?Velocity")[player.avatar]
    assert "Velocity" not in player.entities[player.avatar]
