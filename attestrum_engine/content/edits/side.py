"""What is known of one version's changed documents while they are being paired."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from attestrum_engine.base.progress import Progress
from attestrum_engine.composing.tally import Weight
from attestrum_engine.content.analysis import Found
from attestrum_engine.content.coverage import Unread
from attestrum_engine.content.documents import States
from attestrum_engine.content.edits import matching
from attestrum_engine.content.edits.changed import ChangedReader
from attestrum_engine.content.edits.forms import FORM, Forms, forms_in
from attestrum_engine.content.edits.kinds import KINDS
from attestrum_engine.content.values import Values, disk_array
from attestrum_engine.manifest import ids
from attestrum_engine.manifest.schema import DIGEST
from attestrum_engine.store.tables import release

_TYPES = {"counterpart": DIGEST, "similarity": pa.float64(), "edit": pa.string()}


class Side:
    """One version's removed or added documents. They are numbered among themselves."""

    def __init__(self, reader: ChangedReader) -> None:
        self._reader, count = reader, len(reader.documents)
        self.states: States = reader.documents.states()
        self._columns = {name: Values(count, kind) for name, kind in _TYPES.items()}
        self._forms = disk_array(count, FORM)
        self._weights = dict.fromkeys(KINDS, Weight())

    def read_forms(self, is_paired: ids.Mask, progress: Progress) -> None:
        asked = matching.only(self.states, is_paired)
        for numbers, forms in forms_in(self._reader, asked, progress):
            self._forms[numbers] = forms
            release(self._forms)
        matching.note_unread(self.states, asked)

    def forms_of(self, numbers: ids.Indices) -> Forms:
        forms = self._forms.take(numbers)
        release(self._forms)
        return forms

    def ids_of(self, numbers: ids.Indices) -> ids.Ids:
        taken = self._reader.documents.ids.take(numbers, 0)
        release(self._reader.documents.ids)
        return taken

    def put(self, column: str, numbers: ids.Indices, values: pa.Array) -> None:
        self._columns[column].put(numbers, values)

    def put_edits(self, numbers: ids.Indices, codes: ids.Indices) -> None:
        self.put("edit", numbers, pa.array(KINDS).take(codes))
        sizes = self._reader.documents.sizes.take(numbers)
        release(self._reader.documents.sizes)
        for code, kind in enumerate(KINDS):
            own = sizes[codes == code]
            self._weights[kind] = self._weights[kind].plus(Weight(len(own), int(own.sum())))

    def found(self, details: Mapping[str, Any]) -> Found:
        coverage = self._reader.documents.coverage(self.states)
        undecided = coverage.total
        for weight in self._weights.values():
            undecided = undecided.minus(weight)
        kinds = {kind: weight._asdict() for kind, weight in self._weights.items()}
        details = {**details, "kinds": kinds, "undecided": undecided._asdict()}
        states = np.full(len(self._reader.whole.documents), Unread.NOT_ASKED, np.uint8)
        states[self._reader.places.mask()] = self.states
        return Found(self._columns, states, coverage, details)
