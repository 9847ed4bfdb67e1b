"""Messages that name an option, which each caller spells in its own way.

The options are kept apart from the text, so nothing that a user wrote can be taken for one.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class Option:
    """An option by its Python name, with any value to suggest. `...` stands for any value."""

    name: str
    value: object = ()

    def __str__(self) -> str:
        if self.value == ():
            return f"`{self.name}`"
        return f"{self.name}={'...' if self.value is ... else repr(self.value)}"


Spelling = Callable[[Option], str]


class Message(str):
    """Text that names options. As a string, it spells them as Python does.

    To add to it, make another from it. An f-string would give plain text, which the command line
    could no longer spell its way.
    """

    parts: tuple[str | Option, ...]

    def __new__(cls, *parts: str | Option) -> Self:
        message = super().__new__(cls, "".join(map(str, parts)))
        message.parts = _flattened(parts)
        return message

    @classmethod
    def joined(cls, separator: str, options: Iterable[Option]) -> Self:
        parts: list[str | Option] = []
        for option in options:
            parts += [separator, option]
        return cls(*parts[1:])

    def spelt(self, spelling: Spelling) -> str:
        return "".join(spelling(part) if isinstance(part, Option) else part for part in self.parts)

    def without_full_stop(self) -> "Message":
        *parts, last = self.parts
        return Message(*parts, last if isinstance(last, Option) else last.rstrip("."))


def _flattened(parts: Iterable[str | Option]) -> tuple[str | Option, ...]:
    """The parts with neighbouring texts joined, so that a credential is never split between two."""
    flat: list[str | Option] = []
    for outer in parts:
        for part in outer.parts if isinstance(outer, Message) else [outer]:
            if isinstance(part, str) and flat and isinstance(flat[-1], str):
                flat[-1] += part
            else:
                flat.append(part)
    return tuple(flat)
