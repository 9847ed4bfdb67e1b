"""The command that reports what one version is made of."""

from pathlib import Path

import click

import attestrum_engine as engine
from attestrum_engine import manifest, reports
from attestrum_engine.base import write_files
from attestrum_tui.cli import options
from attestrum_tui.cli.terminal import echo_paths, progress_bar


@click.command()
@click.argument("argument", metavar="MANIFEST", required=False, type=options.Location())
@click.option(
    "--manifest", "option", type=options.Location(), help="The same as giving it as MANIFEST."
)
@click.option(
    "--out",
    default=".",
    type=options.Output(),
    metavar="DIR",
    help="Where report.json and report.md go.  [default: .]",
)
@options.together(options.label, options.offline)
def compose(argument: str | None, option: str | None, out: str, label: str | None) -> None:
    """Report what a corpus is made of.

    The report splits the rows that are trained on by modality, source type, licence and language.

    \b
    Example:
      attestrum compose v1 --out report
    """
    locations = [one for one in (argument, option) if one is not None]
    if len(locations) != 1:
        raise click.UsageError("Name one manifest, or its folder.")
    with reports.export.exporting(out), progress_bar() as progress:
        opened = manifest.open_manifest(locations[0], progress)
        result = engine.compose(opened, progress)
        written = write_files(
            Path(out), reports.compose.files(reports.masked(result), label), opened.files
        )
    click.echo(reports.compose.summary(result))
    echo_paths(written)
