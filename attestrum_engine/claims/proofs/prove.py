"""prove: for each id or file, a proof that the document is, or is not, under a manifest's root."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from attestrum_engine.base import limits
from attestrum_engine.base.errors import UsageError, reading
from attestrum_engine.base.file_kinds import is_file
from attestrum_engine.base.files import PathLike, Paths, checksum, each_path, write_many
from attestrum_engine.base.progress import Progress, Status, unwatched
from attestrum_engine.base.remote.urls import is_url, require_path, shown
from attestrum_engine.base.text import counted
from attestrum_engine.claims.proofs.locating import Located, locate
from attestrum_engine.claims.proofs.statements import NOT_STATED, proof_bytes
from attestrum_engine.manifest.opening import open_manifest
from attestrum_engine.manifest.reader import Manifest

OF_CONTENT = (
    "A proof is of exact content. It says nothing of edited copies, nor of labels, "
    "so not whether a document was trained on."
)


@dataclass(frozen=True)
class Proof:
    document_id: str
    is_included: bool
    """Whether the manifest has a row for it, be that row trained on or not."""
    path: Path
    file: Path | None
    """The document's own, if it was given as one."""


@dataclass(frozen=True)
class Proofs:
    root: str
    proofs: Sequence[Proof]
    """One for each id or file that was given, in their order. Those of one id share a path."""

    @property
    def files(self) -> list[Path]:
        return list(dict.fromkeys(proof.path for proof in self.proofs))

    def summary(self) -> str:
        present = len({proof.document_id for proof in self.proofs if proof.is_included})
        return (
            f"prove: {counted(present, 'document')} present and {len(self.files) - present:,} absent "
            f"under the root {self.root}"
        )


class _Target(NamedTuple):
    query: str
    document_id: str
    file: Path | None = None


def prove(
    manifest: Manifest | PathLike,
    documents: Paths,
    out: PathLike,
    progress: Progress = unwatched,
) -> Proofs:
    """Write `out`/ID.json for each of `documents`: a whole id, or a file, which is hashed whole."""
    require_path(out)
    given = each_path(documents)
    if not given:
        raise UsageError("Name at least one id or file to prove.")
    if len(given) > limits.PROOFS:
        raise UsageError(
            f"{len(given):,} proofs are more than the limit of {limits.PROOFS:,} at a time."
        )
    opened = open_manifest(manifest, progress)
    targets = []
    for one in given:
        targets.append(_target(one))
        progress(Status("Hashing", len(targets), len(given), "files"))

    located = locate(opened, [target.document_id for target in targets], progress)
    for target in targets:
        _require_no_sha256(target, located)

    names = {document_id: f"{document_id}.json" for document_id in located.places}
    write_many(
        Path(out),
        list(names.values()),
        (proof_bytes(located, document_id) for document_id in names),
        [*opened.files, *(target.file for target in targets if target.file)],
    )
    proofs = [
        Proof(one, located.leaf_of(one) is not None, Path(out, names[one]), file)
        for _, one, file in targets
    ]
    return Proofs(located.root, proofs)


def _target(given: PathLike) -> _Target:
    """Anything could be proved absent, so whatever may be a slip is refused."""
    query, path = os.fspath(given), Path(given)
    typed = query.strip().lower() if isinstance(given, str) else ""
    is_id = re.fullmatch("[0-9a-f]{64}", typed)
    if is_url(query):
        raise UsageError(
            f"{shown(query)}: a proof is of content, and a URL is a label. "
            "`attestrum lookup` finds the ids of a URL."
        )
    with reading(query):
        of_file = checksum(path) if is_file(path) else None
    if is_id and of_file not in (None, typed):
        raise UsageError(
            f"{query}: is an id, and also the name of a file with other content. "
            f"For the file, write {os.path.join(os.curdir, query)}. For the id, work in another folder."
        )
    if of_file:
        return _Target(query, of_file, path)
    if is_id:
        return _Target(query, typed)
    if query and path.exists():
        raise UsageError(f"{query}: is not a regular file. Name each document's own file.")
    if re.fullmatch("[0-9a-f]+", typed):
        raise UsageError(
            f"{query}: is no file, and has {counted(len(typed), 'hex digit')} where an id has 64. "
            "A proof needs the whole id, which `attestrum list` gives."
        )
    raise UsageError(
        f"{query or 'An empty argument'}: is neither a file nor an id of 64 hex digits. "
        "For a document in the corpus, `attestrum list` and `attestrum search` print its document_id."
    )


def _require_no_sha256(target: _Target, located: Located) -> None:
    """Its proof of absence would be sound, and would mislead about a document that is there."""
    typed = target.document_id
    if target.file or typed == NOT_STATED or located.leaf_of(typed):
        return
    if meant := located.id_by_sha256.get(typed):
        raise UsageError(
            f"{target.query}: is the SHA-256 of a document in the manifest, not its id. "
            f"Its id, which is a BLAKE3, is {meant}."
        )
