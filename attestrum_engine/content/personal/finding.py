"""Where a text has personal data and secrets."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from attestrum_engine.content.personal import accounts, emails, ip_addresses, phones, secrets
from attestrum_engine.content.personal.context import Spans
from attestrum_engine.content.personal.kinds import ValueKind


class FoundValue(NamedTuple):
    """Its place is in characters."""

    start: int
    end: int
    kind: ValueKind


class Rule(NamedTuple):
    kind: ValueKind
    find: Callable[[str], Spans]
    reach: int = 1024
    """No value is longer, with all that is looked at beside it."""


RULES = (
    Rule(ValueKind.SECRET, secrets.private_keys, secrets.LONGEST_KEY + 1024),
    Rule(ValueKind.SECRET, secrets.tokens, secrets.LONGEST_TOKEN + 1024),
    Rule(ValueKind.EMAIL, emails.emails),
    Rule(ValueKind.BANK_ACCOUNT, accounts.bank_accounts),
    Rule(ValueKind.CARD_NUMBER, accounts.card_numbers),
    Rule(ValueKind.IP_ADDRESS, ip_addresses.ipv6_addresses),
    Rule(ValueKind.IP_ADDRESS, ip_addresses.ipv4_addresses),
    Rule(ValueKind.PHONE_NUMBER, phones.international_numbers),
    Rule(ValueKind.PHONE_NUMBER, phones.national_numbers),
)


def found_values(text: str, start: int = 0, end: int | None = None) -> list[FoundValue]:
    """The values that lie in `text[start:end]`, wholly or in part. In order, and none overlap."""
    end = len(text) if end is None else end
    found = []
    for rule in RULES:
        offset = max(0, start - rule.reach)
        spans = rule.find(text[offset : end + rule.reach])
        found += [FoundValue(offset + first, offset + last, rule.kind) for first, last in spans]
    return [value for value in _merged(found) if value.end > start and value.start < end]


def _merged(values: Iterable[FoundValue]) -> list[FoundValue]:
    """Values that overlap are one, of the kind that starts first, or else is longest."""
    merged: list[FoundValue] = []
    for value in sorted(values, key=lambda value: (value.start, -value.end)):
        if not merged or value.start >= merged[-1].end:
            merged.append(value)
        elif value.end > merged[-1].end:
            merged[-1] = merged[-1]._replace(end=value.end)
    return merged
