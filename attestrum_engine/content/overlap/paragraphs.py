"""The paragraphs of a plain text. Blank lines lie between them."""

import io
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any, cast

from attestrum_engine.base import limits
from attestrum_engine.base.errors import InputError
from attestrum_engine.base.names import MODALITIES
from attestrum_engine.base.text import marked_encoding
from attestrum_engine.labels.media import mime_type, modality_code
from attestrum_engine.sources.file import SourceFile

PIECE = 1 << 20

_NOT_PLAIN = (b"%PDF-", b"{\\rtf", b"%!PS")
"""These can be valid UTF-8, and yet their words are not those of the page."""
_BREAK = re.compile("\n[ \t\n\v\f\xa0\u3000\ufeff]*(?=\n)")
_START_BYTES = 1 << 12


class NoText(InputError):
    """A file is of a kind whose text, if it has any, we can't read."""


def paragraphs(file: SourceFile) -> Iterator[str]:
    # Each part starts with the line end before it, so no break is missed between two pieces.
    held = "\n"
    for piece in chain(_pieces(file), ["\n\n"]):
        parts = _BREAK.split(held + piece)
        if max(map(len, parts)) > limits.PROBE_CHARACTERS + 1:
            raise file.fault(
                f"has a paragraph of over {limits.PROBE_CHARACTERS:,} characters, which is "
                "the limit. Put a blank line between paragraphs"
            )
        held = parts.pop()
        yield from (part[1:] for part in parts if part)


def _pieces(file: SourceFile) -> Iterator[str]:
    with file.open() as raw, file.decompressed(raw) as stream:
        start = cast("io.BufferedReader[Any]", stream).peek(_START_BYTES)[:_START_BYTES]
        marked = marked_encoding(start)
        if _is_media(file) or start.startswith(_NOT_PLAIN) or (b"\0" in start and not marked):
            raise NoText(
                f"{file.shown}: is neither plain text nor a file of records, so it gives no "
                "probes. Save its text as UTF-8, and use that."
            )
        text = io.TextIOWrapper(stream, marked or "utf-8-sig")
        try:
            while piece := text.read(PIECE):
                yield piece
        except UnicodeError:  # A wrong guess at its encoding would turn `found` into `absent`.
            raise file.fault("is not UTF-8 text. Save the file as UTF-8") from None
        finally:
            text.detach()


def _is_media(file: SourceFile) -> bool:
    kind = mime_type(file.name)
    return kind is not None and MODALITIES[modality_code(kind)] not in ("text", "other")
