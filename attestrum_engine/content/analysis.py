"""What every analysis is: a versioned map over batches of texts, and a reduce that gives columns.

To add one, subclass `Analysis` as `stated_license.py` does, give it a branch in `catalog.py`, and
declare its columns in `filters/columns/content.py`.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, ClassVar, NamedTuple, Self

import msgspec
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from attestrum_engine.base.progress import Progress
from attestrum_engine.base.spool import Spool
from attestrum_engine.content.coverage import Coverage
from attestrum_engine.content.documents import States
from attestrum_engine.content.parts import Pieces
from attestrum_engine.content.reader import Reader
from attestrum_engine.content.texts import Texts
from attestrum_engine.content.values import Values, dump_array, load_array
from attestrum_engine.manifest.ids import Indices


@dataclass(frozen=True, eq=False)
class Found:
    """What one analysis found in one version."""

    columns: Mapping[str, Values]
    states: States
    coverage: Coverage
    details: Mapping[str, Any] = field(default_factory=dict)
    """Figures for the whole version, as plain values that MessagePack can hold."""
    lists: Mapping[str, Spool] = field(default_factory=dict)
    """Details that may be too long for memory, as 64-bit integers."""

    def dump(self) -> Iterator[bytes]:
        yield msgspec.msgpack.encode(self.coverage)
        yield msgspec.msgpack.encode([list(self.columns), len(self.states), self.details])
        yield from dump_array(self.states)
        for values in self.columns.values():
            yield from values.dump()
        yield msgspec.msgpack.encode({name: len(one) for name, one in self.lists.items()})
        for one in self.lists.values():
            yield from one.dump()

    @classmethod
    def load(cls, pieces: Iterator[bytes]) -> Self:
        coverage = msgspec.msgpack.decode(next(pieces), type=Coverage)
        names, length, details = msgspec.msgpack.decode(next(pieces))
        states = np.empty(length, np.uint8)
        load_array(states, pieces)
        columns = {name: Values.load(pieces) for name in names}
        lists = {}
        for name, length in msgspec.msgpack.decode(next(pieces)).items():
            lists[name] = Spool(np.int64)
            while len(lists[name]) < length:
                lists[name].append(np.frombuffer(next(pieces), np.int64))
        return cls(columns, states, coverage, details, lists)


class Sifted(NamedTuple):
    """Those of some texts that need the map. Each may be cut down, if its row stays the same."""

    rows: Indices
    texts: pa.StringArray


class Reduce:
    """Gathers the map's rows, which come in any order. This one makes a column of each field."""

    lists: Mapping[str, Spool] = MappingProxyType({})

    def __init__(self, schema: pa.Schema, documents: int) -> None:
        self.columns = {one.name: Values(documents, one.type) for one in schema}

    def add(self, numbers: Indices, rows: pa.RecordBatch) -> None:
        for name, values in self.columns.items():
            values.put(numbers, rows[name])

    def finish(self, states: States, progress: Progress) -> Mapping[str, Any]:
        """Complete `columns`, and return the details. It may mark more documents as unread."""
        return {}


class Analysis:
    """The base of every analysis. A subclass sets `name`, `version` and `schema`, and has a `map`.

    It is sent to workers, so it must be small and picklable. Any thread may call its map.

    A row must depend on its own text alone: the index keeps it for every version that has the text.
    """

    name: ClassVar[str]
    version: ClassVar[int]
    """Raise it whenever some text would get another answer."""
    schema: pa.Schema
    """The fields of the map's rows. By default, each becomes the column of its name."""
    is_kept: ClassVar[bool] = True
    """Whether the index keeps the map's rows for each pack."""
    required_words: NDArray[np.uint64] | None = None
    """If a text without this run of words gets the `blank` row, it need not be read."""

    @property
    def parameters(self) -> Mapping[str, Any]:
        """All that the answer depends on, besides the version. Findings state them."""
        return {}

    @property
    def key(self) -> str:
        return ascii((self.name, self.version, dict(self.parameters)))

    def prepare(self, progress: Progress) -> None:
        """Work that comes before a pass, and that an answer from the index does without."""

    def sift(self, texts: Texts) -> Sifted | None:
        """A quick test ahead of a map whose every call costs time. None maps all as they are."""
        return None

    def blank(self) -> pa.RecordBatch:
        """The row of a text that `sift` or `required_words` rules out."""
        return self.map(Texts.of([""]))

    def map(self, texts: Texts) -> pa.RecordBatch:
        """A row for each text."""
        raise NotImplementedError

    def map_long(self, pieces: Pieces) -> pa.RecordBatch | None:
        """The row of a text that is too long to hold. None leaves it unread."""
        return None

    def reduce(self, reader: Reader) -> Reduce:
        return Reduce(self.schema, len(reader.documents))
