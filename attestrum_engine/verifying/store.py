"""Whether a store holds every included document, each with the bytes that its id names."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from attestrum_engine.errors import InputError
from attestrum_engine.files import file_pieces
from attestrum_engine.manifest import ids
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.progress import Progress, Status
from attestrum_engine.store.packs import PACK_SHIFT, Pack, pack_path
from attestrum_engine.store.reading import PACK_DAMAGE, Store, digest_of
from attestrum_engine.store.segment import Segment
from attestrum_engine.text import counted
from attestrum_engine.verifying.checks import Check, Named

_STEP = 1 << 14


def check_store(manifest: Manifest, store: Store, progress: Progress) -> Check:
    try:
        segments = store.segments()
    except InputError as error:
        return Check(manifest.location, "store", "failed", str(error))
    missing, damaged = Named("missing"), Named("damaged")
    needed = [np.zeros(len(segment.entries), bool) for segment in segments]
    documents = 0
    for wanted in _included_ids(manifest, progress):
        documents += len(wanted)
        for segment, marks in zip(segments, needed, strict=True):
            positions, found = segment.find(wanted)
            marks[positions[found]] = True
            wanted = wanted[~found]
        for document_id in wanted.tobytes().hex(" ", 32).split():
            try:
                if digest_of(file_pieces(store.loose_path(document_id))).hex() != document_id:
                    damaged.add(document_id)
            except OSError:
                missing.add(document_id)

    done = 0
    for segment, marks in zip(segments, needed, strict=True):
        for claimed, digest in _digests(segment, np.flatnonzero(marks)):
            if digest != claimed:
                damaged.add(claimed.hex())
            if (done := done + 1) % _STEP == 0:
                progress(Status("Reading the store", done, documents))
    fault = "; ".join(str(named) for named in (missing, damaged) if named.count)
    return Check.of(
        manifest.location,
        "store",
        fault,
        f"{counted(documents, 'included document')}, each with the right bytes",
    )


def _included_ids(manifest: Manifest, progress: Progress) -> Iterator[ids.Ids]:
    last, done = ids.from_bytes(b""), 0
    for batch, _ in manifest.batches(["included"]):
        included = ids.from_arrow(batch["document_id"])[
            batch["included"].to_numpy(zero_copy_only=False)
        ]
        if len(included):
            yield included[ids.steps(included, last) > 0]
            last = included[-1:]
        done += batch.num_rows
        progress(Status("Searching the store", done, manifest.rows))


def _digests(segment: Segment, positions: ids.Indices) -> Iterator[tuple[bytes, bytes | None]]:
    """Each id with the hash of what is stored for it, in the order that reads each pack once."""
    positions = positions[np.argsort(segment.entries["place"][positions])]
    number, pack = -1, None
    for start in range(0, len(positions), _STEP):
        some = positions[start : start + _STEP]
        for document_id, (place, size) in zip(
            segment.ids_at(some), segment.entries[some].tolist(), strict=True
        ):
            digest = None
            with suppress(*PACK_DAMAGE):
                if place >> PACK_SHIFT != number:
                    number, pack = place >> PACK_SHIFT, None
                    pack = Pack(pack_path(segment.folder, number))
                digest = digest_of(pack.pieces(place, size)) if pack else None
            yield document_id, digest
