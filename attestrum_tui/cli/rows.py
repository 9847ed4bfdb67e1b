"""Printing rows, and saying what was read for them."""

import sys
from collections.abc import Iterator
from itertools import chain
from typing import Any, TypeVar

from attestrum_engine import filters, query
from attestrum_tui.cli.terminal import note

Frame = TypeVar("Frame")


def started(frames: Iterator[Frame]) -> Iterator[Frame]:
    """The long work comes before the first frame, while the progress bar is still up."""
    return chain([next(frames)], frames)


def echo_rows(frames: Iterator[Any]) -> int:
    """Print them as JSON Lines, and return how many there were."""
    rows = 0
    for frame in frames:
        query.write_json_lines([frame], sys.stdout.buffer)
        rows += len(frame)
    sys.stdout.buffer.flush()  # Or the notes about them would come first.
    return rows


def note_coverage(content: "query.ContentColumns", *, named: bool = False) -> None:
    """What was read for an answer. Columns that read the same share a line."""
    columns: dict[tuple[int, str], list[str]] = {}
    for (side, name), coverage in content.coverages().items():
        columns.setdefault((side, coverage.summary), []).append(filters.shown(name))
    for (side, summary), names in columns.items():
        version = f"{content.manifests[side].location}: " if len(content.manifests) > 1 else ""
        which = f"for {', '.join(names)}: " if named or len(columns) > 1 else ""
        note(f"{version}{which}{summary}")
