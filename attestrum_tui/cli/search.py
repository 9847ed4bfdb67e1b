"""Finding a phrase or a pattern in the documents."""

import click

import attestrum_engine as engine
from attestrum_engine import query
from attestrum_engine.base import counted
from attestrum_tui.cli import options
from attestrum_tui.cli.rows import echo_rows, note_coverage, started
from attestrum_tui.cli.terminal import note, progress_bar


@click.command()
@click.argument("location", metavar="MANIFEST", type=options.Location())
@click.argument("phrase")
@click.option("--regex", is_flag=True, help="PHRASE is a regular expression.")
@click.option("--where", metavar="SQL", help="Read only the rows that meet this condition.")
@click.option(
    "--out", type=options.Output(), metavar="FILE", help="Write a .csv, .jsonl or .parquet file."
)
@click.option("--columns", metavar="A,B", help="Only these columns, and the snippet.")
@click.option("--unmasked", is_flag=True, help="Show personal data and secrets in snippets.")
@options.together(options.store, options.against, options.offline, options.cache)
def search(
    location: str,
    phrase: str,
    regex: bool,
    where: str | None,
    out: str | None,
    columns: str | None,
    unmasked: bool,
    store: str | None,
    against: tuple[str, ...],
    cache: bool,
) -> None:
    """Print the rows whose text has a phrase, each with a snippet.

    A phrase is found by its words, so letter case, line wraps and punctuation don't hide it.

    \b
    Examples:
      attestrum search v1 "it was the best of times"
      attestrum search v1 "all rights reserved" --where "license_spdx = 'MIT'" --out hits.csv
      attestrum search v1 "(?i)isbn[- ]97[89]" --regex --columns source_url
    """
    if out is not None:
        query.writer_for(out)
    with progress_bar() as progress:
        hits = engine.search(
            location,
            phrase,
            regex=regex,
            where=where,
            columns=columns,
            unmasked=unmasked,
            progress=progress,
            cache=cache,
            store=store,
            against=against,
        )
        content = hits.selection.table.content
        frames = started(hits.frames(progress))
        if out is not None:
            query.save_frames(frames, out, content.manifests)
    if out is None:
        echo_rows(frames)
    else:
        note(f"wrote {counted(len(hits), 'row')} to {out}")
    for line in [hits.summary, *hits.filter_notes]:
        note(line)
    note_coverage(content, named=True)
