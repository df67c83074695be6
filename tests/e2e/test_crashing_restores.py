"""A C game that crashes while one world is restored does not keep the others down."""

import signal

from harness import ADMIN_TOKEN
from harness.programs import PROGRAMS

FLAGS = PROGRAMS / "snare.so", "--data", "data"


def test_the_world_is_down_after_the_first_crash(serve, launch):
    server = serve(*FLAGS)
    server.admin().control("create", world="side", params={"where": "restore"})
    server.stop()
    launch("serve", *FLAGS, "--listen", "127.0.0.1:0").await_death(signal.SIGABRT)

    server = serve(*FLAGS)
    assert server.join().tick is not None
    assert server.turn_away(world="side", token=ADMIN_TOKEN) == "rejected"
    assert "crashed the server while it was being restored" in server.log()
    server.stop()
    again = launch("serve", *FLAGS, "--listen", "127.0.0.1:0", "--accept-changes")
    again.await_death(signal.SIGABRT)
