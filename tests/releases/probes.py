"""Questions about stored data, asked in a copy of a release's `stored` folder.

`make` keeps what the release answers, and the tests compare today's answers with that. So a probe
must go on asking the same.
"""

import json
import re
from pathlib import Path

from harness.programs import orrery, run, simulate

OLD_GAME, NEW_GAME = "old/keeper.lua", "new/keeper.lua"
ADA, BOB = "the secret of Ada", "the secret of Bob"
CALM = "--paused", "--grace", 3600  # so that nothing happens by the clock

# A file, the game that ran it, and a tick if not the last.
MOMENTS = {
    "snapshot": ("snapshot.orr", NEW_GAME),
    "recording": ("recording.orr", NEW_GAME),
    "before-the-discontinuity": ("recording.orr", OLD_GAME, "--tick", 60),
    "before-the-reload": ("recording.orr", OLD_GAME, "--tick", 350),
    "cut-recording": ("cut.orr", NEW_GAME),
    "crashed-world": ("data", NEW_GAME),
    "older-segment": ("data", OLD_GAME, "--tick", 200),
    "side-world": ("data", NEW_GAME, "--world", "side"),
    "unloaded-world": ("data", OLD_GAME, "--world", "unloaded"),
    "closed-world": ("data/closed.closed-1", OLD_GAME),
}

# A file, and a game that ran some of it.
HISTORIES = {
    "recording-old": ("recording.orr", OLD_GAME),
    "recording-new": ("recording.orr", NEW_GAME),
    "cut-recording": ("cut.orr", NEW_GAME),
    "crowd": ("crowd.orr", NEW_GAME),
    "data-old": ("data", OLD_GAME),
    "data-new": ("data", NEW_GAME),
    "closed-world": ("data/closed.closed-1", OLD_GAME),
}


def json_lines(*arguments):
    return [json.loads(line) for line in orrery(*arguments).splitlines()]


def probe_moment(path, game, *flags):
    """The future shows what a dump does not: timers, history, the generator and the players."""
    header, *entities = json_lines("dump", path, "--game", game, *flags)
    return {
        "header": header,
        "entities": [entity for entity in entities if "id" in entity],
        "future": simulate(game, "--from", path, *flags, "--ticks", 20),
    }


def probe_history(path, game, *flags):
    """How far a file verifies. One that was cut short fails, and says how many hashes match."""
    done = run("orrery", "verify", path, "--game", game, *flags, exits=(0, 1))
    said = done.stdout + done.stderr
    matched = re.findall(r"ticks \d+ to \d+ match|hash \(\d+\)|\d+ hashes", said)
    return {"exit": done.returncode, "matched": matched}


def probe_tools():
    cause = "--entity", "chest", "--component", "Place", "--tick", 5, "--json"
    return {
        "info": json_lines("info", "recording.orr", "--json"),
        "why": json_lines("why", "recording.orr", "--game", OLD_GAME, *cause),
        "spectator": json_lines("dump", "recording.orr", "--tick", 250, "--spectator"),
    }


def enter(server, admin, **hello):
    player = server.greet(**hello)
    player.ping()
    admin.step()
    return player.await_snapshot()


def recall(admin, player):
    seq = player.post("cmd", name="recall", args={})
    player.ping()
    admin.step()
    return player.await_ack(seq)["result"]


def probe_world(server, world):
    admin = server.admin(world=world)
    found = {"tick": admin.tick, "hash": admin.control("hash")}
    found["ada"] = recall(admin, enter(server, admin, world=world, guest=ADA))
    admin.step(20)
    return {**found, "later": admin.control("hash")}


def probe_session(server, secret):
    """Bob resumes, and sends again a command that was carried out."""
    admin = server.admin()
    bob = server.join(resume=secret, guest=BOB)
    bob.send({"t": "cmd", "seq": bob.seq, "name": "earn", "args": {"item": 2}})
    return {"ack": bob.await_ack(bob.seq), "bob": recall(admin, bob)}


def probe_server(server, store):
    """`server` may be a cluster. `store` names the folder that it has recovered from."""
    found = {world: probe_world(server, world) for world in ("main", "side", "unloaded")}
    found["session"] = probe_session(server, Path(f"{store}.session").read_text())
    found["worlds"] = sorted(each["world"] for each in server.admin().control("worlds"))
    return found


def probe_export(url):
    orrery("export", url, "--game", NEW_GAME, "--save", "exported.orr")
    return probe_moment("exported.orr", NEW_GAME)


def as_json(value):
    return json.loads(json.dumps(value, default=bytes.hex))
