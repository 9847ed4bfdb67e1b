"""Checks: verify's checks, the long ones on request, and the policy's rules."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from textual.app import ComposeResult
from textual.message import Message
from textual.reactive import var

from attestrum_engine import gating, reports
from attestrum_engine.base import AttestrumError, Progress
from attestrum_engine.query import Scope
from attestrum_engine.verifying import Check, PolicyResult, Verdict
from attestrum_tui import jobs
from attestrum_tui.navigation import Narrow, View
from attestrum_tui.panes.checks.check_list import CheckList, Line
from attestrum_tui.panes.checks.prompt import Prompt
from attestrum_tui.session import EXPORT_FOLDER, Session
from attestrum_tui.widgets.boxes import VerticalBox
from attestrum_tui.widgets.row_list import Piece
from attestrum_tui.wording import worded

AUTO_CHECK_UP_TO_ROWS = 1_000_000
_OUTCOMES = {
    "passed": ("✓ passed", "good"),
    "failed": ("✗ FAILED", "bad"),
    "not run": ("– not run", "muted"),
    "unsupported": ("? unjudged", "note"),
}
_BROKEN, _HOLDS = ("✗ BROKEN", "bad"), ("✓ holds", "good")
_SEVERITY = ("not run", "passed", "unsupported", "failed")
"""Of two runs of one check, the more severe outcome shows."""


class Checks(VerticalBox):
    session: var[Session] = var(Session(), init=False)
    under_way: var[frozenset[str]] = var(frozenset(), init=False)

    @dataclass
    class Ended(Message):
        kind: str
        verdict: Verdict | None

    @dataclass
    class Measured(Message):
        gate: "gating.Gate | None"

    def __init__(self, session: Session) -> None:
        super().__init__(id="checks")
        self.set_reactive(Checks.session, session)
        self.list = CheckList()

    def compose(self) -> ComposeResult:
        yield self.list

    def on_mount(self) -> None:
        session = self.session
        rows = sum(manifest.rows for manifest in session.manifests)
        if session.launch.signer or rows <= AUTO_CHECK_UP_TO_ROWS:
            self._run("manifests", session.check_manifests)
        if session.rules:
            jobs.start(self, "policy", session.evaluate_policy, self._measured)
        self._list_lines()

    def _measured(self, gate: "gating.Gate | None") -> None:
        self.post_message(self.Measured(gate))

    def watch_session(self) -> None:
        self._list_lines()

    def watch_under_way(self) -> None:
        self._list_lines()

    def show(self, view: View) -> None:
        """Checks are of whole files, whatever the scope."""

    def hide(self) -> None:
        """Checks go on out of sight."""

    def take_focus(self) -> None:
        self.screen.set_focus(self.list)

    def _run(self, kind: str, work: Callable[[Progress], Verdict]) -> None:
        def ended(verdict: Verdict | None) -> None:
            self.under_way -= {kind}
            self.post_message(self.Ended(kind, verdict))

        def failed(error: AttestrumError) -> None:
            if kind == "manifests":  # Such as a bundle that can't be read.
                ended(Verdict([Check("Files", "opening", "failed", worded(error))]))
            else:
                jobs.tell(self, worded(error), is_error=True)
                ended(None)

        self.under_way |= {kind}
        jobs.start(self, kind, work, ended, failed)

    def _ask(
        self, kind: str, question: str, default: str, check: Callable[[str, Progress], Verdict]
    ) -> None:
        def answered(path: str | None) -> None:
            if path:
                self._run(kind, partial(check, path))

        self.app.push_screen(Prompt(question, default), answered)

    def _list_lines(self) -> None:
        self.list.set_lines(
            [
                *self._rule_lines(),
                *self._action_lines(),
                *self._verdict_lines(),
                *self._root_lines(),
                *self._check_lines(),
            ]
        )

    def _rule_lines(self) -> list[Line]:
        if not self.session.rules:
            return []
        gate = self.session.gate
        if gate is None:
            return [Line(None, "Policy", "measuring…")]
        lines = [Line(None, "Policy", reports.policy.headline(gate))]
        for finding in gate.findings:
            mark = _BROKEN if finding.broken else _HOLDS
            detail = f"{reports.policy.value(finding)}; {reports.policy.limits(finding)}"
            lines.append(Line(mark, finding.rule.name, detail, partial(self._open, finding.scope)))
        return lines

    def _open(self, scope: Scope) -> None:
        self.post_message(Narrow(scope, to_documents=True))

    def _action_lines(self) -> list[Line]:
        session = self.session
        actions = {
            "manifests": (
                "Every column and row, the root, and the signature if a signer was given.",
                partial(self._run, "manifests", session.check_manifests),
            ),
            "store": (
                "Every included document is in the store, with the right bytes.",
                partial(self._run, "store", session.check_store),
            ),
            "corpus": (
                "Seal the newest version's corpus again, and compare.",
                partial(self._ask, "corpus", "Where is the corpus?", "", session.check_corpus),
            ),
            "export": (
                "Make an export or a disclosure again, and compare.",
                partial(
                    self._ask, "export", "Which export folder?", EXPORT_FOLDER, session.check_export
                ),
            ),
        }
        lines = [Line(None, "Run a check")]
        for kind, (detail, action) in actions.items():
            mark = ("… running", "note") if kind in self.under_way else ("► run", "bar")
            lines.append(Line(mark, kind.capitalize(), detail, action))
        return lines

    def _root_lines(self) -> list[Line]:
        """Each root as the check of the manifests found it. Those in the masthead may be the index's."""
        session, lines = self.session, [Line(None, "Roots", "They cover content, not labels.")]
        verdict = session.verdicts.get("manifests")
        for manifest, name in zip(session.manifests, session.launch.labels, strict=True):
            root = verdict.roots.get(manifest.location) if verdict else None
            if root is None:
                detail = "Its rows were not read." if verdict else "Enter checks the manifests."
                run = partial(self._run, "manifests", session.check_manifests)
                lines.append(Line(_OUTCOMES["not run"], name, detail, run))
            else:
                lines.append(Line(_root_mark(manifest.sealed_root, root), name, root))
        return lines

    def _check_lines(self) -> list[Line]:
        by_file: dict[str, dict[str, Check]] = {}
        for verdict in self.session.verdicts.values():
            for check in verdict.checks:
                known = by_file.setdefault(check.file, {})
                runs = known.get(check.name, check), check
                known[check.name] = max(runs, key=lambda run: _SEVERITY.index(run.outcome))
        lines = []
        for file, checks in by_file.items():
            lines.append(Line(None, self.session.label_of(file)))
            lines += [
                Line(_OUTCOMES[check.outcome], check.name, worded(check.detail))
                for check in checks.values()
            ]
        return lines

    def _verdict_lines(self) -> list[Line]:
        """A verdict for each run, so that none speaks for what another checked."""
        verdicts = self.session.verdicts
        lines = [Line(None, "Verdicts")] if verdicts else []
        for kind, verdict in verdicts.items():
            outcome: str = verdict.state if verdict.exit_code else "passed"
            if verdict.state == "incomplete":
                outcome = "not run"
            lines.append(Line(_OUTCOMES[outcome], kind.capitalize(), verdict.conclusion))
            if (policy := verdict.policy) is not None:
                lines.append(Line(_policy_mark(policy), "its policy", str(policy)))
                lines += [Line(_BROKEN, "its rule", name) for name in policy.broken_rules]
            lines += [
                Line(_OUTCOMES["not run"], "not covered", name) for name in verdict.not_covered
            ]
        return lines


def _root_mark(sealed_root: str | None, root: str) -> Piece:
    if sealed_root is None:
        return "– no file", "muted"
    return ("✓ matches", "good") if sealed_root == root else _OUTCOMES["failed"]


def _policy_mark(policy: PolicyResult) -> Piece:
    if policy.broken:
        return _BROKEN
    return _OUTCOMES["not run"] if policy.basis == "unchecked" else _HOLDS
