"""What the analyses of terms share: one column, whose name says nothing of what was looked for."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import pyarrow as pa

from attestrum_engine.base.progress import Progress
from attestrum_engine.content.analysis import Reduce
from attestrum_engine.content.coverage import READ
from attestrum_engine.content.documents import STEP, States, numbers_where

ANSWER = "answer"
BOOLEAN_ANSWER = pa.schema([(ANSWER, pa.bool_())])


class Hit(NamedTuple):
    """Where a match lies in a text, or in the part of a long one that is around it. It counts bytes."""

    text: bytes | memoryview
    start: int
    end: int


class Undecided(Exception):
    """A text that comes in pieces can't be given an exact answer."""


class Answers(Reduce):
    """The reduce of a term, which may have an answer for unread documents too."""

    def __init__(self, schema: pa.Schema, documents: int, of_null: object) -> None:
        """`of_null` is the answer for an unread document, such as true for `content IS NULL`."""
        super().__init__(schema, documents)
        self._of_null = pa.scalar(of_null, schema.field(ANSWER).type)

    def finish(self, states: States, progress: Progress) -> Mapping[str, Any]:
        if self._of_null.is_valid:
            for unread in numbers_where(states != READ, STEP):
                self.columns[ANSWER].put(unread, pa.repeat(self._of_null, len(unread)))
        return {}
