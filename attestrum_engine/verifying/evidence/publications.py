"""A published folder is checked by describing its manifest and bundle again."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from attestrum_engine.base import names
from attestrum_engine.base.errors import InputError, UsageError
from attestrum_engine.base.names import CARD_FILE, CROISSANT_FILE, CYCLONEDX_FILE, PUBLISHED_FILES
from attestrum_engine.base.remote import urls
from attestrum_engine.verifying.checks import Check
from attestrum_engine.verifying.evidence.kind import Case, Evidence
from attestrum_engine.verifying.evidence.remaking import (
    Remade,
    compared,
    failed,
    fields_of,
    unjudged,
    with_detail,
)
from attestrum_engine.verifying.file import File, Report

if TYPE_CHECKING:
    from attestrum_engine.reports.publication.stated import Stated

_ANY_VERSION = "attestrum-publication/[0-9]+"
_STATED = "name, version, date and citation"


def _name_of(file: File) -> str | None:
    if re.match(rf"---\r?\n# {_ANY_VERSION}", file.start):
        return CARD_FILE
    if not file.is_json:
        return None
    if "attestrum:format" in file.json:
        return CROISSANT_FILE
    is_ours = file.json.get("bomFormat") == "CycloneDX" and b'"attestrum:format"' in file.data
    return CYCLONEDX_FILE if is_ours else None


def folder_of(report: Report) -> Path:
    """The published folder that one of its files lies in."""
    return report.file.place.parents[report.kind.count("/")]


def _check(reports: Sequence[Report], case: Case) -> Iterator[Remade]:
    for folder in dict.fromkeys(map(folder_of, reports)):
        own = [report for report in reports if folder_of(report) == folder]
        yield from _check_folder(_Folder(folder, own), case)


class _Folder:
    def __init__(self, path: Path, reports: Sequence[Report]) -> None:
        self.path, self.reports = path, reports
        self._location = reports[0].file.location
        for _ in reports[0].kind.split("/"):
            self._location = urls.parent(self._location)

    def file(self, name: str) -> File:
        given = (report.file for report in self.reports if report.kind == name)
        return next(given, File(self.path / name, urls.child(self._location, name)))

    def if_there(self, name: str) -> File | None:
        file = self.file(name)
        return file if file.path.is_file() else None

    def all_failed(self, reason: str) -> list[Remade]:
        return [failed(file, reason) for _, file in self.reports]


def _check_folder(folder: _Folder, case: Case) -> list[Remade]:
    from attestrum_engine.reports.publication.files import made_files
    from attestrum_engine.verifying.describing import describe

    # 1. Take what no manifest gives from croissant.json.
    source = folder.file(CROISSANT_FILE)
    version = str(fields_of(source).get("attestrum:format"))
    if version != names.PUBLICATION_VERSION and re.fullmatch(_ANY_VERSION, version):
        return [unjudged(one, f"this release does not read {version}") for one in folder.reports]
    bundle = folder.if_there(names.PUBLISHED_BUNDLE)
    stated = _stated(source, bundle, case)
    if stated is None:
        return folder.all_failed(
            f"{CROISSANT_FILE}, which gives the {_STATED}, is missing or damaged"
        )

    # 2. Make the files again.
    manifest = _manifest(folder, case)
    fields = folder.if_there(names.PUBLISHED_FIELDS) if stated.with_fields else None
    if stated.with_fields and not fields:
        return folder.all_failed(f"{names.PUBLISHED_FIELDS} was published, and is missing")
    made = made_files(describe(stated, manifest, bundle, fields, case.progress))

    # 3. Each is there, with these very bytes.
    remade = [_compared(report, made[report.kind], source) for report in folder.reports]
    missing = [
        Check(folder.file(name).location, "report", "failed", "it was published, and is missing")
        for name in made
        if manifest.place == folder.file(names.PUBLISHED_MANIFEST).place
        and not folder.if_there(name)
    ]
    return [replace(remade[0], of_inputs=missing), *remade[1:]]


def _stated(source: File, bundle: File | None, case: Case) -> "Stated | None":
    from attestrum_engine.reports.publication.stated import KEY, Stated
    from attestrum_engine.verifying.describing import key_text

    try:
        stated = msgspec.convert(fields_of(source).get(KEY), Stated)
        stated.require_valid()
    except (msgspec.ValidationError, UsageError, UnicodeError):
        return None
    signer = case.expected.signer
    if bundle and signer is None:
        return stated
    # The card must show the key that the bundle was just checked with, and no other.
    key = key_text(signer.key) if bundle and signer and signer.key else None
    return msgspec.structs.replace(stated, public_key=key)


def _manifest(folder: _Folder, case: Case) -> File:
    """The folder's own if that was given. Or one with the digest that the files name."""
    own = folder.file(names.PUBLISHED_MANIFEST).place
    text = folder.file(CROISSANT_FILE).data
    candidates = [file for file in case.manifests if file.place == own] or [
        file for file in case.manifests if file.digests["sha256"].encode() in text
    ]
    return (candidates or case.manifests)[0]


def _compared(report: Report, expected: bytes, source: File) -> Remade:
    try:
        remade = compared(report, expected, {})
    except InputError as error:
        fault = "it " + str(error).partition(f"{report.file.path.name}: ")[2].rstrip(".")
        return failed(report.file, fault)
    if "/" in report.kind or remade.check.outcome != "passed":
        return remade
    remade = with_detail(remade, f", taking the {_STATED} as stated")
    return replace(remade, headings={_STATED: source})


PUBLICATION = Evidence(PUBLISHED_FILES, _name_of, _check, starts_from="composition")
