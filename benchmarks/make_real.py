"""usage: make_real.py REAL.jsonl OUT.parquet TIMES [EDITED_PERCENT]

Real text, several times over. Each further time its letters a to z are swapped, so that it is new but
has the same shape. The edited documents, spread evenly, get one more line.
"""

import string
import sys
from random import Random

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json
import pyarrow.parquet as pq

LETTERS = string.ascii_lowercase.encode()


def swapped(texts: pa.Array, turn: int) -> pa.Array:
    letters = LETTERS[turn:] + LETTERS[:turn]
    if turn >= len(LETTERS):
        letters = bytes(Random(turn).sample(LETTERS, len(LETTERS)))
    _, offsets, data = texts.buffers()
    data = data.to_pybytes().translate(bytes.maketrans(LETTERS, letters))
    return pa.Array.from_buffers(pa.string(), len(texts), [None, offsets, pa.py_buffer(data)])


def main(source: str, out: str, times: str, edited_percent: str = "0") -> None:
    real = pyarrow.json.read_json(source).select(["source", "language", "text"]).combine_chunks()
    random = Random(0)
    with pq.ParquetWriter(out, real.schema, compression="zstd") as writer:
        for turn in range(int(times)):
            texts = swapped(real["text"].chunk(0), turn)
            ends = [
                "\nEdited." if random.random() < int(edited_percent) / 100 else ""
                for _ in range(len(real))
            ]
            texts = pc.binary_join_element_wise(texts, pa.array(ends), "")
            writer.write_table(real.set_column(2, "text", texts), row_group_size=10_000)


if __name__ == "__main__":
    main(*sys.argv[1:])
