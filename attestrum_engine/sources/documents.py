"""What every format gives the seal: blocks of documents, with the fields that may label them."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeVar

import pyarrow as pa

from attestrum_engine.base.errors import InputError
from attestrum_engine.labels.media import mime_type
from attestrum_engine.sources.document_bytes import Content, DocumentBytes
from attestrum_engine.sources.records import DictRecords, Records

T = TypeVar("T")

BLOCK_BYTES = 1 << 23
BLOCK_RECORDS = 1 << 14


@dataclass(frozen=True)
class DocumentBatch:
    contents: DocumentBytes
    records: Records
    mime_types: pa.Array
    places: Callable[[], pa.Array]
    """Where each document is in the corpus: its URL, if it has no other."""
    fault: Callable[[int, str], InputError]
    """The error that names the document at a position."""
    chosen: tuple[str, ...] = ()
    """The fields that were taken as content."""
    record_numbers: pa.Array | None = None
    """Which record each document is from, when a record gives several."""
    modalities: pa.Array | None = None
    """The names of those that the file's schema declares."""
    layout_fields: Sequence[dict[str, Any]] | None = None
    """For each document, those from its sidecar, its folders or a metadata file."""

    def __len__(self) -> int:
        return len(self.contents)

    def field(self, path: str) -> pa.Array | None:
        # Content stays out of the manifest, even from a field such as `source`.
        values = None if path in self.chosen else self.records.text(path)
        return (
            values
            if values is None or self.record_numbers is None
            else values.take(self.record_numbers)
        )


class Block(NamedTuple):
    """Work that one task does and the others pass over, so that many can share one file."""

    load: Callable[[], Iterable[DocumentBatch]]
    """To be called at most once, and before the next block is asked for."""
    bytes_read: int
    """How far into the file this block ends, for the progress bar."""


class Item(NamedTuple):
    """A document that is a file, an archive's member or a crawl's record."""

    content: Content
    place: str
    fields: dict[str, object]


def from_items(items: Sequence[Item]) -> list[DocumentBatch]:
    places = [item.place for item in items]
    return [
        DocumentBatch(
            DocumentBytes.of([item.content for item in items]),
            DictRecords([item.fields for item in items]),
            pa.array(map(mime_type, places), pa.string()),
            lambda: pa.array(places, pa.string()),
            lambda position, problem: InputError(f"{places[position]}: ", problem),
        )
    ]


def item_blocks(items: Iterable[Item], bytes_read: Callable[[], int]) -> Iterator[Block]:
    for group in grouped(items, lambda item: len(item.content)):
        yield Block(partial(from_items, group), bytes_read())


def grouped(things: Iterable[T], size_of: Callable[[T], int]) -> Iterator[list[T]]:
    """Lists of about one block each."""
    group, size = [], 0
    for thing in things:
        group.append(thing)
        size += size_of(thing)
        if size >= BLOCK_BYTES or len(group) >= BLOCK_RECORDS:
            yield group
            group, size = [], 0
    if group:
        yield group


def recorded_name(name: str) -> str:
    """A path as a manifest holds it: in NFC, with any bytes that are not UTF-8 as \\xNN."""
    if name.isascii():
        return name
    return unicodedata.normalize(
        "NFC", name.encode(errors="surrogateescape").decode(errors="backslashreplace")
    )
