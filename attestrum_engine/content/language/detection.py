"""A text's main language, by a vote among passages of its prose.

Scored as a whole, a text in two languages would get the one with more distinct features, or a third.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from attestrum_engine.base.compiled import kernel
from attestrum_engine.content.analysis import Analysis
from attestrum_engine.content.language import excerpts
from attestrum_engine.content.language.model import (
    NAT,
    PASSAGE_BYTES,
    Integers,
    Model,
    Scratch,
    language_model,
    score,
)
from attestrum_engine.content.language.prose import prose_of
from attestrum_engine.content.parts import Pieces
from attestrum_engine.content.texts import Texts
from attestrum_engine.content.words import Bytes, Offsets
from attestrum_engine.labels.language_kinship import UNDETERMINED, neighbourhood

FEWEST_BYTES = 24
MOST_PASSAGES = 7

_LEAST_LEAD = NAT * 9 // 8
"""How far, for each byte, a passage's best language must beat the average one for it to vote."""
_FIRM_LEAD = NAT * 3 // 2
"""Some passage must have this lead, unless English wins, which is expected among code and tables."""
_ONE_VOTE = 64 * NAT
"""The most that one passage can count against a language."""
_LEAST_MARGIN = 8 * NAT
"""How far the winner must beat every language that is not its close neighbour."""
_HANDICAP = NAT * 5 // 32
_HANDICAPPED = ("ary", "arz", "pcm", "wuu", "yue")
"""These pay `_HANDICAP` for each byte. The model takes much Arabic, English and Chinese for them."""

_TAGS = {"tl": "fil", "gug": "gn", "kik": "ki", "zxx": UNDETERMINED}
"""Where the model's code is not the one that a label gets. Its `zxx` is no language."""


class DetectedLanguage(Analysis):
    name = "language"
    version = 1
    schema = pa.schema([("detected_language", pa.string())])

    @property
    def parameters(self) -> Mapping[str, Any]:
        return {
            "model": "py3langid 0.4.0",
            "passages": MOST_PASSAGES,
            "passage_bytes": PASSAGE_BYTES,
            "fewest_bytes": FEWEST_BYTES,
        }

    def map(self, texts: Texts) -> pa.RecordBatch:
        model, codes = language_model()
        tags, classes = _classes(tuple(codes))
        texts = excerpts.excerpted(texts)
        prose, offsets = prose_of(texts.data, texts.offsets)
        winners, against = np.empty(len(texts), np.int32), np.empty(len(codes), np.int32)
        _vote(prose, offsets, model, classes, Scratch.of(model), against, winners)
        winners[winners < 0] = codes.index("zxx")
        return pa.record_batch([tags.take(winners)], self.schema)

    def map_long(self, pieces: Pieces) -> pa.RecordBatch:
        size = sum(int(piece.offsets[-1]) for piece in pieces())
        text = excerpts.excerpts((piece.data[: piece.offsets[-1]] for piece in pieces()), size)
        return self.map(Texts.of([text]))


class _Classes(NamedTuple):
    neighbourhoods: Integers
    handicaps: Integers
    english: int


@cache
def _classes(codes: tuple[str, ...]) -> tuple[pa.StringArray, _Classes]:
    tags = [_TAGS.get(code, code) for code in codes]
    return pa.array(tags), _Classes(
        np.array([tags.index(neighbourhood(tag)) for tag in tags], np.int32),
        np.array([_HANDICAP if tag in _HANDICAPPED else 0 for tag in tags], np.int32),
        tags.index("en"),
    )


@kernel
def _vote(
    prose: Bytes,
    offsets: Offsets,
    model: Model,
    classes: _Classes,
    scratch: Scratch,
    against: Integers,
    winners: Integers,
) -> None:
    """Give each text its class, or -1."""
    for text in range(len(winners)):
        own = prose[offsets[text] : offsets[text + 1]]
        winners[text] = -1
        if len(own) < FEWEST_BYTES:
            continue
        for column in range(len(against)):
            against[column] = 0
        passages = (len(own) + PASSAGE_BYTES - 1) // PASSAGE_BYTES
        scored, voters, is_firm = min(passages, MOST_PASSAGES), 0, False
        for turn in range(scored):
            number = (2 * turn + 1) * passages // (2 * scored)
            passage = own[number * len(own) // passages : (number + 1) * len(own) // passages]
            score(passage, model, scratch)
            lead = _count_vote(scratch.costs, len(passage), classes.handicaps, against)
            voters += lead >= _LEAST_LEAD
            is_firm |= lead >= _FIRM_LEAD
            if is_firm and 3 * voters >= scored and _is_decided(against, scored - turn - 1):
                break
        winner = _clear_winner(against, classes.neighbourhoods)
        if 3 * voters >= scored and (is_firm or winner == classes.english):
            winners[text] = winner


@kernel
def _count_vote(costs: Integers, size: int, handicaps: Integers, against: Integers) -> int:
    """Return the passage's lead. If that is enough, add how far each class is behind the best."""
    best, total = 1 << 30, 0
    for column in range(len(against)):
        costs[column] += handicaps[column] * size
        best, total = min(best, costs[column]), total + costs[column]
    lead = (total // len(against) - best) // size
    if lead >= _LEAST_LEAD:
        for column in range(len(against)):
            against[column] += min(costs[column] - best, _ONE_VOTE)
    return lead


@kernel
def _is_decided(against: Integers, votes_left: int) -> bool:
    least, second = 1 << 30, 1 << 30
    for cost in against:
        least, second = min(least, cost), min(second, max(least, cost))
    return second - least >= votes_left * _ONE_VOTE + _LEAST_MARGIN


@kernel
def _clear_winner(against: Integers, neighbourhoods: Integers) -> int:
    winner = 0
    for column in range(len(against)):
        if against[column] < against[winner]:
            winner = column
    for column in range(len(against)):
        is_rival = neighbourhoods[column] != neighbourhoods[winner]
        if is_rival and against[column] - against[winner] < _LEAST_MARGIN:
            return -1
    return winner
