"""One row for each document, though its copies may span chunks."""

import polars as pl


class FirstCopies:
    """Takes chunk after chunk, in the manifest's order, each with the column `document`."""

    def __init__(self) -> None:
        self._last_document = -1

    def among(self, rows: pl.DataFrame) -> pl.DataFrame:
        if rows.is_empty():
            return rows
        documents = rows["document"]
        is_first = documents != documents.shift(fill_value=self._last_document)
        self._last_document = documents[-1]
        return rows.filter(is_first)
