"""What the server is made to do. Each scene's docstring goes into its vectors."""

import random

from stage import Stage

EXTREMES: dict[str, list[object]] = {
    "bool": [False, True],
    **{f"i{bits}": [-(2 ** (bits - 1)), 2 ** (bits - 1) - 1] for bits in (8, 16, 32, 64)},
    **{f"u{bits}": [1, 2**bits - 1] for bits in (8, 16, 32)},
    "u64": [2**53 + 1, 2**64 - 1],
    "f32": [-1.5e-40, 3.4e38],
    "f64": [-5e-324, 1.7e308],
    "entity": [0, 1],
    "string": ["", "naïve <b>\U0001f680</b>\n"],
    "bytes": [b"", b"\x00\xff\x80"],
}


def field_types(stage: Stage) -> None:
    """Every type, alone, in an array and in a list, going from one extreme to the other."""
    admin = stage.watch_as_admin()
    shapes = {"Single": "", "Array": "[2]", "List": "[]"}
    for name, shape in shapes.items():
        admin.edit(["define", name, {kind: kind + shape for kind in EXTREMES}])
    entity = admin.spawn(Single={}, Array={}, List={})
    for order in 1, -1:
        pairs = {kind: values[::order] for kind, values in EXTREMES.items()}
        admin.edit(
            ["set", entity, "Single", {kind: pair[0] for kind, pair in pairs.items()}],
            ["set", entity, "Array", pairs],
            ["set", entity, "List", pairs],
        )
    admin.edit(["set", entity, "Single", {"u8": 7}], ["set", entity, "List", {"string": []}])
    stage.resume()


def lanes(stage: Stage) -> None:
    """Fields that get no lanes: an array of 17, and one that would take the 65th lane."""
    admin = stage.watch_as_admin()
    fields = {"a": "u8[17]", "b": "f64[16]", "c": "i64[15]", "d": "f32[3]", "e": "i16", "f": "f32"}
    admin.edit(["define", "Wide", fields, {"step": 0.5}])
    entity = admin.spawn(Wide={"a": list(range(17)), "d": [0.3, 0.8, -1], "e": -2})
    admin.edit(["set", entity, "Wide", {"b": [i * -1.3 for i in range(16)], "d": [1, 2, 3]}])
    admin.edit(["set", entity, "Wide", {"c": [-(7**i) for i in range(15)], "f": 9.2}])


def rounding(stage: Stage) -> None:
    """Floats with a step: ties, the largest k, values sent as they are, NaN and infinities."""
    admin = stage.watch_as_admin()
    entity = admin.spawn(Ratio={"narrow": 0.25, "wide": -0.75})
    for narrow, wide in (2**25 - 2, 2**51 - 0.5), (2**25, 2**51), (3e38, 1e300), (0.1, 2**31):
        for sign in 1, -1:
            admin.edit(["set", entity, "Ratio", {"narrow": sign * narrow, "wide": sign * wide}])
    for value in 1, -1, 0:
        admin.spawn(Ratio={"narrow": value, "wide": value}, Divided={})
    admin.step()


def motion(stage: Stage) -> None:
    """Predicted steps: kept by a snapshot, and through stops, losses and seats used again."""
    editor = stage.editor
    movers = [
        editor.spawn(Position={"x": i, "y": -i}, Velocity={"x": 7 * i, "y": 3}) for i in range(4)
    ]
    editor.step(2)
    admin = stage.watch_as_admin()
    admin.step(2)
    admin.edit(["set", movers[0], "Label", {"text": "while paused"}])
    admin.step()
    admin.edit(["remove", movers[1], "Position"], ["remove", movers[2], "Velocity"])
    admin.step(2)
    admin.edit(["destroy", movers[0]], ["set", movers[1], "Position", {"x": 1e6}])
    admin.spawn(Position={"x": 5})
    admin.edit(["disable", movers[3]])
    admin.step()
    admin.edit(["enable", movers[3]])
    admin.step(2)


def relations(stage: Stage) -> None:
    """Pairs with values, a component as a target, and the loss of the last pair."""
    admin = stage.watch_as_admin()
    one, other, third = (admin.spawn(Name={"name": name}) for name in ("one", "other", "third"))
    admin.edit(
        ["relate", one, "Likes", third, {"much": 0.3, "since": -(2**60)}],
        ["relate", one, "Likes", "Label"],
        ["relate", one, "Likes", other, {"much": 2}],
        ["relate", third, "ChildOf", other],
    )
    admin.edit(["relate", one, "Likes", other, {"much": -2}])
    admin.edit(["destroy", other])
    admin.edit(["unrelate", one, "Likes", "*"])


def views(stage: Stage) -> None:
    """A player's view: entities come into it on the move, leave it, and are destroyed in it."""
    editor = stage.editor
    passer = editor.spawn(Position={"x": -70}, Velocity={"x": 900}, Label={"text": "passing"})
    near = editor.spawn(Position={"x": 10}, Velocity={"y": 2})
    editor.spawn(Position={"x": 500}, Label={"text": "never seen"})
    stage.watch_as_player()
    editor.step(5)
    editor.edit(["set", passer, "Velocity", {"x": -900}], ["remove", passer, "Label"])
    editor.edit(["destroy", near])
    editor.step(3)


def private(stage: Stage) -> None:
    """Components that only their owner gets, which stay plain beside `packed`."""
    editor = stage.editor
    player = stage.watch_as_player()
    chest = editor.spawn(Position={"x": 1}, Purse={"coins": 2**63, "notes": ["mine"]})
    editor.edit(["set", player.avatar, "Purse", {"coins": 11}])
    editor.edit(["set", chest, "Owner", {"client": player.welcome["client"]}])
    editor.edit(["set", chest, "Purse", {"notes": ["ours"]}], ["set", chest, "Position", {"y": 2}])
    editor.edit(["remove", chest, "Owner"])


def events(stage: Stage) -> None:
    """Events, in order, with their declared types."""
    player = stage.watch_as_player()
    player.post("cmd", name="shout", args={"text": "hello"})
    player.ping()
    stage.editor.step(2)


def schema_changes(stage: Stage) -> None:
    """A component is added, which keeps the steps; then one changes, which takes a snapshot."""
    admin = stage.watch_as_admin()
    entity = admin.spawn(Position={}, Velocity={"x": 31}, Label={"text": "kept"})
    admin.step(2)
    admin.edit(["define", "Late", {"n": "i8"}], ["set", entity, "Late", {"n": -1}])
    admin.step()
    stage.reload('{ text = "string" })', '{ size = "u16", text = "string" })')
    admin.step()


def parts(stage: Stage) -> None:
    """Snapshots and deltas in parts, with a pong and a message of an unknown type about."""
    stage.splits = True
    for i in range(3):
        stage.editor.spawn(Position={"x": i}, Velocity={"y": i}, Label={"text": "x" * i})
    player = stage.watch_as_player()
    player.post("cmd", name="shout", args={"text": "in parts"})
    player.ping()
    stage.editor.edit(["set", player.avatar, "Purse", {"coins": 1}])
    stage.editor.step(2)


def crowd(stage: Stage) -> None:
    """More than a page of entities, so that there are full, masked and patched blocks."""
    stage.checks_last_only = True
    pick = random.Random(1)
    admin = stage.watch_as_admin()
    speeds = [pick.choice([0, 10, 11, 12, 5000]) if i % 7 else 13 for i in range(300)]
    spawns = [
        ["spawn", f"${i}", {"Position": {"x": pick.randrange(900)}, "Velocity": {"x": speed}}]
        for i, speed in enumerate(speeds)
    ]
    ids = list(admin.edit(*spawns).values())
    admin.step(3)
    admin.edit(*(["set", i, "Velocity", {"y": pick.randrange(99)}] for i in pick.sample(ids, 20)))
    admin.step(2)
    admin.edit(*(["destroy", i] for i in pick.sample(ids, 40)))
    admin.edit(*spawns[:10])
    admin.step(2)


SCENES = [field_types, lanes, rounding, motion, relations, views, private, events]
SCENES += [schema_changes, parts, crowd]
