"""The .deb, in a clean root. systemd cannot boot there, so the test stands in for it."""

import configparser
import shutil
import socket

import pytest
from harness import TIMEOUT_S
from harness.games import ROOT, VERSION
from harness.programs import wait_for
from harness.survival import play_survival
from roots import SMALL_SWARM, ContainedServer, inside, play, run

PATH = "PATH=/usr/sbin:/usr/bin"
UNIT = "lib/systemd/system/orrery.service"
DYNAMIC_USER = 61234


def apt(root, *arguments):
    variables = PATH, "DEBIAN_FRONTEND=noninteractive"
    run(*inside(root, variables=variables), "apt-get", "-y", "--no-install-recommends", *arguments)


@pytest.fixture(scope="module")
def root(clean_root, tmp_path_factory):
    run(ROOT / "dev", "deb")
    root = tmp_path_factory.mktemp("deb") / "root"
    run("cp", "--archive", clean_root, root)
    package = max(ROOT.glob("build/orrery_*.deb"), key=lambda path: path.stat().st_mtime)
    shutil.copy(package, root / "orrery.deb")
    apt(root, "install", "/orrery.deb")
    yield root
    shutil.rmtree(root)


def test_the_deb_serves_as_its_unit_says(root):
    unit = configparser.ConfigParser(strict=False, interpolation=None)
    unit.read(root / UNIT)
    for folder in "var/lib/orrery", "run/orrery":
        (root / folder).mkdir()
        shutil.chown(root / folder, DYNAMIC_USER)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.settimeout(TIMEOUT_S)
        systemd.bind(str(root / "run/notify"))
        (root / "run/notify").chmod(0o777)
        state = unit["Service"]["Environment"].replace("%t", "/run")
        told = "NOTIFY_SOCKET=/run/notify", "WATCHDOG_USEC=3000000", "ORRERY_LISTEN=127.0.0.1:0"
        prefix = inside(root, f"{DYNAMIC_USER}:{DYNAMIC_USER}", [state, *told, SMALL_SWARM])
        with ContainedServer(prefix, *unit["Service"]["ExecStart"].split()) as server:
            assert [systemd.recv(100), systemd.recv(100)] == [b"READY=1", b"WATCHDOG=1"]
            assert server.get("/") == 200
            url = f"tcp://127.0.0.1:{server.port}"
            run(*inside(root, variables=[PATH, state]), "orreryctl", "--url", url, "save")
            server.stop_while(play(server))
    assert list(root.glob("var/lib/orrery/data/main/*.journal"))


def test_the_deb_has_the_projects_version(root):
    assert run("dpkg-deb", "--field", root / "orrery.deb", "Version") == f"{VERSION}\n"


def test_the_deb_serves_its_own_copy_of_the_survival_game(root):
    prefix = inside(root, f"{DYNAMIC_USER}:{DYNAMIC_USER}", [PATH, "XDG_STATE_HOME=/tmp/survival"])
    flags = "--listen", "127.0.0.1:0", "--data", "/tmp/survival-data"
    game = "/usr/share/orrery/examples/survival"
    with ContainedServer(prefix, "orrery", "serve", game, *flags) as server:
        server.stop_while(play_survival(server))


def test_the_deb_brings_libnats_and_joins_a_cluster(root, nats):
    assert "libnats" in run("dpkg-deb", "--field", root / "orrery.deb", "Depends")
    flags = "--cluster", nats.url, "--listen", "127.0.0.1:0"
    prefix = inside(root, variables=[PATH, "XDG_STATE_HOME=/tmp", SMALL_SWARM])
    with ContainedServer(prefix, "orrery", "serve", *flags) as server:
        wait_for(lambda: server.get("/readyz") == 200)
        server.stop_while(play(server))
    assert nats.journal_bytes() > 0


def test_the_debs_unit_passes_systemds_checks(root):
    apt(root, "install", "systemd")
    analyze = *inside(root, variables=[PATH]), "systemd-analyze"
    assert run("sh", "-c", '"$@" 2>&1', "-", *analyze, "verify", f"/{UNIT}") == ""
    run(*analyze, "security", "--offline=true", "--threshold=15", f"/{UNIT}")


def test_the_deb_builds_a_game_in_c(root):
    apt(root, "install", "cmake", "gcc", "libc6-dev", "make")
    steps = "orrery new g --lang c; cmake -S g -B b; cmake --build b; orrery run b/g.so --ticks 3"
    assert "tick 3 hash" in run(*inside(root, variables=[PATH]), "sh", "-ec", steps)


def test_the_deb_keeps_an_edited_config_and_leaves_the_data(root):
    config = root / "etc/orrery/orrery.ini"
    config.write_text("game = blank\n")
    (root / "var/lib/orrery").mkdir(exist_ok=True)
    apt(root, "install", "--reinstall", "/orrery.deb")
    assert config.read_text() == "game = blank\n"
    apt(root, "purge", "orrery")
    assert not config.exists() and not (root / "usr/bin/orrery").exists()
    assert (root / "var/lib/orrery").exists()
