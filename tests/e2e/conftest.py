import pytest

pytest.register_assert_rewrite("harness")

from harness import LONG_LEASE_S  # noqa: E402
from harness.cluster import Cluster  # noqa: E402
from harness.games import Tally  # noqa: E402
from harness.nats import Nats  # noqa: E402
from harness.programs import Server  # noqa: E402
from harness.services import Service  # noqa: E402


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Each test has an empty folder to work in, which is its home too."""
    monkeypatch.chdir(tmp_path)
    for variable in "HOME", "TMPDIR", "XDG_RUNTIME_DIR", "XDG_STATE_HOME", "XDG_CONFIG_HOME":
        monkeypatch.setenv(variable, str(tmp_path))


@pytest.fixture
def launch():
    """Starts servers. The test fails unless each of them stops cleanly."""
    servers = []

    def start(*arguments, **options):
        servers.append(Server(*arguments, **options))
        return servers[-1]

    yield start
    try:
        for server in servers:
            server.stop()
    finally:
        for server in servers:
            print(server.log())  # shown if the test failed
            server.process.kill()


@pytest.fixture
def serve(launch):
    def start(*arguments, command="serve", **options):
        return launch(command, *arguments, "--listen", "127.0.0.1:0", **options).wait_until_ready()

    return start


@pytest.fixture
def start_nats():
    groups = []

    def start(count=1, **options):
        groups.append(Nats(count, **options))
        return groups[-1].start()

    yield start
    for nats in groups:
        nats.kill()


@pytest.fixture
def start_cluster(start_nats):
    """The test fails unless each node that is left stops cleanly.

    A test that waits for a lease to run out gives `lease_s`, which is None for the default.
    """
    clusters = []

    def start(*arguments, nodes=2, nats=None, lease_s=LONG_LEASE_S):
        lease = ("--lease", lease_s) if lease_s else ()
        clusters.append(Cluster(nats or start_nats(), *arguments, *lease))
        for _ in range(nodes):
            clusters[-1].add()
        return clusters[-1]

    yield start
    for cluster in clusters:
        try:
            cluster.stop()
        finally:
            for node in cluster.started:
                print(node.log())


@pytest.fixture
def start_service():
    services = []

    def start(*arguments, kind=Service, **options):
        services.append(kind(*arguments, **options))
        return services[-1]

    yield start
    for service in services:
        service.close()


@pytest.fixture
def replay(serve):
    return lambda *arguments: serve(*arguments, command="replay")


@pytest.fixture
def swarm(serve):
    def start(*arguments, entities=20, **options):
        return serve("swarm", "--set", f"entities={entities}", *arguments, **options)

    return start


@pytest.fixture
def blank(serve):
    """An empty world, paused, that can tell its exact state."""
    return serve("blank", "--paused", "--save", "exact.orr")


@pytest.fixture
def admin(blank):
    return blank.admin()


@pytest.fixture(params=["tcp", "ws"])
def transport(request):
    return request.param


@pytest.fixture(params=["so", "lua"])
def tally(request, own_folder):
    return Tally(request.param)
