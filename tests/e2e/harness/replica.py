"""A replica for the `plain` encoding, which asserts the protocol's rules as it applies them."""


class Replica:
    def __init__(self, schema):
        self.schema = schema
        self.entities = {}
        self.gone = []  # all that was ever named so
        self.left = []

    def is_relation(self, name):
        return self.schema["components"][name]["options"].get("relation", False)

    def field_types(self, name):
        return dict(self.schema["components"][name]["fields"])

    def apply_snapshot(self, parts):
        self.entities = {}
        for part in parts:
            for entity, components in part["entities"]:
                assert entity not in self.entities
                self.set(entity, components)

    def apply_delta(self, parts):
        for part in parts:
            self.remove(part)
            for entity, components in part.get("set", ()):
                self.set(entity, components)

    def remove(self, delta):
        assert set(delta.get("left", ())) <= set(delta.get("gone", ()))
        self.gone += delta.get("gone", ())
        self.left += delta.get("left", ())
        for entity in delta.get("gone", ()):
            del self.entities[entity]
        for entity, names in delta.get("unset", ()):
            self.entities[entity] = dict(self.entities[entity])
            for name in names:
                del self.entities[entity][name]

    def set(self, entity, components):
        """Never changes a value in place, so a shallow copy of `entities` keeps a state."""
        assert 0 < entity < 2**53
        held = self.entities[entity] = dict(self.entities.get(entity, {}))
        for name, value in components.items():
            if self.is_relation(name):
                assert value, "losing the last pair is an unset"
                held[name] = value
            else:
                held[name] = {**held.get(name, {}), **value}
                assert held[name].keys() == self.field_types(name).keys()
