"""Any number of analyses in one pass over a version. Only what the index lacks is read."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from attestrum_engine.base.index import NO_INDEX, Index
from attestrum_engine.base.index_entry import Missed
from attestrum_engine.base.progress import Progress
from attestrum_engine.content.analysis import Analysis, Found, Reduce, Sifted
from attestrum_engine.content.coverage import READ, Unread
from attestrum_engine.content.documents import States
from attestrum_engine.content.parts import TextPart
from attestrum_engine.content.reader import Reader
from attestrum_engine.content.search.pair_index import PairIndex
from attestrum_engine.content.texts import Texts
from attestrum_engine.manifest.arrays import release_unused_memory
from attestrum_engine.manifest.ids import Indices, Mask

SIFTED_BYTES = 1 << 21
"""How much sifted text is gathered for one call of a map."""

_KEY = np.dtype([("id", np.uint8, 32), ("reading", np.uint8)])
"""All that a document's text depends on."""

OnRows = Callable[[Analysis, Indices, pa.RecordBatch], None]
"""Takes an analysis's rows for some documents, while the pass still runs."""


def analysed(
    reader: Reader, analyses: Sequence[Analysis], progress: Progress, on_rows: OnRows | None = None
) -> list[Found]:
    """What each analysis finds in the whole version, from the index where that has it."""
    index = reader.version_index()
    found: dict[str, Found] = {}
    for analysis in analyses:
        with suppress(Missed):
            found[analysis.key] = Found.load(index.read(analysis.key))
    lacking = [analysis for analysis in analyses if analysis.key not in found]
    if lacking:
        fresh = run(reader, lacking, reader.documents.states(), progress, on_rows)
        for analysis, result in zip(lacking, fresh, strict=True):
            found[analysis.key] = result
            index.write(analysis.key, result.dump())
    return [found[analysis.key] for analysis in analyses]


def run(
    reader: Reader,
    analyses: Sequence[Analysis],
    states: States,
    progress: Progress,
    on_rows: OnRows | None = None,
) -> list[Found]:
    """What each analysis finds in the documents that `states` has as `READ`."""
    found = []
    for reduce, own_states in reduced(reader, analyses, states, progress, on_rows):
        details = reduce.finish(own_states, progress)
        coverage = reader.documents.coverage(own_states)
        found.append(Found(reduce.columns, own_states, coverage, details, reduce.lists))
    return found


def reduced(
    reader: Reader,
    analyses: Sequence[Analysis],
    states: States,
    progress: Progress,
    on_rows: OnRows | None = None,
) -> Iterator[tuple[Reduce, States]]:
    """Each analysis's reduce once it has all rows, and which documents those are of."""
    for analysis in analyses:
        analysis.prepare(progress)
    reduces = [analysis.reduce(reader) for analysis in analyses]
    return zip(reduces, feed(reader, analyses, reduces, states, progress, on_rows), strict=True)


def feed(
    reader: Reader,
    analyses: Sequence[Analysis],
    reduces: Sequence[Reduce],
    states: States,
    progress: Progress,
    on_rows: OnRows | None = None,
) -> Iterator[States]:
    """Give each analysis's rows to its reduce, and then say which documents they were of."""
    too_long: list[list[Indices]] = [[] for _ in analyses]
    with closing(reader.map(partial(_map_part, analyses, reader.index), states, progress)) as parts:
        for part in parts:
            for mapped, reduce, left_out in zip(part, reduces, too_long, strict=True):
                reduce.add(mapped.numbers, mapped.rows)
                left_out.append(mapped.too_long)
            if on_rows:
                for analysis, mapped in zip(analyses, part, strict=True):
                    on_rows(analysis, mapped.numbers, mapped.rows)
            del part, mapped  # The last rows may be large, and the reduces need the room.
    release_unused_memory()
    for left_out in too_long:
        own_states = states.copy()
        for numbers in left_out:
            own_states[numbers] = Unread.TOO_LONG
        yield own_states


class _Mapped(NamedTuple):
    numbers: Indices
    rows: pa.RecordBatch
    too_long: Indices


class _PartRows:
    """One analysis's rows for a part: those that the index has for its pack, and new ones."""

    def __init__(self, analysis: Analysis, part: TextPart, index: Index) -> None:
        self.analysis, self._part = analysis, part
        self._index = index if analysis.is_kept else NO_INDEX
        keys = np.empty(len(part.numbers), _KEY)
        keys["id"], keys["reading"] = part.part.copies["id"], part.readings
        self._keys = keys.view(f"S{_KEY.itemsize}")
        self._held_keys, self._batches = self._keys[:0], [_no_rows(analysis.schema)]
        self._places = np.full(len(keys), -1)
        """Where each document's row is among the batches."""
        self.too_long = np.zeros(len(keys), bool)
        self.is_blank = np.zeros(len(keys), bool)
        self._sifted: list[Sifted] = []
        """Texts that wait until there are enough of them for one call of the map."""
        with suppress(Missed):
            self._load(*self._index.read(analysis.key))
        self.lacking: Mask = self._places < 0

    def _load(self, keys: bytes, rows: bytes) -> None:
        self._held_keys = np.frombuffer(keys, self._keys.dtype)
        self._batches = [pa.ipc.read_record_batch(pa.py_buffer(rows), self.analysis.schema)]
        _, own, held = np.intersect1d(self._keys, self._held_keys, True, return_indices=True)
        self._places[own] = held

    def map(self, rows: Indices, texts: Texts) -> None:
        if (sifted := self.analysis.sift(texts)) is None:
            self.add(rows, self.analysis.map(texts))
            return
        self.is_blank[np.delete(rows, sifted.rows)] = True
        if len(sifted.rows):
            self._sifted.append(Sifted(rows[sifted.rows], sifted.texts))
            if sum(one.texts.nbytes for one in self._sifted) >= SIFTED_BYTES:
                self._map_sifted()

    def _map_sifted(self) -> None:
        rows, texts = zip(*self._sifted, strict=True)
        self._sifted.clear()
        self.add(np.concatenate(rows), self.analysis.map(Texts(pa.concat_arrays(texts))))

    def finish(self) -> None:
        if self._sifted:
            self._map_sifted()
        if len(rows := np.flatnonzero(self.is_blank)):
            self.add(rows, self.analysis.blank().take(np.zeros_like(rows)))

    def add(self, rows: Indices, batch: pa.RecordBatch) -> None:
        self._places[rows] = np.arange(len(rows)) + len(self._held_keys)
        self._held_keys = np.concatenate([self._held_keys, self._keys[rows]])
        self._batches.append(batch.cast(self.analysis.schema))

    def forget(self, rows: Mask) -> None:
        self._places[rows] = -1

    def result(self) -> _Mapped:
        """The part's rows. It saves new ones in the index, beside those of other versions' documents."""
        # A row may be large, so it is copied only where it has to be.
        has_new, filled = len(self._batches) > 1, list(filter(len, self._batches))
        rows = filled[0] if len(filled) == 1 else pa.concat_batches(self._batches)
        self._batches.clear()
        filled.clear()
        if has_new and self._index is not NO_INDEX:
            self._index.write(self.analysis.key, [self._held_keys.tobytes(), rows.serialize()])
        numbers, is_known = self._part.numbers, self._places >= 0
        if not np.array_equal(self._places[is_known], np.arange(len(rows))):
            rows = rows.take(self._places[is_known])
        return _Mapped(numbers[is_known], rows, numbers[self.too_long])


def _no_rows(schema: pa.Schema) -> pa.RecordBatch:
    return pa.RecordBatch.from_pylist([], schema)


def _map_part(analyses: Sequence[Analysis], index: Index, part: TextPart) -> list[_Mapped]:
    """On a worker: each analysis's rows for one part. It reads only what the index lacks."""
    index = pack_index(index, part)
    kept = [_PartRows(analysis, part, index) for analysis in analyses]
    pairs = _skip_by_pairs(kept, part, index)
    with closing(part.texts(np.any([one.lacking for one in kept], axis=0))) as batches:
        for rows, texts in batches:
            if pairs and isinstance(texts, Texts):
                pairs.add(rows, texts)
            for one in kept:
                lacking = one.lacking[rows]
                if not lacking.any():
                    continue
                if isinstance(texts, Texts):
                    own = texts if lacking.all() else Texts(texts.array.filter(lacking))
                    one.map(rows[lacking], own)
                elif (row := one.analysis.map_long(texts)) is not None:
                    one.add(rows, row)
                else:
                    one.too_long[rows] = True
    if pairs:
        pairs.save()
    for one in kept:
        one.finish()
        # What one analysis found damaged, another must not answer from the index.
        one.forget(part.part.damaged | (part.states != READ))
    return [one.result() for one in kept]


def _skip_by_pairs(kept: Sequence[_PartRows], part: TextPart, index: Index) -> PairIndex | None:
    """Answer for the documents that the index of phrases rules out. None if no phrase is sought."""
    phrases = [(one, words) for one in kept if (words := one.analysis.required_words) is not None]
    if not (phrases and index.most_bytes):
        return None
    pairs = PairIndex(part, index)
    for one, words in phrases:
        one.is_blank = one.lacking & pairs.ruled_out(words)
        one.lacking &= ~one.is_blank
    return pairs


def pack_index(index: Index, part: TextPart) -> Index:
    """The part of the index that is about this part's span of its pack, as that file now is."""
    origin = part.part.origin()
    return NO_INDEX if origin is None else index.about_files([origin[0]]).within(origin[1])
