"""Commands that check, sign and disclose."""

import os
import sys
from typing import Any

import click

import attestrum_engine as engine
from attestrum_engine import signing, verifying
from attestrum_engine.base import FORMS, IdentityError, counted, path_for_logs, visible
from attestrum_tui.cli import options
from attestrum_tui.cli.terminal import echo_paths, progress_bar, warn
from attestrum_tui.wording import as_flag


@click.command(short_help="Check manifests, reports, forms and bundles.")
@click.argument("files", nargs=-1, type=options.Location())
@click.option("--manifest", type=options.Location(), help="A manifest; the same as giving it last.")
@options.pins
@click.option(
    "--corpus",
    multiple=True,
    type=options.Location(),
    help="Seal this again, and compare. Repeat it for several sources.",
)
@options.together(options.store, options.against, options.policy, options.named_review)
@options.together(options.signer, options.offline)
@click.option("--json", "as_json", is_flag=True, help="Print the checks for a program.")
@options.recipe
def verify(files: tuple[str, ...], manifest: str | None, as_json: bool, **given: Any) -> int:
    """Check manifests, reports, forms, proofs and bundles, and say what that proves.

    The options from --content on are seal's, for a manifest that has no recipe.

    \b
    Examples:
      attestrum verify v1 --corpus corpus --store .attestrum
      attestrum verify out v1 v2
      attestrum verify findings v2 --against test.jsonl
      attestrum verify proofs --root HEX
      attestrum verify v1 --key release.pub
    """
    if not files and manifest is None:
        raise click.UsageError("Name a manifest, a report, a bundle or a folder of them.")
    signer = options.take_signer(given)
    names = "roots", "sha256s", "corpus", "store", "against", "policy", "review"
    brought = {name: given.pop(name) for name in names}
    recipe = options.recipe_from(given) if any(given.values()) else None
    expected = engine.Expected(
        signer=signer, options=recipe, offline=options.is_offline(), **brought
    )
    with progress_bar() as progress:
        verdict = engine.verify([*files, *filter(None, [manifest])], expected, progress)
    verdict = verdict.spelt(as_flag)
    click.echo(verdict.json() if as_json else verdict.text(), nl=not as_json)
    return verdict.exit_code


@click.command(short_help="Sign a manifest, or files made from one.")
@click.argument(
    "files",
    nargs=-1,
    required=True,
    type=options.Location(),
    metavar="[FILE|DIR]... MANIFEST [NEW]",
)
@click.option(
    "--key",
    type=options.Location(),
    metavar="FILE",
    help="A private key. Without one, signing is keyless.",
)
@click.option(
    "--out",
    type=options.Output(),
    metavar="FILE",
    help="The bundle.  [default: bundle.sigstore.json beside what is signed; for saved rows, NAME.sigstore.json]",
)
@options.together(options.force, options.pins, options.policy, options.store, options.against)
@options.named_review
@click.option(
    "--yes",
    "-y",
    is_flag=True,
    help="Agree that keyless signing publishes the signer and the statement.",
)
@click.option(
    "--oidc-token-file", type=options.Location(), metavar="FILE", help="An identity token."
)
@click.option(
    "--trust-config",
    type=options.Location(),
    metavar="FILE",
    help="The configuration of a private Sigstore.",
)
@click.option(
    "--source-date-epoch",
    type=int,
    default=0,
    envvar="SOURCE_DATE_EPOCH",
    metavar="SECONDS",
    help="The time to state.  [default: SOURCE_DATE_EPOCH, or 0]",
)
@click.option("--takedown-contact", metavar="TEXT", help="Where rights holders can write.")
@click.option("--dataset-homepage", metavar="URL", help="The dataset's page.")
@options.offline
def sign(
    files: tuple[str, ...],
    key: str | None,
    roots: tuple[str, ...],
    sha256s: tuple[str, ...],
    policy: str | None,
    store: str | None,
    against: tuple[str, ...],
    review: str | None,
    yes: bool,
    oidc_token_file: str | None,
    trust_config: str | None,
    **given: Any,
) -> None:
    """Sign a manifest, or files made from one, once verify's checks have passed.

    \b
    Examples:
      attestrum sign v1 --key release.key
      attestrum sign out v1 v2 --key release.key
      attestrum sign rows.csv v1 --key release.key
      attestrum sign proofs v1 --key release.key
      attestrum sign v1 --yes
    """

    def consent(identity: str) -> bool:
        question = (
            f"This puts {visible(identity)} and the statement in a public log, for good. Go on?"
        )
        return yes or (sys.stdin.isatty() and click.confirm(question, err=True))

    def show_caveats(verdict: "verifying.Verdict") -> None:
        for caveat in verdict.caveats:
            warn(f"attestrum sign: {caveat}")

    keyless = engine.Keyless(consent, oidc_token_file, trust_config, browser=sys.stdin.isatty())
    expected = engine.Expected(
        roots,
        sha256s,
        store=store,
        policy=policy,
        against=against,
        review=review,
        offline=options.is_offline(),
    )
    with progress_bar() as progress:
        method = keyless if key is None else engine.WithKey(key, _password)
        bundle = engine.sign(
            files, method, expected, progress=progress, on_verdict=show_caveats, **given
        )
    click.echo(f"signed: {visible(path_for_logs(bundle))}")


@click.command()
@click.option(
    "--out",
    "prefix",
    required=True,
    type=options.Output(),
    metavar="PREFIX",
    help="Write PREFIX.key and PREFIX.pub.",
)
def keygen(prefix: str) -> None:
    """Make a key pair in cosign's format.

    The password comes from COSIGN_PASSWORD, or from a prompt.

    \b
    Example:
      attestrum keygen --out release
    """
    signing.key_paths(prefix)
    paths = engine.keygen(prefix, _password(is_new=True))
    private, public = (visible(path_for_logs(path)) for path in paths)
    click.echo(f"private key: {private} (keep it secret)\npublic key:  {public}")


def _password(is_new: bool = False) -> str:
    if (password := os.environ.get("COSIGN_PASSWORD")) is not None:
        return password
    if not sys.stdin.isatty():
        raise IdentityError(
            "There is no terminal to ask for the key's password on. Set COSIGN_PASSWORD."
        )
    return str(
        click.prompt(
            "Password for the key",
            "",
            hide_input=True,
            confirmation_prompt=is_new,
            show_default=False,
            err=True,
        )
    )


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
