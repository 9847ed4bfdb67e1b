"""The pass that gives the roots and the reports' figures, and prepares each version for questions."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from attestrum_engine.composition import Composition, Scan, vocabularies_for
from attestrum_engine.diffing.delta import Diff, compare
from attestrum_engine.diffing.documents import whole_documents
from attestrum_engine.manifest.names import DIFF_LENSES
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.progress import Progress
from attestrum_engine.query.cube import CubeBuilder
from attestrum_engine.query.notes import LabelSets, Notes, note_window
from attestrum_engine.query.version import Version


def first_pass(
    manifests: Sequence[Manifest], progress: Progress
) -> tuple[Composition | Diff, list[Version]]:
    vocabularies = vocabularies_for(DIFF_LENSES)
    label_sets = {name: LabelSets(labels) for name, labels in vocabularies.items()}
    notes = [Notes(alone, label_sets) for alone in ("removed", "added")[-len(manifests) :]]
    cubes = [CubeBuilder() for _ in manifests]
    scans = [Scan(one, vocabularies, cube.add) for one, cube in zip(manifests, cubes, strict=True)]
    result: Composition | Diff
    if len(manifests) > 1:
        result = compare(scans[0], scans[1], progress, partial(note_window, notes[0], notes[1]))
    else:
        for documents in whole_documents(scans[0]):
            notes[0].add(documents, documents.copies, np.zeros(len(documents), bool))
            progress(scans[0].status())
        result = scans[0].composition()
    versions = [
        Version(manifest, noted, cube.frame(vocabularies))
        for manifest, noted, cube in zip(manifests, notes, cubes, strict=True)
    ]
    for pool in pa.default_memory_pool(), pa.system_memory_pool():
        pool.release_unused()  # polars has its own allocator, which could not reuse this.
    return result, versions
