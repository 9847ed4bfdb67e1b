"""Notes the labels that recipe 1 found or spelt otherwise, each with the value that it gave."""

from collections.abc import Callable, Iterator, Mapping

import pyarrow as pa
import pyarrow.compute as pc

from attestrum_engine.labels import languages, licenses
from attestrum_engine.labels.fields import LABELS
from attestrum_engine.manifest.recipe_rules import (
    BLANKS_ONLY,
    DATASET_NAMES,
    EXACT_LICENCES,
    MORE_FIELDS,
    USUAL_LANGUAGES,
    Rule,
)
from attestrum_engine.sources.documents import DocumentBatch
from attestrum_engine.sources.labelling.own_labels import Columns, LabelCounts, OwnLabel, own_label
from attestrum_engine.sources.labelling.relabelled import WHEN_BLANK, Relabelled, unequal
from attestrum_engine.sources.options import Options

_SPELLING_RULES = {
    "license_spdx": EXACT_LICENCES,
    "language": USUAL_LANGUAGES,
    "source_dataset_id": DATASET_NAMES,
}


def note_earlier_labels(
    documents: DocumentBatch,
    options: Options,
    own: Mapping[str, OwnLabel],
    now: Columns,
    complete: Callable[[Mapping[str, OwnLabel], Mapping[str, object]], Columns],
    relabelled: Relabelled,
) -> None:
    """`complete` made the columns `now` from the records' `own` labels and the defaults."""
    earlier, defaults = {}, _earlier_defaults(options)
    for name, found in own.items():
        if name in _SPELLING_RULES or found.from_new_field is not None:
            again = own_label(LABELS[name], documents, options, LabelCounts(), as_recipe_1=True)
        else:
            again = found
        if again:  # Its defaults took the place of a value that was not recognised, too.
            earlier[name] = again._replace(is_blank=again.values.is_null())
    if defaults == options.labels() and _alike(earlier, own, defaults):
        return
    then = complete(earlier, defaults)
    for name in sorted({*then, *now}):
        nulls = pa.nulls(len(documents), LABELS[name].type)
        was = then.get(name, nulls)
        changed = unequal(was, now.get(name, nulls))
        if name in earlier:  # With any credential that it held.
            was = pc.coalesce(earlier[name].values, was)
        for rule, rows in _by_rule(name, changed, own.get(name)):
            relabelled.note(rule, name, rows, was)
            if name in WHEN_BLANK:
                relabelled.note(rule, name, rows, was.fill_null(WHEN_BLANK[name]))


def _earlier_defaults(options: Options) -> dict[str, object]:
    defaults, written = options.labels(), options.written()
    if text := written.get("license_spdx"):
        defaults["license_spdx"] = licenses.as_recipe_1(text) or text
    if text := written.get("language"):
        defaults["language"] = languages.exact_tag(text) or languages.exact_tag(text.lower())
    return defaults


def _alike(
    earlier: Mapping[str, OwnLabel], own: Mapping[str, OwnLabel], defaults: Mapping[str, object]
) -> bool:
    return earlier.keys() == own.keys() and all(
        one.values.equals(earlier[name].values)
        and (name not in defaults or one.is_blank.equals(earlier[name].is_blank))
        for name, one in own.items()
    )


def _by_rule(name: str, changed: pa.Array, own: OwnLabel | None) -> Iterator[tuple[Rule, pa.Array]]:
    """A domain or a modality that is left changed with the URL or the type that gives it."""
    if own:
        unrecognised = pc.and_not(own.values.is_null(), own.is_blank)
        for rule, rows in (MORE_FIELDS, own.from_new_field), (BLANKS_ONLY, unrecognised):
            if rows is not None:
                yield rule, pc.and_(changed, rows)
                changed = pc.and_not(changed, rows)
    yield _SPELLING_RULES.get(name, MORE_FIELDS), changed
