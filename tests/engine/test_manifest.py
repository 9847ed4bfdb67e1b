from hashlib import sha256
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import attestrum_engine as engine
from attestrum_engine.manifest import writer
from attestrum_engine.manifest.schema import SCHEMA
from tests.support import manifests, naive
from tests.support.bad_manifests import BAD_MANIFESTS, ROWS, table
from tests.support.manifests import in_order, row

COMMANDS = [
    ("compose", "--manifest", "bad.parquet", "--out", "out"),
    ("diff", "good.parquet", "bad.parquet", "--out", "out/report.json"),
    ("bad.parquet", "good.parquet", "--export", "out"),
    ("inspect", "bad.parquet"),
    ("list", "bad.parquet", "--out", "out/rows.csv"),
    ("merge", "good.parquet", "bad.parquet", "--out", "out"),
    ("disclose", "bad.parquet", "--template", "eu", "--out", "out"),
]


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
@pytest.mark.parametrize("fault", BAD_MANIFESTS)
def test_a_bad_manifest_gets_its_code_a_message_and_no_output(
    fault, command, attestrum, monkeypatch
):
    monkeypatch.setattr("attestrum_engine.manifest.reader.BATCH_ROWS", 3)
    make, code, words = BAD_MANIFESTS[fault]
    manifests.write("good.parquet", ROWS)
    make("bad.parquet")
    run = attestrum(*command, code=code)
    assert "bad.parquet" in run.err and words in run.err and run.err.count("\n") == 1
    assert not run.out and not Path("out").exists()


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_a_root_that_contradicts_its_folder_is_refused(command, attestrum):
    manifests.write("good.parquet", ROWS[:1])
    manifests.write_folder("sealed", ROWS, root="0" * 64)
    run = attestrum(*(word.replace("bad.parquet", "sealed") for word in command), code=6)
    assert "merkle.root" in run.err and not run.out and not Path("out").exists()


@pytest.mark.parametrize(
    "kind", [pa.large_string(), pa.string_view(), pa.dictionary(pa.int8(), pa.string())]
)
@pytest.mark.parametrize("compression", ["none", "snappy", "gzip"])
def test_any_encoding_of_the_same_rows_reads_the_same(kind, compression):
    rows = table().set_column(10, "language", pa.array(["en", None, "de"] * 2, kind))
    manifests.write_table("m.parquet", rows, compression=compression, data_page_version="2.0")
    assert engine.compose("m.parquet").included.lenses["language"] == {
        "en": (2, 20),
        "de": (2, 20),
        None: (2, 20),
    }
    audit = engine.audit("m.parquet")
    assert audit.rows(audit.scope("language = 'de'"))["input_ordinal"].to_list() == [2, 5]
    assert engine.verify(["m.parquet"]).state == "consistent"
    assert engine.merge(["m.parquet"], "merged").rows == 6


def test_a_file_that_is_replaced_while_open_gives_no_figures():
    manifests.write("m.parquet", ROWS)
    audit = engine.audit("m.parquet")
    manifests.write("m.parquet", in_order(map(row, range(9))))
    with pytest.raises(engine.AttestrumError, match="changed while it was open"):
        audit.rows(audit.scope())


def test_the_writers_bytes_do_not_depend_on_how_rows_arrive(monkeypatch):
    monkeypatch.setattr(writer, "GROUP_ROWS", 700)
    rows = in_order(row(number, source_url="x" * (number * 7 % 9000)) for number in range(2000))
    whole, digests = pa.Table.from_pylist(rows, SCHEMA), set()
    for step in 13, 699, 2000:
        parts = [whole[start : start + step] for start in range(0, 2000, step)]
        root = writer.write_manifest(Path("m.parquet"), parts, 2000, "{}")
        digests.add(sha256(Path("m.parquet").read_bytes()).digest())
    assert len(digests) == 1
    assert (root, manifests.read("m.parquet")) == (naive.side(rows)["merkle_root"], rows)
    assert pq.read_metadata("m.parquet").created_by == "attestrum-tui"


def test_a_callback_can_cancel(demo):
    def cancel(status):
        raise engine.Cancelled

    with pytest.raises(engine.Cancelled):
        engine.export(["v1", "v2"], "out", progress=cancel)
    assert not Path("out").exists()


def test_a_flipped_bit_in_any_page_is_noticed(demo, attestrum):
    path = Path("v1/manifest.parquet")
    sound, group = path.read_bytes(), pq.read_metadata(path).row_group(0)
    for column in map(group.column, range(group.num_columns)):
        damaged = bytearray(sound)
        damaged[column.data_page_offset + column.total_compressed_size - 1] ^= 1
        path.write_bytes(damaged)
        assert "damaged" in attestrum("verify", "v1", code=6).out, column.path_in_schema
        assert "damaged" in attestrum("list", "v1", code=1).err, column.path_in_schema
