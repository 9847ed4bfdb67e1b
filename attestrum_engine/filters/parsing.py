"""The filter language: a SQL condition on one row.

polars evaluates it, but would also read files, look at the clock and drop stray words. So sqlglot
parses it first, and polars sees only a tree that holds nothing but what is listed here.
"""

import logging
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC
from itertools import accumulate

import polars as pl
import sqlglot
from sqlglot import TokenType, exp

from attestrum_engine import limits
from attestrum_engine.errors import UsageError, cause, nearest
from attestrum_engine.filters.columns import FILTER_COLUMNS, SIGNAL_TYPES
from attestrum_engine.filters.condition import Condition
from attestrum_engine.labels.times import parse_time
from attestrum_engine.manifest.names import CODE_NAMES

_DIALECT = "postgres"
_EQUALITIES = (exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.NullSafeNEQ, exp.In, exp.Nullif)
_ORDERINGS = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)
_PATTERNS = (exp.Like, exp.ILike, exp.RegexpLike, exp.RegexpILike, exp.StartsWith, exp.EndsWith)
_ALLOWED = frozenset(
    (
        *_EQUALITIES, *_ORDERINGS, *_PATTERNS,
        exp.And, exp.Or, exp.Not, exp.Is, exp.Paren, exp.Case, exp.If, exp.Coalesce,
        exp.Column, exp.Identifier, exp.Literal, exp.Boolean, exp.Null, exp.Var,
        exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.Neg, exp.Abs,
        exp.Lower, exp.Upper, exp.Length, exp.Trim, exp.Left, exp.Right, exp.Substring,
        exp.StrPosition, exp.SplitPart, exp.Replace, exp.DPipe,
        exp.Cast, exp.DataType, exp.Extract, exp.Interval,
    )
)  # fmt: skip

logging.getLogger("sqlglot").addHandler(logging.NullHandler())  # Or it prints its warnings.


class _Refused(Exception):
    pass


def parse_filter(text: str, columns: Mapping[str, pl.DataType] = FILTER_COLUMNS) -> Condition:
    try:
        tree = _parse(text)
        for column in list(tree.find_all(exp.Column)):
            _resolve(column, columns)
        for comparison in list(tree.find_all(*_EQUALITIES, *_ORDERINGS, *_PATTERNS, exp.Case)):
            _check_values(comparison)
        expression = pl.sql_expr(tree.sql(_DIALECT, comments=False))
        _try_out(expression, columns)
    except (_Refused, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        shown = text if len(text) < 80 else f"{text[:77]}..."
        fault = str(error) if isinstance(error, _Refused) else f"{cause(error)}."
        raise UsageError(f"{fault} (in the filter: {shown})") from None
    return Condition(tree.sql(_DIALECT, comments=False)[1:-1], expression)


def _parse(text: str) -> exp.Expr:
    if len(text) > limits.FILTER_CHARACTERS:
        raise _Refused(f"A filter has at most {limits.FILTER_CHARACTERS:,} characters.")
    try:
        text.encode()
        marks = [token.token_type for token in sqlglot.tokenize(text, _DIALECT)]
        depths = accumulate(
            (mark == TokenType.L_PAREN) - (mark == TokenType.R_PAREN) for mark in marks
        )
        if max(depths, default=0) > limits.FILTER_BRACKETS:
            raise RecursionError
        statements = sqlglot.parse(text, read=_DIALECT)
    except sqlglot.ParseError as error:
        near = error.errors[0].get("highlight") if error.errors else None
        raise _Refused(
            f"The condition is broken or unfinished{f' near {near}' if near else ''}."
        ) from None
    except (sqlglot.TokenError, UnicodeError):
        raise _Refused("A quote is not closed, or a character is out of place.") from None
    except RecursionError:
        raise _Refused("The condition is nested too deeply.") from None
    if len(statements) != 1 or statements[0] is None:
        raise _Refused("Give one condition, such as language = 'de'.")
    tree = exp.paren(statements[0], copy=False)
    for node in tree.walk():
        if isinstance(node, exp.Alias):
            raise _Refused(f"The word {node.alias} is out of place. Is AND or OR missing?")
        if type(node) not in _ALLOWED:
            raise _Refused(
                f"Only conditions on one row are allowed, and {node.sql(_DIALECT)[:40]} is not among them."
            )
        if node.depth > limits.NESTING_DEPTH:
            raise _Refused("The condition is nested too deeply. For a long list, use IN.")
        if isinstance(node, exp.Null) and isinstance(node.parent, exp.EQ | exp.NEQ | exp.In):
            raise _Refused("Nothing equals NULL. Write IS NULL or IS NOT NULL.")
    return tree


def _resolve(column: exp.Column, columns: Mapping[str, pl.DataType]) -> None:
    """Spell the column as polars needs it. A signal may go by its own name."""
    name = ".".join(part.name.lower() for part in column.parts)
    if name.removeprefix("signals.") in SIGNAL_TYPES:
        column.replace(exp.column(name.removeprefix("signals."), "signals"))
    elif name in columns:
        column.replace(exp.column(name))
    else:
        advice = nearest(name, [*columns, *(f"signals.{signal}" for signal in SIGNAL_TYPES)])
        quotes = " Text goes in single quotes." if column.arg_key != "this" else ""
        raise _Refused(f"There is no column {name}.{quotes} {advice}")


def _check_values(comparison: exp.Expr) -> None:
    """Read the text that a time, a digest or a code is compared with as such a value."""
    operands = list(comparison.iter_expressions())
    if isinstance(comparison, exp.Case):  # Only `CASE x WHEN value` compares.
        operands = (
            [comparison.this, *(branch.this for branch in comparison.args["ifs"])]
            if comparison.this
            else []
        )
    operands = [operand.unnest() for operand in operands]
    texts = [operand for operand in operands if operand.is_string]
    for operand in operands:
        name = _column_behind(operand)
        if name in CODE_NAMES and not isinstance(comparison, _ORDERINGS):
            _check_names(comparison, operand, name, texts)
        elif (
            name in ("document_id", "sha256")
            and isinstance(operand, exp.Column)
            and not isinstance(comparison, exp.RegexpLike | exp.RegexpILike)
        ):
            for text in texts:
                text.set("this", text.name.lower())
        elif name == "fetched_at":
            if any(other.is_number for other in operands):
                raise _Refused("fetched_at is a time. Compare it with one such as '2023-01-31'.")
            for text in [
                *texts,
                *(inner for inner in operand.iter_expressions() if inner.is_string),
            ]:
                text.replace(_timestamp(text.name))


def _column_behind(operand: exp.Expr) -> str | None:
    while isinstance(
        operand, exp.Coalesce | exp.Lower | exp.Upper | exp.Trim | exp.Paren | exp.Nullif
    ) or (isinstance(operand, exp.Cast) and operand.to.is_type(*exp.DataType.TEXT_TYPES)):
        operand = operand.this
    return operand.name if isinstance(operand, exp.Column) else None


def _check_names(
    comparison: exp.Expr, operand: exp.Expr, column: str, texts: list[exp.Expr]
) -> None:
    """A value that no row could ever have is a slip, and must not pass for an empty result."""
    names = pl.DataFrame({column: [*CODE_NAMES[column], None]})
    if {found.name for found in comparison.find_all(exp.Column)} != {column}:
        return
    possible = (
        names.select(pl.sql_expr(operand.sql(_DIALECT, comments=False)))
        .to_series()
        .drop_nulls()
        .to_list()
    )
    for text in texts:
        if isinstance(comparison, _PATTERNS):
            positive = comparison.copy()
            positive.set("negate", None)
            is_possible = names.select(
                pl.sql_expr(positive.sql(_DIALECT, comments=False)).any()
            ).item()
        else:
            if text.name not in possible and text.name.lower() in possible:
                text.set("this", text.name.lower())
            is_possible = text.name in possible
        if not is_possible:
            raise _Refused(
                f"No {column} is called {text.name}. {nearest(text.name, CODE_NAMES[column])}"
            )


def _timestamp(text: str) -> exp.Expr:
    with suppress(ValueError, OverflowError):
        if moment := parse_time(text):
            utc = moment.astimezone(UTC).replace(tzinfo=None).isoformat(" ", "milliseconds")
            return exp.cast(exp.Literal.string(utc), "timestamp")
    raise _Refused(f"{text} is not plainly a time. Write one as 2023-01-31 or 2023-01-31 12:00.")


def _try_out(expression: pl.Expr, columns: Mapping[str, pl.DataType]) -> None:
    """Types are checked now, on a row of nulls, and not in the middle of a pass."""
    result = pl.DataFrame(schema=columns).clear(1).select(expression).to_series()
    if result.dtype != pl.Boolean:
        raise _Refused("That is a value, not a condition. Compare it, as in language = 'de'.")
