"""A term is a part of a filter that turns a document's text into a boolean or an integer.

No table holds the texts. So each term is a content column of its own, named by its SQL in brackets.
"""

import re
from typing import NamedTuple

import polars as pl

from attestrum_engine.filters.condition import Condition, literal_pattern, quoted

CONTENT, SNIPPET, HAS_PHRASE, HAS_PROBE = "content", "snippet", "has_phrase", "has_probe"
SHARED_WORDS = "shared_words"
SHARED_RUN = 5
"""`shared_words` counts a word that lies in a run of this many that the text has too."""
_SHOWN_CHARACTERS = 60
_QUOTED = r"'([^']*+(?:''[^']*+)*+)'"


def is_term(column: str) -> bool:
    return column.startswith("(")


def term_name(sql: str) -> str:
    return f"({sql})"


def shown(column: str) -> str:
    """A column's name, short enough for a message."""
    if not is_term(column):
        return column
    sql = " ".join(column[1:-1].split())
    return sql if len(sql) <= _SHOWN_CHARACTERS else f"{sql[: _SHOWN_CHARACTERS - 1]}…"


def has_phrase(phrase: str) -> Condition:
    return _condition(f"{HAS_PHRASE}({CONTENT}, {quoted(phrase)})")


def shared_words(phrase: str) -> Condition:
    """How many of the phrase's words the text has too. Its value is an integer."""
    return _condition(f"{SHARED_WORDS}({CONTENT}, {quoted(phrase)})")


def has_probe(name: str) -> Condition:
    """Whether the text has half or more of the probe `FILE#N`, or of any probe of `FILE`."""
    return _condition(f"{HAS_PROBE}({CONTENT}, {quoted(name)})")


def matches_regex(pattern: str, *, any_case: bool = False) -> Condition:
    return _condition(f"{CONTENT} {'~*' if any_case else '~'} {quoted(pattern)}")


def probe_of(term: str) -> str | None:
    """The name in a call of `has_probe`. None for any other term."""
    return phrase_of(term, HAS_PROBE)


def needs_probes(column: str) -> bool:
    return column == "overlap" or probe_of(column) is not None


def phrase_of(term: str, function: str = HAS_PHRASE) -> str | None:
    """The quoted text in a call of `function`. None for any other term."""
    call = re.fullmatch(rf"\({function}\({CONTENT}, {_QUOTED}\)\)", term)
    return call[1].replace("''", "'") if call else None


class Pattern(NamedTuple):
    regex: str
    any_case: bool
    written: str


def pattern_of(term: str) -> Pattern | None:
    """What to highlight for a plain `~`, `~*`, `LIKE` or `ILIKE`. None for any other term."""
    match = re.fullmatch(rf"\({CONTENT} (~\*?|I?LIKE) {_QUOTED}\)", term)
    if not match:
        return None
    regex = written = match[2].replace("''", "'")
    if match[1].endswith("LIKE"):
        written = written.strip("%")
        regex = literal_pattern(written).replace("%", ".*?").replace("_", ".")
    return Pattern(regex, match[1] in ("~*", "ILIKE"), written) if regex else None


def _condition(sql: str) -> Condition:
    return Condition(sql, pl.col(term_name(sql)))
