"""One version's texts, read from its stores on any executor."""

from collections.abc import Callable, Generator
from contextlib import closing
from functools import partial
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from attestrum_engine.base.executors import thread_pool_for
from attestrum_engine.base.index import NO_INDEX, Index
from attestrum_engine.base.progress import Progress
from attestrum_engine.base.threads import usable_cores
from attestrum_engine.content.coverage import READ, Unread
from attestrum_engine.content.documents import DocumentList, States
from attestrum_engine.content.parts import TextPart
from attestrum_engine.content.settings import USUAL_SETTINGS, ContentSettings
from attestrum_engine.manifest.ids import Indices
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.store import sweep
from attestrum_engine.store.bulk import Part
from attestrum_engine.store.reading import stores_for

T = TypeVar("T")
_REASONS = {
    sweep.MISSING: Unread.NOT_STORED,
    sweep.DAMAGED: Unread.DAMAGED,
    sweep.PURGED: Unread.PURGED,
}


class Reader:
    """One version's documents and its stores. Making one reads the manifest's ids and some labels."""

    def __init__(
        self,
        manifest: Manifest,
        progress: Progress,
        settings: ContentSettings = USUAL_SETTINGS,
        index: Index = NO_INDEX,
        documents: DocumentList | None = None,
    ) -> None:
        """Other `documents` than the manifest's may be given, to be read from its stores."""
        self.manifest, self.settings, self.index = manifest, settings, index
        self.stores = stores_for(manifest.path, settings.store)
        self.documents = DocumentList.of(manifest, progress) if documents is None else documents

    def version_index(self) -> Index:
        """The part of the index that is about this manifest, and the stores as they now are."""
        identities = [store.identities() for store in self.stores]
        if any(one is None for one in identities):
            return NO_INDEX
        files = [one for of_store in identities for one in of_store or ()]
        return self.index.about(self.manifest).about_files(files)

    def map(
        self, function: Callable[[TextPart], T], states: States, progress: Progress
    ) -> Generator[T, None, None]:
        """Call `function` with each part of the documents that `states` has as `READ`.

        Once the last result is taken, `states` says which of them could not be read after all.
        """
        documents, settings = self.documents, self.settings
        one_pass = sweep.Sweep(
            self.stores, documents.ids, progress, only=states == READ, tags=documents.readings
        )
        workers = settings.workers or (None if settings.executor else usable_cores())
        with (
            thread_pool_for(workers, settings.executor) as pool,
            closing(one_pass.map(partial(_with_states, function), pool)) as results,
        ):
            for result, numbers, found in results:
                states[numbers] = found
                yield result
        for state, reason in _REASONS.items():
            for numbers in one_pass.positions(state):
                states[numbers] = reason


def _with_states(
    function: Callable[[TextPart], T], part: Part
) -> tuple[T, Indices, NDArray[np.uint8]]:
    """On a worker: the function's result, and the numbers and states of what it could not read."""
    texts = TextPart(part, part.tags)
    result = function(texts)
    is_unread = texts.states != READ
    return result, texts.numbers[is_unread], texts.states[is_unread]
