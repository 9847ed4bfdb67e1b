"""The command that checks manifests and all that is made from them."""

import shutil
import sys
from typing import Any

import click

import attestrum_engine as engine
from attestrum_tui.cli import options
from attestrum_tui.cli.help import Command
from attestrum_tui.cli.terminal import has_colour, progress_bar
from attestrum_tui.cli.verdicts import for_terminal
from attestrum_tui.wording import as_flag


@click.command(cls=Command, short_help="Check manifests, reports, dossiers, proofs and signatures.")
@click.argument("files", nargs=-1, type=options.Location())
@click.option("--manifest", type=options.Location(), help="A manifest; the same as giving it last.")
@options.pins
@click.option(
    "--corpus",
    multiple=True,
    type=options.Location(),
    help="The corpus itself, to seal again and compare. Repeat it for several sources.",
)
@options.together(options.store, options.against, options.policy, options.named_review)
@options.together(options.signer, options.offline)
@click.option("--json", "as_json", is_flag=True, help="Print the checks for a program.")
@options.recipe_to_check
def verify(files: tuple[str, ...], manifest: str | None, as_json: bool, **given: Any) -> int:
    """Check manifests, reports, forms, proofs and bundles, and say what that proves.

    Give a report first, and then the manifests that it is about, oldest first. It is made again and
    compared. The last line is the verdict, and the exit code is 6 if a check failed. With --store, each
    document in the store is checked too.

    \b
    Examples:
      attestrum verify v1 --corpus corpus --store .attestrum
      attestrum verify report v1 v2
      attestrum verify memo v1 v2 --policy policy.toml --key release.pub
      attestrum verify findings v2 --against test.jsonl
      attestrum verify proofs --root HEX
      attestrum verify v1 --key release.pub
    """
    if not files and manifest is None:
        raise click.UsageError("Name a manifest, a report, a bundle or a folder of them.")
    signer = options.take_signer(given)
    names = "roots", "sha256s", "corpus", "store", "against", "policy", "review"
    expectations = {name: given.pop(name) for name in names}
    recipe = options.recipe_from(given) if any(given.values()) else None
    expected = engine.Expected(
        signer=signer, options=recipe, offline=options.is_offline(), **expectations
    )
    if manifest:
        files = (*files, manifest)
    with progress_bar() as progress:
        verdict = engine.verify(files, expected, progress)
    verdict = verdict.spelt(as_flag)
    if as_json:
        click.echo(verdict.json(), nl=False)
    elif sys.stdout.isatty():
        click.echo(for_terminal(verdict, shutil.get_terminal_size().columns), color=has_colour())
    else:
        click.echo(verdict.text())
    return verdict.exit_code
