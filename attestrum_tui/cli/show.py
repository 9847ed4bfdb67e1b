"""The command that prints one document."""

import sys

import click

import attestrum_engine as engine
from attestrum_engine.base import for_terminal
from attestrum_tui.cli import options


@click.command()
@click.argument("location", metavar="MANIFEST", type=options.Location())
@click.argument("document_id", metavar="ID")
@options.together(options.store, options.offline)
def show(location: str, document_id: str, store: str | None) -> None:
    """Print a document from the store.

    ID is the start of a document_id, which `list` and `search` print. A pipe or a file gets its
    exact bytes. A terminal gets control characters as escapes.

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
