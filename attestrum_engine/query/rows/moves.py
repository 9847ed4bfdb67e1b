"""`moved_from` and `moved_to`: the place that a moved document left, and the one that it came to."""

from collections.abc import Callable, Collection, Iterator
from threading import Lock
from typing import NamedTuple

import numpy as np
import polars as pl

from attestrum_engine.base.index import frame_bytes, frame_from
from attestrum_engine.base.names import POSITION
from attestrum_engine.base.progress import Progress, Status, unwatched
from attestrum_engine.base.spool import Spool
from attestrum_engine.filters.columns.declared import MOVE_COLUMNS
from attestrum_engine.filters.condition import Condition

_READ = ("document", "source_url", "registered_domain")
CHUNK_ROWS, PIECE_ROWS = 1 << 18, 1 << 16
MOST_SEGMENTS = 32
_LAST_SEGMENT = "[^/]*/*$"
_SIDES = ("old_document", "new_document")

Chunks = Callable[[int, Collection[str], Condition, Progress], Iterator[pl.DataFrame]]
"""`Table.chunks` for a side, with `CHUNK_ROWS`."""


class _Piece(NamedTuple):
    documents: tuple[range, ...]
    """The numbers that it spans on each side."""
    start: int
    stop: int


class MoveColumns:
    """One pass over both versions works them out, when they are first asked for. Any thread may ask."""

    def __init__(self, chunks: Chunks) -> None:
        self._chunks, self._working = chunks, Lock()
        self._kept: tuple[Spool, list[_Piece]] | None = None

    def prepare(self, progress: Progress) -> tuple[Spool, list[_Piece]]:
        while not self._working.acquire(timeout=0.05):
            progress(Status("Reading", 0, 1))
        try:
            self._kept = self._kept or self._worked_out(progress)
            return self._kept
        finally:
            self._working.release()

    def columns(self, side: int, documents: pl.Series, names: Collection[str]) -> list[pl.Series]:
        """For rows with these documents, which are in order."""
        spool, pieces = self.prepare(unwatched)
        rows = documents.cast(pl.Int64).to_frame(_SIDES[side])
        parts = [rows.clear().with_columns(pl.lit(None, pl.String).alias(n) for n in MOVE_COLUMNS)]
        for piece in pieces if len(rows) else ():
            span = piece.documents[side]
            if span.start <= documents[-1] and documents[0] < span.stop:
                frame = frame_from(spool.read(piece.start, piece.stop).tobytes())
                parts.append(frame.select(_SIDES[side], *MOVE_COLUMNS))
        joined = rows.join(pl.concat(parts), _SIDES[side], "left", maintain_order="left")
        return [joined[name] for name in MOVE_COLUMNS if name in names]

    def _worked_out(self, progress: Progress) -> tuple[Spool, list[_Piece]]:
        spool, pieces = Spool(np.uint8), []
        moved = Condition.ours("moved")
        old, new = (_numbered(self._chunks(side, _READ, moved, progress)) for side in (0, 1))
        for rows in _in_step(old, new):
            for moves in _moves(*rows).iter_slices(PIECE_ROWS):
                start = len(spool)
                spool.append(np.frombuffer(frame_bytes(moves), np.uint8))
                spans = tuple(range(moves[side][0], moves[side][-1] + 1) for side in _SIDES)
                pieces.append(_Piece(spans, start, len(spool)))
        return spool, pieces


def _numbered(chunks: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Both versions are in the order of ids, so a document has the same `number` among the moved."""
    last_document, count = -1, 0
    for chunk in (part for whole in chunks for part in whole.iter_slices(PIECE_ROWS)):
        document, url = pl.col("document").cast(pl.Int64), pl.col("source_url")
        is_first = document != document.shift(fill_value=last_document)
        rows = chunk.select(
            document,
            number=is_first.cast(pl.Int64).cum_sum() + count,
            url=pl.when(~url.str.contains(POSITION)).then(url),
            domain="registered_domain",
        )
        last_document, count = rows["document"][-1], rows["number"][-1]
        yield rows


def _in_step(*sides: Iterator[pl.DataFrame]) -> Iterator[list[pl.DataFrame]]:
    """All the rows that each side has of the same documents."""
    firsts = [next(side, None) for side in sides]
    held = [rows for rows in firsts if rows is not None]
    going = list(range(len(held)))
    while going:
        behind = min(going, key=lambda side: held[side]["number"][-1])
        # The last document that it holds may have more copies in its next chunk.
        is_whole = pl.col("number") < held[behind]["number"][-1]
        yield [rows.filter(is_whole) for rows in held]
        held = [rows.filter(~is_whole) for rows in held]
        if (more := next(sides[behind], None)) is None:
            going.remove(behind)
        else:
            held[behind] = pl.concat([held[behind], more])
    if held:
        yield held


def _moves(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    moves = (
        _first_lost(old, new)
        .join(_first_lost(new, old), "number", suffix="_new", maintain_order="left")
        .with_columns(is_within=pl.col("domain").eq_missing(pl.col("domain_new")))
    )
    has_urls = pl.col("is_within") & pl.col("url").is_not_null() & pl.col("url_new").is_not_null()
    sides = dict(zip(_SIDES, ("document", "document_new"), strict=True))
    between_domains = moves.filter(~has_urls).select(
        **sides,
        moved_from=pl.coalesce("domain", "url"),
        moved_to=pl.coalesce("domain_new", "url_new"),
    )
    within = moves.filter(has_urls).select(**sides, moved_from="url", moved_to="url_new")
    return pl.concat([between_domains, *_without_shared_ends(within)]).sort(_SIDES[0])


def _first_lost(rows: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    """For each document, the first by URL of its places that the other version lacks, or nulls."""
    lost = (
        rows.filter(pl.col("url").is_not_null() | pl.col("domain").is_not_null())
        .join(others, ["number", "url", "domain"], "anti", nulls_equal=True)
        .sort("number", "url", "domain", nulls_last=True)
        .filter(pl.col("number").is_first_distinct())
    )
    documents = rows.select("number", "document").filter(pl.col("number").is_first_distinct())
    return documents.join(lost.drop("document"), "number", "left", maintain_order="left")


def _without_shared_ends(moves: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """`a/x/1` and `b/x/1` become `a/*` and `b/*`, so that a folder's move is one move."""
    places = pl.col(MOVE_COLUMNS)
    before, after = (pl.col(name).str.extract(_LAST_SEGMENT, 0) for name in MOVE_COLUMNS)
    for stripped in range(MOST_SEGMENTS + 1):
        is_shared = moves.select((before == after) & (stripped < MOST_SEGMENTS)).to_series()
        done = moves.filter(~is_shared)
        yield done.with_columns(places + "*") if stripped else done
        moves = moves.filter(is_shared).with_columns(places.str.replace(_LAST_SEGMENT, ""))
        if moves.is_empty():
            return
