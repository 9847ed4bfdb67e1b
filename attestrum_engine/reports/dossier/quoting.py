"""The only content that a dossier holds: the start of a marked document, and how it was edited."""

from collections.abc import Iterable, Sequence

from attestrum_engine.base.errors import AttestrumError
from attestrum_engine.base.progress import Progress
from attestrum_engine.query.audit import Audit
from attestrum_engine.query.reading.counterparts import Counterparts, counterparts_at
from attestrum_engine.query.reading.difference import difference
from attestrum_engine.query.reading.excerpt import shown_text
from attestrum_engine.query.reading.pages import opened
from attestrum_engine.query.reading.text_diff import Marked
from attestrum_engine.query.rows.selection import Selection
from attestrum_engine.query.rows.table import Table
from attestrum_engine.reports.dossier.masking import lines_spelt_out
from attestrum_engine.reports.dossier.values import Change, Edit, Passage, Quotation
from attestrum_engine.store.reading import Purged, Store

EXCERPT_CHARACTERS, MOST_LINES = 400, 10
MOST_CHANGES, CONTEXT_CHARACTERS = 3, 60
GAP = "…", "gap"


def quotation(audit: Audit, table: Table, row: int, progress: Progress) -> Quotation:
    selection, stores = Selection(table), audit.stores()
    columns = ["document_id", "size_bytes", *(["counterpart"] if audit.is_comparison else [])]
    document_id, size, *counterpart = selection.window(row, row + 1, columns).row(0)
    pair = counterparts_at(audit, selection, row, progress) if any(counterpart) else None
    try:
        shown = shown_text(stores, document_id, size, progress, most=EXCERPT_CHARACTERS)
        if shown.shape == "bytes":
            return Quotation()
        edit = pair and _edit(stores, pair, progress)
    except Purged:
        return Quotation(lacking="purged")
    except AttestrumError:
        return Quotation(lacking="missing")
    # A text that was cut is cut once more, so that it ends with a whole word.
    length = len(shown.text) if shown.is_last else len(shown.text) - 1
    return Quotation(_bounded(shown.pieces(), length), edit)


def _edit(stores: Sequence[Store], pair: Counterparts, progress: Progress) -> Edit | None:
    old, new = (opened(stores, one.id, one.size, progress) for one in (pair.old, pair.new))
    if not (old.is_text and new.is_text):
        return None
    found = difference(old, new, progress)
    differing = [hunk for hunk in found.hunks if hunk.differs]
    most = 1 if pair.edit == "formatting" else MOST_CHANGES
    changes = [Change(_side(one.old, one.new), _side(one.new, one.old)) for one in differing[:most]]
    return Edit(str(pair.edit), changes, len(differing) - len(changes), found.is_cut)


def _side(marked: Marked, other: Marked) -> Passage:
    """The words that differ, with a few on either side."""
    pieces: Passage = []
    if len(marked) == 1 and other and not marked[0][1]:  # It is cut where the other side differs.
        marked = [("", True), *marked] if other[0][1] else [*marked, ("", True)]
    for number, (text, differs) in enumerate(marked):
        if differs:
            pieces.append((text, "differs"))
        elif len(text) <= 2 * CONTEXT_CHARACTERS:
            pieces.append((text, ""))
        else:
            if number > 0:
                pieces.append((_head(text, CONTEXT_CHARACTERS), ""))
            pieces.append(GAP)
            if number < len(marked) - 1:
                pieces.append((_head(text[::-1], CONTEXT_CHARACTERS)[::-1], ""))
    return _bounded(pieces, EXCERPT_CHARACTERS)


def _bounded(pieces: Iterable[tuple[str, str]], characters: int) -> Passage:
    passage, lines = [], MOST_LINES
    for text, mark in pieces:
        kept = _head("\n".join(text.split("\n")[:lines]), characters)
        if kept:
            passage.append((lines_spelt_out(kept), mark))
        if kept != text:
            return [*passage, GAP]
        characters, lines = characters - len(kept), lines - kept.count("\n")
    return passage


def _head(text: str, most: int) -> str:
    """The text's first `most` characters, ending at a space if one is near."""
    if len(text) <= most:
        return text
    return text[: text.rfind(" ", max(0, most - 20), most) + 1 or most]
