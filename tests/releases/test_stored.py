"""What a release stored opens whole, and means what it meant to that release."""

import shutil

import probes
import pytest
import surface
from archives import ARCHIVES, assert_kept, version_of
from harness.programs import complaint


@pytest.fixture
def answers(release, own_folder):
    shutil.copytree(release.folder / "stored", ".", dirs_exist_ok=True)
    return release.answers


def assert_same(then, now):
    assert_kept(then, probes.as_json(now))


@pytest.mark.parametrize("name", probes.MOMENTS)
def test_a_moment_has_its_state_and_its_future(answers, name):
    assert_same(answers["moments"][name], probes.probe_moment(*probes.MOMENTS[name]))


@pytest.mark.parametrize("name", probes.HISTORIES)
def test_a_history_verifies(answers, name):
    assert_same(answers["histories"][name], probes.probe_history(*probes.HISTORIES[name]))


@pytest.mark.parametrize("name", probes.HISTORIES)
def test_a_history_verifies_without_translation(answers, name):
    assert_same(answers["histories"][name],
                probes.probe_history(*probes.HISTORIES[name], "--interpret"))


def test_other_rules_do_not_verify(answers):
    """So the hashes are really compared."""
    with open(probes.NEW_GAME, "a") as game:
        game.write('game.system("sink", "Place", function(_, _, at) at.y = at.y - 1 end)')
    assert "differs" in complaint(1, "verify", "crowd.orr", "--game", probes.NEW_GAME)


def test_the_tools_read_a_recording(answers):
    assert_same(answers["tools"], probes.probe_tools())


def test_a_server_recovers_the_data_folder(answers, serve):
    server = serve(probes.NEW_GAME, *probes.CALM, "--data", "data")
    assert_same(answers["data"], probes.probe_server(server, "data"))
    server.stop()
    assert probes.probe_history("data", probes.NEW_GAME)["exit"] == 0


def test_a_node_recovers_the_cluster(answers, start_cluster):
    cluster = start_cluster(probes.NEW_GAME, *probes.CALM, nodes=0)
    assert_same(answers["export"], probes.probe_export(cluster.nats.url))
    node = cluster.add()
    assert_same(answers["cluster"], probes.probe_server(cluster, "nats0"))
    assert_same(answers["cluster_metrics"], surface.metrics_of(node))


def test_the_first_release_is_among_the_archives():
    assert "0.1.0" in map(version_of, ARCHIVES)
