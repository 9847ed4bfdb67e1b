"""A form in the making. A form's template calls these methods, once for each question."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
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
        answer = Answer(question, "open", "", required, fact.method, fact.coverage, fact.table)
        if fact.text is not None:
            self._add(replace(answer, kind="computed", text=fact.text))
        elif or_declared and (value := self._value(or_declared, question)):
            self._add(replace(answer, kind="declared", text=str(value), key=or_declared))
        else:
            self._add(replace(answer, key=or_declared))

    def declared(
        self,
        key: str,
        question: str,
        required: bool = True,
        applies: bool | None = True,
        choices: Sequence[str] = (),
    ) -> None:
        """A question that may yet apply (None) is left off the form, but is in the file to fill in."""
        if applies is False:
            value = getattr(self.declarations, key)
        else:
            value = self._value(key, question, choices)
        if isinstance(value, bool):
            value = "Yes." if value else "No."
        if value:
            self._add(Answer(question, "declared", value, required, key=key))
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
            return bool(rows)
        if claimed:
            self._add(
                Answer(question, "declared", "Yes.", True, fact.method, fact.coverage, key=key)
            )
            return True
        # A "No" can't stand while some rows may be of this type.
        text = ""
        if claimed is False:
            text = "The provider declares none, which the manifest can't bear out."
        self._add(Answer(question, "open", text, True, fact.method, fact.coverage, key=key))
        return None

    def one_of(self, keys: Sequence[str], source_type: str) -> None:
        """Data of this type must fall under one of these, and only such data can."""
        rows = self.facts.rows_of(source_type)
        if rows and all(getattr(self.declarations, key) is False for key in keys):
            denials = " and ".join(f"{key} = false" for key in keys)
            raise self._contradiction(denials, rows, source_type)
        claimed = [key for key in keys if getattr(self.declarations, key)]
        if claimed and not rows and not self.facts.rows_of(None):
            raise self._contradiction(f"{claimed[0]} = true", 0, source_type)

    def _value(self, key: str, question: str, choices: Sequence[str] = ()) -> object:
        """What was declared. Asking also gives the question a line in the file to fill in."""
        example = " or ".join(f'"{choice}"' for choice in choices)
        if is_yes_or_no(key):
            example = "true or false"
        section = self.sections[-1]
        self.blanks.append(Blank(f"{section.number} {section.title}", key, question, example))
        return getattr(self.declarations, key)

    def _add(self, answer: Answer) -> None:
        self.sections[-1].answers.append(answer)

    def _contradiction(self, claim: str, rows: int, source_type: str) -> VerificationError:
        return VerificationError(
            f"{self.declarations_name}: declares {claim}, but the manifest has "
            f"{counted(rows, 'included row')} whose source_type is {source_type}. No form was written."
        )
