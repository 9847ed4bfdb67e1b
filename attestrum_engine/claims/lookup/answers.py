"""A look-up, and its answer for each entry."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from attestrum_engine.base.credentials import SUSPECT, without_credentials
from attestrum_engine.base.progress import Progress
from attestrum_engine.base.text import counted, visible
from attestrum_engine.base.threads import mapped
from attestrum_engine.claims.lookup.elsewhere import Compared, find_near_copies, find_same_bytes
from attestrum_engine.claims.lookup.sightings import Sightings, Standing, Version, sight
from attestrum_engine.content.settings import ContentSettings
from attestrum_engine.lists.entries import DOMAIN, FILE, URL, Entries
from attestrum_engine.lists.matching import Targets
from attestrum_engine.lists.url_keys import each
from attestrum_engine.manifest.arrays import release_unused_memory
from attestrum_engine.manifest.reader import Manifest

COLUMNS = (
    "query",
    "verdict",
    "rows",
    "first_seen",
    "last_seen",
    "kind",
    "document_id",
    "source_url",
    "note",
    "file_id",
)
VERDICTS = ("included", "elsewhere", "excluded", "removed", "absent", "unreadable")
_VERDICT_OF = {
    Standing.ABSENT: "absent",
    Standing.REMOVED: "removed",
    Standing.EXCLUDED: "excluded",
    Standing.NEAR_COPY: "elsewhere",
    Standing.SAME_BYTES: "elsewhere",
    Standing.INCLUDED: "included",
}
NEAR_COPY = "a near copy is trained on under another name"


@dataclass(frozen=True, eq=False, repr=False)
class Lookup:
    versions: Sequence[Version]
    compared: Compared
    entries: Entries
    _targets: NDArray[np.int32]
    _seen: Sightings
    files: Sequence[Path] = ()
    """Those that were written."""

    def __repr__(self) -> str:
        return f"<Lookup: {self.summary().splitlines()[0]}>"

    @cached_property
    def verdicts(self) -> dict[str, int]:
        """How many entries have each."""
        counts = Counter[str]()
        for part, targets in self._parts():
            verdicts = part.with_columns(standing=self._seen.standings[targets]).select(_verdict())
            counts.update(dict(verdicts.to_series().value_counts().iter_rows()))
        return {verdict: counts.get(verdict, 0) for verdict in VERDICTS}

    @property
    def answers(self) -> pl.DataFrame:
        """The rows of lookup.csv."""
        return pl.concat(self.frames())

    def frames(self) -> Iterator[pl.DataFrame]:
        """The `answers`, some at a time."""
        return mapped(partial(self._answers, self._seen.examples), self._parts())

    def _parts(self) -> Iterator[tuple[pl.DataFrame, NDArray[np.int32]]]:
        done = 0
        for part in self.entries.parts():
            yield part, self._targets[done : done + len(part)]
            done += len(part)

    def _answers(
        self, examples: pl.DataFrame, part: tuple[pl.DataFrame, NDArray[np.int32]]
    ) -> pl.DataFrame:
        (entries, targets), seen = part, self._seen
        labels = pl.Series([*(version.label for version in self.versions), None])
        ids, urls = examples[seen.example_places[targets]]
        frame = entries.with_columns(
            standing=seen.standings[targets],
            is_unchecked=self.compared.is_unchecked[targets],
            rows=seen.rows[targets],
            first_seen=labels.gather(seen.first_seen[targets]),
            last_seen=labels.gather(seen.last_seen[targets]),
            document_id=ids.bin.encode("hex"),
            source_url=each(urls, urls.str.contains(SUSPECT), without_credentials),
        )
        frame = frame.with_columns(verdict=_verdict()).with_columns(
            pl.when(pl.col("verdict") != "unreadable").then(pl.col("kind").cast(pl.String)),
            note=self._note(),
            file_id=pl.when(pl.col("kind") == FILE).then("key"),
        )
        return frame.select(COLUMNS)

    def _note(self) -> pl.Expr:
        """What a verdict rests on, or does not cover. A line may be quoted without the others."""
        standing, kind = pl.col("standing"), pl.col("kind")
        is_read = pl.col("verdict") != "unreadable"
        is_gone = standing.is_in([Standing.REMOVED, Standing.EXCLUDED])
        notes = {
            "not a URL, a domain, an id or the path of a file": ~is_read & kind.is_null(),
            "no file has this path, and no row this domain. If it is one, put https:// before it": ~is_read
            & (kind == DOMAIN),
            "no file has this path, no row has this URL, and it may not be one whole URL": ~is_read
            & (kind == URL),
            "taken as the whole site": is_read
            & (kind == DOMAIN)
            & pl.col("query").str.contains("/", literal=True),
            "the same bytes are trained on under another name": standing == Standing.SAME_BYTES,
            NEAR_COPY: standing == Standing.NEAR_COPY,
            "only its exact bytes were looked for": (standing == Standing.ABSENT) & (kind == FILE),
            "near copies were not checked, or not for all of its documents": is_gone
            & pl.col("is_unchecked"),
        }
        if unread := self.compared.unread_trained_on:
            notes[
                f"near copies were not checked among {counted(unread, 'document')} trained on"
            ] = is_gone
        if without := self._without_url():
            notes[without] = is_read & kind.is_in([URL, DOMAIN]) & (standing < Standing.NEAR_COPY)
        parts = [pl.when(applies).then(pl.lit(note)) for note, applies in notes.items()]
        note = pl.concat_str(parts, separator="; ", ignore_nulls=True)
        return pl.when(note != "").then(note)

    def _without_url(self) -> str | None:
        counts = [
            f"{one.without_url:,} of {one.rows:,} in {one.label}"
            for one in self.versions
            if one.without_url
        ]
        return f"rows with no URL to match: {', '.join(counts)}" if counts else None

    @property
    def notes(self) -> list[str]:
        """What the verdicts do not cover."""
        notes, listed = [*self.entries.notes], self.compared.listed
        if without := self._without_url():
            notes.append(without)
        if unread := listed.total.documents - listed.read.documents:
            documents = counted(listed.total.documents, "excluded or removed document")
            notes.append(
                f"near copies were not checked for {unread:,} of {documents}: {listed.reasons}"
            )
        if self.compared.trained_on and self.compared.unread_trained_on:
            notes.append(
                f"near copies were sought in a part of {self.versions[-1].label}: {self.compared.trained_on.summary}"
            )
        return notes

    def summary(self) -> str:
        total = len(self._targets)
        counts = " · ".join(f"{count:,} {verdict}" for verdict, count in self.verdicts.items())
        first = f"{total:,} {'entry' if total == 1 else 'entries'}: {counts}"
        return "\n".join(map(visible, [first, *self.entries.remarks, *self.notes]))


def _verdict() -> pl.Expr:
    standing = pl.col("standing")
    verdict = standing.replace_strict({int(key): name for key, name in _VERDICT_OF.items()})
    is_unreadable = pl.col("is_doubtful") & (standing == Standing.ABSENT)
    return pl.when(is_unreadable).then(pl.lit("unreadable")).otherwise(verdict)


def look_up(
    entries: Entries,
    manifests: Sequence[Manifest],
    labels: Sequence[str],
    settings: ContentSettings,
    progress: Progress,
) -> Lookup:
    """With nothing from the index."""
    targets = Targets(entries)
    release_unused_memory()
    seen, versions = sight(targets, manifests, labels, progress)
    of_entries = targets.of_entries
    del targets
    find_same_bytes(seen, manifests[-1], progress)
    release_unused_memory()
    compared = find_near_copies(seen, manifests, settings, progress)
    return Lookup(versions, compared, entries, of_entries, seen)
