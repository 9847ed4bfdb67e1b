"""The command that makes a folder for the Hugging Face Hub."""

import shlex
from typing import Any

import click

import attestrum_engine as engine
from attestrum_engine.base import visible
from attestrum_tui.cli import options
from attestrum_tui.cli.help import Command
from attestrum_tui.cli.terminal import echo_paths, note, progress_bar

NAMED = 5


@click.command(
    cls=Command, short_help="Make a folder for the Hugging Face Hub that anyone can check."
)
@click.argument("manifest", type=options.Location())
@click.option("--name", required=True, metavar="OWNER/NAME", help="The dataset's name on the Hub.")
@click.option(
    "--out", required=True, type=options.Output(), metavar="DIR", help="The folder to upload."
)
@options.together(options.signer, options.pins)
@click.option(
    "--bundle",
    type=options.Location(),
    metavar="FILE",
    help="The manifest's bundle.  [default: bundle.sigstore.json beside it]",
)
@click.option("--unsigned", is_flag=True, help="Leave the bundle out. The card says so.")
@click.option("--with-fields", is_flag=True, help="Publish the kept fields too.")
@click.option(
    "--dataset-version", default="1.0.0", show_default=True, metavar="X.Y.Z", help="Its version."
)
@click.option("--cite-as", metavar="TEXT", help="How to cite it.  [default: its name and root]")
@click.option(
    "--source-date-epoch",
    type=int,
    envvar="SOURCE_DATE_EPOCH",
    metavar="SECONDS",
    help="The date to state.  [default: SOURCE_DATE_EPOCH, the bundle's, or none]",
)
@options.offline
def publish(manifest: str, name: str, out: str, **given: Any) -> None:
    """Verify a manifest, and write it with a dataset card, Croissant and CycloneDX.

    A signed manifest needs its signer, as for verify. The manifest holds every row's labels and
    URL, excluded rows' too. No content is written, and nothing is uploaded.

    \b
    Examples:
      attestrum publish v1 --name my-org/corpus --out hub
      attestrum publish v1 --name my-org/corpus --out hub --key release.pub
    """
    expected = engine.Expected(
        given.pop("roots"),
        given.pop("sha256s"),
        options.take_signer(given),
        offline=options.is_offline(),
    )
    with progress_bar() as progress:
        published = engine.publish(manifest, name, out, expected, progress=progress, **given)
    signers = " and ".join(published.verdict.signers)
    signed = f"signed by {signers}" if signers else "unsigned, as its card says"
    click.echo(visible(f"publish: {name}, {signed}"))
    click.echo(f"root: {published.root}")
    echo_paths(published.files)
    if published.withheld_fields:
        fields = visible(", ".join(published.withheld_fields))
        click.echo(f"Withheld: the kept fields {fields}. --with-fields publishes them.")
    if published.date is None:
        click.echo("No date is stated. --source-date-epoch gives one.")
    if others := [str(path) for path in published.others]:
        named = ", ".join([*others[:NAMED], "…"] if len(others) > NAMED else others)
        note(f"also in the folder, and uploaded with it: {named}")
    click.echo(visible(f"To upload it: hf upload {name} {shlex.quote(out)} . --repo-type dataset"))
