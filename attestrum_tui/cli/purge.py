"""The command that erases content from the store."""

import click

import attestrum_engine as engine
from attestrum_engine.base import AttestrumError, UsageError
from attestrum_tui.cli import options
from attestrum_tui.cli.terminal import is_interactive, progress_bar


@click.command()
@click.argument("location", metavar="MANIFEST", type=options.Location())
@click.option(
    "--where",
    metavar="SQL",
    multiple=True,
    help="Erase each document that has a row which meets this condition, trained on or not.",
)
@click.option("--yes", is_flag=True, help="Do not ask first.")
@options.together(options.store, options.against, options.review, options.offline)
def purge(
    location: str,
    where: tuple[str, ...],
    yes: bool,
    store: str | None,
    against: tuple[str, ...],
    review: str | None,
) -> None:
    """Erase documents from the store for good.

    By default, those whose rows in MANIFEST are all excluded. Every other version loses their bytes
    too. It says what will go, and asks first. No manifest changes.

    \b
    Examples:
      attestrum purge v2
      attestrum purge v2 --where "registered_domain = 'example.org'"
      attestrum purge v2 --where "secrets > 0" --yes
    """
    if len(where) > 1:  # Click would take the last, and erase more than both describe.
        raise UsageError("Give --where once. Join conditions with AND or OR.")
    with progress_bar() as progress:
        plan = engine.purge(
            location, *where, store=store, against=against, review=review, progress=progress
        )
    click.echo(plan.summary())
    if not plan.has_work:
        return
    if not yes and not is_interactive():
        raise UsageError("Nothing was purged: there is no terminal to ask on. To go on, add --yes.")
    if not yes and not click.confirm("Purge? This can't be undone"):
        raise AttestrumError("Nothing was purged.")
    with progress_bar() as progress:
        result = plan.carry_out(progress)
    click.echo(result.summary())
    if not result.is_complete:
        raise AttestrumError(
            "The purge is not complete: a damaged pack could still hold a copy. Delete each such "
            "pack, seal the corpus again to store its other documents, and purge again."
        )
