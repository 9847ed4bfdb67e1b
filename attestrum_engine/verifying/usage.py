"""Whether the files and options given to verify go together. No row has been read yet."""

import re
from collections.abc import Sequence

from attestrum_engine.base.errors import InputError, UsageError
from attestrum_engine.base.messages import Option
from attestrum_engine.base.names import DOSSIER_FILE
from attestrum_engine.verifying.evidence.catalog import by_kind
from attestrum_engine.verifying.evidence.checking import roots_named
from attestrum_engine.verifying.evidence.policies import POLICY_FILES
from attestrum_engine.verifying.expected import Expected
from attestrum_engine.verifying.file import Report
from attestrum_engine.verifying.inputs import Inputs


def _require_enough_manifests(inputs: Inputs) -> None:
    """Kinds may need different numbers, but no manifest is given in vain."""
    given, kinds = len(inputs.manifests), by_kind(inputs.reports)
    needs = [(evidence.manifests_needed(own), own) for evidence, own in kinds]
    most = sum(given if needed is None else needed for needed, _ in needs)
    for needed, reports in needs:
        if needed is not None and not needed <= given <= most:
            raise _wrong_number_of_manifests(reports, needed)


def require_fitting_files(inputs: Inputs, expected: Expected, *, for_signing: bool) -> None:
    for file in inputs.manifests:
        file.manifest()
    _require_enough_manifests(inputs)
    if not inputs.manifests and (inputs.reports or (inputs.bundles and not inputs.proofs)):
        first = [*inputs.bundles, *inputs.derived][0]
        raise UsageError(
            f"{first.location}: is checked against the manifest that it names. Give that too."
        )
    if not inputs.manifests and not inputs.proofs:
        first = inputs.attachments[0]
        may_be_proof = expected.roots or first.path.suffix.lower() == ".json"
        if may_be_proof and first.path.is_file() and not first.start.startswith("PAR1"):
            raise InputError(
                f"{first.location}: is not a proof, a report, a bundle or a manifest. "
                "If it was one, it is empty, cut off or damaged: get it again."
            )
        first.manifest()  # It was meant as one, and the reader says why it is not.
    if inputs.attachments and not (expected.signer or for_signing):
        raise InputError(
            f"{inputs.attachments[0].location}: is not a manifest, report, disclosure or bundle. "
            "Saved rows and other files can only be checked against a signature: name a signer."
        )


def _require_a_root(inputs: Inputs, expected: Expected, *, for_signing: bool) -> None:
    """For proofs that came without a manifest."""
    for name in "sha256s", "corpus", "store":
        if getattr(expected, name):
            raise UsageError(Option(name), " is checked against a manifest, and none was given.")
    if not (expected.roots or expected.signer):
        others = "its manifest" if for_signing else "its manifest, or a bundle and its signer"
        raise UsageError(
            f"{inputs.proofs[0].location}: anyone can make a proof for a root of their own. "
            "Give the root that you trust with ",
            Option("roots"),
            f", or {others}.",
        )


def require_fitting_options(inputs: Inputs, expected: Expected, *, for_signing: bool) -> None:
    if not inputs.manifests:
        _require_a_root(inputs, expected, for_signing=for_signing)
    if expected.corpus and len(inputs.manifests) > 1:
        raise UsageError(
            Option("corpus"), " is checked against one manifest. Verify each on its own."
        )
    if expected.options and expected.options.given() and not expected.corpus:
        raise UsageError(
            "seal's options say how to read ", Option("corpus"), ", which was not given."
        )
    kinds = {kind for kind, _ in inputs.reports}
    if expected.policy and kinds.isdisjoint([*POLICY_FILES, DOSSIER_FILE]):
        raise UsageError(
            Option("policy"),
            " is for checking policy.json or a dossier. Give that file, or its folder.",
        )
    if expected.review and DOSSIER_FILE not in kinds:
        raise UsageError(
            Option("review"), " is for checking a dossier. Give that file, or its folder."
        )


def pins_for(inputs: Inputs, option: Option, given: Sequence[str]) -> Sequence[str | None]:
    """The digest that was given for each manifest, if any."""
    pins = [pin.strip().lower() for pin in given]
    if pins and inputs.manifests and len(pins) != len(inputs.manifests):
        raise UsageError("Give ", option, " once for each manifest, in their order.")
    if not all(re.fullmatch("[0-9a-f]{64}", pin) for pin in pins):
        raise UsageError(option, " takes 64 hex digits.")
    return pins or [None] * len(inputs.manifests)


def _wrong_number_of_manifests(reports: Sequence[Report], needed: int) -> UsageError:
    if needed == 2:
        advice = "its two manifests, the old one first. Give their folders after it."
    else:
        advice = "its manifest. Give that one's folder after it."
    if roots := roots_named(reports):
        advice += f" It names {' and '.join(f'the root {root[:16]}…' for root in roots)}"
    return UsageError(f"{reports[0].file.location}: a report is checked against {advice}")
