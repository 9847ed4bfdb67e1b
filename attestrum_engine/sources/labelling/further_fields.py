"""Documents with further fields from their layout: a sidecar, their folders or a metadata file."""

from collections.abc import Callable
from dataclasses import dataclass, fields

import pyarrow as pa
import pyarrow.compute as pc

from attestrum_engine.base.errors import InputError
from attestrum_engine.manifest.recipe_rules import ENCODED_LABELS, LAYOUT_LABELS, Rule, refusal
from attestrum_engine.sources.documents import DocumentBatch
from attestrum_engine.sources.labelling.labeller import label
from attestrum_engine.sources.labelling.own_labels import LabelCounts
from attestrum_engine.sources.labelling.relabelled import WHEN_BLANK, Relabelled, unequal
from attestrum_engine.sources.options import Options

Field = Callable[[str], pa.Array | None]
"""Gives a field's text for each document."""


@dataclass(frozen=True, kw_only=True)
class _WithOtherFields(DocumentBatch):
    plain: DocumentBatch
    """As they are without the rule."""
    rule: Rule
    read: Field

    def field(self, path: str) -> pa.Array | None:
        return self.read(path)


def with_further_fields(documents: DocumentBatch, further: Field) -> DocumentBatch:
    """The documents' own fields come before the `further` ones."""

    def read(path: str) -> pa.Array | None:
        own, other = documents.field(path), further(path)
        if own is None or other is None:
            return other if own is None else own
        return pc.coalesce(own, other.cast(own.type))

    return _by_rule(LAYOUT_LABELS, documents, read)


def with_fields_read_by(documents: DocumentBatch, read: Field) -> DocumentBatch:
    """`read` takes the place of the documents' own fields."""
    return _by_rule(ENCODED_LABELS, documents, read)


def _by_rule(rule: Rule, documents: DocumentBatch, read: Field) -> DocumentBatch:
    def fault(position: int, problem: str) -> InputError:
        error = documents.fault(position, problem)
        refusal(rule, error)
        return error

    own = {one.name: getattr(documents, one.name) for one in fields(DocumentBatch)}
    own["fault"] = fault
    return _WithOtherFields(**own, plain=documents, rule=rule, read=read)


def labels_of(
    documents: DocumentBatch, options: Options, counts: LabelCounts, relabelled: Relabelled
) -> dict[str, pa.Array]:
    """As `label`, and notes what the labels would be without the further or decoded fields."""
    columns = label(documents, options, counts, relabelled)
    if isinstance(documents, _WithOtherFields) and relabelled.wants(documents.rule):
        earlier = labels_of(documents.plain, options, LabelCounts(), relabelled)
        for name, column in (earlier | columns).items():
            blank = pa.nulls(len(column), column.type)
            was, now = earlier.get(name, blank), columns.get(name, blank)
            differs = unequal(was, now)
            if name in WHEN_BLANK:
                was = was.fill_null(WHEN_BLANK[name])
            relabelled.note(documents.rule, name, differs, was)
    return columns
