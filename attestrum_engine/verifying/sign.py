"""sign: a statement about a manifest, or files made from one, made only once verify's checks have passed."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from attestrum_engine.base.errors import OfflineError, UsageError
from attestrum_engine.base.file_kinds import Kind
from attestrum_engine.base.files import PathLike, replacing
from attestrum_engine.base.limits import LAST_EPOCH
from attestrum_engine.base.messages import Option
from attestrum_engine.base.names import (
    BUNDLE_FILE,
    DECLARATIONS_FILES,
    PUBLISHED_FILES,
    PUBLISHED_FOLDER,
    ROOT_FILE,
)
from attestrum_engine.base.progress import Progress, unwatched
from attestrum_engine.base.remote.urls import is_url, require_local
from attestrum_engine.verifying import statements
from attestrum_engine.verifying.checks import Verdict
from attestrum_engine.verifying.evidence.policies import POLICY_FILES
from attestrum_engine.verifying.expected import Expected
from attestrum_engine.verifying.file import File, is_saved_rows
from attestrum_engine.verifying.inputs import Inputs, files_in, gather
from attestrum_engine.verifying.verify import Verification

SignStatement = Callable[[bytes], bytes]
"""From a statement to its bundle."""


@dataclass(frozen=True)
class WithKey:
    key: PathLike
    password: Callable[[], str]

    def prepare(self, offline: bool) -> SignStatement:
        from attestrum_engine.signing.keyed import sign_with_key
        from attestrum_engine.signing.keys import private_key

        key = private_key(self.key, self.password)
        return lambda statement: sign_with_key(statement, key)


@dataclass(frozen=True)
class Keyless:
    consent: Callable[[str], bool]
    """Asked last, with the name that would be published, since the log keeps it for good."""
    token_file: PathLike | None = None
    trust_config: PathLike | None = None
    browser: bool = False

    def prepare(self, offline: bool) -> SignStatement:
        if offline:
            raise OfflineError(
                "Keyless signing needs the network, and ",
                Option("offline", True),
                " was given. ",
                Option("key"),
                " needs none.",
            )
        from attestrum_engine.signing.keyless import KeylessSigner

        signer = KeylessSigner(self.token_file, self.trust_config, browser=self.browser)
        return lambda statement: signer.sign(statement, self.consent)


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
    on_verdict: Callable[[Verdict], object] = lambda _: None,
) -> Path:
    """Sign one manifest, or files followed by their manifests. Returns the bundle's path.

    `on_verdict` is given what the checks found, before anything is signed.
    """
    expected = replace(expected or Expected(), signer=None)
    if expected.offline:
        require_local([*files, *expected.against])
    if not 0 <= source_date_epoch <= LAST_EPOCH:
        raise UsageError(
            "The source date epoch is in seconds since 1970, and before the year 10000."
        )
    given = gather(files, progress)
    inputs = _to_sign(given, is_alone=len(files) == 1)
    target = _target(files, inputs, out, force)
    for kind, report in inputs.reports:
        if kind in POLICY_FILES and expected.policy is None:
            raise UsageError(
                f"{report.location}: is signed only once it has been checked. Pass ",
                Option("policy", ...),
                ".",
            )
    sign_statement = method.prepare(expected.offline)

    verification = Verification(inputs, expected, progress, for_signing=True)
    verdict = verification.run()
    _require_passed(verdict)
    unsigned = replace(inputs, bundles=(*given.bundles, File(target, target.name)))
    on_verdict(replace(verdict, not_covered=list(unsigned.strays())))
    facts = [
        statements.Facts.of(verification.examined[file], file.digests) for file in inputs.manifests
    ]
    if inputs.derived:
        subjects = {file.path.name: file.digests for file in inputs.derived}
        roots = {proof.root for proof in verdict.proofs}
        statement = statements.export_statement(subjects, facts, source_date_epoch, roots)
    else:
        optional = {"takedownContact": takedown_contact, "datasetHomepage": dataset_homepage}
        statement = statements.corpus_statement(facts[0], source_date_epoch, optional)

    read = [file.path for file in (*inputs.manifests, *inputs.derived)]
    read += [path.with_name(ROOT_FILE) for path in read]
    own = [method.key] if isinstance(method, WithKey) else [method.token_file, method.trust_config]
    brought = [expected.policy, expected.review, *expected.corpus, *expected.against]
    read += [Path(path) for path in (*own, *brought) if path is not None]
    # Opened first: a published signature must not be lost.
    with replacing(target, read, [Kind.BUNDLE, Kind.OTHER]) as file:
        file.write(sign_statement(statement))
    return target


def _to_sign(given: Inputs, *, is_alone: bool) -> Inputs:
    """The files to sign. Of a folder, that is all that we wrote in it.

    A sealed folder stands for its manifest, unless other files are given and it holds the only
    reports. A published one stands for its manifest when it is given beside others.
    """
    sealed = {file.place.parent for file in given.manifests}
    folders = {os.path.realpath(folder.path): folder for folder in given.folders}
    published = {
        place
        for folder in sealed
        if folder.name == PUBLISHED_FOLDER and str(folder.parent) in folders
        for place in (folder, folder.parent)
    }
    in_sealed = [
        file
        for file in (*(report.file for report in given.reports), *given.proofs)
        if file.place.parent in sealed and str(file.place.parent) in folders
    ]
    if not is_alone:
        in_sealed += [
            file
            for kind, file in given.reports
            if kind in PUBLISHED_FILES and file.place.parent in published
        ]
    also = [
        file
        for path, folder in folders.items()
        if Path(path) not in sealed
        for file in files_in(folder)
        if file.path.name in DECLARATIONS_FILES.values() or is_saved_rows(file)
    ]
    inputs = Inputs.joined([replace(given, bundles=()), Inputs(attachments=tuple(also))])
    has_others = len(inputs.derived) > len(in_sealed)
    if is_alone or has_others:
        inputs = replace(
            inputs,
            reports=tuple(one for one in inputs.reports if one.file not in in_sealed),
            proofs=tuple(file for file in inputs.proofs if file not in in_sealed),
        )

    if not inputs.derived and len(inputs.manifests) != 1:
        raise UsageError("sign takes one manifest, or files or a folder and then their manifests.")
    names = Counter(file.path.name for file in inputs.derived)
    for name, count in names.items():
        if name != name.encode(errors="replace").decode():
            raise UsageError(f"{name}: its name is not valid UTF-8. Rename it.")
        if count > 1:
            raise UsageError(f"{name}: {count} of the files have that name. Sign them apart.")
    return inputs


def _target(files: Sequence[PathLike], inputs: Inputs, out: PathLike | None, force: bool) -> Path:
    if out is None and is_url(files[0]):
        raise UsageError(
            "A bundle can't be written beside a URL. Name a file with ", Option("out"), "."
        )
    first = [*inputs.derived, *inputs.manifests][0]
    if out is not None:
        target = Path(out)
    elif _stands_alone(inputs, files[0]):
        target = first.own_bundle().path
    else:
        target = first.path.with_name(BUNDLE_FILE)
    if os.path.lexists(target) and not force:
        raise UsageError(
            f"{target.name}: already exists. Replace it with ",
            Option("force", True),
            ", or name another with ",
            Option("out"),
            ".",
        )
    return target


def _stands_alone(inputs: Inputs, first: PathLike) -> bool:
    """Saved rows and a single proof get a bundle of their own, to be handed over with them."""
    if inputs.proofs:
        return len(inputs.derived) == 1 and not os.path.isdir(first)
    return bool(inputs.attachments) and not inputs.reports


def _require_passed(verdict: Verdict) -> None:
    verdict.require_passed("signed")
    for check in verdict.checks:
        if check.name == "report" and check.file in verdict.not_recomputed:
            raise UsageError(
                f"{check.file}: is signed only once it has been computed again, and ",
                check.detail,
                ".",
            )
