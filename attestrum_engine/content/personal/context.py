"""What lies beside a value, on its own line. All rules see a text through ASCII patterns."""

import re
from collections.abc import Iterator
from string import digits
from typing import NamedTuple

Spans = Iterator[tuple[int, int]]

SPACES = " \u00a0\u2009\u202f"
DASHES = "\u2010\u2011\u2012\u2013\\-"
"""Both go inside a class of characters."""

NEARBY = 60

ESCAPE = r"(?:\\[nrt]|\\f[BIRP]|%[0-3][0-9A-D]|\\u00[0-3][0-9a-fA-F])"
"""A line end or a sign, as code, URLs and manual pages write it. A value may follow at once."""


class Hint(NamedTuple):
    """A quick test that each line with a value of some rule passes.

    The value has `least` of the `counted` characters, with only these `between` them.

    The first that is counted is a digit or an `@`, or follows a digit across what lies `between`.
    """

    counted: str
    least: int
    between: str = ""
    shape: str = ""
    """A pattern that the value's line matches too. It is for RE2, which cannot look around."""


def pattern(source: str) -> re.Pattern[str]:
    """Compile a pattern as ASCII, since Unicode's letters and digits depend on Python's release."""
    return re.compile(source, re.ASCII)


_ENDS_IN_ESCAPE = pattern(rf"{ESCAPE}\Z")
_JOINED_BEFORE = pattern(r"(?:[A-Za-z0-9]|[A-Za-z0-9]_|\d[.\-])\Z")
_JOINED_AFTER = pattern(r"_?[A-Za-z0-9]|[.\-]\d")


def before(text: str, start: int) -> str:
    return text[max(0, start - NEARBY) : start].rpartition("\n")[2]


def after(text: str, end: int) -> str:
    return text[end : end + NEARBY].partition("\n")[0]


def follows_escape(text: str, start: int) -> bool:
    return bool(_ENDS_IN_ESCAPE.search(text, max(0, start - 6), start))


def starts_alone(text: str, start: int) -> bool:
    """Whether a value that starts here is not the rest of a word or of a longer number."""
    is_joined = _JOINED_BEFORE.search(text, max(0, start - 2), start)
    return not is_joined or follows_escape(text, start)


def ends_alone(text: str, end: int) -> bool:
    return not _JOINED_AFTER.match(text, end)


def digits_of(written: str) -> str:
    return "".join(filter(digits.__contains__, written))
