"""Admin commands, and the HTTP API through which a studio's backend sends them."""

import json
import resource
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import quote, urlencode

import jwt
import pytest

from harness import ADMIN_TOKEN, TIMEOUT_S
from harness.programs import freeze, orrery, run, wait_for

GAME = """
local game = require "orrery"
game.enum("Item", { "wood", "sword" })
local Stock = game.component("Stock", { swords = "u32" }, { replicate = "none" })
local Note = game.component("Note", { text = "string" })
game.on_start(function(world) world:spawn { Stock = {} } end)
game.on_join(function(_, client) client.rank = client.id; client:remember() end)

local function add(world, count)
  local stock = world:edit(world:select("Stock")[1], Stock)
  stock.swords = stock.swords + count
  return stock.swords
end

game.admin_command("grant", { item = "Item", count = { "u32", default = 1, max = 9 } },
  function(world, args)
    local total = add(world, args.count)
    if total > 100 or args.item == "wood" then game.reject("only swords, and " .. total) end
    return { swords = total }
  end)
game.admin_command("refund", function(world) return add(world, -1) end)
game.admin_command("echo", { big = "i64", raw = "bytes", text = "string" },
  function(_, args) return { args.big, #args.raw, args.text } end)
game.admin_command("scribble", { count = "u32" }, function(world, args)
  for _ = 1, args.count do world:spawn { [Note] = { text = string.rep("x", 50000) } } end
end)
game.admin_command("slip", function(world) return world:get(1, Stock).swords end)
game.admin_command("finish", function(world) world:finish("over"); return "finishing" end)
game.admin_command("version", function() return 1 end)
game.command("refund", {}, function() return "a player's" end)
"""
SECRET = "a secret that is long enough for HS256"
SWORD = {"item": "sword"}
AUTHORIZED = {"Authorization": f"Bearer {ADMIN_TOKEN}"}
DUEL = Path(__file__).parent.parent / "games/duel.lua"


def ask(server, method, path, body=None, headers=AUTHORIZED, under="/api/worlds"):
    """The status and the JSON of the answer."""
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=TIMEOUT_S)) as connection:
        data = json.dumps(body) if isinstance(body, dict) else body
        connection.request(method, under + path, data, headers)
        response = connection.getresponse()
        assert response.getheader("Content-Type") == "application/json"
        return response.status, json.loads(response.read())


def get(server, path, **parameters):
    status, answer = ask(server, "GET", f"{path}?{urlencode(parameters)}")
    assert status == 200, answer
    return answer["result"]


def command(server, name, args=None, key=None, world="main"):
    headers = AUTHORIZED | ({"Idempotency-Key": key} if key is not None else {})
    return ask(server, "POST", f"/{world}/commands/{name}", args, headers)


def control(server, name, options=None):
    status, answer = ask(server, "POST", f"/main/controls/{name}", options)
    assert status == 200, answer
    return answer["result"]


def swords(server, world="main"):
    [[_, components]] = get(server, f"/{world}/query", q="Stock")
    return components["Stock"]["swords"]


def granted(total):
    return 200, {"result": {"swords": total}}


def refused(answer, status, code, naming=""):
    error = answer[1].get("error", {})
    assert (answer[0], error.get("code")) == (status, code) and naming in error["message"], answer


@pytest.fixture(autouse=True)
def game(own_folder):
    Path("shop.lua").write_text(GAME)


@pytest.mark.parametrize("flags", [[], ["--paused"]])
def test_a_command_is_a_transaction_that_only_an_admin_can_send(serve, flags):
    server = serve("shop.lua", "--record", "shop.replay", "--check-determinism", *flags)
    assert command(server, "grant", SWORD | {"count": 2}) == granted(2)
    refused(command(server, "grant", {"item": "wood"}), 422, "rejected", "only swords, and 3")
    assert swords(server) == 2
    assert server.admin().control("command", name="refund") == 1
    assert command(server, "scribble") == (200, {"result": None})

    control(server, "resume")
    player = server.join()
    assert player.result("cmd", name="refund", args={}) == "a player's"
    assert player.refusal("cmd", name="grant", args=SWORD) == "unknown_command"
    assert player.refusal("control", do="command", name="refund") == "forbidden"
    [[stock, _]] = get(server, "/main/query", q="Stock")
    server.stop()

    orrery("verify", "shop.replay", "--game", "shop.lua")
    about = "--entity", stock, "--component", "Stock"
    why = orrery("why", "shop.replay", *about, "--game", "shop.lua")
    assert "admin command" in why and "grant" in why and "refund" in why, why


def test_the_manuals_example_works(serve):
    page = (Path(__file__).parents[2] / "docs/admin-api.md").read_text()
    Path("manual.lua").write_text(page.split("```lua\n")[1].split("```")[0])
    Path("secret").write_text(SECRET)
    server = serve("manual.lua", "--jwt-secret-file", "secret")
    server.join(token=jwt.encode({"sub": "ada", "exp": 2**33}, SECRET))
    answer = command(server, "grant", page.split("-d '")[1].split("'")[0], "order-1041")
    assert answer[0] == 200 and json.dumps(answer[1]) in page
    [ada] = get(server, "/main/players", sub="ada")["players"]
    assert ada["components"]["Purse"] == {"gold": 50}


def test_bad_requests_are_told_the_cause_and_change_nothing(serve):
    server = serve("shop.lua")
    grant = "/main/commands/grant"
    for headers in {}, {"Authorization": "Bearer wrong"}, {"Authorization": ADMIN_TOKEN}:
        refused(ask(server, "POST", grant, SWORD, headers), 401, "unauthorized")
        refused(ask(server, "GET", "", None, headers), 401, "unauthorized")
    for body, naming in [
        ({"item": "swrd"}, 'did you mean "sword"'),
        ({"itm": "sword"}, 'did you mean "item"'),
        (SWORD | {"count": 10}, "count"),
        ("[1]", "map"),
        ('{"item": "sword"', "not JSON"),
        ('{"item": "wood", "item": "sword"}', "duplicate"),
        (b'{"item": "\xff"}', "not JSON"),
        (b'{"item": "sword"}\0x', "not JSON"),
    ]:
        refused(ask(server, "POST", grant, body), 400, "bad_args", naming)
    refused(ask(server, "POST", grant, "[" * 99 + "]" * 99), 400, "bad_message", "nested")
    refused(ask(server, "POST", grant, " " * (513 << 10)), 413, "too_large", "524288")
    refused(ask(server, "POST", grant, iter([b" " * (513 << 10)])), 413, "too_large", "524288")
    refused(ask(server, "GET", grant), 405, "bad_message", "only POST")
    refused(ask(server, "GET", "/main/nothing"), 404, "bad_message", "no such route")
    refused(ask(server, "GET", "/main/players?limt=1"), 400, "bad_args", 'did you mean "limit"')
    refused(ask(server, "GET", "/main/query?q=%ff"), 400, "bad_args", "UTF-8")
    refused(ask(server, "GET", "/main/query?q=Stok"), 400, "bad_args", 'did you mean "Stock"')
    refused(ask(server, "POST", "/main/controls/step", "3"), 400, "bad_args", "object")
    refused(command(server, "grnt"), 404, "unknown_command", 'did you mean "grant"')
    refused(command(server, "grant", SWORD, world="nowhere"), 404, "unknown_world")
    refused(command(server, "grant", SWORD, world=".."), 404, "unknown_world")
    for key in "", "k" * 256:
        refused(command(server, "grant", SWORD, key), 400, "bad_args", "1 to 255")
    refused(command(server, "slip"), 422, "rejected", "shop.lua:")
    assert swords(server) == 0
    assert [world["world"] for world in get(server, "")] == ["main"]


def test_a_body_may_come_in_chunks_or_after_a_continue(serve):
    server = serve("shop.lua")
    args = {"big": "-9007199254740993", "raw": "AAEC", "text": "é\n"}
    pieces = (bytes([byte]) for byte in json.dumps(args).encode())
    assert command(server, "echo", pieces) == (200, {"result": [args["big"], 3, args["text"]]})

    with socket.create_connection(("127.0.0.1", server.port), TIMEOUT_S) as link:
        link.sendall(
            b"POST /api/worlds/main/commands/grant HTTP/1.1\r\nExpect: 100-continue\r\n"
            b"authorization: bearer %s\r\nContent-Length: 16\r\n\r\n" % ADMIN_TOKEN.encode()
        )
        with link.makefile("rb") as reply:
            assert reply.readline() + reply.readline() == b"HTTP/1.1 100 Continue\r\n\r\n"
            link.sendall(b'{"item":"sword"}')
            link.shutdown(socket.SHUT_WR)
            assert reply.read().endswith(b'{"result": {"swords": 1}}\n')


def test_a_request_that_waits_is_answered_at_its_timeout_or_when_the_server_stops(serve):
    endless = "POST", "/main/controls/step", {"n": 10**9}
    refused(ask(serve("shop.lua", "--stall-timeout", 1), *endless), 504, "timeout")
    server = serve("shop.lua", "--stall-timeout", 600)
    with ThreadPoolExecutor(1) as pool:
        answer = pool.submit(ask, server, *endless)
        wait_for(lambda: get(server, "/main")["paused"])
        server.stop()
        refused(answer.result(), 503, "shutting_down")


def test_too_many_requests_that_wait_get_429_until_those_are_answered(serve):
    most = 1024
    _, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard_limit, hard_limit))
    server = serve("shop.lua", "--stall-timeout", 600, "--threads", 1)
    admin = server.admin()
    with ExitStack() as stack:
        links = [HTTPConnection("127.0.0.1", server.port, TIMEOUT_S) for _ in range(most)]
        for link in links:
            stack.callback(link.close)
            link.request("POST", "/api/worlds/main/controls/step", '{"n": 999999}', AUTHORIZED)
        wait_for(lambda: ask(server, "GET", "")[0] == 429)
        refused(command(server, "grant", SWORD, "a"), 429, "rate_limited", "too many requests")
        admin.control("resume")
        assert {link.getresponse().status for link in links} == {200}
    assert command(server, "grant", SWORD, "a") == granted(1)


def test_no_answer_comes_before_the_journal_has_the_command(start_cluster):
    cluster = start_cluster("shop.lua", "--stall-timeout", 1, nodes=1)
    [node] = cluster.nodes
    cluster.admin().link.close()
    freeze(cluster.nats.servers[0].process)
    refused(command(node, "grant", SWORD, "a"), 504, "timeout")
    cluster.nats.servers[0].process.send_signal(signal.SIGCONT)
    wait_for(lambda: command(node, "grant", SWORD, "a") == granted(1))


def test_a_repeated_key_gets_the_first_answer_after_a_crash_and_a_stop(serve):
    server = serve("shop.lua", "--data", "data")
    refused(command(server, "grant", {"item": "swrd"}, "a"), 400, "bad_args")
    with ThreadPoolExecutor(8) as pool:
        answers = pool.map(lambda _: command(server, "grant", SWORD, "a"), range(16))
        assert list(answers) == [granted(1)] * 16
    rejection = command(server, "grant", {"item": "wood"}, "b")
    assert command(server, "grant", SWORD | {"count": 5}, "c") == granted(6)
    assert command(server, "refund", None, "c") == (200, {"result": 5})
    for end in "kill", "stop":
        getattr(server, end)()
        server = serve("shop.lua", "--data", "data")
        assert command(server, "grant", SWORD, "a") == granted(1)
        assert command(server, "grant", SWORD, "b") == rejection
        assert swords(server) == 5
    assert get(server, "/main")["connections"] == 1
    for _ in range(2):
        assert command(server, "finish", None, "d") == (200, {"result": "finishing"})
    refused(command(server, "grant", SWORD), 422, "rejected", "finished")


def test_the_oldest_answers_are_forgotten_past_their_limit(serve):
    server = serve("shop.lua", "--paused")
    assert command(server, "grant", SWORD, "old") == granted(1)
    for i in range(17):  # These take just over 8 MiB.
        assert command(server, "echo", {"text": "x" * 500_000}, str(i))[0] == 200
    assert command(server, "grant", SWORD, "old") == granted(2)
    assert len(command(server, "echo", {}, "16")[1]["result"][2]) == 500_000


def test_a_command_wakes_an_unloaded_world(serve):
    server = serve("shop.lua", "--data", "data", "--unload-after", 0.1)
    control(server, "create", {"world": "attic"})
    for key, total in ("a", 1), ("a", 1), ("b", 2):
        wait_for(lambda: len(get(server, "")) == 1)
        assert command(server, "grant", SWORD, key, "attic") == granted(total)


def test_players_are_listed_and_found(serve):
    server = serve("shop.lua")
    for name in "ada", "bob", "cy":
        server.join(guest=name)
    page = get(server, "/main/players", limit=2)
    assert (page["total"], page["next"], len(page["players"])) == (3, 2, 2)
    for parameters in {"after": 2}, {"client": 3}, {"where": '{"rank": 3}', "present": "true"}:
        assert [p["client"] for p in get(server, "/main/players", **parameters)["players"]] == [3]
    refused(ask(server, "GET", "/main/players?sub=a%20b"), 404, "no_entity", "a b")


def test_an_account_is_read_and_banned_through_any_node(start_cluster):
    Path("secret").write_text(SECRET)
    flags = "--jwt-secret-file", "secret"
    cluster = start_cluster(DUEL.with_name("wanderer.lua"), *flags)
    name = "auth0|ada+1/é"

    def read(node, path=quote(name, safe="+"), method="GET"):
        return ask(node, method, path, under="/api/accounts/")

    refused(read(cluster.nodes[0]), 404, "no_entity", "no such account")
    cluster.join(token=jwt.encode({"sub": name, "exp": 2**33}, SECRET))
    [keeper] = control(cluster.nodes[0], "keepers", {"account": name})
    rich = {"ops": [["set", {"account": name}, "Bag", {"gold": 7}]]}
    assert ask(cluster.nodes[0], "POST", "/main/edit", rich)[0] == 200
    parts = {"Bag": {"items": ["wood"], "gold": 7}, "Level": {"xp": 0}, "Karma": {"points": 0}}
    for node in cluster.nodes:
        [kept] = get(node, f"/{keeper}/players", account=name)["players"]
        assert kept["account"]["held_by"] == "main"
        assert read(node)[1] == {"result": {"name": name, "held_by": "main", "components": parts}}
    refused(read(node, "%ff"), 400, "bad_args", "UTF-8")
    refused(read(node, "a?q=Bag"), 400, "bad_args", "no parameter")
    refused(read(node, method="POST"), 405, "bad_message", "GET")

    assert ask(node, "POST", "/main/edit", {"ops": [["ban", name, "cheating"]]})[0] == 200
    parts["Level"] = {"xp": 1}
    at_rest = {"name": name, "ban": {"reason": "cheating"}, "components": parts}
    wait_for(lambda: read(node)[1] == {"result": at_rest})
    assert ask(node, "POST", "/main/edit", {"ops": [["erase", name]]})[0] == 200
    wait_for(lambda: read(node)[0] == 404)


def test_orreryctl_lists_and_sends_them(serve):
    server = serve("shop.lua")

    def ctl(*arguments, **options):
        url = f"tcp://127.0.0.1:{server.port}"
        return run("orreryctl", "command", *arguments, "--url", url, **options)

    assert "grant count=<u32> item=<Item>\n" in ctl().stdout
    for _ in range(2):
        answer = ctl("grant", "item=sword", "--key", "a", "--json").stdout
        assert json.loads(answer)["result"] == {"swords": 1}
    assert json.loads(ctl("echo", "text=12", "--json").stdout)["result"] == [0, 0, "12"]
    assert 'did you mean "grant"' in ctl("grnt", exits=(1,)).stderr


def test_a_game_tests_its_admin_commands():
    Path("shop").mkdir()
    Path("shop/game.lua").write_text(GAME)
    Path("shop/test.lua").write_text(
        """
        local test = require "orrery.test"
        test("grants", function(_, server)
          assert(server:admin("grant", { item = "sword", count = 4 }).swords == 4)
          local done, reason = pcall(server.admin, server, "grant", { item = "wood" })
          assert(not done and reason:find("only swords"))
          assert(server:admin("refund") == 3)
        end)
        """
    )
    assert "1 passed" in orrery("test", "shop")


def test_any_node_answers_and_a_key_outlasts_the_worlds_node(start_cluster):
    cluster = start_cluster("shop.lua")
    owner = cluster.admin().node
    [other] = set(cluster.nodes) - {owner}

    def settled(request):
        """A backend sends a request again after a 503."""
        answers = []
        wait_for(lambda: answers.append(request()) or answers[-1][0] != 503)
        return answers[-1]

    def notes():
        return ask(other, "GET", "/main/query?q=Note")

    for node in other, owner:
        assert settled(lambda: command(node, "grant", SWORD, "a")) == granted(1)
    settled(lambda: command(other, "scribble", {"count": 50}, "first"))
    assert len(settled(notes)[1]["result"]) == 50  # This is several messages of NATS.
    settled(lambda: command(other, "scribble", {"count": 50}, "second"))
    refused(settled(notes), 413, "too_large", "ask for less")

    cluster.kill(owner)
    assert settled(lambda: command(other, "grant", SWORD, "a")) == granted(1)
    assert settled(lambda: command(other, "grant", SWORD, "b")) == granted(2)


def test_a_reload_reaches_every_node_and_names_one_that_differs(start_cluster):
    cluster = start_cluster(nodes=0)
    for folder in "abc":
        Path(folder).mkdir()
        Path(folder, "shop.lua").write_text(GAME)
    nodes = [cluster.add(f"{folder}/shop.lua") for folder in "abc"]
    admin = cluster.admin()
    for name in "xyz":
        admin.control("create", world=name)
    behind = next(node for node in nodes if node != admin.node)

    def deploy(targets):
        for folder, node in zip("abc", nodes):
            if node in targets:
                Path(folder, "shop.lua").write_text(GAME.replace("return 1 end", "return 2 end"))

    deploy(set(nodes) - {behind})
    error = admin.ack("control", do="reload")["error"]["message"]
    assert "2 of 3 nodes" in error and "files are not this node's" in error, error
    deploy(nodes)
    result = admin.control("reload")
    assert (result["nodes"], result["worlds"]) == (3, 4)
    for world in "main", "x", "y", "z":
        assert command(behind, "version", world=world) == (200, {"result": 2})


def test_those_who_ask_for_a_first_match_at_once_get_the_same(start_cluster):
    cluster = start_cluster(DUEL, nodes=3)

    def count_known(node):
        """With a ticket, the node itself answers, and not that of some world."""
        return len(cluster.greet(node, match={"size": 100}, ticket=True).welcome["nodes"])

    for node in cluster.nodes:
        wait_for(lambda: count_known(node) == 3)

    def find(kind, node):
        return cluster.greet(node, match={"size": 3, "map": str(kind)}).welcome["world"]

    # Other kinds are made meanwhile, which changes the loads under the askers' feet.
    with ThreadPoolExecutor(12) as pool:
        found = [[pool.submit(find, kind, node) for node in cluster.nodes] for kind in range(12)]
    assert [len({ask.result() for ask in asks}) for asks in found] == [1] * 12
