"""publish: a folder for the Hugging Face Hub, written only once verify's checks have passed."""

import os
from dataclasses import dataclass
from pathlib import Path

from attestrum_engine.base import names
from attestrum_engine.base.errors import UsageError, VerificationError
from attestrum_engine.base.files import PathLike, path_for_logs
from attestrum_engine.base.messages import Option
from attestrum_engine.base.progress import Progress, unwatched
from attestrum_engine.base.remote.urls import is_url, require_local, require_path
from attestrum_engine.labels.screening import require_fit_to_publish
from attestrum_engine.manifest.opening import open_manifest
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.reports.publication.files import made_files
from attestrum_engine.reports.publication.folder import Copy, published_folder
from attestrum_engine.reports.publication.stated import FIRST_VERSION, Stated
from attestrum_engine.verifying.checks import Verdict
from attestrum_engine.verifying.describing import describe, key_text, statement_in
from attestrum_engine.verifying.expected import Expected
from attestrum_engine.verifying.file import File
from attestrum_engine.verifying.inputs import Inputs
from attestrum_engine.verifying.statements import CORPUS_TYPE
from attestrum_engine.verifying.verify import verify_inputs


@dataclass(frozen=True)
class Published:
    name: str
    root: str
    date: str | None
    """None if neither the caller nor the bundle gave a time."""
    withheld_fields: list[str]
    verdict: Verdict
    """Of the manifest and its bundle, before they were copied."""
    files: list[Path]
    others: list[Path]
    """What else lies in the folder, and would be uploaded with it."""


def publish(
    manifest: Manifest | PathLike,
    name: str,
    out: PathLike,
    expected: Expected | None = None,
    *,
    bundle: PathLike | None = None,
    unsigned: bool = False,
    with_fields: bool = False,
    dataset_version: str = FIRST_VERSION,
    cite_as: str | None = None,
    source_date_epoch: int | None = None,
    progress: Progress = unwatched,
) -> Published:
    """Write the manifest, its bundle and the files that describe them into `out`.

    As for `verify`, a bundle needs the signer in `expected`. `unsigned` leaves the bundle out.
    """
    expected = expected or Expected()
    require_path(out)
    if expected.offline:
        require_local([manifest, bundle])
    key = key_text(expected.signer.key) if expected.signer and expected.signer.key else None
    stated = Stated(name, dataset_version, source_date_epoch, cite_as, with_fields, key)
    stated.require_valid()
    if unsigned and (bundle or expected.signer):
        raise UsageError(Option("unsigned", True), " goes with neither a signer nor a bundle.")

    opened = open_manifest(manifest, progress)
    location = opened.location if is_url(opened.location) else path_for_logs(Path(opened.location))
    source = File(opened.path, location, opened)
    signature = None if unsigned else _bundle(source, bundle)
    fields = _fields(source) if with_fields else None
    sources = {
        names.PUBLISHED_MANIFEST: source,
        names.PUBLISHED_BUNDLE: signature,
        names.PUBLISHED_FIELDS: fields,
    }
    inputs = [*opened.files, *(file.path for file in sources.values() if file)]
    with published_folder(Path(out), inputs) as folder:
        # Hashed before the checks, so that a copy with these digests is what was checked.
        copies = {
            path: Copy(file.path, file.location, file.digests["blake3"])
            for path, file in sources.items()
            if file
        }
        verdict = _verified(source, signature, expected, progress)
        require_fit_to_publish(opened, progress)
        publication = describe(stated, source, signature, fields, progress)
        files = folder.write(copies, made_files(publication), progress)
    withheld = publication.withheld_fields
    return Published(
        name,
        publication.composition.root,
        publication.published,
        [field for field, _ in withheld.fields] if withheld else [],
        verdict,
        files,
        folder.others(),
    )


def _bundle(manifest: File, named: PathLike | None) -> File | None:
    if named is None:
        bundle = manifest.beside(names.BUNDLE_FILE)
    else:
        bundle = File(Path(named), path_for_logs(Path(named)))
    return bundle if named is not None or os.path.lexists(bundle.path) else None


def _fields(manifest: File) -> File:
    fields = manifest.manifest().fields
    if fields is None:
        raise UsageError(
            f"{manifest.location}: has no kept fields at hand for ", Option("with_fields"), "."
        )
    _ = fields.metadata  # It says if the file is missing, or is another.
    return File(fields.path, fields.location)


def _verified(
    manifest: File, bundle: File | None, expected: Expected, progress: Progress
) -> Verdict:
    inputs = Inputs(manifests=(manifest,), bundles=(bundle,) if bundle else ())
    verdict = verify_inputs(inputs, expected, progress)
    verdict.require_passed("published")
    # `verify` is content with an export's bundle that names the manifest. cosign is not.
    if bundle and statement_in(bundle.json).get("predicateType") != CORPUS_TYPE:
        raise VerificationError(
            f"{manifest.location}: nothing was published, as the bundle is about files that were "
            "made from it. Sign the manifest itself."
        )
    return verdict
