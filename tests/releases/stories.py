"""What a release is put through, so that it leaves data of every kind. Only `make` runs this."""

import shutil
from pathlib import Path

import msgpack
from harness.cluster import Cluster
from harness.nats import Nats
from harness.programs import Server, orrery, wait_for
from probes import ADA, BOB, CALM, NEW_GAME, OLD_GAME, enter

KEEPING = *CALM, "--set", "wage=7", "--snapshot-every", 4, "--unload-after", 1


def earn(admin, player, *items):
    for item in items:
        player.post("cmd", name="earn", args={"item": item})
    player.ping()
    admin.step()
    player.await_ack(player.seq)


def visit(server, admin, world):
    """Ada comes and goes, and is remembered."""
    ada = enter(server, admin, world=world, guest=ADA)
    earn(admin, ada, 5, 13, 0, 600)
    ada.send({"t": "bye"})
    wait_for(lambda: admin.step() or admin.control("status")["players"] == 0)
    admin.step(30)


def start_world(server, main, name, **options):
    main.control("create", world=name, **options)
    admin = server.admin(world=name)
    visit(server, admin, name)
    return admin


def fill_worlds(server, main):
    start_world(server, main, "closed")
    main.control("close", world="closed")
    start_world(server, main, "unloaded", seed=9, params={"motto": "set"}).send({"t": "bye"})
    wait_for(lambda: "unloaded" not in [each["world"] for each in main.control("worlds")])
    start_world(server, main, "side", params={"wage": 11}).step(130)


def play_main(server, main, game):
    """It has an edit, a reload and a player who stays. Returns the secret of that one's session."""
    visit(server, main, "main")
    bob = enter(server, main, guest=BOB)
    bob.send({"t": "input", "n": 1, "args": {"push": 0.03125}})
    earn(main, bob, 1)
    main.edit(["define", "Note", {"text": "string"}], ["set", 1, "Note", {"text": "Zoë"}])
    main.step(340)
    shutil.copy(NEW_GAME, game)
    main.control("reload")
    main.step(50)
    main.control("save")
    earn(main, bob, 2)
    main.step(25)
    return bob.welcome["session"]


def old_game_in(folder):
    return shutil.copy(OLD_GAME, folder)


def write_files(scratch):
    game = old_game_in(scratch)
    files = "--data", "data", "--record", "cut.orr", "--save", "snapshot.orr"
    server = Server("serve", game, *KEEPING, *files, "--listen", "127.0.0.1:0").wait_until_ready()
    main = server.admin()
    fill_worlds(server, main)
    Path("data.session").write_text(play_main(server, main, game))
    server.kill()


def write_recordings(scratch):
    game = old_game_in(scratch)
    flags = "--record", "recording.orr", "--save", scratch / "last.orr", "--set", "stumble_at=100"
    server = Server("serve", game, *CALM, *flags, "--listen", "127.0.0.1:0").wait_until_ready()
    play_main(server, server.admin(), game)
    server.stop()
    # A world of this size is not hashed at every tick.
    orrery("run", NEW_GAME, "--set", "crowd=17000", "--ticks", 9, "--record", "crowd.orr")


def has_leases(nats):
    streams = nats.servers[0].streams()
    return any(each["state"]["messages"] for each in streams if each["name"] == "orrery_leases")


def write_cluster(scratch):
    """The streams stay in the folder `nats0`, as the NATS server keeps them."""
    game = old_game_in(scratch)
    nats = Nats(1).start()
    cluster = Cluster(nats, game, *KEEPING, "--keep-segments", 3)
    node = cluster.add()
    main = cluster.admin()
    fill_worlds(cluster, main)
    Path("nats0.session").write_text(play_main(cluster, main, game))
    node.kill()
    wait_for(lambda: not has_leases(nats))  # or it would outlast a test whose clock is behind
    nats.servers[0].process.terminate()
    nats.servers[0].process.wait()
    Path("nats0.conf").unlink()
    Path("nats0.log").unlink()


def tape(link, request, last):
    """The messages that follow a request, in hex, up to one of the kind `last`."""
    link.write(msgpack.packb(request))
    messages = [link.read()]
    while msgpack.unpackb(messages[-1])["t"] != last:
        messages.append(link.read())
    return [message.hex() for message in messages]


def tape_visit(server, encoding):
    link = server.connect().link
    hello = {"t": "hello", "v": 1, "encoding": encoding}
    steer = {"t": "cmd", "seq": 1, "name": "steer", "args": {}}
    return [tape(link, hello, "snapshot"), tape(link, steer, "ack")]


def tape_visits(server):
    refusal = tape(server.connect().link, {"t": "hello", "v": 1, "world": "nowhere"}, "error")
    visits = {encoding: tape_visit(server, encoding) for encoding in ("plain", "packed")}
    return {**visits, "refusal": [refusal]}
