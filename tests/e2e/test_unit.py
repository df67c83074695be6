"""The systemd unit, held to what the real program does."""

import configparser
import socket

from harness.games import ROOT
from harness.programs import run


def test_a_node_that_starts_before_nats_is_restarted_until_that_is_there():
    unit = configparser.ConfigParser(strict=False, interpolation=None)
    unit.read(ROOT / "docker/systemd/orrery.service")
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        flags = "--listen", "127.0.0.1:0", "--cluster", "nats://%s:%d" % reserved.getsockname()
        code = run("orrery", "serve", "blank", *flags, exits=range(1, 128)).returncode
    service = unit["Service"]
    assert service["Restart"] == "on-failure" and int(service["RestartSec"]) >= 1
    assert str(code) not in service["RestartPreventExitStatus"].split()
    assert unit["Unit"]["StartLimitIntervalSec"] == "0"
    assert all("network-online.target" in unit["Unit"][key] for key in ("Wants", "After"))
