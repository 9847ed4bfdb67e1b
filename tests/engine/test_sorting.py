"""The external sort and the walk over sorted streams, against Python's own `sorted`."""

from itertools import pairwise
from random import Random

import numpy as np
import pytest

from attestrum_engine.base.merging import Cursor, in_step, within_fan_in
from attestrum_engine.base.sorting import sorted_records

KEYS = [
    ("i8", [0, 1]),
    ("i8", range(-40, 40)),
    ("i8", [-(1 << 63), -1, 0, 7, (1 << 63) - 1]),
    ("u8", [0, 5, 1 << 56, 1 << 63, (1 << 64) - 1]),
    ("u8", [(1 << 64) - 2, (1 << 64) - 1]),
]


def cut(random, values):
    bounds = sorted(random.choices(range(len(values) + 1), k=random.randrange(12)))
    return [values[start:stop] for start, stop in pairwise([0, *bounds, len(values)])]


@pytest.mark.parametrize(("kind", "keys"), KEYS)
def test_records_are_sorted_and_ties_keep_their_order(kind, keys):
    for random in map(Random, range(60)):
        rows = [(random.choice(keys), random.random()) for _ in range(random.choice([0, 1, 150]))]
        records = np.array(rows, [("key", kind), ("other", "f8")])
        pieces = sorted_records(cut(random, records), "key", random.choice([1, 9, 70, 150, 999]))
        found = [row for piece in pieces for row in piece.tolist()]
        assert found == sorted(rows, key=lambda row: row[0])


def test_streams_in_step_give_every_row_once_and_equal_keys_together():
    for random in map(Random, range(100)):
        streams = [sorted(random.sample(range(60), random.randrange(30))) for _ in range(3)]
        steps = list(in_step(Cursor(iter(cut(random, one)), list.__getitem__) for one in streams))
        for number, stream in enumerate(streams):
            assert [key for step in steps for key in step.get(number, [])] == stream
        keys = [key for step in steps for key in sorted(set().union(*step.values()))]
        assert keys == sorted(set().union(*streams))


@pytest.mark.parametrize("fan_in", [2, 3, 8])
def test_runs_are_merged_down_to_the_fan_in_and_stay_in_order(fan_in):
    def merge_each(groups):
        assert max(map(len, groups)) <= fan_in
        return [[key for run in group for key in run] for group in groups]

    for count in range(80):
        runs = within_fan_in([[key] for key in range(count)], fan_in, merge_each)
        assert len(runs) <= fan_in
        assert [key for run in runs for key in run] == list(range(count))
