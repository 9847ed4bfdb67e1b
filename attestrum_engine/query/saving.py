"""Rows as CSV, JSON Lines or Parquet."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import BinaryIO

import polars as pl
import pyarrow.parquet as pq

from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.files import PathLike, replacing
from attestrum_engine.base.names import FIELD_PREFIX
from attestrum_engine.base.progress import Progress, unwatched
from attestrum_engine.base.threads import ahead
from attestrum_engine.filters.columns.json_text import as_json, json_lines
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.query.audit import Audit
from attestrum_engine.query.listing.formulas import without_formulas
from attestrum_engine.query.scope import Scope

Writer = Callable[[Iterable[pl.DataFrame], BinaryIO], None]

_SELDOM_REPEATED = (
    "document_id",
    "sha256",
    "source_url",
    "registered_domain",
    "input_ordinal",
    "fetched_at",
    "size_bytes",
)
SLICE_ROWS, SLICE_BYTES = 1 << 15, 1 << 25


def _times_as_text(frame: pl.DataFrame) -> pl.DataFrame:
    """In UTC, unless a kept field's time has no zone."""
    zoned, kept = pl.selectors.datetime(time_zone="*"), pl.selectors.starts_with(FIELD_PREFIX)
    return frame.with_columns(
        (zoned - kept).dt.convert_time_zone("UTC").dt.to_string("%Y-%m-%dT%H:%M:%S%.3fZ"),
        (zoned & kept).dt.convert_time_zone("UTC").dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ"),
        pl.selectors.datetime(time_zone=None).dt.to_string("%Y-%m-%dT%H:%M:%S%.f"),
    )


def _slices(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Rows can share one long label in memory, but not in a file. An empty frame stays one."""
    for frame in frames:
        texts = frame.select(pl.col(pl.String).str.len_bytes().max().fill_null(0))
        longest_row = sum(texts.row(0)) if texts.width else 0
        step = max(1, min(SLICE_ROWS, SLICE_BYTES // max(1, longest_row)))
        yield from (frame[start : start + step] for start in range(0, max(1, len(frame)), step))


def write_json_lines(frames: Iterable[pl.DataFrame], file: BinaryIO) -> None:
    for frame in _slices(frames):
        file.write(json_lines(_times_as_text(frame)))


def write_csv(frames: Iterable[pl.DataFrame], file: BinaryIO) -> None:
    for number, frame in enumerate(_slices(frames)):
        if "signals" in frame.columns:
            frame = frame.drop("^signals[.].*$").unnest("signals", separator=".")
        if "chunk_refs" in frame.columns:
            frame = frame.with_columns(pl.col("chunk_refs").list.join(" "))
        # A label may hold any separator, so other lists are written as JSON.
        nested = [name for name, kind in frame.schema.items() if kind.is_nested()]
        flat = _times_as_text(frame).with_columns(
            as_json(pl.col(name)).alias(name) for name in nested
        )
        harmless = without_formulas(flat)
        file.write(
            harmless.write_csv(include_header=not number, quote_style="non_numeric").encode()
        )


def write_parquet(frames: Iterable[pl.DataFrame], file: BinaryIO) -> None:
    with ExitStack() as stack:
        writer = None
        for table in stack.enter_context(
            closing(ahead(map(pl.DataFrame.to_arrow, _slices(frames)), 1))
        ):
            if writer is None:
                # A dictionary of values that seldom repeat only costs time. So do statistics,
                # since rows in order of id have all labels in each row group.
                repeating = [name for name in table.column_names if name not in _SELDOM_REPEATED]
                options = {"use_dictionary": repeating, "write_statistics": False}
                writer = stack.enter_context(
                    pq.ParquetWriter(file, table.schema, compression="zstd", **options)
                )
            if len(table):
                writer.write_table(table)


WRITERS: dict[str, Writer] = {
    ".csv": write_csv,
    ".jsonl": write_json_lines,
    ".parquet": write_parquet,
}


def writer_for(path: PathLike) -> Writer:
    if writer := WRITERS.get(Path(path).suffix.lower()):
        return writer
    raise UsageError(
        f"{path}: the name must end in .csv, .jsonl or .parquet, which picks the format."
    )


def save_rows(
    audit: Audit,
    scope: Scope,
    path: PathLike,
    progress: Progress = unwatched,
    *,
    columns: Sequence[str] | None = None,
) -> int:
    """Write the scope's rows in the format that the name ends in, and return how many there are."""
    frames = audit.require_roots().frames(scope, progress, columns=columns)
    return save_frames(frames, path, audit.manifests)


def save_frames(
    frames: Iterable[pl.DataFrame], path: PathLike, manifests: Sequence[Manifest]
) -> int:
    write, counts = writer_for(path), []

    def counted() -> Iterable[pl.DataFrame]:
        for frame in frames:
            counts.append(len(frame))
            yield frame

    with replacing(Path(path), [file for manifest in manifests for file in manifest.files]) as file:
        write(counted(), file)
    return sum(counts)
