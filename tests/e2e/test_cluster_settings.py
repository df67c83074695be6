"""`--cluster` and the flags that go with it: what is refused, credentials and TLS."""

from pathlib import Path

import pytest

from harness.certificates import Authority
from harness.nats import free_port
from harness.nats_accounts import write_credentials
from harness.programs import complaint, orrery

URL = "nats://127.0.0.1:4222"  # only ever checked, never connected to


def refusal(url, *flags):
    return complaint(1, "serve", "blank", "--listen", "127.0.0.1:0", "--cluster", url, *flags)


@pytest.mark.parametrize(
    "flags, reason",
    [
        (["--cluster", "127.0.0.1:4222"], "needs the URLs of NATS servers"),
        (["--cluster", URL, "--data", "data"], "--data does not go with --cluster"),
        (["--cluster", URL, "--record", "a"], "--record does not go with --cluster"),
        (["--cluster", URL, "--advertise", "example.com:7777"], "--advertise needs the URL"),
        (["--cluster", URL, "--advertise", "ws://" + "a" * 251], "at most 255 bytes"),
        (["--cluster", URL, "--cluster-name", "a.b"], "letters, digits"),
        (["--cluster", URL, "--keep-segments", 1001], "at most 1000 in a cluster"),
        (["--cluster", URL, "--nats-key", "key"], "--nats-key goes with --nats-cert"),
        (["--lease", 3], "--lease goes with --cluster"),
    ],
)
def test_flags_that_cannot_work_are_refused_by_name(flags, reason):
    assert reason in complaint(2, "serve", "--check-config", *flags)


def test_a_missing_file_and_a_missing_server_are_named():
    nobody = f"nats://127.0.0.1:{free_port()}"
    assert "--nats-creds: absent: No such file" in refusal(nobody, "--nats-creds", "absent")
    assert "cannot connect to NATS" in refusal(nobody)


def test_a_password_in_the_url_is_used_and_never_shown(start_nats, serve):
    nats = start_nats(config="authorization {user: game, password: hunter2}")
    right = nats.url.replace("://", "://game:hunter2@")
    wrong = refusal(right.replace("hunter2", "hunter3"))
    assert "uthorization" in wrong and "hunter" not in wrong
    node = serve("blank", "--cluster", right)
    node.join()
    shown = orrery("serve", "--check-config", "--cluster", right, "--cluster", right)
    assert shown.count("nats://...@127.0.0.1") == 2
    assert "hunter" not in shown + node.log() + node.fetch("/metrics")[1]


def test_a_credentials_file_is_used(start_nats, serve):
    nats = start_nats(config=write_credentials("user.creds"))
    assert "uthorization" in refusal(nats.url)
    serve("blank", "--cluster", nats.url, "--nats-creds", "user.creds").join()


def test_tls_checks_both_sides(start_nats, serve):
    authority = Authority()
    server, own = authority.issue(), authority.issue("node")
    files = f'cert_file: "{server.certificate}", key_file: "{server.key}"'
    nats = start_nats(config=f'tls {{{files}, ca_file: "{authority.file}", verify: true}}')
    url = nats.url.replace("127.0.0.1", "localhost")
    shown = "--nats-cert", own.certificate, "--nats-key", own.key
    assert "cannot connect" in refusal(url, "--nats-ca", Authority("other").file, *shown)
    assert "cannot connect" in refusal(url, "--nats-ca", authority.file)
    serve("blank", "--cluster", url, "--nats-ca", authority.file, *shown).join()


def test_a_server_without_tls_is_refused_once_tls_is_asked_for(start_nats):
    assert "cannot connect" in refusal(start_nats().url, "--nats-ca", Authority().file)


def test_a_server_without_jetstream_is_named(start_nats):
    nats = start_nats()
    nats.kill()
    config = Path("nats0.conf")
    lines = config.read_text().splitlines(keepends=True)
    config.write_text("".join(line for line in lines if "jetstream" not in line))
    assert "start it with --jetstream" in refusal(nats.start().url)


def test_a_node_is_warned_of_what_the_cluster_does_otherwise(start_cluster):
    cluster = start_cluster("blank", nodes=1)
    late = cluster.add("--lease", 9, env={"ORRERY_ADMIN_TOKEN": None})
    assert "--lease 2 --cluster-streams 4" in late.log() and "--admin-token-file" in late.log()
    assert "warning" not in cluster.nodes[0].log()
