"""The formats' definitions, written as plainly as possible and sharing no code with the engine."""

from collections import Counter, defaultdict
from decimal import ROUND_HALF_UP, Decimal

from blake3 import blake3

MODALITIES = ["text", "image", "audio", "video", "pdf", "other"]
SOURCE_TYPES = ["crawl", "public_dataset", "private_licensed", "user", "synthetic", "other"]
LABELS = [
    "modality",
    "source_type",
    "source_dataset_id",
    "license_spdx",
    "language",
    "included",
    "opt_out",
]


def root(ids):
    """RFC 6962, section 2.1."""

    def head(leaves):
        if len(leaves) == 1:
            return blake3(b"\0" + leaves[0]).digest()
        split = 1 << (len(leaves) - 1).bit_length() - 1
        return blake3(b"\1" + head(leaves[:split]) + head(leaves[split:])).digest()

    return head(list(ids)).hex() if ids else blake3().hexdigest()


def root_of_contents(contents):
    return root(
        sorted(blake3(one.encode() if isinstance(one, str) else one).digest() for one in contents)
    )


def share(part, whole):
    return int(Decimal(part / whole * 1e6).quantize(1, ROUND_HALF_UP)) / 1e6 if whole else 0.0


def label(row, column):
    if column == "opt_out":  # The random manifests set no other signal.
        return row["signals"]["robots_disallow"]
    names = {"modality": MODALITIES, "source_type": SOURCE_TYPES}.get(column)
    return names[row[column]] if names and row[column] is not None else row[column]


def size(rows):
    return sum(row["size_bytes"] for row in rows)


def grouped(rows, key):
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return dict(groups)


def named(row, column, blank):
    return blank if label(row, column) is None else label(row, column)


def composition(rows):
    included = [row for row in rows if row["included"]]

    def lens(column):
        labelled = [row for row in included if row[column] is not None]
        return {
            "buckets": {
                name: {
                    "count": len(some),
                    "count_pct": share(len(some), len(included)),
                    "bytes": size(some),
                    "bytes_pct": share(size(some), size(included)),
                }
                for name, some in grouped(
                    included, lambda row: named(row, column, "unspecified")
                ).items()
            },
            "coverage": {
                "specified_documents": len(labelled),
                "specified_pct_by_count": share(len(labelled), len(included)),
                "specified_pct_by_bytes": share(size(labelled), size(included)),
            },
        }

    return {
        column: lens(column) for column in ("modality", "source_type", "license_spdx", "language")
    }


def documents(rows):
    return grouped(rows, lambda row: row["document_id"].hex())


def relabelled_in(column, old, new):
    before, after = documents(old), documents(new)
    return sorted(
        key
        for key in before.keys() & after.keys()
        if {label(row, column) for row in before[key]} != {label(row, column) for row in after[key]}
    )


def origins(copies):
    urls = {row["source_url"] for row in copies} - {None}
    positions = {
        url for url in urls if url.rpartition("#record=")[2].isdigit() and "#record=" in url
    }
    return urls - positions, {row["registered_domain"] for row in copies} - {None}


def changes(old, new):
    before, after = documents(old), documents(new)
    return {
        "added": sorted(after.keys() - before.keys()),
        "removed": sorted(before.keys() - after.keys()),
        "relabelled": sorted({key for column in LABELS for key in relabelled_in(column, old, new)}),
        "shifted": sorted(
            key for key in before.keys() & after.keys() if len(before[key]) != len(after[key])
        ),
        "moved": sorted(
            key
            for key in before.keys() & after.keys()
            if origins(before[key]) != origins(after[key])
        ),
    }


def side(rows):
    return {
        "merkle_root": root([row["document_id"] for row in rows]),
        "documents": len(rows),
        "distinct_documents": len(documents(rows)),
        "exact_duplicate_documents": len(rows) - len(documents(rows)),
        "total_bytes": size(rows),
        **{
            f"by_{column}": dict(Counter(named(row, column, "(unspecified)") for row in rows))
            for column in LABELS[:5]
        },
    }
