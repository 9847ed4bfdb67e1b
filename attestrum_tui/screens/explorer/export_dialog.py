"""The export dialog: the reports, the scope's rows, a disclosure or the dossier."""

import asyncio
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import ClassVar, NamedTuple

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.reactive import var
from textual.widgets import Static

import attestrum_engine as engine
from attestrum_engine import reports
from attestrum_engine.base import (
    FORMS,
    AttestrumError,
    Progress,
    Status,
    counted,
    require_path,
    shown,
)
from attestrum_engine.query import Audit, Scope
from attestrum_tui import jobs
from attestrum_tui.display import link, safe
from attestrum_tui.session import EXPORT_FOLDER, Session
from attestrum_tui.widgets.dialog import Dialog
from attestrum_tui.widgets.line_input import LineInput
from attestrum_tui.wording import worded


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
    "dossier": Choice(
        "Dossier",
        "attestrum-dossier",
        "A memo on the whole corpus, with your marks and notes. It reads every text again.",
    ),
}


class ExportDialog(Dialog[None]):
    AUTO_FOCUS = "LineInput"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss", "Close", id="export.close"),
        Binding("up", "step(-1)", "Previous", priority=True, id="export.previous"),
        Binding("down", "step(1)", "Next", priority=True, id="export.next"),
        Binding("ctrl+y", "copy", "Copy the command", id="export.copy"),
    ]

    kind = var("reports", init=False, always_update=True)

    def __init__(
        self, session: Callable[[], Session], scope: Scope, counted: asyncio.Future[Audit]
    ) -> None:
        """The dialog can be filled in before the count ends."""
        super().__init__()
        self.session, self.scope, self.counted = session, scope, counted
        self.path = LineInput(EXPORT_FOLDER)
        self.declarations = LineInput(placeholder="Declarations file, if you have one")
        self.choices, self.outcome = Static(), Static(id="outcome")
        self.note, self.keys = Static(classes="aside"), Static(classes="aside")
        self._may_replace = ""
        """The existing file that the user has been warned of."""

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog", can_focus=False) as dialog:
            dialog.border_title = "Export"
            yield from (self.choices, self.path, self.declarations)
            yield from (self.note, self.outcome, self.keys)

    def on_mount(self) -> None:
        self.choices.auto_links = False
        self.watch_kind(self.kind)

    def action_step(self, by: int) -> None:
        kinds = list(CHOICES)
        self.kind = kinds[(kinds.index(self.kind) + by) % len(kinds)]

    def action_choose(self, kind: str) -> None:
        self.kind = kind

    def watch_kind(self, kind: str) -> None:
        self.path.value = CHOICES[kind].default
        self.path.select_all()
        self.declarations.display = kind in FORMS
        self.set_focus(self.path)
        lines = [_choice_line(name, is_chosen=name == kind) for name in CHOICES]
        self.choices.update(Content("\n").join(lines))
        if kind == "rows":
            self.keys.update("↑↓ choose · enter write · ctrl+y copy the command · esc close")
        else:
            self.keys.update("↑↓ choose · enter write · esc close")
        self.outcome.update("")
        self.on_input_changed()

    @property
    def command(self) -> str:
        manifests = [shown(location) for location in self.session().launch.manifests]
        options = self.session().content_options(self.scope)
        file = self.session().launch.review
        review = file if file and os.path.exists(file) else None  # It is made on the first mark.
        return self.scope.command([*manifests, *options], self.path.value.strip(), review)

    def on_input_changed(self) -> None:
        if not self.counted.done():  # What was waiting is no longer what the dialog shows.
            jobs.stop(self, "export")
            self.outcome.update("")
        note = safe(CHOICES[self.kind].note)
        if self.kind == "rows":
            note = note + "\nThe same rows again:\n" + safe(self.command, "$text-accent")
        self.note.update(note)

    def action_copy(self) -> None:
        if self.kind == "rows":
            jobs.copy(self, self.command)

    def on_input_submitted(self) -> None:
        kind, path = self.kind, os.path.expanduser(self.path.value.strip())
        declarations = os.path.expanduser(self.declarations.value.strip()) or None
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
            self.outcome.update(safe(f"✗ Nothing was written. {worded(error)}", "$text-error"))

        def advanced(status: Status) -> None:  # At 80 columns, this dialog covers the progress bar.
            part = f" {status.done / status.total:.0%}" if status.total else ""
            self.outcome.update(safe(f"Writing… {status.stage}{part}", "$text-muted"))

        def write(_: Audit) -> None:
            self.outcome.update(safe("Writing…", "$text-muted"))
            work = partial(_write, self.session(), self.scope, kind, path, declarations)
            jobs.start(self, "export", work, done, failed, watch=advanced, writes=True)

        self.outcome.update(safe("It is written when the count ends. Esc cancels.", "$text-muted"))
        jobs.after(self, "export", self.counted, write)


def _choice_line(kind: str, *, is_chosen: bool) -> Content:
    title = CHOICES[kind].title
    line = safe(f"● {title}", "bold") if is_chosen else safe(f"○ {title}", "$text-muted")
    return link(line, f"choose('{kind}')")


def _write(
    session: Session,
    scope: Scope,
    kind: str,
    path: str,
    declarations: str | None,
    progress: Progress,
) -> str:
    require_path(path)
    audit, launch = session.audit.require_roots(), session.launch
    files: list[Path]
    if kind == "rows":
        rows = engine.save_rows(audit, scope, path, progress)
        return f"Wrote {counted(rows, 'row')} to {path}"
    if kind == "reports":
        audit = audit.for_evidence(progress).require_roots()
        gate = session.evaluate_policy(progress)
        files = reports.export.write_export(
            path, audit.result, audit.manifests, gate, launch.label, launch.timestamp
        )
    elif kind == "dossier":
        files = engine.dossier(
            session.manifests,
            path,
            policy=launch.policy,
            against=launch.against,
            review=session.review.path if os.path.exists(session.review.path) else None,
            label=launch.label,
            store=launch.store,
            offline=launch.offline,
            progress=progress,
        ).files
    else:
        files = engine.disclose(audit, kind, path, declarations, progress).files
    return f"Wrote {', '.join(file.name for file in files)} to {path}"
