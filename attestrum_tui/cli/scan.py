"""The command that looks for everything at once."""

from typing import Any

import click

import attestrum_engine as engine
from attestrum_tui.cli import options
from attestrum_tui.cli.terminal import echo_paths, progress_bar


@click.command(short_help="Report all that is found in the documents' texts.")
@click.argument(
    "manifests", nargs=-1, required=True, type=options.Location(), metavar="MANIFEST [NEW]"
)
@click.option(
    "--out",
    required=True,
    type=options.Output(),
    metavar="DIR",
    help="Where findings.json and findings.md go.",
)
@options.together(
    options.against, options.store, options.workers, options.scheduler, options.offline
)
def scan(manifests: tuple[str, ...], out: str, **given: Any) -> None:
    """Find near copies, personal data, secrets, wrong labels, leaked test items and edits.

    With two versions, the old one first, it also says what became of the removed documents. It exits
    0 whatever it finds: to fail a build, use a policy.

    A scan that was stopped goes on when it is run again with the same --out.

    \b
    Examples:
      attestrum scan v1 --out findings
      attestrum scan v1 v2 --out findings --against test.jsonl
    """
    with progress_bar() as progress:
        scanned = engine.scan(
            manifests, out, offline=options.is_offline(), progress=progress, **given
        )
    click.echo(scanned.summary())
    echo_paths(scanned.files)
