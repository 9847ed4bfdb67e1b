"""What making a report again showed, and the comparison of its bytes."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Any

from attestrum_engine.base.errors import InputError, UsageError
from attestrum_engine.base.files import PathLike
from attestrum_engine.verifying.checks import Check, PolicyResult
from attestrum_engine.verifying.file import File, Report
from attestrum_engine.verifying.json_values import first_difference


@dataclass(frozen=True)
class Remade:
    file: File
    check: Check
    borrowed: Mapping[str, File] = field(default_factory=dict)
    """What no manifest gives, such as a label, and the file that it was taken from."""
    brought: Sequence[tuple[str, PathLike]] = ()
    """What else it was made from, such as a policy, and where the verifier said that is."""
    of_inputs: Sequence[Check] = ()
    """Of what was brought."""
    policy: PolicyResult | None = None
    """How the manifests fared, if it is a policy's report and that was measured again."""
    headings: Mapping[str, File] = field(default_factory=dict)
    """As `borrowed`, but of a file that is made after the signing, so that none need be signed."""
    is_open: bool = False
    """Whether its figures could not be computed again, so that the verdict must say so."""


_ABRIDGED = re.compile(rb"bytes, BLAKE3 [0-9a-f]{64} \\?\(abridged")


def compared(report: Report, expected: bytes | None, borrowed: Mapping[str, File]) -> Remade:
    if expected and _ABRIDGED.search(expected) and not _ABRIDGED.search(report.file.data):
        return unjudged(
            report, "it spells out long labels that this release abridges. Export again."
        )
    fault = "these manifests give no such file"
    return _judged(report, fault if expected is None else difference(report, expected), borrowed)


def found_same(report: Report, borrowed: Mapping[str, File]) -> Remade:
    """For a file that has the digest of what was made again."""
    return _judged(report, None, borrowed)


def _judged(report: Report, fault: str | None, borrowed: Mapping[str, File]) -> Remade:
    detail = "the manifests give these very bytes"
    if borrowed:
        detail += f", taking the {' and '.join(borrowed)} as stated"
    return Remade(report.file, Check.of(report.file.location, "report", fault, detail), borrowed)


def companion(report: Report, kind: str, reports: Sequence[Report]) -> File:
    """The file of that kind that was written with `report`. It may not exist."""
    if report.kind == kind:
        return report.file
    folder = report.file.place.parent
    given = [one.file for one in reports if one.kind == kind and one.file.place.parent == folder]
    return given[0] if given else report.file.beside(kind)


def required_companion(report: Report, kind: str, reports: Sequence[Report]) -> File:
    source = companion(report, kind, reports)
    if not source.path.exists():
        raise UsageError(
            f"{report.file.location}: is checked with the {kind} that was written with it. "
            "Put that beside it."
        )
    return source


def fields_of(file: File) -> dict[str, Any]:
    """Nothing, if it is missing or damaged: its own check says so."""
    with suppress(InputError, UsageError):
        return file.json
    return {}


def format_version(file: File, versions: Sequence[str]) -> int | None:
    """Which of a format's versions a JSON report says that it has, counting from 1."""
    stated = fields_of(file).get("version")
    return versions.index(stated) + 1 if stated in versions else None


def unjudged(report: Report, reason: str) -> Remade:
    return Remade(report.file, Check(report.file.location, "report", "unsupported", reason))


def failed(file: File, fault: str) -> Remade:
    return Remade(file, Check(file.location, "report", "failed", fault))


def with_detail(remade: Remade, more: str) -> Remade:
    """With more words after its detail, if it passed."""
    if remade.check.outcome != "passed":
        return remade
    return replace(remade, check=replace(remade.check, detail=remade.check.detail + more))


def difference(report: Report, expected: bytes) -> str | None:
    data = report.file.data
    if data == expected:
        return None
    if data.replace(b"\r\n", b"\n") == expected:
        return "its line ends were changed to CRLF"
    if report.kind.endswith(".json"):
        return (
            first_difference(report.file.json, json.loads(expected))
            or "it has the right values in another layout"
        )
    lines = zip_longest(data.split(b"\n"), expected.split(b"\n"))
    number, line = next(
        (number, right) for number, (found, right) in enumerate(lines, 1) if found != right
    )
    return f"line {number} should be {line.decode()[:200] if line else 'empty'}"
