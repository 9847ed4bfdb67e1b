"""py3langid's model, in integers, so that every machine gives a text the same scores.

It is naive Bayes. An automaton finds the byte sequences that it knows, its features, and each adds
its log-probability in a language, times the logarithm of one more than its count.
"""

import io
import lzma
from decimal import Context
from functools import cache
from importlib.resources import files
from threading import Lock
from typing import NamedTuple

import numpy as np
from numpy import int32, uint64
from numpy.typing import NDArray

from attestrum_engine.base.compiled import kernel
from attestrum_engine.content.words import Bytes

Integers = NDArray[np.int32]

PASSAGE_BYTES = 256
"""The most that is scored at once."""
_COST_STEPS, _WEIGHT_STEPS = 16, 16
NAT = _COST_STEPS * _WEIGHT_STEPS
"""The cost that makes a language e times less likely."""

_ROW = 160
"""The classes, padded so that vector instructions take a whole row."""

_LONGEST_FEATURE = 6
_LOADING = Lock()


class Model(NamedTuple):
    """The model's tables. A cost is a negated log-probability, and a class a language in one script."""

    next_states: NDArray[np.uint32]
    rows: NDArray[np.uint16]
    """Each state's row of `next_states`, which has a column for each byte."""
    features: Integers
    """The feature that ends in each state, or -1."""
    costs: NDArray[np.uint8]
    """By feature and class."""
    prior_costs: Integers
    weights: NDArray[np.uint8]
    """By a feature's count."""


def language_model() -> tuple[Model, list[str]]:
    """The model, and py3langid's code for each of its classes."""
    with _LOADING:
        return _loaded()


@cache
def _loaded() -> tuple[Model, list[str]]:
    packed = (files("py3langid") / "data" / "model.npz.xz").read_bytes()
    with np.load(io.BytesIO(lzma.decompress(packed))) as stored:
        # Scaling by a power of two is exact, so each rounding has only one result.
        model = Model(
            stored["nextmove"].reshape(-1, 256),
            stored["nextmove_row"],
            stored["out_feat"],
            _costs(stored["ptc"]),
            np.rint(stored["pc"] * -NAT).astype(int32),
            _weights(),
        )
        return model, stored["classes"].tolist()


def _costs(log_probabilities: NDArray[np.float16]) -> NDArray[np.uint8]:
    """The costs as bytes. They go through a table, since arithmetic on half floats is slow."""
    last = int(np.float16(15.9).view(np.uint16))
    every = np.arange(last + 1, dtype=np.uint16).view(np.float16)
    table = np.zeros(0x8000 + len(every), np.uint8)
    table[0x8000:] = np.rint(every.astype(np.float32) * _COST_STEPS)
    costs = table[log_probabilities.view(np.uint16)]
    return np.pad(costs, [(0, 0), (0, _ROW - costs.shape[1])])


def _weights() -> NDArray[np.uint8]:
    """A feature's weight by its count. Unlike C's, Decimal's logarithm is correctly rounded."""
    context = Context(prec=12)
    logarithms = (context.ln(1 + count) for count in range(PASSAGE_BYTES + 1))
    return np.array([round(context.multiply(one, _WEIGHT_STEPS)) for one in logarithms], np.uint8)


class Scratch(NamedTuple):
    """The buffers that one thread scores passages in."""

    states: NDArray[np.uint32]
    counts: NDArray[np.uint16]
    """By feature. All are 0 between passages."""
    seen: NDArray[np.uint32]
    costs: Integers
    """By class, for the last passage."""

    @classmethod
    def of(cls, model: Model) -> "Scratch":
        states, seen = np.empty((2, PASSAGE_BYTES + 1), np.uint32)
        return cls(states, np.zeros(len(model.costs), np.uint16), seen, np.zeros(_ROW, int32))


@kernel
def score(passage: Bytes, model: Model, scratch: Scratch) -> None:
    """Fill `scratch.costs`."""
    next_states, rows, features, costs, prior_costs, weights = model
    states, counts, seen, totals = scratch
    _walk(passage, next_states, rows, states)
    distinct = uint64(0)
    for state in states[: len(passage)]:
        if features[state] >= 0:
            feature = uint64(features[state])
            seen[distinct] = feature
            distinct += uint64(counts[feature] == 0)
            counts[feature] += 1
    for column in range(_ROW):
        totals[column] = prior_costs[column] if column < len(prior_costs) else 0
    for place in range(distinct):
        feature = uint64(seen[place])
        weight = int32(weights[counts[feature]])
        counts[feature] = 0
        for column in range(_ROW):
            totals[column] += weight * int32(costs[feature, column])


@kernel
def _walk(
    passage: Bytes,
    next_states: NDArray[np.uint32],
    rows: NDArray[np.uint16],
    states: NDArray[np.uint32],
) -> None:
    """The state after each byte. Each step waits for memory, so four quarters are walked at once.

    A walk's first few states are wrong, until the walk before it comes by and writes over them.
    """
    quarter = uint64(max(0, len(passage) - _LONGEST_FEATURE) // 4)
    half = quarter + quarter
    first = second = third = fourth = np.uint32(0)
    for at in range(uint64(len(passage)) - half - quarter):
        states[at] = first = next_states[rows[first], passage[at]]
        states[at + quarter] = second = next_states[rows[second], passage[at + quarter]]
        states[at + half] = third = next_states[rows[third], passage[at + half]]
        last = at + half + quarter
        states[last] = fourth = next_states[rows[fourth], passage[last]]
