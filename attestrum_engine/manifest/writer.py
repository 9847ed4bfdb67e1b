"""The one writer. The file's bytes depend on the rows and the recipe, and on nothing else."""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path

import pyarrow as pa

from attestrum_engine.base import names
from attestrum_engine.base.threads import mapped
from attestrum_engine.manifest import ids
from attestrum_engine.manifest.arrays import contiguous
from attestrum_engine.manifest.merkle.tree import MerkleTree
from attestrum_engine.manifest.recorded import Recorder
from attestrum_engine.manifest.schema import SCHEMA
from attestrum_engine.manifest.sizes import pieces
from attestrum_engine.manifest.splicing import Splicer, encoded

PROFILE = "attestrum-tui-zstd3-plain-v2"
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

EncodeEach = Callable[[Iterable[pa.Table]], Generator[pa.Buffer, None, None]]
"""Gives what `encode_group` would for each group, in order."""


def encode_group(group: pa.Table) -> pa.Buffer:
    return encoded(group, OPTIONS)


def encode_on_threads(groups: Iterable[pa.Table]) -> Generator[pa.Buffer, None, None]:
    return mapped(encode_group, groups)


def write_manifest(
    path: Path,
    tables: Iterable[pa.Table],
    rows: int,
    recipe: str | None,
    more_footer: Mapping[str, str] | None = None,
    *,
    knows_recorded: bool = True,
    last_footer: Callable[[], Mapping[str, str]] = dict,
    encode_each: EncodeEach = encode_on_threads,
) -> str:
    """Write `rows` sorted rows, and return their root. A signal that was not recorded is null.

    `last_footer` is called once all `tables` have been drawn.
    """
    tree, recorder = MerkleTree(rows), Recorder(rows)
    footer = {names.VERSION_KEY: names.SCHEMA_VERSION, names.PROFILE_KEY: PROFILE}
    if recipe is not None:
        footer[names.RECIPE_KEY] = recipe
    footer |= more_footer or {}

    def groups() -> Iterator[pa.Table]:
        for group in row_groups(map(recorder.stored, tables), SCHEMA, GROUP_BYTES):
            tree.add(ids.from_arrow(contiguous(group["document_id"])))
            yield group

    with path.open("wb") as file, closing(encode_each(groups())) as parts:
        splicer = Splicer(file)
        for part in parts:
            splicer.add(part)
        if knows_recorded:
            footer[names.RECORDED_KEY] = recorder.result().encode()
        splicer.finish(encoded(SCHEMA.empty_table(), OPTIONS, {**footer, **last_footer()}))
    return tree.root()


def row_groups(
    tables: Iterable[pa.Table], schema: pa.Schema, most_bytes: int
) -> Iterator[pa.Table]:
    """Each is full, but for the last."""
    pending, size = schema.empty_table(), 0
    for table in filter(len, tables):
        pending = pa.concat_tables([pending, table.select(schema.names).cast(schema)])
        size += table.nbytes  # At least that of its labels.
        if len(pending) > GROUP_ROWS or size > most_bytes:
            *full, pending = pieces(pending, GROUP_ROWS, most_bytes)
            size = pending.nbytes
            yield from full
    if len(pending):
        yield pending
