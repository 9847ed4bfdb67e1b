"""Ranges of sorted rows: the tasks into which a merge is cut.

A merge leaves its rows in a row of small files, each known by its first and last key. So a later
merge can be cut anywhere, and each part opens only the files that it needs. A key is an id and an
ordinal, so even the copies of one document can be shared out.
"""

import os
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from attestrum_engine.base.errors import writing
from attestrum_engine.sealing import runs
from attestrum_engine.sealing.runs import Key, key_at

FILE_BYTES = 1 << 24
_BELOW_ALL, _ABOVE_ALL = (b"", 0), (b"\xff" * 33, 0)


class RunFile(NamedTuple):
    path: Path
    first: Key
    last: Key


@dataclass(frozen=True)
class LongRun:
    """A stream of the rows of `files`, from the key `low` up to but not including `high`."""

    files: Sequence[RunFile]
    low: Key = _BELOW_ALL
    high: Key = _ABOVE_ALL

    def between(self, low: Key, high: Key) -> "LongRun":
        start = bisect_left(self.files, low, key=lambda file: file.last)
        stop = bisect_left(self.files, high, key=lambda file: file.first)
        return LongRun(self.files[start:stop], low, high)

    def __call__(self) -> Iterator[pa.Table]:
        for file in self.files:
            with closing(runs.read_run(file.path)) as tables:
                for table in tables:
                    start, stop = _rows_below(table, self.low), _rows_below(table, self.high)
                    if start < stop:
                        yield table[start:stop]
                    if stop < len(table):
                        return

    def remove_spent_files(self) -> None:
        """Call it once its rows, and all before them, are no longer needed."""
        for file in self.files:
            if file.last < self.high:
                file.path.unlink()


def _rows_below(table: pa.Table, key: Key) -> int:
    if key <= key_at(table, 0):
        return 0
    if key > key_at(table, len(table) - 1):
        return len(table)
    return bisect_left(range(len(table)), key, key=partial(key_at, table))


@dataclass(frozen=True)
class Range:
    """One range of keys, of some streams. It changes none of them, so it may be merged twice."""

    streams: Sequence[runs.Stream]

    def steps(self) -> Iterator[pa.Table]:
        """Tables that follow each other in order, and are each still to be sorted."""
        return (runs.joined(parts.values()) for parts in runs.in_step(self.streams))

    def write(self, folder: Path) -> list[RunFile]:
        """Once the folder is gone, it stops."""
        with writing(folder):
            return write_long_run(folder, map(runs.sort, self.steps()))

    def remove_spent_files(self) -> None:
        """Call it once this range, and all before it, are merged."""
        for stream in self.streams:
            if isinstance(stream, LongRun):
                stream.remove_spent_files()


def ranges_of(streams: Sequence[runs.Stream]) -> list[Range]:
    """In order. Each has about a file's worth of rows for each stream, and at most twice that."""
    long_runs = [stream for stream in streams if isinstance(stream, LongRun)]
    if not streams or len(long_runs) < len(streams):  # The others can only be read whole.
        return [Range(streams)]
    firsts = sorted(file.first for run in long_runs for file in run.files)
    cuts = [_BELOW_ALL, *firsts[len(streams) :: len(streams)], _ABOVE_ALL]
    return [Range([run.between(low, high) for run in long_runs]) for low, high in pairwise(cuts)]


def write_long_run(folder: Path, tables: Iterable[pa.Table]) -> list[RunFile]:
    files, rest = [], iter(tables)
    for first in rest:
        path = folder / f"{os.urandom(8).hex()}.run"  # A new name, in case the task runs twice.
        with pa.OSFile(str(path), "wb") as file:
            for last in chain([first], rest):
                runs.append_to_run(file, last)
                if file.tell() >= FILE_BYTES:
                    break
        files.append(RunFile(path, key_at(first, 0), key_at(last, len(last) - 1)))
    return files
