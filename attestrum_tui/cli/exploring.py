"""The app, and the same reports with no screen."""

import os
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from attestrum_engine import manifest, reports
from attestrum_engine.base import UsageError, is_url, nearest
from attestrum_tui.cli import options
from attestrum_tui.cli.ending import exit_now, exit_with_terminal, quit_on_termination
from attestrum_tui.cli.help import Command
from attestrum_tui.cli.terminal import echo_paths, is_interactive, progress_bar, warn
from attestrum_tui.launch import Launch

RULE_BROKEN = 9
UNDECIDED = (
    "attestrum: undecided rows count against a rule. They lack the label, or their text was not "
    "read. To accept them, narrow the rule's where, as with AND modality = 'text' or AND "
    "license_spdx IS NOT NULL."
)


@click.command(
    cls=Command, short_help="Open the app on one version or more. `attestrum v1 v2` does too."
)
@click.argument("manifests", nargs=-1, type=options.Location(), metavar="[MANIFEST]...")
@click.option(
    "--export",
    "folder",
    type=options.Output(),
    metavar="DIR",
    help="Write the reports there, with no screen.",
)
@options.together(
    options.policy,
    options.label,
    options.timestamp,
    options.review,
    options.store,
    options.against,
    options.signer,
    options.offline,
    options.cache,
)
def explore(manifests: tuple[str, ...], folder: str | None, **given: Any) -> int:
    """Explore one version, or compare several, oldest first. With none, choose among those here.

    In the app, ? shows the keys. With --export, or with no terminal, it prints a summary instead,
    and exits 9 if a rule of the policy is broken.

    \b
    Examples:
      attestrum v1
      attestrum v1 v2 --key release.pub
      attestrum v1 v2 v3 v4
      attestrum v1 v2 --export out --policy policy.toml
    """
    _refuse_misspelt_command(manifests)
    signer = options.take_signer(given)
    launch = Launch(signer=signer, offline=options.is_offline(), **given).of_versions(manifests)
    if folder is None and is_interactive():
        return _open_app(launch)
    if not manifests:
        raise UsageError("Name a manifest or a command. `attestrum --help` lists them.")
    if len(manifests) > 2:
        raise UsageError(
            "Reports are of one version or two. For more, use `attestrum history`, or the app "
            "in a terminal."
        )
    return _without_screen(launch, folder)


@click.command()
def demo() -> int:
    """Seal five versions of a made-up corpus, and open them.

    \b
    Example:
      attestrum demo
    """
    from attestrum_tui.demo import demo_launch  # It would slow every other command.

    with tempfile.TemporaryDirectory(
        prefix="attestrum-demo-", ignore_cleanup_errors=True
    ) as folder:
        launch = demo_launch(Path(folder), Launch())
        if is_interactive():
            return _open_app(launch)
        return _without_screen(replace(launch, review=None), None)


def _refuse_misspelt_command(manifests: tuple[str, ...]) -> None:
    group = click.get_current_context().find_root().command
    if (
        manifests
        and isinstance(group, click.Group)
        and not is_url(manifests[0])
        and not os.path.exists(manifests[0])
    ):
        advice = nearest(manifests[0], group.commands, cutoff=0.7)
        if advice.endswith("?"):
            raise UsageError(f"{manifests[0]}: no such file, folder or command. {advice}")


def _open_app(launch: Launch) -> int:
    # Over a long session, the system's allocator holds on to the least.
    os.environ["ARROW_DEFAULT_MEMORY_POOL"] = "system"
    # These would slow every other command.
    import asyncio

    from attestrum_tui.app import AttestrumApp

    # A job that runs Python would otherwise keep the UI waiting for 5 ms at every step of a key.
    sys.setswitchinterval(0.001)
    app, loop = AttestrumApp(launch), asyncio.new_event_loop()
    exit_with_terminal(app.stop_writing)
    quit_on_termination(lambda code: loop.call_soon_threadsafe(app.exit, None, code))
    app.run(loop=loop)  # With its own, it would wait for every thread.
    if app.failure:
        raise app.failure
    if app.has_stuck_threads():
        click.get_current_context().call_on_close(partial(exit_now, app.return_code or 0))
    return app.return_code or 0


def _without_screen(launch: Launch, folder: str | None) -> int:
    if launch.signer:
        raise UsageError(
            "Signatures are checked in the app, or by `attestrum verify`. Run that first."
        )
    if launch.review is not None:
        warn("attestrum: reports never depend on marks, so --review is not used.")
    if launch.timestamp is not None and len(launch.manifests) == 1:
        warn("attestrum: the report of one manifest has no timestamp, so --timestamp is not used.")
    written = []
    with reports.export.exporting(folder), progress_bar() as progress:
        manifests = [manifest.open_manifest(location, progress) for location in launch.manifests]
        result, gate = reports.export.compute(manifests, launch.policy, progress, launch.settings)
        if folder is not None:
            written = reports.export.write_export(
                folder, result, manifests, gate, launch.label, launch.timestamp
            )
    click.echo(reports.export.summary(result, gate))
    echo_paths(written)
    if gate and any(one.broken and one.now.undecided for one in gate.findings):
        warn(UNDECIDED)
    return 0 if gate is None or gate.passed else RULE_BROKEN
