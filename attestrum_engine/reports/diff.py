"""diff's report.json, details.json, report.md and summary lines."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from attestrum_engine.base.names import DIFF_LENSES, MAIN_LABELS
from attestrum_engine.base.text import markdown
from attestrum_engine.composing.composition import Composition
from attestrum_engine.composing.tally import share
from attestrum_engine.diffing.delta import Diff
from attestrum_engine.diffing.movement import Movement, Share
from attestrum_engine.reports.encoding import (
    LENS_TITLES,
    json_bytes,
    page,
    percent,
    table,
    unicode_only,
)

TITLE = "# attestrum diff"
UNSPECIFIED = "(unspecified)"
DETAILS_VERSIONS = ("attestrum-diff-details/1", "attestrum-diff-details/2")

# The format fixes these strings.
REPORT_VERSION = "attestrum-diff-report/0.1"
IDENTITY_MODE = (
    'content-addressed multiset over BLAKE3 document_id; no "modified" category '
    "(a changed document is a removed old hash plus an added new hash)"
)
DEFERRED = (
    'no "modified" category — would require a caller-stable document id '
    "(a protected manifest-schema change)",
    "no near-duplicate-rate delta — per-document fingerprints are not persisted in the manifest",
    "no signed corpus-delta predicate — frozen-on-first-use; "
    "deferred behind the high-stakes-decision protocol",
)


def files(
    result: Diff, label: str | None = None, timestamp: str | None = None, *, version: int = 2
) -> dict[str, bytes]:
    """Version 1, which `verify` still meets, knows neither `opt_out` nor moved documents."""
    if version == 1:
        result = replace(
            result,
            relabelled=result.relabelled_in_main_labels.documents,
            relabelled_examples=result.relabelled_in_main_labels.examples,
            relabelled_by_column={name: result.relabelled_by_column[name] for name in MAIN_LABELS},
        )
    return {
        "report.json": report_json(result, timestamp),
        "details.json": _details(result, label, version),
        "report.md": _markdown(result, label, timestamp, version),
    }


def summary(result: Diff) -> str:
    lines = [f"corpus diff ({REPORT_VERSION})", f"identity mode: {IDENTITY_MODE}"]
    for name, side in ("old", result.old), ("new", result.new):
        size = side.everything.total.bytes
        lines.append(
            f"{name}: {side.root}  ({side.rows} docs, {side.distinct} distinct, {size} bytes)"
        )
    lines.append(
        f"delta: added {result.added} · removed {result.removed} · "
        f"unchanged {result.unchanged} · multiset-shifts {result.shifted}"
    )
    if result.relabelled:
        columns = (
            f"{name} {count}" for name, count in result.relabelled_by_column.items() if count
        )
        lines.append(f"relabelled: {result.relabelled} ({' · '.join(columns)})")
    if result.moved:
        lines.append(f"moved: {result.moved} (another set of URLs or domains)")
    return "\n".join(lines)


def report_json(result: Diff, timestamp: str | None = None) -> bytes:
    return json_bytes(
        {
            "report_version": REPORT_VERSION,
            "identity_mode": IDENTITY_MODE,
            "deferred": DEFERRED,
            "old": _side(result.old),
            "new": _side(result.new),
            "delta": {
                "added": result.added,
                "removed": result.removed,
                "unchanged": result.unchanged,
                "added_examples": result.added_examples,
                "removed_examples": result.removed_examples,
                "multiset_shifts": [shift._asdict() for shift in result.shifted_examples],
                "composition_shift": {lens: _shares(result, lens) for lens in DIFF_LENSES},
            },
            **({} if timestamp is None else {"timestamp": unicode_only(timestamp, "timestamp")}),
        }
    )


def _counts(side: Composition, lens: str) -> dict[str, int]:
    return {
        label: weight.documents
        for label, weight in side.everything.buckets(lens, UNSPECIFIED).items()
    }


def _shares(result: Diff, lens: str) -> dict[str, dict[str, float]]:
    old, new = _counts(result.old, lens), _counts(result.new, lens)

    @cache  # Where labels are many, most have the same counts as others.
    def shares(before: int, after: int) -> dict[str, float]:
        return {"old": share(before, result.old.rows), "new": share(after, result.new.rows)}

    return {label: shares(old.get(label, 0), new.get(label, 0)) for label in old | new}


def _movements(result: Diff, lens: str) -> Iterator[Movement]:
    """Each label of either version, largest in the new one first."""
    old, new = _counts(result.old, lens), _counts(result.new, lens)
    old_rows, new_rows = result.old.rows, result.new.rows
    labels = sorted(old | new)  # Three stable sorts are far quicker than one by three keys.
    labels.sort(key=lambda label: -old.get(label, 0))
    labels.sort(key=lambda label: -new.get(label, 0))
    for label in labels:
        before, after = Share(old.get(label, 0), old_rows), Share(new.get(label, 0), new_rows)
        yield Movement(label, label, before, after)


def _side(side: Composition) -> dict[str, object]:
    return {
        "merkle_root": side.root,
        "documents": side.rows,
        "distinct_documents": side.distinct,
        "exact_duplicate_documents": side.rows - side.distinct,
        "total_bytes": side.everything.total.bytes,
        **{f"by_{lens}": _counts(side, lens) for lens in DIFF_LENSES},
    }


def _details(result: Diff, label: str | None, version: int) -> bytes:
    moved = {"moved": result.moved, "moved_examples": result.moved_examples}
    return json_bytes(
        {
            "version": DETAILS_VERSIONS[version - 1],
            "old_merkle_root": result.old.root,
            "new_merkle_root": result.new.root,
            "multiset_shifts": result.shifted,
            "relabelled": result.relabelled,
            "relabelled_by_column": result.relabelled_by_column,
            "relabelled_examples": result.relabelled_examples,
            **(moved if version > 1 else {}),
            "bytes_added": result.bytes_added,
            "bytes_removed": result.bytes_removed,
            **({} if label is None else {"label": unicode_only(label, "label")}),
        }
    )


def _markdown(result: Diff, label: str | None, timestamp: str | None, version: int) -> bytes:
    sides = {"old": result.old, "new": result.new}
    given = {"label": label, "timestamp": timestamp}
    facts = [f"- {name}: {markdown(text)}" for name, text in given.items() if text is not None]
    facts += [f"- {name} root (BLAKE3 Merkle): `{side.root}`" for name, side in sides.items()]
    versions = [
        (name, side.rows, side.distinct, side.excluded, side.everything.total.bytes)
        for name, side in sides.items()
    ]
    changes = [
        ("added", result.added, result.bytes_added),
        ("removed", result.removed, result.bytes_removed),
        ("unchanged", result.unchanged, ""),
        ("unchanged, and relabelled", result.relabelled, ""),
        ("unchanged, and shifted to another number of copies", result.shifted, ""),
    ]
    if version > 1:
        changes.append(("unchanged, and moved to other URLs or domains", result.moved, ""))
    blocks = [
        f"{TITLE} — corpus changes",
        "\n".join(facts),
        table(("version", "docs", "distinct", "excluded", "bytes"), versions),
        "## Changes",
        "Distinct documents, excluded ones too. An edited document is one removed and one added. "
        "A root covers content and not labels, so relabelling leaves it as it was.",
        table(("change", "docs", "bytes"), changes),
    ]
    if result.relabelled:
        blocks += [
            "## Relabelled, by column",
            table(("column", "docs"), result.relabelled_by_column.items()),
        ]
    for lens in DIFF_LENSES:
        rows = map(_movement_row, _movements(result, lens))
        header = ("bucket", "old docs", "old %", "new docs", "new %", "points")
        blocks += [f"## {LENS_TITLES[lens]}", table(header, rows)]
    return page(blocks)


def _movement_row(moved: Movement) -> tuple[object, ...]:
    _, label, old, new = moved
    return (
        markdown(label),
        old.part,
        percent(*old),
        new.part,
        percent(*new),
        f"{moved.points:+z.1f}",
    )
