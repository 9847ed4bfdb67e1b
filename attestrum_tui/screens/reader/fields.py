"""Every column of one row, with its changes and its copies."""

from collections.abc import Iterator
from typing import NamedTuple

from rich.cells import chop_cells

from attestrum_engine.base import CHANGES, COMPARED_LABELS, visible, without_credentials
from attestrum_engine.filters import label_text
from attestrum_engine.query import Document
from attestrum_tui.display import fitted, value_text
from attestrum_tui.widgets.row_list import Piece, RowList

NAME_WIDTH = 21
LINES_OF_A_VALUE = 8
_FIRST = (
    "source_url", "included", "exclusion_reason", "license_spdx", "language", "source_type",
    "source_dataset_id", "size_bytes", "document_id",
)  # fmt: skip


class Field(NamedTuple):
    name: str
    value: str
    tone: str = ""


class Fields(RowList):
    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self.fields: list[Field] = []
        self._lines: list[tuple[Field, str, str]] = []

    def show(self, document: Document | None) -> None:
        fields = _fields(document) if document else ()
        self.fields = [field._replace(value=without_credentials(field.value)) for field in fields]
        self.on_resize()

    def on_resize(self) -> None:
        width = max(8, self.outer_size.width - NAME_WIDTH - 4)
        self._lines = []
        for field in self.fields:
            most = LINES_OF_A_VALUE * width
            text = visible(field.value[:most])
            if len(field.value) > most:
                text += "…"
            parts = chop_cells(text or "—", width)
            self._lines += [
                (field, "" if number else field.name, part) for number, part in enumerate(parts)
            ]
        self.set_count(len(self._lines), cursor=self.cursor)

    def row(self, index: int, width: int) -> list[Piece]:
        field, name, text = self._lines[index]
        return [(fitted(name, NAME_WIDTH), "muted"), (text, field.tone if field.value else "muted")]

    def value(self, index: int) -> str:
        return self._lines[index][0].value


def _fields(document: Document) -> Iterator[Field]:
    row, derived = document.fields, document.derived
    if changes := [kind for kind in CHANGES if derived.get(kind)]:
        yield Field("change", ", ".join(changes), "note")
    for label in COMPARED_LABELS:
        if derived.get(f"old_{label}") is not None:
            old, new = (
                ", ".join(label_text(label, one) for one in derived[f"{side}_{label}"])
                for side in ("old", "new")
            )
            yield Field(f"  {label}", f"{old} → {new}", "note")
    if derived.get("shifted"):
        counts = f"{derived['copies']:,} here, {derived['other_copies']:,} in the other version"
        yield Field("  copies", counts, "note")
    for name in dict.fromkeys([*_FIRST, *row]):
        if name != "signals":
            is_exclusion = name in ("included", "exclusion_reason") and not row["included"]
            yield Field(name, value_text(row[name]), "bad" if is_exclusion else "")
    yield Field("signals", "Default values are not consent.", "muted")
    yield from (Field(name, value_text(value)) for name, value in row["signals"].items())
    if derived.get("copies", 0) > 1:
        yield Field("copies", f"{derived['copies']:,}", "strong")
        for number, (url, *labels, included) in enumerate(document.copies.iter_rows(), 1):
            words = [word for word in (url, *labels) if word]
            if not included:
                words.append("excluded")
            yield Field(f"  copy {number}", " · ".join(words))
