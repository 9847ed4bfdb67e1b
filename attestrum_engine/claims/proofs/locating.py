"""The one pass that finds where ids stand among a manifest's leaves, with their audit paths."""

from collections.abc import Collection
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.base.threads import ahead
from attestrum_engine.manifest import ids
from attestrum_engine.manifest.merkle.tree import MerkleTree
from attestrum_engine.manifest.reader import Manifest

SIEVE_SIZE = 1 << 20


class Leaf(NamedTuple):
    position: int
    document_id: str
    sha256: str


class Place(NamedTuple):
    """The last leaf below an id, and the first that is not. An edge of the tree lacks one."""

    before: Leaf | None
    at: Leaf | None


@dataclass(frozen=True)
class Located:
    root: str
    size: int
    tree: MerkleTree
    """It has the path of each leaf that a proof needs."""
    places: dict[str, Place]
    id_by_sha256: dict[str, str]
    """Of those ids that are a row's SHA-256."""

    def leaf_of(self, document_id: str) -> Leaf | None:
        """Its first copy."""
        leaf = self.places[document_id].at
        return leaf if leaf and leaf.document_id == document_id else None


def locate(manifest: Manifest, document_ids: Collection[str], progress: Progress) -> Located:
    targets = sorted(set(document_ids))
    sought = ids.from_bytes(bytes.fromhex("".join(targets)))
    sieve = np.zeros(SIEVE_SIZE, bool)
    sieve[_slots(sought)] = True
    tree = MerkleTree(manifest.rows)
    places: dict[str, Place] = {}
    id_by_sha256: dict[str, str] = {}

    def note(target: str, place: Place) -> None:
        places[target] = place
        is_included = place.at and place.at.document_id == target
        for leaf in filter(None, [place.at] if is_included else place):
            tree.keep_path(leaf.position)

    # A batch joins the tree one step late, since the next may need its last leaf as a neighbour.
    held, last, start = ids.from_bytes(b""), None, 0
    with closing(ahead(manifest.batches(["sha256"]))) as batches, manifest.decoding():
        for batch, _ in batches:
            rows = _Rows(
                start, *(ids.from_arrow(batch[name]) for name in ("document_id", "sha256"))
            )
            due = slice(len(places), ids.count_through(sought, rows.leaves[-1].tobytes()))
            found = np.searchsorted(ids.keys(rows.leaves), ids.keys(sought[due]))
            for target, row in zip(targets[due], found.tolist(), strict=True):
                note(target, Place(rows.leaf(row - 1) if row else last, rows.leaf(row)))
            for leaf in map(rows.leaf, _rows_among(rows.sha256s, sought, sieve)):
                id_by_sha256.setdefault(leaf.sha256, leaf.document_id)
            tree.add(held)
            held, last, start = rows.leaves, rows.leaf(len(batch) - 1), start + len(batch)
            progress(Status("Reading", start, manifest.rows))
    for target in targets[len(places) :]:
        note(target, Place(last, None))
    tree.add(held)
    root = tree.root()
    manifest.require_root(root)
    return Located(root, manifest.rows, tree, places, id_by_sha256)


class _Rows(NamedTuple):
    start: int
    leaves: ids.Ids
    sha256s: ids.Ids

    def leaf(self, row: int) -> Leaf:
        document_id, sha256 = (one[row].tobytes().hex() for one in (self.leaves, self.sha256s))
        return Leaf(self.start + row, document_id, sha256)


def _slots(digests: ids.Ids) -> ids.Indices:
    return digests.view(np.int64)[:, 0] & (SIEVE_SIZE - 1)


def _rows_among(digests: ids.Ids, sought: ids.Ids, sieve: ids.Mask) -> list[int]:
    """A row for each of the sought that the unsorted `digests` hold. The sieve rules out most."""
    rows = np.flatnonzero(sieve.take(_slots(digests)))
    keys, sought_keys = ids.keys(digests[rows]), ids.keys(sought)
    nearest = np.searchsorted(sought_keys, keys)
    is_equal = sought_keys.take(nearest, mode="clip") == keys
    _, firsts = np.unique(nearest[is_equal], return_index=True)
    return list(rows[is_equal][firsts].tolist())
