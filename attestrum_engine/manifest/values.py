"""Other writers' files may hold values that the schema does not allow."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from attestrum_engine.base import names
from attestrum_engine.base.errors import (
    RowError,
)
from attestrum_engine.manifest import ids
from attestrum_engine.manifest.arrays import raw_values, valid_rows
from attestrum_engine.manifest.schema import SCHEMA, SIGNALS


def checked(
    batch: pa.RecordBatch, location: str, start: int, dictionaries: Sequence[str]
) -> pa.RecordBatch:
    """The batch in the schema's own types. `start` rows came before it."""

    def refuse(wrong: ids.Mask, fault: str) -> None:
        if wrong.any():
            raise RowError(f"{location}: row {start + wrong.argmax() + 1:,} has {fault}.")

    columns = dict(zip(batch.schema.names, batch.columns, strict=True))
    for name, column in columns.items():
        field = SCHEMA.field(name)
        parts = [(field, column)]
        if name == "signals":
            parts += zip(SIGNALS, column.flatten(), strict=True)
        for part, values in parts:
            if values.null_count and not part.nullable:
                refuse(values.is_null().to_numpy(False), f"a null in the required {part.name}")
        if name not in dictionaries and column.type != field.type:
            column = columns[name] = column.cast(field.type)
        if name in names.CODE_NAMES:
            unknown = raw_values(column, np.uint8) >= len(names.CODE_NAMES[name])
            refuse(unknown & valid_rows(column), f"an unknown code in {name}")
    return pa.record_batch(columns)
