"""A scope's rows while its search or its sort still runs, and then how much of the text was read."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from threading import Lock

import numpy as np
import polars as pl
import pyarrow as pa

from attestrum_engine.base.progress import Progress
from attestrum_engine.base.spool import Spool
from attestrum_engine.base.text import byte_size
from attestrum_engine.content.coverage import Coverage, Unread
from attestrum_engine.filters.condition import Condition
from attestrum_engine.filters.terms import CONTENT
from attestrum_engine.manifest.ids import Indices, Mask, ranges
from attestrum_engine.query.audit import Audit
from attestrum_engine.query.rows.selection import Order, Selection, is_slow_to_sort, leading
from attestrum_engine.query.rows.table import Table
from attestrum_engine.query.scope import Find, Scope, last_find

STEP = 1 << 18


@dataclass(frozen=True)
class ScopeRows:
    selection: Selection
    read: str
    """What was searched or read for it, and what was not. Empty if it rests on labels alone."""


def scope_rows(
    audit: Audit,
    scope: Scope,
    order: Order | None,
    progress: Progress,
    so_far: Callable[[Selection], object],
) -> ScopeRows:
    """While text is searched, `so_far` gets one selection again and again, as rows join its end.

    Before a long sort, it gets the first rows.
    """
    find, table = last_find(scope), audit.table(scope)
    if find and not all(audit.content.is_prepared(table.side, name) for name in _terms(find)):
        _search(audit, scope, find, progress, so_far)
    # A step's filter takes longer than the sort of what it leaves, so it is not run twice.
    if order and not scope.steps and is_slow_to_sort(table, scope.where, order):
        so_far(leading(table, scope.where, order, progress))
    selection = audit.select(scope, order, progress)
    if find and find.in_text:
        return ScopeRows(selection, _searched(find, _coverage(audit, scope, find, progress)))
    names = [name for name in table.columns.of_content(scope.where.columns) if name != CONTENT]
    read = [_extent(audit.content.found(table.side, name).coverage, "read") for name in names]
    return ScopeRows(selection, " · ".join(dict.fromkeys([find.searched, *read] if find else read)))


def _terms(find: Find) -> list[str]:
    return [name for test in find.in_text for name in test.columns]


def _with(scope: Scope, find: Find, condition: Condition | None) -> Scope:
    """The scope with something else in the place of its search."""
    steps = [step for step in scope.steps if step != find]
    if condition:
        steps.append(replace(find, condition=condition))
    return replace(scope, steps=tuple(steps))


def _search(
    audit: Audit,
    scope: Scope,
    find: Find,
    progress: Progress,
    so_far: Callable[[Selection], object],
) -> None:
    """Another question about the scope may be the one that reads the store, so this only listens."""
    table = audit.table(scope)
    found = _FoundSoFar(table, so_far)
    listeners = {name: partial(found.add, test) for test in find.in_text for name in test.columns}
    with audit.content.listening(table.side, listeners):
        if find.in_labels:
            for rows in _rows(audit, _with(scope, find, find.in_labels), progress):
                found.rows.append(rows)
        so_far(found.selection)
        first_rows = audit.content.reader(table.side, progress).documents.first_rows
        found.begin(_rows(audit, _with(scope, find, None), progress), first_rows)
        table.prepare(listeners, progress)


class _FoundSoFar:
    """Takes documents from any thread. They wait until it is known which rows the scope has."""

    def __init__(self, table: Table, so_far: Callable[[Selection], object]) -> None:
        self.rows = Spool(np.int64)
        self.selection, self._so_far = Selection(table, self.rows), so_far
        self._is_unlisted = np.zeros(table.manifest.rows, bool)
        self._first_rows: Indices | None = None
        self._waiting: list[Indices] = []
        self._lock = Lock()

    def begin(self, allowed: Iterable[Indices], first_rows: Indices) -> None:
        for rows in allowed:
            self._is_unlisted[rows] = True
        for rows in self.rows.batches(STEP):
            self._is_unlisted[rows] = False
        self._first_rows = first_rows
        self._list(np.empty(0, np.int64))

    def add(self, test: Condition, documents: Indices, values: pa.Array) -> None:
        answers = pl.DataFrame(dict.fromkeys(test.columns, values)).select(test.expression)
        self._list(documents[answers.to_series().fill_null(False).to_numpy()])

    def _list(self, documents: Indices) -> None:
        with self._lock:
            self._waiting.append(documents)
            if self._first_rows is None:
                return
            documents, self._waiting = np.unique(np.concatenate(self._waiting)), []
            rows = _rows_of(documents, self._first_rows, len(self._is_unlisted))
            if len(rows := rows[self._is_unlisted[rows]]):
                self._is_unlisted[rows] = False
                self.rows.append(rows)
                self._so_far(self.selection)


def _rows(audit: Audit, scope: Scope, progress: Progress) -> Iterator[Indices]:
    selection = audit.select(scope, None, progress)
    return (selection.numbers(start, start + STEP) for start in range(0, len(selection), STEP))


def _rows_of(documents: Indices, first_rows: Indices, rows: int) -> Indices:
    starts, following = first_rows[documents], documents + 1
    stops = np.where(following < len(first_rows), first_rows.take(following, mode="clip"), rows)
    return ranges(starts, stops - starts)


def _coverage(audit: Audit, scope: Scope, find: Find, progress: Progress) -> Coverage:
    """Of the documents that the steps before the search leave."""
    side, others = audit.table(scope).side, scope.widened(scope.steps.index(find))
    found = audit.content.found(side, _terms(find)[0], progress)
    if not others.conditions:
        return found.coverage
    documents = audit.content.reader(side, progress).documents
    among: Mask = np.zeros(len(documents), bool)
    for some in _rows(audit, others, progress):
        among[documents.of_rows(some)] = True
    return documents.coverage(np.where(among, found.states, np.uint8(Unread.NOT_ASKED)))


def _searched(find: Find, coverage: Coverage) -> str:
    if coverage.unread and not coverage.read.documents:
        only = f"only {find.searched} searched" if find.searched else "nothing could be searched"
        return f"{only} · {_unread(coverage)}"
    return _extent(coverage, "searched")


def _extent(coverage: Coverage, done: str) -> str:
    read, total = byte_size(coverage.read.bytes), byte_size(coverage.total.bytes)
    if not coverage.unread:
        return f"all {read} {done}"
    amount = read if read == total else f"{read} of {total}"
    return f"{amount} {done} · {_unread(coverage)}"


def _unread(coverage: Coverage) -> str:
    reasons = (f"{one.documents:,} {why.reason}" for why, one in coverage.unread.items())
    return f"unread: {', '.join(reasons)}"
