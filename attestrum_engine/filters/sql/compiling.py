"""From a filter's syntax tree to a polars expression that means what PostgreSQL would.

polars computes every branch for every row. So what can fail is given null in place of the rows
that an earlier WHEN, AND, OR or coalesce has already decided.
"""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import polars as pl
from sqlglot import exp

from attestrum_engine.filters.sql import arithmetic, casts, comparing, names, patterns, texts, times
from attestrum_engine.filters.sql.comparing import negated
from attestrum_engine.filters.sql.term_finding import guarded_sql, own_call, sql_of, terms_in
from attestrum_engine.filters.sql.values import (
    STORED,
    Bindings,
    Kind,
    Refused,
    Value,
    constant,
    derived,
)
from attestrum_engine.filters.terms import CONTENT, SHARED_WORDS, term_name

_FUNCTIONS: dict[type[exp.Expr], Callable[..., Value]] = {
    exp.Paren: lambda value: value,
    exp.Not: lambda value: negated(casts.expect(value, Kind.BOOLEAN, "NOT")),
    exp.EQ: comparing.equal,
    exp.NEQ: lambda left, right: negated(comparing.equal(left, right)),
    exp.NullSafeEQ: comparing.not_distinct,
    exp.NullSafeNEQ: lambda left, right: negated(comparing.not_distinct(left, right)),
    exp.LT: partial(comparing.ordered, operator.lt),
    exp.LTE: partial(comparing.ordered, operator.le),
    exp.GT: partial(comparing.ordered, operator.gt),
    exp.GTE: partial(comparing.ordered, operator.ge),
    exp.Add: arithmetic.add,
    exp.Sub: arithmetic.subtract,
    exp.Mul: arithmetic.multiply,
    exp.Div: arithmetic.divide,
    exp.Neg: arithmetic.negate,
    exp.Pos: arithmetic.positive,
    exp.Abs: arithmetic.absolute,
    exp.DPipe: texts.join,
    exp.Lower: texts.lower,
    exp.Upper: texts.upper,
    exp.Length: texts.length,
    exp.Left: texts.left,
    exp.Right: texts.right,
    exp.RegexpLike: patterns.regex,
    exp.RegexpILike: partial(patterns.regex, any_case=True),
    exp.StartsWith: patterns.starts_with,
    exp.EndsWith: patterns.ends_with,
}
"""The operators and functions that need nothing but their one or two operands."""

_PATTERNS = (exp.Like, exp.ILike, exp.RegexpLike, exp.RegexpILike)
_CAN_FAIL = (
    *(exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.Neg, exp.Abs),
    *(exp.Cast, exp.Substring, exp.SplitPart, *_PATTERNS),
)
KNOWN = "known"
"""The key under which a node holds its value, if that was worked out beforehand."""
_BRANCHES_AT_ONCE = 40  # The time that polars takes to plan a CASE grows with the square of these.


def compiled(tree: exp.Expr, columns: Mapping[str, pl.DataType]) -> pl.Expr:
    """The expression for a whole filter. Each of its terms on `content` becomes a column."""
    for term in terms_in(tree) if CONTENT in columns else ():
        term.meta[KNOWN] = _as_column(term)
    bindings = Bindings()
    value = _Compiler(columns, bindings, None).value(tree)
    if value.kind != Kind.BOOLEAN:
        raise Refused("That is a value, not a condition. Compare it, as in language = 'de'.")
    return bindings.around(value.expr)


def compiled_term(tree: exp.Expr) -> Value:
    """The value of one term, over the single column `content`."""
    bindings = Bindings()
    value = _Compiler({CONTENT: pl.String()}, bindings, None).value(tree)
    return Value(value.kind, bindings.around(value.expr, STORED.get(value.kind, pl.Boolean())))


def _as_column(term: exp.Expr) -> Value:
    """The content column that will hold a term's answers."""
    if isinstance(term, exp.Anonymous):
        kind = Kind.INTEGER if term.name.lower() == SHARED_WORDS else Kind.BOOLEAN
        return Value(kind, own_call(term).expression)
    kind = compiled_term(term).kind
    sql = guarded_sql(term) if _contains_failure(term) else sql_of(term)
    return Value(kind, pl.col(term_name(sql)))


def _can_fail(node: exp.Expr) -> bool:
    """Whether this node itself can raise on some row. One on constants fails before any is read."""
    if isinstance(node, _PATTERNS):
        return bool(node.expression.find(exp.Column))
    return isinstance(node, _CAN_FAIL) and bool(node.find(exp.Column))


def _contains_failure(node: exp.Expr) -> bool:
    """Whether this node, or any below it, can raise on some row."""
    return any(map(_can_fail, node.find_all(*_CAN_FAIL)))


def _last_to_fail(nodes: Sequence[exp.Expr]) -> int:
    """The position of the last node that can raise, or -1."""
    return max((number for number, node in enumerate(nodes) if _contains_failure(node)), default=-1)


class _Compiler:
    def __init__(
        self, columns: Mapping[str, pl.DataType], bindings: Bindings, needed: pl.Expr | None
    ) -> None:
        self.columns, self.bindings = columns, bindings
        self.needed = needed
        """The rows whose answer is still open, or None for all."""

    def value(self, node: exp.Expr) -> Value:
        if isinstance(term := node.meta.get(KNOWN), Value):
            return term
        if function := _FUNCTIONS.get(type(node)):
            keys = [key for key in ("this", "expression") if node.args.get(key)]
            return function(*self._operands(node, *keys))
        match node:
            case exp.Column():
                return names.column(node, self.columns)
            case exp.Literal():
                return names.literal(node)
            case exp.Boolean():
                return constant(Kind.BOOLEAN, node.this)
            case exp.Null():
                return constant(Kind.UNKNOWN, None)
            case exp.Interval() if node.this and node.this.is_string:
                return times.read_interval(f"{node.name} {node.text('unit')}".strip())
            case exp.And() | exp.Or():
                return self._and_or(node)
            case exp.Case():
                return self._case(node.this, node.args["ifs"], node.args.get("default"))
            case exp.If():
                return self._case(None, [node], node.args.get("false"))
            case exp.Coalesce():
                return self._coalesce([node.this, *node.expressions])
            case exp.Nullif():
                return self._nullif(*self._operands(node, "this", "expression"))
            case exp.Is():
                return self._is(node)
            case exp.In() if node.expressions:
                options = list(map(self.value, node.expressions))
                return comparing.among(self.value(node.this), options, self.bindings)
            case exp.Between():
                return self._between(node)
            case exp.Like() | exp.ILike():
                return self._like(node, "\\")
            case exp.Escape(this=exp.Like() | exp.ILike()) if node.expression.is_string:
                return self._like(node.this, node.expression.name)
        return self._call(node)

    def _call(self, node: exp.Expr) -> Value:
        match node:
            case exp.Anonymous():
                self.value(exp.column(CONTENT))  # A seal has no such column.
                own_call(node)
                name = node.name.lower()
                raise Refused(f"{name} can't choose between texts. Join it with AND or OR.")
            case exp.Cast():
                return names.cast_to(self._operands(node, "this")[0], node.to)
            case exp.Extract():
                field = times.extract(node.name.lower(), self.value(node.expression))
                is_float = node.args.get("date_part") and field.kind != Kind.INTEGER
                return casts.cast(field, Kind.DOUBLE) if is_float else field
            case exp.Mod():
                left, right = self._operands(node, "this", "expression")
                return arithmetic.remainder(left, right, self.bindings)
            case exp.Trim():
                characters = self.value(node.expression or exp.Literal.string(" "))
                return texts.trim(
                    self.value(node.this), characters, node.text("position") or "BOTH"
                )
            case exp.Substring():
                text, start = self._operands(node, "this", "start")
                count = self._operands(node, "length")[0] if node.args.get("length") else None
                return texts.substring(text, start, count, self.bindings)
            case exp.StrPosition():
                text, part = self._operands(node, "this", "substr")
                return texts.strpos(text, part, self.bindings)
            case exp.SplitPart():
                text, mark, number = self._operands(node, "this", "delimiter", "part_index")
                return texts.split_part(text, mark, number, self.bindings)
            case exp.Replace():
                return texts.replaced(*self._operands(node, "this", "expression", "replacement"))
        raise Refused(f"{node.sql('postgres')[:40]} is broken or unfinished.")

    def _operands(self, node: exp.Expr, *keys: str) -> list[Value]:
        """The values of these arguments. If the node can fail, they are null in the rows not needed."""
        if not all(node.args.get(key) for key in keys):
            raise Refused(f"{node.key} lacks an argument.")
        values = [self.value(node.args[key]) for key in keys]
        if self.needed is None or not _can_fail(node):
            return values
        return [
            value
            if value.is_constant
            else replace(value, expr=pl.when(self.needed).then(value.expr))
            for value in values
        ]

    def _where(self, is_open: pl.Expr) -> "_Compiler":
        """A compiler for what matters only in these rows."""
        needed = is_open if self.needed is None else self.needed & is_open
        bound = self.bindings.bind(Value(Kind.BOOLEAN, needed))
        return _Compiler(self.columns, self.bindings, bound.expr)

    def _and_or(self, node: exp.And | exp.Or) -> Value:
        """AND or OR."""
        word, rest = node.key.upper(), self
        left = casts.expect(self.value(node.this), Kind.BOOLEAN, word)
        if _contains_failure(node.expression):
            left = self.bindings.bind(left)
            rest = self._where(left.expr.ne_missing(word == "OR"))
        right = casts.expect(rest.value(node.expression), Kind.BOOLEAN, word)
        both = left.expr | right.expr if word == "OR" else left.expr & right.expr
        return derived(Kind.BOOLEAN, both, left, right)

    def _case(
        self, subject: exp.Expr | None, branches: Sequence[exp.Expr], default: exp.Expr | None
    ) -> Value:
        compared = self.bindings.bind(self.value(subject)) if subject else None
        default = default or exp.Null()
        last_to_fail = _last_to_fail([*branches, default])
        rest, tests, results = self, [], []
        for number, branch in enumerate(branches):
            test = rest.value(branch.this)
            test = comparing.equal(compared, test) if compared else test
            test = casts.expect(test, Kind.BOOLEAN, "WHEN")
            if number <= last_to_fail:
                test = self.bindings.bind(test)
            then = branch.args["true"]
            taken = rest._where(test.expr.eq_missing(True)) if _contains_failure(then) else rest
            tests.append(test)
            results.append(taken.value(then))
            if number < last_to_fail:
                rest = rest._where(test.expr.ne_missing(True))
        results = _alike([*results, rest.value(default)])
        return _one_of(results, self._first_chosen(tests, results), tests)

    def _first_chosen(self, tests: Sequence[Value], results: Sequence[Value]) -> pl.Expr:
        """The result of the first test that is true, or else the last result."""
        chosen = results[-1]
        for number in reversed(range(len(tests))):
            test, result = tests[number], results[number]
            either = pl.when(test.expr).then(result.expr).otherwise(chosen.expr)
            chosen = derived(result.kind, either, test, result, chosen)
            if number and number % _BRANCHES_AT_ONCE == 0:
                chosen = self.bindings.bind(chosen)
        return chosen.expr

    def _coalesce(self, nodes: Sequence[exp.Expr]) -> Value:
        rest, options, last_to_fail = self, [], _last_to_fail(nodes)
        for number, node in enumerate(nodes):
            option = rest.value(node)
            if number < last_to_fail:
                option = self.bindings.bind(option)
                rest = rest._where(option.expr.is_null())
            options.append(option)
        options = _alike(options)
        return _one_of(options, pl.coalesce(option.expr for option in options), [])

    def _nullif(self, value: Value, unwanted: Value) -> Value:
        kind = casts.operator_kind(value, unwanted, "compare")
        value = self.bindings.bind(value if value.kind == Kind.REAL else casts.cast(value, kind))
        test = comparing.equal(value, unwanted)
        return _one_of([value], pl.when(test.expr.ne_missing(True)).then(value.expr), [test])

    def _is(self, node: exp.Is) -> Value:
        value = self.value(node.this)
        if isinstance(node.expression, exp.Null):
            test = value.expr.is_null()
        elif isinstance(node.expression, exp.Boolean):
            test = casts.expect(value, Kind.BOOLEAN, "IS").expr.eq_missing(node.expression.this)
        else:
            raise Refused("IS takes NULL, TRUE, FALSE or DISTINCT FROM. To compare, use =.")
        return derived(Kind.BOOLEAN, ~test if node.args.get("negate") else test, value)

    def _between(self, node: exp.Between) -> Value:
        value, low, high = self._operands(node, "this", "low", "high")
        if not isinstance(node.this, exp.Column):
            value = self.bindings.bind(value)

        def within(low: Value, high: Value) -> pl.Expr:
            above = comparing.ordered(operator.ge, value, low)
            return above.expr & comparing.ordered(operator.le, value, high).expr

        if not node.args.get("symmetric"):
            return derived(Kind.BOOLEAN, within(low, high), value, low, high)
        low, high = self.bindings.bind(low), self.bindings.bind(high)
        return derived(Kind.BOOLEAN, within(low, high) | within(high, low), value, low, high)

    def _like(self, node: exp.Expr, escape: str) -> Value:
        text, pattern = self._operands(node, "this", "expression")
        match = patterns.like(text, pattern, escape, any_case=isinstance(node, exp.ILike))
        return negated(match) if node.args.get("negate") else match


def _alike(options: Sequence[Value]) -> list[Value]:
    return casts.all_as(casts.common_kind(options, "mix"), options)


def _one_of(options: Sequence[Value], chosen: pl.Expr, tests: Sequence[Value]) -> Value:
    """A value that is one of `options`, or null. It is a label if any of them is."""
    first = options[0]
    if len({option.months for option in options}) > 1:
        raise Refused("A filter can't choose among intervals of months or years.")
    result = derived(first.kind, chosen, *options, *tests, scale=first.scale)
    labels = frozenset().union(*(option.labels for option in options))
    choices = None
    if labels and all(option.is_constant or option.choices for option in options):
        choices = frozenset().union(*(option.choices or [option.constant] for option in options))
        choices -= {None}
    return replace(result, months=first.months, labels=labels, choices=choices)
