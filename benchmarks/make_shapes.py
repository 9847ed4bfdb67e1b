"""Other forms of the made-up corpus and manifests, and shapes that nothing was tuned to.

usage: make_shapes.py NAME[-SIZE] [SOURCE]
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.make_manifests import GROUP, SCHEMA, digests, open_writer


def _records(source: str) -> Iterator[dict[str, str]]:
    for shard in sorted(Path(source).glob("*.parquet")):
        for batch in pq.ParquetFile(shard).iter_batches(4096):
            yield from batch.to_pylist()


def _json_lines(path: Path, source: str, codec: str) -> None:
    with pa.output_stream(path, compression=codec, buffer_size=1 << 22) as file:
        for record in _records(source):
            file.write(json.dumps(record, ensure_ascii=False).encode() + b"\n")


def gz(out: Path, source: str) -> None:
    _json_lines(out / "all.jsonl.gz", source, "gzip")


def zst(out: Path, source: str) -> None:
    _json_lines(out / "all.jsonl.zst", source, "zstd")


def files(out: Path, source: str, count: int) -> None:
    for number, record in zip(range(count), _records(source), strict=False):
        (out / f"{number % 100}").mkdir(exist_ok=True)
        (out / f"{number % 100}" / f"{number}.txt").write_bytes(record["text"].encode())


def shards(out: Path, source: str, count: int) -> None:
    records = _records(source)
    for number in range(count):
        (out / f"{number:06}.jsonl").write_text(
            "".join(f"{json.dumps(next(records))}\n" for _ in range(5))
        )


def wikitext(out: Path, source: str) -> None:
    """Tokenised as WikiText is, with a title every 30 passages."""
    with (out / "train.txt").open("w", encoding="utf-8") as file:
        for number, record in enumerate(_records(source)):
            if number % 30 == 0:
                file.write(f" = Article {number} = \n\n = = Part = = \n")
            text = (
                record["text"]
                .replace("d ", "d , ")
                .replace("l ", "l . ")
                .replace("k ", "k @-@ ")
                .replace("v ", 'v " ')
            )
            file.write(f" {text} . \n")


def demo(out: Path) -> None:
    from attestrum_tui.demo import seal_demo

    seal_demo(out, versions=2)


def _rewritten(path: Path, source: str, change, group_rows: int = GROUP) -> None:
    with open_writer(path) as writer:
        for batch in pq.ParquetFile(source, pre_buffer=False).iter_batches(group_rows):
            columns = dict(zip(SCHEMA.names, batch.columns, strict=True))
            writer.write_table(pa.table(columns | change(batch), schema=SCHEMA), group_rows)


def _numbered(prefix: str, batch: pa.RecordBatch, count: int, suffix: str = "") -> pa.Array:
    numbers = pa.array(batch["input_ordinal"].to_numpy() % count).cast(pa.string())
    return pc.binary_join_element_wise(prefix, numbers, suffix, "")


def labels(out: Path, source: str, count: int) -> None:
    _rewritten(
        out / "manifest.parquet",
        source,
        lambda batch: {"license_spdx": _numbered("LicenseRef-", batch, count)},
    )


def domains(out: Path, source: str, count: int) -> None:
    def change(batch: pa.RecordBatch) -> dict[str, object]:
        return {
            "registered_domain": _numbered("site", batch, count, ".example"),
            "source_type": np.zeros(len(batch), np.int8),
        }

    _rewritten(out / "manifest.parquet", source, change)


def one_group(out: Path, source: str) -> None:
    with open_writer(out / "manifest.parquet") as writer:
        writer.write_table(pq.read_table(source).cast(SCHEMA), 20 * GROUP)


def _ids(batch: pa.RecordBatch) -> np.ndarray:
    column = batch["document_id"]
    return np.frombuffer(column.buffers()[1], np.uint8).reshape(-1, 32)[: len(column)].copy()


def disjoint(out: Path, source: str) -> None:
    _rewritten(
        out / "manifest.parquet",
        source,
        lambda batch: {"document_id": digests(_ids(batch) ^ np.eye(32, dtype=np.uint8)[31])},
    )


def copies(out: Path, source: str) -> None:
    """The first half of the rows become copies of one document."""
    starts = iter(range(0, 10**12, GROUP))
    half = pq.read_metadata(source).num_rows // 2

    def change(batch: pa.RecordBatch) -> dict[str, object]:
        rows = next(starts) + np.arange(len(batch))
        is_copy = rows < half
        return {
            "document_id": digests(_ids(batch) * ~is_copy[:, None]),
            "occurrence_index": np.where(is_copy, rows, batch["occurrence_index"]).astype(
                np.uint32
            ),
        }

    _rewritten(out / "manifest.parquet", source, change)


def parts(out: Path, source: str, count: int) -> None:
    """The rows dealt into `count` manifests, as a job array would seal them."""
    writers, done = (
        [open_writer(out / f"{number:04}.parquet") for number in range(count)],
        [0] * count,
    )
    for batch in pq.ParquetFile(source, pre_buffer=False).iter_batches(GROUP):
        for number, writer in enumerate(writers):
            part = pa.table(batch.take(np.arange(number, len(batch), count))).cast(SCHEMA)
            ordinals = np.arange(done[number], done[number] + len(part), dtype=np.uint64)
            part = part.set_column(16, SCHEMA.field(16), [ordinals])
            writer.write_table(
                part.set_column(17, SCHEMA.field(17), [np.zeros(len(part), np.uint32)])
            )
            done[number] += len(part)
    for writer in writers:
        writer.close()


if __name__ == "__main__":
    name, _, size = sys.argv[1].partition("-")
    Path(sys.argv[1]).mkdir(exist_ok=True)
    globals()[name](Path(sys.argv[1]), *sys.argv[2:], *([int(size)] if size else []))
