"""`--cluster` and the flags that go with it: what is refused, credentials and TLS."""

import json
import re
import shutil
import signal
import socket
from pathlib import Path
from urllib.parse import quote

import pytest

from harness import LONG_LEASE_S, TIMEOUT_S
from harness.certificates import Authority
from harness.ledger import LEDGER, add
from harness.nats import free_port
from harness.nats_accounts import write_credentials
from harness.programs import complaint, freeze, orrery, wait_for

URL = "nats://127.0.0.1:4222"  # only ever checked, never connected to
NODE = "blank", "--lease", LONG_LEASE_S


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


def test_a_node_starts_though_its_first_connection_gets_no_answer(start_nats, launch):
    nats = start_nats()
    (server,) = nats.servers
    server.kill()
    with socket.create_server(("127.0.0.1", server.port)) as mute:
        node = launch("serve", *NODE, "--cluster", nats.url, "--listen", "127.0.0.1:0")
        mute.settimeout(TIMEOUT_S)
        first, _ = mute.accept()
        freeze(node.process)  # or it might try again before NATS is up
    with first:
        nats.start()
        node.process.send_signal(signal.SIGCONT)
        assert node.wait_until_ready().join()


def test_a_cluster_of_nats_servers_is_refused_by_name_only_before_2_10(start_nats, serve):
    nats = start_nats(3)
    if nats.is_old_cluster:
        assert re.search("nats-server 2.9 .* --allow-old-nats", refusal(nats.url))
    else:
        serve(*NODE, "--cluster", nats.url).join()


def test_a_password_in_the_url_is_used_and_never_shown(start_nats, serve):
    nats = start_nats(config="authorization {user: game, password: hunter2}")
    right = nats.url.replace("://", "://game:hunter2@")
    wrong = refusal(right.replace("hunter2", "hunter3"))
    assert "uthorization" in wrong and "hunter" not in wrong
    node = serve(*NODE, "--cluster", right)
    node.join()
    shown = orrery("serve", "--check-config", "--cluster", right, "--cluster", right)
    assert shown.count("nats://...@127.0.0.1") == 2
    assert "hunter" not in shown + node.log() + node.fetch("/metrics")[1]


@pytest.mark.parametrize("form", ["user: {0}, password: {0}", "token: {0}"])
def test_credentials_are_percent_decoded(start_nats, serve, form):
    secret = 'a@b:c/d,e %41"\\é'
    nats = start_nats(config=f"authorization {{{form.format(json.dumps(secret, ensure_ascii=0))}}}")
    credentials = ":".join([quote(secret, safe="")] * form.count("{0}"))
    serve(*NODE, "--cluster", nats.url.replace("://", f"://{credentials}@")).join()


def test_a_percent_sign_that_starts_no_escape_stands_for_itself(start_nats, serve):
    nats = start_nats(config='authorization {user: game, password: "50%off%"}')
    serve(*NODE, "--cluster", nats.url.replace("://", "://game:50%off%@")).join()


def test_a_credentials_file_is_used(start_nats, serve):
    nats = start_nats(config=write_credentials("user.creds"))
    assert "uthorization" in refusal(nats.url)
    serve(*NODE, "--cluster", nats.url, "--nats-creds", "user.creds").join()


def test_tls_checks_both_sides(start_nats, serve):
    authority = Authority()
    server, own = authority.issue(), authority.issue("node")
    files = f'cert_file: "{server.certificate}", key_file: "{server.key}"'
    nats = start_nats(config=f'tls {{{files}, ca_file: "{authority.file}", verify: true}}')
    url = nats.url.replace("127.0.0.1", "localhost")
    shown = "--nats-cert", own.certificate, "--nats-key", own.key
    assert "cannot connect" in refusal(url, "--nats-ca", Authority("other").file, *shown)
    assert "cannot connect" in refusal(url, "--nats-ca", authority.file)
    serve(*NODE, "--cluster", url, "--nats-ca", authority.file, *shown).join()


def test_a_server_without_tls_is_refused_once_tls_is_asked_for(start_nats):
    assert "cannot connect" in refusal(start_nats().url, "--nats-ca", Authority().file)


@pytest.mark.parametrize("form", ["tls://{0}", "nats://{0},tls://{0}", "nats://{0},TLS://{0}"])
def test_a_tls_url_is_never_plain_text(start_nats, form):
    nats = start_nats(config="authorization {user: game, password: hunter2}")
    (server,) = nats.servers
    assert "TLS was asked for" in refusal(form.format(f"game:hunter2@127.0.0.1:{server.port}"))
    assert server.streams() == []


def test_a_tls_url_trusts_the_system_s_authorities_for_the_right_name(start_nats, serve):
    authority = Authority()
    own = authority.issue(names="DNS:localhost")
    files = f'cert_file: "{own.certificate}", key_file: "{own.key}"'
    (server,) = start_nats(config=f"tls {{{files}}}").servers
    url = f"tls://localhost:{server.port}"
    assert "cannot connect" in refusal(url)
    by_number = url.replace("localhost", "127.0.0.1")
    assert "cannot connect" in refusal(by_number, "--nats-ca", authority.file)
    serve(*NODE, "--cluster", url, env={"SSL_CERT_FILE": str(authority.file)}).join()
    (connection,) = server.page("/connz")["connections"]
    assert connection["tls_version"]


@pytest.mark.parametrize("count, limits", [(3, "max_file: 90M"), (1, "disk_max_stream_bytes: 9M")])
def test_an_account_may_require_a_limit_on_each_stream(start_nats, start_cluster, count, limits):
    account = f"jetstream {{max_bytes_required: true, {limits}}}, users: [{{user: a, pass: b}}]"
    nats = start_nats(count, config=f"accounts {{games {{{account}}}}}\nno_auth_user: a")
    assert add(start_cluster(LEDGER, nodes=1, nats=nats).join(), 1) == {"count": 1, "sum": 1}
    config = nats.ask("STREAM.INFO.orrery_journal_3")["config"]
    assert config["discard"] == "new" and config["max_bytes"] == {3: 6e6, 1: 9e6}[count]


def test_a_node_whose_password_is_refused_for_good_exits_and_says_so(start_nats, serve):
    nats = start_nats(config="authorization {user: game, password: hunter2}")
    node = serve(*NODE, "--cluster", nats.url.replace("://", "://game:hunter2@"))
    player = node.join()
    nats.reconfigure("authorization {user: game, password: another}")
    assert player.fatal_error()["code"] == "shutting_down"
    node.exit_code = 1
    node.await_exit()
    assert "uthorization" in node.log().splitlines()[-1] and "hunter" not in node.log()


def disable_jetstream():
    config = Path("nats0.conf")
    lines = config.read_text().splitlines(keepends=True)
    config.write_text("".join(line for line in lines if "jetstream" not in line))


@pytest.mark.parametrize("cause", ["no stream orrery_leases", "made anew", "no JetStream"])
def test_a_node_exits_and_says_so_when_nats_comes_back_empty(start_cluster, cause):
    cluster = start_cluster(LEDGER, nodes=1, lease_s=2)
    (node,), (server,) = cluster.nodes, cluster.nats.servers
    add(cluster.join(), 1)
    server.kill()
    wait_for(lambda: "lost its lease" in node.log())
    shutil.rmtree(server.name)
    if cause == "no JetStream":
        disable_jetstream()
    cluster.freeze(node)
    server.restart()
    if cause == "made anew":
        cluster.add()
    cluster.thaw(node)
    node.exit_code = 1
    node.await_exit()
    last_words = node.log().splitlines()[-1]
    assert "the cluster's streams are gone" in last_words and cause in last_words


def test_a_server_without_jetstream_is_named(start_nats):
    nats = start_nats()
    nats.kill()
    disable_jetstream()
    assert "start it with --jetstream" in refusal(nats.start().url)


def test_a_node_is_warned_of_what_the_cluster_does_otherwise(start_cluster):
    cluster = start_cluster("blank", "--paused", nodes=1, lease_s=None)  # so no tick can be late
    late = cluster.add("--lease", 9, env={"ORRERY_ADMIN_TOKEN": None})
    assert "--lease 2 --cluster-streams 4" in late.log() and "--admin-token-file" in late.log()
    assert "warning" not in cluster.nodes[0].log()
