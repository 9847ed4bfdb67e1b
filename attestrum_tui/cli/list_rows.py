"""The command that prints or saves the rows that meet a condition."""

import click

from attestrum_engine import base, claims, content, filters, manifest, query
from attestrum_engine.base import CHANGES, counted
from attestrum_tui.cli import options
from attestrum_tui.cli.help import Command, section
from attestrum_tui.cli.rows import echo_rows, note_coverage, started
from attestrum_tui.cli.terminal import note, progress_bar


@click.command("list", cls=Command)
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
@click.option(
    "--columns", metavar="A,B", help="Only these columns. Any that --where takes will do."
)
@section(
    "A random sample",
    click.option(
        "--sample", type=int, metavar="N", help="Draw N distinct documents. It needs --seed."
    ),
    click.option("--seed", metavar="TEXT", help="Any text. The same one draws the same sample."),
    click.option(
        "--by", metavar="COLUMN", help="Draw N for each value of it, such as each language."
    ),
    click.option("--then", metavar="SQL", help="Only the sample's rows that meet this condition."),
)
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

    With two versions, the old one first, it lists the new one's rows, or the old one's for removed
    documents. --where takes any column that a row prints, and those that are found in its text,
    such as emails, secrets, near_copies, detected_language and edit.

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
        rows = echo_rows(frames)
    else:
        note(f"wrote {counted(rows, 'row')} to {out}")
    if not rows and where and not scope.sample:
        note("no row matches. Where a value is unknown, no comparison does: IS NULL finds those.")
    note_coverage(table.content)
    for line in scope.where.notes:
        note(line)
    for line in marks.warnings(review or base.REVIEW_FILE):
        note(line)
    if not marks.has_header and declared.need_marks(scope.where.columns):
        note(f"{review or base.REVIEW_FILE} is missing or empty, so nothing is marked.")
    if scope.sample:
        for line in claims.estimate_in(table, scope).lines():
            note(line)
