"""How the shares of one lens moved from the old version to the new."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec
import polars as pl

from attestrum_engine.base.errors import NotRecordedError
from attestrum_engine.base.index import NO_INDEX, frame_bytes, frame_from
from attestrum_engine.base.names import MAIN_LABELS
from attestrum_engine.base.progress import Progress, Status, unwatched
from attestrum_engine.composing.tally import Weight
from attestrum_engine.diffing.movement import Movement
from attestrum_engine.query.audit import Audit
from attestrum_engine.query.counts.breakdown import Measure, as_movements, moved_most
from attestrum_engine.query.scope import Scope


class MovedShares(NamedTuple):
    rows: Sequence[Movement] = ()
    old: Weight = Weight()
    new: Weight = Weight()
    unrecorded_in: Sequence[str] = ()
    """The versions that can't say."""


class _Ranked(NamedTuple):
    buckets: pl.DataFrame
    totals: list[Weight]
    unrecorded_in: list[str]

    def dump(self) -> list[bytes]:
        return [frame_bytes(self.buckets), msgspec.msgpack.encode(self[1:])]

    @classmethod
    def load(cls, pieces: Iterator[bytes]) -> "_Ranked":
        buckets, rest = pieces
        kinds = tuple[list[Weight], list[str]]
        return cls(frame_from(buckets), *msgspec.msgpack.decode(rest, type=kinds))


def moved_shares(
    audit: Audit,
    lens: str,
    scope: Scope,
    measure: Measure,
    progress: Progress = unwatched,
    *,
    by_change: bool = False,
) -> MovedShares:
    """The index keeps it, since ranking a million domains takes a second."""

    def work_out() -> _Ranked:
        progress(Status("Reading", 0, audit.manifests[-1].rows))
        found, unrecorded_in = [], []
        for version in "old", "new":
            try:
                found.append(
                    audit.breakdown(lens, scope.of_version(old=version == "old"), progress)
                )
            except NotRecordedError:
                unrecorded_in.append(version)
        if unrecorded_in:
            return _Ranked(pl.DataFrame(), [], unrecorded_in)
        old, new = found
        return _Ranked(moved_most(old, new, measure, by_change), [old.total, new.total], [])

    chosen = scope.focused(audit.columns.lens(lens))
    where = scope.seen_through(chosen).where
    read = {*chosen.key.meta.root_names(), *where.columns}
    index = NO_INDEX if read <= set(MAIN_LABELS) else audit.tables[-1].index_for(read)
    question = "moved shares", lens, chosen.depth, where.sql, measure, by_change
    buckets, totals, unrecorded_in = index.kept(question, work_out, _Ranked.dump, _Ranked.load)
    if unrecorded_in:
        return MovedShares(unrecorded_in=unrecorded_in)
    old, new = totals
    return MovedShares(as_movements(buckets, chosen, measure, old, new), old, new)
