"""One filter, followed through any number of versions."""

import json

import click

import attestrum_engine as engine
from attestrum_tui.cli import options
from attestrum_tui.cli.terminal import note, progress_bar


@click.command()
@click.argument(
    "manifests", nargs=-1, required=True, type=options.Location(), metavar="MANIFEST..."
)
@click.option("--where", metavar="SQL", help="Count only the rows that meet this condition.")
@options.together(options.store, options.against, options.offline, options.cache)
def history(
    manifests: tuple[str, ...],
    where: str | None,
    store: str | None,
    against: tuple[str, ...],
    cache: bool,
) -> None:
    """Print each version's size and changes as JSON Lines.

    Give the oldest first. Excluded rows count too. A figure that can't be told is null.
    The changes are from the version before, as `attestrum diff --help` explains them.

    \b
    Examples:
      attestrum history v1 v2 v3
      attestrum history v1 v2 v3 --where "opt_out AND included"
      attestrum history v1 v2 v3 --where "has_phrase(content, 'the best of times')"
    """
    with progress_bar() as progress:
        versions = engine.history(
            *manifests, where=where, progress=progress, cache=cache, store=store, against=against
        )
    for version in versions:
        click.echo(json.dumps(version.as_json(), separators=(",", ":")))
    for line in versions[0].filter_notes:
        note(line)
    for version in versions:
        if said := version.note or (version.coverage and version.coverage.summary):
            note(f"{version.label}: {said}")
