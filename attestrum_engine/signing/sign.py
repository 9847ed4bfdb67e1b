"""sign: a statement about a manifest or an export, made only once verify's checks have passed."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from attestrum_engine.errors import OfflineError, UsageError, VerificationError
from attestrum_engine.file_kinds import Kind
from attestrum_engine.files import PathLike, replacing
from attestrum_engine.manifest.names import BUNDLE_FILE, ROOT_FILE
from attestrum_engine.progress import Progress, unwatched
from attestrum_engine.remote.urls import is_url, require_local
from attestrum_engine.signing import statements
from attestrum_engine.verifying.inputs import Inputs, gather
from attestrum_engine.verifying.verify import Expected, Verification

LAST_EPOCH = 253_402_300_799

Seal = Callable[[bytes], bytes]


@dataclass(frozen=True)
class WithKey:
    key: PathLike
    password: Callable[[], str]

    def prepare(self, offline: bool) -> Seal:
        from attestrum_engine.signing.keyed import sign_with_key
        from attestrum_engine.signing.keys import private_key

        key = private_key(self.key, self.password)
        return lambda statement: sign_with_key(statement, key)


@dataclass(frozen=True)
class Keyless:
    consent: Callable[[str | None], bool]
    """Asked last, with the identity if it is known, since the log keeps what it is given for good."""
    token_file: PathLike | None = None
    trust_config: PathLike | None = None
    browser: bool = False

    def prepare(self, offline: bool) -> Seal:
        if offline:
            raise OfflineError(
                "Keyless signing needs the network, and --offline was given. --key needs none."
            )
        from attestrum_engine.signing.keyless import KeylessSigner

        signer = KeylessSigner(self.token_file, self.trust_config, browser=self.browser)

        def seal(statement: bytes) -> bytes:
            if not self.consent(signer.identity):
                raise UsageError(
                    "Nothing was signed. Keyless signing publishes the signer and the statement "
                    "for good; --yes agrees to that."
                )
            return signer.sign(statement)

        return seal


def sign(
    files: Sequence[PathLike],
    method: WithKey | Keyless,
    expected: Expected | None = None,
    *,
    out: PathLike | None = None,
    force: bool = False,
    source_date_epoch: int = 0,
    takedown_contact: str | None = None,
    dataset_homepage: str | None = None,
    progress: Progress = unwatched,
) -> Path:
    """Sign one manifest, or an export folder followed by its manifests. Returns the bundle's path."""
    expected = replace(expected or Expected(), signer=None)
    if expected.offline:
        require_local(files)
    if not 0 <= source_date_epoch <= LAST_EPOCH:
        raise UsageError(
            "The source date epoch is in seconds since 1970, and before the year 10000."
        )
    inputs = gather(files, progress)
    inputs.bundles.clear()
    target = _target(files, inputs, out, force)
    seal = method.prepare(expected.offline)

    verification = Verification(inputs, expected, progress, for_signing=True)
    for check in verification.run().checks:
        if check.outcome == "failed":
            raise VerificationError(
                f"{check.file}: nothing was signed, as the {check.name} check failed: {check.detail}"
            )
        if check.outcome == "not run" and check.name == "report":
            raise UsageError(
                f"{check.file}: is signed only once it has been checked. Pass --policy FILE."
            )
    facts = [
        statements.Facts.of(verification.examined[file], file.digests) for file in inputs.manifests
    ]
    if inputs.reports:
        reports = {name: file.digests for name, file in inputs.reports}
        statement = statements.export_statement(reports, facts, source_date_epoch)
    else:
        optional = {"takedownContact": takedown_contact, "datasetHomepage": dataset_homepage}
        statement = statements.corpus_statement(facts[0], source_date_epoch, optional)

    read = [file.path for file in (*inputs.manifests, *dict(inputs.reports).values())]
    read += [path.with_name(ROOT_FILE) for path in read] + (
        [Path(method.key)] if isinstance(method, WithKey) else []
    )
    # Opened first: a published signature must not be lost.
    with replacing(target, read, [Kind.BUNDLE, Kind.OTHER]) as file:
        file.write(seal(statement))
    return target


def _target(files: Sequence[PathLike], inputs: Inputs, out: PathLike | None, force: bool) -> Path:
    if len(files) == 1 and inputs.manifests:
        inputs.reports.clear()  # Reports that lie in a sealed folder are not what was meant.
    if not inputs.reports and len(inputs.manifests) != 1:
        raise UsageError("sign takes one manifest, or an export folder and then its manifests.")
    if out is None and is_url(files[0]):
        raise UsageError("A bundle can't be written beside a URL. Name a file with --out.")
    first = inputs.reports[0][1] if inputs.reports else inputs.manifests[0]
    target = first.path.with_name(BUNDLE_FILE) if out is None else Path(out)
    if os.path.lexists(target) and not force:
        raise UsageError(
            f"{target.name}: already exists. Replace it with --force, or name another with --out."
        )
    return target
