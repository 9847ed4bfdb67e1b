"""Runs the checks that the given files and options call for."""

from collections.abc import Collection, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from attestrum_engine.base.files import PathLike
from attestrum_engine.base.messages import Option
from attestrum_engine.base.names import BUNDLE_FILE, FIELDS_FILE
from attestrum_engine.base.progress import Progress, unwatched
from attestrum_engine.base.remote.urls import require_local
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.signing.opening import no_signer_given
from attestrum_engine.verifying.bundle import Bundle
from attestrum_engine.verifying.checks import Anchor, Check, Verdict
from attestrum_engine.verifying.coverage import authenticated, coverage_checks, signed_places
from attestrum_engine.verifying.evidence.catalog import EVIDENCE_OF, by_kind
from attestrum_engine.verifying.evidence.checking import check_reports
from attestrum_engine.verifying.evidence.kind import Case
from attestrum_engine.verifying.evidence.policies import stated_result
from attestrum_engine.verifying.evidence.remaking import Remade
from attestrum_engine.verifying.expected import Expected
from attestrum_engine.verifying.file import File
from attestrum_engine.verifying.first_pass import examining, hashing
from attestrum_engine.verifying.inputs import Inputs, gather
from attestrum_engine.verifying.manifest import Examined
from attestrum_engine.verifying.proofs import (
    check_proofs,
    roots_of_manifests,
    roots_without_manifests,
)
from attestrum_engine.verifying.proved import Proved
from attestrum_engine.verifying.usage import (
    pins_for,
    require_fitting_files,
    require_fitting_options,
)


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
        require_fitting_files(inputs, expected, for_signing=self.for_signing)
        require_fitting_options(inputs, expected, for_signing=self.for_signing)
        roots = pins_for(inputs, Option("roots"), expected.roots)
        sha256s = pins_for(inputs, Option("sha256s"), expected.sha256s)
        signed = signed_places(self.bundles, inputs)
        to_hash = inputs.manifests if expected.sha256s or self.for_signing else ()
        attested = [file for file in inputs.manifests if self.for_signing or file.place in signed]
        first_pass = examining(
            inputs.manifests,
            inputs.reports,
            self.progress,
            with_policy=expected.policy is not None,
            count_signals_of=attested,
        )
        with ExitStack() as stack:
            with hashing(to_hash):
                examined = stack.enter_context(first_pass)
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
