"""Which values each field type takes, and how they come back."""

import math

import msgpack
import pytest

from harness.client import REPLICAS
from harness.dumps import narrow
from harness.random_edits import INTEGERS, integer_range

NOT_NUMBERS = [math.nan, math.inf, -math.inf, "1", b"1", True, None, [1], {}]

# For each type: its default, values that it takes, and values that it refuses.
FIELD_TYPES = {
    "bool": (False, [True, False], [0, 1, "true", None]),
    "f32": (0, [0.5, 3, -(2**40), narrow(3.4e38), narrow(1e-40)], [1e300, -1e39, *NOT_NUMBERS]),
    "f64": (0, [0.1, 3, 2**63, 1.7e308, 5e-324], NOT_NUMBERS),
    "entity": (0, [1, 0, 1.0], [-1, 2**53, 1.5, "nobody", "$nobody", None]),
    "string": ("", ["plain", "星🪐", "a\0b", "x" * 5000, ""], [5, None, ["a"]]),
    "bytes": (b"", [b"\0\xff", bytes(5000), b""], [5, None, [1]]),
    "u8[3]": ([0, 0, 0], [[1, 2, 255]], [[1, 2], [1, 2, 3, 4], [1, 2, 256], 1]),
    "f32[]": ([], [[0.5], [1, 2, 3], []], [[math.nan], ["a"], [[1]], 0.5]),
    "string[2]": (["", ""], [["a", "b"]], [["a"], "ab"]),
    "string[]": ([], [["a", "", "c"], ["d"]], [["a", 1], "a"]),
}
for integer in INTEGERS:
    low, high = integer_range(integer)
    outside = [edge if abs(edge) < 2**40 else edge * 2.0 for edge in (low - 1, high + 1)]
    FIELD_TYPES[integer] = (0, [low, high, 3.0], [*outside, 1.5, 1e30, *NOT_NUMBERS])


def set_raw(admin, encoded):
    """The ack for setting Box.value of the world entity to bytes that msgpack would not write."""
    admin.seq += 1
    message = {"t": "edit", "seq": admin.seq, "ops": [["set", 1, "Box", {"value": None}]]}
    admin.link.write(msgpack.packb(message)[:-1] + encoded)
    return admin.await_ack(admin.seq)


@pytest.mark.parametrize("kind", FIELD_TYPES)
def test_a_field_takes_what_fits_and_refuses_the_rest(blank, kind):
    default, taken, refused = FIELD_TYPES[kind]
    watchers = [blank.admin(encoding=encoding) for encoding in REPLICAS]
    admin = watchers[0]
    admin.edit(["define", "Box", {"value": kind}])
    entity = admin.spawn(Box={})
    assert admin.entities[entity] == {"Box": {"value": default}}
    for value in taken:
        admin.edit(["set", entity, "Box", {"value": value}])
        for watcher in watchers:
            assert watcher.query("Box") == {entity: {"Box": {"value": value}}}
            assert watcher.entities[entity] == {"Box": {"value": value}}
    for value in refused:
        code = admin.bad_edit(["set", entity, "Box", {"value": value}], naming="value")
        assert code == "bad_args", value
    assert admin.entities[entity] == {"Box": {"value": taken[-1]}}


@pytest.mark.parametrize("kind", ["u8", "i64", "f32", "f64"])
def test_a_number_is_taken_in_every_form(admin, kind):
    admin.edit(["define", "Box", {"value": kind}])
    unsigned = ["03", "cc03", "cd0003", "ce00000003", "cf0000000000000003"]
    signed = ["d003", "d10003", "d200000003", "d30000000000000003"]
    for form in *unsigned, *signed, "ca40400000", "cb4008000000000000":
        admin.edit(["remove", 1, "Box"])
        assert "error" not in set_raw(admin, bytes.fromhex(form)), form
        assert admin.entities[1] == {"Box": {"value": 3}}


def test_invalid_utf8_is_refused(admin):
    admin.edit(["define", "Box", {"value": "string"}])
    overlong, surrogate, beyond_unicode = b"\xc0\xaf", b"\xed\xa0\x80", b"\xf4\x90\x80\x80"
    for text in b"\xff", b"\xe2\x82", overlong, surrogate, beyond_unicode:
        error = set_raw(admin, bytes([0xA0 | len(text)]) + text)["error"]
        assert error["code"] == "bad_args" and "UTF-8" in error["message"]


def test_an_entity_field_takes_a_name_from_the_same_batch(admin):
    admin.edit(["define", "Aim", {"at": "entity", "also": "entity[]"}])
    ids = admin.edit(["spawn", "$a"], ["spawn", "$b", {"Aim": {"at": "$a", "also": ["$a", 1]}}])
    assert admin.entities[ids["$b"]] == {"Aim": {"at": ids["$a"], "also": [ids["$a"], 1]}}


@pytest.mark.parametrize("encoding", REPLICAS)
@pytest.mark.parametrize("kind", ["f32", "f64"])
def test_a_stepped_float_goes_out_rounded_and_is_saved_exactly(blank, kind, encoding):
    admin = blank.admin(encoding=encoding)
    admin.edit(["define", "Box", {"value": kind}, {"step": 0.01}])
    too_large = narrow(1e30, kind)
    for value, sent in (1.2345, 123 * 0.01), (-0.567, -57 * 0.01), (too_large,) * 2, (0.004, 0):
        admin.edit(["set", 1, "Box", {"value": value}])
        assert admin.entities == admin.query("Box") == {1: {"Box": {"value": narrow(sent, kind)}}}
        assert blank.exact_state(admin).exact() == {1: {"Box": {"value": narrow(value, kind)}}}
        admin.step()
