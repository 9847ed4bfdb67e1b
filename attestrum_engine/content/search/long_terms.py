"""The terms that have an exact answer for a text that comes in pieces."""

import re
from collections.abc import Callable, Iterable

import polars as pl
from sqlglot import exp

from attestrum_engine.content.parts import Pieces
from attestrum_engine.content.search.answers import Undecided
from attestrum_engine.content.search.patterns import Regex, before_match
from attestrum_engine.filters.sql.patterns import with_backslashes
from attestrum_engine.filters.sql.regexes import escaped
from attestrum_engine.filters.sql.term_finding import is_content

_BY_THE_START = (
    *(exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.NullSafeNEQ, exp.LT, exp.LTE, exp.GT, exp.GTE),
    *(exp.In, exp.Between, exp.Is, exp.StartsWith),
)


def long_answer(term: exp.Expr, pieces: Pieces, answer_for: Callable[[str], object]) -> object:
    """A term's answer for a long text. `answer_for` gives it for a short one.

    It raises `Undecided` unless the term compares the text itself with constants.
    """
    escape = "\\"
    if isinstance(term, exp.Escape):
        term, escape = term.this, term.expression.name
    others = [part for part in term.iter_expressions() if part is not term.this]
    are_constants = all(isinstance(part, exp.Literal | exp.Null) for part in others)
    if not (is_content(term.this) and are_constants):
        raise Undecided
    enough = 1 + max((len(part.name) for part in others), default=0)
    texts = (piece.series for piece in pieces())
    match term:
        case exp.Length():
            return sum(text.str.len_chars().item() for text in texts)
        case exp.EndsWith():
            tail = ""
            for text in texts:
                tail = (tail + text.item())[-enough:]
            return answer_for(tail)
        case exp.RegexpLike() | exp.RegexpILike() if term.expression.is_string:
            regex = Regex(term.expression.name, any_case=isinstance(term, exp.RegexpILike))
            return regex.first_in_long(pieces) is not None
        case exp.Like() | exp.ILike() if term.expression.is_string:
            pattern = with_backslashes(term.expression.name, escape)
            if isinstance(term, exp.ILike):
                pattern = pl.Series([pattern]).str.to_lowercase().item()
                texts = (text.str.to_lowercase() for text in texts)
            is_like = _is_like((text.item() for text in texts), pattern)
            return is_like != bool(term.args.get("negate"))
    if not isinstance(term, _BY_THE_START):
        raise Undecided
    head = ""
    for text in texts:
        head += text.item()[:enough]
        if len(head) >= enough:
            break
    return answer_for(head)


def _is_like(pieces: Iterable[str], pattern: str) -> bool:
    """Whether a text in pieces matches a LIKE pattern.

    The parts between its `%` have fixed lengths, so each can be taken where it first fits.
    """
    parts: list[list[str]] = [[]]
    for token in re.findall(r"\\?.", pattern, re.DOTALL):
        if token == "%":
            parts.append([])
        else:
            parts[-1].append("." if token == "_" else escaped(token[-1]))
    done, last, held = 0, len(parts) - 1, ""
    for piece in pieces:
        held += piece
        while done < last:
            start = _find(held, ("" if done else "^") + "".join(parts[done]))
            if start is None:
                break
            held, done = held[start + len(parts[done]) :], done + 1
        if done == last and last and not parts[last]:
            return True
        if done:
            held = held[-len(parts[done]) :]
        elif len(held) > len(parts[0]):
            return False
    return done == last and _find(held, f"^{''.join(parts[last])}$") is not None


def _find(text: str, pattern: str) -> int | None:
    texts, pattern = pl.Series([text]), f"(?s){pattern}"
    return len(before_match(texts, pattern).item()) if texts.str.contains(pattern).item() else None
