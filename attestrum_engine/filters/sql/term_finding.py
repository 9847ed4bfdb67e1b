"""Which parts of a filter's syntax tree are terms, and the SQL of each."""

from collections.abc import Iterator

from sqlglot import exp

from attestrum_engine.filters.condition import Condition
from attestrum_engine.filters.sql.values import Refused
from attestrum_engine.filters.terms import (
    CONTENT,
    HAS_PHRASE,
    HAS_PROBE,
    SHARED_WORDS,
    has_phrase,
    has_probe,
    shared_words,
)

_ENDS_A_TERM = (
    *(exp.Predicate, exp.RegexpLike, exp.RegexpILike, exp.StartsWith, exp.EndsWith),
    *(exp.Length, exp.StrPosition, exp.Anonymous),
)
OWN_FUNCTIONS = {
    HAS_PHRASE: (has_phrase, "the mill"),
    SHARED_WORDS: (shared_words, "the mill"),
    HAS_PROBE: (has_probe, "test.jsonl#12"),
}
"""The functions on `content` that SQL lacks, each with an example of its text."""


def is_content(node: exp.Expr) -> bool:
    node = node.unnest()
    return isinstance(node, exp.Column) and [one.name.lower() for one in node.parts] == [CONTENT]


def terms_in(tree: exp.Expr) -> list[exp.Expr]:
    """The smallest parts that take in every use of `content`. None lies within another."""
    around = [_term_around(one) for one in tree.find_all(exp.Column) if is_content(one)]
    found = {id(term): term for term in around}
    terms = [one for one in found.values() if not any(id(up) in found for up in _ancestors(one))]
    for term in terms:
        if others := [one for one in term.find_all(exp.Column) if not is_content(one)]:
            raise Refused(
                f"The text of content can't meet another column, here {others[0].name}. "
                "Test each apart, and join the tests with AND or OR."
            )
    return terms


def own_call(call: exp.Anonymous) -> Condition:
    """The condition for a call of one of `OWN_FUNCTIONS`."""
    name, arguments = call.name.lower(), call.expressions
    function, example = OWN_FUNCTIONS[name]
    if len(arguments) != 2 or not (is_content(arguments[0]) and arguments[1].is_string):
        raise Refused(f"{name} takes content and a text in quotes, as in {function(example).sql}.")
    return function(str(arguments[1].name))


def sql_of(node: exp.Expr) -> str:
    def as_written(part: exp.Expr) -> exp.Expr:
        if isinstance(part, exp.EndsWith):  # sqlglot would spell it out, since PostgreSQL lacks it.
            operands = [one.transform(as_written) for one in (part.this, part.expression)]
            return exp.Anonymous(this="ends_with", expressions=operands)
        return part

    return node.transform(as_written).sql("postgres", comments=False)


def guarded_sql(term: exp.Expr) -> str:
    """The SQL of a term that can fail, made null where an earlier test on the text has decided."""
    guards = [
        f"({sql_of(test)}) {outcome}"
        for test, outcome in _guards(term)
        if all(map(is_content, test.find_all(exp.Column))) and not test.find(exp.Anonymous)
    ]
    if not guards:
        return sql_of(term)
    return f"CASE WHEN {' AND '.join(reversed(guards))} THEN {sql_of(term)} END"


def _guards(node: exp.Expr) -> Iterator[tuple[exp.Expr, str]]:
    """The tests that lead to this node, last first, each with the outcome that does."""
    for parent in _ancestors(node):
        if isinstance(parent, exp.And | exp.Or) and node.arg_key == "expression":
            outcome = "IS NOT FALSE" if isinstance(parent, exp.And) else "IS NOT TRUE"
            yield from ((test, outcome) for test in _joined(parent.this, type(parent))[::-1])
        elif isinstance(parent, exp.If) and node.arg_key != "this" and not _has_subject(parent):
            yield parent.this, "IS TRUE" if node.arg_key == "true" else "IS NOT TRUE"
        elif isinstance(parent, exp.Case) and not parent.this:
            earlier = parent.args["ifs"][: node.index if node.arg_key == "ifs" else None]
            yield from ((branch.this, "IS NOT TRUE") for branch in reversed(earlier))
        node = parent


def _has_subject(branch: exp.If) -> bool:
    """Whether it is a branch of `CASE x WHEN`, whose `this` is a value and not a test."""
    return branch.arg_key == "ifs" and bool(branch.parent and branch.parent.this)


def _joined(node: exp.Expr, connector: type[exp.Expr]) -> list[exp.Expr]:
    """The operands of a chain of ANDs, or of ORs."""
    node = node.unnest()
    if not isinstance(node, connector):
        return [node]
    return [*_joined(node.this, connector), *_joined(node.expression, connector)]


def _term_around(node: exp.Expr) -> exp.Expr:
    while node.parent and not isinstance(node, _ENDS_A_TERM):
        node = node.parent
    return node.parent if isinstance(node.parent, exp.Escape) else node


def _ancestors(node: exp.Expr) -> Iterator[exp.Expr]:
    while node.parent:
        node = node.parent
        yield node
