"""A naive twin of what the labels alone put on the list "Needs attention"."""

from collections import Counter, defaultdict

RANKS = {"CC0-1.0": 0, "MIT": 1, "CC-BY-4.0": 1, "GPL-3.0-only": 2, "CC-BY-NC-ND-4.0": 3}
"""From the most permissive."""


def by_id(rows):
    documents = defaultdict(list)
    for row in rows:
        documents[row["document_id"]].append(row)
    return documents


def refuses(row):
    return row["signals"]["robots_disallow"]


def is_more_permissive(old, new):
    """For the copies of one document. None where it can't be told."""
    before, after = ({row["license_spdx"] for row in rows} for rows in (old, new))
    if not old or before == after:
        return False
    answers = [
        RANKS[gained] < RANKS[lost] if lost in RANKS and gained in RANKS else None
        for lost in before - after or before
        for gained in after - before or after
    ]
    return any(answers) or (None if None in answers else False)


def rows_by_kind(old, new):
    """The rows of `new` behind each kind of item. `old` may be empty."""
    olds, news, found = by_id(old), by_id(new), defaultdict(list)
    for row in new:
        before, now = olds[row["document_id"]], news[row["document_id"]]
        has_lost = any(map(refuses, before)) and not any(map(refuses, now))
        kinds = {"lost_opt_out_excluded": has_lost and not any(one["included"] for one in now)}
        if row["included"]:
            kinds = {
                "lost_opt_out": has_lost,
                "opted_out": refuses(row),
                "also_excluded": not all(one["included"] for one in now),
                "more_permissive": is_more_permissive(before, now),
                "unranked_license": is_more_permissive(before, now) is None,
            }
        for kind, holds in kinds.items():
            if holds:
                found[kind].append(row)
    return found


def origin(rows):
    for column in "registered_domain", "source_dataset_id":
        counts = Counter(label for label, _ in {(row[column], row["document_id"]) for row in rows})
        label = min(counts, key=lambda one: (-counts[one], one is None, one))
        if label:
            return column, label, counts[label]
    return None
