"""Documents with further fields from their layout: a sidecar, their folders or a metadata file."""

from collections.abc import Callable
from dataclasses import dataclass, fields

import pyarrow as pa
import pyarrow.compute as pc

from attestrum_engine.base.errors import InputError
from attestrum_engine.manifest.recipe_rules import LAYOUT_LABELS, refusal
from attestrum_engine.manifest.signals import REQUIRED
from attestrum_engine.sources.documents import DocumentBatch
from attestrum_engine.sources.labeller import label
from attestrum_engine.sources.options import Options
from attestrum_engine.sources.own_labels import LabelCounts
from attestrum_engine.sources.relabelled import Relabelled

_WHEN_BLANK = {"included": True, **REQUIRED}


@dataclass(frozen=True, kw_only=True)
class _Described(DocumentBatch):
    plain: DocumentBatch
    further: Callable[[str], pa.Array | None]

    def field(self, path: str) -> pa.Array | None:
        own, further = self.plain.field(path), self.further(path)
        if own is None or further is None:
            return further if own is None else own
        return pc.coalesce(own, further.cast(own.type))


def described(documents: DocumentBatch, further: Callable[[str], pa.Array | None]) -> DocumentBatch:
    """`further` gives a field's text for each document. The documents' own fields come first."""

    def fault(position: int, problem: str) -> InputError:
        error = documents.fault(position, problem)
        refusal(LAYOUT_LABELS, error)
        return error

    own = {one.name: getattr(documents, one.name) for one in fields(DocumentBatch)}
    own["fault"] = fault
    return _Described(**own, plain=documents, further=further)


def labels_of(
    documents: DocumentBatch, options: Options, counts: LabelCounts, relabelled: Relabelled
) -> dict[str, pa.Array]:
    """As `label`, and notes what the labels would be without the layout's fields."""
    columns = label(documents, options, counts, relabelled)
    if isinstance(documents, _Described) and relabelled.wants(LAYOUT_LABELS):
        earlier = label(documents.plain, options, LabelCounts(), relabelled)
        for name, column in (earlier | columns).items():
            blank = pa.nulls(len(column), column.type)
            was, now = earlier.get(name, blank), columns.get(name, blank)
            differs = pc.coalesce(pc.not_equal(was, now), pc.xor(was.is_null(), now.is_null()))
            if name in _WHEN_BLANK:
                was = was.fill_null(_WHEN_BLANK[name])
            relabelled.note(LAYOUT_LABELS, name, differs, was)
    return columns
