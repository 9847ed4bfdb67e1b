"""The filter language: a SQL condition on one row.

sqlglot reads all of SQL, and is lenient. Only a tree that holds nothing but what is listed here
goes on to be compiled.
"""

import logging
import re
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise

import polars as pl
import sqlglot
from sqlglot import TokenType, exp
from sqlglot.tokenizer_core import Token

from attestrum_engine.base import limits
from attestrum_engine.base.errors import UsageError, cause
from attestrum_engine.filters.columns.declared import columns_of
from attestrum_engine.filters.condition import Condition
from attestrum_engine.filters.sql.compiling import KNOWN, compiled
from attestrum_engine.filters.sql.grammar import require_sql
from attestrum_engine.filters.sql.term_finding import OWN_FUNCTIONS
from attestrum_engine.filters.sql.values import Kind, Refused, Value

_DIALECT = "postgres"
_IN_LIST = "in_list"
_FUNCTIONS = (*OWN_FUNCTIONS, _IN_LIST)  # Those that sqlglot does not know.
_UNARY = (exp.Paren, exp.Not, exp.Neg, exp.Pos, exp.Abs, exp.Lower, exp.Upper, exp.Length)
_BINARY = (
    exp.And, exp.Or, exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.NullSafeNEQ, exp.Nullif,
    exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Is, exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod,
    exp.Like, exp.ILike, exp.Escape, exp.RegexpLike, exp.RegexpILike, exp.StartsWith, exp.EndsWith,
    exp.DPipe, exp.Left, exp.Right, exp.Trim, exp.Extract,
)  # fmt: skip
_ALLOWED: dict[type[exp.Expr], tuple[str, ...]] = {
    **dict.fromkeys((exp.Identifier, exp.Literal, exp.Boolean, exp.Null, exp.Var), ()),
    **dict.fromkeys(_UNARY, ("this",)),
    **dict.fromkeys(_BINARY, ("this", "expression")),
    **dict.fromkeys((exp.In, exp.Coalesce, exp.Anonymous), ("this", "expressions")),
    exp.Column: ("this", "table", "db", "catalog"),
    exp.Between: ("this", "low", "high"),
    exp.Case: ("this", "ifs", "default"),
    exp.If: ("this", "true", "false"),
    exp.Substring: ("this", "start", "length"),
    exp.StrPosition: ("this", "substr"),
    exp.SplitPart: ("this", "delimiter", "part_index"),
    exp.Replace: ("this", "expression", "replacement"),
    exp.Interval: ("this", "unit"),
    exp.Cast: ("this", "to"),
    exp.DataType: ("expressions",),
    exp.DataTypeParam: ("this",),
}
"""Each kind of node, and the places in it that may hold another."""


_PART = r'\w+|"(?:[^"]|"")+"'
_PATH = re.compile(rf"(?:{_PART})(?:\.(?:{_PART}))*")

_DEPTH_CHANGES = {TokenType.L_PAREN: 1, TokenType.R_PAREN: -1}
_USUAL_LABEL = 100  # Characters, when judging how long a text may grow.
_LONGEST_TEXT = 1_000_000

logging.getLogger("sqlglot").addHandler(logging.NullHandler())  # Or it prints its warnings.


def parse_filter(
    text: str, columns: Mapping[str, pl.DataType] | None = None, *, may_read_lists: bool = True
) -> Condition:
    """Check and compile a filter over these columns, by default those that every manifest has.

    A filter that must stand on its own, as in a policy, may not read a list.
    """
    columns = columns or columns_of([]).types
    try:
        tokens, tree = _parse(text)
        _check_nodes(tree)
        _longest_text(tree)
        lists = _lists_in(tree, may_read=may_read_lists)
        expression = compiled(tree, columns)
        require_sql(tokens)  # Last, since the other faults have more helpful messages.
        notes = tuple(note for one in lists.values() for note in one.notes)
        return Condition(_without_comments(text, tokens, lists), expression, notes=notes)
    except Refused as error:
        fault = str(error)
    except pl.exceptions.PolarsError as error:
        fault = f"{cause(error)}."
    shown = text if len(text) < 80 else f"{text[:77]}..."
    raise UsageError(f"{fault} (in the filter: {shown})")


def _lists_in(tree: exp.Expr, *, may_read: bool) -> dict[tuple[str, ...], Condition]:
    """The condition of each call of `in_list`, by its arguments. It also leaves each on its node."""
    lists = {}
    for call in tree.find_all(exp.Anonymous):
        if call.name.lower() != _IN_LIST:
            continue
        if not may_read:
            raise Refused(f"{_IN_LIST} can't be used here, where a filter must need no other file.")
        if len(call.expressions) not in (1, 2) or not all(
            one.is_string for one in call.expressions
        ):
            raise Refused(f"{_IN_LIST} takes a path in quotes, as in {_IN_LIST}('urls.csv').")
        from attestrum_engine.filters.sql.listed import in_list  # Few filters need it.

        arguments = tuple(str(one.name) for one in call.expressions)
        lists[arguments] = condition = in_list(*arguments)
        call.meta[KNOWN] = Value(Kind.BOOLEAN, condition.expression)
    return lists


def term_tree(term: str) -> exp.Expr:
    """The syntax tree for a term's name, whose SQL has been through `parse_filter`."""
    return sqlglot.parse_one(term, read=_DIALECT).unnest()


def _parse(text: str) -> tuple[list[Token], exp.Expr]:
    if len(text) > limits.FILTER_CHARACTERS:
        raise Refused(f"A filter has at most {limits.FILTER_CHARACTERS:,} characters.")
    try:
        text.encode()
        tokens = _with_whole_paths(sqlglot.tokenize(text, _DIALECT), text)
        depths = accumulate(_DEPTH_CHANGES.get(token.token_type, 0) for token in tokens)
        if max(depths, default=0) > limits.FILTER_BRACKETS:
            raise RecursionError
        statements = sqlglot.Dialect.get_or_raise(_DIALECT).parser().parse(tokens, text)
    except sqlglot.ParseError as error:
        near = error.errors[0].get("highlight") if error.errors else None
        place = f" near {near}" if near else ""
        raise Refused(f"The condition is broken or unfinished{place}.") from None
    except (sqlglot.TokenError, UnicodeError):
        raise Refused("A quote is not closed, or a character is out of place.") from None
    except RecursionError:
        raise Refused("The condition is nested too deeply.") from None
    if len(statements) != 1 or statements[0] is None:
        raise Refused("Give one condition, such as language = 'de'.")
    for first, second in pairwise(tokens):
        # SQL drops the fraction of INTERVAL '1.5' DAY, which sqlglot reads as '1.5 days'.
        if first.token_type == TokenType.INTERVAL and re.fullmatch(r"[^:]*\.\d+\s*", second.text):
            raise Refused("Put the unit inside the quotes, as in INTERVAL '1.5 days'.")
    return tokens, statements[0]


def _with_whole_paths(tokens: Sequence[Token], text: str) -> list[Token]:
    """The tokens with each kept field's path as one quoted name, of any depth and with any words."""
    result: list[Token] = []
    path_end, ends = -1, {token.end for token in tokens}
    for token in tokens:
        if token.start < path_end:
            continue
        follows_fields = [one.text.lower() for one in result[-2:]] == ["fields", "."]
        if follows_fields and (path := _PATH.match(text, token.start)):
            parts = re.findall(_PART, path[0])
            name = ".".join(one[1:-1].replace('""', '"') if one[0] == '"' else one for one in parts)
            path_end = path.end()
            if path_end - 1 not in ends:
                raise Refused(f"Put the name {path[0][:40]} in double quotes.")
            token = Token(
                TokenType.IDENTIFIER, name, token.line, token.col, token.start, path_end - 1
            )
        result.append(token)
    return result


def _check_nodes(tree: exp.Expr) -> None:
    for node in tree.walk():
        if isinstance(node, exp.Alias):
            raise Refused(f"The word {node.alias} is out of place. Is AND or OR missing?")
        if node.depth >= limits.NESTING_DEPTH:
            raise Refused("The condition is nested too deeply. For a long list, use IN.")
        if isinstance(node, exp.Null) and isinstance(node.parent, exp.EQ | exp.NEQ | exp.In):
            raise Refused("Nothing equals NULL. Write IS NULL or IS NOT NULL.")
    for node in tree.walk():
        is_unknown = isinstance(node, exp.Anonymous) and node.name.lower() not in _FUNCTIONS
        places = None if is_unknown else _ALLOWED.get(type(node))
        if places is None or any(part.arg_key not in places for part in node.iter_expressions()):
            raise Refused(
                f"Only conditions on one row are allowed, and {node.sql(_DIALECT)[:40]} is not among them."
            )


def _longest_text(node: exp.Expr) -> int:
    """Roughly how long this part's text can be. Nested, `replace` could fill any memory."""
    lengths = [_longest_text(part) for part in node.iter_expressions()]
    if isinstance(node, exp.Literal):
        return len(node.name)
    if not isinstance(node, exp.Replace):
        return _USUAL_LABEL if isinstance(node, exp.Column) else sum(lengths)
    old = len(node.expression.name) if node.expression.is_string else 1
    longest = lengths[0] * max(1, lengths[-1] // max(1, old))
    if longest > _LONGEST_TEXT:
        raise Refused("Those calls of replace could make a text too long.")
    return longest


def _without_comments(
    text: str, tokens: Sequence[Token], lists: Mapping[tuple[str, ...], Condition]
) -> str:
    """The filter as it was written, fit to be a part of a longer one. Each list gets its digest."""
    parts, end, at = [], tokens[0].start, 0
    while at < len(tokens):
        token, call = tokens[at], [one.text for one in tokens[at : at + 4]]
        written = text[token.start : token.end + 1]
        if call[0].lower() == _IN_LIST and call[1::2] == ["(", ")"] and (call[2],) in lists:
            written, at = lists[call[2],].sql, at + 3
        if token.token_type != TokenType.SEMICOLON:
            parts += [" " if token.start > end else "", written]
            end = tokens[at].end + 1
        at += 1
    return "".join(parts)
