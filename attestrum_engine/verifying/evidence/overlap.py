"""overlap.json and overlap.csv are checked by looking for the same probes again."""

from collections.abc import Iterator, Sequence

from attestrum_engine.base.names import OVERLAP_FILES, OVERLAP_VERSION
from attestrum_engine.content.settings import ContentSettings
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.verifying.evidence.content_reports import (
    NOTHING_READ,
    Json,
    Obstacle,
    Written,
    with_probes,
)
from attestrum_engine.verifying.evidence.kind import Case, Evidence, best_of, by_marks
from attestrum_engine.verifying.evidence.remaking import Remade
from attestrum_engine.verifying.file import Report

JSON, CSV = OVERLAP_FILES


def _check(reports: Sequence[Report], case: Case) -> Iterator[Remade]:
    for written in Written.each(reports, JSON):
        choices = case.subjects(written.source, 1)
        yield from best_of(_remade(written, manifest, case) for (manifest,) in choices)


def _remade(written: Written, manifest: Manifest, case: Case) -> list[Remade]:
    from attestrum_engine.reports import overlap

    known = {"version": OVERLAP_VERSION, "merkle_root": case.root_of(manifest)}
    probes = written.probes(case.expected.against)
    if isinstance(probes, Obstacle):
        return written.left_open(probes, known, _agrees)
    if not probes:
        return written.failed(f"{JSON} names no probes")
    try:
        result = overlap.compute(
            manifest, ContentSettings(case.expected.store, probes), case.progress
        )
    except overlap.NothingRead:
        return written.left_open(Obstacle(NOTHING_READ), known, _agrees)
    return with_probes(written.checked(overlap.files(result), known, _agrees), probes)


def _agrees(report: Report, stated: Json) -> str | None:
    is_named = report.file.digests["blake3"] == stated["csv_blake3"]
    return None if is_named else f"it does not have the digest that {JSON} gives it"


OVERLAP = Evidence(
    OVERLAP_FILES,
    by_marks({'"probe","share",': CSV}, {OVERLAP_VERSION: JSON}),
    _check,
    manifests_needed=lambda _: 1,
    reads_content=lambda _: True,
    starts_from="composition",
)
