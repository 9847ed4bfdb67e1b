"""The command that prints a manifest's main facts."""

import click

from attestrum_engine import manifest, reports
from attestrum_tui.cli import options
from attestrum_tui.cli.terminal import progress_bar


@click.command()
@click.argument("location", metavar="MANIFEST", type=options.Location())
@options.offline
def inspect(location: str) -> None:
    """Print a manifest's root and size, and how it was sealed.

    \b
    Example:
      attestrum inspect v1
    """
    with progress_bar() as progress:
        text = reports.inspection(manifest.open_manifest(location, progress), progress)
    click.echo(text)
