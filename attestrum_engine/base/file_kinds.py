"""Telling what a file is, before an output takes its place."""

import os
import re
import stat
from enum import Enum
from pathlib import Path

from attestrum_engine.base import names


class Kind(Enum):
    KEY = "a key"
    MANIFEST = "a manifest"
    ROOT = "a manifest's root"
    FIELDS = "a manifest's kept fields"
    BUNDLE = "a signature bundle"
    STORE = "part of a content store"
    REPORT = "a report or disclosure"
    REVIEW = "a review"
    OTHER = "another file"


_BY_NAME = {
    names.MANIFEST_FILE: Kind.MANIFEST,
    names.ROOT_FILE: Kind.ROOT,
    names.BUNDLE_FILE: Kind.BUNDLE,
}
_WINDOW = 1 << 20
_KEY = rb"(?m)^(\xef\xbb\xbf)?[ \t]*-----BEGIN [A-Z0-9 ]*KEY[A-Z ]*-----\r?$"
_BUNDLE = rb'"dsseEnvelope"\s*:|"mediaType"\s*:\s*"application/vnd\.dev\.sigstore\.'
_JSON_REPORT = (
    rb'"(tool|version|report_version|attestrum:format)"\s*:\s*"attestrum-[a-z-]+(/[0-9.]+)?"'
)
_PROOF = rb'"predicateType"\s*:\s*"https://attestrum\.com/attestation/(non-)?inclusion-proof/'
_OUR_BOM = rb'\{"name":"attestrum:format","value":"attestrum-publication/'
_REVIEW = rb'(?i)\A[^\n]*"format"\s*:\s*"attestrum-review/|\n\{"format":"attestrum-review/'
_TEXT_REPORT = (
    rb"\A# attestrum [a-z]+ \xe2\x80\x94 "
    rb"|\n(- |<p>)Corpus root \(BLAKE3 Merkle\), which covers the content:"
    rb'|\n<meta name="generator" content="attestrum-dossier/'
    rb"|\A---\r?\n# attestrum-publication/"
    rb'|\A"rank","domain",'
    rb'|\A"query","verdict","rows",'
    rb'|\A"probe","share","document_id",'
)


def kind_of(path: Path) -> Kind | None:
    """What stands at `path`, through any links. None if no regular file does."""
    target = Path(os.path.realpath(path))
    if _is_in_store(target) or _is_in_store(Path(os.path.abspath(path))):
        return Kind.STORE
    name = target.name.lower()
    if name == names.REVIEW_FILE:  # Even if it is not there yet, `list` would read it.
        return Kind.REVIEW
    if not is_file(path):
        return None
    with path.open("rb") as file:
        head = file.read(_WINDOW)
        file.seek(max(0, file.seek(0, os.SEEK_END) - _WINDOW))
        tail = file.read()
    if kind := _by_content(head, tail):
        return kind
    # A damaged one is still evidence.
    if name == names.FIELDS_FILE and keeps_fields(target.with_name(names.MANIFEST_FILE)):
        return Kind.FIELDS
    return _BY_NAME.get(name, Kind.OTHER)


def keeps_fields(manifest: Path) -> bool:
    """Whether a manifest's footer has the key for kept fields. Parquet puts its length before it."""
    if not is_file(manifest) or manifest.stat().st_size < 8:
        return False
    with manifest.open("rb") as file:
        end = file.seek(-8, os.SEEK_END)
        length = int.from_bytes(file.read(4), "little")
        if file.read() != b"PAR1":
            return False
        file.seek(max(0, end - length))
        return bytes([len(names.FIELDS_KEY)]) + names.FIELDS_KEY.encode() in file.read()


def _by_content(head: bytes, tail: bytes) -> Kind | None:
    if head.startswith(b"PAR1"):
        if names.FIELDS_PROFILE_KEY.encode() in tail:
            return Kind.FIELDS
        return Kind.MANIFEST if names.VERSION_KEY.encode() in tail else None
    if (text := head.removeprefix(b"\xef\xbb\xbf").lstrip()).startswith(b"{"):
        if re.search(_REVIEW, text):
            return Kind.REVIEW
        if re.search(_BUNDLE, head + tail):
            return Kind.BUNDLE
        if re.search(_PROOF, head):
            return Kind.REPORT
        return Kind.REPORT if re.search(_JSON_REPORT + b"|" + _OUR_BOM, head + tail) else None
    if re.search(_TEXT_REPORT, head):
        return Kind.REPORT
    return Kind.KEY if re.search(_KEY, head) else None


def _is_in_store(path: Path) -> bool:
    return any(
        part.name.lower() in names.STORE_PARTS and is_store(part.parent)
        for part in (path, *path.parents)
    )


def is_store(folder: Path) -> bool:
    return is_file(folder / names.STORE_MARKER) or stat.S_ISDIR(_mode(folder / "cas" / "blake3"))


def is_file(path: Path) -> bool:
    """As `Path.is_file`, but it raises where it may not look, and does not answer no."""
    return stat.S_ISREG(_mode(path))


def _mode(path: Path) -> int:
    try:
        return os.stat(path).st_mode
    except (FileNotFoundError, NotADirectoryError):
        return 0
