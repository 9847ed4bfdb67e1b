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

from attestrum_engine.content.compiled import kernel
from attestrum_engine.content.words import Bytes

Integers = NDArray[np.int32]

PASSAGE_BYTES = 256
"""The most that is scored at once."""
_COST_STEPS, _WEIGHT_STEPS = 16, 16
NAT = _COST_STEPS * _WEIGHT_STEPS
"""The cost that makes a language e times less likely."""

_LOADING = Lock()


class Model(NamedTuple):
    """A cost is a negated log-probability. A class is a language in one script."""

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
    """With py3langid's code for each class."""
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
    """Through a table of every half float from 0 to -15.9, since arithmetic on them is slow."""
    last = int(np.float16(15.9).view(np.uint16))
    every = np.arange(last + 1, dtype=np.uint16).view(np.float16)
    table = np.zeros(0x8000 + len(every), np.uint8)
    table[0x8000:] = np.rint(every.astype(np.float32) * _COST_STEPS)
    return table[log_probabilities.view(np.uint16)]


def _weights() -> NDArray[np.uint8]:
    """Decimal's logarithm is correctly rounded, and the C library's need not be."""
    context = Context(prec=12)
    logarithms = (context.ln(1 + count) for count in range(PASSAGE_BYTES + 1))
    return np.array([round(context.multiply(one, _WEIGHT_STEPS)) for one in logarithms], np.uint8)


class Scratch(NamedTuple):
    counts: NDArray[np.uint16]
    """By feature. All are 0 between passages."""
    seen: NDArray[np.uint32]
    costs: Integers
    """By class, for the last passage."""

    @classmethod
    def of(cls, model: Model) -> "Scratch":
        features, classes = model.costs.shape
        seen = np.empty(PASSAGE_BYTES + 1, np.uint32)
        return cls(np.zeros(features, np.uint16), seen, np.empty(classes, int32))


@kernel
def score(passage: Bytes, model: Model, scratch: Scratch) -> None:
    """Fill `scratch.costs`."""
    next_states, rows, features, costs, prior_costs, weights = model
    counts, seen, totals = scratch
    state, distinct = uint64(0), uint64(0)
    for byte in passage:
        state = uint64(next_states[rows[state], byte])
        if features[state] >= 0:
            feature = uint64(features[state])
            seen[distinct] = feature
            distinct += uint64(counts[feature] == 0)
            counts[feature] += 1
    for column in range(len(totals)):
        totals[column] = prior_costs[column]
    for place in range(distinct):
        feature = uint64(seen[place])
        weight = int32(weights[counts[feature]])
        counts[feature] = 0
        for column in range(len(totals)):
            totals[column] += weight * int32(costs[feature, column])
