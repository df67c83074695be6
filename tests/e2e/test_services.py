"""A game's calls to mock services."""

import itertools
import re
import threading
from pathlib import Path

import pytest

from harness import TIMEOUT_S
from harness.certificates import Authority
from harness.games import ROOT
from harness.programs import SMALL_ALLOCATIONS, complaint, orrery, wait_for
from harness.services import Shop, reply

PAGE = (ROOT / "docs/services.md").read_text()
GAME = """
local game = require "orrery"
local FIELDS = { status = "u16", body = "any", error = "string", tag = "u32" }
local Answer = game.component("Answer", FIELDS)
local Answered = game.signal("Answered", FIELDS)

local ORDER = { service = "string", request = "any", tag = "u32", ending = "string" }
game.command("call", ORDER, function(world, _, args)
  world:call(args.service, args.request, Answered, { args = { tag = args.tag } })
  if args.ending == "reject" then return game.reject("changed my mind") end
  if args.ending == "finish" then world:finish() end
end)

game.on(Answered, function(world, args)
  local answer = { status = args.status, body = args.body, error = args.error, tag = args.tag }
  world:spawn { Answer = answer }
end)
"""


class Caller:
    def __init__(self, server, **hello):
        self.server = server
        self.client = server.join(features=["types"], **hello)
        self.tags = itertools.count(1)

    def send(self, service="shop", ending="", **request):
        """Returns the call's tag."""
        tag = next(self.tags)
        order = {"service": service, "request": request, "tag": tag, "ending": ending}
        self.client.result("cmd", name="call", args=order)
        return tag

    def refusal(self, ending="", **request):
        order = {"service": "shop", "request": request, "ending": ending}
        return self.client.refusal("cmd", name="call", args=order)

    def answers(self):
        return [held["Answer"] for held in self.client.entities.values() if "Answer" in held]

    def answer_to(self, tag):
        self.client.until(lambda: any(each["tag"] == tag for each in self.answers()))
        (answer,) = (each for each in self.answers() if each["tag"] == tag)
        return answer["status"], answer["body"], answer["error"]

    def call(self, service="shop", **request):
        return self.answer_to(self.send(service, **request))

    def meter(self, name, service="shop"):
        return self.server.metrics()[f'orrery_{name}{{service="{service}"}}']


@pytest.fixture
def shop(start_service):
    return start_service()


@pytest.fixture
def start(serve):
    def started(url, *flags, **options):
        Path("game.lua").write_text(GAME)
        flags = "--service", f"shop={url}", "--call-timeout", 1000, *flags
        return Caller(serve("game.lua", *flags, **options))

    return started


@pytest.fixture
def gate():
    """Holds up a mock's answers until it is set, or the test ends."""
    event = threading.Event()
    yield event
    event.set()


def example(language):
    return re.search(rf"^```{language}\n(.*?)^```", PAGE, re.S | re.M)[1]


def test_the_manuals_game_buys_a_hat_and_its_recording_verifies_alone(serve, shop):
    Path("game.lua").write_text(example("lua"))
    shop.answer = lambda request: reply(200, {"receipt": "r-1"})
    server = serve("game.lua", "--service", f"shop={shop.url}/v1", "--record", "run.replay")
    player = server.join()
    player.result("cmd", name="buy")
    player.until(lambda: player.entities[player.avatar].get("Hat") == {"receipt": "r-1"})
    server.stop()
    orrery("verify", "run.replay", "--game", "game.lua")
    (request,) = shop.requests
    assert (request.method, request.target, request.body) == ("POST", "/v1/charge", {"sku": "hat"})
    assert request.headers["Content-Type"] == "application/json"
    assert request.headers["Orrery-World"] == "main" and re.fullmatch("[0-9a-f]{32}", request.key)


def test_a_request_is_authorized_and_signed_as_the_manual_says(start, start_service):
    authority = Authority()
    shop = start_service(tls=authority.issue().server_context())
    other = start_service()
    Path("token").write_text("the-token\n")
    Path("secret").write_text("the secret\n")
    files = "--service-token-file", "shop=token", "--service-secret-file", "shop=secret"
    more = "--service", f"other={other.url}", "--outbound-ca", authority.file, "--data", "data"
    game = start(shop.url, *files, *more)
    body = {"é": ['"\n\0', 1.5, -(2**40), True, {}], "none": []}
    assert game.call(path="/a b", query={"n": 1}, headers={"X-Name": "Zoë"}, body=body)[0] == 200
    assert game.call(query={"n": 2})[0] == game.call("other")[0] == 200
    manual = {}
    exec(example("python"), manual)
    for request in shop.requests:
        parts = request.target, request.headers, request.text
        assert manual["is_from_orrery"](b"the secret", *parts)
        assert not manual["is_from_orrery"](b"another", *parts)
        assert request.headers["Authorization"] == "Bearer the-token"
    sent = [(request.target, request.body) for request in shop.requests]
    assert sent == [("/a%20b?n=1", body), ("/?n=2", {})]
    assert shop.requests[0].headers["X-Name"].encode("latin-1").decode() == "Zoë"
    assert not {"Authorization", "Orrery-Signature"} & set(other.requests[0].headers)
    game.server.stop()
    kept = b"".join(path.read_bytes() for path in Path("data").rglob("*.journal"))
    assert kept and not re.search(b"the.(token|secret)", kept + game.server.log().encode())


def test_a_players_text_reaches_no_other_route_or_host(start, shop, start_service):
    elsewhere = start_service()
    game = start(shop.url + "/v1/", env={"http_proxy": elsewhere.url, "no_proxy": ""})
    for request in [
        {"path": "/users/../../admin"},
        {"path": elsewhere.url},
        {"path": "/users/a\r\nHost: b"},
        {"path": "/users/a\0/grant"},
        {"path": ["users", "..", "grant"]},
        {"path": ["users", "a/b", "grant"]},
        {"path": ["users", "a\0b", "grant"]},
        {"path": ["users", {}, "grant"]},
        {"headers": {"X-Name": "a\r\n\r\nPOST /admin HTTP/1.1"}},
        {"headers": {"Host": "other"}},
        {"url": elsewhere.url},
        {"ending": "reject"},
    ]:
        assert game.refusal(**request) == "rejected", request
    shop.answer = lambda request: reply(307, Location=elsewhere.url)
    assert game.call(path=["users", "%2e%2e?#;", 7], query={"q": "&a=/../"})[0] == 307
    sent = [request.target for request in shop.requests]
    assert sent == ["/v1/users/%252e%252e%3F%23%3B/7?q=%26a%3D%2F..%2F"] and not elsewhere.requests


def test_a_call_is_tried_with_one_key_until_its_answer_is_final(start, shop):
    replies = iter([[], [b"junk\r\n\r\n"], reply(503), reply(429), reply(402, {"short": 3})])
    shop.answer = lambda request: next(replies, reply(200))
    game = start(shop.url)
    assert game.call(body=[1]) == (402, {"short": 3}, "")
    assert [(each.key, each.body) for each in shop.requests] == [(shop.requests[0].key, [1])] * 5
    assert game.call(body=[1]) == (200, None, "") and shop.requests[5].key != shop.requests[0].key
    names = "call_requests_total", "calls_answered_total", "calls_failed_total", "calls_waiting"
    assert [game.meter(name) for name in names] == [6, 2, 0, 0]
    assert "service shop: " in game.server.log()
    page = (ROOT / "docs/operating.md").read_text()
    families = re.findall(r"TYPE (orrery_call\w+)", game.server.fetch("/metrics")[1])
    assert families and all(f"`{name}`" in page for name in families)


def gigabyte(request):
    yield b"HTTP/1.1 200 OK\r\n\r\n["
    yield from itertools.repeat(b"0," * 2**15, 2**14)


def test_a_body_that_is_no_use_is_left_out_and_the_status_stays(start, shop):
    game = start(shop.url, env=SMALL_ALLOCATIONS)
    for answer, cause in [
        (lambda _: reply(200, b"<h1>\xff\n"), "not JSON that can be read: <h1>??"),
        (lambda _: reply(200, b"{}\0{}"), "not JSON"),
        (lambda _: reply(200, b"[" * 100000), "not JSON"),
        (lambda _: reply(200, b"[" * 16 + b"]" * 16), "more than 15 deep"),
        (lambda _: reply(200, b"[" * 17 + b"]" * 17), "more than 15 deep"),
        (lambda _: reply(200, [0] * 70000), "values"),
        (gigabyte, "more than 262144 bytes"),
    ]:
        shop.answer = answer
        status, body, error = game.call()
        assert (status, body) == (200, None) and cause in error
    longest = "x" * (262144 - len('""'))
    for text, body in (b"\xef\xbb\xbf[1]", [1]), (b"null", None), (longest, longest):
        shop.answer = lambda request, text=text: reply(200, text)
        assert game.call() == (200, body, "")


def test_a_service_that_never_answers_gives_status_0_and_holds_up_nothing(
    start, shop, start_service, gate
):
    other = start_service()
    game = start(shop.url, "--service", f"other={other.url}", "--max-calls", 2)
    shop.answer = lambda request: []
    status, _, error = game.call(timeout=0.3)
    assert status == 0 and error
    assert game.call("mail") == (0, None, "the server has no --service mail=URL")
    shop.answer = lambda request: gate.wait(TIMEOUT_S) and reply(200, request.body)
    tags = [game.send(body=[number]) for number in range(4)]
    wait_for(lambda: game.meter("calls_waiting") == 4 and game.meter("calls_in_flight") == 2)
    assert game.call(timeout=0.1) == (0, None, "its time was up before it could be sent")
    assert game.call("other")[0] == 200 and game.meter("calls_failed_total") == 2
    assert {each.text for each in shop.requests} - {b"{}"} <= {b"[0]", b"[1]"}
    gate.set()
    assert [game.answer_to(tag)[1] for tag in tags] == [[0], [1], [2], [3]]


@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_calls_outlast_the_server_and_each_is_charged_and_answered_once(
    start, start_service, ending
):
    shop = start_service(kind=Shop, fault=lambda: True)
    game = start(shop.url, "--data", "data")
    tags = [game.send(body={"order": number}) for number in range(5)]
    wait_for(lambda: len(shop.charges) == len(tags))
    getattr(game.server, ending)()
    shop.fault = lambda: False
    game = start(shop.url, "--data", "data")
    assert [game.answer_to(tag)[1]["order"]["order"] for tag in tags] == list(range(5))
    getattr(game.server, ending)()
    game = start(shop.url, "--data", "data")
    game.tags = itertools.count(100)
    assert game.call()[0] == 200
    assert len(game.answers()) == len(shop.charges) == 6 and not shop.conflicts


def test_a_call_goes_on_from_another_node(start_cluster, start_service):
    Path("game.lua").write_text(GAME)
    shop = start_service(kind=Shop, fault=lambda: True)
    cluster = start_cluster("game.lua", "--service", f"shop={shop.url}", nodes=1)
    (first,) = cluster.started
    tag = Caller(cluster).send(body={"sku": "hat"}, timeout=1000)
    wait_for(lambda: shop.charges)
    second = cluster.add()
    first.stop()
    shop.fault = lambda: False
    wait_for(lambda: second.metrics()['orrery_calls_answered_total{service="shop"}'] > 0)
    assert Caller(cluster).answer_to(tag) == (200, {"charge": 1, "order": {"sku": "hat"}}, "")
    assert len(shop.charges) == 1


def test_new_code_gets_the_answer_to_a_call_that_the_old_made(start, shop, gate):
    shop.answer = lambda request: gate.wait(TIMEOUT_S) and reply(200, "late")
    game = start(shop.url)
    tag = game.send()
    wait_for(lambda: shop.requests)
    Path("game.lua").write_text(GAME.replace("tag = args.tag }\n", "tag = args.tag + 10 }\n"))
    game.server.admin().control("reload")
    gate.set()
    assert game.answer_to(tag + 10) == (200, "late", "")
    assert len({request.key for request in shop.requests}) == 1


def test_no_other_world_or_incarnation_uses_a_key(start, shop):
    game = start(shop.url, "--create-on-join")
    for caller in game, Caller(game.server, world="den"), start(shop.url):
        caller.call()
    assert len({request.key for request in shop.requests}) == 3


def test_a_world_that_finishes_still_makes_its_last_call(start, shop):
    replies = iter([reply(503), reply(503)])
    shop.answer = lambda request: next(replies, reply(200))
    game = start(shop.url, "--create-on-join")
    order = {"service": "shop", "request": {"body": {"winner": "ada"}}, "ending": "finish"}
    game.server.join(features=["types"], world="match").post("cmd", name="call", args=order)
    wait_for(lambda: game.meter("calls_answered_total") == 1)
    assert shop.requests[-1].body == {"winner": "ada"}


def test_wrong_settings_stop_the_start():
    Path("two-lines").write_text("a\nb\n")
    url = "shop=http://127.0.0.1:1"
    for flags, cause in [
        (["http://127.0.0.1:1/?a=b"], "a service's name, an '='"),
        (["a b=http://127.0.0.1:1"], "a service's name has"),
        (["shop=127.0.0.1:1"], "https:// or http://"),
        (["shop=http://me:word@127.0.0.1:1"], "password"),
        ([url + "/?a=b"], "may not have a ?"),
        ([f"{url},{url}"], "twice"),
        ([url, "--service-token-file", "shoq=two-lines"], 'did you mean "shop"'),
        ([url, "--service-token-file", "shop=two-lines"], "one word"),
    ]:
        assert cause in complaint(2, "serve", "swarm", "--check-config", "--service", *flags)
