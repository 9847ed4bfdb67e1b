"""Seeded damage to a file's bytes, and to the structure of the JSON in it.

ATTESTRUM_FUZZ_TIMES=30 makes 30 times as many cases, and ATTESTRUM_FUZZ_SEED=x makes other ones.
"""

import json
import os
from random import Random

TIMES = int(os.environ.get("ATTESTRUM_FUZZ_TIMES", "1"))
SEED = os.environ.get("ATTESTRUM_FUZZ_SEED", "")

SPLINTERS = [
    *(bytes([byte]) for byte in b"\"\n,{]\\\0\xff-'(;\t\r"),
    *(b"[[", b"9" * 30, b"null", b" = ", b"\xed\xa0\x80", b"\xef\xbb\xbf", b"\xff\xfe"),
]
ODD_VALUES = [
    *("null", "true", "0", "-1", "1.5", '""', '"x"', "[]", "{}", "[null]", '{"":{}}', "[[]]"),
    *("NaN", "-Infinity", "1e999", str(1 << 63), str(1 << 64), "9" * 400, "9" * 5000),
    *(r'"\ud800"', r'"a\u0000b"', r'"\u001b[2J\n"', '"../.."', json.dumps("é" * 20_000)),
    *("[" * depth + "]" * depth for depth in (200, 900, 2000, 100_000)),
    *('{"a":' * depth + "0" + "}" * depth for depth in (400, 900)),
]


def damaged(data, seed, count):
    """A few bytes changed, added or lost, or a longer stretch lost, zeroed or repeated."""
    random = Random(seed + SEED)
    for _ in range(count * TIMES):
        at, length = random.randrange(len(data)), random.choice([0, 1, 1, 1, 9])
        if random.random() < 0.8:
            middle = random.choice([random.randbytes(length), random.choice(SPLINTERS), b""])
        else:
            length = random.choice([16, 32, 64, len(data) - at])
            middle = random.choice([b"", bytes(length), data[at : at + length] * 2])
        yield data[:at] + middle + data[at + length :]


def restructured(data, seed, count):
    """JSON, or JSON Lines, with one value replaced, or one member dropped, repeated or renamed."""
    random = Random(seed + SEED)
    try:
        documents = [_Node(json.loads(data))]
    except ValueError:
        documents = [_Node(json.loads(line)) for line in data.splitlines()]
    # By their keys, so that a long array gets no more turns than a single number.
    places = {}
    for document in documents:
        for keys, parent, position in document.places():
            places.setdefault(keys, []).append((parent, position))
    for _ in range(count * TIMES):
        parent, position = random.choice(random.choice(list(places.values())))
        members = parent.members
        (key, value), odd = members[position], random.choice(ODD_VALUES)
        choices = [[], [(key, value), (key, odd)], [(key, value), (key and "\ud800", value)]]
        changed = random.choice(choices) if random.random() < 0.25 else [(key, odd)]
        parent.members = [*members[:position], *changed, *members[position + 1 :]]
        yield "".join(f"{document}\n" for document in documents).encode()
        parent.members = members


def spoilt(data, seed, count):
    """Of both kinds. Bytes seldom give valid JSON, so they get fewer turns."""
    return [*damaged(data, seed, max(1, count // 3)), *restructured(data, seed, count)]


class _Node:
    """A JSON value that, unlike Python's, can hold a key twice and any text as a value."""

    def __init__(self, value):
        self.value, self.members = value, []
        if isinstance(value, dict):
            self.members = [(key, _Node(one)) for key, one in value.items()]
        elif isinstance(value, list):
            self.members = [(None, _Node(one)) for one in value]

    def places(self, keys=()):
        for position, (key, member) in enumerate(self.members):
            yield (*keys, key), self, position
            yield from member.places((*keys, key))

    def __str__(self):
        if isinstance(self.value, dict):
            return "{" + ",".join(f"{json.dumps(key)}:{one}" for key, one in self.members) + "}"
        if isinstance(self.value, list):
            return "[" + ",".join(str(one) for _, one in self.members) + "]"
        return json.dumps(self.value, ensure_ascii=False)
