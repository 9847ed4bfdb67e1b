"""Why a document does not lead to its copies, its near copies, its counterpart or a probe."""

from typing import TYPE_CHECKING

from attestrum_tui.launch import Launch

if TYPE_CHECKING:
    from attestrum_engine.query import Document, Known

UNCOUNTED = "Copies and changes come from the count. When it has ended, open this row again."
NO_OVERLAP = "It holds no part of any probe."


def dead_end(
    action: str, document: "Document | None", known: "Known | None", launch: Launch
) -> str | None:
    """Why this action leads nowhere from the document. None if it leads somewhere, or still may."""
    if document is None:
        return ""
    if not document.derived:
        return UNCOUNTED
    values, unread = known or ({}, {})
    if action == "copies":
        return None if document.derived["copies"] > 1 else "No other row has the same bytes."
    if action == "compare":
        return _no_counterpart(document, values.get("edit"), launch)
    if action == "near_copies":
        if why := unread.get("near_copies"):
            return f"Its near copies are not known, as it was not read: {why}."
        return "It has no near copies in this version." if values.get("near_copies") == 0 else None
    if not launch.against:
        return "Overlap is not known: no probes were given. Start with --against FILE."
    if why := unread.get("overlap"):
        return f"Its overlap is not known, as it was not read: {why}."
    return NO_OVERLAP if values.get("overlap") == 0 else None


def _no_counterpart(document: "Document", edit: str | None, launch: Launch) -> str | None:
    if not launch.is_comparison:
        return "It has no counterpart: only one version is open."
    if not (document.derived["added"] or document.derived["removed"]):
        return "It has no counterpart: both versions have these very bytes."
    if edit == "none":
        other = "added" if document.derived["removed"] else "removed"
        return f"It has no counterpart: no {other} document was paired with it."
    return None
