"""Write old.parquet and new.parquet: two versions of a made-up corpus, laid out
as the Rust Attestrum writes manifests (plain encoding, no statistics, zstd 3,
1,000,000-row groups). Needs numpy and pyarrow. Memory is flat in ROWS.

The new version drops about 8% of the documents, adds 8%, changes the copy count
of 1%, relabels the licence of 0.5% and flips `included` on 0.3%.

usage: make_manifests.py ROWS OUT_DIR [SEED]
"""

import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

GROUP = 1_000_000
DIGEST = pa.binary(32)
TEXT = pa.string()
SIGNALS = pa.struct(
    [
        pa.field("robots_disallow", pa.bool_(), False),
        ("robots_user_agent", TEXT),
        pa.field("ai_txt_disallow", pa.bool_(), False),
        pa.field("tdmrep_reservation", pa.int8(), False),
        ("tdmrep_policy_url", TEXT),
        ("aipref_usage_pref", TEXT),
        ("iptc_plus_dmi", TEXT),
        ("c2pa_training_mining", TEXT),
        ("rsl_permits", TEXT),
        ("liccium_tdmai_iscc", TEXT),
        ("liccium_tdmai_allow", pa.bool_()),
        ("cloudflare_ai_train", TEXT),
    ]
)
SCHEMA = pa.schema(
    [
        pa.field("document_id", DIGEST, False),
        pa.field("sha256", DIGEST, False),
        pa.field("size_bytes", pa.uint64(), False),
        pa.field("modality", pa.int8(), False),
        ("mime_type", TEXT),
        ("source_url", TEXT),
        ("source_type", pa.int8()),
        ("source_dataset_id", TEXT),
        ("registered_domain", TEXT),
        ("license_spdx", TEXT),
        ("language", TEXT),
        ("fetched_at", pa.int64()),
        pa.field("signals", SIGNALS, False),
        pa.field("included", pa.bool_(), False),
        ("exclusion_reason", TEXT),
        ("chunk_refs", pa.list_(pa.field("item", DIGEST))),
        pa.field("input_ordinal", pa.uint64(), False),
        pa.field("occurrence_index", pa.uint32(), False),
    ]
)
LANGUAGES = ["en", None, "de", "zh-Hans", "fr", "es", "ja", "pt-BR", "ru", "ar"] + [
    f"q{a}{b}" for a in "abcdefg" for b in "abcdefghijklmnopqrstuvwxyz"
]
LICENSES = [
    "ODC-By-1.0",
    None,
    "CC-BY-4.0",
    "CC-BY-SA-3.0",
    "MIT",
    "Apache-2.0",
    "CC0-1.0",
    "CC-BY-NC-4.0",
    "MIT OR Apache-2.0",
    "GPL-3.0-only",
]
DATASETS = ["web-2026", "encyclopedia", None, "code"] + [f"set-{i:03}" for i in range(60)]
MIME_TYPES = ["text/plain", "image/jpeg", "audio/flac", "video/mp4", "application/pdf", None]


def open_writer(path, version="2", **options):
    # Format 2.4, because pyarrow widens uint32 under 1.0 and the Rust writer does not.
    settings = {
        "version": "2.4",
        "data_page_version": "1.0",
        "max_rows_per_page": 20_000,
        "compression": "zstd",
        "compression_level": 3,
        "use_dictionary": False,
        "write_statistics": False,
        "use_compliant_nested_type": False,
    }
    writer = pq.ParquetWriter(path, SCHEMA, **settings | options)
    writer.add_key_value_metadata(
        {
            "attestrum.manifest.schema_version": version,
            "attestrum.writer.profile": "parquet-rs-55-zstd3-plain-v1",
        }
    )
    return writer


def digests(rows):
    data = pa.py_buffer(np.ascontiguousarray(rows))
    return pa.FixedSizeBinaryArray.from_buffers(DIGEST, len(rows), [None, data])


def skewed(rng, count, choices):
    return (rng.zipf(1.7, count) - 1) % choices


def make_documents(rng, count, low, high, first):
    """Distinct documents, sorted, whose ids start with a 64-bit value in [low, high)."""
    ids = rng.integers(0, 256, (count, 32), dtype=np.uint8)
    heads = np.sort(rng.integers(low, high, count, dtype=np.uint64))
    ids[:, :8] = heads.astype(">u8").view(np.uint8).reshape(-1, 8)
    return {
        "id": ids,
        "sha256": rng.integers(0, 256, (count, 32), dtype=np.uint8),
        "size": rng.lognormal(8, 1, count).astype(np.uint64),
        "modality": np.minimum(rng.geometric(0.9, count) - 1, 5).astype(np.int8),
        "source": skewed(rng, count, 7).astype(np.int8),
        "dataset": skewed(rng, count, len(DATASETS)),
        "domain": (rng.zipf(1.15, count) - 1) % 2_000_000,
        "license": skewed(rng, count, len(LICENSES)),
        "language": skewed(rng, count, len(LANGUAGES)),
        "fetched": rng.integers(1_600_000_000_000, 1_790_000_000_000, count),
        "included": rng.random(count) > 0.03,
        "page": first + rng.permutation(count),
    }


def make_rows(rng, documents, copies, first_ordinal):
    source = np.repeat(np.arange(len(copies)), copies)
    d = {name: values[source] for name, values in documents.items()}
    count = len(source)
    occurrence = np.arange(count) - np.repeat(np.cumsum(copies) - copies, copies)
    order = rng.permutation(len(copies))
    starts = np.empty(len(copies), np.int64)
    starts[order] = np.cumsum(copies[order]) - copies[order]
    join = pc.binary_join_element_wise
    domain = join("site", pa.array(d["domain"]).cast(TEXT), ".example", "")
    signals = {
        "robots_disallow": pa.array(~d["included"]),
        "ai_txt_disallow": pa.array(np.zeros(count, bool)),
        "tdmrep_reservation": pa.array(np.zeros(count, np.int8)),
    }
    return pa.table(
        [
            digests(d["id"]),
            digests(d["sha256"]),
            d["size"],
            d["modality"],
            pa.array(MIME_TYPES).take(d["modality"]),
            join("https://", domain, "/page/", pa.array(d["page"]).cast(TEXT), ""),
            pa.array(d["source"], mask=d["source"] == 6),
            pa.array(DATASETS).take(d["dataset"]),
            domain,
            pa.array(LICENSES).take(d["license"]),
            pa.array(LANGUAGES).take(d["language"]),
            d["fetched"],
            pa.StructArray.from_arrays(
                [signals.get(f.name, pa.nulls(count, f.type)) for f in SIGNALS],
                fields=list(SIGNALS),
            ),
            d["included"],
            pa.array(["robots_disallow", None]).take(d["included"].astype(np.int8)),
            pa.nulls(count, SCHEMA.field("chunk_refs").type),
            (first_ordinal + starts[source] + occurrence).astype(np.uint64),
            occurrence.astype(np.uint32),
        ],
        schema=SCHEMA,
    )


class Version:
    def __init__(self, path):
        self.writer, self.pending, self.rows = open_writer(path), SCHEMA.empty_table(), 0

    def add(self, rng, documents, copies):
        rows = make_rows(rng, documents, copies, self.rows)
        self.rows += len(rows)
        self.pending = pa.concat_tables([self.pending, rows])
        while len(self.pending) >= GROUP:
            self.writer.write_table(self.pending[:GROUP], GROUP)
            self.pending = self.pending[GROUP:]

    def close(self):
        if len(self.pending):
            self.writer.write_table(self.pending, GROUP)
        self.writer.close()


def main(rows, out, seed=0):
    rng = np.random.default_rng(seed)
    out.mkdir(parents=True, exist_ok=True)
    old, new = Version(out / "old.parquet"), Version(out / "new.parquet")
    slices = -(-rows // 500_000)
    count, width = int(rows * 1.06) // slices, (2**64 - 1) // slices
    for index in range(slices):
        documents = make_documents(rng, count, index * width, (index + 1) * width, index * count)
        fate = rng.random(count)
        copies = 1 + (rng.random(count) < 0.01) * rng.integers(1, 4, count)
        old.add(rng, documents, copies * (fate >= 0.075))
        documents["license"] = np.where(rng.random(count) < 0.005, 4, documents["license"])
        documents["included"] = documents["included"] ^ (rng.random(count) < 0.003)
        new.add(rng, documents, np.where(fate < 0.5, copies, 1) * (fate <= 0.925))
    old.close()
    new.close()
    print(f"{out}: old {old.rows:,} rows, new {new.rows:,} rows")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(int(sys.argv[1]), Path(sys.argv[2]), *map(int, sys.argv[3:]))
