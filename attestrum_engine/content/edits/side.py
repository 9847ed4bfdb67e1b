"""What is known of one version's changed documents while they are being paired."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from attestrum_engine.base.progress import Progress
from attestrum_engine.composing.tally import Weight
from attestrum_engine.content.analysis import Found
from attestrum_engine.content.documents import States
from attestrum_engine.content.edits import matching
from attestrum_engine.content.edits.forms import FORM, Forms, forms_in
from attestrum_engine.content.edits.kinds import KINDS
from attestrum_engine.content.edits.sparse import Places
from attestrum_engine.content.reader import Reader
from attestrum_engine.content.values import Values, disk_array
from attestrum_engine.manifest import ids
from attestrum_engine.manifest.schema import DIGEST
from attestrum_engine.store.tables import release

_TYPES = {"counterpart": DIGEST, "similarity": pa.float64(), "edit": pa.string()}


class Side:
    """One version's removed or added documents. Its methods take their numbers."""

    def __init__(self, reader: Reader, changed: ids.Mask) -> None:
        self._reader, self._places = reader, Places(changed)
        self.states: States = reader.documents.states(among=changed)
        self._columns = {name: Values(self._places.count, kind) for name, kind in _TYPES.items()}
        self._forms = disk_array(self._places.count, FORM)
        self._weights = dict.fromkeys(KINDS, Weight())

    def read_forms(self, is_paired: ids.Mask, progress: Progress) -> None:
        asked = matching.only(self.states, is_paired)
        for numbers, forms in forms_in(self._reader, asked, progress):
            self._forms[self._places.of(numbers)] = forms
            release(self._forms)
        matching.note_unread(self.states, asked)

    def forms_of(self, numbers: ids.Indices) -> Forms:
        forms = self._forms.take(self._places.of(numbers))
        release(self._forms)
        return forms

    def ids_of(self, numbers: ids.Indices) -> ids.Ids:
        taken = self._reader.documents.ids.take(numbers, 0)
        release(self._reader.documents.ids)
        return taken

    def put(self, column: str, numbers: ids.Indices, values: pa.Array) -> None:
        self._columns[column].put(self._places.of(numbers), values)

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
        return Found(self._columns, self.states, coverage, details)
