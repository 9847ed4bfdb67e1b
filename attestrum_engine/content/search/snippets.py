"""The text around each hit, on one line."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

import pyarrow as pa

from attestrum_engine.content.search.answers import Hit
from attestrum_engine.content.texts import Texts

AROUND, LONGEST_HIT = 60, 200
"""In characters."""
_WIDEST = 4  # Bytes of a character.

_MaskedValue = tuple[int, int, bytes]
"""Where a value starts and ends, and what is shown in its place."""


def snippets(hits: Sequence[Hit], *, unmasked: bool) -> list[str]:
    windows = list(map(_window, hits))
    masks = _masks(windows) if windows and not unmasked else [[] for _ in windows]
    return list(map(_shown, windows, masks))


def _window(hit: Hit) -> Hit:
    """The part of the text that is shown."""
    text, start, end = hit
    before = str(text[max(0, start - _WIDEST * AROUND) : start], errors="ignore")[-AROUND:]
    found = str(text[start : min(end, start + _WIDEST * LONGEST_HIT)], errors="ignore")
    end = start + len(found[:LONGEST_HIT].encode())
    after = str(text[end : end + _WIDEST * AROUND], errors="ignore")[:AROUND]
    return Hit(text, start - len(before.encode()), end + len(after.encode()))


def _masks(windows: Sequence[Hit]) -> list[list[_MaskedValue]]:
    """The values to mask in each window.

    Far more than the window is looked at, since it may lie in the middle of a private key.
    """
    # These are slow to load, and many searches find nothing.
    from attestrum_engine.content.personal.counting import values_in
    from attestrum_engine.content.personal.finding import KINDS, REACH
    from attestrum_engine.content.personal.masking import MASKS

    reach = _WIDEST * REACH
    firsts = [_character_at(text, start - reach) for text, start, _ in windows]
    parts = [
        bytes(text[first : _character_at(text, end + reach)])
        for (text, _, end), first in zip(windows, firsts, strict=True)
    ]
    texts = Texts(pa.array(parts, pa.binary()).view(pa.string()))
    starts, ends, kinds = values_in(texts).T.tolist()
    masks = []
    for (_, start, end), first, offset in zip(
        windows, firsts, texts.offsets.tolist(), strict=False
    ):
        shift = offset - first
        within = range(bisect_right(ends, start + shift), bisect_left(starts, end + shift))
        masks.append(
            [(starts[n] - shift, ends[n] - shift, MASKS[KINDS[kinds[n]]].encode()) for n in within]
        )
    return masks


def _character_at(text: bytes | memoryview, at: int) -> int:
    """Where the character starts that has this byte."""
    at = max(0, at)
    while at < len(text) and text[at] & 0xC0 == 0x80:
        at -= 1
    return at


def _shown(window: Hit, masks: Sequence[_MaskedValue]) -> str:
    text, start, end = window
    parts, at = [], start
    for value_start, value_end, mask in masks:
        parts += [text[at : max(at, value_start)], mask]
        at = value_end
    line = " ".join(b"".join([*parts, text[at:end]]).decode().split())
    is_last = len(text) <= max(at, end) + 2 and not bytes(text[max(at, end) :]).strip()
    return f"{'…' if start else ''}{line}{'' if is_last else '…'}"
