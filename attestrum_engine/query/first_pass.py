"""The pass that gives the roots and the reports' figures, and prepares each version for questions."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from attestrum_engine.base.names import DIFF_LENSES
from attestrum_engine.base.progress import Progress
from attestrum_engine.composing.composition import Composition, Scan, vocabularies_for
from attestrum_engine.composing.vocabulary import Vocabulary
from attestrum_engine.diffing.delta import ALSO_COMPARED, Diff, compare
from attestrum_engine.diffing.documents import whole_documents
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.query.cube import CubeBuilder
from attestrum_engine.query.label_sets import LabelSets
from attestrum_engine.query.notes import Notes, note_window
from attestrum_engine.query.version import Version


def first_pass(
    manifests: Sequence[Manifest], progress: Progress
) -> tuple[Composition | Diff, list[Version]]:
    vocabularies = vocabularies_for(DIFF_LENSES)
    compared = vocabularies | {"opt_out": Vocabulary("opt_out")}
    label_sets = {name: LabelSets(name, labels) for name, labels in compared.items()}
    notes = [Notes(alone, label_sets) for alone in ("removed", "added")[-len(manifests) :]]
    cubes = [CubeBuilder() for _ in manifests]
    also_read = ALSO_COMPARED if len(manifests) > 1 else ()
    scans = [
        Scan(one, vocabularies, cube.add, also_read)
        for one, cube in zip(manifests, cubes, strict=True)
    ]
    result: Composition | Diff
    if len(manifests) > 1:
        result = compare(scans[0], scans[1], progress, partial(note_window, notes[0], notes[1]))
    else:
        for documents in whole_documents(scans[0]):
            unchanged = np.zeros(len(documents), bool)
            notes[0].add(documents, documents.copies, unchanged, unchanged)
            progress(scans[0].status())
        result = scans[0].composition()
    versions = [
        Version(manifest, noted, cube.frame(vocabularies))
        for manifest, noted, cube in zip(manifests, notes, cubes, strict=True)
    ]
    for pool in pa.default_memory_pool(), pa.system_memory_pool():
        pool.release_unused()  # polars has its own allocator, which could not reuse this.
    return result, versions
