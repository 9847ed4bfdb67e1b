"""The difference between a removed document and the added one that it became."""

from functools import partial
from typing import ClassVar, NamedTuple

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content

from attestrum_engine import query
from attestrum_engine.base import COMPARED_BYTES, AttestrumError, Progress, byte_size, counted
from attestrum_engine.query import Selection
from attestrum_tui import jobs
from attestrum_tui.display import safe
from attestrum_tui.screens.reader.notice import Notice
from attestrum_tui.screens.reader.url_lines import UrlLines
from attestrum_tui.session import Session
from attestrum_tui.widgets.boxes import FullScreen
from attestrum_tui.widgets.facts import share
from attestrum_tui.widgets.heading import Heading
from attestrum_tui.widgets.key_bar import KeyBar
from attestrum_tui.widgets.text.difference_rows import CHANGE_START, difference_rows
from attestrum_tui.widgets.text.reader import masks_words
from attestrum_tui.widgets.text.view import TextView
from attestrum_tui.wording import worded


class Choices(NamedTuple):
    ignoring_formatting: bool = False
    raw: bool = False
    unmasked: bool = False


class CompareScreen(FullScreen[int]):
    """Closes with the position in the list that was reached."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "close", "Back", id="leave.comparison"),
        Binding("n", "pair(1)", "Next pair", key_display="n/p", id="pair.next"),
        Binding("p", "pair(-1)", "Previous pair", show=False, id="pair.previous"),
        Binding(
            "right_square_bracket",
            "change(1)",
            "Change",
            tooltip="Next change",
            key_display="]/[",
            id="difference.next",
        ),
        Binding(
            "left_square_bracket",
            "change(-1)",
            "Previous change",
            show=False,
            id="difference.previous",
        ),
        Binding(
            "w",
            "toggle_choice('ignoring_formatting')",
            "Ignore format",
            tooltip="Ignore white space, case and Unicode form",
            id="formatting",
        ),
        Binding(
            "u",
            "toggle_choice('unmasked')",
            "Unmask",
            tooltip="Show or mask found values",
            id="unmask.difference",
        ),
        Binding("z", "fold", "Unfold", tooltip="Unfold or fold what is unchanged", id="fold"),
        Binding(
            "R",
            "toggle_choice('raw')",
            "Raw",
            tooltip="JSON as it was sealed, or laid out",
            id="raw.difference",
        ),
    ]

    def __init__(self, session: Session, selection: Selection, position: int) -> None:
        super().__init__()
        self.session, self.selection, self.position = session, selection, position
        self.pair: query.Counterparts | None = None
        self.difference: query.Difference | None = None
        self.choices, self.folds = Choices(), True
        self._pages: tuple[query.Pages, query.Pages] | None = None
        self.heading, self.sides, self.notice = Heading(session), UrlLines(id="sides"), Notice()
        self.text = TextView("comparison", CHANGE_START)

    def compose(self) -> ComposeResult:
        yield from (self.heading, self.sides, self.text, self.notice, KeyBar())

    @property
    def _are_edits_known(self) -> bool:
        return self.selection.table.content.is_prepared(self.selection.table.side, "edit")

    def on_mount(self) -> None:
        self._look_up()
        if not self._are_edits_known:
            pair_all = partial(self.selection.table.prepare, ["edit"])
            self.notice.start(
                "pairing", "Pairing the versions", pair_all, lambda _: self._look_up()
            )

    def _look_up(self) -> None:
        selection, position = self.selection, self.position

        def find(progress: Progress) -> "tuple[query.Counterparts | None, bool]":
            pair = query.counterparts_at(self.session.audit, selection, position, progress)
            known = query.known_about(selection, position, progress)
            return pair, known.values.get("edit") == "none"

        def found(answer: "tuple[query.Counterparts | None, bool]") -> None:
            if position == self.position:
                pair, is_unpaired = answer
                self._take(pair, is_unpaired=is_unpaired)

        jobs.start(self, "look up", find, found)

    def action_pair(self, direction: int) -> None:
        def found(pair: "query.Counterparts | None") -> None:
            if pair is None:
                self.notice.say(
                    f"There is no {'next' if direction > 0 else 'previous'} pair in this list."
                )
                return
            self.position = pair.position
            self.notice.say("")
            self._take(pair)
            if pair.edit is None and self._are_edits_known:  # The pairing ended in the meantime.
                self._look_up()

        find = partial(
            query.next_counterparts, self.session.audit, self.selection, self.position, direction
        )
        self.notice.start("step", "Looking for a pair", find, found)

    def _take(self, pair: "query.Counterparts | None", *, is_unpaired: bool = False) -> None:
        before, self.pair = self.pair, pair
        title = safe(f"Document {self.position + 1:,} of {len(self.selection):,}", "bold")
        edit = "no counterpart" if is_unpaired else self._edit_words(pair)
        self.heading.title.update(title + safe(f" · {edit}"), layout=False)
        if pair and before and (pair.old, pair.new) == (before.old, before.new):
            return
        self._pages, self.choices = None, self.choices._replace(unmasked=False)
        self.sides.show(*(_sides(pair) if pair else ()))
        if pair:
            self._compare(pair)
        elif is_unpaired:
            self._clear("No document of the other version was paired with this one.")
        elif self._are_edits_known:
            self._clear("This document, or one that it might be paired with, could not be read.")
        else:
            self._clear("Its URL leads to no counterpart, so one is being looked for by its text.")

    def _edit_words(self, pair: "query.Counterparts | None") -> str:
        if pair and pair.edit:
            return f"{pair.edit} · {share(pair.similarity or 0)} similar"
        unknown = "same URL; edit not known" if pair else "counterpart not known"
        return unknown if self._are_edits_known else f"{unknown} yet"

    def _clear(self, notice: str) -> None:
        jobs.stop(self, "compare")
        self.difference = None
        self.text.border_title = self.text.border_subtitle = ""
        self.text.set_content(None, notice)
        self.refresh_bindings()

    def _compare(self, pair: "query.Counterparts") -> None:
        held, choices = self._pages, self.choices

        def compare(progress: Progress) -> "tuple[query.Pages, query.Pages, query.Difference]":
            old, new = held or (
                query.opened(self.session.stores(), side.id, side.size, progress)
                for side in (pair.old, pair.new)
            )
            return old, new, query.difference(old, new, progress, **choices._asdict())

        def show(found: "tuple[query.Pages, query.Pages, query.Difference]") -> None:
            old, new, difference = found
            self._pages, self.difference = (old, new), difference
            self._show(difference)

        def failed(error: AttestrumError) -> None:
            self._clear(worded(error))

        self._clear("Comparing…")
        self.notice.start("compare", "Comparing", compare, show, failed)

    def _show(self, difference: "query.Difference") -> None:
        self.text.border_title = _verdict(difference, self.choices)
        self.text.border_subtitle = safe(_caveats(difference, self.choices))
        self.text.set_content(partial(difference_rows, difference.hunks, folds=self.folds))
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if parameters == ("raw",):
            return bool(self._pages and all(pages.is_shaped for pages in self._pages))
        if parameters == ("unmasked",):
            return bool(self.difference and self.difference.values)
        if action in ("change", "fold"):
            return bool(self.difference and self.difference.changes)
        return True

    def action_toggle_choice(self, name: str) -> None:
        self.choices = self.choices._replace(**{name: not getattr(self.choices, name)})
        if self.pair:
            self._compare(self.pair)

    def action_fold(self) -> None:
        self.folds = not self.folds
        if self.difference:
            self._show(self.difference)

    def action_change(self, direction: int) -> None:
        self.text.step(direction)

    def action_close(self) -> None:
        self.dismiss(self.position)


def _sides(pair: "query.Counterparts") -> list[tuple[Content, str]]:
    """The label and the URL of each side's line."""
    lines = []
    for name, style, side in (
        ("− old", "$text-error", pair.old),
        ("+ new", "$text-success", pair.new),
    ):
        facts = safe(f"{side.id[:8]} {byte_size(side.size):>8}  ", "$foreground 65%")
        lines.append((safe(f"{name} ", style) + facts, side.url or ""))
    return lines


def _verdict(difference: "query.Difference", choices: Choices) -> Content:
    if difference.changes:
        verdict = counted(difference.changes, "change")
        if choices.ignoring_formatting:
            verdict += ", ignoring formatting"
        if difference.is_only_raw:
            verdict += " · only the raw text differs"
        elif choices.raw:
            verdict += " · raw text"
    else:
        verdict = "no difference"
        if choices.ignoring_formatting:
            verdict += " but formatting"
        if difference.is_cut:
            verdict += " in the part that was compared"
    return safe(verdict, "bold")


def _caveats(difference: "query.Difference", choices: Choices) -> str:
    parts = []
    if difference.start:
        parts.append(f"same first {byte_size(difference.start)}")
    if difference.is_cut:
        parts.append(f"only {byte_size(COMPARED_BYTES)} of each compared")
    if difference.values:
        parts.append(masks_words(difference.values, unmasked=choices.unmasked))
    if difference.changed_values:
        parts[-1] += f", {difference.changed_values:,} on one side only"
    return " · ".join(parts)
