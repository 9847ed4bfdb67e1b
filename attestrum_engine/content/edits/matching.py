"""One-to-one pairs: first by name, then by similarity. Among rivals, the most similar pair wins."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np

from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.base.sorting import Records, sorted_records
from attestrum_engine.base.spool import Spool
from attestrum_engine.content.coverage import READ, Unread
from attestrum_engine.content.documents import States
from attestrum_engine.content.edits.kinds import LEAST_SIMILARITY
from attestrum_engine.content.reader import Reader
from attestrum_engine.content.similar.pairs import Overlaps, overlaps_of, similar_pairs
from attestrum_engine.manifest.ids import Indices, Mask

STEP = 1 << 16
SORTED_AT_ONCE = 1 << 19

PAIR = np.dtype([(name, "<i8") for name in (*Overlaps._fields, "order")])
"""`order` is what it was last sorted by. Where a text is unread, `shared` is `UNREAD`."""
UNREAD = -1


class Matching:
    """Pairs the old side's documents with the new side's. It marks in `states` those it can't read."""

    def __init__(
        self, readers: Sequence[Reader], states: Sequence[States], progress: Progress
    ) -> None:
        self._readers, self._states, self._progress = readers, states, progress
        self.is_paired = [np.zeros(len(one), bool) for one in states]
        self.pairs = Spool(PAIR)

    def by_name(self, named: Iterable[tuple[Indices, Indices]]) -> None:
        unscored = Spool(PAIR)
        for old, new in named:
            pairs = np.zeros(len(old), PAIR)
            pairs["left"], pairs["right"], pairs["shared"] = old, new, UNREAD
            unscored.append(pairs)
        if not unscored:
            return

        def numbers() -> Iterator[tuple[Indices, Indices]]:
            return ((one["left"].copy(), one["right"].copy()) for one in unscored.batches(STEP))

        (old_reader, new_reader), (old_states, new_states) = self._readers, self._states
        read = overlaps_of(old_reader, old_states, new_reader, new_states, numbers, self._progress)
        # A pair that was read comes twice. It wins or loses the first time, with its similarity.
        self._take_best(chain(map(_as_records, read), unscored.batches(STEP)))

    def by_similarity(self) -> None:
        """Pair the rest, in rounds. Of many alike texts each meets few, so losers get another try."""
        while self._take_similar():
            pass

    def _take_similar(self) -> bool:
        """One round. Returns whether another may find more pairs."""
        asked = [only(one, ~self.is_paired[side]) for side, one in enumerate(self._states)]
        old, new = self._readers
        found = similar_pairs(old, asked[0], new, asked[1], LEAST_SIMILARITY, self._progress)
        has_losers = self._take_best(map(_as_records, found))
        for states, own in zip(self._states, asked, strict=True):
            note_unread(states, own)
        return has_losers and all(self.unpaired(side, READ).any() for side in (0, 1))

    def unpaired(self, side: int, state: int) -> Mask:
        return np.asarray((self._states[side] == state) & ~self.is_paired[side])

    def _take_best(self, candidates: Iterable[Records]) -> bool:
        """Take candidates from the best down. Returns whether any lost to a better one."""
        old_is_paired, new_is_paired = (one.data for one in self.is_paired)
        seen, before = 0, len(self.pairs)
        for pairs in self._best_first(candidates):
            taken = []
            numbers = zip(pairs["left"].tolist(), pairs["right"].tolist(), strict=True)
            for row, (old, new) in enumerate(numbers):
                if not (old_is_paired[old] or new_is_paired[new]):
                    old_is_paired[old] = new_is_paired[new] = True
                    taken.append(row)
            self.pairs.append(pairs[taken])
            seen += len(pairs)
            self._progress(Status("Pairing", len(self.pairs), min(map(len, self._states))))
        return seen > len(self.pairs) - before

    def _best_first(self, candidates: Iterable[Records]) -> Iterator[Records]:
        """The most similar first. Ties go to the least old id, and then to the least new one."""
        count = len(self._states[1])
        by_id = (_ordered(one, one["left"] * count + one["right"]) for one in candidates)
        return self._sorted(_ordered(one, -_rank(one)) for one in self._sorted(by_id))

    def _sorted(self, pairs: Iterable[Records]) -> Iterator[Records]:
        return sorted_records(pairs, "order", SORTED_AT_ONCE, self._progress)


def only(states: States, among: Mask) -> States:
    """The states with all but some documents as `NOT_ASKED`."""
    return np.where(among, states, np.uint8(Unread.NOT_ASKED))


def note_unread(states: States, of_some: States) -> None:
    """Take over what a pass with `only` some of the documents has found."""
    np.copyto(states, of_some, where=of_some != Unread.NOT_ASKED)


def as_overlaps(pairs: Records) -> Overlaps:
    return Overlaps(*(pairs[name] for name in Overlaps._fields))


def similarities(pairs: Records) -> np.typing.NDArray[np.float64]:
    """Each pair's Jaccard similarity. It is one division, which every machine rounds alike."""
    return np.asarray(pairs["shared"] / np.maximum(1, as_overlaps(pairs).union))


def _rank(pairs: Records) -> Indices:
    """Integers in the order of the pairs' similarities, as the bits of a positive float are."""
    return np.where(pairs["shared"] == UNREAD, -1, similarities(pairs).view(np.int64))


def _ordered(pairs: Records, order: Indices) -> Records:
    pairs = pairs.copy()
    pairs["order"] = order
    return pairs


def _as_records(overlaps: Overlaps) -> Records:
    pairs = np.zeros(len(overlaps.left), PAIR)
    for name, values in overlaps._asdict().items():
        pairs[name] = values
    return pairs
