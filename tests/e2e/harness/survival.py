"""The check that an installed Orrery serves examples/survival."""

from .client import Client
from .programs import Server


def play_survival(server: Server) -> Client:
    """Fetches the page and its scripts, and returns a player who has joined and eaten."""
    status, page = server.fetch("/play/")
    assert status == 200 and "<title>Survival</title>" in page
    assert [server.get(f"/play/{file}") for file in ("main.js", "orrery.js")] == [200, 200]
    player = server.join("ws", args={"name": "Ada"})
    player.result("cmd", name="eat", args={"item": "berry"})
    assert any("Hero" in components for components in player.entities.values())
    return player
