"""The one writer. The file's bytes depend on the rows and the recipe, and on nothing else."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from attestrum_engine.base import names
from attestrum_engine.base.threads import ahead
from attestrum_engine.manifest import ids
from attestrum_engine.manifest.footer import FOOTER_BYTES
from attestrum_engine.manifest.merkle.tree import MerkleTree
from attestrum_engine.manifest.recorded import Recorder
from attestrum_engine.manifest.schema import SCHEMA
from attestrum_engine.manifest.sizes import pieces

PROFILE = "attestrum-tui-zstd3-plain-v2"
CREATED_BY = b"attestrum-tui"
GROUP_ROWS = 1 << 16
GROUP_BYTES = 1 << 25
"""Of labels. A group ends early only where they average over 512 bytes a row."""

# Every option is spelt out, because pyarrow's defaults change between releases.
OPTIONS = {
    "version": "2.4",
    "data_page_version": "1.0",
    "data_page_size": 1 << 20,
    "max_rows_per_page": 1 << 14,
    "write_batch_size": 1024,
    "compression": "zstd",
    "compression_level": 3,
    "use_dictionary": False,
    "use_byte_stream_split": False,
    "use_compliant_nested_type": False,
    "write_statistics": False,
    "write_page_index": False,
    "write_page_checksum": True,
    "store_schema": False,
}


def write_manifest(
    path: Path,
    tables: Iterable[pa.Table],
    rows: int,
    recipe: str | None,
    more_footer: Mapping[str, str] | None = None,
    *,
    knows_recorded: bool = True,
    last_footer: Callable[[], Mapping[str, str]] = dict,
) -> str:
    """Write `rows` sorted rows, and return their root. A signal that was not recorded is null.

    `tables` is drawn on another thread, so that the encoder, the slowest stage, never waits.
    `last_footer` is called once they have all been drawn.
    """
    tree, recorder = MerkleTree(rows), Recorder(rows)
    footer = {names.VERSION_KEY: names.SCHEMA_VERSION, names.PROFILE_KEY: PROFILE}
    if recipe is not None:
        footer[names.RECIPE_KEY] = recipe
    footer |= more_footer or {}
    with pq.ParquetWriter(path, SCHEMA, **OPTIONS) as writer:
        for group in ahead(row_groups(map(recorder.stored, tables), SCHEMA, GROUP_BYTES)):
            tree.add(ids.from_arrow(group["document_id"].chunk(0)))
            writer.write_table(group, GROUP_ROWS)
        if knows_recorded:
            footer[names.RECORDED_KEY] = recorder.result().encode()
        writer.add_key_value_metadata({**footer, **last_footer()})
    pin_creator(path)
    return tree.root()


def row_groups(
    tables: Iterable[pa.Table], schema: pa.Schema, most_bytes: int
) -> Iterator[pa.Table]:
    """Full groups, each in one piece: where a column's chunks end, its pages may too."""
    pending, size = schema.empty_table(), 0
    for table in filter(len, tables):
        pending = pa.concat_tables([pending, table.select(schema.names).cast(schema)])
        size += table.nbytes  # At least that of its labels.
        if len(pending) > GROUP_ROWS or size > most_bytes:
            *full, pending = pieces(pending, GROUP_ROWS, most_bytes)
            size = pending.nbytes
            yield from (group.combine_chunks() for group in full)
    if len(pending):
        yield pending.combine_chunks()


def pin_creator(path: Path) -> None:
    """Take pyarrow's version out of the footer, where it stands behind its length in one byte."""
    with pq.ParquetFile(path, thrift_string_size_limit=FOOTER_BYTES) as parquet:
        creator = parquet.metadata.created_by.encode()
    with path.open("r+b") as file:
        file.seek(-8, 2)
        length = int.from_bytes(file.read(4), "little")
        start = file.seek(-8 - length, 2)
        before, _, after = file.read(length).rpartition(bytes([len(creator)]) + creator)
        footer = before + bytes([len(CREATED_BY)]) + CREATED_BY + after
        file.seek(start)
        file.write(footer + len(footer).to_bytes(4, "little") + b"PAR1")
        file.truncate()
