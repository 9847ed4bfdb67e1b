"""The export dialog: the reports, the scope's rows, or a disclosure."""

import asyncio
import os
from functools import partial
from pathlib import Path
from typing import ClassVar, NamedTuple

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static

import attestrum_engine as engine
from attestrum_engine import reports
from attestrum_engine.base import AttestrumError, Progress, counted, require_path, shown
from attestrum_engine.query import Scope
from attestrum_tui import jobs
from attestrum_tui.display import link, safe
from attestrum_tui.launch import Launch
from attestrum_tui.session import EXPORT_FOLDER, Session
from attestrum_tui.widgets.line_input import LineInput


class Choice(NamedTuple):
    title: str
    default: str
    note: str


_FORM_NOTE = "For the whole of the newest version, as Markdown, HTML and JSON."
CHOICES = {
    "reports": Choice(
        "Reports", EXPORT_FOLDER, "report.json always covers the whole corpus, whatever the scope."
    ),
    "rows": Choice(
        "The rows of this scope", "attestrum-rows.csv", "End the name in .csv, .jsonl or .parquet."
    ),
    "eu": Choice("EU AI Act summary", "attestrum-disclosure", _FORM_NOTE),
    "ab2013": Choice("California AB 2013 documentation", "attestrum-disclosure", _FORM_NOTE),
}


class ExportDialog(ModalScreen[None]):
    AUTO_FOCUS = "LineInput"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss", "Close"),
        Binding("up", "step(-1)", "Previous", priority=True),
        Binding("down", "step(1)", "Next", priority=True),
        Binding("ctrl+y", "copy", "Copy the command"),
    ]

    def __init__(self, launch: Launch, scope: Scope, session: asyncio.Future[Session]) -> None:
        """`session` comes when the first count ends. The dialog can be filled in before."""
        super().__init__()
        self.launch, self.scope, self.session, self.kind = launch, scope, session, "reports"
        self.path, self.declarations = (
            LineInput(EXPORT_FOLDER),
            LineInput(placeholder="Declarations file, if you have one"),
        )
        self.choices, self.note, self.outcome, self.keys = (
            Static(),
            Static(classes="aside"),
            Static(id="outcome"),
            Static(classes="aside"),
        )
        self._may_replace = ""

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog", can_focus=False) as dialog:
            dialog.border_title = "Export"
            yield from (
                self.choices,
                self.path,
                self.declarations,
                self.note,
                self.outcome,
                self.keys,
            )

    def on_mount(self) -> None:
        self.choices.auto_links = False
        self.action_choose("reports")

    def action_step(self, by: int) -> None:
        kinds = list(CHOICES)
        self.action_choose(kinds[(kinds.index(self.kind) + by) % len(kinds)])

    def action_choose(self, kind: str) -> None:
        self.kind, self.path.value = kind, CHOICES[kind].default
        self.path.select_all()
        self.declarations.display = kind not in ("reports", "rows")
        self.set_focus(self.path)
        lines = [
            link(
                safe(f"● {choice.title}", "bold")
                if name == kind
                else safe(f"○ {choice.title}", "$text-muted"),
                f"choose('{name}')",
            )
            for name, choice in CHOICES.items()
        ]
        self.choices.update(Content("\n").join(lines))
        self.keys.update(
            "↑↓ choose · enter write · "
            + "ctrl+y copy the command · " * (kind == "rows")
            + "esc close"
        )
        self.outcome.update("")
        self.on_input_changed()

    @property
    def command(self) -> str:
        return self.scope.command(list(map(shown, self.launch.manifests)), self.path.value.strip())

    def on_input_changed(self) -> None:
        if not self.session.done():  # What was waiting is no longer what the dialog shows.
            jobs.stop(self, "export")
            self.outcome.update("")
        note = safe(CHOICES[self.kind].note)
        self.note.update(
            note + "\nThe same rows again:\n" + safe(self.command, "$text-accent")
            if self.kind == "rows"
            else note
        )

    def action_copy(self) -> None:
        if self.kind == "rows":
            jobs.copy(self, self.command)

    def on_input_submitted(self) -> None:
        kind, path, declarations = (
            self.kind,
            os.path.expanduser(self.path.value.strip()),
            self.declarations.value.strip(),
        )
        if not path:
            return
        if kind == "rows" and os.path.lexists(path) and path != self._may_replace:
            self._may_replace = path
            self.outcome.update(safe(f"{path} exists. Enter again replaces it.", "$text-warning"))
            return

        def done(message: str) -> None:
            if kind == "rows":  # Stay open, so that the command can be read and copied.
                self.outcome.update(safe(f"✓ {message}", "$text-success"))
            else:
                jobs.tell(self, message)
                self.dismiss()

        def failed(error: AttestrumError) -> None:
            self.outcome.update(safe(f"✗ Nothing was written. {error}", "$text-error"))

        def write(_: Session) -> None:
            self.outcome.update(safe("Writing…", "$text-muted"))
            work = partial(self._write, kind, path, os.path.expanduser(declarations) or None)
            jobs.start(self, "export", work, done, failed)

        self.outcome.update(safe("It is written when the count ends. Esc cancels.", "$text-muted"))
        jobs.after(self, "export", self.session, write)

    def _write(self, kind: str, path: str, declarations: str | None, progress: Progress) -> str:
        require_path(path)
        session, launch = self.session.result(), self.launch
        audit = session.audit.require_roots()
        files: list[Path]
        if kind == "rows":
            return f"Wrote {counted(engine.save_rows(audit, self.scope, path, progress), 'row')} to {path}"
        if kind == "reports":
            audit = audit.for_evidence(progress).require_roots()
            gate = session.evaluate_policy(progress)
            files = reports.export.write_export(
                path, audit.result, audit.manifests, gate, launch.label, launch.timestamp
            )
        else:
            files = engine.disclose(audit, kind, path, declarations, progress).files
        return f"Wrote {', '.join(file.name for file in files)} to {path}"
