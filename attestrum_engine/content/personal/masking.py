"""Text as it may be shown: each found value gives way to the name of its kind."""

from bisect import bisect_left, bisect_right
from typing import NamedTuple
from urllib.parse import unquote

from attestrum_engine.content.personal.finding import FoundValue, found_values
from attestrum_engine.content.personal.kinds import ValueKind

MASKS = {
    ValueKind.EMAIL: "[e-mail address]",
    ValueKind.PHONE_NUMBER: "[phone number]",
    ValueKind.IP_ADDRESS: "[IP address]",
    ValueKind.CARD_NUMBER: "[card number]",
    ValueKind.BANK_ACCOUNT: "[bank account]",
    ValueKind.SECRET: "[secret]",
}


class Masked(NamedTuple):
    text: str
    values: list[FoundValue]
    """Where each value is in the original."""
    masks: list[FoundValue]
    """Where each one's mask is in `text`."""
    start: int
    """Where `text` starts in the original."""

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Where a span of the original is in `text`. It takes in each mask that it touches."""
        first = bisect_right(self.values, start, key=lambda value: value.end)
        last = bisect_left(self.values, end, key=lambda value: value.start)
        new_start, new_end = self._moved(start, first), self._moved(end, last)
        if first < last:
            new_start = min(new_start, self.masks[first].start)
            new_end = max(new_end, self.masks[last - 1].end)
        return min(max(new_start, 0), len(self.text)), min(max(new_end, 0), len(self.text))

    def _moved(self, position: int, values_before: int) -> int:
        if not values_before:
            return position - self.start
        return position - self.values[values_before - 1].end + self.masks[values_before - 1].end


def masked(text: str, start: int = 0, end: int | None = None) -> Masked:
    """`text[start:end]` with masks. Give the whole text, so that a value at an edge is found."""
    start = max(0, start)
    return with_masks(text, found_values(text, start, end), start, end)


def masked_url(url: str) -> str:
    """A URL with masks. It is decoded only if that brings more to light, such as `%40` for `@`."""
    written = masked(url)
    decoded = masked(unquote(written.text))
    return decoded.text if decoded.values else written.text


def with_masks(text: str, values: list[FoundValue], start: int, end: int | None) -> Masked:
    parts, masks, position, length = [], [], start, 0
    for value in values:
        plain, mask = text[position : value.start], MASKS[value.kind]
        parts += [plain, mask]
        length += len(plain) + len(mask)
        masks.append(FoundValue(length - len(mask), length, value.kind))
        position = value.end
    return Masked("".join([*parts, text[position:end]]), values, masks, start)
