"""Commands that only read manifests."""

import sys
from pathlib import Path

import click

import attestrum_engine as engine
from attestrum_engine.base.names import CHANGES
from attestrum_engine.base.text import counted, for_terminal
from attestrum_tui.cli import options
from attestrum_tui.cli.terminal import echo_paths, progress_bar, warn


@click.command()
@click.option(
    "--manifest", required=True, type=options.Location(), help="The manifest, or its folder."
)
@click.option(
    "--out",
    default=".",
    type=options.Output(),
    metavar="DIR",
    help="Where report.json and report.md go.  [default: .]",
)
@options.together(options.label, options.offline)
def compose(manifest: str, out: str, label: str | None) -> None:
    """Report what a corpus is made of.

    \b
    Example:
      attestrum compose --manifest v1 --out report
    """
    from attestrum_engine.base.files import write_files
    from attestrum_engine.manifest.opening import open_manifest
    from attestrum_engine.reports import compose as report
    from attestrum_engine.reports.export import exporting
    from attestrum_engine.reports.masking import masked

    with exporting(out), progress_bar() as progress:
        opened = open_manifest(manifest, progress)
        result = engine.compose(opened, progress)
        written = write_files(Path(out), report.files(masked(result), label), opened.files)
    click.echo(report.summary(result))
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
    from attestrum_engine.base.files import replacing
    from attestrum_engine.manifest.opening import open_manifest
    from attestrum_engine.reports import diff as report
    from attestrum_engine.reports.masking import masked

    with progress_bar() as progress:
        before, after = open_manifest(old, progress), open_manifest(new, progress)
        result = engine.diff(before, after, progress)
    if out is not None:
        with replacing(Path(out), before.files + after.files) as file:
            file.write(report.report_json(masked(result), timestamp))
        warn(f"attestrum diff: wrote {out}")
    click.echo(report.summary(result))


@click.command()
@click.argument("manifest", type=options.Location())
@options.offline
def inspect(manifest: str) -> None:
    """Print a manifest's root, rows, bytes, modalities and recipe.

    \b
    Example:
      attestrum inspect v1
    """
    from attestrum_engine.manifest.opening import open_manifest
    from attestrum_engine.reports.inspection import inspection

    with progress_bar() as progress:
        text = inspection(open_manifest(manifest, progress), progress)
    click.echo(text)


@click.command("list")
@click.argument("manifest", type=options.Location())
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
@options.together(options.offline, options.cache)
def list_rows(
    manifest: str,
    newer: str | None,
    where: str | None,
    change: str | None,
    old: bool,
    new: bool,
    out: str | None,
    columns: str | None,
    cache: bool,
) -> None:
    """Print rows as JSON Lines, excluded ones too.

    \b
    Examples:
      attestrum list v1 --where "language = 'de' AND license_spdx IS NULL"
      attestrum list v1 v2 --change removed --out removed.csv
      attestrum list v1 --where "copies > 1" --columns source_url,copies,opt_out
    """
    from attestrum_engine.filters.columns import columns_of
    from attestrum_engine.manifest.opening import open_manifest
    from attestrum_engine.query import saving
    from attestrum_engine.query.listing import listed_columns
    from attestrum_engine.query.scope import asked_scope

    if out is not None:
        saving.writer_for(out)
    with progress_bar() as progress:
        manifests = [open_manifest(one, progress) for one in (manifest, newer) if one is not None]
        # Any slip is reported before the long pass.
        declared = columns_of(manifests)
        scope = asked_scope(declared, where, change, old=old, new=new)
        names = listed_columns(declared, columns, scope.where)
        audit = engine.audit(*manifests, progress=progress, cache=cache)
        rows = None if out is None else saving.save_rows(audit, scope, out, progress, columns=names)
    if rows is None:
        saving.write_json_lines(audit.frames(scope, columns=names), sys.stdout.buffer)
    else:
        warn(f"attestrum list: wrote {counted(rows, 'row')} to {out}")


@click.command()
@click.argument("manifest", type=options.Location())
@click.argument("document_id", metavar="ID")
@options.together(options.store, options.offline)
def show(manifest: str, document_id: str, store: str | None) -> None:
    """Print a document from the store. The start of its id will do.

    A pipe or a file gets its exact bytes. A terminal gets control characters as escapes.

    \b
    Example:
      attestrum show v1 3fa9c2 > page.txt
    """
    pieces = engine.show(manifest, document_id, store)
    if not sys.stdout.isatty():
        sys.stdout.buffer.writelines(pieces)
        return
    for text in for_terminal(pieces):
        click.echo(text, nl=False)
    click.echo()
