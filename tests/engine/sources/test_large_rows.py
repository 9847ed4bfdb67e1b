"""What a reader holds is bounded in bytes. The bounds are shrunk here, so that the files are small."""

import csv
import io
import threading
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import rfc8785

from attestrum_engine.sources import memory
from attestrum_engine.sources.file import SourceFile
from attestrum_engine.sources.formats.cells import lines_of, rows_of
from attestrum_engine.sources.options import Options
from tests.engine.sources.test_formats import ids, ids_in
from tests.support.corpora import save

SMALL = 1 << 16
SKEWED = [f"{number}" for number in range(3000)] + [f"{n} " + "b" * 9000 for n in range(400)]
REPEATED = ["a"] * 3000 + ["b" * 9000] * 400


@pytest.fixture
def largest(monkeypatch):
    """The most bytes that pyarrow decoded from Parquet at once, and that were labelled at once."""
    from attestrum_engine.sealing import batching, rows

    sizes = {"decoded": 0, "labelled": 0}
    for name in (
        "documents.BLOCK_BYTES",
        "formats.parquet.BLOCK_BYTES",
        "formats.parquet.COLUMN_BYTES",
        "formats.arrow.HELD_BYTES",
    ):
        monkeypatch.setattr(f"attestrum_engine.sources.{name}", SMALL)
    monkeypatch.setattr(batching, "WAITING_BYTES", SMALL // 4)
    iter_batches, label = pq.ParquetFile.iter_batches, rows.labels_of

    def decoding(*arguments, **options):
        for batch in iter_batches(*arguments, **options):
            if "document_id" not in batch.schema.names:
                sizes["decoded"] = max(sizes["decoded"], batch.nbytes)
            yield batch

    def labelling(documents, *rest):
        sizes["labelled"] = max(sizes["labelled"], documents.contents.sizes().sum())
        return label(documents, *rest)

    monkeypatch.setattr(pq.ParquetFile, "iter_batches", decoding)
    monkeypatch.setattr(rows, "labels_of", labelling)
    return sizes


def table_and_contents(texts, shape):
    if shape == "nested":
        chats = [[{"content": text}] * (1 + number % 2) for number, text in enumerate(texts)]
        return pa.table({"messages": chats}), list(map(rfc8785.dumps, chats))
    column = pa.array(texts, pa.string_view() if shape == "view" else pa.string())
    return pa.table(
        {"text": column.dictionary_encode() if shape == "dictionary" else column}
    ), texts


@pytest.mark.parametrize("shape", ["flat", "nested"])
@pytest.mark.parametrize("texts", [SKEWED, REPEATED], ids=["skewed", "repeated"])
@pytest.mark.parametrize(
    "writing",
    [
        {"write_batch_size": 4, "data_page_size": 9000, "dictionary_pagesize_limit": 30_000},
        {"use_dictionary": False, "compression": "zstd", "write_page_checksum": True},
        {"data_page_version": "2.0", "compression": "lz4", "row_group_size": 3100},
        {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"},
    ],
    ids=range(4),
)
@pytest.mark.slow(keep=4)
def test_parquet_is_decoded_a_few_bytes_at_a_time(sealed, largest, shape, texts, writing):
    table, contents = table_and_contents(texts, shape)
    pq.write_table(table, "a.parquet", **writing)
    assert ids_in(sealed("a.parquet")) == ids(contents)
    assert 0 < largest["decoded"] < 3 * SMALL and 0 < largest["labelled"] < 3 * SMALL


@pytest.mark.parametrize("shape", ["flat", "nested", "dictionary", "view"])
@pytest.mark.parametrize("texts", [SKEWED, REPEATED], ids=["skewed", "repeated"])
@pytest.mark.parametrize("writer", [pa.ipc.new_stream, pa.ipc.new_file])
@pytest.mark.slow(keep=4)
def test_one_large_arrow_batch(sealed, largest, shape, texts, writer):
    table, contents = table_and_contents(texts, shape)
    with writer("a.arrow", table.schema) as file:
        file.write_table(table)
    assert ids_in(sealed("a.arrow")) == ids(contents)
    assert 0 < largest["labelled"] < 3 * SMALL


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.csv", "a.parquet", "a.arrow"])
def test_large_records_among_small_ones(sealed, monkeypatch, name):
    monkeypatch.setattr(memory, "LARGE_BYTES", 100)
    monkeypatch.setattr("attestrum_engine.sources.formats.json_lines.READ_BYTES", 50)
    texts = ["a", 'é "b",\r\n' * 99, "c" * 999, "d"] * 3
    assert ids_in(sealed(save(name, [{"text": text} for text in texts]))) == ids(texts)


@pytest.mark.parametrize("quoting", ["double", "none"])
def test_a_long_row_is_cut_as_the_csv_module_cuts_it(monkeypatch, quoting):
    monkeypatch.setattr("attestrum_engine.sources.formats.cells._PIECE", 3)
    random, file = Random(quoting), SourceFile("a.csv", "a.csv", 0, 0)

    def outcome(rows):
        try:
            return [row for row in rows if row]
        except csv.Error:
            return None

    for _ in range(3000):
        monkeypatch.setattr(memory, "LARGE_BYTES", random.randrange(1, 9))
        text = "".join(random.choices(["a", "é", ",", '"', '""', "\n", "\r\n", "\r"], k=12))
        style = csv.QUOTE_NONE if quoting == "none" else csv.QUOTE_MINIMAL
        expected = csv.reader(io.StringIO(text, newline=""), quoting=style, strict=True)
        lines = lines_of(file, io.StringIO(text, newline=""))
        assert outcome(rows_of(file, lines, ",", Options(quoting=quoting))) == outcome(expected), (
            text
        )


def test_one_worker_at_a_time_holds_a_large_record(tmp_path):
    events, is_waiting = [], threading.Event()

    def other_worker():
        with memory.one_at_a_time(tmp_path):
            memory.make_room(memory.LARGE_BYTES - 1)
            is_waiting.set()
            memory.make_room(memory.LARGE_BYTES)
            events.append("second")

    with memory.one_at_a_time(tmp_path) as room:
        memory.make_room(memory.LARGE_BYTES)
        (thread := threading.Thread(target=other_worker)).start()
        is_waiting.wait()
        thread.join(0.1)
        events.append("first")
        room.release()
        thread.join()
    assert events == ["first", "second"]
