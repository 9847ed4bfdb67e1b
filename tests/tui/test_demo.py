"""The demo has what its screens are meant to show, and the same roots on every Python."""

from collections import Counter
from pathlib import Path

import attestrum_engine as engine

PLANTED = {
    "old_opt_out AND NOT opt_out AND included": {"quotes": 17},
    "opt_out AND included": {"gazette": 13},
    "old_license_spdx <> new_license_spdx": {"atlas": 24},
    "wrong_license": {"code": 4, "essays": 5},
    "wrong_language": {"dorfblatt": 12},
    "overlap >= 0.5": {"homework": 14, "quizbank": 6},
    "secrets > 0": {"code": 3},
    "emails + phone_numbers + card_numbers + bank_accounts + ip_addresses > 0": {"parish": 7},
    "near_copies > 0": {"handbook": 110, "stories": 41},
    "included AND excluded_copies > 0": {"mirror": 8},
    "near_excluded AND excluded_copies = 0": {"mirror": 6},
    "moved AND included": {"fieldnotes": 15, "mirror": 8},
}


def test_the_roots_are_pinned(story):
    roots = [Path(f"v{number}/merkle.root").read_text()[:8] for number in range(1, 6)]
    assert roots == ["6849de29", "8f794788", "42b95d17", "4d7cb4c1", "9143ad36"]


def test_what_is_planted_is_found_and_nothing_else(story):
    audit = engine.audit("v4", "v5", against=["arithmetic-test.jsonl"])
    for where, expected in PLANTED.items():
        domains = audit.rows(audit.scope(where))["registered_domain"]
        assert Counter(domains.str.strip_suffix(".example")) == expected, where
    edited = audit.scope("registered_domain = 'almanac.example'", "removed")
    assert Counter(audit.rows(edited, columns=["edit"])["edit"]) == {
        "formatting": 18,
        "punctuation": 7,
        "shortened": 9,
        "extended": 11,
        "revised": 20,
        "replaced": 4,
        "none": 10,
    }
    assert audit.content.found(0, "edit").details["pairs"]["by_similarity"] == 6
