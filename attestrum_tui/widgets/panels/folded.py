"""The line that stands for panels with too little to show."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from attestrum_tui.display import cells, fitted


class Fold(NamedTuple):
    """What is said in place of a panel."""

    words: str
    is_shared: bool = False
    """Whether the panels of which this is said are listed after it, as in "not recorded: A, B"."""


NONE, NOT_RECORDED = Fold("none"), Fold("not recorded", is_shared=True)


def only_value(key: object, label: str) -> Fold:
    """The fold for a lens by which all rows are alike."""
    if key is not None or label == "unmarked":
        return Fold(f"all {label}")
    return NOT_RECORDED if label == "unspecified" else Fold(label, is_shared=True)


def folded_lines(folds: Iterable[tuple[str, Fold]], width: int) -> list[str]:
    """The lines that list the folded panels, from each one's title and fold."""
    phrases: list[tuple[str, str]] = []
    lists: dict[str, list[str]] = {}
    for title, fold in folds:
        if fold.is_shared:
            lists.setdefault(fold.words, []).append(title)
        else:
            phrases.append((" · ", f"{title}: {fold.words}"))
    for words, (first, *others) in lists.items():
        phrases += [(" · ", f"{words}: {first}"), *((", ", title) for title in others)]

    lines: list[str] = []
    room = width - 2
    for (joint, phrase), (next_joint, _) in pairwise([*phrases, ("", "")]):
        ending = next_joint.rstrip()  # It stays on this line, even if the next phrase does not.
        text = fitted(phrase, room - cells(ending)).rstrip()
        if not lines:
            lines.append(text)
        elif cells(lines[-1] + joint + text + ending) <= room:
            lines[-1] += joint + text
        else:
            lines[-1] += joint.rstrip()
            lines.append(text)
    return lines
