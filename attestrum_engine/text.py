"""Labels and content are someone else's text. These keep it text wherever it is shown."""

import re

# Controls, separators, surrogates, and the format characters that hide or reorder text.
# The two joiners are left alone: Persian and emoji need them.
_HIDDEN = re.compile(
    "[\x00-\x1f\x7f-\x9f\xad\u061c\u180e\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f"
    "\ud800-\udfff\ufeff\ufff9-\ufffb\U000e0000-\U000e007f]"
)
_MARKUP = re.compile(r"[\\|\[\]*`~$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.IGNORECASE)
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})

FORMULA_START = r"^(\s*[=+\-@＝＋－＠]|[\t\r\n])"
"""A CSV cell that matches this gets an apostrophe in front, or a spreadsheet would run it."""


def visible(text: str) -> str:
    """`text` on one line, with each hidden character written as its escape."""
    return _HIDDEN.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def markdown(text: str) -> str:
    """`text` such that it can't end a table cell, or become emphasis, a link, an image or HTML."""
    escaped = _MARKUP.sub(r"\\\g<0>", visible(text)).translate(_ENTITIES)
    # GitHub links mail addresses after it has undone escapes, so only a code span stops that.
    return re.sub("@+", r"`\g<0>`", escaped)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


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
