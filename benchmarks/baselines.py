"""What a user would run instead, to time beside the product in the same run.
Needs duckdb, pyarrow and blake3.

usage: baselines.py compose MANIFEST   DuckDB: the four mixes, no Merkle root
       baselines.py diff OLD NEW       DuckDB: counts, relabels and mixes, no Merkle roots
       baselines.py root MANIFEST      the Merkle root, one blake3 call per node
       baselines.py read MANIFEST      pyarrow: decode every column once, then our own root
       baselines.py merge DIR OUT      DuckDB: read, sort and write the manifests in DIR
       baselines.py hash CORPUS_DIR    one process: read `text`, BLAKE3 and SHA-256 it, write nothing

       baselines.py lens MANIFEST      DuckDB: the 2,000 largest domains
       baselines.py find MANIFEST      DuckDB: how many URLs have some text
       baselines.py sort MANIFEST      DuckDB: the largest rows, as many as fill a screen
       baselines.py where MANIFEST OUT        DuckDB: the rows of FEW_ROWS, saved as Parquet
       baselines.py removed OLD NEW OUT       DuckDB: the removed rows, saved as Parquet
       baselines.py language CORPUS    pycld2: the language of each `text`
"""

import sys
from contextlib import suppress
from pathlib import Path

LENSES = "modality, source_type, license_spdx, language"
FEW_ROWS = "language = 'de' AND license_spdx = 'MIT' AND size_bytes > 100"
URL_TEXT = "site77."


def query(sql, *paths):
    import duckdb

    connection = duckdb.connect()
    connection.execute("set enable_progress_bar = false")
    return connection.execute(sql, paths).fetchall()


def compose(manifest):
    return len(
        query(
            f"""select {LENSES}, included, count(*), sum(size_bytes)
                         from read_parquet(?) group by all""",
            manifest,
        )
    )


def diff(old, new):
    labels = f"{LENSES}, source_dataset_id, included"
    side = f"""(select document_id, count(*) copies, min(hash({labels})) labels
                from read_parquet(?) group by 1)"""
    for path in old, new:
        query(f"select {labels}, count(*), sum(size_bytes) from read_parquet(?) group by all", path)
    return query(
        f"""select count(*) filter (a.copies is null), count(*) filter (b.copies is null),
                            count(*) filter (a.copies <> b.copies),
                            count(*) filter (a.labels <> b.labels)
                     from {side} a full join {side} b using (document_id)""",
        old,
        new,
    )[0]


def root(manifest):
    import pyarrow.parquet as pq
    from blake3 import blake3

    level = b"".join(
        blake3(b"\0" + leaf).digest()
        for batch in pq.ParquetFile(manifest).iter_batches(columns=["document_id"])
        for leaf in batch[0].to_pylist()
    )
    while len(level) > 32:
        paired = len(level) // 64 * 64
        level = (
            b"".join([blake3(b"\1" + level[i : i + 64]).digest() for i in range(0, paired, 64)])
            + level[paired:]
        )
    return (level or blake3().digest()).hex()


def hash_corpus(folder):
    from hashlib import sha256

    import pyarrow as pa
    import pyarrow.parquet as pq
    from blake3 import blake3

    count = 0
    for shard in sorted(Path(folder).glob("*.parquet")):
        for batch in pq.ParquetFile(shard).iter_batches(4096, columns=["text"]):
            texts = batch[0].cast(pa.binary()).to_pylist()
            count += len([(blake3(text).digest(), sha256(text).digest()) for text in texts])
    return count


def read(manifest):
    import pyarrow.parquet as pq

    from attestrum_engine.manifest.ids import from_arrow
    from attestrum_engine.manifest.merkle.tree import MerkleTree

    file = pq.ParquetFile(manifest, pre_buffer=False)
    tree = MerkleTree(file.metadata.num_rows)
    for batch in file.iter_batches():
        tree.add(from_arrow(batch["document_id"]))
    return tree.root()


def merge(folder, out):
    return query(f"""copy (select * from '{folder}/*.parquet' order by document_id, input_ordinal)
                     to '{out}' (compression zstd, compression_level 3)""")


def lens(manifest):
    weights = "registered_domain, count(*), sum(size_bytes)"
    return len(query(f"select {weights} from '{manifest}' group by 1 order by 2 desc limit 2000"))


def find(manifest):
    return query(f"select count(*) from '{manifest}' where source_url ilike '%{URL_TEXT}%'")


def sort(manifest):
    return len(query(f"from '{manifest}' order by size_bytes desc limit 50"))


def where(manifest, out):
    return query(f"copy (from '{manifest}' where {FEW_ROWS}) to '{out}'")


def removed(old, new, out):
    return query(f"copy (from '{old}' anti join '{new}' using (document_id)) to '{out}'")


def language(corpus):
    import pyarrow.parquet as pq
    import pycld2

    reliable = 0
    for batch in pq.ParquetFile(corpus).iter_batches(100, columns=["text"]):
        for text in batch[0].to_pylist():
            with suppress(pycld2.error):  # It refuses control characters.
                reliable += pycld2.detect(text, isPlainText=True)[0]
    return reliable


if __name__ == "__main__":
    jobs = {
        "compose": compose,
        "diff": diff,
        "root": root,
        "hash": hash_corpus,
        "read": read,
        "merge": merge,
        **{job.__name__: job for job in (lens, find, sort, where, removed, language)},
    }
    if len(sys.argv) < 3 or sys.argv[1] not in jobs:
        sys.exit(__doc__)
    print(jobs[sys.argv[1]](*sys.argv[2:]))
