"""Commands that make a manifest."""

from typing import Any

import click

import attestrum_engine as engine
from attestrum_engine.base import STORE_FOLDER, UsageError, counted, visible
from attestrum_tui.cli import options
from attestrum_tui.cli.help import Command
from attestrum_tui.cli.terminal import progress_bar
from attestrum_tui.wording import worded

out = click.option(
    "--out",
    required=True,
    type=options.Output(),
    metavar="DIR",
    help="Where manifest.parquet and merkle.root go.",
)


@click.command(cls=Command)
@click.argument("sources", nargs=-1, required=True, type=options.Location())
@options.together(out, options.force, options.recipe)
@click.option(
    "--store",
    type=options.Output(),
    metavar="DIR",
    help=f"Where the documents are kept, for all versions together.  [default: {STORE_FOLDER}]",
)
@click.option(
    "--no-store", is_flag=True, help="Keep no documents. They can then not be read or searched."
)
@click.option("--restore-purged", is_flag=True, help="Store again what `purge` has erased.")
@options.together(options.workers, options.scheduler)
@options.offline
def seal(
    sources: tuple[str, ...],
    out: str,
    force: bool,
    store: str | None,
    no_store: bool,
    restore_purged: bool,
    workers: int | None,
    scheduler: str | None,
    **recipe: Any,
) -> None:
    """Seal files, folders, URLs or a corpus.toml into a manifest.

    Each record of a Parquet, JSON Lines, CSV or WARC file is a document, and so is any other file.
    A .tar or .zip is read as the folder that it unpacks to. Seal each version into its own folder.

    \b
    Examples:
      attestrum seal corpus --out v1
      attestrum seal qa.jsonl --content answer --license MIT --out v1
      attestrum seal papers --whole-files --include '*.pdf' --out v1
    """
    if no_store and store:
        raise UsageError("Give --store or --no-store, not both.")
    with progress_bar() as progress:
        sealed = engine.seal(
            sources,
            out,
            options.recipe_from(recipe),
            store=None if no_store else store or STORE_FOLDER,
            force=force,
            restore_purged=restore_purged,
            workers=workers,
            scheduler=scheduler,
            offline=options.is_offline(),
            progress=progress,
        )
    click.echo(worded(sealed.summary()))


@click.command()
@click.argument("manifests", nargs=-1, required=True, type=options.Location())
@options.together(out, options.force, options.offline)
def merge(manifests: tuple[str, ...], out: str, force: bool) -> None:
    """Join sealed shards into one manifest.

    Rows are numbered as if the shards had been sealed together, in this order.

    \b
    Example:
      attestrum merge shards/000 shards/001 --out v1
    """
    with progress_bar() as progress:
        merged = engine.merge(manifests, out, force=force, progress=progress)
    documents, shards = counted(merged.rows, "document"), counted(merged.shards, "manifest")
    click.echo(f"merged {documents} from {shards} into {visible(out)}")
    click.echo(f"  root     {merged.root}")
