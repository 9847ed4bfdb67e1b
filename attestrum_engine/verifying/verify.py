"""Runs the checks that the given files and options call for."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from attestrum_engine.base.errors import InputError, UsageError
from attestrum_engine.base.files import PathLike
from attestrum_engine.base.messages import Option
from attestrum_engine.base.names import BUNDLE_FILE, DOSSIER_FILE, FIELDS_FILE
from attestrum_engine.base.progress import Progress, unwatched
from attestrum_engine.base.remote.urls import require_local
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.signing.opening import no_signer_given
from attestrum_engine.verifying.bundle import Bundle
from attestrum_engine.verifying.checks import Anchor, Check, Verdict
from attestrum_engine.verifying.coverage import authenticated, coverage_checks, signed_places
from attestrum_engine.verifying.evidence.catalog import EVIDENCE_OF, by_kind
from attestrum_engine.verifying.evidence.checking import check_reports, roots_named
from attestrum_engine.verifying.evidence.kind import Case
from attestrum_engine.verifying.evidence.policies import POLICY_FILES, stated_result
from attestrum_engine.verifying.evidence.remaking import Remade
from attestrum_engine.verifying.expected import Expected
from attestrum_engine.verifying.file import File, Report
from attestrum_engine.verifying.first_pass import examining
from attestrum_engine.verifying.inputs import Inputs, gather
from attestrum_engine.verifying.manifest import Examined
from attestrum_engine.verifying.proofs import (
    check_proofs,
    roots_of_manifests,
    roots_without_manifests,
)
from attestrum_engine.verifying.proved import Proved


def verify(
    files: Sequence[Manifest | PathLike],
    expected: Expected | None = None,
    progress: Progress = unwatched,
) -> Verdict:
    """Check manifests, reports, bundles and folders of them. A failed check is no exception."""
    expected = expected or Expected()
    if expected.offline:
        require_local([*files, *expected.against])
    return verify_inputs(gather(files, progress), expected, progress)


def verify_inputs(inputs: Inputs, expected: Expected, progress: Progress) -> Verdict:
    if expected.signer is None:
        if inputs.bundles:
            raise no_signer_given(inputs.bundles[0].location, inputs.bundles[0].json)
        return Verification(inputs, expected, progress).run()
    bundles, inputs = authenticated(inputs, expected.signer, offline=expected.offline)
    if all(bundle.is_sound for bundle in bundles):
        return Verification(inputs, expected, progress, bundles).run()
    skipped = [
        Check(file.location, "manifest", "not run", "a bundle failed first")
        for file in inputs.manifests
    ]
    return Verdict(
        [*(check for bundle in bundles for check in bundle.checks), *skipped],
        is_foreign=all(bundle.is_sound or bundle.is_foreign for bundle in bundles),
    )


@dataclass(frozen=True)
class Verification:
    inputs: Inputs
    expected: Expected
    progress: Progress
    bundles: Sequence[Bundle] = ()
    """Each has been authenticated. Its claims are still to be checked."""
    for_signing: bool = False
    examined: dict[File, Examined] = field(default_factory=dict)

    def run(self) -> Verdict:
        inputs, expected = self.inputs, self.expected
        self._require_fitting_files()
        self._require_fitting_options()
        roots = self._pins(Option("roots"), expected.roots)
        sha256s = self._pins(Option("sha256s"), expected.sha256s)
        signed = signed_places(self.bundles, inputs)
        if expected.sha256s or self.for_signing:
            # Hashed before the pass, which ends by making sure that the file is still the same.
            for file in inputs.manifests:
                _ = file.digests
        with examining(
            inputs.manifests,
            inputs.reports,
            self.progress,
            with_policy=expected.policy is not None,
            count_signals_of=[
                file for file in inputs.manifests if self.for_signing or file.place in signed
            ],
        ) as examined:
            self.examined.update(examined)
            return self._verdict(roots, sha256s, signed)

    def _verdict(
        self, roots: Sequence[str | None], sha256s: Sequence[str | None], signed: Collection[Path]
    ) -> Verdict:
        inputs, expected = self.inputs, self.expected

        # 1. Each manifest is sound, and is the one that was expected.
        checks = []
        for place, file in enumerate(inputs.manifests):
            is_signed = file.place in signed
            checks += self._manifest_checks(file, roots[place], sha256s[place], is_signed=is_signed)

        # 2. The manifests give each report, and each proof leads to a root from outside it.
        policy, remade = None, []
        proved: list[Proved] = []
        if Verdict(checks).failures:
            checks += [
                Check(file.location, "report", "not run", "a manifest failed first")
                for _, file in inputs.reports
            ]
            checks += [
                Check(file.location, "proof", "not run", "a manifest failed first")
                for file in inputs.proofs
            ]
        else:
            of_proofs, proved = self._check_proofs([root for root in roots if root], signed)
            checks += of_proofs
            remade = self._remake_reports()
            checks += [check for one in remade for check in (*one.of_inputs, one.check)]
            measured = (one.policy for one in remade if one.policy)
            policy = next(measured, None) or stated_result(inputs.reports, signed)

            # 3. The signer vouches for every byte of them.
            if expected.signer:
                checks += coverage_checks(inputs, remade, signed)

        # 4. What was signed is true.
        for bundle in self.bundles:
            checks += [*bundle.checks, bundle.check_claims(inputs.manifests, self.examined)]
        signers = list(dict.fromkeys(bundle.signed_by for bundle in self.bundles))
        return Verdict(
            checks,
            signers,
            self._anchor(),
            policy,
            list(inputs.strays()),
            unsigned_headings=self._unsigned_headings(remade, signed),
            not_recomputed=[one.file.location for one in remade if one.is_open],
            proofs=() if Verdict(checks).exit_code else proved,
            roots={
                one.manifest.location: one.composition.root
                for one in self.examined.values()
                if one.composition
            },
        )

    def _check_proofs(
        self, pins: Sequence[str], signed: Collection[Path]
    ) -> tuple[list[Check], list[Proved]]:
        if self.inputs.manifests:
            roots = roots_of_manifests(self.examined, signed)
        else:
            roots = roots_without_manifests(pins, self.bundles)
        covered = signed if self.expected.signer else None
        return check_proofs(self.inputs.proofs, roots, covered, self.progress)

    def _unsigned_headings(self, remade: Sequence[Remade], signed: Collection[Path]) -> list[str]:
        """A signature or a pin on the manifest must not seem to cover them."""
        if self._anchor() == "consistent":
            return []
        headings = (
            f"the {heading} in {source.location}"
            for one in remade
            for heading, source in one.headings.items()
            if source.place not in signed
        )
        return list(dict.fromkeys(headings))

    def _anchor(self) -> Anchor:
        if self.expected.signer:
            return "signed"
        if self.expected.sha256s:
            return "authentic"
        return "pinned" if self.expected.roots else "consistent"

    def _remake_reports(self) -> list[Remade]:
        roots = {
            file: one.composition.root for file, one in self.examined.items() if one.composition
        }
        case = Case(roots, self.inputs.manifests, self.expected, self.progress)
        kinds = by_kind(self.inputs.reports)
        return [one for evidence, own in kinds for one in check_reports(evidence, own, case)]

    @property
    def _reads_content(self) -> bool:
        """Whether a report that needs a store was given, rather than found beside a manifest."""
        sealed = {file.place.parent for file in self.inputs.manifests}
        return any(
            EVIDENCE_OF[report.kind].reads_content(report)
            for report in self.inputs.reports
            if report.file.place.parent not in sealed
        )

    def _require_enough_manifests(self) -> None:
        """Kinds may need different numbers, but no manifest is given in vain."""
        given, kinds = len(self.inputs.manifests), by_kind(self.inputs.reports)
        needs = [(evidence.manifests_needed(own), own) for evidence, own in kinds]
        most = sum(given if needed is None else needed for needed, _ in needs)
        for needed, reports in needs:
            if needed is not None and not needed <= given <= most:
                raise _wrong_number_of_manifests(reports, needed)

    def _require_fitting_files(self) -> None:
        inputs = self.inputs
        for file in inputs.manifests:
            file.manifest()
        self._require_enough_manifests()
        if not inputs.manifests and (inputs.reports or (inputs.bundles and not inputs.proofs)):
            first = [*inputs.bundles, *inputs.derived][0]
            raise UsageError(
                f"{first.location}: is checked against the manifest that it names. Give that too."
            )
        if not inputs.manifests and not inputs.proofs:
            first = inputs.attachments[0]
            may_be_proof = self.expected.roots or first.path.suffix.lower() == ".json"
            if may_be_proof and first.path.is_file() and not first.start.startswith("PAR1"):
                raise InputError(
                    f"{first.location}: is not a proof, a report, a bundle or a manifest. "
                    "If it was one, it is empty, cut off or damaged: get it again."
                )
            first.manifest()  # It was meant as one, and the reader says why it is not.
        if inputs.attachments and not (self.expected.signer or self.for_signing):
            raise InputError(
                f"{inputs.attachments[0].location}: is not a manifest, report, disclosure or bundle. "
                "Saved rows and other files can only be checked against a signature: name a signer."
            )

    def _require_a_root(self) -> None:
        """For proofs that came without a manifest."""
        expected = self.expected
        for name in "sha256s", "corpus", "store":
            if getattr(expected, name):
                raise UsageError(
                    Option(name), " is checked against a manifest, and none was given."
                )
        if not (expected.roots or expected.signer):
            others = (
                "its manifest" if self.for_signing else "its manifest, or a bundle and its signer"
            )
            raise UsageError(
                f"{self.inputs.proofs[0].location}: anyone can make a proof for a root of their own. "
                "Give the root that you trust with ",
                Option("roots"),
                f", or {others}.",
            )

    def _require_fitting_options(self) -> None:
        if not self.inputs.manifests:
            self._require_a_root()
        if self.expected.corpus and len(self.inputs.manifests) > 1:
            raise UsageError(
                Option("corpus"), " is checked against one manifest. Verify each on its own."
            )
        if self.expected.options and self.expected.options.given() and not self.expected.corpus:
            raise UsageError(
                "seal's options say how to read ", Option("corpus"), ", which was not given."
            )
        kinds = {kind for kind, _ in self.inputs.reports}
        if self.expected.policy and kinds.isdisjoint([*POLICY_FILES, DOSSIER_FILE]):
            raise UsageError(
                Option("policy"),
                " is for checking policy.json or a dossier. Give that file, or its folder.",
            )
        if self.expected.review and DOSSIER_FILE not in kinds:
            raise UsageError(
                Option("review"), " is for checking a dossier. Give that file, or its folder."
            )

    def _pins(self, option: Option, given: Sequence[str]) -> Sequence[str | None]:
        pins = [pin.strip().lower() for pin in given]
        if pins and self.inputs.manifests and len(pins) != len(self.inputs.manifests):
            raise UsageError("Give ", option, " once for each manifest, in their order.")
        if not all(re.fullmatch("[0-9a-f]{64}", pin) for pin in pins):
            raise UsageError(option, " takes 64 hex digits.")
        return pins or [None] * len(self.inputs.manifests)

    def _manifest_checks(
        self, file: File, root: str | None, sha256: str | None, *, is_signed: bool
    ) -> list[Check]:
        manifest, expected, examined = file.manifest(), self.expected, self.examined[file]
        checks = list(examined.checks(root))
        if sha256:
            actual = file.digests["sha256"]
            fault = None if sha256 == actual else f"the file's is {actual}"
            checks.append(
                Check.of(file.location, "--sha256", fault, "the file is the same, labels included")
            )
        else:
            checks.append(Check(file.location, "--sha256", "not run", "not given"))

        if expected.signer and not is_signed:
            checks.append(
                Check(
                    file.location,
                    "signature",
                    "failed",
                    "a signer was asked for, and no bundle covers it",
                )
            )
        elif not is_signed:
            has_bundle = file.beside(BUNDLE_FILE).path.exists()
            reason = (
                "no signer was given to verify its bundle against"
                if has_bundle
                else "there is no bundle"
            )
            checks.append(Check(file.location, "signature", "not run", reason))

        if expected.corpus and examined.composition and not examined.has_sound_fields:
            checks.append(Check(file.location, "corpus", "not run", f"{FIELDS_FILE} failed first"))
        elif expected.corpus and examined.composition:
            from attestrum_engine.sources.options import Options
            from attestrum_engine.verifying.corpus.resealing import check_corpus

            sources, options = list(map(str, expected.corpus)), expected.options or Options()
            checks += check_corpus(
                manifest, sources, options, self.progress, offline=expected.offline
            )
        if expected.store is not None and examined.composition:
            from attestrum_engine.store.reading import Store
            from attestrum_engine.verifying.store import check_store

            store = Store(expected.store)
            checks.append(check_store(manifest, store, self.progress, may_lack=self._reads_content))
        return checks


def _wrong_number_of_manifests(reports: Sequence[Report], needed: int) -> UsageError:
    if needed == 2:
        advice = "its two manifests, the old one first. Give their folders after it."
    else:
        advice = "its manifest. Give that one's folder after it."
    if roots := roots_named(reports):
        advice += f" It names {' and '.join(f'the root {root[:16]}…' for root in roots)}"
    return UsageError(f"{reports[0].file.location}: a report is checked against {advice}")
