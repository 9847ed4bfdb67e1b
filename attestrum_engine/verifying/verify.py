"""Runs the checks that the given files and options call for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from attestrum_engine.errors import UsageError
from attestrum_engine.files import PathLike
from attestrum_engine.manifest.names import BUNDLE_FILE
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.progress import Progress, unwatched
from attestrum_engine.remote.urls import require_local
from attestrum_engine.signing.signer import Signer, no_signer_given
from attestrum_engine.verifying.bundle import Bundle
from attestrum_engine.verifying.checks import Check, Verdict
from attestrum_engine.verifying.inputs import File, Inputs, gather
from attestrum_engine.verifying.manifest import Examined, examine
from attestrum_engine.verifying.reports import check_reports, require_manifests

if TYPE_CHECKING:
    from attestrum_engine.sources.options import Options


@dataclass(frozen=True)
class Expected:
    """What to check the files against, beyond each other."""

    roots: Sequence[str] = ()
    """One for each manifest, as is `sha256s`."""
    sha256s: Sequence[str] = ()
    signer: Signer | None = None
    corpus: Sequence[PathLike] = ()
    options: "Options | None" = None
    """How to seal the corpus, for a manifest that has no recipe."""
    store: PathLike | None = None
    policy: PathLike | None = None
    offline: bool = False


def verify(
    files: Sequence[Manifest | PathLike],
    expected: Expected | None = None,
    progress: Progress = unwatched,
) -> Verdict:
    """Check manifests, reports, bundles and folders of them. A failed check is no exception."""
    expected = expected or Expected()
    if expected.offline:
        require_local(files)
    return Verification(gather(files, progress), expected, progress).run()


@dataclass
class Verification:
    inputs: Inputs
    expected: Expected
    progress: Progress
    for_signing: bool = False
    examined: dict[File, Examined] = field(default_factory=dict)

    def run(self) -> Verdict:
        bundles = self._authenticated()
        if not all(bundle.is_sound for bundle in bundles):
            failed = [bundle for bundle in bundles if not bundle.is_sound]
            skipped = [
                Check(file.location, "manifest", "not run", "a bundle failed first")
                for file in self.inputs.manifests
            ]
            checks = [check for bundle in bundles for check in bundle.checks]
            return Verdict(
                [*checks, *skipped], is_unsupported=all(bundle.is_foreign for bundle in failed)
            )

        files = self.inputs.manifests
        manifests = [file.manifest() for file in files]
        self._require_fitting_options()
        roots, sha256s = (
            self._pins("--root", self.expected.roots),
            self._pins("--sha256", self.expected.sha256s),
        )
        signed = {file for bundle in bundles for file in bundle.manifests}
        checks = []
        for file, root, sha256 in zip(files, roots, sha256s, strict=True):
            checks += self._manifest_checks(file, root, sha256, is_signed=file in signed)

        is_sound = not Verdict(checks).failures
        if self.inputs.reports and is_sound:
            checks += check_reports(
                self.inputs.reports, manifests, self.expected.policy, self.progress
            )
        elif self.inputs.reports:
            checks += [
                Check(file.location, "report", "not run", "a manifest failed first")
                for _, file in self.inputs.reports
            ]
        for bundle in bundles:
            bundle.check_claims(self.examined.__getitem__)
            checks += bundle.checks
        return Verdict(checks, list(dict.fromkeys(bundle.signed_by for bundle in bundles)))

    def _authenticated(self) -> list[Bundle]:
        signer = self.expected.signer
        if signer is None:
            if self.inputs.bundles:
                raise no_signer_given(self.inputs.bundles[0].location, self.inputs.bundles[0].json)
            return []
        if not self.inputs.bundles:
            for file in [*self.inputs.manifests, *(file for _, file in self.inputs.reports)]:
                if file.beside(BUNDLE_FILE).path.exists():
                    self.inputs.add_bundle(file.beside(BUNDLE_FILE))
        bundles = list(map(Bundle, self.inputs.bundles))
        for bundle in bundles:
            bundle.authenticate(signer, self.inputs, offline=self.expected.offline)
        return bundles

    def _require_fitting_options(self) -> None:
        require_manifests(self.inputs.reports, len(self.inputs.manifests))
        if self.expected.corpus and len(self.inputs.manifests) > 1:
            raise UsageError("--corpus is checked against one manifest. Verify each on its own.")
        if self.expected.options and self.expected.options.given() and not self.expected.corpus:
            raise UsageError("seal's options say how to read --corpus, which was not given.")
        if self.expected.policy and not any(
            name.startswith("policy") for name, _ in self.inputs.reports
        ):
            raise UsageError("--policy is for checking policy.json. Give that file, or its folder.")

    def _pins(self, option: str, given: Sequence[str]) -> Sequence[str | None]:
        pins = [pin.strip().lower() for pin in given]
        if pins and len(pins) != len(self.inputs.manifests):
            raise UsageError(f"Give {option} once for each manifest, in their order.")
        if not all(re.fullmatch("[0-9a-f]{64}", pin) for pin in pins):
            raise UsageError(f"{option} takes 64 hex digits.")
        return pins or [None] * len(self.inputs.manifests)

    def _manifest_checks(
        self, file: File, root: str | None, sha256: str | None, *, is_signed: bool
    ) -> list[Check]:
        manifest, expected = file.manifest(), self.expected
        # Hashed before the pass, which ends by making sure that the file is still the same.
        actual = file.digests["sha256"] if sha256 or self.for_signing else None
        examined = examine(manifest, self.progress, count_signals=is_signed or self.for_signing)
        self.examined[file] = examined
        checks = list(examined.checks(root))
        if sha256:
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

        if expected.corpus and examined.composition:
            from attestrum_engine.sources.options import Options
            from attestrum_engine.verifying.corpus import check_corpus

            sources, options = list(map(str, expected.corpus)), expected.options or Options()
            checks += check_corpus(
                manifest, sources, options, self.progress, offline=expected.offline
            )
        if expected.store is not None and examined.composition:
            from attestrum_engine.store.reading import Store
            from attestrum_engine.verifying.store import check_store

            checks.append(check_store(manifest, Store(expected.store), self.progress))
        return checks
