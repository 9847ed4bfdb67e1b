"""The command that writes an audit up for someone else."""

import shlex
from typing import Any

import click

import attestrum_engine as engine
from attestrum_engine.base import visible, without_credentials
from attestrum_tui.cli import options
from attestrum_tui.cli.exploring import RULE_BROKEN
from attestrum_tui.cli.terminal import echo_paths, progress_bar, warn


@click.command(short_help="Write the audit as a memo, for counsel or a regulator.")
@click.argument(
    "manifests", nargs=-1, required=True, type=options.Location(), metavar="MANIFEST [NEW]"
)
@click.option(
    "--out", required=True, type=options.Output(), metavar="DIR", help="Where dossier.html goes."
)
@options.together(
    options.policy,
    options.against,
    options.named_review,
    options.label,
    options.store,
    options.workers,
    options.scheduler,
    options.offline,
)
def dossier(manifests: tuple[str, ...], out: str, **given: Any) -> int:
    """Write one page that says what needs attention, what is in the corpus, and how to check it.

    It quotes only documents that the review marks, with found values masked. If a rule of the
    policy is broken, the page says so and the exit code is 9.

    To check it, the receiver needs the manifests, the store, and any --policy, --against and
    --review. With less, `attestrum verify` checks what it can and names the rest.

    \b
    Examples:
      attestrum dossier v1 --out memo
      attestrum dossier v1 v2 --out memo --policy policy.toml --label "Web corpus, May"
      attestrum dossier v2 --out memo --against test.jsonl --review attestrum-review.jsonl
    """
    with progress_bar() as progress:
        written = engine.dossier(
            manifests, out, offline=options.is_offline(), progress=progress, **given
        )
    for warning in written.warnings:
        warn(f"attestrum: {warning}")
    click.echo(written.summary())
    echo_paths(written.files)
    click.echo(visible(f"To check it: {_verify_command(out, manifests, given)}"))
    return 0 if written.gate is None or written.gate.passed else RULE_BROKEN


def _verify_command(out: str, manifests: tuple[str, ...], given: dict[str, Any]) -> str:
    words = ["attestrum", "verify", out, *manifests]
    for name in "policy", "review", "store":
        if given[name] is not None:
            words += [f"--{name}", given[name]]
    for file in given["against"]:
        words += ["--against", file]
    return shlex.join(map(without_credentials, words))
