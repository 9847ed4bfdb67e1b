"""The text around a hit, on one line."""

from attestrum_engine.content.personal.masking import masked

AROUND, LONGEST_HIT = 60, 200
"""In characters."""
_CONTEXT_BYTES = 4 * 80_000  # Enough to know a private key that the snippet lies within.


def snippet(text: bytes | memoryview, start: int, end: int, *, unmasked: bool) -> str:
    """The hit's `start` and `end` are in bytes."""
    first = max(0, start - _CONTEXT_BYTES)
    before = str(text[first:start], errors="ignore")
    hit = str(text[start : min(end, start + 4 * LONGEST_HIT)], errors="ignore")[:LONGEST_HIT]
    around = before + str(text[start : start + _CONTEXT_BYTES], errors="ignore")
    start, end = max(0, len(before) - AROUND), len(before) + len(hit) + AROUND
    shown = around[start:end] if unmasked else masked(around, start, end).text
    opening = "…" if around[:start].strip() else ""
    closing = "…" if around[end:].strip() else ""
    return opening + " ".join(shown.split()) + closing
