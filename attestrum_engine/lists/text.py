"""A list's text, which is decoded a piece at a time."""

import io
import re
from collections.abc import Iterator

import polars as pl

from attestrum_engine.base import limits
from attestrum_engine.base.errors import InputError
from attestrum_engine.base.files import PathLike, read_small
from attestrum_engine.base.text import marked_encoding

PIECE = 1 << 20

_NOT_TEXT = (b"PK\x03\x04", b"%PDF-", b"{\\rtf", b"\xd0\xcf\x11\xe0", b"PAR1", b"\x1f\x8b")
_SEPARATOR_LINE = re.compile(r'(?i)\s*"?sep=([^"\n])"?\n')


class Text:
    """Bytes that are no text make their own entry unreadable, and in a title they do no harm."""

    def __init__(self, path: PathLike) -> None:
        self._path, self._data = path, read_small(path, limits.LIST_BYTES)
        if self._data.startswith(_NOT_TEXT):
            raise self._refusal()
        self.lines = self._data.count(b"\n")
        """Roughly."""
        hint = _SEPARATOR_LINE.match(self._opened().read(100))
        self.separator = hint[1] if hint else None
        """As a first line names it, which Excel reads and hides."""
        self._start = hint.end() if hint else 0
        self.top = next(self.pieces(), "")

    def pieces(self) -> Iterator[str]:
        """Each ends with a line, and line ends are LF. The first is not blank."""
        stream, has_begun, lines = self._opened(), False, 0
        stream.read(self._start)
        while piece := stream.read(PIECE) + stream.readline(limits.LIST_LINE_CHARACTERS + 1):
            if "\0" in piece:
                raise self._refusal()
            self._require_within_limits(piece, lines)
            lines += piece.count("\n")
            has_begun = has_begun or not piece.isspace()
            if has_begun:
                yield piece

    def _require_within_limits(self, piece: str, lines_before: int) -> None:
        if lines_before + piece.count("\n") > limits.LIST_LINES:
            raise InputError(
                f"{self._path}: is longer than the limit of {limits.LIST_LINES:,} lines. Split it."
            )
        lengths = pl.Series([piece]).str.split("\n")[0].str.len_chars()
        if len(long := (lengths > limits.LIST_LINE_CHARACTERS).arg_true()):
            raise InputError(
                f"{self._path}: line {lines_before + long[0] + 1:,} is longer than the limit of "
                f"{limits.LIST_LINE_CHARACTERS:,} characters. Give each entry a line of its own."
            )

    def _opened(self) -> io.TextIOWrapper:
        encoding = marked_encoding(self._data) or "utf-8-sig"
        return io.TextIOWrapper(io.BytesIO(self._data), encoding, "replace")

    def _refusal(self) -> InputError:
        return InputError(
            f"{self._path}: is not a list in plain text. Save it as CSV UTF-8, or as text."
        )
