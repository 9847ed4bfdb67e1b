"""Reports are checked by making them again, with their own label and timestamp."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import zip_longest
from typing import Any

from attestrum_engine.errors import InputError, UsageError
from attestrum_engine.files import PathLike
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.progress import Progress
from attestrum_engine.reports import diff
from attestrum_engine.reports.export import compute, report_files
from attestrum_engine.verifying.checks import Check, first_difference
from attestrum_engine.verifying.inputs import File


def manifests_needed(reports: Sequence[tuple[str, File]]) -> int | None:
    for name, file in reports:
        if name == "report.md":
            return 2 if file.data.startswith(diff.TITLE.encode()) else 1
        if name in ("report.json", "details.json"):
            return 1 if "corpus" in file.json or "tool" in file.json else 2
    return None


def require_manifests(reports: Sequence[tuple[str, File]], given: int) -> None:
    needed = manifests_needed(reports)
    if reports and given not in ([needed] if needed else [1, 2]):
        which = "its two manifests, the old one first" if needed == 2 else "its manifest"
        raise UsageError(
            f"{reports[0][1].location}: a report is checked against {which}. Give that after it."
        )


def check_reports(
    reports: Sequence[tuple[str, File]],
    manifests: Sequence[Manifest],
    policy: PathLike | None,
    progress: Progress,
) -> Iterator[Check]:
    result, gate = compute(manifests, policy, progress)
    made = cache(partial(report_files, result, gate))
    for name, file in reports:
        expected = made(*_label_and_timestamp(name, file)).get(name)
        if expected != file.data:  # Release 0.1.0 printed the credentials that a label held.
            stored = made(*_label_and_timestamp(name, file), as_stored=True).get(name)
            expected = stored if stored == file.data else expected
        if expected is None and name.startswith("policy"):
            yield Check(
                file.location, "report", "not run", "it can only be made again with --policy FILE"
            )
        else:
            fault = (
                "these manifests give no such file"
                if expected is None
                else _difference(name, file, expected)
            )
            yield Check.of(file.location, "report", fault, "the manifests give these very bytes")


def _label_and_timestamp(name: str, file: File) -> tuple[str | None, str | None]:
    """report.md has them only in escaped form, so they are taken from the JSON beside it."""
    fields: dict[str, Any] = {}
    for source in (
        [file] if name.endswith(".json") else map(file.beside, ("report.json", "details.json"))
    ):
        with suppress(InputError, UsageError):
            fields |= source.json
    corpus = fields.get("corpus")
    label = corpus.get("manifest") if isinstance(corpus, dict) else fields.get("label")
    label, timestamp = (
        text.encode(errors="replace").decode() if isinstance(text, str) else None
        for text in (label, fields.get("timestamp"))
    )
    return label, timestamp


def _difference(name: str, file: File, expected: bytes) -> str | None:
    if file.data == expected:
        return None
    if file.data.replace(b"\r\n", b"\n") == expected:
        return "its line ends were changed to CRLF"
    if name.endswith(".json"):
        return (
            first_difference(file.json, json.loads(expected))
            or "it has the right values in another layout"
        )
    lines = zip_longest(file.data.split(b"\n"), expected.split(b"\n"))
    number, line = next(
        (number, right) for number, (found, right) in enumerate(lines, 1) if found != right
    )
    return f"line {number} should be {line.decode()[:200] if line else 'empty'}"
