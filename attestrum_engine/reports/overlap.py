"""overlap.csv and overlap.json: which probes a version holds."""

import io
import re
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl
from blake3 import blake3

from attestrum_engine.base.errors import InputError
from attestrum_engine.base.files import (
    PathLike,
    Paths,
    each_path,
    write_files,
)
from attestrum_engine.base.messages import Option
from attestrum_engine.base.names import OVERLAP_CSV, OVERLAP_FILES, OVERLAP_JSON, OVERLAP_VERSION
from attestrum_engine.base.progress import Progress, unwatched
from attestrum_engine.base.remote.urls import require_local
from attestrum_engine.base.text import FORMULA_START, counted, visible
from attestrum_engine.composing.composition import compose
from attestrum_engine.content.coverage import Coverage, Unread
from attestrum_engine.content.overlap.analysis import ProbeOverlap
from attestrum_engine.content.overlap.files import ProbeFile, probe_files
from attestrum_engine.content.overlap.results import probe_frames
from attestrum_engine.content.overlap.walking import BOILERPLATE_DOCUMENTS
from attestrum_engine.content.reader import Reader
from attestrum_engine.content.running import analysed
from attestrum_engine.content.settings import ContentSettings
from attestrum_engine.content.workers import content_settings
from attestrum_engine.manifest.opening import open_manifest
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.reports.encoding import json_bytes, percent
from attestrum_engine.reports.methods import coverage_json, method_json
from attestrum_engine.reports.output import reserved

COLUMNS = ("probe", "share", "document_id", "verdict", "documents")
_UNREAD_NOTE = "some documents went unread"
_FORMULA = re.compile(FORMULA_START)


class NothingRead(InputError):
    """Every probe would be `absent`, and that would mean nothing."""

    def __init__(self, location: str, coverage: Coverage) -> None:
        self.coverage = coverage
        advice: list[str | Option] = []
        if Unread.NOT_STORED in coverage.unread:
            advice = [" Name the store that holds its content with ", Option("store"), "."]
        problem = f"no text was read, so no probe can be called absent: {coverage.summary}"
        super().__init__(f"{location}: {problem}.", *advice)


@dataclass(frozen=True)
class Overlap:
    root: str
    method: Mapping[str, Any]
    coverage: Coverage
    against: Sequence[ProbeFile]
    details: Mapping[str, Any]
    files: Sequence[Path] = ()
    """Those that were written."""

    def __repr__(self) -> str:
        return f"<Overlap: {self.summary()}>"

    @property
    def verdicts(self) -> dict[str, int]:
        """How many probes have each verdict."""
        return dict(self.details["summary"]["verdicts"])

    @property
    def probes(self) -> pl.DataFrame:
        """The rows of overlap.csv, with each probe's `words` and its share of `boilerplate`."""
        return pl.concat(probe_frames(self.details))

    @property
    def note(self) -> str | None:
        unread = self.coverage.total.documents - self.coverage.read.documents
        if not unread:
            return None
        return f"{counted(unread, 'document')} went unread, and may hold more: absent covers only what was read"

    def summary(self) -> str:
        counts = self.details["summary"]
        lines = [
            _file_line(file, one) for file, one in zip(self.against, counts["files"], strict=True)
        ]
        lines += [f"left out {line}" for line in self.details["left_out"]]
        holding = counted(counts["documents_with_overlap"], "document")
        lines.append(f"{holding} with a part of some probe; {self.coverage.summary}")
        if examples := counts["boilerplate"]["examples"]:
            lines.append(
                f"boilerplate, which {BOILERPLATE_DOCUMENTS} or more documents share, counts in "
                f"{counted(counts['with_boilerplate'], 'probe')}, such as {examples[0]['probe']}"
            )
        if self.note:
            lines.append(self.note)
        return "\n".join(map(visible, lines))


def _file_line(file: ProbeFile, counts: Mapping[str, Any]) -> str:
    name = file.name if file.name == file.source.name else f"{file.name} ({file.source.shown})"
    total = counts["probes"]
    verdicts = [
        f"{count:,} {verdict} ({percent(count, total)})" if count else f"0 {verdict}"
        for verdict, count in counts["verdicts"].items()
    ]
    return f"{name}: {counted(total, 'probe')}: {' · '.join(verdicts)}"


def compute(manifest: Manifest, settings: ContentSettings, progress: Progress) -> Overlap:
    """Look for the probes, with nothing from the index."""
    settings.require_for(["overlap"])
    analysis = ProbeOverlap(probe_files(settings.against))
    analysis.prepare(progress)  # A fault in the probes shows before the manifest is read.
    root = compose(manifest, progress).root
    manifest.require_root(root)
    (found,) = analysed(Reader(manifest, progress, settings), [analysis], progress)
    if not found.coverage.read.documents:
        raise NothingRead(manifest.location, found.coverage)
    return Overlap(root, method_json(analysis), found.coverage, analysis.files, found.details)


def files(result: Overlap) -> dict[str, bytes]:
    rows = io.BytesIO()
    rows.writelines(_csv(result))
    report = {
        "version": OVERLAP_VERSION,
        "merkle_root": result.root,
        "method": result.method,
        "coverage": coverage_json(result.coverage),
        "note": result.note,
        "csv_blake3": blake3(rows.getbuffer()).hexdigest(),
        **result.details["summary"],
    }
    return {OVERLAP_JSON: json_bytes(report), OVERLAP_CSV: rows.getvalue()}


def _csv(result: Overlap) -> Iterator[bytes]:
    """The file may travel alone, so where a verdict needs a caveat, a column `note` gives it.

    It is spelt here, since libraries change how they quote texts and print numbers.
    """
    has_notes = bool(result.note or result.details["summary"]["with_boilerplate"])
    header = [*COLUMNS, "note"] if has_notes else COLUMNS
    yield (",".join(f'"{name}"' for name in header) + "\n").encode()
    names = {file.name: _in_cell(file.name) for file in result.against}
    unread = result.note
    for frame in probe_frames(result.details):
        lines = []
        rows = frame.select("file", "number", *COLUMNS[1:], "boilerplate").iter_rows()
        for name, number, share, document, verdict, documents, boilerplate in rows:
            line = f'"{names[name]}#{number}",{share!r},"{document or ""}","{verdict}",{documents}'
            if has_notes:
                notes = ["has boilerplate"] if boilerplate else []
                if unread and verdict in ("absent", "partial"):
                    notes.append(_UNREAD_NOTE)
                line += f',"{"; ".join(notes)}"'
            lines.append(line + "\n")
        yield "".join(lines).encode()


def _in_cell(text: str) -> str:
    return _FORMULA.sub(r"'\g<0>", text).replace('"', '""')


def overlap(
    manifest: Manifest | PathLike,
    against: Paths,
    out: PathLike | None = None,
    *,
    store: PathLike | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    offline: bool = False,
    progress: Progress = unwatched,
) -> Overlap:
    """Look for the probes of some files in a version. `out` gets overlap.json and overlap.csv."""
    against = each_path(against)
    if offline:
        require_local([manifest])
    opened = open_manifest(manifest, progress)
    inputs = [*opened.files, *map(Path, against)]
    with reserved(out, OVERLAP_FILES, inputs, "overlap"):
        with content_settings(
            [opened],
            store=store,
            against=against,
            workers=workers,
            executor=executor,
            scheduler=scheduler,
            offline=offline,
        ) as settings:
            result = compute(opened, settings, progress)
        if out is None:
            return result
        return replace(result, files=write_files(Path(out), files(result), inputs))
