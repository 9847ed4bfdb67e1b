"""contents: many documents' bytes, as Arrow batches in the order that the store holds them."""

from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Executor
from contextlib import closing
from pathlib import Path
from typing import Literal, TypeVar

import pyarrow as pa

from attestrum_engine.base.errors import UsageError, VerificationError
from attestrum_engine.base.executors import thread_pool_for
from attestrum_engine.base.files import PathLike
from attestrum_engine.base.names import MANIFEST_FILE
from attestrum_engine.base.progress import Progress, unwatched
from attestrum_engine.base.text import counted
from attestrum_engine.manifest.ids import Ids, to_arrow
from attestrum_engine.manifest.opening import open_manifest
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.store import wanted
from attestrum_engine.store.bulk import CheckedDocuments, Part
from attestrum_engine.store.reading import (
    ADVICE,
    MENDING,
    NO_STORE,
    NotStored,
    Purged,
    Store,
    stores_for,
)
from attestrum_engine.store.sweep import DAMAGED, MISSING, PURGED, Sweep
from attestrum_engine.store.tables import release

T = TypeVar("T")
Reason = Literal["missing", "damaged", "purged"]
Unread = Callable[[pa.Array, Reason], object]
_REASONS: dict[int, Reason] = {MISSING: "missing", DAMAGED: "damaged", PURGED: "purged"}


def contents(
    manifest: Manifest | PathLike | None = None,
    store: PathLike | None = None,
    *,
    ids: Iterable[str | bytes] | None = None,
    progress: Progress = unwatched,
) -> "Contents":
    """A manifest's included documents, or those with these `ids` in the stores that it can reach."""
    opened = None if manifest is None else open_manifest(manifest, progress)
    stores = stores_for(opened.path if opened else Path(MANIFEST_FILE), store)
    if ids is not None:
        return Contents(stores, wanted.given(ids), progress)
    if opened is None:
        raise UsageError("contents needs a manifest, or ids.")
    return Contents(stores, wanted.included(opened, ["document_id"], progress)[0], progress)


class Contents:
    """Many documents' bytes.

    Each distinct document is read once, and is given out only if it matches its id.

    Those that could not be read are an error once all others have been, unless `unread` takes them.
    """

    def __init__(self, stores: Sequence[Store], sorted_ids: Ids, progress: Progress) -> None:
        self._stores, self._ids, self._progress = stores, sorted_ids, progress

    def __len__(self) -> int:
        return len(self._ids)

    def batches(
        self,
        executor: Executor | None = None,
        *,
        workers: int | None = None,
        unread: Unread | None = None,
    ) -> Generator[pa.RecordBatch, None, None]:
        """`document_id`, `content`, `size_bytes` and `offset`. A large document comes in pieces."""
        with closing(self.map(_sound, executor, workers=workers, unread=unread)) as parts:
            for part in parts:
                for sound in part:
                    yield from sound.batches()

    def map(
        self,
        function: Callable[[Part], T],
        executor: Executor | None = None,
        *,
        workers: int | None = None,
        unread: Unread | None = None,
    ) -> Generator[T, None, None]:
        """Call `function` with each part, on `executor` or on threads, and give results in order."""
        sweep = Sweep(self._stores, self._ids, self._progress)
        with thread_pool_for(workers, executor) as pool:
            yield from sweep.map(function, pool)
        if unread is None:
            self._require_all_read(sweep)
            return
        for state, reason in _REASONS.items():
            for positions in sweep.positions(state):
                unread(to_arrow(self._ids[positions]), reason)
                release(self._ids)

    def _require_all_read(self, sweep: Sweep) -> None:
        faults = []
        for state, reason in _REASONS.items():
            if sweep.counts[state]:
                first = self._ids[next(sweep.positions(state))[0]].tobytes().hex()
                faults.append(
                    f"{counted(sweep.counts[state], 'document')} {reason}, such as {first}"
                )
        if not faults:
            return
        if not self._stores:
            raise NotStored(NO_STORE)
        message = f"{', '.join(str(store.folder) for store in self._stores)}: {'; '.join(faults)}."
        if sweep.counts[DAMAGED]:
            raise VerificationError(f"{message} {MENDING}.")
        if not sweep.counts[MISSING]:
            raise Purged(message)
        raise NotStored(f"{message} ", ADVICE)


def _sound(part: Part) -> list[CheckedDocuments]:
    return list(part.sound())
