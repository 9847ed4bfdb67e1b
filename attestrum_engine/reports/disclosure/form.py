"""A form in the making. A form's template calls these methods, once for each question."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from attestrum_engine.base.errors import VerificationError
from attestrum_engine.base.text import counted
from attestrum_engine.reports.disclosure.declarations import Declarations, is_yes_or_no
from attestrum_engine.reports.disclosure.facts import Coverage, Fact, Facts, Table


@dataclass(frozen=True)
class Answer:
    question: str
    kind: Literal["computed", "declared", "open"]
    text: str = ""
    required: bool = True
    method: str = ""
    coverage: Sequence[Coverage] = ()
    table: Table | None = None
    key: str | None = None
    """The declaration that gives this answer, or could."""


@dataclass(frozen=True)
class Section:
    number: str
    title: str
    answers: list[Answer] = field(default_factory=list)


@dataclass(frozen=True)
class Blank:
    """A line of the declarations file to fill in."""

    section: str
    key: str
    question: str
    example: str


@dataclass
class Form:
    facts: Facts
    declarations: Declarations
    declarations_name: str
    title: str = ""
    basis: str = ""
    sections: list[Section] = field(default_factory=list)
    blanks: list[Blank] = field(default_factory=list)

    @property
    def open_answers(self) -> list[tuple[str, str]]:
        return [
            (section.number, answer.question)
            for section in self.sections
            for answer in section.answers
            if answer.kind == "open" and answer.required
        ]

    def named(self, title: str, basis: str) -> None:
        self.title, self.basis = title, basis

    def section(self, number: str, title: str) -> None:
        self.sections.append(Section(number, title))

    def computed(
        self, question: str, fact: Fact, required: bool = True, or_declared: str | None = None
    ) -> None:
        """`or_declared` may answer instead, where the manifest can't tell."""
        value = self._value(or_declared, question) if or_declared and fact.text is None else None
        kind: Literal["computed", "declared", "open"] = (
            "computed" if fact.text is not None else "declared" if value else "open"
        )
        text = str(fact.text or value or "")
        self._add(
            Answer(
                question,
                kind,
                text,
                required,
                fact.method,
                fact.coverage,
                fact.table,
                or_declared if kind != "computed" else None,
            )
        )

    def declared(
        self,
        key: str,
        question: str,
        required: bool = True,
        applies: bool | None = True,
        choices: Sequence[str] = (),
    ) -> None:
        """A question that may yet apply (None) is left off the form, but is in the file to fill in."""
        value = (
            getattr(self.declarations, key)
            if applies is False
            else self._value(key, question, choices)
        )
        if value not in (None, ""):
            text = value if isinstance(value, str) else "Yes." if value else "No."
            self._add(Answer(question, "declared", text, required, key=key))
        elif applies:
            self._add(Answer(question, "open", required=required, key=key))

    def presence(
        self, key: str, question: str, source_type: str, pdf_as_other: bool = True
    ) -> bool | None:
        """Whether any data is of a source type. Returns whether the questions that follow apply."""
        fact = self.facts.presence(source_type, pdf_as_other=pdf_as_other)
        rows, claimed = self.facts.rows_of(source_type), self._value(key, question)
        if fact.text is not None and claimed not in (None, bool(rows)):
            raise self._contradiction(f"{key} = {str(claimed).lower()}", rows, source_type)
        if fact.text is not None:
            self.computed(question, fact)
        elif claimed:
            self._add(
                Answer(question, "declared", "Yes.", True, fact.method, fact.coverage, key=key)
            )
        else:  # A "No" can't stand while some rows may be of this type.
            text = ""
            if claimed is False:
                text = "The provider declares none, which the manifest can't bear out."
            self._add(Answer(question, "open", text, True, fact.method, fact.coverage, key=key))
        return bool(rows) if fact.text is not None else True if claimed else None

    def one_of(self, keys: Sequence[str], source_type: str) -> None:
        """Data of this type must fall under one of these, and only such data can."""
        rows, claims = (
            self.facts.rows_of(source_type),
            {key: getattr(self.declarations, key) for key in keys},
        )
        if rows and all(claim is False for claim in claims.values()):
            raise self._contradiction(
                " and ".join(f"{key} = false" for key in keys), rows, source_type
            )
        if not rows and not self.facts.rows_of(None) and any(claims.values()):
            raise self._contradiction(
                f"{max(claims, key=lambda key: bool(claims[key]))} = true", 0, source_type
            )

    def _value(self, key: str, question: str, choices: Sequence[str] = ()) -> object:
        example = (
            "true or false"
            if is_yes_or_no(key)
            else " or ".join(f'"{choice}"' for choice in choices)
        )
        self.blanks.append(
            Blank(f"{self.sections[-1].number} {self.sections[-1].title}", key, question, example)
        )
        return getattr(self.declarations, key)

    def _add(self, answer: Answer) -> None:
        self.sections[-1].answers.append(answer)

    def _contradiction(self, claim: str, rows: int, source_type: str) -> VerificationError:
        return VerificationError(
            f"{self.declarations_name}: declares {claim}, but the manifest has "
            f"{counted(rows, 'included row')} whose source_type is {source_type}. No form was written."
        )
