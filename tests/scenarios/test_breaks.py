"""Whatever breaks, a client keeps its session and each request is carried out once."""

import random

from drivers import GAME
from harness.nats import free_port
from harness.programs import wait_for
from proxy import Proxy


def deposit(player, count):
    return [player.send("deposit", amount=1) for _ in range(count)]


def assert_each_ran_once(player, numbers):
    assert player.await_results(numbers) == list(range(1, len(numbers) + 1))
    assert player.own("Purse")["deposits"] == len(numbers)
    assert len(player.all_of("ack")) == len(numbers)
    assert len(player.all_of("joined")) == 1


def await_deposits(server, count):
    admin = server.admin()
    (avatar,) = admin.query("Purse")
    admin.until(lambda: admin.entities[avatar]["Purse"]["deposits"] == count)


def test_requests_whose_acks_were_lost_are_not_carried_out_again(player, server, scheme):
    with Proxy(server) as proxy:
        player.join(player.url_of(proxy, scheme))
        proxy.is_deaf = True
        numbers = deposit(player, 20)
        await_deposits(server, 20)
        proxy.cut()
        assert_each_ran_once(player, numbers + deposit(player, 20))


def test_connections_that_are_cut_inside_a_message(player, server, scheme):
    with Proxy(server) as proxy:
        player.join(player.url_of(proxy, scheme))
        draw = random.Random(1)
        proxy.budgets = [draw.randrange(1, 300), *(draw.randrange(300, 2500) for _ in range(5))]
        proxy.cut()
        numbers = deposit(player, 100)
        wait_for(lambda: proxy.connection_count >= 8)
        assert_each_ran_once(player, numbers + deposit(player, 1))


def test_a_held_input_goes_on_after_a_break(player, server):
    with Proxy(server) as proxy:
        player.join(proxy)
        player.order("input", args={"push": 1})
        player.await_own("Runner", lambda runner: runner["x"] >= 5)
        proxy.cut()
        player.call("place", x=-1000)
        start = player.own("Runner")["x"]
        player.await_own("Runner", lambda runner: runner["x"] >= start + 10)


def test_a_world_that_finished_during_a_break_gives_its_result(player, server):
    with Proxy(server) as proxy:
        player.join(proxy, match={"size": 2})
        other = server.join(match={"size": 2})
        proxy.is_deaf = True
        other.result("cmd", name="finish", args={})
        wait_for(lambda: b"finished" in proxy.lost)
        proxy.cut()
        assert player.await_report("finished")["result"] == {"winner": "everyone"}


def test_through_kill_9(player, serve_game):
    port = free_port()
    server = serve_game("--data", "data", port=port)
    player.join(server)
    numbers = []
    for _ in range(2):
        numbers += deposit(player, 150)
        player.await_ack(numbers[-150])
        server.kill()
        numbers += deposit(player, 10)
        server = serve_game("--data", "data", port=port)
    assert_each_ran_once(player, numbers)


def test_a_transfer_whose_redirect_was_lost_in_a_crash(player, serve_game):
    port = free_port()
    server = serve_game("--data", "data", port=port)
    with Proxy(server) as proxy:
        player.join(proxy, guest="a secret of my own")
        player.call("deposit", amount=1)
        proxy.is_deaf = proxy.is_refusing = True
        number = player.send("travel")
        wait_for(lambda: b"redirect" in proxy.lost)
        server.kill()
        serve_game("--data", "data", port=port)
        proxy.cut()
        proxy.is_refusing = False
        assert "code" not in player.await_ack(number)
        assert player.await_report("joined", 2)["world"] == "crypt"
        assert player.own("Purse")["name"] == "transferred"


def test_through_the_death_of_its_node(player, start_cluster):
    cluster = start_cluster(GAME, "--grace", 3600, nodes=1, lease_s=2)
    (first,) = cluster.nodes
    cluster.admin()
    player.join(cluster.add())  # which sends it on to the first
    numbers = deposit(player, 150)
    player.await_ack(numbers[0])
    first.kill()
    assert_each_ran_once(player, numbers + deposit(player, 10))


def test_a_server_that_has_forgotten_the_session(player, serve_game):
    port = free_port()
    server = serve_game(port=port)
    player.join(server)
    server.kill()
    number = player.send("deposit", amount=1)
    player.look("Purse")  # so it has taken that order
    serve_game(port=port)
    assert player.await_ack(number)["code"] == "unknown_session"
    if player.kind.rejoins:
        player.await_report("joined", 2)
        assert player.call("deposit", amount=1) == 1
    else:
        assert player.await_error() == "unknown_session"


def test_a_server_that_stays_away_ends_the_client_and_its_requests(player, serve_game):
    server = serve_game(port=free_port())
    player.join(server, reconnect_s=0.2)
    server.kill()
    number = player.send("deposit", amount=1)
    assert player.await_error() == "unreachable"
    assert player.await_ack(number)["code"]
