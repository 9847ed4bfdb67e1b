"""Sorted streams of batches, walked side by side in flat memory. Every join and merge does this."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, Generic, Protocol, Self, TypeVar


class Batch(Protocol):
    def __len__(self) -> int: ...
    def __getitem__(self, span: slice, /) -> Self: ...


B = TypeVar("B", bound=Batch)
T = TypeVar("T")


class Cursor(Generic[B]):
    """The rows of one stream that were read, and not yet taken. `key_at` gives a row's sort key."""

    def __init__(self, batches: Iterator[B], key_at: Callable[[B, int], Any]) -> None:
        self._batches, self._key_at = batches, key_at
        self.rows: B | None = None
        self.fewest_rows = 1
        self.is_drained = False

    def __len__(self) -> int:
        return 0 if self.rows is None else len(self.rows)

    def hold(self, batch: B) -> None:
        """A subclass that raises `fewest_rows` must join the batch to the rows that are left."""
        self.rows = batch

    def refill(self) -> bool:
        while not self.is_drained and len(self) < self.fewest_rows:
            batch = next(self._batches, None)
            if batch is None:
                self.is_drained = True
            else:
                self.hold(batch)
        return len(self) > 0

    def last_key(self) -> Any:
        assert self.rows is not None
        return self._key_at(self.rows, len(self) - 1)

    def take_through(self, key: Any) -> B:
        assert self.rows is not None
        end = bisect_right(range(len(self)), key, key=partial(self._key_at, self.rows))
        taken, self.rows = self.rows[:end], self.rows[end:]
        return taken


def in_step(cursors: Iterable[Cursor[B]]) -> Iterator[dict[int, B]]:
    """Range after range of keys: the rows in it, under the number of each stream that has any left."""
    live = dict(enumerate(cursors))
    while live := {number: cursor for number, cursor in live.items() if cursor.refill()}:
        unfinished = [cursor.last_key() for cursor in live.values() if not cursor.is_drained]
        bound = min(unfinished or [max(cursor.last_key() for cursor in live.values())])
        yield {number: cursor.take_through(bound) for number, cursor in live.items()}


def within_fan_in(
    runs: Sequence[T], fan_in: int, merge_each: Callable[[list[Sequence[T]]], Iterable[T]]
) -> Sequence[T]:
    """At most `fan_in` runs, by merging no more groups of them than that takes."""
    while len(runs) > fan_in:
        needed = -(-(len(runs) - fan_in) // (fan_in - 1))
        groups = [runs[start : start + fan_in] for start in range(0, len(runs), fan_in)][:needed]
        runs = [*merge_each(groups), *runs[len(groups) * fan_in :]]
    return runs
