"""A manifest's rows must be sorted, or its root means nothing."""

import numpy as np
import pyarrow as pa

from attestrum_engine.base.errors import OrderError
from attestrum_engine.manifest import ids


class OrderCheck:
    """Checks that rows are sorted, from one batch to the next too."""

    def __init__(self, location: str) -> None:
        self._location = location
        self._steps = ids.Steps()
        self._last_occurrence = np.zeros(1, np.uint32)

    def firsts(self, batch: pa.RecordBatch, start: int) -> ids.Mask:
        occurrences = np.concatenate([self._last_occurrence, batch["occurrence_index"].to_numpy()])
        steps = self._steps.next(ids.from_arrow(batch["document_id"]))
        wrong = (steps < 0) | ((steps == 0) & (occurrences[1:] < occurrences[:-1]))
        if wrong.any():
            raise OrderError(
                f"{self._location}: row {start + wrong.argmax() + 1:,} is out of order. Rows must be "
                "sorted by document_id and occurrence_index, or the root means nothing."
            )
        self._last_occurrence = occurrences[-1:].copy()
        return steps > 0
