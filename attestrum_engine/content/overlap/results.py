"""What was found of each probe, as an analysis's details hold it. They have no text."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from attestrum_engine.content.overlap.files import ProbeFile
from attestrum_engine.content.overlap.probes import Counts, FileRead
from attestrum_engine.content.overlap.walking import Best
from attestrum_engine.manifest import ids
from attestrum_engine.store.tables import release

VERDICTS = ("found", "partial", "absent", "too short")
FOUND, PARTIAL, ABSENT, TOO_SHORT = range(4)
BOILERPLATE_EXAMPLES = 20
ROWS_AT_ONCE = 1 << 16

_ROW = np.dtype(
    [
        ("words", "<u4"),
        ("covered", "<u4"),
        ("boilerplate", "<u4"),
        ("documents", "<i8"),
        ("id", np.uint8, 32),
    ]
)
Rows = NDArray[np.void]


def rows_of(words: Counts, best: Best, boilerplate: Counts, document_ids: ids.Ids) -> Rows:
    rows = np.zeros(len(words), _ROW)
    rows["words"], rows["covered"], rows["boilerplate"] = words, best.covered, boilerplate
    rows["documents"] = best.documents
    held = np.flatnonzero(best.covered)
    held = held[np.argsort(best.document[held])]  # So that few pages of ids are read at a time.
    for start in range(0, len(held), ROWS_AT_ONCE):
        some = held[start : start + ROWS_AT_ONCE]
        rows["id"][some] = document_ids[best.document[some]]
        release(document_ids)
    return rows


def details_of(
    files: Sequence[ProbeFile],
    read: Sequence[FileRead],
    rows: Rows,
    *,
    documents: int,
    boilerplate_runs: int,
) -> dict[str, Any]:
    ends = accumulate(one.probes for one in read)
    of_files = [
        {
            "name": file.name,
            "bytes": file.source.size,
            "blake3": file.blake3,
            "sha256": file.sha256,
            "left_out": one.skipped.counts.total() + one.skipped.records.total(),
            **_counts(rows[end - one.probes : end]),
        }
        for file, one, end in zip(files, read, ends, strict=True)
    ]
    marked = np.flatnonzero(rows["boilerplate"])
    commonest = marked[np.argsort(-rows["documents"][marked], kind="stable")]
    examples = _frame(of_files, rows, commonest[:BOILERPLATE_EXAMPLES])
    summary = {
        "files": of_files,
        **_counts(rows),
        "documents_with_overlap": documents,
        "boilerplate": {
            "runs": boilerplate_runs,
            "examples": examples.select("probe", "documents", share="boilerplate").to_dicts(),
        },
    }
    left_out = [
        line for one in read for line in one.skipped.file_lines() + one.skipped.record_lines()
    ]
    return {"summary": summary, "left_out": left_out, "probes": rows.view(np.uint8).data}


def probe_frames(details: Mapping[str, Any]) -> Iterator[pl.DataFrame]:
    """A row for each probe, in order and a piece at a time.

    Beside the columns of overlap.csv, `words` are those that count, and `boilerplate` is the share
    of them that lies in boilerplate.
    """
    rows = np.frombuffer(details["probes"], _ROW)
    for start in range(0, len(rows), ROWS_AT_ONCE):
        numbers = np.arange(start, min(start + ROWS_AT_ONCE, len(rows)))
        yield _frame(details["summary"]["files"], rows, numbers)


def best_probes(details: Mapping[str, Any], most: int) -> pl.DataFrame:
    """As `probe_frames`, for those with the largest shares above 0."""
    rows = np.frombuffer(details["probes"], _ROW)
    held = np.flatnonzero(rows["covered"])
    order = np.argsort(-(rows["covered"][held] / rows["words"][held]), kind="stable")
    return _frame(details["summary"]["files"], rows, held[order[:most]])


def _verdicts(rows: Rows) -> NDArray[np.int64]:
    words, covered = rows["words"], rows["covered"]
    return np.select(
        [words == 0, covered == 0, 2 * covered < words], [TOO_SHORT, ABSENT, PARTIAL], FOUND
    )


def _counts(rows: Rows) -> dict[str, Any]:
    counts = np.bincount(_verdicts(rows), minlength=len(VERDICTS)).tolist()
    verdicts = dict(zip(VERDICTS, counts, strict=True))
    return {
        "probes": len(rows),
        "verdicts": verdicts,
        "rates": {verdict: count / len(rows) for verdict, count in verdicts.items()},
        "with_boilerplate": int(np.count_nonzero(rows["boilerplate"])),
    }


def _frame(files: Sequence[Mapping[str, Any]], rows: Rows, numbers: ids.Indices) -> pl.DataFrame:
    starts = np.cumsum([0, *(file["probes"] for file in files)])
    in_file, rows = np.searchsorted(starts, numbers, "right") - 1, rows[numbers]
    words = np.maximum(rows["words"], 1)
    frame = pl.DataFrame(
        {
            "file": pl.Series([file["name"] for file in files]).gather(in_file),
            "number": numbers - starts[in_file] + 1,
            "share": rows["covered"] / words,
            "document_id": pl.Series(ids.to_arrow(np.ascontiguousarray(rows["id"]))),
            "verdict": pl.Series(VERDICTS).gather(_verdicts(rows)),
            "documents": rows["documents"].copy(),
            "words": rows["words"].astype(np.int64),
            "boilerplate": rows["boilerplate"] / words,
        }
    )
    return frame.select(
        pl.format("{}#{}", "file", "number").alias("probe"),
        "share",
        pl.when(pl.col("documents") > 0).then(pl.col("document_id").bin.encode("hex")),
        *("verdict", "documents", "words", "boilerplate", "file", "number"),
    )
