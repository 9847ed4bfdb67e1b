"""Which items of two sequences go together, in time that is about linear in their length.

difflib alone is quadratic. As in patience diff, runs that each side has just once cut the work up.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from difflib import SequenceMatcher

WINDOW = 200
"""How many items of each side difflib gets at a time."""
RUN_LENGTHS = (8, 3)
DEEPEST = 8

Pair = tuple[int, int]


def aligned(
    old: Sequence[Hashable],
    new: Sequence[Hashable],
    pause: Callable[[], object],
    *,
    is_rough: bool = False,
) -> list[Pair]:
    """The places of equal items, rising on both sides. `pause` is called often, and may raise.

    A rough alignment has only the items that occur once, and the equal ones next to them.
    """
    pairs: list[Pair] = []

    def between(i: int, j: int, k: int, m: int, depth: int) -> None:
        """Add the pairs of `old[i:j]` and `new[k:m]`: equal starts, the middle, equal ends."""
        while i < j and k < m and old[i] == new[k]:
            pairs.append((i, k))
            i, k = i + 1, k + 1
        end = j
        while i < j and k < m and old[j - 1] == new[m - 1]:
            j, m = j - 1, m - 1
        if i < j and k < m:
            pause()
            anchors: list[Pair] = []
            if depth < DEEPEST and (is_rough or max(j - i, m - k) > WINDOW):
                for length in [1] if is_rough else RUN_LENGTHS:
                    anchors = [(i + a, k + b) for a, b in _anchors(old[i:j], new[k:m], length)]
                    if anchors:
                        break
            for a, b in anchors:
                between(i, a, k, b, depth + 1)
                pairs.append((a, b))
                i, k = a + 1, b + 1
            if anchors:
                between(i, j, k, m, depth + 1)
            elif not is_rough:
                pairs.extend((i + a, k + b) for a, b in _by_windows(old[i:j], new[k:m], pause))
        pairs.extend((j + step, m + step) for step in range(end - j))

    between(0, len(old), 0, len(new), 0)
    return pairs


def _anchors(old: Sequence[Hashable], new: Sequence[Hashable], length: int) -> list[Pair]:
    """The most runs that occur once on each side, and in the same order."""
    places = _single_runs(new, length)
    found = [(at, places[run]) for run, at in _single_runs(old, length).items() if run in places]
    ends: list[int] = []  # The longest rising subsequence, by patience sorting.
    ranks = []
    for _, place in found:
        rank = bisect_left(ends, place)
        ends[rank : rank + 1] = [place]
        ranks.append(rank)
    chain: list[Pair] = []
    for pair, rank in zip(reversed(found), reversed(ranks), strict=True):
        if rank == len(ends) - len(chain) - 1:
            chain.append(pair)
    return chain[::-1]


def _single_runs(items: Sequence[Hashable], length: int) -> dict[Hashable, int]:
    """Where each run of `length` items is, for those that occur only once."""
    runs = [tuple(items[at : at + length]) for at in range(len(items) - length + 1)]
    counts = Counter(runs)
    return {run: at for at, run in enumerate(runs) if counts[run] == 1}


def _by_windows(
    old: Sequence[Hashable], new: Sequence[Hashable], pause: Callable[[], object]
) -> list[Pair]:
    """The equal items by difflib, a `WINDOW` at a time."""
    pairs: list[Pair] = []
    i = k = 0
    while i < len(old) and k < len(new):
        if old[i] == new[k]:
            found = [(i, k)]
        else:
            pause()
            matcher = SequenceMatcher(
                None, old[i : i + WINDOW], new[k : k + WINDOW], autojunk=False
            )
            blocks = matcher.get_matching_blocks()
            found = [(i + a + n, k + b + n) for a, b, size in blocks for n in range(size)]
        pairs += found
        i, k = (found[-1][0] + 1, found[-1][1] + 1) if found else (i + WINDOW, k + WINDOW)
    return pairs
