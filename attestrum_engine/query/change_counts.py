"""A scope's edits by kind and its moves, in distinct documents."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl

from attestrum_engine.base.progress import Progress, unwatched
from attestrum_engine.composing.tally import Weight
from attestrum_engine.content.coverage import Coverage
from attestrum_engine.filters.columns.declared import MOVE_COLUMNS
from attestrum_engine.filters.condition import Condition, has_value, quoted
from attestrum_engine.query.audit import Audit
from attestrum_engine.query.counts.breakdown import MOST_BUCKETS
from attestrum_engine.query.counts.first_copies import FirstCopies
from attestrum_engine.query.counts.grouping import summed, weighed
from attestrum_engine.query.rows.moves import CHUNK_ROWS
from attestrum_engine.query.scope import Scope, Step

OF_WORDS = ("shortened", "extended", "revised", "replaced")
"""The kinds of edit that change a text's words."""
MOST_HELD = 1 << 17


class Edit(NamedTuple):
    kind: str | None
    """A value of `edit`, or "words" for those of `OF_WORDS` together."""
    title: str
    weight: Weight
    scope: Scope


class Edits(NamedTuple):
    change: str
    """Whether those counted are the removed documents, or the added ones."""
    total: Weight
    has_store: bool = True
    kinds: Sequence[Edit] = ()
    """Those that occur. There are none until the texts have been compared."""
    coverages: Sequence[Coverage] = ()
    """Of all removed documents, and all added ones. What is unread on one side unsettles the other."""


class Move(NamedTuple):
    """A place is None if the document only gained one, or only lost one."""

    before: str | None
    after: str | None
    weight: Weight

    @property
    def title(self) -> str:
        if self.before is None:
            return f"now at {self.after}"
        return f"gone from {self.before}" if self.after is None else f"{self.before} → {self.after}"

    def within(self, scope: Scope) -> Scope:
        sides = map(has_value, MOVE_COLUMNS, (self.before, self.after))
        return scope.changed("moved").narrowed(Step(self.title, Condition.all_of(sides)))


def edits_in(audit: Audit, scope: Scope, progress: Progress = unwatched) -> Edits:
    """What became of the removed documents. In a scope of added ones, what they came from.

    It reads no text: the column `edit` has to be prepared first.
    """
    change = "added" if "added" in scope.where.columns and not scope.old else "removed"
    total = audit.changes(scope, progress, kinds=[change])[change]
    has_store = bool(audit.stores())
    if not (total.documents and has_store and audit.content.is_prepared(0, "edit")):
        return Edits(change, total, has_store)

    changed = scope.changed(change)
    counts = summed(list(_weighed_by(audit, changed, ["edit"], progress)))
    weights = {kind: Weight(*weight) for kind, *weight in counts.iter_rows()}
    for kind in set(OF_WORDS) & weights.keys():
        weights["words"] = weights.get("words", Weight()).plus(weights[kind])
    titles: dict[str | None, str] = {
        "formatting": "formatting only",
        "punctuation": "punctuation only",
        "words": "words changed",
        **{kind: kind for kind in OF_WORDS},
        "none": "no successor" if change == "removed" else "no predecessor",
        None: "can't tell",
    }
    kinds = [
        Edit(kind, title, weights[kind], changed.narrowed(Step(title, _is_edit(kind))))
        for kind, title in titles.items()
        if kind in weights
    ]
    coverages = [audit.coverage("edit", old=old, progress=progress) for old in (True, False)]
    return Edits(change, total, has_store, kinds, coverages)


def _is_edit(kind: str | None) -> Condition:
    if kind == "words":
        return Condition.ours(f"edit IN ({', '.join(map(quoted, OF_WORDS))})")
    return has_value("edit", kind)


def moves_in(audit: Audit, scope: Scope, progress: Progress = unwatched) -> list[Move]:
    """The `MOST_BUCKETS` commonest."""
    if not audit.changes(audit.whole)["moved"].documents:
        return []
    moved = scope.changed("moved")

    def parts() -> Iterator[pl.DataFrame]:
        return _weighed_by(audit, moved, MOVE_COLUMNS, progress)

    def work_out() -> pl.DataFrame:
        held, is_exact = None, True
        for part in parts():
            held = part if held is None else summed([held, part])
            if len(held) > MOST_HELD:
                held, is_exact = _commonest(held, MOST_HELD // 2), False
        assert held is not None
        held = _commonest(held, MOST_BUCKETS)
        if is_exact:
            return held
        # Rare ones were dropped on the way, and may have come back, so these are counted again.
        again = [part.join(held, MOVE_COLUMNS, "semi", nulls_equal=True) for part in parts()]
        return _commonest(summed(again), MOST_BUCKETS)

    index = audit.table(moved).index_for(moved.where.columns)
    rows = index.frame(("moves", moved.where.sql), work_out).iter_rows()
    return [Move(before, after, Weight(*weight)) for before, after, *weight in rows]


def _commonest(moves: pl.DataFrame, most: int) -> pl.DataFrame:
    by = "documents", *MOVE_COLUMNS
    return moves.sort(by, descending=[True, False, False], nulls_last=True).head(most)


def _weighed_by(
    audit: Audit, scope: Scope, columns: Sequence[str], progress: Progress
) -> Iterator[pl.DataFrame]:
    table, firsts = audit.table(scope), FirstCopies()
    read = "document", "size_bytes", *columns
    for chunk in table.chunks(read, scope.where, progress, chunk_rows=CHUNK_ROWS):
        yield table.collect(weighed(firsts.among(chunk).lazy(), list(map(pl.col, columns))))
