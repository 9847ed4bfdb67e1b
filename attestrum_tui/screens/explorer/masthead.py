"""The four lines above every tab: what is open and how far to trust it, the tabs, and the scope."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from textual.app import ComposeResult
from textual.content import Content
from textual.reactive import var
from textual.widgets import Static

from attestrum_engine.base import Status, byte_size, counted
from attestrum_engine.composing import Weight
from attestrum_engine.query import Scope
from attestrum_tui.display import bar, cells, fitted, link, percent, safe
from attestrum_tui.navigation import Place
from attestrum_tui.panes.tabs import key_of, tabs_for
from attestrum_tui.session import Session
from attestrum_tui.widgets.boxes import HorizontalBox, VerticalBox
from attestrum_tui.widgets.heading import trust

COUNTED_WORDS = {
    "included": "included rows only",
    "all": "excluded rows counted",
    "excluded": "excluded rows only",
}
_SHORTEST_CRUMB = 24


class Totals(NamedTuple):
    scope: Weight
    corpus: Weight


class Masthead(VerticalBox):
    session: var[Session] = var(Session(), init=False)
    place: var[Place] = var(Place(), init=False)
    totals: var[Totals | str] = var("", init=False)
    """The size of the scope, or why there is none to show."""

    def __init__(self) -> None:
        super().__init__()
        names = ("title", "trust", "alarm", "tabs", "counting", "crumbs", "totals", "progress")
        self.parts = {name: Static(id=name) for name in names}
        self._crumbs: Sequence[str] = ()
        self._scan: Sequence[str] = ()
        self._progress_width = 0

    def compose(self) -> ComposeResult:
        parts = self.parts
        yield HorizontalBox(parts["title"], parts["trust"], id="top")
        yield parts["alarm"]
        yield HorizontalBox(parts["tabs"], parts["counting"])
        yield parts["crumbs"]
        yield HorizontalBox(parts["totals"], parts["progress"])

    def on_mount(self) -> None:
        for part in self.parts.values():
            part.auto_links = False
        self.watch(self.app, "job_status", self._show_progress)

    def on_unmount(self) -> None:
        self.set_reactive(Masthead.session, Session())  # The app holds on to its watchers.

    def watch_session(self, session: Session) -> None:
        self.parts["alarm"].display = bool(session.root_fault)
        if session.root_fault:
            alarm = safe("✗ DO NOT TRUST THESE FIGURES. ", "bold") + safe(session.root_fault)
            self.parts["alarm"].update(alarm)
        self.on_resize()

    @property
    def _width(self) -> int:
        return self.size.width or self.app.size.width

    def _show_title(self) -> None:
        """Name the open versions. Where room is short, drop our name, then the roots, then their ends."""
        session = self.session
        verdict = link(trust(session), "tab('checks')") if session.is_loaded else safe("unchecked")
        self.parts["trust"].update(verdict)
        labels = session.launch.labels
        names = [safe(label) for label in labels]
        sides = names
        if session.is_loaded:
            roots = [safe(f" {one.root[:8]}", "$text-muted") for one in session.audit.compositions]
            sides = [name + root for name, root in zip(names, roots, strict=True)]
        room = max(self._width - verdict.cell_length - 4, self._width // 3)
        share = (room - 3) // max(1, len(labels))
        cut = [safe(fitted(label, share).rstrip()) for label in labels]
        titles = [Content(" → ").join(parts) for parts in (sides, names, cut)]
        ours = safe("attestrum  ", "bold $text-primary")
        self.parts["title"].update(_first_that_fits([ours + titles[0], *titles], room))

    def watch_place(self) -> None:
        view, is_comparison = self.place.view, self.session.launch.is_comparison
        # Until the count ends, the rows on screen are all those of the newest file.
        scope = view.scope if self.session.is_loaded else Scope()
        names = tabs_for(self.session.launch)
        self._show_tabs(names, scope, "bytes" if view.measure == "bytes" else "docs")
        self._crumbs = [_first_crumb(scope, is_comparison), *(step.title for step in scope.steps)]
        self._show_crumbs()

    def on_resize(self) -> None:
        self._show_title()
        self.watch_place()
        self.watch_totals()

    def _show_tabs(self, names: Sequence[str], scope: Scope, weight: str) -> None:
        """Where room is short, the tabs close up, and then what is counted is said in fewer words."""
        rows = scope.counted
        wordings = [
            ([COUNTED_WORDS[rows], f"by {weight}"], " · "),
            ([f"{rows} rows", f"by {weight}"], " · "),
            ([rows, weight] if weight == "bytes" else [f"{rows} rows"], " "),
        ]
        for (words, between), gap in product(wordings, (" ", "")):
            tabs = _tabs(names, self.place.tab, gap)
            if tabs.cell_length + len(between.join(words)) + 1 < self._width:
                break
        self.parts["tabs"].styles.width = tabs.cell_length
        self.parts["tabs"].update(tabs, layout=False)
        actions = zip(words, ("count", "measure"), strict=False)
        links = (link(safe(text, "$text-accent"), action) for text, action in actions)
        self.parts["counting"].update(safe(between, "$text-muted").join(links), layout=False)

    def _show_crumbs(self) -> None:
        """Draw the scope's steps. The last matter most, so the first are cut short, or left out."""
        room, crumbs = self._width - 4, list[Content]()
        for depth, title in reversed(list(enumerate(self._crumbs))):
            is_last = not crumbs
            most = room if is_last else max(_SHORTEST_CRUMB, room // (depth + 1))
            width = min(cells(title), most)
            if width > room:
                crumbs.append(safe("…", "$text-muted"))
                break
            crumb = safe(fitted(title, width), "bold" if is_last else "$text-muted")
            crumbs.append(link(crumb, f"widen({depth})"))
            room -= width + 3
        line = safe(" › ", "$text-muted").join(crumbs[::-1])
        if scan := next((text for text in self._scan if cells(text) <= room + 2), None):
            gap = " " * (room + 5 - cells(scan))
            line += link(safe(gap + scan, "$text-muted"), "tab('findings')")
        self.parts["crumbs"].update(line, layout=False)

    def show_scan(self, wordings: Sequence[str]) -> None:
        """Show the scan's progress beside the scope, in the first of these wordings that fits."""
        self._scan = wordings
        self._show_crumbs()

    def watch_totals(self) -> None:
        totals, room = self.totals, self._width - 2 - self._progress_width
        lines = (
            [safe(totals, "$text-muted")] if isinstance(totals, str) else _size_wordings(*totals)
        )
        self.parts["totals"].update(_first_that_fits(lines, room), layout=False)

    def _show_progress(self, status: Status | None) -> None:
        line, width = self.parts["progress"], 0
        line.display = status is not None
        if status:
            bar_width = 14 if self._width > 100 else 6
            filled = bar(status.done, status.total, bar_width), "$primary on $panel"
            done = f"{100 * status.done // max(1, status.total):3}%"
            progress = Content.assemble(f"{status.stage} ", filled, f" {done}")
            line.update(progress, layout=False)
            line.styles.width = width = progress.cell_length + 2
        if width != self._progress_width:
            self._progress_width = width
            self.watch_totals()


def _first_that_fits(lines: Sequence[Content], width: int) -> Content:
    return next((line for line in lines if line.cell_length <= width), lines[-1])


def _tabs(names: Sequence[str], current: str, gap: str) -> Content:
    tabs = []
    for name in names:
        style = "bold reverse $text-primary" if name == current else "$text-muted"
        tabs.append(link(safe(f"{gap}{key_of(name)} {name.title()}{gap}", style), f"tab('{name}')"))
    return Content("").join(tabs) if gap else Content(" ").join([Content(""), *tabs])


def _size_wordings(part: Weight, whole: Weight) -> list[Content]:
    """The scope's size and its share of the corpus in several wordings, the longest first."""
    noun = "document" if whole.documents == 1 else "documents"
    of_documents, of_bytes, share = noun, byte_size(part.bytes), ""
    if part != whole:
        share = f" ({percent(part.documents, whole.documents)})"
        of_documents = f"of {whole.documents:,} {noun}{share}"
        of_bytes = f"{percent(part.bytes, whole.bytes)} of {byte_size(whole.bytes)}"
    documents, size = (f"{part.documents:,}", "bold"), (byte_size(part.bytes), "bold")
    exactly, start = (f"{part.bytes:,} bytes", "bold"), (documents, f" {of_documents} · ")
    return [
        Content.assemble(*start, exactly, f" ({of_bytes})"),
        Content.assemble(*start, size, f" ({of_bytes})" if share else ""),
        Content.assemble(*start, size),
        Content.assemble((counted(part.documents, "document"), "bold"), f"{share} · ", size),
    ]


def _first_crumb(scope: Scope, is_comparison: bool) -> str:
    if not is_comparison:
        return "All"
    return "Old version" if scope.old else "New version"
