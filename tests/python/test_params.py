import pytest
from helpers import admin_of, url

import orrery

GAME = """
local game = require "orrery"
local wage = game.param("wage", 5)
game.command("earn", function(_, client)
  client.gold = (client.gold or 0) + wage
  return client.gold
end)
"""


def test_an_admin_sets_a_parameter_of_a_running_world(serve, tmp_path):
    (tmp_path / "wages.lua").write_text(GAME)
    server = serve("wages.lua")
    with orrery.connect(url(server)) as player, admin_of(server) as admin:
        assert player.send("earn").result() == 5
        admin.set_params({"wage": 20})
        assert player.send("earn").result() == 25
        with pytest.raises(orrery.OrreryError, match="wgae"):
            admin.set_params({"wgae": 1})
