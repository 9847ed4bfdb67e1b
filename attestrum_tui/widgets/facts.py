"""What the labels say of a document, and what was found in it, in plain words."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from textual.content import Content

from attestrum_engine.base import CHANGES, byte_size
from attestrum_engine.content import ValueKind
from attestrum_engine.filters import Columns
from attestrum_tui.display import packed, safe

if TYPE_CHECKING:
    from attestrum_engine.query import Document, Known

EDITS = {
    "formatting": "only the formatting changed",
    "punctuation": "only the punctuation changed",
    "shortened": "shortened",
    "extended": "extended",
    "revised": "revised",
    "replaced": "replaced by another text",
}
_WARNING, _MUTED = "$text-warning", "$foreground 65%"


def share(part: float) -> str:
    """A share in whole percent. Rounding never makes some look like none, or most look like all."""
    return f"{min(max(part, 0.01), 0.99) if 0 < part < 1 else part:.0%}"


def edit_words(edit: str, similarity: float | None) -> str:
    if similarity is None or edit in ("formatting", "punctuation"):
        return EDITS[edit]
    return f"{EDITS[edit]}, {share(similarity)} similar"


def labels_line(document: "Document") -> Content:
    row, derived = document.fields, document.derived
    parts = [safe(kind, _WARNING) for kind in CHANGES if derived.get(kind)]
    if not row["included"]:
        parts.append(safe("excluded", "$text-error"))
    labels = row["license_spdx"], row["language"], byte_size(row["size_bytes"])
    return Content(" · ").join([*parts, *(safe(label) for label in labels if label)])


def found_line(known: "Known", document: "Document", columns: Columns, width: int) -> Content:
    if not known.values:
        return safe("Its text has not been scanned yet.", _MUTED)
    parts = [safe(*fact) for fact in _facts(known, document.fields, columns)]
    if ValueKind.SECRET not in known.values and not known.unread:
        parts.append(safe("not yet scanned for personal data", _MUTED))
    parts += [safe(f"not scanned: {why}", _WARNING) for why in sorted(set(known.unread.values()))]
    return Content("\n").join(packed(parts, " · ", width))


def notable_facts(known: "Known", labels: Mapping[str, Any], columns: Columns) -> list[str]:
    return [text for text, style in _facts(known, labels, columns) if style == _WARNING]


def _facts(
    known: "Known", labels: Mapping[str, Any], columns: Columns
) -> Iterator[tuple[str, str]]:
    """What was found in a document, as texts with their styles. What needs attention comes first."""
    found = {name: value for name, value in known.values.items() if value is not None}
    notable, others = [], []
    if found.get("edit") in EDITS:
        notable.append(edit_words(found["edit"], found.get("similarity")))
    elif "edit" in found:
        others.append("no counterpart")
    counts = [kind.value for kind in ValueKind]
    notable += [columns.lens(name).label_of(found[name]) for name in counts if found.get(name)]
    if all(found.get(name) == 0 for name in counts):
        others.append("no personal data or secrets")
    if "near_copies" in found:
        count = found["near_copies"]
        (notable if count else others).append(columns.lens("near_copies").label_of(count))
    if found.get("overlap"):
        notable.append(f"holds {share(found['overlap'])} of a probe")
    elif "overlap" in found:
        others.append("no overlap")
    if (language := found.get("detected_language")) and found.get("wrong_language"):
        notable.append(f"reads as {language}, labelled {labels['language']}")
    elif language:
        others.append("language unclear" if language == "und" else f"reads as {language}")
    if (licence := found.get("stated_license")) and found.get("wrong_license"):
        notable.append(f"states {licence}, labelled {labels['license_spdx']}")
    elif licence:
        others.append("states no licence" if licence == "none" else f"states {licence}")
    yield from ((text, _WARNING) for text in notable)
    yield from ((text, _MUTED) for text in others)
