"""What a seal did, with every file accounted for."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from attestrum_engine.base.messages import Message, Option
from attestrum_engine.base.names import BUNDLE_FILE, FIELD_PREFIX
from attestrum_engine.base.text import byte_size, counted, visible
from attestrum_engine.labels.fields import LABELS
from attestrum_engine.manifest.fields import FieldKind, kind_of
from attestrum_engine.sealing.hashing import Hashed
from attestrum_engine.sealing.holdings import Holdings
from attestrum_engine.sources.corpus import Corpus
from attestrum_engine.sources.formats import RECORD_FORMATS
from attestrum_engine.sources.labelling.own_labels import LabelCounts
from attestrum_engine.sources.listing import EXCLUDED
from attestrum_engine.sources.skipped import Skipped
from attestrum_engine.store.writing import NewSegment

_ALWAYS_LISTED = (
    "license_spdx",
    "language",
    "source_type",
    "source_dataset_id",
    "registered_domain",
    "fetched_at",
)
_OTHER_ZIPS = (".whl", ".jar", ".egg", ".nupkg", ".epub")
_TRAINING = re.compile(r"(?<![a-z])train(ing)?(?![a-z])", re.IGNORECASE)
_HELD_OUT = re.compile(
    r"(?<![a-z])(test|testing|val|valid|validation|dev|eval)(?![a-z])", re.IGNORECASE
)


class KeptField(NamedTuple):
    name: str
    kind: FieldKind
    rows: int
    """How many have a value."""


@dataclass(frozen=True)
class Sealed:
    out: Path
    root: str
    rows: int
    bytes: int
    excluded: int
    excluded_copies: int
    """Excluded rows whose bytes an included row has too."""
    excluded_but_stored: int
    """The other excluded rows whose bytes an earlier seal left in the store."""
    undecided: int
    """Rows that stay included because an [[exclude]] filter met a missing label."""
    record_files: int
    archives: int
    whole_files: int
    skipped: Skipped
    held_out: tuple[str, ...]
    """Files that look like a test or validation split, beside a training one."""
    idle_excludes: tuple[str, ...]
    """The `exclude` patterns, if they left nothing out."""
    content_fields: tuple[str, ...]
    coverage: Mapping[str, int]
    """How many rows have each label."""
    labels: LabelCounts
    store: Path | None
    stored: int
    """Distinct documents that were new to the store."""
    mended: int = 0
    """Those that it had lost to damage, and that were stored again."""
    kept: tuple[KeptField, ...] = ()
    purged: int = 0
    """Distinct included documents that were not stored, because they were purged from the store."""
    restored: int = 0
    """Those that had been purged, and that `restore_purged` stored again."""
    resumed: int = 0
    """Rows that an earlier run had finished before it was stopped, and that were not read again."""
    unopened: tuple[str, ...] = ()
    """Files that are zip archives by another name, and so were sealed whole."""

    @classmethod
    def of(
        cls,
        out: Path,
        root: str,
        corpus: Corpus,
        hashed: Hashed,
        segment: NewSegment | None,
        holdings: Holdings,
    ) -> Self:
        files = [file for file in corpus.files if not file.caption]
        captions = [file.caption.field for file in corpus.files if file.caption]
        skipped = Skipped()
        skipped.update(corpus.skipped)
        skipped.update(hashed.skipped)
        whole = sum(
            not (file.format or file.caption)
            for group in corpus.groups
            if not group.options.recipe
            for file in group.files
        )
        archives = sum(file.format not in (None, *RECORD_FORMATS.values()) for file in files)
        splits = [file.name if file.format else file.name.rpartition("/")[0] for file in files]
        distinct = list(dict.fromkeys(splits))
        held_out = [
            name for name in distinct if _HELD_OUT.search(name) and not _TRAINING.search(name)
        ]
        return cls(
            out,
            root,
            hashed.rows,
            hashed.totals["bytes"],
            hashed.totals["excluded"],
            holdings.excluded_copies,
            holdings.excluded_but_stored(),
            hashed.totals["undecided"],
            len(files) - whole - archives,
            archives,
            whole,
            skipped,
            tuple(held_out) if any(map(_TRAINING.search, distinct)) else (),
            () if skipped.counts[EXCLUDED] else corpus.options.exclude,
            tuple(dict.fromkeys([*hashed.content_fields, *captions])),
            {name: hashed.coverage[name] for name in LABELS},
            hashed.labels,
            segment.store if segment else None,
            segment.documents if segment else 0,
            resumed=hashed.resumed_rows,
            kept=tuple(
                KeptField(name, kind_of(seen.stored_type()), hashed.coverage[FIELD_PREFIX + name])
                for name, seen in sorted(hashed.keeping.seen.items())
            ),
            unopened=tuple(
                file.name
                for group in corpus.groups
                if not group.options.whole_files
                for file in group.files
                if not file.format and file.name.lower().endswith(_OTHER_ZIPS)
            ),
        )

    def summary(self) -> str:
        head = f"sealed {counted(self.rows, 'document')} ({byte_size(self.bytes)}) into {self.out}"
        parts: list[str | Option] = [visible(head)]
        for name, text in [*self._lines(), *(("note", note) for note in self._notes())]:
            parts.append(f"\n  {name:<9}")
            parts += [visible(one) if isinstance(one, str) else one for one in Message(text).parts]
        return Message(*parts)

    def _lines(self) -> Iterator[tuple[str, str]]:
        yield "root", self.root
        yield "files", self._files_line()
        for line in [*self.skipped.file_lines(), *self.skipped.record_lines()]:
            yield "skipped", line
        if links := self.skipped.link_line():
            yield "links", links
        if statuses := self.skipped.status_line():
            yield "payloads", statuses
        if self.content_fields:
            yield "content", ", ".join(self.content_fields)
        if fields := self.skipped.field_line():
            yield "unsealed", fields
        for position, line in enumerate(self._label_lines()):
            yield "" if position else "labels", line
        for position, (name, kind, rows) in enumerate(self.kept):
            yield "" if position else "kept", f"{self._share(name, rows)}  {kind}"
        for position, line in enumerate(self._excluded_lines()):
            yield "" if position else "excluded", line
        yield "store", self._store_line()
        if self.resumed:
            yield "resumed", f"{counted(self.resumed, 'document')} from a run that was stopped"
        if self.mended:
            count = counted(self.mended, "document")
            yield "mended", f"{count} stored again, which the store had lost to damage"
        if self.purged:
            count = counted(self.purged, "included document")
            yield (
                "purged",
                Message(
                    f"{count} sealed but not stored. ",
                    Option("restore_purged", True),
                    " would undo the purge",
                ),
            )
        if self.restored:
            yield "restored", f"{counted(self.restored, 'purged document')} stored again"

    def _files_line(self) -> str:
        counts = [
            f"{self.record_files:,} read as records",
            f"{self.whole_files:,} sealed whole",
            f"{self.skipped.counts.total():,} skipped",
        ]
        if self.archives:
            counts.insert(0, f"{counted(self.archives, 'archive')} opened")
        return " · ".join(counts)

    def _store_line(self) -> str:
        if not self.store:
            return "none"
        line = f"{counted(self.stored, 'new document')} in {self.store}"
        if self.stored + self.mended + self.purged + self.restored < self.rows - self.excluded:
            line += ". The rest are copies, or were there already"
        return line

    def _notes(self) -> Iterator[str]:
        if self.undecided:
            yield f"{self.undecided:,} stay included because an [[exclude]] filter met a missing label"
        if cleaned := +self.labels.cleaned:
            labels = ", ".join(
                f"{name} ({counted(cleaned[name], 'row')})" for name in sorted(cleaned)
            )
            yield f"credentials or local paths were left out of {labels}"
        if self.idle_excludes:
            yield Message(
                Option("exclude"),
                f" {' '.join(self.idle_excludes)} matched no path within a source folder",
            )
        if self.held_out:
            yield Message(
                f"test or validation splits were sealed with the training split: {_a_few(self.held_out)}. ",
                Option("exclude"),
                " leaves them out",
            )
        if self.unopened:
            yield (
                f"a zip archive by another name is one document, with no text: {_a_few(self.unopened)}. "
                "To seal the files in it, unpack it or name it .zip"
            )
        if (self.out / BUNDLE_FILE).exists():
            yield f"{BUNDLE_FILE} is from an earlier seal. If anything has changed, sign again"

    def _excluded_lines(self) -> Iterator[str]:
        counts = {
            "not trained on and not stored" if self.store else "not trained on": (
                self.excluded - self.excluded_copies - self.excluded_but_stored
            ),
            "not trained on, but still in the store from an earlier seal": self.excluded_but_stored,
        }
        used = "trained on and stored" if self.store else "trained on"
        counts[f"{used} all the same: an included row has the same bytes"] = self.excluded_copies
        for meaning, count in counts.items():
            if count:
                yield f"{counted(count, 'document')}, {meaning}"

    def _share(self, name: str, rows: int) -> str:
        permille = rows * 1000 // self.rows  # Rounded down, so that 100% means all.
        return f"{name:<18}{permille / 10:>6.1f}%"

    def _label_lines(self) -> Iterator[str]:
        lacking = []
        for name in LABELS:
            fields = sorted(field for label, field in self.labels.fed if label == name)
            if fields or (name in _ALWAYS_LISTED and self.coverage[name]):
                yield self._label_line(name, fields)
            elif name in _ALWAYS_LISTED:
                lacking.append(name)
        if lacking:
            yield f"no row has {', '.join(lacking)}"

    def _label_line(self, name: str, fields: Sequence[str]) -> str:
        line = self._share(name, self.coverage[name])
        if fields:
            line += f"  from {', '.join(fields)}"
        if count := self.labels.unrecognised[name]:
            treatment = "kept as written" if name == "license_spdx" else "left out"
            line += f"; {count:,} unrecognised and {treatment}, such as {self.labels.examples[name][:40]}"
        return line


def _a_few(names: Sequence[str]) -> str:
    return ", ".join([*names[:3], "…"] if len(names) > 3 else names)
