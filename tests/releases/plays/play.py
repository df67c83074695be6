"""A program against the first Python package. It takes the URLs of keeper and of duel."""

import sys

import orrery

keeper, duel = sys.argv[1:]

with orrery.connect(keeper, guest="ada") as ada, orrery.connect_admin(keeper) as admin:
    assert ada.send("earn", item=4).result() == 5
    try:
        ada.send("earn", item=13).result()
        sys.exit("it was not refused")
    except orrery.OrreryError as error:
        assert error.code == "rejected" and "bad luck" in str(error)
    assert ada.replica.singleton("Wide")["high"] == 2**53 + 1
    number = ada.send_input(push=1)
    assert ada.wait(lambda: ada.applied_input == number, 20)
    assert len(ada.owned("Place", "Likes")) == 1
    ada.send("steer").result()
    assert "steered" in [event.args["words"] for event in ada.take_events()]
    admin.pause()
    made = admin.edit(["spawn", "$a", {"Place": {"x": 2.1}}])["$a"]
    assert admin.replica[made] == {"Place": {"x": 2.0, "y": 0.0}}
    assert admin.status()["players"] == 1

with orrery.Client(duel, match={"size": 1, "ticks": 3}) as agent:
    assert max(agent.lockstep()) == 3
    assert agent.result == {"players": 1}

print(orrery.__file__)
