"""Manifests written straight through pyarrow, as another tool would write them."""

from collections import Counter
from hashlib import sha256
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from attestrum_engine.manifest.schema import SCHEMA, SIGNALS
from tests.support import naive

NO_SIGNALS = dict.fromkeys(SIGNALS.names) | {
    "robots_disallow": False,
    "ai_txt_disallow": False,
    "tdmrep_reservation": 0,
}
HOSTILE = [
    "x[/bold]",
    "[@click=app.quit]y",
    "\x1b[31mred\x1b]52;c;AA\x07",
    "a\u202eb",
    "日本語のラベル",
    "a|b\nc",
    "<script>alert(1)</script>",
    "![i](https://x.example/i)",
    "=1+1",
    "@SUM(A1)",
    "it's",
    'say "$(id)"',
    "back\\slash",
    "www.x.example",
    "me@x.example",
    "",
    "\x00",
    "unspecified",
    "(unspecified)",
    " OR ",
    "*b* _i_ `c` ~~d~~",
    "&amp;",
]


def row(number=0, signals=None, **fields):
    digest = number if isinstance(number, bytes) else number.to_bytes(32, "big")
    blank = dict.fromkeys(SCHEMA.names)
    usual = {
        "document_id": digest,
        "sha256": sha256(digest).digest(),
        "size_bytes": 10,
        "modality": 0,
        "included": True,
    }
    return blank | usual | {"signals": NO_SIGNALS | (signals or {})} | fields


def in_order(rows):
    """Numbered as a seal would number them, and sorted."""
    seen, numbered = Counter(), []
    for ordinal, one in enumerate(rows):
        numbered.append(
            one | {"input_ordinal": ordinal, "occurrence_index": seen[one["document_id"]]}
        )
        seen[one["document_id"]] += 1
    return sorted(numbered, key=lambda one: (one["document_id"], one["occurrence_index"]))


def write_table(path, table, version="2", group_rows=None, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with pq.ParquetWriter(path, table.schema, **options) as writer:
        writer.write_table(table, group_rows)
        if version:
            writer.add_key_value_metadata({"attestrum.manifest.schema_version": version})
    return Path(path)


def write(path, rows, **options):
    return write_table(path, pa.Table.from_pylist(rows, SCHEMA), **options)


def write_folder(folder, rows, root=None):
    write(Path(folder, "manifest.parquet"), rows)
    Path(folder, "merkle.root").write_text(
        f"{root or naive.root([one['document_id'] for one in rows])}\n"
    )


def read(path):
    return pq.read_table(
        Path(path, "manifest.parquet") if Path(path).is_dir() else path
    ).to_pylist()


def in_input_order(path):
    return sorted(read(path), key=lambda one: one["input_ordinal"])


def _labels(random):
    return {
        "modality": random.choice([0, 0, 0, 1, 4, 5]),
        "source_type": random.choice([None, 0, 0, 1, 4, 5]),
        "source_dataset_id": random.choice([None, "web", "books", random.choice(HOSTILE)]),
        "license_spdx": random.choice([None, "MIT", "CC0-1.0", random.choice(HOSTILE)]),
        "language": random.choice([None, "en", "de", random.choice(HOSTILE)]),
        "included": random.random() < 0.8,
        "signals": {"robots_disallow": random.random() < 0.2},
        "registered_domain": random.choice(
            [None, "a.example", "b.example", random.choice(HOSTILE)]
        ),
        "source_url": random.choice(
            [
                None,
                f"https://a.example/{random.randrange(3)}",
                f"s.jsonl#record={random.randrange(9)}",
                random.choice(HOSTILE),
            ]
        ),
    }


def random_versions(random):
    """Two versions with copies, shared id prefixes, odd labels, and sometimes no rows."""
    prefix = random.randbytes(random.choice([0, 0, 7, 8, 31]))
    ids = {
        (
            prefix
            + random.choice([random.randbytes(32), bytes(32), random.randbytes(1) + bytes(32)])
        )[:32]
        for _ in range(random.choice([1, 8, 40]))
    }
    versions = [], []
    for digest in sorted(ids):
        common = _labels(random) | {
            "size_bytes": random.choice([0, 1, 99, 100, 3000, 2**40 + 1, random.randrange(10**6)]),
            "fetched_at": random.choice(
                [None, 0, 1_700_000_000, 1_600_000_000_000 + random.randrange(10**11)]
            ),
            "exclusion_reason": random.choice([None, "robots", random.choice(HOSTILE)]),
        }
        for rows in versions:
            for _ in range(random.choice([0, 1, 1, 1, 2, 3, 12])):
                changed = dict(
                    random.sample(list(_labels(random).items()), random.choice([0, 0, 0, 1, 2]))
                )
                rows.append(row(digest, **common | changed))
    return [
        in_order(random.sample(rows, len(rows))) if random.random() < 0.93 else []
        for rows in versions
    ]


def write_versions(random):
    old, new = random_versions(random)
    for name, rows in ("old.parquet", old), ("new.parquet", new):
        write(
            name,
            rows,
            group_rows=random.choice([1, 3, 16, 1000]),
            use_dictionary=random.random() < 0.5,
        )
    return old, new
