"""Is it in the corpus, and since which version? The answer also says what was not looked at."""

from collections.abc import Callable, Sequence
from itertools import groupby

from attestrum_engine.base.text import counted
from attestrum_engine.query.history.version import Version

_MOST_STRETCHES = 4


def presence(versions: Sequence[Version]) -> str:
    """Of the rows that the versions were asked about."""
    return " ".join([_found(versions), *_doubts(versions)])


def _found(versions: Sequence[Version]) -> str:
    newest, having = versions[-1], _stretches(versions, lambda one: bool(one.rows))
    if not newest.rows:
        without = _stretches(versions, lambda one: one.rows == 0)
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
    if untold := _stretches(versions, lambda one: one.rows is None):
        doubts.append(f"Can't tell for {_named(untold)}: {untold[-1][-1].note}.")
    if partly := _stretches(versions, lambda one: one.rows == 0 and one.unread > 0):
        each = [one for stretch in partly for one in stretch]
        counts = {one.unread for one in each}
        most = ("up to " if len(counts) > 1 else "") + counted(max(counts), "document")
        reasons = sorted({why for one in each if one.coverage for why in one.coverage.unread})
        why = ", ".join(one.reason for one in reasons)
        doubts.append(f"Unread in {_named(partly)}: {most} ({why}).")
    return doubts


def _stretches(versions: Sequence[Version], test: Callable[[Version], bool]) -> list[list[Version]]:
    return [list(stretch) for passes, stretch in groupby(versions, test) if passes]


def _named(stretches: list[list[Version]]) -> str:
    names = []
    for stretch in stretches[:_MOST_STRETCHES]:
        if len(stretch) > 2:
            names.append(f"{stretch[0].label} to {stretch[-1].label}")
        else:
            names += [one.label for one in stretch]
    if rest := sum(map(len, stretches[_MOST_STRETCHES:])):
        names.append(f"{rest:,} more")
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
