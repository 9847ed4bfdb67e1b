"""The analysis that counts each kind of value. It finds what `found_values` would, in bulk."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from attestrum_engine.content.analysis import Analysis, Sifted
from attestrum_engine.content.parts import Pieces
from attestrum_engine.content.personal import secrets
from attestrum_engine.content.personal.finding import (
    KINDS,
    LINE_RULES,
    REACH,
    SECRET_RULES,
    Rows,
    Rule,
    merged,
)
from attestrum_engine.content.personal.suspects import (
    Bytes,
    Places,
    joined,
    suspect_lines,
    with_suspect_lines,
)
from attestrum_engine.content.texts import Texts, text_pieces

WINDOW = 1 << 21
"""How much of a large text is looked at in one go."""


class PersonalData(Analysis):
    name, version = "personal data", 1
    schema = pa.schema([(kind.value, pa.int64()) for kind in KINDS])

    @property
    def parameters(self) -> Mapping[str, Any]:
        return {
            "emails": "at a top-level domain of publicsuffixlist 1.1.2.20261218, less example domains",
            "phone_numbers": "by phonenumberslite 9.0.46, in the North American form, or after a label",
            "ip_addresses": "public IPv4 and IPv6, less networks, versions and section numbers",
            "card_numbers": "an issuer's prefix and length, and Luhn",
            "bank_accounts": "IBANs: the country's length in release 101 of the registry, and mod 97",
            "secrets": "private keys, and tokens with an issuer's prefix, less placeholders",
        }

    def sift(self, texts: Texts) -> Sifted | None:
        """A text that may have a secret stays whole. Of the others, a few lines are left."""
        if (np.diff(texts.offsets) > WINDOW).any():
            return None
        whole = _with_secrets(texts)
        rows, lines = with_suspect_lines(texts, list(LINE_RULES.values()))
        if not len(whole):
            return Sifted(rows, lines)
        is_cut = ~np.isin(rows, whole)
        arrays = [texts.array.take(whole), lines.filter(is_cut)]
        return Sifted(np.append(whole, rows[is_cut]), pa.concat_arrays(arrays))

    def map(self, texts: Texts) -> pa.RecordBatch:
        counts = np.zeros((len(KINDS), len(texts)), np.int64)
        is_large = np.diff(texts.offsets) > WINDOW
        for row in np.flatnonzero(is_large):
            data = texts.data[texts.offsets[row] : texts.offsets[row + 1]]
            pieces = (data[at : at + WINDOW].tobytes() for at in range(0, len(data), WINDOW))
            counts[:, row] = _long_counts(text_pieces(pieces))
        small = Texts(texts.array.filter(~is_large)) if is_large.any() else texts
        starts, _, kinds = values_in(small).T
        rows = np.searchsorted(small.offsets, starts, "right") - 1
        np.add.at(counts, (kinds, np.flatnonzero(~is_large)[rows]), 1)
        return pa.record_batch(list(counts), self.schema)

    def map_long(self, pieces: Pieces) -> pa.RecordBatch:
        counts = _long_counts(piece.array[0].as_py() for piece in pieces())
        return pa.record_batch(list(counts[:, np.newaxis]), self.schema)


def _long_counts(pieces: Iterable[str]) -> Places:
    counts = np.zeros(len(KINDS), np.int64)
    for parts in _windows(pieces):
        before, own = len(parts[0].encode()), len(parts[1].encode())
        starts, _, kinds = values_in(Texts.of(["".join(parts)])).T
        is_own = (starts >= before) & (starts < before + own)
        counts += np.bincount(kinds[is_own], minlength=len(KINDS))
    return counts


def _windows(pieces: Iterable[str]) -> Iterator[tuple[str, str, str]]:
    """Each window, between the text that comes before it and after it."""
    before = held = ""
    for piece in pieces:
        held += piece
        while len(held) > WINDOW + REACH:
            own, held = held[:WINDOW], held[WINDOW:]
            yield before, own, held[:REACH]
            before = (before + own)[-REACH:]
    yield before, held, ""


def values_in(texts: Texts) -> Rows:
    """The values in all the texts, with their places in bytes of `texts.data`."""
    found = [np.empty((0, 3), np.int64)]
    for row in _with_secrets(texts):
        start, end = texts.offsets[row : row + 2]
        for rule in SECRET_RULES:
            found.append(_in_bytes(rule, texts.data[start:end]))
            found[-1][:, :2] += start
    suspects = suspect_lines(texts, list(LINE_RULES.values()))
    for rule, lines in zip(LINE_RULES, suspects, strict=True):
        if len(lines):
            found.append(_in_lines(rule, texts.data, lines))
    return merged(found)


def _with_secrets(texts: Texts) -> Places:
    """The rows of the texts that may have one."""
    return np.flatnonzero(texts.series.str.contains(secrets.SUSPECT).to_numpy())


def _in_lines(rule: Rule, data: Bytes, lines: Places) -> Rows:
    """A rule's values in these lines, with their places in `data`."""
    text, starts = joined(data, lines)
    rows = _in_bytes(rule, text)
    if len(rows):
        line = np.searchsorted(starts, rows[:, 0], "right") - 1
        rows[:, :2] += (lines[line, 0] - starts[line])[:, np.newaxis]
    return rows


def _in_bytes(rule: Rule, data: Bytes) -> Rows:
    """A rule's values in UTF-8 text, with their places in bytes."""
    text = str(data.data, "utf-8")
    rows = rule.rows(text)
    if len(rows) and len(text) < len(data):
        places = np.append(np.flatnonzero(data & 0xC0 != 0x80), len(data))
        rows[:, :2] = places[rows[:, :2]]
    return rows
