"""Which documents hold half or more of which probes.

A template makes as many such pairs as probes times documents. So the walk of `walking.py` leaves
its documents in its own order, and for each probe the spans of them that hold it.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from attestrum_engine.base.errors import UsageError, nearest
from attestrum_engine.content.analysis import Found
from attestrum_engine.content.coverage import READ
from attestrum_engine.content.values import Values
from attestrum_engine.manifest.ids import Indices, Mask

STEP = 1 << 18


class Holders:
    """Probes are numbered from 0, through all files."""

    def __init__(self, overlap: Found) -> None:
        self._overlap, self._order = overlap, overlap.lists["documents"]
        self.files: dict[str, range] = {}
        """The probes of each."""
        self._probes = 0
        for file in overlap.details["summary"]["files"]:
            self.files[file["name"]] = range(self._probes, self._probes + file["probes"])
            self._probes += file["probes"]

    def counts(self, among: Mask) -> Indices:
        """For each probe, how many of these documents hold it."""
        is_among = [among[numbers] for numbers in self._order.batches(STEP)]
        before = np.cumsum(np.concatenate([[False], *is_among]), dtype=np.uint32)
        counts = np.zeros(self._probes, np.int64)
        for probes, starts, stops in self._spans():
            np.add.at(counts, probes, (before[stops] - before[starts]).astype(np.int64))
        return counts

    def first_holders(self, wanted: Indices, among: Mask) -> Indices:
        """For each of these sorted probes, the least of these documents that holds it."""
        firsts = np.full(len(wanted), len(among))
        for probes, starts, stops in self._spans():
            is_wanted = np.isin(probes, wanted)
            spans = zip(
                np.searchsorted(wanted, probes[is_wanted]),
                starts[is_wanted],
                stops[is_wanted],
                strict=True,
            )
            for place, start, stop in spans:
                documents = self._order.read(start, stop)
                firsts[place] = documents[among[documents]].min(initial=firsts[place])
        return firsts

    def as_column(self, column: str, name: str) -> Found:
        """Whether each document holds the probe `FILE#N`, or any of `FILE`."""
        states = self._overlap.states
        holds, values = self._holding(self._named(name)), Values(len(states), pa.bool_())
        for start in range(0, len(states), STEP):
            numbers = start + np.flatnonzero(states[start : start + STEP] == READ)
            values.put(numbers, pa.array(holds[numbers]))
        return replace(self._overlap, columns={column: values})

    def _holding(self, wanted: range) -> Mask:
        steps = np.zeros(len(self._order) + 1, np.int32)
        for probes, starts, stops in self._spans():
            is_wanted = (probes >= wanted.start) & (probes < wanted.stop)
            np.add.at(steps, starts[is_wanted], np.int32(1))
            np.add.at(steps, stops[is_wanted], np.int32(-1))
        depths, holds = np.cumsum(steps, out=steps)[:-1], np.zeros(len(self._overlap.states), bool)
        for number, documents in enumerate(self._order.batches(STEP)):
            holds[documents] = depths[number * STEP : (number + 1) * STEP] > 0
        return holds

    def _spans(self) -> Iterator[tuple[Indices, Indices, Indices]]:
        for values in self._overlap.lists["spans"].batches(3 * STEP):
            probes, starts, lengths = values.reshape(-1, 3).T
            yield probes, starts, starts + lengths

    def _named(self, name: str) -> range:
        if name in self.files:
            return self.files[name]
        file, _, number = name.rpartition("#")
        if file not in self.files:
            file = file or name
            raise UsageError(
                f"{file} is not among the files of probes. {nearest(file, self.files)}"
            )
        probes = self.files[file]
        if not (re.fullmatch("[1-9][0-9]{0,11}", number) and int(number) <= len(probes)):
            raise UsageError(f"There is no probe {name}. Its file has 1 to {len(probes)}.")
        return probes[int(number) - 1 : int(number)]
