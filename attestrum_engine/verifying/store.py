"""Whether a store holds every included document, with the id, sha256 and size that its row gives."""

from collections.abc import Iterable
from contextlib import closing

import numpy as np

from attestrum_engine.base.executors import thread_pool_for
from attestrum_engine.base.progress import Progress
from attestrum_engine.base.text import counted
from attestrum_engine.manifest import ids
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.store.bulk import Part
from attestrum_engine.store.reading import MENDING, Store
from attestrum_engine.store.sweep import DAMAGED, MISSING, PURGED, Sweep
from attestrum_engine.store.wanted import included
from attestrum_engine.verifying.checks import NAMED, Check, Offenders


def check_store(manifest: Manifest, store: Store, progress: Progress, *, may_lack: bool) -> Check:
    """Check each document against its first included row. The check of copies covers the other rows.

    A store that was named to compute a report from `may_lack` documents, which are then unread.
    """
    wanted, sha256s, sizes = included(manifest, ["document_id", "sha256", "size_bytes"], progress)
    missing, damaged = _Fault("missing"), _Fault("damaged")
    wrong_sha256 = _Fault("with another sha256 than the manifest says")
    wrong_size = _Fault("with another size than the manifest says")

    def compare(part: Part) -> list[tuple[ids.Indices, ids.Indices]]:
        wrong = []
        for sound in part.sound(with_sha256=True):
            by_sha256 = (sound.sha256s != sha256s.take(sound.positions, 0)).any(axis=1)
            by_size = (sound.sizes != sizes[sound.positions]) & ~by_sha256
            wrong.append((sound.positions[by_sha256], sound.positions[by_size]))
        return wrong

    sweep = Sweep([store], wanted, progress)
    with thread_pool_for(None, None) as pool, closing(sweep.map(compare, pool)) as parts:
        for wrong in parts:
            wrong_sha256.add(by_sha256 for by_sha256, _ in wrong)
            wrong_size.add(by_size for _, by_size in wrong)
    missing.add(sweep.positions(MISSING))
    damaged.add(sweep.positions(DAMAGED))

    faults = [one.text(wanted) for one in (missing, damaged, wrong_sha256, wrong_size) if one.count]
    purged = _purged(sweep, store)
    if may_lack and missing.count and len(faults) == 1 and not sweep.cut_indexes:
        detail = f"{faults[0]}{purged}. The rest are sound"
        return Check(manifest.location, "store", "not run", detail)
    if sweep.cut_indexes and missing.count:
        faults.append(f"the index is damaged in segment {', '.join(sweep.cut_indexes[:NAMED])}")
    fault = "; ".join(faults) + purged if faults else ""
    if missing.count or damaged.count:
        fault += f". {MENDING}"
    count = counted(len(wanted) - sweep.counts[PURGED], "included document")
    detail = f"{count}, each with the right bytes, sha256 and size{purged}"
    return Check.of(manifest.location, "store", fault, detail)


def _purged(sweep: Sweep, store: Store) -> str:
    """A purge is no fault, but what it erased was not checked."""
    text = f"; {sweep.counts[PURGED]:,} purged, and so not checked" if sweep.counts[PURGED] else ""
    if left := int(store.lists(store.purged().ids).sum()):
        text += f"; the purge of {counted(left, 'document')} is unfinished, so purge again"
    return text


class _Fault:
    """How many documents have it, and the first few of them."""

    def __init__(self, name: str) -> None:
        self.count, self._name, self._first = 0, name, np.empty(0, np.int64)

    def add(self, steps: Iterable[ids.Indices]) -> None:
        for positions in filter(len, steps):
            self.count += len(positions)
            self._first = np.sort(np.concatenate([self._first, positions]))[:NAMED]

    def text(self, wanted: ids.Ids) -> str:
        names = [one.tobytes().hex() for one in wanted[self._first]]
        return str(Offenders(self._name, self.count, names))
