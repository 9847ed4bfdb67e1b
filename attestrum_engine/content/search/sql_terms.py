"""Any term of a filter, worked out by the expression that the filter language makes of it."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import polars as pl
import pyarrow as pa

from attestrum_engine.base.errors import UsageError, cause
from attestrum_engine.content.analysis import Analysis, Reduce
from attestrum_engine.content.parts import Pieces
from attestrum_engine.content.reader import Reader
from attestrum_engine.content.search.answers import ANSWER, Answers, Undecided
from attestrum_engine.content.search.long_terms import long_answer
from attestrum_engine.content.texts import Texts
from attestrum_engine.filters.sql.compiling import compiled_term
from attestrum_engine.filters.sql.parsing import term_tree
from attestrum_engine.filters.sql.values import Kind, Value
from attestrum_engine.filters.terms import CONTENT, shown

_CAUSE_CHARACTERS = 200


class SqlTerm(Analysis):
    name, version = "term", 1

    def __init__(self, term: str) -> None:
        self.term = term
        is_truth = _compiled(term).kind == Kind.BOOLEAN
        self.schema = pa.schema([(ANSWER, pa.bool_() if is_truth else pa.int64())])

    @property
    def parameters(self) -> Mapping[str, Any]:
        return {"sql": self.term[1:-1]}

    def map(self, texts: Texts) -> pa.RecordBatch:
        return pa.record_batch([self._answers(texts.series).to_arrow()], schema=self.schema)

    def map_long(self, pieces: Pieces) -> pa.RecordBatch | None:
        try:
            answer = long_answer(term_tree(self.term), pieces, self._answer)
        except Undecided:
            return None
        return pa.record_batch([[answer]], schema=self.schema)

    def reduce(self, reader: Reader) -> Reduce:
        return Answers(self.schema, len(reader.documents), self._answer(None))

    def _answer(self, text: str | None) -> object:
        return self._answers(pl.Series(CONTENT, [text], pl.String)).item()

    def _answers(self, texts: pl.Series) -> pl.Series:
        try:
            return texts.to_frame().with_columns(answer=_compiled(self.term).expr)["answer"]
        except pl.exceptions.PolarsError as error:
            fault = cause(error)[:_CAUSE_CHARACTERS]
            raise UsageError(
                f"{shown(self.term)} can't be applied to every text: {fault}. "
                "Only an earlier test on content can guard it."
            ) from None


@lru_cache(1024)
def _compiled(term: str) -> Value:
    """A term's value. Each worker compiles its own, since it may hold functions that can't be sent."""
    return compiled_term(term_tree(term))
