"""With a signer named, each file is in a bundle, or is made again in full from files that are."""

import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from attestrum_engine.base.files import PathLike
from attestrum_engine.base.names import BUNDLE_FILE, MANIFEST_FILE
from attestrum_engine.base.remote.urls import is_url
from attestrum_engine.signing.signer import Signer
from attestrum_engine.verifying.bundle import Bundle, authenticate
from attestrum_engine.verifying.checks import Check
from attestrum_engine.verifying.evidence.remaking import Remade
from attestrum_engine.verifying.file import BUNDLE_SUFFIX, File
from attestrum_engine.verifying.inputs import Inputs, files_in

NO_BUNDLE = "a signer was asked for, and no bundle covers it"


def authenticated(given: Inputs, signer: Signer, *, offline: bool) -> tuple[list[Bundle], Inputs]:
    """The bundles that were given or lie beside a file that needs one, and all the files in play."""
    bundles: dict[Path, Bundle] = {}
    inputs = given

    def add(file: File, against: Inputs) -> None:
        nonlocal inputs
        if file.place not in bundles:
            bundle = bundles[file.place] = authenticate(file, signer, against, offline=offline)
            inputs = Inputs.joined([inputs, bundle.subjects.found, Inputs(bundles=(file,))])

    for file in [*given.bundles, *_bundles_of_single_files(given)]:
        add(file, given)
    nearby = [(file, file.own_bundle()) for file in given.derived]
    nearby += [(file, file.beside(BUNDLE_FILE)) for file in (*given.derived, *given.manifests)]
    signed = signed_places(list(bundles.values()), inputs)
    for file, bundle in nearby:
        if file.place not in signed and os.path.isfile(bundle.path) and bundle.place not in bundles:
            add(bundle, inputs)
            signed = signed_places(list(bundles.values()), inputs)
    return list(bundles.values()), inputs


def signed_places(bundles: Sequence[Bundle], inputs: Inputs) -> set[Path]:
    return {
        file.place
        for bundle in bundles
        for file in (*bundle.subjects.files, *bundle.manifests(inputs.manifests))
    }


def coverage_checks(
    inputs: Inputs, remade: Sequence[Remade], signed: Collection[Path]
) -> Iterator[Check]:
    """A check of the signature for each file that is not a manifest."""
    for one in remade:
        if one.file.place in signed:
            yield _covered(one.file)
            continue
        unsigned = [name for name, source in one.borrowed.items() if source.place not in signed]
        basis = "signed files"
        if one.brought:
            basis += f" and the {' and '.join(dict.fromkeys(name for name, _ in one.brought))} that you gave"
        unsigned += dict.fromkeys(
            f"{name}, which came in the same folder"
            for name, location in one.brought
            if _came_unsigned(location, inputs, signed)
        )
        if any(file.place not in signed for file in inputs.manifests):
            fault = f"{NO_BUNDLE} or its manifests"
        elif one.check.outcome != "passed":
            fault = f"{NO_BUNDLE}, nor was it made again"
        elif unsigned:
            fault = f"{NO_BUNDLE}, and nothing signed gives its {' or '.join(unsigned)}"
        else:
            fault = None
        detail = f"no bundle covers it, but all of it follows from {basis}"
        if one.headings:
            detail += f", except its {' and '.join(one.headings)}"
        yield Check.of(one.file.location, "signature", fault, detail)
    for file in inputs.attachments:
        if file.place in signed:
            yield Check(file.location, "content", "not run", "no manifest gives such a file again")
            yield _covered(file)
        else:
            yield Check(file.location, "signature", "failed", NO_BUNDLE)


def _covered(file: File) -> Check:
    return Check(file.location, "signature", "passed", "a bundle covers it")


def _bundles_of_single_files(given: Inputs) -> Iterator[File]:
    """NAME.sigstore.json in a given folder, where NAME is there too."""
    for folder in given.folders:
        files = {file.path.name: file for file in files_in(folder)}
        for name in files:
            if name != MANIFEST_FILE and name + BUNDLE_SUFFIX in files:
                yield files[name + BUNDLE_SUFFIX]


def _came_unsigned(brought: PathLike, inputs: Inputs, signed: Collection[Path]) -> bool:
    """Whether a policy or probes lay unsigned in a report's folder, and so are not the verifier's own."""
    if is_url(brought):
        return False
    place = File(Path(brought), "").place
    folders = {Path(os.path.realpath(folder.path)) for folder in inputs.folders}
    of_reports = folders & {report.file.place.parent for report in inputs.reports}
    return place not in signed and any(map(place.is_relative_to, of_reports))
