"""The command that looks for a benchmark's items, or any other texts, in a corpus."""

from itertools import pairwise

import click

import attestrum_engine as engine
from attestrum_tui.cli import options
from attestrum_tui.cli.terminal import echo_paths, progress_bar


class SeveralAgainst(click.Command):
    """`--against a b` stands for `--against a --against b`, so that a shell's glob works."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spelt: list[str] = []
        inserted: list[int] = []  # Where --against was put in front of a further file.
        is_after_file = False
        for before, argument in pairwise(["", *args]):
            if is_after_file and not argument.startswith("-"):
                inserted.append(len(spelt))
                spelt.append("--against")
            else:
                is_after_file = before == "--against" or argument.startswith("--against=")
            spelt.append(argument)
        manifest = self.make_parser(ctx).parse_args(spelt.copy())[0].get("location")
        if inserted and not isinstance(manifest, str):  # So the last of them is the manifest.
            del spelt[inserted[-1]]
        return super().parse_args(ctx, spelt)


@click.command(cls=SeveralAgainst)
@click.argument("location", metavar="MANIFEST", type=options.Location())
@click.option(
    "--against",
    required=True,
    multiple=True,
    type=options.Location(),
    metavar="FILE...",
    help="What to look for: a file's records, or a plain text's paragraphs.",
)
@click.option(
    "--out",
    required=True,
    type=options.Output(),
    metavar="DIR",
    help="Where overlap.csv and overlap.json go.",
)
@options.together(options.store, options.workers, options.scheduler, options.offline)
def overlap(
    location: str,
    against: tuple[str, ...],
    out: str,
    store: str | None,
    workers: int | None,
    scheduler: str | None,
) -> None:
    """Find a benchmark's items, or a book's paragraphs, in a corpus.

    Each item or paragraph is a probe. It is found if one document has half of its words, in runs of
    13 words in a row.

    \b
    Examples:
      attestrum overlap v1 --against test.jsonl dev.parquet --out leaks
      attestrum overlap v1 --against my-book.txt --out mine
    """
    with progress_bar() as progress:
        result = engine.overlap(
            location,
            against,
            out,
            store=store,
            workers=workers,
            scheduler=scheduler,
            offline=options.is_offline(),
            progress=progress,
        )
    click.echo(result.summary())
    echo_paths(result.files)
