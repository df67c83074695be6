"""What the offline tools make of posts, and the examples of their page."""

import json
import re
import time
from pathlib import Path
from typing import Any

import pytest

from harness.programs import coarse_time, orrery, simulate, wait_for
from harness.services import reply

PAGE = (Path(__file__).resolve().parents[2] / "docs/posts.md").read_text()

ECHO = """
local game = require "orrery"
local Heard = game.component("Heard", { count = "u32", at = "i64" })
local Ping = game.signal("Ping", { count = "u32" })
game.measurements { count = "u32" }
game.on_start(function(world) world:spawn { Name = { name = "ear" }, Heard = {} } end)
game.system("ping", function(world)
  world:post(world.name, Ping, { count = world.tick })
  world:post("board", Ping, { count = 7 }, { create = { size = 2.5, ranked = true } })
end)
game.on(Ping, function(world, ping)
  world:set(world:lookup("ear"), Heard, { count = ping.count, at = world.now })
  world:measure { count = ping.count }
end)
"""


@pytest.fixture(autouse=True)
def game(own_folder: Path) -> None:
    Path("echo.lua").write_text(ECHO)


def test_a_run_takes_its_own_posts_and_its_recording_verifies() -> None:
    whole = simulate("echo.lua", "--ticks", 70, "--record", "a.orr", "--check-determinism")
    orrery("verify", "a.orr", "--game", "echo.lua")
    assert simulate("echo.lua", "--from", "a.orr", "--tick", 70, "--ticks", 0) == whole
    why = "why", "a.orr", "--game", "echo.lua", "--entity", "ear", "--component", "Heard"
    last = json.loads(orrery(*why, "--limit", 1, "--json"))
    assert last["to"] == {"at": 2, "count": 69}
    assert last["cause"] == "a post or a call that no server carried"


def test_a_long_sweep_does_not_fill_the_outbox() -> None:
    assert "rows 10199" in orrery("run", "echo.lua", "--ticks", 10200, "--csv", "a.csv")


def test_a_dump_lists_what_waits_and_an_import_keeps_it() -> None:
    saved = simulate("echo.lua", "--ticks", 3, "--save", "a.orr")
    own, other = map(json.loads, orrery("dump", "a.orr", "--outbox").splitlines())
    assert own["to"] == "main" and own["payload"] == {"signal": "Ping", "args": {"count": 3}}
    assert other["create"] == {"ranked": "true", "size": "2.5"}
    assert other["number"] == own["number"] + 1

    Path("a.jsonl").write_text(orrery("dump", "a.orr"))
    orrery("import", "a.jsonl", "--game", "echo.lua", "--save", "b.orr")
    assert simulate("echo.lua", "--from", "b.orr", "--ticks", 0) == saved
    assert orrery("dump", "b.orr", "--outbox") == orrery("dump", "a.orr", "--outbox")


def test_the_examples_of_the_page_run() -> None:
    blocks = re.findall(r"^```lua\n(.*?)^```", PAGE, re.S | re.M)
    Path("game.lua").write_text("".join(code for code in blocks if not code.startswith("-- tests")))
    Path("test.lua").write_text("".join(code for code in blocks if code.startswith("-- tests")))
    assert "1 passed" in orrery("test", ".")


LEDGER = """
local game = require "orrery"
local Books = game.component("Books", { coins = "u32", at = "i64" })
local Gift = game.signal("Gift", { coins = "u32" })
local Paid = game.signal("Paid", { status = "u16", body = "any" })
local function add(world, coins)
  local books = world:edit(world:lookup("books"), Books)
  books.coins, books.at = books.coins + coins, world.now
end
game.on_start(function(world) world:spawn { Name = { name = "books" }, Books = {} } end)
game.on(Gift, function(world, gift) add(world, gift.coins) end)
game.on_bounce(Gift, function(world, gift) add(world, gift.coins) end)
game.on(Paid, function(world, paid) add(world, paid.body.coins) end)
game.command("give", { to = "string", coins = "u32" }, function(world, _, args)
  if args.to == "all" then return world:publish(Gift, { coins = args.coins }) end
  if args.to == "shop" then return world:call("shop", { path = "/pay" }, Paid) end
  world:post(args.to, Gift, { coins = args.coins })
end)
"""


def books_of(client: Any) -> dict[str, int]:
    (held,) = client.query("Books").values()
    return held["Books"]


def give(server: Any, to: str, coins: int, world: str = "main") -> None:
    server.join(world=world).result("cmd", name="give", args={"to": to, "coins": coins})


def test_why_names_what_came_from_outside(serve: Any, start_service: Any) -> None:
    Path("game.lua").write_text(LEDGER)
    shop = start_service(lambda request: reply(200, {"coins": 1000}))
    started = coarse_time()
    server = serve("game.lua", "--data", "data", "--service", f"shop={shop.url}")
    admin = server.admin()
    admin.control("create", world="guild")
    total = 0
    for world, to, coins in ("guild", "main", 1), ("main", "gone", 10), ("main", "all", 100):
        give(server, to, coins, world)
        total += coins
        wait_for(lambda: books_of(admin)["coins"] == total)
    give(server, "shop", 0)
    wait_for(lambda: books_of(admin)["coins"] == 1111)
    assert started <= books_of(admin)["at"] <= time.time()
    server.stop()

    orrery("export", "data", "--game", "game.lua", "--save", "main.orr")
    orrery("verify", "main.orr", "--game", "game.lua")
    why = "why", "main.orr", "--game", "game.lua", "--entity", "books", "--component", "Books"
    lines = orrery(*why, "--field", "coins").splitlines()[1:]
    assert [line.split(": ", 1)[1] for line in lines] == [
        '0 -> 1 by post "Gift" from guild with {coins: 1}',
        '1 -> 11 by bounce "Gift" from gone with {coins: 10}',
        '11 -> 111 by broadcast "Gift" from main with {coins: 100}',
        '111 -> 1111 by answer "Paid" from shop/pay with {status: 200, body: {coins: 1000}}',
    ]
    last = json.loads(orrery(*why, "--limit", 1, "--json"))
    assert (last["cause"], last["sender"], last["path"]) == ("answer", "shop", "/pay")


@pytest.mark.parametrize("way", ["reload", "restart", "tool"])
def test_a_post_waits_through_a_migration_that_renames_it(serve: Any, way: str) -> None:
    Path("game.lua").write_text(LEDGER)
    server = serve("game.lua", "--data", "data")
    server.admin().control("create", world="guild")
    server.admin(world="guild").control("pause")
    give(server, "guild", 5)
    renamed = '"Grant", { gold = { "u64", was = "coins" }, note = "string" }, { was = "Gift" }'
    Path("game.lua").write_text(
        LEDGER.replace('"Gift", { coins = "u32" }', renamed).replace("gift.coins", "gift.gold")
        + """game.migration(2, function(world)
               if world.name == "main" then world:post("guild", Gift, { gold = 20 }) end
             end)"""
    )
    if way == "reload":
        server.admin().control("reload")
    else:
        server.stop()
        if way == "tool":
            orrery("migrate", "data", "--game", "game.lua")
        server = serve("game.lua", "--data", "data")
    guild = server.admin(world="guild")
    guild.control("resume")
    wait_for(lambda: server.admin().control("status")["outbox"] == 0)
    assert books_of(guild)["coins"] == 25
