"""How far what is open can be trusted, which the top line of every screen says."""

from textual.content import Content
from textual.widgets import Static

from attestrum_tui.display import safe
from attestrum_tui.session import Session
from attestrum_tui.widgets.boxes import HorizontalBox


def trust(session: Session) -> Content:
    """The verdict for the top line. A bundle that has not been verified never gets a tick."""
    verdict = session.verdict
    if session.root_fault or (verdict and verdict.failures):
        return safe(" ✗ FAILED · see Checks ", "bold reverse $text-error")
    if any(one.unsupported for one in session.verdicts.values()):
        return safe("? not verified · see Checks", "$text-warning")
    if verdict and verdict.state == "signed":
        return safe(f"✓ signed by {' and '.join(verdict.signers)}", "$text-success")
    state = "consistent" if verdict else "unchecked"
    if session.has_bundle:
        return safe(f"{state} · bundle not verified", "$text-warning")
    return safe(f"{state} · unsigned", "$text-muted")


class Heading(HorizontalBox):
    def __init__(self, session: Session, title: str = "") -> None:
        self.title = Static(title, classes="heading")
        super().__init__(self.title, Static(trust(session), classes="heading trust"))
