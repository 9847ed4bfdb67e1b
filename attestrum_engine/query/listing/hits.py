"""The rows whose documents have a phrase or a pattern, each with a snippet."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
import pyarrow as pa

from attestrum_engine.base.errors import InputError
from attestrum_engine.base.messages import Message
from attestrum_engine.base.progress import Progress, unwatched
from attestrum_engine.base.spool import Spool
from attestrum_engine.base.text import counted
from attestrum_engine.content.coverage import Coverage, Unread
from attestrum_engine.filters.columns.column import Columns
from attestrum_engine.filters.condition import EVERYTHING, Condition
from attestrum_engine.filters.terms import (
    SHARED_WORDS,
    SNIPPET,
    has_phrase,
    matches_regex,
    pattern_of,
    phrase_of,
)
from attestrum_engine.manifest.ids import Indices
from attestrum_engine.query.listing.frames import (
    frames_of,
    listed_columns,
    require_listable,
)
from attestrum_engine.query.listing.masking import masked_as_needed
from attestrum_engine.query.rows.selection import Selection, select
from attestrum_engine.query.rows.table import Table
from attestrum_engine.query.scope import Scope
from attestrum_engine.store.reading import ADVICE

if TYPE_CHECKING:
    from attestrum_engine.content.documents import DocumentList
    from attestrum_engine.content.search.searching import Matcher
    from attestrum_engine.content.search.spooled import SpooledTexts

STEP = 1 << 18

OnHits = Callable[[Indices, list[str]], None]
"""Takes some documents as they are found: a row of each, and its snippet."""


class Sought:
    """A phrase or a regular expression. Making one checks it."""

    def __init__(
        self, phrase: str, *, regex: bool = False, any_case: bool = False, called: str = ""
    ) -> None:
        from attestrum_engine.content.search.searching import matcher_for  # Slow to load.

        self.matcher: Matcher = matcher_for(phrase, regex=regex, any_case=any_case)
        self.condition = matches_regex(phrase, any_case=any_case) if regex else has_phrase(phrase)
        """The filter that finds the same rows."""
        self.phrase = called or phrase
        self.reach = 2000 + 4 * len(phrase)
        """How far around a part of a long text its hits are looked for, in characters."""

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Where each hit starts and ends, in characters. They are in order, and none overlap."""
        return self.matcher.spans(text)


class SoughtInPart(Sought):
    """Its hits are the runs of words that a text shares with the phrase."""

    def __init__(self, phrase: str) -> None:
        from attestrum_engine.content.search.phrase_parts import PhraseParts

        super().__init__(phrase)
        self._parts = PhraseParts(phrase)

    def spans(self, text: str) -> list[tuple[int, int]]:
        return self._parts.spans(text)


def sought_in(scope: Scope) -> Sought | None:
    """What the scope's last search of content looks for, if that can be marked in a text."""
    for step in reversed(scope.steps):
        for term in sorted(step.condition.columns):
            if (phrase := phrase_of(term)) is not None:
                return Sought(phrase)
            if (phrase := phrase_of(term, SHARED_WORDS)) is not None:
                return SoughtInPart(phrase)
            if pattern := pattern_of(term):
                return Sought(
                    pattern.regex, regex=True, any_case=pattern.any_case, called=pattern.written
                )
    return None


@dataclass(frozen=True)
class Hits:
    selection: Selection
    """In the manifest's order."""
    documents: int
    """How many distinct ones have a hit."""
    coverage: Coverage
    """Of the documents that the filter left."""
    _columns: Sequence[str]
    _snippets: "SpooledTexts"
    filter_notes: Sequence[str] = ()
    """What could not be read, or was left out, of the lists that the filter names."""

    def __len__(self) -> int:
        return len(self.selection)

    @property
    def summary(self) -> str:
        """What was found, and in how much."""
        if not self.coverage.total.documents:
            return "there are no rows to search"
        found = f"found in {counted(self.documents, 'document')}" if self.documents else "not found"
        return f"{found}; {self.coverage.summary}"

    def snippets(self, rows: Indices) -> pl.Series:
        table = self.selection.table
        documents = table.content.reader(table.side, unwatched).documents
        return pl.Series(SNIPPET, self._snippets.take(documents.of_rows(rows)))

    def frames(
        self, progress: Progress = unwatched, *, columns: Sequence[str] | None = None
    ) -> Iterator[pl.DataFrame]:
        """A piece at a time. The snippet comes last, unless `columns` names it."""
        table = self.selection.table
        names = hit_columns(
            table.columns, self._columns if columns is None else columns, EVERYTHING
        )
        others = [name for name in names if name != SNIPPET]
        require_listable(table, others, progress)
        table.prepare(others, progress)
        frames = (
            frame.with_columns(self.snippets(frame["row"].to_numpy())).select(names)
            for frame in frames_of(self.selection, [*others, "row"], progress)
        )
        return masked_as_needed(frames, table.content.manifests)

    def rows(
        self, progress: Progress = unwatched, *, columns: Sequence[str] | None = None
    ) -> pl.DataFrame:
        return pl.concat(self.frames(progress, columns=columns))


def hit_columns(columns: Columns, asked: Sequence[str] | None, where: Condition) -> list[str]:
    return listed_columns(columns, asked, where, also=[SNIPPET])


def find_hits(
    table: Table,
    where: Condition,
    sought: Sought,
    progress: Progress,
    *,
    columns: Sequence[str] | None = None,
    unmasked: bool = False,
    on_hits: OnHits | None = None,
) -> Hits:
    """Only the documents that `where` leaves are read."""
    from attestrum_engine.content.running import feed
    from attestrum_engine.content.search.searching import Search, Snippets
    from attestrum_engine.content.values import Values

    names = hit_columns(table.columns, columns, where)
    candidates = select(table, where, None, progress)
    reader = table.content.reader(table.side, progress)
    documents = reader.documents
    among, a_row = None, None
    if candidates.rows is not None:
        among = np.zeros(len(documents), bool)
        a_row = Values(len(documents), pa.int64()) if on_hits else None
        for rows, numbers in _with_documents(candidates, documents):
            among[numbers] = True
            if a_row:
                a_row.put(numbers, pa.array(rows))

    def report(numbers: Indices, snippets: pa.Array) -> None:
        assert on_hits
        rows = a_row.take(numbers).to_numpy() if a_row else documents.first_rows.take(numbers)
        on_hits(rows, snippets.to_pylist())

    found = Snippets(len(documents), report if on_hits else None)
    search = Search(sought.matcher, unmasked=unmasked)
    (states,) = feed(reader, [search], [found], documents.states(among), progress)
    coverage = documents.coverage(states)
    if (
        coverage.unread and not coverage.read.documents
    ):  # That is no answer, and must not pass for one.
        advice = ADVICE if Unread.NOT_STORED in coverage.unread else ""
        raise InputError(
            Message(f"Nothing could be searched: {coverage.summary}.", advice and " ", advice)
        )
    kept = Spool(np.int64)
    for rows, numbers in _with_documents(candidates, documents):
        kept.append(rows[found.has_hit[numbers]])
    with_hit = int(found.has_hit.sum())
    return Hits(Selection(table, kept), with_hit, coverage, names, found.texts, where.notes)


def _with_documents(
    selection: Selection, documents: "DocumentList"
) -> Iterator[tuple[Indices, Indices]]:
    for start in range(0, len(selection), STEP):
        rows = selection.numbers(start, start + STEP)
        yield rows, documents.of_rows(rows)
