"""Row groups that were encoded apart make the file that one writer would have made."""

import io
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from attestrum_engine.manifest.schema import SCHEMA
from attestrum_engine.manifest.splicing import Splicer, encoded
from attestrum_engine.manifest.writer import OPTIONS
from tests.support.manifests import row


def random_group(random):
    rows = [
        row(
            random.randrange(999),
            random.choice([{}, {"rsl_permits": "search"}]),
            source_url=random.choice([None, random.randbytes(random.choice([3, 9000])).hex()]),
            chunk_refs=random.choice([None, [], [random.randbytes(32)] * 3]),
        )
        | {"input_ordinal": number, "occurrence_index": 0}
        for number in range(random.choice([1, 5, 200]))
    ]
    return pa.Table.from_pylist(rows, SCHEMA)


def by_one_writer(groups, footer):
    sink = io.BytesIO()
    with pq.ParquetWriter(sink, SCHEMA, **OPTIONS) as writer:
        for group in groups:
            writer.write_table(group)
        writer.add_key_value_metadata(footer)
    creator = pq.read_metadata(sink).created_by.encode()
    data = sink.getvalue()
    length = int.from_bytes(data[-8:-4], "little") - len(creator) + len("attestrum-tui")
    data = data[:-8].replace(bytes([len(creator)]) + creator, b"\x0dattestrum-tui")
    return data + length.to_bytes(4, "little") + b"PAR1"


@pytest.mark.parametrize("count", [0, 1, 14, 15, 16])  # Thrift spells a list of 15 another way.
def test_the_bytes_are_those_of_one_writer(count):
    random, file = Random(count), io.BytesIO()
    groups = [random_group(random) for _ in range(count)]
    footer = {"z": "é" * random.randrange(300), "a": ""}
    splicer = Splicer(file)
    for group in groups:
        cut = random.randrange(len(group))
        splicer.add(encoded(pa.concat_tables([group[:cut], group[cut:]]), OPTIONS))
    splicer.finish(encoded(SCHEMA.empty_table(), OPTIONS, footer))
    assert file.getvalue() == by_one_writer(groups, footer)


def test_offsets_past_4_gb_are_kept():
    class FarIn(io.BytesIO):
        def tell(self):
            return super().tell() + (1 << 40)

    group, file = random_group(Random(0)), FarIn()
    splicer = Splicer(file)
    splicer.add(encoded(group, OPTIONS))
    splicer.finish(encoded(SCHEMA.empty_table(), OPTIONS))
    metadata = pq.read_metadata(io.BytesIO(file.getvalue()))
    assert metadata.row_group(0).column(0).data_page_offset == (1 << 40) + len("PAR1")
