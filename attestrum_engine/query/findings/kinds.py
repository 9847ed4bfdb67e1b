"""The kinds of finding. Each is a filter, so that `list --where` gives the documents behind it."""

from typing import NamedTuple

from attestrum_engine.filters.columns.content import PERSONAL_DATA


class Kind(NamedTuple):
    name: str
    title: str
    """It completes "Documents that …"."""
    where: str
    out_of: str = "documents read"
    """Those for which the filter is not null."""
    occurrences: str | None = None
    """The column that says how many a document has."""


_HELD = {
    "emails": "an e-mail address",
    "phone_numbers": "a phone number",
    "ip_addresses": "an IP address",
    "card_numbers": "a card number",
    "bank_accounts": "a bank account",
    "secrets": "a secret",
}

NEAR_COPIES = Kind("near_copies", "have a near copy", "near_copies > 0")
REDUNDANT = Kind("redundant", "would go if each cluster kept one", "cluster <> document_id")
OF_OVERLAP = [
    Kind("overlap", "hold half or more of a probe", "overlap >= 0.5"),
    Kind("some_overlap", "hold any part of a probe", "overlap > 0"),
]
USUAL = [
    *(
        Kind(one.name, f"hold {_HELD[one.name]}", f"{one.name} > 0", occurrences=one.name)
        for one in PERSONAL_DATA
    ),
    NEAR_COPIES,
    REDUNDANT,
    Kind(
        "wrong_language",
        "contradict their language label",
        "wrong_language",
        "documents read with a language both labelled and detected",
    ),
    Kind(
        "wrong_license",
        "contradict their licence label",
        "wrong_license",
        "documents read with a licence both labelled and stated",
    ),
]
