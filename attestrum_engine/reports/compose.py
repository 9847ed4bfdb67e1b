"""compose's report.json, report.md and summary line."""

from attestrum_engine.base.names import COMPOSE_LENSES
from attestrum_engine.base.text import markdown
from attestrum_engine.composing.composition import Composition
from attestrum_engine.composing.tally import Distribution, Weight, share
from attestrum_engine.reports.encoding import (
    LENS_TITLES,
    json_bytes,
    page,
    percent,
    table,
    unicode_only,
)

TITLE = "# attestrum compose"
TOOL = "attestrum-compose"
VERSION = "0.1.0"  # Of the report's format, not of this program.
UNSPECIFIED = "unspecified"


def files(result: Composition, label: str | None = None) -> dict[str, bytes]:
    name = unicode_only(result.name if label is None else label, "label")
    return {"report.json": _json(result, name), "report.md": _markdown(result, name)}


def summary(result: Composition) -> str:
    modalities, languages = (
        len(result.included.buckets(lens, UNSPECIFIED)) for lens in ("modality", "language")
    )
    return (
        f"compose: {result.rows} document(s) {_split(result)} → "
        f"{modalities} modality / {languages} language bucket(s)"
    )


def _split(result: Composition) -> str:
    return f"({result.included.total.documents} included · {result.excluded} excluded)"


def _json(result: Composition, name: str) -> bytes:
    return json_bytes(
        {
            "tool": TOOL,
            "version": VERSION,
            "corpus": {
                "manifest": name,
                "merkle_root": result.root,
                "documents": result.rows,
                "included": result.included.total.documents,
                "excluded": result.excluded,
                "included_bytes": result.included.total.bytes,
                "total_bytes": result.everything.total.bytes,
            },
            "composition": {lens: _lens_json(result.included, lens) for lens in COMPOSE_LENSES},
        }
    )


def _lens_json(distribution: Distribution, lens: str) -> dict[str, object]:
    total, labelled = distribution.total, distribution.labelled(lens)
    return {
        "buckets": {
            label: {
                "count": weight.documents,
                "count_pct": share(weight.documents, total.documents),
                "bytes": weight.bytes,
                "bytes_pct": share(weight.bytes, total.bytes),
            }
            for label, weight in distribution.buckets(lens, UNSPECIFIED).items()
        },
        "coverage": {
            "specified_documents": labelled.documents,
            "specified_pct_by_count": share(labelled.documents, total.documents),
            "specified_pct_by_bytes": share(labelled.bytes, total.bytes),
        },
    }


def _markdown(result: Composition, name: str) -> bytes:
    total = result.included.total
    blocks = [
        f"{TITLE} — training-content summary (v{VERSION})",
        f"- manifest: {markdown(name)}\n"
        f"- corpus root (BLAKE3 Merkle): `{result.root}`\n"
        f"- documents: {result.rows} {_split(result)}\n"
        f"- included size: {total.bytes} bytes",
    ]
    for lens in COMPOSE_LENSES:
        labelled = result.included.labelled(lens)
        buckets = result.included.buckets(lens, UNSPECIFIED)
        ranked = sorted(sorted(buckets), key=lambda label: -buckets[label].documents)
        rows = (_row(label, buckets[label], total) for label in ranked)
        blocks += [
            f"## {LENS_TITLES[lens]} (coverage {percent(labelled.documents, total.documents)} by count"
            f" · {percent(labelled.bytes, total.bytes)} by bytes)",
            table(("bucket", "docs", "% docs", "bytes", "% bytes"), rows),
        ]
    return page(blocks)


def _row(label: str, weight: Weight, total: Weight) -> tuple[object, ...]:
    count, size = weight
    return markdown(label), count, percent(count, total.documents), size, percent(size, total.bytes)
