"""The top of "Needs attention", above the tabs that the app opens on."""

import asyncio
from functools import partial

from textual.content import Content
from textual.geometry import Size
from textual.reactive import var
from textual.widgets import Static

from attestrum_engine.attention import Attention
from attestrum_engine.base import AttestrumError, counted
from attestrum_engine.query import Scope
from attestrum_tui import jobs
from attestrum_tui.display import cells, fitted, link, safe
from attestrum_tui.navigation import Place
from attestrum_tui.scanning import Scan

SHOWN_ON = ("overview", "changes")
TALL_SCREEN, MOST_LINES = 34, 3
MANY_ROWS = 1_000_000
CALM_SECONDS = 0.3
_HEADING = "Needs attention  "


class AttentionBanner(Static):
    place: var[Place] = var(Place(), init=False)

    def __init__(self, scan: Scan) -> None:
        super().__init__(id="pointer")
        self._scan = scan
        self._scope: Scope | None = None
        """The scope of the answer, or of the one on its way."""
        self._answer: Attention | str = "Counting…"
        self._shown_at = Size()

    def on_mount(self) -> None:
        self.auto_links = False
        self._scan.advanced.subscribe(self, lambda _: self._renew())

    def watch_place(self, place: Place) -> None:
        self.display = place.tab in SHOWN_ON
        if self.display and place.view.scope != self._scope:
            self._show("Counting…")
            self._ask()
        elif not self.display and not isinstance(self._answer, Attention):
            self._stop_asking()

    def _renew(self) -> None:
        if self.display:
            self._ask()
        else:
            self._stop_asking()

    def _stop_asking(self) -> None:
        jobs.stop(self, "ask")
        self._scope = None

    def _ask(self) -> None:
        self._scope = scope = self.place.view.scope
        jobs.stop(self, "ask")
        self.run_worker(partial(self._ask_when_calm, scope), "ask", group="ask")  # type: ignore[arg-type]

    async def _ask_when_calm(self, scope: Scope) -> None:
        """On a large corpus, wait for the other jobs: this pass would slow what the user looks at."""
        app = self.app
        assert isinstance(app, jobs.AppWithJobs)
        is_busy = self._scan.audit.manifests[-1].rows > MANY_ROWS
        while is_busy:
            await asyncio.sleep(CALM_SECONDS)
            is_busy = app.job_status is not None
        work = partial(self._scan.lister.so_far, scope)
        jobs.start(self, "ask", work, self._show, self._fail, watch=lambda _: None)

    def _fail(self, error: AttestrumError) -> None:
        self._show("Can't tell what needs attention")

    def on_resize(self) -> None:
        if self.app.size != self._shown_at:
            self._show(self._answer)

    def _show(self, answer: Attention | str) -> None:
        self._answer, width = answer, self.app.size.width - 2
        self._shown_at = self.app.size
        heading = _HEADING if width >= 100 or isinstance(answer, str) else "! "
        room = width - cells(heading)
        if isinstance(answer, str):
            texts, more = [answer], ""
        else:
            texts, more = self._texts(answer, room - len("  +00 in 5 Findings"))
        key = Content.assemble((more, "$text-muted"), ("5", "bold $text-accent"), " Findings")
        lines = [
            safe(heading if number == 0 else " " * len(heading), "bold $text-warning") + safe(text)
            for number, text in enumerate(texts)
        ]
        lines[-1] = lines[-1].truncate(width - key.cell_length, pad=True) + key
        self.styles.height = self._height  # Whatever it says, so that the panels below never move.
        self.update(link(Content("\n").join(lines), "tab('findings')"), layout=False)

    @property
    def _height(self) -> int:
        return MOST_LINES if self.app.size.height >= TALL_SCREEN else 1

    def _texts(self, answer: Attention, room: int) -> tuple[list[str], str]:
        """The lines that fit the room, and the words that lead to the Findings tab."""
        texts = []
        for item in answer.items[: self._height]:
            wordings = [f"{item.sentence} · {item.place}"] if item.place else []
            text = next((one for one in [*wordings, item.sentence] if cells(one) <= room), None)
            if text is None:
                break
            texts.append(fitted(text, room).rstrip())
        if texts:
            left = len(answer.items) - len(texts)
            return texts, f"+{left} in " if left else "see "
        if answer.items:
            return [counted(len(answer.items), "finding")], "see "
        if any(note.kind == "waiting" for note in answer.unchecked) and not self._scan.has_ended:
            state = "being read" if self._scan.has_begun else "not read yet"
            return [f"The labels show nothing. The texts are {state}"], "see "
        if answer.unchecked or self._scan.failures:
            return ["Nothing found, but not all was checked"], "see "
        return ["Nothing found"], "see "
