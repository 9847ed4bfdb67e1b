"""The command that answers a list of URLs, domains, ids or files."""

import click

import attestrum_engine as engine
from attestrum_tui.cli import options
from attestrum_tui.cli.rows import echo_rows
from attestrum_tui.cli.terminal import note, progress_bar


@click.command()
@click.argument("list_file", metavar="LIST", type=click.Path())
@click.argument(
    "manifests", nargs=-1, required=True, type=options.Location(), metavar="MANIFEST..."
)
@click.option(
    "--out", type=options.Output(), metavar="DIR", help="Write lookup.csv and lookup.json there."
)
@options.together(options.store, options.offline)
def lookup(list_file: str, manifests: tuple[str, ...], out: str | None, store: str | None) -> None:
    """Say which of a list's URLs, domains, ids or files are trained on.

    LIST is a text file or a spreadsheet's CSV. Give the versions oldest first. Each entry gets a
    line of JSON, with the first verdict that applies in the newest version:

    \b
      included    a matching row is trained on
      elsewhere   its bytes, or a near copy, are trained on as another row
      excluded    there are matching rows, and none is trained on
      removed     only earlier versions have it
      absent      no version has it
      unreadable  it is no URL, domain, id or file

    A URL with no path, such as https://example.com/, stands for the whole site. A file is one on
    this machine, and is matched by its bytes. For a name or a title, use `attestrum search`.

    \b
    Examples:
      attestrum lookup works.csv v1 v2 v3 --out answer
      attestrum verify answer v1 v2 v3
    """
    with progress_bar() as progress:
        result = engine.lookup(
            list_file,
            *manifests,
            out=out,
            store=store,
            offline=options.is_offline(),
            progress=progress,
        )
    echo_rows(result.frames())
    for line in [*result.summary().splitlines(), *(f"wrote {path}" for path in result.files)]:
        note(line)
    if result.verdicts["unreadable"]:
        note(
            "an unreadable entry may still be in the corpus. `attestrum search` finds a name or a "
            "title, and `attestrum list --where` a path, by its source_url."
        )
