"""Cuts a corpus into tasks. How it is cut never shows in the manifest."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from attestrum_engine.sources import wikitext
from attestrum_engine.sources.corpus import Group
from attestrum_engine.sources.documents import BLOCK_BYTES, Block
from attestrum_engine.sources.file import SourceFile
from attestrum_engine.sources.reading import Reader, whole_file_runs

TASK_BYTES = 1 << 29
MOST_STREAM_SHARERS = 8  # Each task that shares a stream reads all of it.
_FILE_COST, _SHARD_COST = 1 << 13, 1 << 17  # Opening one takes as long as this many bytes do.


@dataclass(frozen=True)
class Unit:
    """What is read from start to end: one shard or archive, some whole files, or all of WikiText."""

    number: int
    group: Group

    @cached_property
    def size(self) -> int:
        return sum(file.size for file in self.group.files)

    @cached_property
    def cost(self) -> int:
        return sum(
            file.size * (3 if file.compression else 1)
            + (_SHARD_COST if file.format else _FILE_COST)
            for file in self.group.files
        )

    def most_sharers(self) -> int:
        first = self.group.files[0]
        if first.format == "parquet" and not first.compression and not self.group.options.recipe:
            return max(1, self.size // BLOCK_BYTES)
        return MOST_STREAM_SHARERS if first.format or self.group.options.recipe else 1

    def blocks(
        self, sharers: int, *, may_stream: bool
    ) -> Generator[tuple[SourceFile, Block], None, None]:
        """Each with the file that it is from, which may be a member of an archive."""
        files, options = self.group.files, self.group.options
        if options.recipe:
            from attestrum_engine.sources.wikitext import passages  # Few seals need it.

            yield from ((files[0], block) for block in passages.blocks(files, options))
        else:
            yield from Reader(sharers, may_stream=may_stream).blocks(files, options)


class Share(NamedTuple):
    """The blocks of a unit whose number leaves `turn` when divided by `sharers`."""

    unit: Unit
    turn: int = 0
    sharers: int = 1


def units_of(groups: Sequence[Group]) -> list[Unit]:
    parts = []
    for group in groups:
        if group.options.recipe and group.files:
            parts.append(Group(group.files, group.options.over(wikitext.LABELS), group.exclusions))
            continue
        for is_shard, alike in groupby(group.files, lambda file: bool(file.format)):
            files = list(alike)
            runs = ([file] for file in files) if is_shard else whole_file_runs(files)
            parts += [Group(run, group.options, group.exclusions) for run in runs]
    return [Unit(number, part) for number, part in enumerate(parts)]


def tasks_for(units: Sequence[Unit], workers: int) -> list[list[Share]]:
    total = sum(unit.cost for unit in units)
    fair = max(1, total // workers)
    tasks: list[list[Share]] = []
    small: list[Share] = []
    small_cost = 0
    for unit in units:
        cost = unit.cost
        sharers = min(unit.most_sharers(), workers, round(cost / fair + 0.35))
        if sharers > 1:
            tasks += [[Share(unit, turn, sharers)] for turn in range(sharers)]
            continue
        small.append(Share(unit))
        small_cost += cost
        if small_cost >= min(TASK_BYTES, fair if workers == 1 else fair // 4):
            tasks.append(small)
            small, small_cost = [], 0
    tasks += [small] if small else []
    # The longest go first, so that no core is left with one at the end.
    return sorted(tasks, key=lambda task: -sum(share.unit.cost // share.sharers for share in task))
