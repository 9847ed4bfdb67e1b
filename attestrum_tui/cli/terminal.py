"""Results go to standard output. Messages, and progress bars on a terminal, go to standard error."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from attestrum_engine.base import Progress, Status, unwatched, visible

QUIET_SECONDS = 0.3


def warn(message: str) -> None:
    click.echo(visible(message), err=True)


def note(message: str) -> None:
    """A message under the name of the running command."""
    warn(f"attestrum {click.get_current_context().info_name}: {message}")


def echo_paths(paths: Iterable[Path]) -> None:
    for path in paths:
        click.echo(f"  {visible(str(path))}")


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def has_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR")


@contextmanager
def progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield unwatched
        return
    from tqdm import tqdm  # Slow to load, and of no use to a script.

    bar: Any = None
    has_ended = False  # Rows may still be read while they are printed.

    def show(status: Status) -> None:
        nonlocal bar
        if has_ended:
            return
        if bar is None or (bar.desc, bar.total) != (status.stage, status.total):
            if bar is not None:
                bar.close()
            unit = "B" if status.unit == "bytes" else f" {status.unit}"
            bar = tqdm(
                desc=status.stage,
                total=status.total,
                unit=unit,
                unit_scale=True,
                leave=False,
                delay=QUIET_SECONDS,
                smoothing=0.05,
            )
        bar.update(status.done - bar.n)

    try:
        yield show
    finally:
        has_ended = True
        if bar is not None:
            bar.close()
