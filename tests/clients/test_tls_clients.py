"""Every client speaks TLS, checks whom it speaks to, and stays with TLS."""

import json
from pathlib import Path

import pytest
from harness.certificates import Authority
from harness.programs import run, with_patience
from nodes import HANG_UP, Node, ack, moved, welcome
from players import Failure, for_each_client


@pytest.fixture
def authority():
    return Authority()


def secure_node(pair, host="127.0.0.1"):
    return Node("wss", host, pair.server_context())


@for_each_client
def test_the_real_server_is_reached_by_name_and_by_address(play, swarm, authority):
    server = swarm(*authority.issue().flags)
    for start in "tls://127.0.0.1", "wss://localhost":
        play(f"{start}:{server.port}", ca_file=authority.file)


@for_each_client
def test_a_move_to_ipv6_stays_inside_tls(play, authority):
    pair = authority.issue()
    owner = secure_node(pair, "::1").answer(welcome(), ack("done"))
    assert play(secure_node(pair).answer(moved(owner)).url, ca_file=authority.file) == "done"


@for_each_client
def test_a_certificate_that_cannot_be_trusted_gets_no_hello(play, authority, monkeypatch):
    monkeypatch.setenv("NODE_TLS_REJECT_UNAUTHORIZED", "0")
    for pair, ca_file, naming in [
        (authority.issue("unknown"), None, "unable to"),
        (Authority("rival").issue("forged"), authority.file, "unable to"),
        (authority.issue("other", "DNS:other.test,IP:127.0.0.9"), authority.file, "match"),
        (authority.issue_expired("old"), authority.file, "expired"),
    ]:
        node = secure_node(pair).answer(welcome(), ack("done"))
        for url in node.url, node.url.replace("127.0.0.1", "localhost"):
            with pytest.raises(Failure, match=naming):
                play(url, ca_file=ca_file)
        assert node.hellos == []


@for_each_client
@pytest.mark.parametrize("is_move", [False, True])
def test_a_redirect_away_from_tls_is_not_followed(play, authority, is_move):
    plain = Node().answer(welcome(), ack("done"))
    first = secure_node(authority.issue()).answer(moved(plain, moved=is_move))
    with pytest.raises(Failure, match="away from TLS"):
        play(first.url, ca_file=authority.file)
    assert plain.hellos == []


@for_each_client
def test_a_node_without_tls_is_left_out_of_the_round(play, authority):
    plain = Node().answer(welcome(), ack("exposed"))
    first = secure_node(authority.issue()).answer(welcome(plain), [HANG_UP], welcome(), ack("done"))
    assert play(first.url, ca_file=authority.file) == "done"


@for_each_client
def test_a_bad_ca_file_is_named(play):
    Path("empty.pem").touch()
    for name in "absent.pem", "empty.pem":
        with pytest.raises(Failure, match=f"CA file {name}"):
            play(Node("wss").url, ca_file=name)


def test_a_server_without_tls_is_pointed_out(blank):
    done = run("orreryctl", "status", "--url", f"tls://127.0.0.1:{blank.port}", exits=(1,))
    assert "does it serve TLS?" in done.stderr


@pytest.mark.parametrize("scheme", ["tls", "wss"])
def test_bots_keep_right_replicas(swarm, authority, scheme):
    server = swarm(*authority.issue().flags, entities=3000)
    place = "--url", f"{scheme}://localhost:{server.port}", "--ca-file", authority.file

    def attempt(seconds):
        flags = "--clients", 20, "--check", 2, "--commands", 20, "--seconds", seconds, "--json"
        report = json.loads(run("orreryctl", "load", *place, *flags).stdout)
        assert report["checks"]["matched"] > 0 and report["resumes"] == 0
        assert report["commands"]["acked"] == report["commands"]["sent"] > 0

    with_patience(attempt, 0.5)
