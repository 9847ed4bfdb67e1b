"""Whether the documents of a target that is not included are trained on under another name."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from attestrum_engine.base.errors import writing
from attestrum_engine.base.merging import Cursor, in_step
from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.base.sorting import Records, joined
from attestrum_engine.base.spool import Spool
from attestrum_engine.base.threads import ahead
from attestrum_engine.claims.lookup.sightings import BATCH_ROWS, MATCH, Sightings, Standing
from attestrum_engine.content.coverage import READ, Coverage, Unread
from attestrum_engine.content.documents import DocumentList, States
from attestrum_engine.content.parts import TextPart
from attestrum_engine.content.reader import Reader
from attestrum_engine.content.settings import ContentSettings
from attestrum_engine.manifest import ids
from attestrum_engine.manifest.arrays import true_rows
from attestrum_engine.manifest.ids import Indices, Mask
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.manifest.schema import in_our_types
from attestrum_engine.query.rows.ranges import group_starts
from attestrum_engine.store.reading import stores_of_versions
from attestrum_engine.store.tables import ID, release, rows_in

STEP = 1 << 16

_HOLDER = np.dtype([("target", "i4"), ("document", "i8")])
_NONE = np.iinfo(np.int64).max


class NearCopies:
    """The method, as reports state it. Raise its version whenever MinHash or the check changes."""

    name, version = "near copies of listed documents", 1
    parameters = {"least_similarity": 0.8}  # noqa: RUF012


@dataclass(frozen=True, eq=False)
class Compared:
    listed: Coverage
    """The documents of the targets that nothing but a near copy could make `elsewhere`."""
    trained_on: Coverage | None
    """The newest version's. None if there was nothing to compare them with."""
    is_unchecked: Mask
    """For each target, whether any of its documents went unread."""

    @property
    def unread_trained_on(self) -> int:
        """Those that may be texts."""
        unread = self.trained_on.unread if self.trained_on else {}
        harmless = Unread.EXCLUDED, Unread.NO_TEXT
        return sum(weight.documents for why, weight in unread.items() if why not in harmless)


def find_same_bytes(seen: Sightings, newest: Manifest, progress: Progress) -> None:
    _raise_if_trained_on(seen, Standing.SAME_BYTES, _open_matches(seen), newest, progress)


def find_near_copies(
    seen: Sightings, manifests: Sequence[Manifest], settings: ContentSettings, progress: Progress
) -> Compared:
    newest = manifests[-1]
    documents, holders = _documents(_open_matches(seen))
    listed = Reader(newest, progress, settings, documents=documents)
    listed.stores = stores_of_versions(manifests, settings.store)
    states, trained_on = documents.states(excluded_too=True), None
    if (states == READ).any():
        for _ in listed.map(_read_through, states, progress):
            pass
    if (states == READ).any():
        trained = Reader(newest, progress, settings)
        trained.stores = listed.stores
        copies, trained_on = _least_copies(listed, states, trained, progress)
        wanted = _copies_by_target(copies, holders, trained.documents, len(seen.standings))
        _raise_if_trained_on(seen, Standing.NEAR_COPY, wanted, newest, progress)
    is_unchecked = np.zeros(len(seen.standings), bool)
    for some in holders.batches(STEP):
        is_unchecked[some["target"][states[some["document"]] != READ]] = True
    return Compared(documents.coverage(states), trained_on, is_unchecked)


def _open_matches(seen: Sightings) -> Iterator[Records]:
    """Those of all versions in order of id, of the targets that are not known to be trained on."""
    is_open = seen.standings < Standing.NEAR_COPY

    def of(spool: Spool) -> Iterator[Records]:
        return (some[is_open[some["target"]]] for some in spool.batches(STEP))

    for parts in in_step(_cursor(of(spool)) for spool in seen.untrained):
        records = joined(list(parts.values()))
        yield records[np.argsort(records["id"], kind="stable")] if len(parts) > 1 else records


def _cursor(matches: Iterable[Records]) -> Cursor[Records]:
    return Cursor(iter(matches), lambda records, row: records["id"][row])


def _raise_if_trained_on(
    seen: Sightings,
    standing: Standing,
    wanted: Iterable[Records],
    newest: Manifest,
    progress: Progress,
) -> None:
    """Walks the newest version beside the wanted ids. The example is the first included row."""
    cursor, held, done = _cursor(wanted), np.zeros(0, MATCH), 0
    if not cursor.refill():
        return
    targets, rows = [np.zeros(0, np.int32)], [np.zeros(0, np.int64)]
    is_open = seen.standings < standing
    with closing(ahead(newest.batches(["included"], batch_rows=BATCH_ROWS), 1)) as stream:
        for batch, _ in stream:
            progress(Status("Looking for copies", done, newest.rows))
            keys = ids.keys(ids.from_arrow(batch["document_id"]))
            included = np.flatnonzero(true_rows(batch["included"]))
            trained, last = keys[included], [np.zeros(0, MATCH)]
            for some in _through(cursor, keys[-1], held):
                last.append(some[some["id"] == keys[-1]])  # Its copies may go on in the next batch.
                if len(trained):
                    places = np.minimum(trained.searchsorted(some["id"]), len(trained) - 1)
                    is_found = (trained[places] == some["id"]) & is_open[some["target"]]
                    found, firsts = np.unique(some["target"][is_found], return_index=True)
                    is_open[found] = False
                    targets.append(found)
                    rows.append(done + included[places[is_found][firsts]])
                last[-1] = last[-1][np.unique(last[-1]["target"], return_index=True)[1]]
            held, done = joined(last), done + len(batch)
    _raise_with_examples(
        seen, standing, np.concatenate(targets), np.concatenate(rows), newest, progress
    )


def _raise_with_examples(
    seen: Sightings,
    standing: Standing,
    targets: Indices,
    rows: Indices,
    newest: Manifest,
    progress: Progress,
) -> None:
    """Each target has one of the rows. URLs are read only in the row groups that hold those."""
    order = np.argsort(rows)
    targets, rows, starts = targets[order], rows[order], group_starts(newest.metadata)
    with newest.decoding():
        for group in np.unique(starts.searchsorted(rows, "right") - 1).tolist():
            start = int(starts[group])
            for batch in newest.unchecked_batches(["document_id", "source_url"], groups=[group]):
                progress(Status("Looking for copies", start, newest.rows))
                own = slice(*rows.searchsorted([start, start + len(batch)]))
                seen.raise_to(standing, targets[own], in_our_types(batch), rows[own] - start)
                start += len(batch)


def _through(cursor: Cursor[Records], key: bytes, held: Records) -> Iterator[Records]:
    yield held
    while cursor.refill() and len(some := cursor.take_through(key)):
        yield some


def _documents(matches: Iterable[Records]) -> tuple[DocumentList, Spool]:
    """The distinct documents of these matches, and which targets hold each."""
    holders, readings, count, steps = Spool(_HOLDER), bytearray(), 0, ids.Steps()
    with ExitStack() as stack, writing(tempfile.gettempdir()):
        files = [stack.enter_context(tempfile.TemporaryFile()) for _ in range(2)]
        for some in filter(len, matches):
            own_ids = ids.from_bytes(some["id"].tobytes())
            is_first = steps.next(own_ids) > 0
            files[0].write(own_ids[is_first].data)
            files[1].write(some["size"][is_first].data)
            pairs = np.empty(len(some), _HOLDER)
            pairs["target"], pairs["document"] = some["target"], count - 1 + np.cumsum(is_first)
            holders.append(pairs)
            readings += bytes(int(is_first.sum()))
            count = len(readings)
            np.bitwise_or.at(np.frombuffer(readings, np.uint8), pairs["document"], some["reading"])
        tables = rows_in(files[0], ID), rows_in(files[1], "u8")
    no_rows, none_included = np.zeros(0, np.int64), np.zeros(count, bool)
    return DocumentList(*tables, no_rows, np.array(readings, np.uint8), none_included), holders


def _read_through(part: TextPart) -> None:
    """Only learns which documents can be read."""
    for _ in part.texts():
        pass


def _least_copies(
    listed: Reader, states: States, trained: Reader, progress: Progress
) -> tuple[Indices, Coverage]:
    """For each listed document, the number of its first near copy that is trained on."""
    from attestrum_engine.content.similar.linking import LEAST_SIMILARITY  # Slow to load.
    from attestrum_engine.content.similar.pairs import similar_pairs

    copies, own_states = np.full(len(states), _NONE), trained.documents.states()
    for pairs in similar_pairs(listed, states, trained, own_states, LEAST_SIMILARITY, progress):
        np.minimum.at(copies, pairs.left, pairs.right)
    return copies, trained.documents.coverage(own_states)


def _copies_by_target(
    copies: Indices, holders: Spool, trained: DocumentList, targets: int
) -> Iterator[Records]:
    least: NDArray[Any] = np.full(targets, _NONE)
    for some in holders.batches(STEP):
        np.minimum.at(least, some["target"], copies[some["document"]])
    found = np.flatnonzero(least != _NONE)
    found = found[np.argsort(least[found])]
    for start in range(0, len(found), STEP):
        some = found[start : start + STEP]
        records = np.zeros(len(some), MATCH)
        records["target"], records["id"] = some, ids.keys(trained.ids[least[some]])
        release(trained.ids)
        yield records
