"""The naive twin of `overlap`: every probe against every document."""

import csv
import json
from pathlib import Path

from tests.support.texts import id_of, words


def shares(probes, text):
    """Of each probe, given as its fields' words."""
    every = words(text)
    runs = {tuple(every[at : at + length]) for length in range(5, 14) for at in range(len(every))}
    found = []
    for fields in probes:
        covered = total = 0
        for field in fields:
            if len(field) >= 5:
                length = min(13, len(field))
                starts = range(len(field) - length + 1)
                held = [at for at in starts if tuple(field[at : at + length]) in runs]
                covered += len({at + step for at in held for step in range(length)})
                total += len(field)
        found.append(covered / total if total else None)
    return found


def naive_overlap(probes, texts):
    """Each probe's share, document, verdict and documents, and each document's largest share."""
    probes = [list(map(words, fields)) for fields in probes]
    by_document = {id_of(text): shares(probes, text) for text in texts}
    rows = []
    for number in range(len(probes)):
        own = {document: found[number] for document, found in sorted(by_document.items())}
        holders = [document for document, share in own.items() if share]
        if None in own.values():
            rows.append((0, "", "too short", 0))
        elif not holders:
            rows.append((0, "", "absent", 0))
        else:
            best = max(holders, key=own.get)
            rows.append((own[best], best, "found" if own[best] >= 0.5 else "partial", len(holders)))
    largest = {one: max(share or 0 for share in found) for one, found in by_document.items()}
    return rows, largest


def csv_rows(folder="out"):
    with Path(folder, "overlap.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def answers(folder="out"):
    return [
        (float(row["share"]), row["document_id"], row["verdict"], int(row["documents"]))
        for row in csv_rows(folder)
    ]


def write_probes(name, probes):
    """Each probe is a record, or a list of its fields."""
    records = [one if isinstance(one, dict) else {"fields": one} for one in probes]
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("".join(json.dumps(one) + "\n" for one in records))
    return name
