"""The labels that the Rust tool's `build` gives an [[entry]]: as written, and nothing inferred."""

from collections.abc import Sequence

import pyarrow as pa

from attestrum_engine.manifest.recipe_rules import Rule
from attestrum_engine.sealing.runs import ORDINAL
from attestrum_engine.sources.corpus_file import Entry, Header
from attestrum_engine.sources.labelling.relabelled import Relabelled

AS_WRITTEN = Rule("the Rust tool seals an entry's labels as corpus.toml writes them", since=1)

_TEXTS = (
    "source_url",
    "mime_type",
    "source_dataset_id",
    "registered_domain",
    "license_spdx",
    "language",
    "exclusion_reason",
)


class RustLabels:
    """For a corpus that is nothing but these entries."""

    def __init__(self, entries: Sequence[tuple[Entry, Header]]) -> None:
        self._labels = {
            name: pa.array([getattr(entry, name) for entry, _ in entries], pa.string())
            for name in _TEXTS
        }
        times = [_fetched_at(entry, header) for entry, header in entries]
        self._labels["fetched_at"] = pa.array(times, pa.int64())

    def marks(self, rows: pa.Table) -> dict[str, pa.Array]:
        relabelled, positions = Relabelled(recipe_version=0), rows[ORDINAL].combine_chunks()
        for name, values in self._labels.items():
            relabelled.note(AS_WRITTEN, name, pa.repeat(True, len(rows)), values.take(positions))
        return relabelled.columns


def _fetched_at(entry: Entry, header: Header) -> object:
    if entry.fetched_at is None:
        return header.source_date_epoch or 0
    # It reads no date, so an entry that has one was not sealed by it.
    return (
        entry.fetched_at if isinstance(entry.fetched_at, int) else entry.labels().get("fetched_at")
    )
