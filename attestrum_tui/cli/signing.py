"""The commands that make a key and sign with it."""

import os
import sys
from typing import Any

import click

import attestrum_engine as engine
from attestrum_engine import signing, verifying
from attestrum_engine.base import IdentityError, path_for_logs, visible
from attestrum_tui.cli import options
from attestrum_tui.cli.help import Command, section
from attestrum_tui.cli.terminal import note, progress_bar


@click.command(cls=Command, short_help="Sign a manifest, or files made from one.")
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
@options.force
@section(
    "For the checks, as in verify",
    options.pins,
    options.policy,
    options.store,
    options.against,
    options.named_review,
)
@section(
    "Keyless signing",
    click.option(
        "--yes",
        "-y",
        is_flag=True,
        help="Agree that keyless signing publishes the signer and the statement.",
    ),
    click.option(
        "--oidc-token-file", type=options.Location(), metavar="FILE", help="An identity token."
    ),
    click.option(
        "--trust-config",
        type=options.Location(),
        metavar="FILE",
        help="The configuration of a private Sigstore.",
    ),
)
@section(
    "What is stated with the signature",
    click.option(
        "--source-date-epoch",
        type=int,
        default=0,
        envvar="SOURCE_DATE_EPOCH",
        metavar="SECONDS",
        help="The time to state.  [default: SOURCE_DATE_EPOCH, or 0]",
    ),
    click.option("--takedown-contact", metavar="TEXT", help="Where rights holders can write."),
    click.option("--dataset-homepage", metavar="URL", help="The dataset's page."),
)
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

    The signature is a Sigstore bundle. Give files first, and then the manifests that they are about.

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
            note(caveat)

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
