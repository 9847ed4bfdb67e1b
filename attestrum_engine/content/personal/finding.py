"""Where a text has personal data and secrets."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from attestrum_engine.content.personal import accounts, emails, ip_addresses, phones, secrets
from attestrum_engine.content.personal.context import Hint, Spans
from attestrum_engine.content.personal.kinds import ValueKind

KINDS = tuple(ValueKind)

Rows = NDArray[np.int64]
"""A row for each value: its start, its end, and its kind's place in `KINDS`."""


class FoundValue(NamedTuple):
    """One piece of personal data or one secret, with its place in characters."""

    start: int
    end: int
    kind: ValueKind


class Rule(NamedTuple):
    kind: ValueKind
    find: Callable[[str], Spans]
    reach: int = 512
    """No value is longer, with all that is looked at beside it."""

    def rows(self, text: str) -> Rows:
        spans = np.fromiter(chain.from_iterable(self.find(text)), np.int64)
        rows = np.full((len(spans) // 2, 3), KINDS.index(self.kind))
        rows[:, :2] = spans.reshape(-1, 2)
        return rows


SECRET_RULES = (
    Rule(ValueKind.SECRET, secrets.private_keys, secrets.LONGEST_KEY + 512),
    Rule(ValueKind.SECRET, secrets.tokens, secrets.LONGEST_TOKEN + 512),
)
LINE_RULES: dict[Rule, Hint] = {
    Rule(ValueKind.EMAIL, emails.emails): emails.HINT,
    Rule(ValueKind.BANK_ACCOUNT, accounts.bank_accounts): accounts.IBAN_HINT,
    Rule(ValueKind.CARD_NUMBER, accounts.card_numbers): accounts.CARD_HINT,
    Rule(ValueKind.IP_ADDRESS, ip_addresses.ipv6_addresses): ip_addresses.V6_HINT,
    Rule(ValueKind.IP_ADDRESS, ip_addresses.ipv4_addresses): ip_addresses.V4_HINT,
    Rule(ValueKind.PHONE_NUMBER, phones.international_numbers): phones.INTERNATIONAL_HINT,
    Rule(ValueKind.PHONE_NUMBER, phones.national_numbers): phones.NATIONAL_HINT,
}
"""These look at no more than a value's own line."""

REACH = max(rule.reach for rule in SECRET_RULES)


def found_values(text: str, start: int = 0, end: int | None = None) -> list[FoundValue]:
    """The values that lie in `text[start:end]`, wholly or in part. In order, and none overlap."""
    end = len(text) if end is None else end
    found = []
    for rule in (*SECRET_RULES, *LINE_RULES):
        offset = max(0, start - rule.reach)
        found.append(rule.rows(text[offset : end + rule.reach]))
        found[-1][:, :2] += offset
    return [
        FoundValue(first, last, KINDS[kind])
        for first, last, kind in merged(found).tolist()
        if last > start and first < end
    ]


def merged(found: Sequence[Rows]) -> Rows:
    """The values in order. Of those that overlap, the first or longest takes in the rest."""
    rows = np.concatenate(found)
    if not len(rows):
        return rows
    rows = rows[np.lexsort((-rows[:, 1], rows[:, 0]))]
    reached = np.maximum.accumulate(rows[:, 1])
    is_new = rows[1:, 0] >= reached[:-1]
    firsts: Rows = rows[np.append(True, is_new)]
    firsts[:, 1] = reached[np.append(is_new, True)]
    return firsts
