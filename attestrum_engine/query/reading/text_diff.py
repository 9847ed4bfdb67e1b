"""Two texts as hunks, with the words that differ marked.

Found values are compared as they are and only then masked, so a mask hides no difference.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby, pairwise
from os.path import commonprefix
from typing import NamedTuple

import regex

from attestrum_engine.content.personal.finding import FoundValue
from attestrum_engine.content.personal.masking import MASKS
from attestrum_engine.query.reading.alignment import Pair, aligned

LINE_END = "↵"
"""Stands before a line end that only one side has between the same two words."""
LONGEST_LEAD, LEAD = 60, 12
"""A change is shown with the rest of its line, or where that has more words, with a few of them."""
LEAST_SHARED = 0.3
"""Where less of two passages is the same, it is so by chance, and they are marked whole."""

_ALONE = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
# Whole graphemes, so that no mark or joiner is parted from its letter or its emoji.
_TOKEN = regex.compile(
    rf"(?=.)([A-Za-z0-9_]++(?![^\0-\x7f])|(?:(?=\w)(?!{_ALONE})\X)+|(?=\S)\X|)([^\S\n]*\n?)",
    regex.DOTALL,
)

Marked = list[tuple[str, bool]]
"""Pieces of text, each with whether it differs from the other side."""
Fold = Callable[[Sequence[str]], Sequence[Hashable]]
"""Gives equal keys for texts that differ only in their formatting."""


class Token(NamedTuple):
    word: str
    shown: str
    gap: str
    """The white space after it, up to the end of its line."""

    @property
    def ends_line(self) -> bool:
        return self.gap.endswith("\n")


@dataclass
class Hunk:
    differs: bool
    old: Marked = field(default_factory=list)
    new: Marked = field(default_factory=list)


class _Step(NamedTuple):
    old: Sequence[Token]
    new: Sequence[Token]
    differs: bool

    @property
    def sides(self) -> tuple[Sequence[Token], Sequence[Token]]:
        return self.old, self.new

    @property
    def ends_line(self) -> bool:
        return all(side[-1].ends_line for side in self.sides if side)


def tokens(text: str, values: Sequence[FoundValue] = ()) -> list[Token]:
    """A text's words and signs. Each of the values is one token, which is shown as its mask."""
    found: list[Token] = []
    done, plain = 0, cache(lambda word, gap: Token(word, word, gap))  # Most words recur.
    for value in [*values, None]:
        end = value.start if value else len(text)
        for number, match in enumerate(_TOKEN.finditer(text, done, end)):
            if done and number == 0 and not match[1]:  # The white space after a value.
                found[-1] = found[-1]._replace(gap=match[2])
            else:
                found.append(plain(*match.groups()))
        if value:
            found.append(Token(text[value.start : value.end], MASKS[value.kind], ""))
            done = value.end
    return found


def hunks(
    old: Sequence[Token],
    new: Sequence[Token],
    fold: Fold | None = None,
    pause: Callable[[], object] = lambda: None,
) -> list[Hunk]:
    """The two texts as hunks that differ or not. With `fold`, formatting makes no difference."""
    steps = list(_steps(old, new, _pairs(old, new, fold, pause), ignores_gaps=bool(fold)))
    if fold:
        steps = _without_formatting(steps, fold)
    found = []
    for differs, some in _grouped(steps):
        pause()
        if differs and _is_chance(some):
            olds, news = ([one for step in some for one in step.sides[side]] for side in (0, 1))
            some = [_Step(olds, news, True)]
        found.append(_hunk(some, differs=differs, is_folded=bool(fold)))
    return found


def _pairs(
    old: Sequence[Token], new: Sequence[Token], fold: Fold | None, pause: Callable[[], object]
) -> list[Pair]:
    """The places of equal tokens. Whole lines are matched first, so an added line is shown as one."""
    words = list({token.word: None for side in (old, new) for token in side})
    key_of = dict(zip(words, fold(words) if fold else words, strict=True))
    keys = [[key_of[token.word] for token in side] for side in (old, new)]
    bounds = [
        sorted({0, len(side), *(at for at, token in enumerate(side, 1) if token.ends_line)})
        for side in (old, new)
    ]
    lines = [
        [tuple(own[start:end]) for start, end in pairwise(cuts)]
        for own, cuts in zip(keys, bounds, strict=True)
    ]
    pairs: list[Pair] = []
    i = k = 0
    for left, right in [
        *aligned(lines[0], lines[1], pause, is_rough=True),
        (len(lines[0]), len(lines[1])),
    ]:
        j, m = bounds[0][left], bounds[1][right]
        if i < j and k < m:
            pairs += [(i + a, k + b) for a, b in aligned(keys[0][i:j], keys[1][k:m], pause)]
        length = len(lines[0][left]) if left < len(lines[0]) else 0
        pairs += [(j + step, m + step) for step in range(length)]
        i, k = j + length, m + length
    return pairs


def _steps(
    old: Sequence[Token], new: Sequence[Token], pairs: list[Pair], *, ignores_gaps: bool
) -> Iterator[_Step]:
    """Both sides, cut into the tokens that are the same and those that differ."""
    i = k = same = 0
    for j, m in [*pairs, (len(old), len(new))]:
        is_respaced = j < len(old) and not ignores_gaps and old[j].gap != new[m].gap
        if i < j or k < m or is_respaced or j == len(old):
            yield from _unchanged(old[i - same : i], new[k - same : k])
            same = 0
        if i < j or k < m:
            yield _Step(old[i:j], new[k:m], True)
        if is_respaced:
            yield _Step((old[j],), (new[m],), True)
        if not is_respaced:
            same += 1
        i, k = j + 1, m + 1


def _unchanged(old: Sequence[Token], new: Sequence[Token]) -> Iterator[_Step]:
    """A step for each word that may be shown with a change, and one for all those between."""
    near, count = LONGEST_LEAD + 1, len(old)
    cuts = sorted({*range(min(near, count) + 1), *range(max(0, count - near), count + 1)})
    return (_Step(old[start:end], new[start:end], False) for start, end in pairwise(cuts))


def _without_formatting(steps: list[_Step], fold: Fold) -> list[_Step]:
    """The steps with changes of formatting as no change: a blank line, or a word that became two."""
    changed = [at for at, step in enumerate(steps) if step.differs]
    olds, news = (fold([_words(steps[at].sides[side]) for at in changed]) for side in (0, 1))
    for at, old, new in zip(changed, olds, news, strict=True):
        steps[at] = steps[at]._replace(differs=old != new)
    return steps


def _grouped(steps: list[_Step]) -> Iterator[tuple[bool, list[_Step]]]:
    """Whether each hunk differs, and its steps. A change takes in the rest of a short line."""
    held: list[_Step] = []
    for differs, group in groupby(steps, lambda step: step.differs):
        run = list(group)
        if differs:
            held += run
            continue
        head = _lead_out(run, held) if held else 0
        tail = 0 if run[-1] is steps[-1] else _lead_in(run)
        if head + tail > len(run):
            held += run
            continue
        if held:
            yield True, held + run[:head]
        if same := run[head : len(run) - tail]:
            yield False, same
        held = run[len(run) - tail :]
    if held:
        yield True, held


def _lead_out(run: list[_Step], before: list[_Step]) -> int:
    """How many of the unchanged steps it takes for both sides to be at the end of a line."""
    lasts = (
        next((step.sides[side] for step in reversed(before) if step.sides[side]), ())
        for side in (0, 1)
    )
    if all(not last or last[-1].ends_line for last in lasts):
        return 0
    count = next((n for n, step in enumerate(run, 1) if step.ends_line), len(run))
    return count if count <= LONGEST_LEAD else LEAD


def _lead_in(run: list[_Step]) -> int:
    """How many of the last unchanged steps are on the line of the change that follows them."""
    count = next((n for n, step in enumerate(reversed(run)) if step.ends_line), len(run))
    return count if count <= LONGEST_LEAD else LEAD


def _is_chance(steps: list[_Step]) -> bool:
    """Whether a hunk's sides share so little that it is by chance."""
    shared = sum(len(_words(step.old)) for step in steps if not step.differs or _is_gap(step))
    shorter = min(sum(len(_words(step.sides[side])) for step in steps) for side in (0, 1))
    return shorter > 40 and shared < LEAST_SHARED * shorter


def _is_gap(step: _Step) -> bool:
    """Whether only the white space after a word differs."""
    return len(step.old) == len(step.new) == 1 and step.old[0].word == step.new[0].word


def _hunk(steps: list[_Step], *, differs: bool, is_folded: bool) -> Hunk:
    sides: tuple[Marked, Marked] = [], []
    for step in steps:
        both = step.sides
        gaps = [side[-1].gap for side in both if side]
        for marked, side in zip(sides, both, strict=True):
            if not side:
                continue
            text = "".join([token.shown + token.gap for token in side[:-1]]) + side[-1].shown
            marked.append((text, step.differs and not _is_gap(step)))
            if not step.differs or (is_folded and len(gaps) > 1):
                marked.append((side[-1].gap, False))
            elif len(gaps) > 1:
                marked += _gap(side[-1].gap, gaps)
            else:
                marked.append((side[-1].gap, True))
    return Hunk(differs, *map(_merged, sides))


def _gap(own: str, both: list[str]) -> Marked:
    """One side's white space, with the part that the other lacks marked."""
    shared = commonprefix([gap.removesuffix("\n") for gap in both])  # noqa: RUF071
    rest = own[len(shared) :]
    if all(gap.endswith("\n") for gap in both):
        return [(shared, False), (rest[:-1], True), ("\n", False)]
    return [(shared, False), (rest.replace("\n", f"{LINE_END}\n"), True)]


def _merged(marked: Marked) -> Marked:
    runs = groupby((piece for piece in marked if piece[0]), lambda piece: piece[1])
    return [("".join([text for text, _ in run]), differs) for differs, run in runs]


def _words(some: Sequence[Token]) -> str:
    return "".join([token.word for token in some])
