"""What RFC 9110 and RFC 9112 ask of a server."""

import email
import email.utils
import time
from pathlib import Path

import pytest

from harness.programs import coarse_time, wait_for
from harness.transports import RawWebSocket, open_socket


@pytest.fixture
def server(serve):
    Path("public").mkdir()
    Path("public/index.html").write_text("<p>hi")
    Path("game.lua").write_text("")
    return serve("game.lua", "--allow-origin", "https://example.com")


def exchange(server, request):
    with open_socket(server.port) as link:
        link.sendall(request)
        head, body = link.makefile("rb").read().split(b"\r\n\r\n", 1)
    start, fields = head.split(b"\r\n", 1)
    return int(start.split()[1]), email.message_from_bytes(fields), body


def ask(server, start, *headers):
    lines = f"{start} HTTP/1.1", "Host: a", *headers, "", ""
    return exchange(server, "\r\n".join(lines).encode())


@pytest.mark.parametrize("path", ["/play/", "/play/orrery.js", "/"])
def test_a_page_is_sent_again_only_if_its_tag_has_changed(server, path):
    _, fields, page = ask(server, f"GET {path}")
    tag = fields["ETag"]
    for known in tag, f"W/{tag}", f'"other", W/{tag}', "*":
        status, again, body = ask(server, f"GET {path}", f"If-None-Match: {known}")
        assert (status, again["ETag"], body) == (304, tag, b"")
    assert ask(server, f"GET {path}", 'If-None-Match: W/"other"')[::2] == (200, page)
    assert ask(server, f"GET {path}", f"If-Match: {tag}")[::2] == (200, page)
    assert ask(server, f"GET {path}", f"If-Match: W/{tag}")[::2] == (412, b"")


def test_a_target_may_be_absolute_and_its_host_then_counts(server):
    assert ask(server, "GET http://a:1/healthz?x=/y")[::2] == (200, b"ok\n")
    assert ask(server, "GET HTTP://a")[::2] == ask(server, "GET /")[::2]
    assert ask(server, "GET /http://a/healthz")[0] == 404
    upgrade = RawWebSocket.UPGRADE.replace(b"/ws", b"http://game.example/ws")[:-2]
    assert exchange(server, upgrade + b"Origin: http://127.0.0.1\r\n\r\n")[0] == 403
    with open_socket(server.port) as link:
        link.sendall(upgrade + b"Origin: http://game.example\r\n\r\n")
        assert link.makefile("rb").readline().startswith(b"HTTP/1.1 101 ")


@pytest.mark.parametrize(
    "path, header", [("/ws", "A: b"), ("/ws", "Origin: null"), ("/", "Content-Length: 1"),
                     ("/", "bad header"), ("/none", "A: b"), ("/play/", "A: b")]
)  # fmt: skip
def test_head_gets_the_head_of_get_with_its_date_and_no_body(server, path, header):
    before = coarse_time()
    status, fields, body = ask(server, f"HEAD {path}", header)
    whole = ask(server, f"GET {path}", header)
    assert (status, int(fields["Content-Length"]), body) == (whole[0], len(whole[2]), b"")
    date = email.utils.parsedate_to_datetime(fields["Date"])
    assert before <= date.timestamp() <= time.time()
    assert email.utils.format_datetime(date, usegmt=True) == fields["Date"]


def test_options_has_the_status_of_the_page(server):
    for target, expected in {"/readyz": 200, "*": 200, "/ws": 200, "/none": 404}.items():
        status, fields, body = ask(server, f"OPTIONS {target}")
        assert (status, fields["Content-Length"], body) == (expected, "0", b"")
        assert fields["Allow"] == ask(server, "PUT /")[1]["Allow"] == "GET, HEAD, OPTIONS"


def test_options_tells_a_load_balancer_of_draining(serve):
    server = serve("blank", "--drain", 1000)
    server.join()
    server.process.terminate()
    wait_for(lambda: ask(server, "OPTIONS /readyz")[0] == 503)
