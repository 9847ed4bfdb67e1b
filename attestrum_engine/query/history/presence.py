"""Is it in the corpus, and since which version? The answer also says what was not looked at."""

from collections.abc import Callable, Sequence
from itertools import groupby

from attestrum_engine.base.text import counted
from attestrum_engine.query.history.version import Version

_MOST_RANGES = 4


def presence(versions: Sequence[Version]) -> str:
    """A few sentences on which versions have the rows that they were asked about."""
    return " ".join([_found(versions), *_doubts(versions)])


def _found(versions: Sequence[Version]) -> str:
    newest, having = versions[-1], _ranges(versions, lambda one: bool(one.rows))
    if not newest.rows:
        without = _ranges(versions, lambda one: one.rows == 0)
        if not having:
            return f"Not found in {_named(without)}." if without else "Unknown."
        now = "" if newest.rows is None else f"Not found in {newest.label}. "
        return f"{now}It was in {_named(having)}."
    since = having[-1][0].label
    if having[-1][0] is versions[0]:
        since += ", the oldest version here"
    text = f"In the corpus since {since}: {counted(newest.rows, 'document')} in {newest.label}"
    if newest.included_rows is not None and newest.included_rows < newest.rows:
        text += f", {newest.included_rows:,} of them trained on"
    return f"{text}. It was also in {_named(having[:-1])}." if having[:-1] else f"{text}."


def _doubts(versions: Sequence[Version]) -> list[str]:
    doubts = []
    if untold := _ranges(versions, lambda one: one.rows is None):
        doubts.append(f"Can't tell for {_named(untold)}: {untold[-1][-1].note}.")
    if partly := _ranges(versions, lambda one: one.rows == 0 and one.unread > 0):
        each = [one for run in partly for one in run]
        counts = {one.unread for one in each}
        most = ("up to " if len(counts) > 1 else "") + counted(max(counts), "document")
        reasons = sorted({why for one in each if one.coverage for why in one.coverage.unread})
        why = ", ".join(one.reason for one in reasons)
        doubts.append(f"Unread in {_named(partly)}: {most} ({why}).")
    return doubts


def _ranges(versions: Sequence[Version], test: Callable[[Version], bool]) -> list[list[Version]]:
    """The ranges of neighbouring versions that pass the test."""
    return [list(run) for passes, run in groupby(versions, test) if passes]


def _named(ranges: list[list[Version]]) -> str:
    """Such as "v1 to v3, v5 and v6"."""
    names = []
    for run in ranges[:_MOST_RANGES]:
        if len(run) > 2:
            names.append(f"{run[0].label} to {run[-1].label}")
        else:
            names += [one.label for one in run]
    if rest := sum(map(len, ranges[_MOST_RANGES:])):
        names.append(f"{rest:,} more")
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last
