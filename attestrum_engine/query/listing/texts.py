"""The column `content` of a list."""

from collections.abc import Iterator

import polars as pl

from attestrum_engine.base.progress import Progress
from attestrum_engine.filters.terms import CONTENT
from attestrum_engine.manifest.ids import Indices
from attestrum_engine.query.rows.selection import Selection


def with_texts(
    frames: Iterator[pl.DataFrame], selection: Selection, progress: Progress
) -> Iterator[pl.DataFrame]:
    """The selection's frames, cut so that each holds a bounded amount of text."""
    from attestrum_engine.content.search.fetching import Fetcher  # Lists of labels need none of it.

    table = selection.table
    reader = table.content.reader(table.side, progress)

    def documents(start: int, stop: int) -> Indices:
        return reader.documents.of_rows(selection.numbers(start, stop))

    fetcher = Fetcher(reader, progress)
    pieces, texts = fetcher.texts(documents, len(selection)), pl.Series(CONTENT, [], pl.String)
    for frame in frames:
        while True:
            if len(frame) and not len(texts):
                texts = pl.Series(CONTENT, next(pieces))
            count = min(len(frame), len(texts))
            yield frame[:count].with_columns(texts[:count])
            frame, texts = frame[count:], texts[count:]
            if not len(frame):
                break
    table.content.note_coverage(table.side, CONTENT, fetcher.coverage)
