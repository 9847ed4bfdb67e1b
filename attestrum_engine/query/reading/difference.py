"""What differs between two documents, in the form that shows it best."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from attestrum_engine.base import limits
from attestrum_engine.base.errors import InputError
from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.content.edits.forms import character_forms
from attestrum_engine.content.personal.finding import FoundValue
from attestrum_engine.content.texts import Reading, Texts, text_of, text_pieces
from attestrum_engine.query.reading.pages import PAGE, Pages
from attestrum_engine.query.reading.text_diff import Hunk, Token, hunks, tokens


@dataclass(frozen=True)
class Difference:
    hunks: list[Hunk]
    shape: str
    values: int
    """How many values to mask were found in what was compared, on both sides together."""
    changed_values: int = 0
    """How many of the masked ones only one side has."""
    is_only_raw: bool = False
    """Whether the two are the same when they are laid out, so that their raw text was compared."""
    start: int = 0
    """Where the comparison starts. The two are the same up to there."""
    is_cut: bool = False
    """Whether it stops before the end of either."""

    @property
    def changes(self) -> int:
        return sum(hunk.differs for hunk in self.hunks)


def difference(
    old: Pages,
    new: Pages,
    progress: Progress,
    *,
    raw: bool = False,
    unmasked: bool = False,
    ignoring_formatting: bool = False,
) -> Difference:
    if not (old.is_text and new.is_text):
        raise InputError("These are not both text, so their words can't be compared.")
    is_the_same = ignoring_formatting and _differ_only_in_formatting(old, new, progress)

    def compared(*both: Pages) -> Difference:
        return _compared(both, progress, unmasked, ignoring_formatting, is_the_same)

    if raw or not (old.is_shaped and new.is_shaped):
        return compared(old.raw(), new.raw())
    found = compared(old, new)
    if found.changes or found.is_cut or is_the_same:
        return found
    return replace(compared(old.raw(), new.raw()), is_only_raw=True)


def _compared(
    both: Sequence[Pages], progress: Progress, unmasked: bool, is_folded: bool, is_the_same: bool
) -> Difference:
    most = limits.COMPARED_BYTES // PAGE
    is_long = max(pages.length for pages in both) > limits.COMPARED_BYTES
    first = _same_pages(both, progress) if is_long else 0
    sides, values, are_cut = list[list[Token]](), [], []
    for pages in both:
        end = pages.start_of(first + most)
        text, found = _text_and_values(pages, pages.start_of(first), end)
        progress(Status("Comparing", len(sides), 3))
        sides.append(tokens(text, [] if unmasked else found))
        values.append([text[value.start : value.end] for value in found])
        are_cut.append(end < pages.length)
    if is_the_same:
        found_hunks = [Hunk(False, [(_text(sides[0]), False)], [(_text(sides[1]), False)])]
    else:
        fold = _folded if is_folded else None
        found_hunks = hunks(sides[0], sides[1], fold, lambda: progress(Status("Comparing", 2, 3)))
    if any(are_cut):
        _unmark_overhang(found_hunks, are_cut)
    return Difference(
        found_hunks,
        both[1].shape,
        len(values[0]) + len(values[1]),
        0 if unmasked or is_the_same else _changed(values, is_folded),
        start=both[0].start_of(first),
        is_cut=any(are_cut) and not is_the_same,
    )


def _same_pages(both: Sequence[Pages], progress: Progress) -> int:
    """How many pages at the start are the same, less one, so that both go on from one place."""
    old, new = both
    count = min(len(old), len(new))
    for number in range(count):
        progress(Status("Comparing", number * PAGE, count * PAGE, "bytes"))
        span = number * PAGE, (number + 1) * PAGE
        if old.units(*span) != new.units(*span):
            return max(0, number - 1)
    return count - 1


def _text_and_values(pages: Pages, start: int, end: int) -> tuple[str, list[FoundValue]]:
    passage = pages.passage(start, end)
    first, last = passage.start, passage.end
    return passage.text[first:last], [
        FoundValue(max(value.start, first) - first, min(value.end, last) - first, value.kind)
        for value in passage.values()
    ]


def _unmark_overhang(found: list[Hunk], are_cut: Sequence[bool]) -> None:
    """Unmark what one side has past the place where the other was cut. It may well be in both."""
    last = found[-1]
    sides = last.old, last.new
    ends = [side[-1][0].strip() if side and side[-1][1] else "" for side in sides]
    if not last.differs or all(ends) or len(found) == 1:
        return
    longer = 0 if ends[0] else 1
    if are_cut[1 - longer]:
        for side in sides:
            if side and side[-1][1]:
                side.pop()
        last.differs = any(differs for side in sides for _, differs in side)


def _changed(values: Sequence[list[str]], is_folded: bool) -> int:
    """How many distinct values only one side has."""
    old, new = (set[object](_folded(own) if is_folded else own) for own in values)
    return len(old ^ new)


def _text(side: Sequence[Token]) -> str:
    return "".join([token.shown + token.gap for token in side])


def _folded(texts: Sequence[str]) -> list[int]:
    """A key for each text, which is equal for those that differ only in formatting."""
    valid = (
        text.encode(errors="surrogateescape").decode(errors="backslashreplace") for text in texts
    )
    return character_forms([Texts.of(valid)], len(texts))


def _differ_only_in_formatting(old: Pages, new: Pages, progress: Progress) -> bool:
    """Whether the whole documents do, by the test that makes an edit one of `formatting`."""
    from attestrum_engine.content.edits.forms import character_forms

    def form(pages: Pages) -> list[int]:
        size, reading = len(pages.content), Reading.TEXT | Reading.LOSSLESS
        if pages.is_json and size <= limits.WHOLE_TEXT_BYTES:
            whole = text_of(pages.content.read(0, size), reading | Reading.JSON)
            if whole is not None:
                return character_forms([Texts.of([whole])], 1)
        pieces = text_pieces(pages.content.pieces("Comparing", progress), reading)
        return character_forms((Texts.of([piece]) for piece in pieces), 1)

    return form(old) == form(new)
