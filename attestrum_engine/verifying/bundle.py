"""A bundle's checks, in this order: signature, subjects, predicate type, and last its claims."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from attestrum_engine.errors import UsageError, VerificationError
from attestrum_engine.manifest.names import BUNDLE_FILE, MANIFEST_FILE, REPORT_FILES
from attestrum_engine.signing import statements
from attestrum_engine.signing.signer import Signer, open_envelope
from attestrum_engine.verifying.checks import Check, first_difference
from attestrum_engine.verifying.inputs import File, Inputs
from attestrum_engine.verifying.manifest import Examined


@dataclass
class Bundle:
    file: File
    checks: list[Check] = field(default_factory=list)
    signed_by: str = ""
    statement: dict[str, Any] = field(default_factory=dict)
    manifests: list[File] = field(default_factory=list)
    """Those whose bytes it vouches for."""
    is_foreign: bool = False

    @property
    def is_sound(self) -> bool:
        return all(check.outcome != "failed" for check in self.checks)

    def _holds(self, name: str, fault: str | None, otherwise: str) -> bool:
        self.checks.append(Check.of(self.file.location, name, fault, otherwise))
        return not fault

    def authenticate(self, signer: Signer, inputs: Inputs, *, offline: bool) -> None:
        """Nothing here parses a manifest."""
        location = self.file.location
        try:
            envelope = open_envelope(self.file.json, signer, offline=offline)
        except VerificationError as error:
            self._holds(getattr(error, "check", "signature"), str(error), "")
            return
        self.signed_by = envelope.signer
        self._holds("signature", None, "it is valid for the statement")
        self._holds("signer", None, envelope.signer)
        if envelope.is_logged:
            self._holds("log entry", None, "the transparency log holds this signature")
        else:
            self.checks.append(
                Check(location, "log entry", "not run", "a signature by a local key needs none")
            )

        self.statement, fault = statements.parse(envelope.payload_type, envelope.payload)
        if not self._holds("payload type", fault, "an in-toto statement"):
            return
        kind = self.statement.get("predicateType")
        if kind == statements.EXPORT_TYPE:
            self.manifests = list(inputs.manifests)
            is_subject = self._holds(
                "subject", self._unsigned_report(inputs), "the reports have the signed digests"
            )
        else:
            is_subject = self._find_subject(inputs)
        if is_subject:
            self.is_foreign = kind not in (statements.CORPUS_TYPE, statements.EXPORT_TYPE)
            self._holds(
                "predicate type", f"{kind} is not one that we know" * self.is_foreign, str(kind)
            )
        if self.is_sound and not self.manifests:
            raise UsageError(
                f"{location}: is checked against the manifest that it names. Give that too."
            )

    def _find_subject(self, inputs: Inputs) -> bool:
        beside = self.file.beside(MANIFEST_FILE)
        if not inputs.manifests and beside.path.exists():
            inputs.manifests.append(beside)
        if not inputs.manifests:
            self.checks.append(
                Check(self.file.location, "subject", "not run", "no file was given to compare")
            )
            return True
        own = [
            file
            for file in inputs.manifests
            if beside.path.exists() and file.path.samefile(beside.path)
        ]
        candidates = own if own and self.file.path.name == BUNDLE_FILE else inputs.manifests
        subjects = self.statement["subject"]
        self.manifests = [
            file
            for file in candidates
            if any(_has(file, subject["digest"]) for subject in subjects)
        ]
        fault = (
            None if self.manifests else f"{candidates[0].location} is not the file that was signed"
        )
        return self._holds(
            "subject",
            fault,
            f"{', '.join(file.location for file in self.manifests)} has the signed digests",
        )

    def _unsigned_report(self, inputs: Inputs) -> str | None:
        signed = {
            PurePosixPath(str(subject.get("name"))).name: subject["digest"]
            for subject in self.statement["subject"]
        }
        for name in signed.keys() - dict(inputs.reports).keys():
            if name not in REPORT_FILES or not self.file.beside(name).path.is_file():
                return f"{name} was signed, and is not there"
            inputs.reports.append((name, self.file.beside(name)))
        inputs.reports.sort(key=lambda report: REPORT_FILES.index(report[0]))
        for name, file in inputs.reports:
            if name not in signed or not _has(file, signed[name]):
                return f"{file.location} is not a file that was signed"
        return None

    def check_claims(self, examined: Callable[[File], Examined]) -> None:
        if any(examined(file).composition is None for file in self.manifests):
            self.checks.append(
                Check(self.file.location, "predicate", "not run", "the rows can't be read")
            )
            return
        fault = next(filter(None, self._false_claims(examined)), None)
        self._holds(
            "predicate", fault and f"the signed {fault}", "what was signed is true of the rows"
        )

    def _false_claims(self, examined: Callable[[File], Examined]) -> Iterator[str | None]:
        predicate = self.statement.get("predicate")
        facts = [statements.Facts.of(examined(file), file.digests) for file in self.manifests]
        if self.statement["predicateType"] == statements.EXPORT_TYPE:
            truths = [statements.export_claims(facts)]
        else:
            truths = list(map(statements.corpus_claims, facts))
        for truth in truths:
            yield first_difference(_comparable(predicate, truth), truth)


def _has(file: File, signed: dict[str, str]) -> bool:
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
        known["signalCoverage"] = dict.fromkeys(truth["signalCoverage"], 0) | coverage
    return known
