"""The four lines above every tab: what is open and how far to trust it, the tabs, and the scope."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widgets import Static

from attestrum_engine.base import byte_size
from attestrum_engine.composing import Weight
from attestrum_engine.query import Scope
from attestrum_tui.display import bar, cells, fitted, link, percent, safe, short_name
from attestrum_tui.jobs import Job
from attestrum_tui.session import Session
from attestrum_tui.widgets.heading import trust
from attestrum_tui.widgets.panel import View

TABS = ("overview", "documents", "changes", "checks")
COUNTED = {
    "included": "included rows only",
    "all": "excluded rows counted",
    "excluded": "excluded rows only",
}
_SHORTEST_CRUMB = 24


class Masthead(Vertical):
    def __init__(self) -> None:
        super().__init__()
        names = ("title", "trust", "alarm", "tabs", "counting", "crumbs", "totals", "progress")
        self.parts = {name: Static(id=name) for name in names}
        self._crumbs: Sequence[str] = ()
        self._waited = 0

    def compose(self) -> ComposeResult:
        parts = self.parts
        yield Horizontal(parts["title"], parts["trust"], id="top")
        yield parts["alarm"]
        yield Horizontal(parts["tabs"], parts["counting"])
        yield parts["crumbs"]
        yield Horizontal(parts["totals"], parts["progress"])

    def on_mount(self) -> None:
        for part in self.parts.values():
            part.auto_links = False
        self.set_interval(0.1, self._show_progress)

    def show_session(self, names: Sequence[str], session: Session | None) -> None:
        roots = (
            [f" {one.root[:8]}" for one in session.audit.compositions]
            if session and session.is_loaded
            else ["", ""]
        )
        sides = [
            safe(fitted(short_name(name), 18).rstrip()) + safe(root, "$text-muted")
            for name, root in zip(names, roots, strict=False)
        ]
        self.parts["title"].update(
            safe("attestrum  ", "bold $text-primary") + Content(" → ").join(sides)
        )
        self.parts["trust"].update(
            link(trust(session), "tab('checks')") if session else "unchecked"
        )
        self.parts["alarm"].display = bool(session and session.root_fault)
        if session and session.root_fault:
            self.parts["alarm"].update(
                safe("✗ DO NOT TRUST THESE FIGURES. ", "bold") + safe(session.root_fault)
            )

    def show_view(self, view: View, tab: str, is_comparison: bool) -> None:
        tabs = [
            link(
                safe(
                    f" {number} {name.title()} ",
                    "bold reverse $text-primary" if name == tab else "$text-muted",
                ),
                f"tab('{name}')",
            )
            for number, name in enumerate(TABS, 1)
            if is_comparison or name != "changes"
        ]
        self.parts["tabs"].update(Content("").join(tabs), layout=False)
        counting = link(safe(COUNTED[view.scope.counted], "$text-accent"), "count") + safe(
            " · ", "$text-muted"
        )
        weight = "bytes" if view.measure == "bytes" else "docs"
        self.parts["counting"].update(
            counting + link(safe(f"by {weight}", "$text-accent"), "measure"), layout=False
        )
        self._crumbs = [
            _top(view.scope, is_comparison),
            *(step.title for step in view.scope.steps),
        ]
        self.on_resize()

    def on_resize(self) -> None:
        """The last steps matter most, so the first are cut short, and then left out."""
        room, crumbs = (self.size.width or self.app.size.width) - 4, list[Content]()
        for depth, title in reversed(list(enumerate(self._crumbs))):
            is_last = not crumbs
            width = min(
                cells(title), room if is_last else max(_SHORTEST_CRUMB, room // (depth + 1))
            )
            if width > room:
                crumbs.append(safe("…", "$text-muted"))
                break
            crumbs.append(
                link(
                    safe(fitted(title, width), "bold" if is_last else "$text-muted"),
                    f"widen({depth})",
                )
            )
            room -= width + 3
        self.parts["crumbs"].update(safe(" › ", "$text-muted").join(crumbs[::-1]), layout=False)

    def show_totals(self, part: Weight, whole: Weight) -> None:
        documents, size = f"{part.documents:,}", f"{part.bytes:,} bytes"
        noun = "document" if whole.documents == 1 else "documents"
        rest = [f" {noun} · ", f" ({byte_size(part.bytes)})"]
        if part != whole:
            rest = [
                f" of {whole.documents:,} {noun} ({percent(part.documents, whole.documents)}) · ",
                f" ({percent(part.bytes, whole.bytes)} of {byte_size(whole.bytes)})",
            ]
        self.parts["totals"].update(
            Content.assemble((documents, "bold"), rest[0], (size, "bold"), rest[1]), layout=False
        )

    def show_message(self, text: str) -> None:
        self.parts["totals"].update(safe(text, "$text-muted"), layout=False)

    def _show_progress(self) -> None:
        status = next((job.status for job in Job.running if job.status), None)
        self._waited = self._waited + 1 if status else 0
        line = self.parts["progress"]
        line.display = self._waited > 1  # Quick work would only make it flicker.
        if status and line.display:
            filled = bar(status.done, status.total, 14)
            done = f"{100 * status.done // max(1, status.total):3}%"
            line.update(
                Content.assemble(f"{status.stage} ", (filled, "$primary on $panel"), f" {done}"),
                layout=False,
            )


def _top(scope: Scope, is_comparison: bool) -> str:
    if not is_comparison:
        return "All"
    return "Old version" if scope.old else "New version"
