"""Labels and content are someone else's text. These keep it text wherever it is shown."""

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence

# Controls, separators, surrogates, and the format characters that hide or reorder text. The list is
# fixed, since a report's bytes must not depend on the version of Unicode.
_HIDDEN_IN_REPORTS = re.compile(
    "[\x00-\x1f\x7f-\x9f\xad\u061c\u180e\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f"
    "\ud800-\udfff\ufeff\ufff9-\ufffb\U000e0000-\U000e007f]"
)
_MARKUP = re.compile(r"[\\|\[\]*`~$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.IGNORECASE)
_MAY_NEED_ESCAPE = re.compile(r"[^A-Za-z0-9 ,.()+/-]|(?<=[wW])\.")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_ENCODINGS = {  # UTF-32's mark starts as UTF-16's does.
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}

FORMULA_START = r"^(\s*[=+\-@＝＋－＠]|[\t\r\n])"
"""A CSV cell that matches this gets an apostrophe in front, or a spreadsheet would run it."""


def marked_encoding(start: bytes) -> str | None:
    """The encoding that a byte-order mark names, unless that is UTF-8."""
    return next((name for mark, name in _ENCODINGS.items() if start.startswith(mark)), None)


def visible(text: str) -> str:
    """`text` on one line, with each hidden character written as its escape."""
    if text.isascii() and text.isprintable():
        return text
    from attestrum_engine.base import unseen  # Most commands never need its tables.

    if unseen.is_plain(text):
        return text
    return unseen.UNSEEN.sub(lambda match: escape(match[0]), text)


def escape(character: str) -> str:
    """A character's escape in Python. A surrogate that holds an invalid byte gives that byte's."""
    if "\udc80" <= character <= "\udcff":
        return f"\\x{ord(character) - 0xDC00:02x}"
    return character.encode("unicode_escape").decode()


def for_terminal(pieces: Iterable[bytes]) -> Iterator[str]:
    """Content with its lines and tabs as they are, and all else as `visible` gives it."""
    held = ""
    for text in codecs.iterdecode(pieces, "utf-8", "surrogateescape"):
        # A joiner is judged by its neighbours, so the last word waits for the rest of it.
        text = held + text
        cut = max(text.rfind("\n"), text.rfind(" ")) + 1 or len(text)
        held = text[cut:]
        yield _visible_lines(text[:cut])
    yield _visible_lines(held)


def _visible_lines(text: str) -> str:
    return "\n".join("\t".join(map(visible, line.split("\t"))) for line in text.split("\n"))


def spelt_out(text: str) -> str:
    """As `visible`, for a report."""
    return _HIDDEN_IN_REPORTS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def markdown(text: str) -> str:
    """`text` such that it can't end a table cell, or become emphasis, a link, an image or HTML."""
    if not _MAY_NEED_ESCAPE.search(text):
        return text
    escaped = _MARKUP.sub(r"\\\g<0>", spelt_out(text)).translate(_ENTITIES)
    # GitHub links mail addresses after it has undone escapes, so only a code span stops that.
    return re.sub("@+", r"`\g<0>`", escaped)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def joined_with_and(names: Sequence[str]) -> str:
    """Such as "a, b and c"."""
    *first, last = names
    return f"{', '.join(first)} and {last}" if first else last


def byte_size(size: int) -> str:
    """A size for people, in powers of 1,000."""
    if size < 1000:
        return f"{size} B"
    amount = size / 1000
    for prefix in "kMGTP":
        if amount < 999.95:
            return f"{amount:.1f} {prefix}B"
        amount /= 1000
    return f"{amount:.1f} EB"
