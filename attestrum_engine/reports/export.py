"""An export folder: which files it holds, and replacing an earlier export's."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.file_kinds import Kind
from attestrum_engine.base.files import (
    PathLike,
    Paths,
    claimed,
    each_path,
    require_replaceable,
    write_files,
)
from attestrum_engine.base.names import REPORT_FILES
from attestrum_engine.base.progress import Progress, unwatched
from attestrum_engine.composing.composition import Composition, compose
from attestrum_engine.content.settings import USUAL_SETTINGS, ContentSettings
from attestrum_engine.diffing.delta import Diff, diff
from attestrum_engine.manifest.opening import open_manifest
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.reports import compose as compose_report
from attestrum_engine.reports import diff as diff_report
from attestrum_engine.reports import policy as policy_report
from attestrum_engine.reports.masking import masked, masked_gate

if TYPE_CHECKING:
    from attestrum_engine.gating.evaluate import Gate


class Exported(NamedTuple):
    result: Composition | Diff
    gate: "Gate | None"
    files: list[Path]


def compute(
    manifests: Sequence[Manifest],
    policy: PathLike | None,
    progress: Progress,
    settings: ContentSettings = USUAL_SETTINGS,
) -> tuple[Composition | Diff, "Gate | None"]:
    if len(manifests) not in (1, 2):
        raise UsageError("Give one manifest, or two with the old one first.")
    if policy is not None:
        from attestrum_engine.gating.gate import held_to

        gate = held_to(policy, manifests, progress, settings)
        return gate.result, gate
    if len(manifests) == 1:
        return compose(manifests[0], progress), None
    return diff(manifests[0], manifests[1], progress), None


def report_files(
    result: Composition | Diff,
    gate: "Gate | None" = None,
    label: str | None = None,
    timestamp: str | None = None,
    *,
    as_stored: bool = False,
) -> dict[str, bytes]:
    """compose's report has no place for a timestamp. `as_stored` prints credentials too."""
    if not as_stored:
        result, gate = masked(result), gate and masked_gate(gate)
    files = (
        diff_report.files(result, label, timestamp)
        if isinstance(result, Diff)
        else compose_report.files(result, label)
    )
    return files | (policy_report.files(gate) if gate else {})


def summary(result: Composition | Diff, gate: "Gate | None" = None) -> str:
    text = (
        diff_report.summary(result) if isinstance(result, Diff) else compose_report.summary(result)
    )
    return f"{text}\n{policy_report.summary(masked_gate(gate))}" if gate else text


def write_export(
    folder: PathLike,
    result: Composition | Diff,
    manifests: Sequence[Manifest],
    gate: "Gate | None",
    label: str | None,
    timestamp: str | None,
) -> list[Path]:
    """The app and `--export` both end here, which is why their bytes agree."""
    files = report_files(result, gate, label, timestamp)
    inputs = [file for manifest in manifests for file in manifest.files]
    return write_files(Path(folder), files, inputs, outdated=REPORT_FILES)


def exporting(folder: PathLike | None) -> AbstractContextManager[object]:
    """Hold this from before the long pass, so that of two runs into one folder one is refused."""
    if folder is None:
        return nullcontext()
    require_replaceable(Path(folder, REPORT_FILES[0]), (), [Kind.REPORT])
    return claimed(Path(folder), "reports")


def export(
    manifests: Sequence[Manifest | PathLike],
    folder: PathLike,
    *,
    policy: PathLike | None = None,
    label: str | None = None,
    timestamp: str | None = None,
    store: PathLike | None = None,
    against: Paths = (),
    progress: Progress = unwatched,
) -> Exported:
    """Write compose's reports for one manifest, or diff's for two, and a policy's if one is given.

    `store` and `against` serve the policy's rules about content.
    """
    opened = [open_manifest(manifest, progress) for manifest in manifests]
    with exporting(folder):
        result, gate = compute(opened, policy, progress, ContentSettings(store, each_path(against)))
        return Exported(result, gate, write_export(folder, result, opened, gate, label, timestamp))
