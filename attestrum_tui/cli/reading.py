"""Commands that only read manifests."""

import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TypeVar

import click

import attestrum_engine as engine
from attestrum_engine import base, claims, content, filters, manifest, query, reports
from attestrum_engine.base import CHANGES, counted, for_terminal, replacing, write_files
from attestrum_tui.cli import options
from attestrum_tui.cli.terminal import echo_coverage, echo_paths, progress_bar, warn

T = TypeVar("T")


@click.command()
@click.option(
    "--manifest",
    "location",
    required=True,
    type=options.Location(),
    help="The manifest, or its folder.",
)
@click.option(
    "--out",
    default=".",
    type=options.Output(),
    metavar="DIR",
    help="Where report.json and report.md go.  [default: .]",
)
@options.together(options.label, options.offline)
def compose(location: str, out: str, label: str | None) -> None:
    """Report what a corpus is made of.

    \b
    Example:
      attestrum compose --manifest v1 --out report
    """
    with reports.export.exporting(out), progress_bar() as progress:
        opened = manifest.open_manifest(location, progress)
        result = engine.compose(opened, progress)
        written = write_files(
            Path(out), reports.compose.files(reports.masked(result), label), opened.files
        )
    click.echo(reports.compose.summary(result))
    echo_paths(written)


@click.command()
@click.argument("old", type=options.Location())
@click.argument("new", type=options.Location())
@click.option("--out", type=options.Output(), metavar="FILE", help="Write report.json there.")
@options.together(options.timestamp, options.offline)
def diff(old: str, new: str, out: str | None, timestamp: str | None) -> None:
    """Report what changed between two versions.

    \b
    Example:
      attestrum diff v1 v2 --out report.json
    """
    with progress_bar() as progress:
        before, after = manifest.open_manifest(old, progress), manifest.open_manifest(new, progress)
        result = engine.diff(before, after, progress)
    if out is not None:
        with replacing(Path(out), before.files + after.files) as file:
            file.write(reports.diff.report_json(reports.masked(result), timestamp))
        warn(f"attestrum diff: wrote {out}")
    click.echo(reports.diff.summary(result))


@click.command()
@click.argument("location", metavar="MANIFEST", type=options.Location())
@options.offline
def inspect(location: str) -> None:
    """Print a manifest's root, rows, bytes, modalities and recipe.

    \b
    Example:
      attestrum inspect v1
    """
    with progress_bar() as progress:
        text = reports.inspection(manifest.open_manifest(location, progress), progress)
    click.echo(text)


@click.command("list")
@click.argument("location", metavar="MANIFEST", type=options.Location())
@click.argument("newer", metavar="[NEW]", required=False, type=options.Location())
@click.option("--where", metavar="SQL", help="Only the rows that meet this condition.")
@click.option(
    "--change",
    type=click.Choice(CHANGES, case_sensitive=False),
    help="Only the rows of documents with this change.",
)
@click.option("--old", is_flag=True, help="Of two versions, list the old one's rows.")
@click.option("--new", is_flag=True, help="List the new one's, even if the filter names removed.")
@click.option(
    "--out", type=options.Output(), metavar="FILE", help="Write a .csv, .jsonl or .parquet file."
)
@click.option("--columns", metavar="A,B", help="Only these columns, which may be derived ones.")
@click.option(
    "--sample", type=int, metavar="N", help="Only N distinct documents, drawn by the seed."
)
@click.option("--seed", metavar="TEXT", help="Any text. The same one draws the same sample.")
@click.option("--by", metavar="LENS", help="Draw N in each bucket of a lens, such as language.")
@click.option("--then", metavar="SQL", help="Only the sample's rows that meet this condition.")
@options.together(options.review, options.store, options.against, options.offline, options.cache)
def list_rows(
    location: str,
    newer: str | None,
    where: str | None,
    change: str | None,
    old: bool,
    new: bool,
    out: str | None,
    columns: str | None,
    sample: int | None,
    seed: str | None,
    by: str | None,
    then: str | None,
    review: str | None,
    store: str | None,
    against: tuple[str, ...],
    cache: bool,
) -> None:
    """Print rows as JSON Lines, excluded ones too.

    \b
    Examples:
      attestrum list v1 --where "language = 'de' AND license_spdx IS NULL"
      attestrum list v1 v2 --change removed --out removed.csv
      attestrum list v1 --where "copies > 1" --columns source_url,copies,opt_out
      attestrum list v1 --where "in_list('urls.csv') AND included"
      attestrum list v1 --sample 200 --seed spring --columns source_url,mark,note
    """
    if out is not None:
        query.writer_for(out)
    with progress_bar() as progress:
        manifests = [
            manifest.open_manifest(one, progress) for one in (location, newer) if one is not None
        ]
        declared, marks = filters.columns_of(manifests, with_marks=True), query.read_marks(review)
        scope = query.asked_scope(declared, where, change, old=old, new=new)
        scope = query.asked_sample(
            declared, scope, sample, seed, by, then, is_version_chosen=old or new
        )
        index = base.Index.of_user(cache)
        settings = content.ContentSettings(store, against)
        frames, table = query.listed_rows(
            manifests, scope, columns, index, progress, settings, marks
        )
        frames = started(frames)
        rows = None if out is None else query.save_frames(frames, out, manifests)
    if rows is None:
        query.write_json_lines(frames, sys.stdout.buffer)
    else:
        warn(f"attestrum list: wrote {counted(rows, 'row')} to {out}")
    echo_coverage("list", table.content)
    for note in scope.where.notes:
        warn(f"attestrum list: {note}")
    for line in marks.warnings(review or base.REVIEW_FILE):
        warn(f"attestrum list: {line}")
    if not marks.has_header and declared.need_marks(scope.where.columns):
        warn(
            f"attestrum list: {review or base.REVIEW_FILE} is missing or empty, so nothing is marked."
        )
    if scope.sample:
        for line in claims.estimate_in(table, scope).lines():
            warn(f"attestrum list: {line}")


def started(frames: Iterator[T]) -> Iterator[T]:
    """The long work comes before the first frame, while the progress bar is still up."""
    return chain([next(frames)], frames)


@click.command()
@click.argument("location", metavar="MANIFEST", type=options.Location())
@click.argument("document_id", metavar="ID")
@options.together(options.store, options.offline)
def show(location: str, document_id: str, store: str | None) -> None:
    """Print a document from the store. The start of its id will do.

    A pipe or a file gets its exact bytes. A terminal gets control characters as escapes.

    \b
    Example:
      attestrum show v1 3fa9c2 > page.txt
    """
    pieces = engine.show(location, document_id, store)
    if not sys.stdout.isatty():
        sys.stdout.buffer.writelines(pieces)
        return
    for text in for_terminal(pieces):
        click.echo(text, nl=False)
    click.echo()
