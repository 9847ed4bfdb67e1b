"""The command that reports what changed between two versions."""

import shlex
from collections.abc import Iterator
from pathlib import Path

import click

import attestrum_engine as engine
from attestrum_engine import manifest, reports
from attestrum_engine.base import byte_size, replacing, without_credentials
from attestrum_tui.cli import options
from attestrum_tui.cli.terminal import note, progress_bar


@click.command()
@click.argument("old", type=options.Location())
@click.argument("new", type=options.Location())
@click.option("--out", type=options.Output(), metavar="FILE", help="Write report.json there.")
@options.together(options.timestamp, options.offline)
def diff(old: str, new: str, out: str | None, timestamp: str | None) -> None:
    """Report what changed between two versions.

    A document is known by its bytes, so an edit is one removed and one added. `attestrum scan`
    pairs those up. The first lines give each version's root, rows ("docs"), distinct documents and
    bytes. The changes count distinct documents:

    \b
      added, removed   only the new version has it, or only the old
      unchanged        both have it. Among those:
      multiset-shifts    it has more copies, or fewer
      relabelled         it has another licence, language or other label
      moved              it has another URL, path or domain

    \b
    Examples:
      attestrum diff v1 v2
      attestrum diff v1 v2 --out report.json
      attestrum list v1 v2 --change removed
    """
    with progress_bar() as progress:
        before, after = manifest.open_manifest(old, progress), manifest.open_manifest(new, progress)
        result = engine.diff(before, after, progress)
    if out is not None:
        with replacing(Path(out), before.files + after.files) as file:
            file.write(reports.diff.report_json(reports.masked(result), timestamp))
        note(f"wrote {out}")
    click.echo(reports.diff.summary(result))
    if out is None:
        for line in _in_plain_words(result, old, new):
            note(line)


def _in_plain_words(result: "engine.Diff", old: str, new: str) -> Iterator[str]:
    """The summary's own lines are fixed, for programs."""
    changes = {
        f"added ({byte_size(result.bytes_added)})": result.added,
        f"removed ({byte_size(result.bytes_removed)})": result.removed,
        "with other labels": result.relabelled,
        "with more or fewer copies": result.shifted,
        "at another URL or path": result.moved,
    }
    found = [f"{count:,} {change}" for change, count in changes.items() if count]
    if not found:
        yield "no document was added, removed, relabelled or moved, or has more or fewer copies."
        return
    yield f"documents: {', '.join(found)}."
    if result.added and result.removed:
        yield "an edited document counts as one removed and one added."
    versions = shlex.join(map(without_credentials, [old, new]))
    yield f"to go through them, run: attestrum {versions}"
