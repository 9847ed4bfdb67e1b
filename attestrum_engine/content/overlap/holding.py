"""From a document to the probes that it holds. Their text is read from their files each time."""

from typing import NamedTuple

import numpy as np

from attestrum_engine.base.progress import Progress, unwatched
from attestrum_engine.content.overlap.analysis import ProbeOverlap
from attestrum_engine.content.overlap.reading import probe_texts
from attestrum_engine.content.overlap.results import best_probes
from attestrum_engine.content.reader import Reader
from attestrum_engine.content.running import run
from attestrum_engine.store.tables import ID, find


class HeldProbe(NamedTuple):
    probe: str
    share: float
    """That this document covers."""
    fields: list[str]


def probes_held(
    analysis: ProbeOverlap,
    reader: Reader,
    document_id: str,
    progress: Progress = unwatched,
    *,
    most: int = 100,
) -> list[HeldProbe] | None:
    """With the largest share first. None if the document is unread, or not in this version."""
    among = np.zeros(len(reader.documents), bool)
    numbers, is_there = find(reader.documents.ids, np.frombuffer(bytes.fromhex(document_id), ID))
    among[numbers[is_there]] = True
    (found,) = run(reader, [analysis], reader.documents.states(among), progress)
    if not found.coverage.read.documents:
        return None
    held = best_probes(found.details, most)
    texts = {
        file.name: probe_texts(file, held.filter(file=file.name)["number"].to_list())
        for file in analysis.files
    }
    return [
        HeldProbe(probe, share, texts[name][own])
        for probe, share, name, own in held.select("probe", "share", "file", "number").rows()
    ]
