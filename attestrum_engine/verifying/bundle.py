"""A bundle's checks, in this order: signature, subjects, predicate type, and last its claims."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from attestrum_engine.base.errors import VerificationError
from attestrum_engine.base.names import (
    BUNDLE_FILE,
    MANIFEST_FILE,
    PUBLISHED_FILES,
    PUBLISHED_FOLDER,
)
from attestrum_engine.signing.opening import open_envelope
from attestrum_engine.signing.signer import Signer
from attestrum_engine.verifying import statements
from attestrum_engine.verifying.checks import LISTED, Check
from attestrum_engine.verifying.evidence.catalog import name_by_content
from attestrum_engine.verifying.file import File
from attestrum_engine.verifying.inputs import Inputs
from attestrum_engine.verifying.json_values import first_difference
from attestrum_engine.verifying.manifest import Examined


class Subjects(NamedTuple):
    fault: str | None
    files: Sequence[File] = ()
    found: Inputs = Inputs()
    """Those of the files that were not given, and lie beside the bundle."""


@dataclass(frozen=True)
class Bundle:
    file: File
    checks: Sequence[Check]
    signed_by: str = ""
    statement: Mapping[str, Any] = field(default_factory=dict)
    subjects: Subjects = field(default_factory=lambda: Subjects(None))
    is_foreign: bool = False

    @property
    def is_sound(self) -> bool:
        return all(check.outcome != "failed" for check in self.checks)

    @property
    def is_export(self) -> bool:
        return self.statement.get("predicateType") == statements.EXPORT_TYPE

    @property
    def signs_only_roots(self) -> bool:
        """Whether it is of proofs that were signed with no manifest at hand."""
        match self.statement.get("predicate"):
            case {"manifests": [], "merkleRoots": [_, *_]}:
                return self.is_export
        return False

    def signed_roots(self) -> dict[str, int | None]:
        """The roots that it states, each with its manifest's number of rows if it signs one."""
        predicate = self.statement.get("predicate")
        with suppress(KeyError, TypeError, ValueError, OverflowError):
            if predicate and predicate["merkleAlgorithm"] == statements.MERKLE_ALGORITHM:
                if self.signs_only_roots:
                    return dict.fromkeys(predicate["merkleRoots"])
                if self.is_export:
                    return {
                        one["merkleRoot"]: int(one["rowCount"]) for one in predicate["manifests"]
                    }
                return {predicate["merkleRoot"]: int(predicate["manifest"]["rowCount"])}
        return {}

    def manifests(self, given: Sequence[File]) -> Sequence[File]:
        """The manifests whose bytes it vouches for, once its claims have been checked."""
        if not self.is_export:
            return self.subjects.files
        if self.signs_only_roots:
            return []
        try:
            claimed = [dict(one["digestSet"]) for one in self.statement["predicate"]["manifests"]]
        except (KeyError, TypeError, ValueError):
            return given
        named = [next((file for file in given if _has_digest(file, one)), None) for one in claimed]
        # Unless each is there, its claims are held against all that were given, and so fail.
        return [file for file in named if file] if named and all(named) else given

    def check_claims(self, given: Sequence[File], examined: Mapping[File, Examined]) -> Check:
        if not given or self.signs_only_roots:  # Proofs need no manifest.
            return Check(
                self.file.location, "predicate", "not run", "its roots are the signer's word"
            )
        manifests = self.manifests(given)
        if not manifests or not all(file in examined for file in manifests):
            return Check.of(self.file.location, "predicate", "its subject is not a manifest", "")
        if any(examined[file].composition is None for file in manifests):
            return Check(self.file.location, "predicate", "not run", "the rows can't be read")
        facts = [statements.Facts.of(examined[file], file.digests) for file in manifests]
        fault = next(filter(None, self._false_claims(facts)), None)
        return Check.of(
            self.file.location,
            "predicate",
            fault and f"the signed {fault}",
            "what was signed is true of the rows",
        )

    def _false_claims(self, manifests: Sequence[statements.Facts]) -> Iterator[str | None]:
        def difference(truth: dict[str, Any]) -> str | None:
            return first_difference(_comparable(self.statement.get("predicate"), truth), truth)

        if self.is_export:
            yield difference(statements.export_claims(manifests))
            return
        for facts in manifests:
            if difference(statements.corpus_claims(facts.as_rust_counts())):
                yield difference(statements.corpus_claims(facts))


def authenticate(file: File, signer: Signer, inputs: Inputs, *, offline: bool) -> Bundle:
    """Check all of a bundle but its claims. Nothing here reads a manifest's rows."""

    def check(name: str, fault: str | None, otherwise: str = "") -> Check:
        return Check.of(file.location, name, fault, otherwise)

    # 1. The signer that was named signed the envelope.
    try:
        envelope = open_envelope(file.json, signer, offline=offline)
    except VerificationError as error:
        return Bundle(file, [check(getattr(error, "check", "signature"), error.message)])
    checks = [
        check("signature", None, "it is valid for the statement"),
        check("signer", None, envelope.signer),
    ]
    if envelope.is_logged:
        checks.append(check("log entry", None, "the transparency log holds this signature"))
    else:
        detail = "a signature by a local key needs none"
        checks.append(Check(file.location, "log entry", "not run", detail))

    # 2. The envelope holds a statement.
    statement, fault = statements.parse(envelope.payload_type, envelope.payload)
    checks.append(check("payload type", fault, "an in-toto statement"))
    if fault:
        return Bundle(file, checks)

    # 3. The statement is about these very files.
    kind = statement.get("predicateType")
    find = _exported_files if kind == statements.EXPORT_TYPE else _signed_manifests
    subjects = find(file, statement["subject"], inputs)
    if subjects.fault:
        return Bundle(file, [*checks, check("subject", subjects.fault)])
    if subjects.files:
        names = ", ".join(subject.location for subject in subjects.files[:LISTED])
        if len(subjects.files) > LISTED:
            names += f" and {len(subjects.files) - LISTED:,} more"
        checks.append(check("subject", None, f"the signed digests are those of {names}"))
    else:
        checks.append(Check(file.location, "subject", "not run", "no file was given to compare"))

    # 4. We know what it claims of them.
    is_foreign = kind not in (statements.CORPUS_TYPE, statements.EXPORT_TYPE)
    fault = f"{kind} is not one that we know" if is_foreign else None
    checks.append(check("predicate type", fault, str(kind)))
    return Bundle(file, checks, envelope.signer, statement, subjects, is_foreign)


def _signed_manifests(bundle: File, subjects: Sequence[dict[str, Any]], inputs: Inputs) -> Subjects:
    """The manifests that a bundle signs. A sealed folder's is held to that folder's own manifest."""
    beside, found = bundle.beside(MANIFEST_FILE), Inputs()
    candidates = inputs.manifests or inputs.attachments
    own = tuple(file for file in candidates if file.place == beside.place)
    if own and bundle.path.name == BUNDLE_FILE:
        candidates = own
    elif not inputs.manifests and beside.path.exists():
        candidates, found = (beside,), Inputs(manifests=(beside,))
    signed = [
        file for file in candidates if any(_has_digest(file, one["digest"]) for one in subjects)
    ]
    if candidates and not signed:
        return Subjects(f"{candidates[0].location} is not the file that was signed")
    return Subjects(None, signed, found)


def _exported_files(bundle: File, subjects: Sequence[dict[str, Any]], inputs: Inputs) -> Subjects:
    """The files that a bundle signs. Each must be at hand, perhaps renamed, but not as another."""
    signed = [(PurePosixPath(str(one.get("name"))).name, one["digest"]) for one in subjects]
    names = {name for name, _ in signed}
    by_name: dict[str | None, list[File]] = defaultdict(list)
    for file in inputs.derived:
        by_name[file.path.name if file.path.name in names else None].append(file)
    files, found = [], []
    for name, digest in signed:
        given = [file for file in (*by_name[name], *by_name[None]) if _has_digest(file, digest)]
        files += given
        if given:
            continue
        beside = _beside(bundle, name)
        if beside is None:
            return Subjects(f"{name} was signed, and is not there")
        if not _has_digest(beside, digest):
            return Subjects(f"{beside.location} is not the file that was signed")
        kind = name_by_content(beside)
        files.append(beside)
        found.append(Inputs.of(beside, None if kind in (MANIFEST_FILE, BUNDLE_FILE) else kind))
    return Subjects(None, files, Inputs.joined(found))


def _beside(bundle: File, name: str) -> File | None:
    if name and os.path.isfile(bundle.path.parent / name):
        return bundle.beside(name)
    inner = f"{PUBLISHED_FOLDER}/{name}"
    if inner in PUBLISHED_FILES and os.path.isfile(bundle.path.parent / inner):
        return File(
            bundle.path.parent / inner, f"{bundle.beside(PUBLISHED_FOLDER).location}/{name}"
        )
    return None


def _has_digest(file: File, signed: Mapping[str, str]) -> bool:
    known = signed.keys() & file.digests.keys()
    return bool(known) and all(str(signed[name]).lower() == file.digests[name] for name in known)


def _comparable(claimed: object, truth: object) -> object:
    """The claims less the fields that can't be checked. A signal that is left out counts as 0."""
    if isinstance(claimed, list) and isinstance(truth, list) and len(claimed) == len(truth):
        return list(map(_comparable, claimed, truth))
    if not isinstance(claimed, dict) or not isinstance(truth, dict):
        return claimed
    known = {key: _comparable(claimed[key], truth[key]) for key in truth if key in claimed}
    if isinstance(coverage := known.get("signalCoverage"), dict):
        stated = {name: rate for name, rate in coverage.items() if rate is not None}
        known["signalCoverage"] = dict.fromkeys(truth["signalCoverage"], 0) | stated
    return known
