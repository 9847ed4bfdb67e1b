"""An export folder: which files it holds, and replacing an earlier export's."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from attestrum_engine.composition import Composition, compose
from attestrum_engine.diffing.delta import Diff, diff
from attestrum_engine.errors import writing
from attestrum_engine.files import PathLike, write_files
from attestrum_engine.manifest.opening import open_manifest
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.progress import Progress, unwatched
from attestrum_engine.reports import compose as compose_report
from attestrum_engine.reports import diff as diff_report

POLICY_VERSION = "attestrum-policy-report/1"
POLICY_TITLE = "# attestrum policy — "

# Keys are sorted, so a JSON report ends with its version.
_OPTIONAL_FILES = {
    "details.json": (b"{", f'"version":"{diff_report.DETAILS_VERSION}"}}\n'.encode()),
    "policy.json": (b"{", f'"version":"{POLICY_VERSION}"}}\n'.encode()),
    "policy.md": (POLICY_TITLE.encode(), b"\n"),
}
REPORT_FILES = ("report.json", "report.md", *_OPTIONAL_FILES)


def compute(manifests: Sequence[Manifest], progress: Progress = unwatched) -> Composition | Diff:
    return (
        diff(manifests[0], manifests[1], progress)
        if len(manifests) > 1
        else compose(manifests[0], progress)
    )


def report_files(
    result: Composition | Diff, label: str | None = None, timestamp: str | None = None
) -> dict[str, bytes]:
    """compose's report has no place for a timestamp."""
    if isinstance(result, Diff):
        return diff_report.files(result, label, timestamp)
    return compose_report.files(result, label)


def summary(result: Composition | Diff) -> str:
    return (
        diff_report.summary(result) if isinstance(result, Diff) else compose_report.summary(result)
    )


def write_export(
    folder: Path, files: Mapping[str, bytes], manifests: Sequence[Manifest], *also_read: Path
) -> list[Path]:
    written = write_files(
        folder, files, [*also_read, *(file for manifest in manifests for file in manifest.files)]
    )
    with writing(folder):
        for name, (start, end) in _OPTIONAL_FILES.items():
            path = folder / name
            if (
                name not in files
                and path.is_file()
                and (data := path.read_bytes()).startswith(start)
                and data.endswith(end)
            ):
                path.unlink()
    return written


def export(
    manifests: Sequence[Manifest | PathLike],
    folder: PathLike,
    *,
    label: str | None = None,
    timestamp: str | None = None,
    progress: Progress = unwatched,
) -> Composition | Diff:
    """Write compose's reports for one manifest, or diff's for two."""
    opened = [open_manifest(manifest) for manifest in manifests]
    result = compute(opened, progress)
    write_export(Path(folder), report_files(result, label, timestamp), opened)
    return result
