"""A scope's rows for output, in the manifest's order and in flat memory."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

import polars as pl

from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.index import frame_buffers, frame_from
from attestrum_engine.base.index_entry import Missed
from attestrum_engine.base.names import CHANGES
from attestrum_engine.base.progress import Progress
from attestrum_engine.filters.columns.column import Columns, Source
from attestrum_engine.filters.columns.declared import RELABEL_COLUMNS, column_advice
from attestrum_engine.filters.condition import EVERYTHING, Condition, column_sql
from attestrum_engine.filters.terms import CONTENT
from attestrum_engine.manifest.schema import SCHEMA
from attestrum_engine.query.listing.picking import PIECE_ROWS, picked_rows
from attestrum_engine.query.listing.texts import with_texts
from attestrum_engine.query.rows.selection import Selection, select
from attestrum_engine.query.rows.table import Table


def listed_columns(
    columns: Columns,
    asked: Sequence[str] | None,
    where: Condition,
    also: Sequence[str] = (),
    *,
    has_marks: bool = False,
) -> list[str]:
    """Those that were asked for, by their own spelling, or else the usual ones. `also` are always there."""
    if asked is None:
        names = [*SCHEMA.names, "copies", *(kind for kind in CHANGES if kind in columns)]
        if where.columns & {"relabelled", *RELABEL_COLUMNS}:
            names += RELABEL_COLUMNS
        names += [name for name in columns if columns[name].source == Source.KEPT_FIELD]
        if has_marks:
            names += columns.of_review(columns)
        return [*names, *also]
    if isinstance(asked, str):
        asked = _split(asked)
    known = [*columns, *columns.signal_names, *also]
    by_spelling = {column_sql(name): name for name in known} | {name: name for name in known}
    by_lower_case = {spelling.lower(): name for spelling, name in by_spelling.items()}
    by_lower_case |= {name.removeprefix("signals."): name for name in columns.signal_names}
    names = []
    for written in filter(None, map(str.strip, asked)):
        name = by_spelling.get(written) or by_lower_case.get(written.lower())
        if name is None:
            raise UsageError(f"There is no column {written}. {column_advice(written, known)}")
        names.append(name)
    if not names:
        raise UsageError("Name at least one column.")
    return list(dict.fromkeys([*names, *also]))


def _split(names: str) -> list[str]:
    """At commas, but for those of a name that is quoted as in a filter: fields."a,b"."""
    return re.findall(r'\s*\w+\."(?:[^"]|"")*"\s*(?=,|$)|[^,]+', names)


def listed_frames(
    table: Table, where: Condition, names: Sequence[str], progress: Progress
) -> Iterator[pl.DataFrame]:
    """There is at least one. If the index fails half way, the files give the rest."""
    table.prepare({*names, *where.columns}, progress)
    if where == EVERYTHING:  # The files hold these rows just as well.
        yield from _read(table, where, names, progress)
        return
    question, given = ("rows", where.sql, *names), 0
    index = table.index_for({*names, *where.columns})
    with suppress(Missed):
        for frame in map(frame_from, index.read(question)):
            given += len(frame)
            yield frame
        return
    with index.writing(question) as draft:
        for frame in _read(table, where, names, progress):
            if draft.is_open:
                draft.add(*frame_buffers(frame))
            yield frame[given:]
            given = max(0, given - len(frame))


def _read(
    table: Table, where: Condition, names: Sequence[str], progress: Progress
) -> Iterator[pl.DataFrame]:
    require_listable(table, names, progress)
    yield from frames_of(select(table, where, None, progress), names, progress)


def require_listable(table: Table, names: Sequence[str], progress: Progress) -> None:
    if table.manifest.recorded is None:  # A default value could pass for consent.
        has_signal = not set(names).isdisjoint(table.columns.signal_names)
        table.require_signals(["signals"] if has_signal else set(names) - {"signals"}, progress)


def frames_of(
    selection: Selection, names: Sequence[str], progress: Progress
) -> Iterator[pl.DataFrame]:
    """The selection must be in the manifest's order."""
    if CONTENT not in names:
        return _without_texts(selection, names, progress)
    others = [name for name in names if name != CONTENT] or ["row"]
    frames = with_texts(_without_texts(selection, others, progress), selection, progress)
    return (frame.select(names) for frame in frames)


def _without_texts(
    selection: Selection, names: Sequence[str], progress: Progress
) -> Iterator[pl.DataFrame]:
    table = selection.table
    signals = [name for name in names if name in table.columns.signal_names]
    taken = list(dict.fromkeys("signals" if name in signals else name for name in names))
    parts = {name: pl.col("signals").struct.field(name.partition(".")[2]) for name in signals}
    stored = table.stored_inputs(taken)
    pieces: Iterable[pl.DataFrame]
    step = min(PIECE_ROWS, table.fields.most_rows(taken))
    if stored and len(selection) and step == PIECE_ROWS:
        picked = picked_rows(selection, stored, progress)
        pieces = (table.completed(rows, columns, taken) for rows, columns in picked)
    else:
        starts = range(0, max(1, len(selection)), step)
        pieces = (table.take(selection.numbers(start, start + step), taken) for start in starts)
    for frame in pieces:
        yield frame.with_columns(**parts).select(names).with_columns(_in_utc(names))


def _in_utc(names: Sequence[str]) -> list[pl.Expr]:
    if "fetched_at" not in names:
        return []
    return [pl.col("fetched_at").dt.replace_time_zone("UTC")]
