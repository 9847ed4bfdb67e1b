"""Rows as CSV, JSON Lines or Parquet."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

import polars as pl
import pyarrow.parquet as pq

from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.files import PathLike, replacing
from attestrum_engine.base.progress import Progress, unwatched
from attestrum_engine.base.text import FORMULA_START
from attestrum_engine.filters.columns import RELABEL_COLUMNS
from attestrum_engine.query.audit import Audit
from attestrum_engine.query.scope import Scope

Writer = Callable[[Iterable[pl.DataFrame], BinaryIO], None]

_TIMES_AS_TEXT = pl.selectors.datetime().dt.to_string("%Y-%m-%dT%H:%M:%S%.3fZ")


def write_json_lines(frames: Iterable[pl.DataFrame], file: BinaryIO) -> None:
    for frame in frames:
        for part in frame.with_columns(_TIMES_AS_TEXT).iter_slices(1 << 15):
            file.write(part.write_ndjson().encode())


def write_csv(frames: Iterable[pl.DataFrame], file: BinaryIO) -> None:
    for number, frame in enumerate(frames):
        flat = frame.unnest(pl.selectors.struct(), separator=".").with_columns(
            pl.selectors.by_name("chunk_refs", require_all=False).list.join(" "),
            *(_as_json(name) for name in frame.columns if name in RELABEL_COLUMNS),
            _TIMES_AS_TEXT,
        )
        harmless = flat.with_columns(pl.col(pl.String).str.replace(FORMULA_START, "'$0"))
        file.write(
            harmless.write_csv(include_header=not number, quote_style="non_numeric").encode()
        )


def _as_json(name: str) -> pl.Expr:
    """A label may hold any separator, so a list of labels is written as JSON."""
    wrapped = pl.struct(labels=name).struct.json_encode()
    bare = wrapped.str.strip_prefix('{"labels":').str.strip_suffix("}")
    return pl.when(pl.col(name).is_not_null()).then(bare).alias(name)


def write_parquet(frames: Iterable[pl.DataFrame], file: BinaryIO) -> None:
    with ExitStack() as stack:
        writer = None
        for table in map(pl.DataFrame.to_arrow, frames):
            writer = writer or stack.enter_context(
                pq.ParquetWriter(file, table.schema, compression="zstd")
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


def save_rows(audit: Audit, scope: Scope, path: PathLike, progress: Progress = unwatched) -> int:
    """Write the scope's rows in the format that the name ends in, and return how many there are."""
    write, counts = writer_for(path), []

    def frames() -> Iterable[pl.DataFrame]:
        for frame in audit.require_roots().frames(scope, progress):
            counts.append(len(frame))
            yield frame

    with replacing(
        Path(path), [file for manifest in audit.manifests for file in manifest.files]
    ) as file:
        write(frames(), file)
    return sum(counts)
