"""Players' tokens, signed by PyJWT and by `orrery token`."""

import base64
import time
from pathlib import Path

import jwt
import pytest

from harness import ADMIN_TOKEN
from harness.games import write_held
from harness.programs import coarse_time, complaint, orrery, run

SECRET = "a secret that is long enough for HS256"
SIGNED = "--jwt-secret-file", "secret"
CLUB = """
local game = require "orrery"
local Card = game.component("Card", { name = "string", level = "u32" })

game.on_join(function(world, client)
  if client.claims and client.claims.banned then return game.reject("banned") end
  client:remember()
  local level = client.claims and client.claims.level
  client:own(world:spawn { Card = { name = client.sub, level = level } })
end)

game.command("who", { id = "u32" }, function(world, client, args)
  return world:client(args.id).claims
end)
"""


@pytest.fixture(autouse=True)
def files(own_folder):
    Path("secret").write_text(SECRET + "\n")
    Path("club.lua").write_text(CLUB)


@pytest.fixture
def club(serve):
    return lambda *flags: serve("club.lua", *SIGNED, *flags)


def sign(sub="ada", key=SECRET, algorithm="HS256", headers=None, **claims):
    claims = {"sub": sub, "exp": int(time.time()) + 600, **claims}
    given = {name: value for name, value in claims.items() if value is not None}
    return jwt.encode(given, key, algorithm, headers)


def claims_of(player, other=None):
    return player.result("cmd", name="who", args={"id": (other or player).welcome["client"]})


def refusal(server, **hello):
    client = server.connect()
    client.send({"t": "hello", "v": 1, **hello})
    error = client.fatal_error()
    assert error["code"] == "unauthorized"
    return error["message"]


def test_the_game_sees_the_subject_and_every_claim(club):
    more = {"level": 7, "ratio": -0.5, "vip": True, "clan": {"tags": ["é?>~", 2**60]}, "nbf": 1}
    token = sign(**more)
    player = club().join(token=token)
    assert player.entities[player.avatar]["Card"] == {"name": "ada", "level": 7}
    assert claims_of(player) == jwt.decode(token, SECRET, ["HS256"])


def test_a_bad_token_is_refused_with_its_cause(club):
    server, now = club(), int(time.time())
    head, body, signature = sign().split(".")
    deep = []
    for _ in range(15):
        deep = [deep]
    for token, cause in [
        (None, "needs a token"),
        ("", "JWT"),
        (ADMIN_TOKEN + "x", "JWT"),
        (sign() + ".more", "JWT"),
        (f"?.{body}.{signature}", "header"),
        (sign(key=None, algorithm="none"), "HS256"),
        (sign(algorithm="HS512"), "HS256"),
        (sign(headers={"crit": ["x"]}), "crit"),
        (sign(key=SECRET + "x"), "signature"),
        (f"{head}.{body}.", "signature"),
        (f"{head}.{sign('eve').split('.')[1]}.{signature}", "signature"),
        (sign(exp=coarse_time()), "expired"),
        (sign(exp=None), '"exp"'),
        (sign(exp="never"), '"exp"'),
        (sign(nbf=now + 300), "not valid for another"),
        (sign(None), '"sub"'),
        (sign(7), '"sub"'),
        (sign("x" * 257), '"sub"'),
        (sign(role="admin"), '"role"'),
        (sign(world=1), '"world"'),
        (sign(deep=deep), "nested"),
        (sign(padding="x" * 13000), "16384 bytes"),
        (jwt.api_jws.encode(b'{"sub":"a","sub":"b","exp":1e12}', SECRET), "each name once"),
    ]:
        assert cause in refusal(server, token=token), token
    assert server.join(token=sign(deep=deep[0], padding="x" * 12000)) and server.admin().spawn()


def test_a_server_without_a_secret_takes_no_token(serve):
    server = serve("club.lua")
    assert "need none" in refusal(server, token=sign()) and claims_of(server.join()) is None


def test_the_subject_is_the_identity_and_the_last_join_gives_the_claims(club):
    server = club()
    first, other = server.join(token=sign(level=1)), server.join(token=sign("bob"), guest="ada")
    second = server.join(token=sign(level=2), guest="ignored")
    assert first.fatal_error()["code"] == "replaced"
    assert first.welcome["client"] == second.welcome["client"] != other.welcome["client"]
    assert claims_of(second)["level"] == 2
    assert server.turn_away(token=sign(level=3, banned=True)) == "rejected"
    assert claims_of(other, second)["level"] == 2


def test_resuming_needs_a_valid_token_of_the_same_subject_and_role(club):
    server = club()
    session = server.join(token=sign(level=1)).welcome["session"]
    for token in None, ADMIN_TOKEN, sign("bob"), sign(role="spectator"), sign(exp=1):
        refusal(server, token=token, resume=session)
    assert claims_of(server.join(token=sign(level=2), resume=session))["level"] == 1


def test_a_token_for_one_world_opens_no_other(club):
    server, token = club("--create-on-join"), sign(world="den")
    for wish in {}, {"world": "de"}, {"match": {}}:
        assert '"den"' in refusal(server, token=token, **wish)
    assert server.join(token=token, world="den").welcome["world"] == "den"


def test_a_spectator_sees_all_and_takes_no_seat(swarm):
    server = swarm(*SIGNED, "--set", "radius=1", "--max-players", 1, "--create-on-join")
    watching = sign(role="spectator")
    player, spectator = server.join(token=sign()), server.join(token=watching)
    assert spectator.welcome["client"] == 0 and player.steer(1, 1)
    assert len(spectator.query("Health")) == 21 > len(player.query("Health"))
    assert not spectator.query("").get(player.avatar).get("Velocity")
    assert spectator.refusal("cmd", "spectator", name="steer") == "forbidden"
    assert spectator.refusal("control", do="pause") == "forbidden"
    assert server.turn_away(token=watching) == "full"
    assert server.turn_away(token=watching, world="new") == "unknown_world"
    assert server.turn_away(token=watching, match={}) == "forbidden"


def test_claims_and_roles_outlast_a_crash_and_no_file_or_log_has_a_secret(club):
    flags = "--data", "data", "--record", "all.orr", "--save", "saved.orr"
    tokens = sign(level=3), sign("bob", level=4), sign("eve", role="spectator")
    server = club(*flags)
    player, admin = server.join(token=tokens[0]), server.admin()
    admin.control("pause")
    clients = player, server.greet(token=tokens[1]), server.join(token=tokens[2])
    server.kill()
    again = club(*flags)
    player, waiting, spectator = (
        again.greet(token=token, resume=client.welcome["session"])
        for token, client in zip(tokens, clients)
    )
    again.admin().control("resume")
    assert (claims_of(player)["level"], claims_of(waiting)["level"]) == (3, 4)
    assert spectator.refusal("control", do="pause") == "forbidden"
    refusal(again, token=tokens[0] + "x")
    again.stop()
    for path in "data", "all.orr":
        orrery("verify", path, "--game", "club.lua", "--check-determinism")
    files = [path for path in Path().rglob("*") if path.is_file() and path.name != "secret"]
    written = b"".join(path.read_bytes() for path in files) + (server.log() + again.log()).encode()
    signatures = [token.split(".")[2] for token in tokens]
    sessions = [client.welcome["session"] for client in clients]
    assert not any(text.encode() in written for text in [SECRET, *signatures, *sessions])
    assert not any(base64.urlsafe_b64decode(text + "=") in written for text in signatures)


def test_orrery_token_signs_what_another_library_and_the_server_take(club):
    flags = "--sub", "ada", "--ttl", 60, "--claim", "level=9", "--claim", "clan=red", "--world=main"
    before = coarse_time()
    token = orrery("token", *SIGNED, *flags).strip()
    claims = jwt.decode(token, SECRET, ["HS256"])
    assert before + 60 <= claims.pop("exp") <= time.time() + 60
    assert claims == {"sub": "ada", "world": "main", "level": 9, "clan": "red"}
    assert claims_of(club().join(token=token))["level"] == 9
    variables = {"ORRERY_JWT_SECRET_FILE": "secret", "ORRERY_WORLD": "other"}
    token = orrery("token", "eve", "--role", "spectator", env=variables).strip()
    assert set(jwt.decode(token, SECRET, ["HS256"])) == {"sub", "exp", "role"}


@pytest.mark.parametrize(
    "line, cause",
    [
        ("", "--sub"),
        ("--sub a --role admin", "player or spectator"),
        ("--sub a --claim role=admin", "role"),
        ("--sub a --claim exp=1", "exp"),
        ("--sub a --world a/b", "a/b"),
    ],
)
def test_orrery_token_signs_nothing_that_would_be_refused(line, cause):
    assert cause in complaint(2, "token", *SIGNED, *line.split())


def test_a_short_secret_gets_a_warning():
    Path("secret").write_text("hunter2")
    said = run("orrery", "serve", "--check-config", *SIGNED)
    assert "openssl rand" in said.stderr and "hunter2" not in said.stderr + said.stdout


def test_a_games_own_tests_can_give_claims():
    Path("test.lua").write_text(
        """require "orrery.test"("login", function(_, server)
          local client = server:join(nil, { sub = "ada", level = 3 })
          assert(client.sub == "ada" and client.claims.level == 3 and server:join().sub == nil)
          assert(server:join(nil, { sub = "ada" }) == client and client.claims.level == nil)
        end)"""
    )
    assert "1 passed" in orrery("test", "club.lua", "test.lua")


def test_a_game_in_c_sees_the_claims_and_still_does_after_a_reload(serve):
    server = serve(write_held(), *SIGNED)
    players = [server.join(token=sign(name, level=level)) for level, name in enumerate("abc")]
    players.pop(0).send({"t": "bye"})
    for _ in range(2):
        assert [player.result("cmd", name="who") for player in players] == [["b", 1], ["c", 2]]
        server.admin().control("reload")


def test_any_json_in_a_claim_is_let_in(club):
    odd = {
        "name": "Zo\ud83d", "low": "\ude00 \U0001f600 \\ud83d", "nul": "a\0b", "role\0": "admin",
        "large": [2**63, -(2**63) - 1, 2**63 - 1, 10**400],
    }  # fmt: skip
    claims = claims_of(club().join(token=sign("\ufffd", **odd)))
    del claims["exp"]
    assert claims == {
        "sub": "\ufffd", "name": "Zo\ufffd", "low": "\ufffd \U0001f600 \\ud83d", "nul": "a\0b",
        "role\ufffd": "admin", "large": [str(2**63), str(-(2**63) - 1), 2**63 - 1, str(10**400)],
    }  # fmt: skip


def test_a_subject_that_could_be_taken_for_another_is_refused_with_the_cause(club):
    server = club()
    assert '"sub" has a lone surrogate' in refusal(server, token=sign("ada\ud83d"))
    assert '"sub" may not have a NUL' in refusal(server, token=sign("ada\0b"))


def test_a_time_in_another_unit_is_refused_and_never_is_not(club):
    server, now = club(), int(time.time())
    assert '"exp" is in milliseconds' in refusal(server, token=sign(exp=now * 1000))
    assert '"exp" is in nanoseconds' in refusal(server, token=sign(exp=now * 10**9))
    assert '"nbf" is in milliseconds' in refusal(server, token=sign(nbf=now * 1000))
    for never in 9_999_999_999, 253_402_300_799, 2**53 - 1, 2**63 - 1:
        assert server.join(token=sign(exp=never))
