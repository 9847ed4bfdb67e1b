"""Proofs are held to a root from outside them: a manifest's, a signer's, or one that was given."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from attestrum_engine.base import limits
from attestrum_engine.base.errors import InputError, reading
from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.claims.proofs.locating import Located, locate
from attestrum_engine.claims.proofs.statements import proof_bytes
from attestrum_engine.claims.proofs.verifier import (
    INCLUSION,
    NON_INCLUSION,
    Claim,
    InvalidProof,
    verify_proof,
)
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.verifying.bundle import Bundle
from attestrum_engine.verifying.checks import Check
from attestrum_engine.verifying.coverage import NO_BUNDLE
from attestrum_engine.verifying.evidence.proof_files import ANY_VERSION
from attestrum_engine.verifying.evidence.remaking import fields_of
from attestrum_engine.verifying.file import File
from attestrum_engine.verifying.manifest import Examined
from attestrum_engine.verifying.proved import Order, Proved

_OTHER_MATCHES = ("exact-sha256", "iscc", "perceptual", "min-hash")
"""The schema allows them, but no path ties the document that was asked about to the leaf."""


@dataclass(frozen=True)
class Root:
    """What is known of a root, apart from any proof."""

    source: str
    is_signed: bool = False
    rows: int | None = None
    manifest: Manifest | None = None

    @property
    def order(self) -> Order:
        if self.manifest:
            return "checked"
        return "assumed" if self.rows is None else "vouched"


def roots_of_manifests(
    examined: Mapping[File, Examined], signed: Collection[Path]
) -> dict[str, Root]:
    return {
        one.composition.root: Root(
            f"the root of {file.location}", file.place in signed, one.manifest.rows, one.manifest
        )
        for file, one in examined.items()
        if one.composition
    }


def roots_without_manifests(pins: Sequence[str], bundles: Sequence[Bundle]) -> dict[str, Root]:
    """The roots that were pinned or signed. With both, a signed one counts only if it is pinned too."""
    signed: dict[str, Root] = {}
    for bundle in bundles:
        for root, rows in bundle.signed_roots().items():
            if rows is not None or root not in signed:
                signed[root] = Root(f"the root that {bundle.file.location} signs", True, rows)
    return {pin: signed.get(pin, Root("the root that you gave")) for pin in pins} or signed


def check_proofs(
    files: Sequence[File],
    roots: Mapping[str, Root],
    signed: Collection[Path] | None,
    progress: Progress,
) -> tuple[list[Check], list[Proved]]:
    """`signed` is the files that bundles cover, or None if no signer was asked for."""
    if not roots:  # Only a signer could have given one.
        return [Check(file.location, "signature", "failed", NO_BUNDLE) for file in files], []

    # 1. Each proof holds on its own.
    checks: dict[File, list[Check]] = {}
    claims: dict[File, Claim] = {}
    for done, file in enumerate(files):
        progress(Status("Checking", done, len(files), "files"))
        _require_small(file)
        try:
            claims[file] = verify_proof(file.data, roots)
        except InvalidProof as error:
            checks[file] = [_refusal(file, str(error))]

    # 2. It agrees with its name, with the other proofs, and with all else that is known of its root.
    leaves = {(claim.root, leaf) for claim in claims.values() for leaf in claim.leaves}
    located = {}
    for digest, root in roots.items():
        sought = [claim.document_id for claim in claims.values() if claim.root == digest]
        if root.manifest and sought:
            located[digest] = locate(root.manifest, sought, progress)
    proved = []
    for file, claim in claims.items():
        root, again = roots[claim.root], located.get(claim.root)
        if fault := next(_faults(file, claim, root, again, leaves), None):
            checks[file] = [Check(file.location, "proof", "failed", fault)]
            continue
        checks[file] = list(_passed(file, claim, root, again))
        if signed is not None:
            checks[file].append(_signature(file, root, signed))
        proved.append(
            Proved(file.location, claim.document_id, claim.is_included, claim.root, root.order)
        )
    return [check for file in files for check in checks[file]], proved


def _require_small(file: File) -> None:
    with reading(file.location):
        if file.path.stat().st_size > limits.PROOF_BYTES:
            raise InputError(
                f"{file.location}: is larger than the limit of {limits.PROOF_BYTES:,} bytes for a proof."
            )


def _refusal(file: File, fault: str) -> Check:
    """The check of a proof that does not hold. One of a kind that we don't know is not called false."""
    match fields_of(file):
        case {"predicateType": str(kind)} if _is_other_version(kind):
            detail = f"this release does not read {kind}"
            return Check(file.location, "proof", "unsupported", detail)
        case {"predicate": {"matchEvidence": {"matchMode": mode}}} if mode in _OTHER_MATCHES:
            return Check(file.location, "proof", "unsupported", f"no path proves a match by {mode}")
    return Check(file.location, "proof", "failed", fault)


def _is_other_version(kind: str) -> bool:
    return kind not in (INCLUSION, NON_INCLUSION) and bool(re.fullmatch(ANY_VERSION, kind))


def _faults(
    file: File, claim: Claim, root: Root, again: Located | None, leaves: Collection[tuple[str, str]]
) -> Iterator[str]:
    for named in re.findall("[0-9a-f]{64}", file.path.name.lower()):
        if named != claim.document_id and (named != claim.root or file.path.stem == named):
            yield f"the file is named for another id than it is about, {claim.document_id}"
    if not claim.is_included and (claim.root, claim.document_id) in leaves:
        yield "another proof shows this id under the same root, so the ids are not in order"
    if root.rows not in (None, claim.stated_size):
        yield f"treeSize is {claim.stated_size:,}, and should be {root.rows:,}"
    leaf = again and again.leaf_of(claim.document_id)
    if leaf and leaf.sha256 != claim.stated_sha256:
        yield f"the subject's sha256 should be {leaf.sha256}"


def _passed(file: File, claim: Claim, root: Root, again: Located | None) -> Iterator[Check]:
    is_ = "is" if claim.is_included else "is NOT"
    yield Check(file.location, "proof", "passed", f"{claim.document_id} {is_} under {root.source}")
    if not claim.is_included:
        detail = {
            "checked": "checked: the manifest's ids are sorted",
            "vouched": "vouched for: the signer signed a manifest with this root",
            "assumed": "assumed: no path shows that the ids are sorted",
        }[root.order]
        yield Check(file.location, "order", "passed" if root.manifest else "not run", detail)

    if again and file.json == json.loads(proof_bytes(again, claim.document_id)):
        yield Check(file.location, "other fields", "passed", "the manifest gives this very proof")
        return
    unproved = "names, times or other digests"
    if root.rows is None:
        unproved = f"the number of rows, positions, {unproved}"
    yield Check(file.location, "other fields", "not run", f"no path vouches for {unproved}")


def _signature(file: File, root: Root, signed: Collection[Path]) -> Check:
    if file.place in signed:
        return Check(file.location, "signature", "passed", "a bundle covers it")
    fault = None if root.is_signed else f"{NO_BUNDLE} or its root"
    detail = "no bundle covers it, but what it proves follows from a signed root"
    return Check.of(file.location, "signature", fault, detail)
