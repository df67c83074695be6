"""Every term of a query."""

import pytest


@pytest.fixture
def ids(admin):
    return admin.edit(
        ["define", "A", {"n": "u8"}],
        ["define", "B", {}],
        ["define", "Likes", {}, {"relation": True}],
        ["spawn", "$a", {"A": {"n": 1}}],
        ["spawn", "$b", {"B": {}}],
        ["spawn", "$ab", {"A": {}, "B": {}, "Name": {"name": "both"}}],
        ["spawn", "$fan", {"A": {}}],
        ["spawn", "$off", {"A": {}}],
        ["relate", "$fan", "Likes", "$a"],
        ["relate", "$ab", "Likes", "$b"],
        ["relate", "$b", "Likes", "A"],
        ["relate", "$fan", "ChildOf", "$b"],
        ["disable", "$off"],
    )


def test_each_term_selects_what_it_should(admin, ids):
    for text, names in {
        "A": "a ab fan",
        "A, B": "ab",
        "  B ,A ": "ab",
        "A, !B": "a fan",
        "A, ?Name": "a ab fan",
        "(ChildOf, *)": "fan",
        "(Likes, *)": "b ab fan",
        "(Likes, A)": "b",
        f"(Likes, {ids['$a']})": "fan",
        f"A, !(Likes, {ids['$a']})": "a ab",
        "A, !(Likes, *)": "a",
        "A, !B, ?Name, (ChildOf, *), !(Likes, 42)": "fan",
        "Owner": "",
    }.items():
        assert set(admin.query(text)) == {ids[f"${name}"] for name in names.split()}, text


def test_a_result_has_all_that_the_client_may_see_of_each_entity(admin, ids):
    assert admin.query("Name") == {
        ids["$ab"]: {"A": {"n": 0}, "B": {}, "Name": {"name": "both"}, "Likes": [[ids["$b"], {}]]}
    }


def test_a_bad_query_names_its_fault(admin, ids):
    for text, cause in {
        "Absent": "Absent",
        "A, !Absent": "Absent",
        "A, !A": "A",
        "(A, *)": "A",
        "(Likes, *": ")",
        "A B": "B",
        "A,, B": "",
        "A, " * 100_000 + "A": "",
    }.items():
        assert admin.refusal("query", cause, q=text) in ("bad_args", "too_large"), text[:20]
