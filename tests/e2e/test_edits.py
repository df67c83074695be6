"""Every operation and option of `edit`."""

import pytest


@pytest.fixture
def admin(admin):
    admin.edit(
        ["define", "Point", {"x": "i32", "y": "i32"}],
        ["define", "Tag", {}],
        ["define", "Likes", {"much": "u8"}, {"relation": True}],
    )
    return admin


def spawn_empty(admin, count):
    return sorted(admin.edit(*(["spawn", f"${number}"] for number in range(count))).values())


def test_a_definition_reaches_every_client_in_a_whole_schema(blank, admin):
    player = blank.join_paused(admin)
    admin.edit(["define", "Fuel", {"left": "f32", "full": "bool"}], ["set", 1, "Fuel"])
    components = player.next("schema")["schema"]["components"]
    assert components["Fuel"]["fields"] == [["left", "f32"], ["full", "bool"]]
    assert {"Point", "Owner", "Name", "ChildOf"} < components.keys()
    assert player.catch_up().entities[1] == {"Fuel": {"left": 0, "full": False}}


def test_defining_again_is_harmless_only_if_identical(admin):
    admin.edit(["define", "Point", {"x": "i32", "y": "i32"}])
    for changed in (
        [{"x": "i32"}],
        [{"x": "i32", "y": "u8"}],
        [{"x": "i32", "y": "i32"}, {"step": 1}],
    ):
        assert admin.bad_edit(["define", "Point", *changed], naming="Point") == "bad_args"


def test_a_bad_definition_names_its_fault(admin):
    for fields, options, cause in [
        ({"x": "float"}, {}, "float"),
        ({"x": "u8[0]"}, {}, "[0]"),
        ({"x": "u8[99999999999]"}, {}, "[99999999999]"),
        ({"x": "f32"}, {"colour": 1}, "colour"),
        ({"x": "f32"}, {"step": -1}, "step"),
        ({"x": "f32"}, {"step": "fine"}, "step"),
        ({"x": "f32"}, {"replicate": "some"}, "replicate"),
        ({"x": "f32"}, {"merge": {"x": "mean"}}, "merge"),
        ({"x": "f32"}, {"defaults": {"zed": 1}}, "zed"),
        ({"x": "string"}, {"spatial": True}, "spatial"),
    ]:
        assert admin.bad_edit(["define", "Bad", fields, options], naming=cause) == "bad_args"
    for name in "", "two words", "a,b", 5:
        assert admin.bad_edit(["define", name, {}]) == "bad_args"


def test_spawn_gives_the_id_of_each_name(admin):
    ids = admin.edit(["spawn", "$bare"], ["spawn", "$full", {"Point": {"x": 1}, "Tag": {}}])
    assert admin.entities == {
        1: {},
        ids["$bare"]: {},
        ids["$full"]: {"Point": {"x": 1, "y": 0}, "Tag": {}},
    }


def test_set_changes_the_fields_it_names_and_leaves_the_others(admin):
    entity = admin.spawn(Point={"x": 1, "y": 2})
    admin.edit(["set", entity, "Point", {"y": 5}], ["set", entity, "Point"], ["set", entity, "Tag"])
    assert admin.entities[entity] == {"Point": {"x": 1, "y": 5}, "Tag": {}}


def test_a_batch_gives_the_result_of_running_it_in_order(admin):
    entity = admin.spawn(Point={"x": 1, "y": 2})
    admin.edit(
        ["remove", entity, "Point"],
        ["set", entity, "Point", {"y": 7}],
        ["set", entity, "Tag"],
        ["remove", entity, "Tag"],
        ["remove", entity, "Tag"],
    )
    assert admin.entities[entity] == {"Point": {"x": 0, "y": 7}}


def test_remove_is_sent_as_unset(admin):
    entity = admin.spawn(Point={}, Tag={})
    admin.edit(["remove", entity, "Point"])
    assert admin.all_of("delta")[-1]["unset"] == [[entity, ["Point"]]]


def test_destroy_cancels_the_entitys_other_changes(admin):
    entity = admin.spawn()
    admin.edit(["destroy", entity], ["set", entity, "Tag"], ["destroy", entity])
    delta = admin.all_of("delta")[-1]
    assert delta["gone"] == [entity] and not delta.get("left") and not delta.get("set")


def test_a_disabled_entity_is_gone_until_enabled_and_keeps_its_data(admin):
    entity = admin.spawn(Point={"x": 1})
    admin.edit(["disable", entity])
    assert not admin.all_of("delta")[-1].get("left")
    admin.edit(["set", entity, "Point", {"y": 2}])
    assert entity not in admin.entities and admin.query("Point") == {}
    admin.edit(["enable", entity])
    assert admin.entities[entity] == {"Point": {"x": 1, "y": 2}}


def test_a_relation_lists_ids_in_order_and_then_component_names(admin):
    holder, low, high = spawn_empty(admin, 3)
    admin.edit(["relate", holder, "Likes", "Point"], ["relate", holder, "Likes", high, {"much": 2}])
    admin.edit(["relate", holder, "Likes", low, {"much": 1}])
    pairs = [[low, {"much": 1}], [high, {"much": 2}], ["Point", {"much": 0}]]
    assert admin.all_of("delta")[-1]["set"] == [[holder, {"Likes": pairs}]]


def test_unrelate_removes_one_pair_or_all(admin):
    holder, *targets = spawn_empty(admin, 4)
    admin.edit(*(["relate", holder, "Likes", target] for target in targets))
    admin.edit(["unrelate", holder, "Likes", targets[0]])
    assert [target for target, _ in admin.entities[holder]["Likes"]] == targets[1:]
    admin.edit(["relate", holder, "Likes", targets[0]], ["unrelate", holder, "Likes", "*"])
    assert admin.all_of("delta")[-1]["unset"] == [[holder, ["Likes"]]]


def test_destroying_a_target_removes_the_pairs_that_point_at_it(admin):
    holder, target = spawn_empty(admin, 2)
    admin.edit(["relate", holder, "Likes", target])
    admin.edit(["destroy", target])
    assert admin.entities == {1: {}, holder: {}}


def test_an_exclusive_relation_keeps_its_last_target(admin):
    holder, first, second = spawn_empty(admin, 3)
    admin.edit(["define", "Follows", {}, {"relation": True, "exclusive": True}])
    admin.edit(["relate", holder, "Follows", second])
    admin.edit(["relate", holder, "Follows", 1], ["relate", holder, "Follows", first])
    assert admin.entities[holder] == {"Follows": [[first, {}]]}


@pytest.mark.parametrize("relation", ["PartOf", "ChildOf"])
def test_cascade_destroys_the_holders(admin, relation):
    root, child, grandchild, other = spawn_empty(admin, 4)
    admin.edit(["define", "PartOf", {}, {"relation": True, "cascade": True}])
    admin.edit(["relate", child, relation, root], ["relate", grandchild, relation, child])
    admin.edit(["destroy", root])
    assert admin.entities == {1: {}, other: {}}


def test_a_one_frame_component_goes_at_the_end_of_the_tick(admin):
    admin.edit(["define", "Flash", {}, {"one_frame": True}], ["set", 1, "Flash"])
    assert admin.entities[1] == {"Flash": {}}
    admin.step()
    assert admin.entities[1] == {}


def test_defaults_fill_what_a_new_component_leaves_out(admin):
    fields = {"coins": "u32", "label": "string", "keys": "u8[]"}
    admin.edit(["define", "Purse", fields, {"defaults": {"coins": 10, "label": "a", "keys": [1]}}])
    entity = admin.spawn(Purse={"coins": 3})
    assert admin.entities[entity] == {"Purse": {"coins": 3, "label": "a", "keys": [1]}}


def test_merge_folds_the_sets_of_one_batch_without_the_stored_value(admin):
    merge = {"total": "sum", "least": "min", "most": "max"}
    admin.edit(["define", "Hits", dict.fromkeys(merge, "i32"), {"merge": merge}])
    entity = admin.spawn(Hits={"total": 100, "least": -100, "most": 100})
    admin.edit(*(["set", entity, "Hits", dict.fromkeys(merge, n)] for n in (5, 2, 9, 4)))
    assert admin.entities[entity] == {"Hits": {"total": 20, "least": 2, "most": 9}}


def test_the_schema_shows_the_options_that_were_given(admin):
    options = {"step": 0.5, "spatial": True, "replicate": "owner"}
    admin.edit(["define", "Place", {"x": "f32", "y": "f32"}, options])
    assert options.items() <= admin.replica.schema["components"]["Place"]["options"].items()


def test_an_entity_that_was_dead_before_the_batch_is_no_entity(admin):
    alive, dead = spawn_empty(admin, 2)
    admin.edit(["destroy", dead])
    for op in (
        ["set", dead, "Tag"],
        ["remove", dead, "Tag"],
        ["relate", dead, "Likes", alive],
        ["relate", alive, "Likes", dead],
        ["unrelate", alive, "Likes", dead],
        ["disable", dead],
        ["enable", dead],
        ["destroy", dead],
    ):
        assert admin.bad_edit(op, naming=str(dead)) == "no_entity", op
    for never_alive in 0, 2**53 - 1:
        assert admin.bad_edit(["destroy", never_alive]) == "no_entity"


def test_a_bad_operation_names_its_fault(admin):
    for op, cause in [
        (["paint", 1], "paint"),
        (["set", 1, "Piont"], "Piont"),
        (["set", 1, "Point", {"zed": 1}], "zed"),
        (["set", 1, "Likes"], "Likes"),
        (["set", "$nobody", "Tag"], "$nobody"),
        (["set", 1], "set"),
        (["remove", 1, "Piont"], "Piont"),
        (["relate", 1, "Point", 1], "Point"),
        (["spawn", "unsigned"], "$"),
        (["spawn", "$a", {"Piont": {}}], "Piont"),
        ([], ""),
        ("destroy", ""),
    ]:
        assert admin.bad_edit(op, naming=cause) == "bad_args", op
    assert admin.bad_edit(["spawn", "$a"], ["spawn", "$a"], naming="$a") == "bad_args"
    assert admin.bad_edit(["set", "$late", "Tag"], ["spawn", "$late"]) == "bad_args"


def test_a_batch_is_all_or_nothing(admin):
    kept, doomed = admin.spawn(Point={"x": 1}), admin.spawn()
    state, digest = dict(admin.entities), admin.control("hash")
    good = [
        ["define", "Fresh", {"n": "u8"}],
        ["spawn", "$a", {"Fresh": {}}],
        ["set", kept, "Point", {"x": 2}],
        ["relate", kept, "Likes", "$a"],
        ["destroy", doomed],
    ]
    assert admin.bad_edit(*good, ["set", "$a", "Fresh", {"n": 256}]) == "bad_args"
    assert admin.entities == state and admin.control("hash") == digest
    assert admin.refusal("query", q="Fresh") == "bad_args"
    assert admin.edit(*good)["$a"] in admin.entities
