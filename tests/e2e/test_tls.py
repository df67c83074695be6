"""TLS on the one port: what it serves, its files, and what becomes of plain connections."""

import shutil
import signal
import socket
import ssl
from pathlib import Path

import msgpack
import pytest

from harness import TIMEOUT_S
from harness.certificates import Authority, openssl
from harness.client import Client
from harness.programs import run, wait_for, with_patience
from harness.transports import RawWebSocket, Tcp

HELLO = msgpack.packb({"t": "hello", "v": 1})
STRANGER = "127.0.0.2"  # on loopback, yet not the address that it connects to


@pytest.fixture
def authority():
    return Authority()


@pytest.fixture
def pair(authority):
    return authority.issue()


def open_link(server, context=None, kind=Tcp, source="127.0.0.1"):
    link = kind(server.port)
    link.close()
    link.socket = socket.create_connection(("127.0.0.1", server.port), TIMEOUT_S, (source, 0))
    if context:
        strictly = {"server_hostname": "localhost", "suppress_ragged_eofs": False}
        link.socket = context.wrap_socket(link.socket, **strictly)
    link.stream = link.socket.makefile("rb")
    server.links.append(link)
    return link


def get(link, path):
    link.socket.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
    return link.stream.read()


def presented_name(server, context):
    return open_link(server, context).socket.getpeercert()["subject"][0][0][1]


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
def test_one_port_serves_all_three_inside_tls_and_outside(swarm, authority, pair, version):
    server = swarm(*pair.flags)
    context = authority.client_context()
    context.maximum_version = version
    websocket = open_link(server, context, RawWebSocket)
    websocket.socket.sendall(RawWebSocket.UPGRADE + RawWebSocket.frame(HELLO))
    clients = [server.join(), Client(open_link(server, context)).hello(), Client(websocket)]
    clients[2].take_welcome()
    tick = clients[2].await_snapshot().tick + 5
    states = [client.await_tick(tick).states[tick] for client in clients]
    assert states[0] == states[1] == states[2]
    assert get(open_link(server, context), "/healthz").endswith(b"\r\n\r\nok\n")


def test_large_messages_pass_both_ways(swarm, authority, pair):
    server = swarm(*pair.flags, "--rate", 2, entities=20_000)
    client = Client(open_link(server, authority.client_context())).hello().await_snapshot()
    assert len(client.states[client.tick]) > 20_000
    client.send({"t": "ping", "id": 5, "pad": bytes(4 << 20)})
    assert client.next("pong")["id"] == 5


def test_a_file_is_served_whole(serve, authority, pair):
    Path("public").mkdir()
    Path("game.lua").write_text('require "orrery"')
    Path("public/big").write_bytes(content := bytes(range(251)) * 20_000)
    link = open_link(serve("game.lua", *pair.flags), authority.client_context())
    assert get(link, "/play/big").partition(b"\r\n\r\n")[2] == content


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_tls_1_1_is_refused(swarm, authority, pair):
    context = authority.client_context()
    context.set_ciphers("DEFAULT:@SECLEVEL=0")
    context.minimum_version = context.maximum_version = ssl.TLSVersion.TLSv1_1
    with pytest.raises(ssl.SSLError, match="ALERT_PROTOCOL_VERSION"):
        open_link(swarm(*pair.flags), context)


def test_a_broken_or_stalled_handshake_ends_only_its_own_connection(swarm, authority, pair):
    def attempt(seconds):
        server = swarm(*pair.flags, "--hello-timeout", seconds)
        bystander = Client(open_link(server, authority.client_context())).hello().await_snapshot()
        links = [open_link(server) for _ in range(3)]
        for link, text in zip(links, [b"\x16", b"\x16\3\1\0\4junk", b"\x16" * 100]):
            link.socket.sendall(text)
        assert [link.stream.read()[:1] in (b"", b"\x15") for link in links] == [True] * 3
        bystander.steer(1, 1)

    with_patience(attempt, 1)


def test_sighup_changes_the_certificate_unless_the_new_one_is_bad(swarm, authority, pair):
    server = swarm(*pair.flags)
    context = authority.client_context()
    client = Client(open_link(server, context)).hello().await_snapshot()

    def reload(certificate, key, logged):
        shutil.copy(certificate, pair.certificate)
        shutil.copy(key, pair.key)
        server.process.send_signal(signal.SIGHUP)
        wait_for(lambda: logged in server.log())
        return presented_name(server, context)

    renewed, expired = authority.issue("renewed"), authority.issue_expired("expired")
    assert reload(renewed.certificate, expired.key, "does not match") == "server"
    assert reload(*expired, "has expired") == "server"
    assert reload(*renewed, "reloaded the certificate") == "renewed"
    client.steer(1, 1)


def test_bad_files_are_named_with_their_fault(authority, pair):
    other = authority.issue("other")
    openssl("pkey", "-in", pair.key, "-aes128", "-passout", "pass:secret", "-out", "locked.key")
    openssl("x509", "-in", pair.certificate, "-outform", "DER", "-out", "binary.der")
    Path("short.crt").write_text(pair.certificate.read_text()[:200])
    for certificate, key, naming in [
        ("absent.crt", pair.key, "certificate absent.crt: No such file"),
        (".", pair.key, "Is a directory"),
        ("binary.der", pair.key, "binary.der is damaged or is not PEM"),
        ("short.crt", pair.key, "short.crt is damaged"),
        (pair.key, pair.certificate, "BEGIN CERTIFICATE"),
        (pair.certificate, pair.certificate, "BEGIN PRIVATE KEY"),
        (pair.certificate, "locked.key", "locked.key has a passphrase"),
        (pair.certificate, other.key, "other.key does not match"),
    ]:
        flags = "--listen", "127.0.0.1:0", "--tls-cert", certificate, "--tls-key", key
        assert naming in run("orrery", "serve", *flags, exits=(1, 2)).stderr


def test_one_file_from_windows_may_hold_both(swarm, authority, pair):
    text = pair.key.read_text() + pair.certificate.read_text()
    Path("both.pem").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert presented_name(swarm("--tls-cert", "both.pem"), authority.client_context()) == "server"


def test_a_stranger_without_tls_gets_only_the_health_checks(swarm, authority, pair):
    server = swarm(*pair.flags)
    paths = "/healthz", "/readyz", "/worlds", "/"
    statuses = [get(open_link(server, source=STRANGER), path).split()[1] for path in paths]
    assert statuses == [b"200", b"200", b"403", b"403"]
    for kind, opening in (Tcp, b""), (RawWebSocket, RawWebSocket.UPGRADE):
        link = open_link(server, kind=kind, source=STRANGER)
        link.socket.sendall(opening + kind.frame(HELLO))
        error = Client(link).fatal_error()
        assert error["code"] == "forbidden" and "wss://" in error["message"]
    assert Client(open_link(server, authority.client_context(), source=STRANGER)).hello()


@pytest.mark.parametrize("flags", [["--allow-plain"], ["--trusted-proxy", "127.0.0.0/30"]])
def test_a_stranger_may_be_let_in_without_tls(swarm, pair, flags):
    link = open_link(swarm(*pair.flags, *flags), source=STRANGER)
    assert Client(link).hello().await_snapshot().avatar
