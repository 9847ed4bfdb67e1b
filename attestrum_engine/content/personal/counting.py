"""The analysis that counts each kind of value."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from attestrum_engine.content.analysis import Analysis
from attestrum_engine.content.personal.finding import found_values
from attestrum_engine.content.personal.kinds import ValueKind
from attestrum_engine.content.texts import Texts


class PersonalData(Analysis):
    name, version = "personal data", 0
    schema = pa.schema([(kind.value, pa.int64()) for kind in ValueKind])

    @property
    def parameters(self) -> Mapping[str, Any]:
        return {}

    def map(self, texts: Texts) -> pa.RecordBatch:
        counts = {kind: np.zeros(len(texts), np.int64) for kind in ValueKind}
        for row, text in enumerate(texts.array.to_pylist()):
            for value in found_values(text):
                counts[value.kind][row] += 1
        return pa.record_batch(list(counts.values()), self.schema)
