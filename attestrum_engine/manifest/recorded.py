"""Which rows' signals were recorded.

Schema 2 lets three signals hold no null, so there "checked, and not refused" and "never checked"
look alike. The footer tells them apart. For each of the three it says `all`, `none`, or gives a
bit for each row. The bits go by `input_ordinal`, where they come in long runs and compress well.
"""

import base64
import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from attestrum_engine.manifest.arrays import contiguous, valid_rows
from attestrum_engine.manifest.ids import Mask
from attestrum_engine.manifest.schema import SCHEMA, SIGNALS
from attestrum_engine.manifest.signals import REQUIRED

Bits = NDArray[np.uint8]
_CODEC = pa.Codec("zstd", 3)


@dataclass(frozen=True, eq=False)
class Recorded:
    rows: Mapping[str, bool | Bits]
    """For each signal: every row, none, or those whose bit is set."""

    @classmethod
    def uniformly(cls, is_recorded: bool) -> Self:
        return cls(dict.fromkeys(REQUIRED, is_recorded))

    def __bool__(self) -> bool:
        return any(rows is not False for rows in self.rows.values())

    def encode(self) -> str:
        spelt = {name: _spelt(rows) for name, rows in self.rows.items()}
        return json.dumps(spelt, sort_keys=True, separators=(",", ":"))

    @classmethod
    def decode(cls, text: str, rows: int) -> Self:
        try:
            spelt = json.loads(text)
            return cls({name: _read(spelt[name], rows) for name in REQUIRED})
        except (KeyError, TypeError, RecursionError, MemoryError, OSError) as error:
            raise ValueError(error) from None

    def applied(self, signals: pa.StructArray, ordinals: pa.Array) -> pa.StructArray:
        """The signals with a null for each stand-in. No refusal is hidden, whatever the bits say."""
        columns = dict(zip(signals.type.names, signals.flatten(), strict=True))
        for name, stand_in in REQUIRED.items():
            rows = self.rows[name]
            if rows is not True:
                values = columns[name].to_numpy(zero_copy_only=False)
                unrecorded = values == stand_in
                if rows is not False:
                    unrecorded &= ~_are_set(rows, ordinals.to_numpy().astype(np.uint64))
                columns[name] = pa.array(values, mask=unrecorded)
        return pa.StructArray.from_arrays(list(columns.values()), list(columns))


class Recorder:
    """Notes where the signals of the rows that are written are not null."""

    def __init__(self, rows: int) -> None:
        self._rows, self._counts = rows, Counter[str]()
        self._bits = {name: np.zeros(_length(rows), np.uint8) for name in REQUIRED}

    def stored(self, table: pa.Table) -> pa.Table:
        signals = contiguous(table["signals"])
        for name in REQUIRED:
            values = signals.field(name)
            if values.null_count < len(values):
                self._note(name, table["input_ordinal"].to_numpy()[valid_rows(values)])
        return with_stand_ins(table)

    def _note(self, signal: str, ordinals: NDArray[np.uint64]) -> None:
        self._counts[signal] += len(ordinals)
        np.bitwise_or.at(self._bits[signal], ordinals >> 3, (1 << (ordinals & 7)).astype(np.uint8))

    def result(self) -> Recorded:
        rows: dict[str, bool | Bits] = {}
        for name, bits in self._bits.items():
            count = self._counts[name]
            rows[name] = bits if 0 < count < self._rows else count > 0
        return Recorded(rows)


def with_stand_ins(table: pa.Table) -> pa.Table:
    """The rows as the schema can hold them."""
    columns = dict(zip(SIGNALS.names, contiguous(table["signals"]).flatten(), strict=True))
    for name, stand_in in REQUIRED.items():
        if columns[name].null_count:
            columns[name] = columns[name].fill_null(stand_in)
    signals = pa.StructArray.from_arrays(list(columns.values()), fields=list(SIGNALS))
    return table.set_column(SCHEMA.get_field_index("signals"), SCHEMA.field("signals"), signals)


def _length(rows: int) -> int:
    return (rows + 7) // 8


def _are_set(bits: Bits, positions: NDArray[np.uint64]) -> Mask:
    places = np.minimum(positions >> 3, len(bits) - 1)
    are_set: Mask = (bits[places] >> (positions & 7) & 1).astype(bool) & (places == positions >> 3)
    return are_set


def _spelt(rows: bool | Bits) -> str:
    if isinstance(rows, bool):
        return "all" if rows else "none"
    return base64.b64encode(_CODEC.compress(rows.tobytes(), asbytes=True)).decode()


def _read(spelt: str, rows: int) -> bool | Bits:
    if spelt in ("all", "none"):
        return spelt == "all"
    bits = _CODEC.decompress(base64.b64decode(spelt, validate=True), max(1, _length(rows)))
    return np.frombuffer(bits, np.uint8)
