"""Seeded batches of valid edits, over every field type and operation."""

import random

INTEGERS = [f"{sign}{bits}" for sign in "iu" for bits in (8, 16, 32, 64)]
SCALARS = ["bool", *INTEGERS, "f32", "f64", "entity", "string", "bytes"]

COMPONENTS = {
    "Scalars": ({kind: kind for kind in SCALARS}, {}),
    "Arrays": ({kind: f"{kind}[2]" for kind in SCALARS}, {}),
    "Lists": ({kind: f"{kind}[]" for kind in SCALARS}, {}),
    "Wide": ({"a": "f64[16]", "long": "u8[17]", "b": "i64[15]", "c": "u8[3]", "d": "u8"}, {}),
    "Coarse": ({"x": "f32", "y": "f64", "n": "i32"}, {"step": 0.05}),
    "Secret": ({"n": "u16"}, {"replicate": "none"}),
    "Tag": ({}, {}),
}


def integer_range(kind):
    bits = int(kind[1:])
    return (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if kind[0] == "i" else (0, 2**bits - 1)


class RandomEdits:
    """The caller adds the ids that each batch spawned to `alive`."""

    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.alive = []

    def definitions(self):
        ops = [["define", name, *declared] for name, declared in COMPONENTS.items()]
        return [*ops, ["define", "Likes", {"much": "u8"}, {"relation": True}]]

    def value(self, kind):
        chance = self.chance
        if kind.endswith("]"):
            item, count = kind[:-1].split("[")
            return [self.value(item) for _ in range(int(count or chance.randrange(4)))]
        if kind in INTEGERS:
            low, high = integer_range(kind)
            return chance.choice([low, high, chance.randrange(9), chance.randint(low, high)])
        return {
            "bool": chance.random() < 0.5,
            "f32": chance.uniform(-1000, 1000),
            "f64": chance.uniform(-1e6, 1e6),
            "entity": chance.choice([0, *self.alive]),
            "string": "".join(chance.choices('aé星🪐"\\\n', k=chance.randrange(40))),
            "bytes": chance.randbytes(chance.randrange(40)),
        }[kind]

    def fields(self, name):
        kinds = COMPONENTS[name][0]
        return {key: self.value(kind) for key, kind in kinds.items() if self.chance.random() < 0.5}

    def change(self):
        entity, target = self.chance.choices(self.alive, k=2)
        name = self.chance.choice(list(COMPONENTS))
        weighted = [
            (10, ["set", entity, name, self.fields(name)]),
            (3, ["remove", entity, name]),
            (3, ["relate", entity, "Likes", target, {"much": self.value("u8")}]),
            (1, ["unrelate", entity, "Likes", self.chance.choice([target, "*"])]),
            (1, ["disable", entity]),
            (3, ["enable", entity]),
        ]
        weights, ops = zip(*weighted)
        return self.chance.choices(ops, weights)[0]

    def batch(self):
        name = self.chance.choice(list(COMPONENTS))
        ops = [["spawn", "$new", {name: self.fields(name)}]]
        if self.alive:
            ops += [self.change() for _ in range(8)]
        if len(self.alive) > 10:
            ops.append(["destroy", self.alive.pop(self.chance.randrange(len(self.alive)))])
        return ops
