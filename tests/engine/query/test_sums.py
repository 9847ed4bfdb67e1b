"""What keeps the counting of many labels small changes none of its answers."""

from collections import Counter
from random import Random

import numpy as np
import polars as pl
import pytest

import attestrum_engine as engine
from attestrum_engine.base.index import frame_bytes, frame_from
from attestrum_engine.composing.tally import Cells
from attestrum_engine.composing.vocabulary import Vocabulary
from attestrum_engine.query import moved_shares
from attestrum_engine.query.counts import sums
from attestrum_engine.query.first_pass import cube
from tests.support import manifests


@pytest.mark.parametrize("seed", range(8))
def test_sums_agree_with_a_counter(seed, monkeypatch):
    random = Random(seed)
    monkeypatch.setattr(sums, "HELD_ROWS", random.choice([1, 8, 1000]))
    labels = [None, "", *(f"a label that is long, {number}" for number in range(20))]
    schema = {"label": pl.String, "kind": pl.Enum(["b", "a"]), "count": pl.Int64}
    found, expected = sums.Sums(["count"]), Counter()
    for _ in range(random.randint(1, 8)):
        rows = [
            (random.choice(labels), random.choice([None, "a"]), random.randint(1, 9))
            for _ in range(random.choice([0, 3, 30]))
        ]
        found.add(pl.DataFrame(rows, schema, orient="row"))
        for *key, count in rows:
            expected[tuple(key)] += count
    answer = pl.concat(found.partitions())
    assert answer.schema == schema
    assert Counter(answer.rows()) == Counter((*key, count) for key, count in expected.items())


def test_a_part_of_a_frame_is_kept_without_the_texts_of_the_rest():
    part = pl.DataFrame({"text": [f"{number:0100}" for number in range(10_000)]})[5:15]
    assert len(frame_bytes(part)) < 5000
    assert frame_from(frame_bytes(part)).equals(part)


def test_a_text_that_rows_share_is_kept_once():
    rows = pl.DataFrame({"text": ["x" * 100_000, "y"]})[[0, 1] * 500][3:]
    assert len(frame_bytes(rows)) < 200_000


def _cube_of(monkeypatch, rows: int, combinations: int) -> pl.DataFrame | None:
    monkeypatch.setattr(cube, "MOST_CELLS", 4000)
    vocabulary, builder = Vocabulary("language"), cube.CubeBuilder()
    codes = vocabulary.learn([str(number) for number in range(combinations)])
    for some in np.split(np.random.default_rng(0).choice(codes, rows), 20):
        builder.add(Cells.of({"language": some}, None, np.full(len(some), 3)))
    return builder.frame({"language": vocabulary})


def test_a_cube_that_fits_is_made_whole(monkeypatch):
    cells = _cube_of(monkeypatch, rows=100_000, combinations=3000)
    assert cells["language"].n_unique() == len(cells) == 3000
    assert cells.select("documents", "bytes").sum().row(0) == (100_000, 300_000)


def test_a_cube_is_given_up_once_the_first_rows_show_too_many_combinations(monkeypatch):
    assert _cube_of(monkeypatch, rows=2000, combinations=100_000) is None


@pytest.mark.parametrize("seed", range(3))
def test_the_shares_that_changed_most_agree_with_a_counter(seed, small_pieces):
    small_pieces(random := Random(seed))
    sides = [[random.choice([None, *"abcdefgh"]) for _ in range(40)] for _ in range(2)]
    for name, domains in zip(("old.parquet", "new.parquet"), sides, strict=True):
        rows = (manifests.row(n, registered_domain=one) for n, one in enumerate(domains))
        manifests.write(name, manifests.in_order(rows))
    old, new = map(Counter, sides)
    expected = sorted(
        ((key, old[key], new[key]) for key in old | new),
        key=lambda one: (-abs(one[2] - one[1]), -max(one[1:]), one[0] is None, one[0]),
    )
    for _ in "first", "with the index":
        audit = engine.audit("old.parquet", "new.parquet")
        moved = moved_shares(audit, "registered_domain", audit.whole, "documents", by_change=True)
        assert [(one.key, one.old.part, one.new.part) for one in moved.rows] == expected
        assert (moved.old.documents, moved.new.documents) == (40, 40)
