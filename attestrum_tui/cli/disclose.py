"""The command that drafts a legal form."""

import click

import attestrum_engine as engine
from attestrum_engine.base import FORMS, counted
from attestrum_tui.cli import options
from attestrum_tui.cli.terminal import echo_paths, progress_bar


@click.command()
@click.argument("manifest", type=options.Location())
@click.option(
    "--template",
    required=True,
    type=click.Choice(FORMS, case_sensitive=False),
    help="The EU AI Act's form, or California's.",
)
@click.option(
    "--out", required=True, type=options.Output(), metavar="DIR", help="Where the form goes."
)
@click.option(
    "--declarations",
    type=options.Location(),
    metavar="FILE",
    help="The provider's answers, in TOML.",
)
@options.offline
def disclose(manifest: str, template: str, out: str, declarations: str | None) -> None:
    """Draft a legal disclosure of training content.

    It fills in what the manifest tells, and writes a TOML file of the questions that are left.
    Answer those, and run it again with --declarations.

    \b
    Examples:
      attestrum disclose v1 --template eu --out form
      attestrum disclose v1 --template eu --out form --declarations form/eu-declarations.toml
    """
    with progress_bar() as progress:
        form = engine.disclose(manifest, template, out, declarations, progress)
    if form.open_answers:
        open_answers = counted(len(form.open_answers), "required answer")
        click.echo(f"disclose: a draft, with {open_answers} open")
    else:
        click.echo("disclose: every required answer is given")
    echo_paths(form.files)
