"""Write a made-up text corpus as Parquet shards (text, url, language), with about
1.7% exact duplicates. Needs numpy and pyarrow.

usage: make_corpus.py DOCUMENTS MEAN_BYTES SHARDS OUT_DIR [SEED]

The shape of WikiText-103:      make_corpus.py 822559 622 2 DIR
The shape of a web-crawl shard: make_corpus.py 200000 4800 1 DIR
"""

import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

GROUP = 10_000
LETTERS = np.array(list("eeeeetttaaaooiinnsshhrrdlcumwfgypbvké"))
LANGUAGES = pa.array(["en"] * 6 + ["de", "fr", "ja", None])


def make_rows(rng, words, count, mean_bytes, first):
    lengths = 1 + rng.gamma(2, mean_bytes / 2 / 5.6, count).astype(np.int32)
    offsets = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
    picks = (len(words) ** rng.random(offsets[-1])).astype(np.int32) - 1
    text = pc.binary_join(pa.ListArray.from_arrays(offsets, words.take(picks)), " ")
    rows = np.arange(count)
    text = text.take(np.where(rng.random(count) < 0.017, rng.integers(0, count, count), rows))
    site = pa.array(rng.zipf(1.2, count) % 500_000).cast(pa.string())
    page = pa.array(first + rows).cast(pa.string())
    url = pc.binary_join_element_wise("https://www.example", site, ".org/", page, "")
    return pa.table(
        {
            "text": text,
            "url": url,
            "language": LANGUAGES.take(rng.integers(0, len(LANGUAGES), count)),
        }
    )


def main(documents, mean_bytes, shards, out, seed=0):
    rng = np.random.default_rng(seed)
    words = pa.array(
        [
            "".join(rng.choice(LETTERS, rng.integers(1, 4) + int(np.log(2 + rank) / 1.7)))
            for rank in range(60_000)
        ]
    )
    out.mkdir(parents=True, exist_ok=True)
    schema = pa.schema([(name, pa.string()) for name in ("text", "url", "language")])
    total = 0
    for shard in range(shards):
        start, end = documents * shard // shards, documents * (shard + 1) // shards
        with pq.ParquetWriter(out / f"part-{shard:05}.parquet", schema) as writer:
            for first in range(start, end, GROUP):
                rows = make_rows(rng, words, min(GROUP, end - first), mean_bytes, first)
                total += pc.sum(pc.binary_length(rows["text"])).as_py()
                writer.write_table(rows)
    print(f"{out}: {documents:,} documents, {total:,} bytes of text")


if __name__ == "__main__":
    if len(sys.argv) < 5:
        sys.exit(__doc__)
    main(*map(int, sys.argv[1:4]), Path(sys.argv[4]), *map(int, sys.argv[5:]))
