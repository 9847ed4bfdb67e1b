"""A document of any length, as pages that can be read in any order."""

import codecs
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from attestrum_engine.base import limits
from attestrum_engine.base.progress import Progress, Status, unwatched
from attestrum_engine.content.personal.finding import REACH
from attestrum_engine.query.reading.passage import Finder, Passage, clipped
from attestrum_engine.query.reading.shaping import Shaped, shaped
from attestrum_engine.query.reading.shown import ShownText, as_hex, as_text
from attestrum_engine.store.random_access import CheckedContent
from attestrum_engine.store.reading import Store

PAGE = 1 << 15
"""In bytes, or in characters of a text that is laid out."""
SNIFFED_BYTES = 200_000
_INVALID_BYTE = re.compile("[\udc80-\udcff]")
_JSON_START = re.compile(r'\ufeff?\s*(\{\s*"|\[\s*[\[{"\d-])')


class Pages:
    """One document's pages, made by `opened`. Any thread may read them."""

    def __init__(
        self, content: CheckedContent, layout: Shaped | None, *, is_text: bool, is_json: bool
    ) -> None:
        self.content, self._layout = content, layout
        self.is_text, self.is_json = is_text, is_json
        raw_shape = "text" if is_text else "bytes"
        self.shape = layout.shape if layout else raw_shape
        self.is_shaped = layout is not None
        self.is_too_long_to_shape = is_json and len(content) > limits.SHAPED_BYTES
        self.length = len(layout.text) if layout else len(content)

    def __len__(self) -> int:
        """The last page takes what is left over, so none is empty unless the document is."""
        return max(1, self.length // PAGE)

    def raw(self) -> "Pages":
        return Pages(self.content, None, is_text=self.is_text, is_json=self.is_json)

    def page(
        self, number: int, finder: Finder | None = None, *, unmasked: bool = False
    ) -> ShownText:
        passage = self.passage(self.start_of(number), self.start_of(number + 1), reach_for(finder))
        shown = self.shown(passage, self.start_of(number), finder, unmasked=unmasked)
        return replace(shown, is_first=number == 0, is_last=number == len(self) - 1)

    def shown(
        self, passage: Passage, offset: int, finder: Finder | None, *, unmasked: bool
    ) -> ShownText:
        if self.is_text:
            return replace(as_text(passage, finder, unmasked=unmasked), shape=self.shape)
        return as_hex(passage, offset, finder, unmasked=unmasked)

    def value_count(self, progress: Progress) -> int:
        return sum(
            value.start >= passage.start
            for passage in self.passages(REACH, "Masking", progress)
            for value in passage.values()
        )

    def start_of(self, number: int) -> int:
        """Where a page starts: at a line if one is near, or else at a word or a character."""
        if not 0 < number < len(self):
            return self.length if number > 0 else 0
        at = number * PAGE
        if not self.is_text:
            return at
        if self._layout:
            ahead = self._layout.text[at : at + PAGE // 2]
            return at + (ahead.find("\n") + 1 or ahead.find(" ") + 1)
        data = self.content.read(at, at + PAGE // 2)
        continued = next((skip for skip in range(3) if data[skip] & 0xC0 != 0x80), 3)
        return at + (data.find(b"\n") + 1 or data.find(b" ") + 1 or continued)

    def units(self, start: int, end: int) -> str | bytes:
        """The characters of a text that is laid out, or else the bytes."""
        return self._layout.text[start:end] if self._layout else self.content.read(start, end)

    def passage(self, start: int, end: int, around: int = REACH) -> Passage:
        first, last = max(0, start - around), end + around
        if layout := self._layout:
            headings = clipped(layout.headings, first, last)
            labels = clipped(layout.labels, first, last)
            return Passage(layout.text[first:last], start - first, end - first, headings, labels)
        encoding = "utf-8" if self.is_text else "latin-1"
        before, own, after = (
            self.content.read(*span).decode(encoding, "surrogateescape")
            for span in ((first, start), (start, end), (end, last))
        )
        return Passage(
            before + own + after, len(before), len(before) + len(own), is_escaped=self.is_json
        )

    def passages(self, around: int, doing: str, progress: Progress) -> Iterator[Passage]:
        end = 0
        for number in range(len(self)):
            progress(Status(doing, end, max(1, self.length), "bytes"))
            start, end = end, self.start_of(number + 1)
            yield self.passage(start, end, around)


def reach_for(finder: Finder | None) -> int:
    """How much around a passage decides its values and its hits."""
    return max(REACH, 4 * finder.reach if finder else 0)


def opened(
    stores: Sequence[Store], document_id: str, size: int, progress: Progress = unwatched
) -> Pages:
    """A document's pages. All of it is checked against its id first."""
    content = CheckedContent(stores, document_id, size, progress)
    head = codecs.getincrementaldecoder("utf-8")("surrogateescape").decode(
        content.read(0, SNIFFED_BYTES), final=len(content) <= SNIFFED_BYTES
    )
    invalid = len(_INVALID_BYTE.findall(head))
    is_text = not invalid or ("\0" not in head and invalid <= len(head) / 4)
    is_json = is_text and bool(_JSON_START.match(head))
    layout = None
    if is_json and len(content) <= limits.SHAPED_BYTES:
        layout = shaped(content.read(0, len(content)).decode(errors="surrogateescape"))
    return Pages(content, layout, is_text=is_text, is_json=is_json)
