"""Whether what was typed is meant as SQL. It need not be valid: a slip must get its error."""

import re
from collections.abc import Collection, Mapping
from difflib import get_close_matches

import polars as pl

from attestrum_engine.filters.columns.stored import SIGNAL_TYPES

_TEXT = re.compile(r"(?<!\w)'[^']*'?")  # Not the apostrophe of “don't”.
_WORD = re.compile(r"[a-z_]\w*")
_SIGN = r"(?:[<>=]|!=|!?~)"
_TEST = (
    r"\s+(?:is\s+(?:not\s+)?(?:nul+|distinct\s+from)\b"
    r"|(?:not\s+)?(?:in\s*\(\s*['\d]|i?like\s*'|between\s+['\d]))"
)
_OPERATOR = re.compile(
    rf"[\w)\"']\s*{_SIGN}|{_TEST}|\sis\s+(?:not\s+)?(?:true|false|none)\b|[a-z]\(|\bcase\s+when\s"
)
# Whatever the word, as in `year > 2020` and `lang = de`. But `page=2` is part of a URL.
_OPENS_WITH_A_TEST = re.compile(
    rf"(?:not\s|[\s(])*[\w.]+(?:\s*[<>]|\s*{_SIGN}+\s*'|\s+{_SIGN}+(?:\s|$)|{_TEST})"
)
_PART_OF_A_URL = re.compile(r"[^\s<>']*(?:[?#&]|/(?!\d+=))[^\s<>']*|\w+://\S*")
_KEPT_FIELD = re.compile(r'(?:^|[\s(])fields\.["\w]')
_KEYWORD = re.compile(
    "and|or|not|is|null|in|i?like|between|case|when|then|else|end|true|false|distinct|from|where"
)
_CONNECTIVES = re.compile(r"\b(?:and|or|not)\b|[()]")


def is_sql(typed: str, columns: Mapping[str, pl.DataType]) -> bool:
    text = typed.strip().lower()
    if "in_list('" in text:
        return True
    if _PART_OF_A_URL.fullmatch(text):
        return False
    if _KEPT_FIELD.search(text) and any(name.startswith("fields.") for name in columns):
        return True
    text = _TEXT.sub("'", text).replace("signals.", "").replace("fields.", "fields_")
    types = {name.lower().replace("fields.", "fields_"): kind for name, kind in columns.items()}
    types |= SIGNAL_TYPES
    words = _WORD.findall(text)
    if _OPENS_WITH_A_TEST.match(text):
        return True
    if _OPERATOR.search(text) and any(_is_nearly(word, types) for word in set(words)):
        return True
    if words and words[0] in types and _goes_on_as_sql(text, words[0]):
        return True
    return _is_logic(text, [name for name, kind in types.items() if kind == pl.Boolean])


def is_prose(typed: str, columns: Collection[str]) -> bool:
    """For what `is_sql` but can't be parsed: whether it is rather a sentence, or pasted code."""
    text = _TEXT.sub("'", typed.strip().lower())
    names = [*columns, *SIGNAL_TYPES, "signals", "fields"]
    words = _WORD.findall(text)
    # SQL has no two plain words in a row, and a slip seldom makes more than one such pair.
    pairs = re.findall(r"\b(?=([^\W\d]\w*)[,.:;]?\s+([^\W\d]\w*))", text)
    plain = [
        pair for pair in pairs if not any(_KEYWORD.fullmatch(one) or one in names for one in pair)
    ]
    if len(plain) > 1:
        return True
    if "\n" in text:
        return not any(_is_nearly(word, names) for word in words[:2])
    has_marks = re.search(rf"{_SIGN}|(?<!\w)'|\w\(|_|\bnul+$", text)
    is_slip = _is_logic(text, names) and not re.search(r"\d", text)
    return not (has_marks or is_slip)


def _goes_on_as_sql(text: str, column: str) -> bool:
    """`language liek 'de'` and `size_bytes 200` do. “language is a virus” does not."""
    rest = text.removeprefix(column)
    if not rest.startswith(" "):
        return False
    return "_" in column or " '" in rest


def _is_logic(text: str, booleans: Collection[str]) -> bool:
    """Single words joined by AND, OR and NOT, one of which is a column that is true or false."""
    if re.fullmatch(r"\w+", text):
        return text in booleans
    terms = [term.strip() for term in _CONNECTIVES.split(text)]
    is_prose = not all(re.fullmatch(r"\w*", term) for term in terms)
    return not is_prose and any(_is_nearly(term, booleans) for term in terms)


def _is_nearly(word: str, names: Collection[str]) -> bool:
    return bool(get_close_matches(word, names, 1, cutoff=0.85))
