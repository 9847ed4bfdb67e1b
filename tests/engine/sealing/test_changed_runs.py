"""A seal ends with an error, and leaves no manifest, if its temporary files lose or change rows."""

from concurrent.futures import Executor, Future
from pathlib import Path

import pyarrow as pa
import pytest

import attestrum_engine as engine
from attestrum_engine.base.errors import OutputError
from attestrum_engine.sealing import encoding, ranges, runs
from tests.support import corpora


def without_a_row(rows):
    return pa.concat_tables([rows[:1], rows[2:]])


def with_another_id(rows):
    ids = rows["document_id"].to_pylist()
    ids[1] = ids[1][:31] + bytes([ids[1][31] ^ 1])
    column = rows.schema.get_field_index("document_id")
    return rows.set_column(column, "document_id", pa.array(ids, pa.binary(32)))


def rewrite(path, change):
    rows = change(runs.joined(runs.read_run(path)))
    runs.write_run(path.parent, [rows] if len(rows) else []).replace(path)


class FaultyDisk(Executor):
    """Changes a run just before the first task of one kind reads it."""

    def __init__(self, kind, change):
        self._kind, self._change, self.has_changed = kind, change, False

    def submit(self, task, *arguments):
        part = getattr(getattr(task, "func", None), "__self__", None)
        if isinstance(part, self._kind) and not self.has_changed:
            run = part.rows if isinstance(part, encoding.RowGroup) else part.streams[0]
            if isinstance(run, ranges.LongRun):
                rewrite(run.files[0].path, self._change)
                self.has_changed = True
        future = Future()
        try:
            future.set_result(task(*arguments))
        except OutputError as error:
            future.set_exception(error)
        return future


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        (encoding.RowGroup, without_a_row),
        (encoding.RowGroup, with_another_id),
        (encoding.RowGroup, lambda rows: rows[:0]),
        (ranges.Range, without_a_row),
    ],
)
def test_a_run_that_changed_is_an_error(kind, change, monkeypatch):
    monkeypatch.setattr("attestrum_engine.sealing.rounds.FAN_IN", 2)
    monkeypatch.setattr("attestrum_engine.sealing.rows.RUN_BYTES", 1)
    monkeypatch.setattr("attestrum_engine.sealing.plan.TASK_BYTES", 1)
    for shard in range(4):
        corpora.save(f"c/{shard}.jsonl", [{"text": f"{shard} {n}"} for n in range(20)])
    disk = FaultyDisk(kind, change)
    with pytest.raises(OutputError, match="did not give back the rows"):
        engine.seal("c", "out", store=None, executor=disk)
    assert disk.has_changed
    assert not Path("out/manifest.parquet").exists()
