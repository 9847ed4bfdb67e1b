"""Whether a store holds every included document, with the id, sha256 and size that its row gives."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack

import numpy as np

from attestrum_engine.base.errors import writing
from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.base.text import counted
from attestrum_engine.manifest import ids
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.store.bulk import Batch, batches
from attestrum_engine.store.checking import sound_in
from attestrum_engine.store.reading import MENDING, Store
from attestrum_engine.store.segment import Entries, Segment
from attestrum_engine.store.tables import ID, rows_in
from attestrum_engine.verifying.checks import NAMED, Check, Named

# What is known of a document. From _SOUND on, the store has its bytes.
_MISSING, _DAMAGED, _SOUND, _WRONG_SHA256, _WRONG_SIZE = range(5)
_FAULTS = {
    _MISSING: "missing",
    _DAMAGED: "damaged",
    _WRONG_SHA256: "with another sha256 than the manifest says",
    _WRONG_SIZE: "with another size than the manifest says",
}


def check_store(manifest: Manifest, store: Store, progress: Progress) -> Check:
    documents = _Documents(manifest, progress)
    cut_indexes = []
    for folder in store.segments():
        segment = Segment(folder)
        if not segment.is_whole:
            cut_indexes.append(folder.name)
        for batch in batches(folder, documents.needed_from(segment)):
            documents.check(batch)
    if store.has_loose_copies():
        for position in np.flatnonzero(documents.states < _SOUND):
            if copy := store.loose_copy(documents.ids[position].tobytes().hex()):
                documents.states[position] = _DAMAGED
                documents.check(Batch(np.array([position]), [copy]))

    faults = [str(named) for named in documents.faults() if named.count]
    if cut_indexes and (documents.states == _MISSING).any():
        faults.append(f"the index is damaged in segment {', '.join(cut_indexes[:NAMED])}")
    fault = "; ".join(faults)
    if (documents.states < _SOUND).any():
        fault += f". {MENDING}"
    count = counted(len(documents.ids), "included document")
    return Check.of(
        manifest.location, "store", fault, f"{count}, each with the right bytes, sha256 and size"
    )


class _Documents:
    """A manifest's included documents, kept in temporary files, and the state of each.

    Each is as its first included row gives it. The check of copies holds the others to that.
    """

    def __init__(self, manifest: Manifest, progress: Progress) -> None:
        with ExitStack() as stack, writing(tempfile.gettempdir()):
            files = [stack.enter_context(tempfile.TemporaryFile()) for _ in range(3)]
            for columns in _included(manifest, progress):
                for file, values in zip(files, columns, strict=True):
                    file.write(values)
            self.ids, self._sha256s = rows_in(files[0], ID), rows_in(files[1], ID)
            self._sizes = rows_in(files[2], np.uint64)
        self.states = np.full(len(self.ids), _MISSING, np.uint8)
        self._progress, self._done = progress, 0

    def needed_from(self, segment: Segment) -> Iterator[tuple[ids.Indices, Entries]]:
        self._report()
        for positions, entries in segment.matches(self.ids):
            needed = self.states[positions] < _SOUND
            self.states[positions[needed]] = _DAMAGED  # Until it has been read.
            yield positions[needed], entries[needed]

    def check(self, batch: Batch) -> None:
        positions, sha256s, sizes = sound_in(batch, self.ids)
        self.states[positions] = _SOUND
        self.states[positions[sizes != self._sizes[positions]]] = _WRONG_SIZE
        self.states[positions[(sha256s != self._sha256s[positions]).any(axis=1)]] = _WRONG_SHA256
        self._done += len(positions)
        self._report()

    def _report(self) -> None:
        self._progress(Status("Reading the store", self._done, len(self.ids)))

    def faults(self) -> Iterator[Named]:
        for state, fault in _FAULTS.items():
            positions = np.flatnonzero(self.states == state)
            names = [one.tobytes().hex() for one in self.ids[positions[:NAMED]]]
            yield Named(fault, len(positions), names)


def _included(manifest: Manifest, progress: Progress) -> Iterator[list[bytes]]:
    """The ids, SHA-256s and sizes of the distinct included documents."""
    last, done = ids.from_bytes(b""), 0
    for batch, _ in manifest.batches(["included", "sha256", "size_bytes"]):
        rows = batch.filter(batch["included"])
        if rows.num_rows:
            found = ids.from_arrow(rows["document_id"])
            firsts, last = ids.steps(found, last) > 0, found[-1:].copy()
            columns = found, ids.from_arrow(rows["sha256"]), rows["size_bytes"].to_numpy()
            yield [values.compress(firsts, axis=0).tobytes() for values in columns]
        done += batch.num_rows
        progress(Status("Searching the store", done, manifest.rows))
