"""PostgreSQL's grammar for a condition, as far as filters use it.

sqlglot passes over a missing word, comma or bracket, and groups a chain of comparisons in a way of
its own. Such text has no meaning in SQL, so a filter must also pass here, token by token.
"""

from collections.abc import Sequence

from sqlglot import TokenType
from sqlglot.tokenizer_core import Token

from attestrum_engine.filters.sql.values import Refused

# In lower case, so that no word of a filter can be taken for one.
_STRING, _NUMBER, _QUOTED_NAME, _END = "string", "number", "quoted name", "end"
_KINDS = {TokenType.STRING: _STRING, TokenType.NUMBER: _NUMBER, TokenType.IDENTIFIER: _QUOTED_NAME}

_COMPARISONS = ("=", "<>", "!=", "<", "<=", ">", ">=")
_MATCHES = ("~", "~*", "~~", "~~*")
_UNITS = ("YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND")
_RESERVED = frozenset({
    "ALL", "AND", "ANY", "AS", "BETWEEN", "CASE", "DISTINCT", "ELSE", "END", "FOR", "FROM", "ILIKE",
    "IN", "IS", "LIKE", "NOT", "OR", "THEN", "WHEN",
})  # fmt: skip


def require_sql(tokens: Sequence[Token]) -> None:
    reader = _Reader(tokens)
    reader.condition()
    reader.take(";")
    reader.expect(_END)


class _Reader:
    """A recursive-descent parser that only checks. Its rules go from loose operators to tight ones."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self._tokens, self._at = tokens, 0
        self._words = [_KINDS.get(one.token_type, one.text.upper()) for one in tokens] + [_END]

    def take(self, *words: str) -> bool:
        """Pass over the next token if it is one of these, and say whether it was."""
        if self._words[self._at] not in words:
            return False
        self._at += 1
        return True

    def expect(self, *words: str) -> None:
        if not self.take(*words):
            raise self._refusal()

    def _refusal(self) -> Refused:
        if self._words[self._at] == _END:
            return Refused("The condition is unfinished.")
        word = self._tokens[self._at].text[:40]
        return Refused(f"The condition is broken near {word}. Is a word or a bracket missing?")

    def condition(self) -> None:
        self._test()
        while self.take("AND", "OR"):
            self._test()

    def _test(self) -> None:
        while self.take("NOT"):
            pass
        self._membership()
        self._comparison()
        while True:
            if self.take("IS"):
                self.take("NOT")
                if self.take("DISTINCT"):
                    self.expect("FROM")
                    self._membership()
                    self._comparison()
                    return
                self.expect("NULL", "TRUE", "FALSE", "UNKNOWN")
            elif not self.take("ISNULL", "NOTNULL"):
                return
            self._comparison()

    def _comparison(self) -> None:
        """At most one operator with its right side, since comparisons do not chain."""
        if not self.take(*_COMPARISONS):
            return
        if self._words[self._at] == "NOT":
            self._test()
            if self._words[self._at] == "IS":  # It would apply to the whole comparison.
                raise self._refusal()
        else:
            self._membership()

    def _membership(self) -> None:
        self._match()
        is_negated = self.take("NOT")
        if self.take("BETWEEN"):
            self.take("SYMMETRIC", "ASYMMETRIC")
            self._match()
            self.expect("AND")
            self._match()
        elif self.take("IN"):
            self.expect("(")
            self.condition()
            self._rest_of_list()
        elif self.take("LIKE", "ILIKE"):
            self._match()
            if self.take("ESCAPE"):
                self.expect(_STRING)
        elif is_negated:
            raise self._refusal()

    def _match(self) -> None:
        """Concatenation, and at most one pattern.

        `a ~ b || c` is refused: in SQL it is `(a ~ b) || c`, which nobody means.
        """
        self._arithmetic()
        while self.take("||"):
            self._arithmetic()
        if self.take("!") or self._words[self._at] in _MATCHES:
            self.expect(*_MATCHES)
            self._arithmetic()

    def _arithmetic(self) -> None:
        self._operand()
        while self.take("+", "-", "*", "/", "%"):
            self._operand()

    def _operand(self) -> None:
        while self.take("+", "-"):
            pass
        if self.take("("):
            self.condition()
            self.expect(")")
        elif self.take("CASE"):
            self._case()
        elif self.take("."):  # sqlglot cuts .5 in two.
            self.expect(_NUMBER)
            if self._tokens[self._at - 2].end + 1 < self._tokens[self._at - 1].start:
                raise Refused("A number has no space after its point.")
        elif not self.take(_STRING, _NUMBER):
            self._named()
        while self.take("::"):
            self._type()

    def _case(self) -> None:
        if self._words[self._at] != "WHEN":
            self.condition()
        self.expect("WHEN")
        while True:
            self.condition()
            self.expect("THEN")
            self.condition()
            if not self.take("WHEN"):
                break
        if self.take("ELSE"):
            self.condition()
        self.expect("END")

    def _named(self) -> None:
        """A column, a call, or a constant after its type, as in DATE '2023-01-01'."""
        name = self._name()
        if self.take("("):
            self._call(name)
        elif self.take("."):
            self._name()
        else:
            self._zone()
            if self.take(_STRING) and name == "INTERVAL":
                self.take(*_UNITS)

    def _call(self, name: str) -> None:
        if name == "CAST":
            self.condition()
            self.expect("AS")
            self._type()
        elif name == "EXTRACT":
            if not self.take(_STRING):
                self._name()
            self.expect("FROM")
            self.condition()
        elif name == "POSITION":
            self._match()
            self.expect("IN")
            self._match()
        elif name == "TRIM":
            self.take("BOTH", "LEADING", "TRAILING")
            if self._words[self._at] != "FROM":
                self.condition()
            if self.take("FROM", ","):
                self.condition()
        else:
            self.condition()
            if name != "SUBSTRING" or self._words[self._at] not in ("FROM", "FOR"):
                self._rest_of_list()
                return
            for word in "FROM", "FOR":
                if self.take(word):
                    self.condition()
        self.expect(")")

    def _rest_of_list(self) -> None:
        while self.take(","):
            self.condition()
        self.expect(")")

    def _type(self) -> None:
        self._name()
        if self.take("("):
            self.expect(_NUMBER)
            if self.take(","):
                self.expect(_NUMBER)
            self.expect(")")
        self._zone()

    def _zone(self) -> None:
        if self.take("WITH", "WITHOUT"):
            self.expect("TIME")
            self.expect("ZONE")

    def _name(self) -> str:
        word = self._words[self._at]
        if word in _RESERVED or not (word[0].isupper() or word == _QUOTED_NAME):
            raise self._refusal()
        self._at += 1
        return word
