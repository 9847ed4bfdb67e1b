"""The labels that records give themselves, a column at a time. Python sees each distinct value once."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from attestrum_engine.base.errors import InputError
from attestrum_engine.base.messages import Message, Option
from attestrum_engine.labels import languages, licenses, secrets
from attestrum_engine.labels.fields import (
    ONLY_BESIDE,
    PAGE_LANGUAGES,
    SCRIPT_FIELD,
    Label,
    fields_for,
    script_fields,
)
from attestrum_engine.manifest.recipe_rules import MORE_FIELDS, refusal
from attestrum_engine.sources.documents import DocumentBatch
from attestrum_engine.sources.options import Options
from attestrum_engine.sources.skipped import MOST_FIELDS

Columns = dict[str, pa.Array]
_SEPARATOR = "\x1f"
_REDPAJAMA_LINE = r"^cc/[^/]+/[^/]+/line[0-9]+$"


@dataclass
class LabelCounts:
    """Rows, for the seal's summary."""

    fed: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By label and the field that it came from."""
    unrecognised: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)
    """For each label, the least of its unrecognised values."""
    cleaned: Counter[str] = field(default_factory=Counter)
    """By label, those from which a credential or a local path was taken."""
    other_fields: set[str] = field(default_factory=set)
    """The first of the fields that were neither content nor label."""

    def add(self, other: "LabelCounts") -> None:
        self.fed.update(other.fed)
        self.cleaned.update(other.cleaned)
        self.note_other_fields(other.other_fields)
        for name, example in other.examples.items():
            self.note_unrecognised(name, other.unrecognised[name], example)

    def note_other_fields(self, names: Iterable[str]) -> None:
        self.other_fields = set(sorted(self.other_fields.union(names))[:MOST_FIELDS])

    def note_unrecognised(self, name: str, rows: int, example: str) -> None:
        self.unrecognised[name] += rows
        self.examples[name] = min(example, self.examples.get(name, example))


class OwnLabel(NamedTuple):
    values: pa.Array
    is_blank: pa.Array
    """A value that is not recognised may be null, but is not blank."""
    from_new_field: pa.Array | None
    """The rows that a field fed which recipe 1 did not read."""


def own_label(
    item: Label,
    documents: DocumentBatch,
    options: Options,
    counts: LabelCounts,
    *,
    as_recipe_1: bool = False,
) -> OwnLabel | None:
    """For each document, the first of the label's fields that is not blank."""
    own, is_mapped = None, item.name in options.map
    for name in fields_for(item, options.map):
        is_new = not is_mapped and name not in item.fields_of_recipe_1
        written = None if is_new and as_recipe_1 else _field(documents, name, is_mapped)
        if written is None:
            continue
        if own:
            written = pc.if_else(own.is_blank, written, None)
        if not as_recipe_1:
            written = _tidied(item, written)
        if written.null_count == len(written):
            continue
        counts.fed[item.name, name] += len(written) - written.null_count
        keys, normalise = _normaliser(item, name, written, documents, as_recipe_1)
        try:
            values = _normalised(item, written, keys, normalise, counts)
        except ValueError:
            fault = _first_fault(item, keys, normalise, documents)
            raise refusal(MORE_FIELDS, fault) if is_new else fault from None
        own = _both(
            own, OwnLabel(values, written.is_null(), written.is_valid() if is_new else None)
        )
        if not own.is_blank.true_count:
            break
    if own and item.name in secrets.NAMES:  # A local path is no name, so a default may give one.
        return own._replace(is_blank=own.values.is_null())
    return own


def _both(first: OwnLabel | None, second: OwnLabel) -> OwnLabel:
    if first is None:
        return second
    from_new = second.from_new_field
    if first.from_new_field is not None:  # The new fields come last.
        from_new = pc.or_(first.from_new_field, from_new)
    is_blank = pc.and_(first.is_blank, second.is_blank)
    return OwnLabel(pc.coalesce(first.values, second.values), is_blank, from_new)


def _field(documents: DocumentBatch, name: str, is_mapped: bool) -> pa.Array | None:
    values = documents.field(name)
    if values is None or is_mapped or name not in ONLY_BESIDE:
        return values
    beside = documents.field(ONLY_BESIDE[name])
    return None if beside is None else pc.if_else(beside.is_valid(), values, None)


def _tidied(item: Label, written: pa.Array) -> pa.Array:
    if item.name == "license_spdx" and pc.starts_with(written, "[").true_count:
        return map_distinct(written, lambda text: licenses.joined(text) or None)
    if item.name == "source_dataset_id" and pc.starts_with(written, "cc/").true_count:
        return pc.replace_substring_regex(written, _REDPAJAMA_LINE, "cc")
    return written


def _normaliser(
    item: Label, name: str, written: pa.Array, documents: DocumentBatch, as_recipe_1: bool
) -> tuple[pa.Array, Callable[[str], object] | None]:
    """What to normalise, and how."""
    if item.name == "license_spdx" and as_recipe_1:
        return written, licenses.as_recipe_1
    if item.name != "language":
        return written, item.normalise
    if name in PAGE_LANGUAGES and not as_recipe_1:
        return written, PAGE_LANGUAGES[name]
    scripts = map(documents.field, [SCRIPT_FIELD] if as_recipe_1 else script_fields(name))
    if found := [script for script in scripts if script is not None]:
        written = pc.binary_join_element_wise(written, pc.coalesce(*found, ""), _SEPARATOR)
    tag = languages.exact_tag if as_recipe_1 else languages.language_tag
    return written, partial(_language, partial(tag, in_code=documents.chosen == ("content",)))


def _language(tag: Callable[[str, str], str | None], key: str) -> str | None:
    written, _, script = key.partition(_SEPARATOR)
    return tag(written, script)


def _normalised(
    item: Label,
    written: pa.Array,
    keys: pa.Array,
    normalise: Callable[[str], object] | None,
    counts: LabelCounts,
) -> pa.Array:
    if item.name in secrets.NAMES:
        names = secrets.without_local_paths(written)
        counts.cleaned[item.name] += names.null_count - written.null_count
        return names
    if normalise is None:
        return written
    values = map_distinct(keys, normalise, item.type)
    if unknown := values.null_count - written.null_count:
        example = pc.min(written.filter(values.is_null())).as_py()
        counts.note_unrecognised(item.name, unknown, secrets.publishable(item.name, example) or "")
        if item.name == "license_spdx":
            return pc.coalesce(values, written)
    return values


def _first_fault(
    item: Label, keys: pa.Array, normalise: Callable[[str], object] | None, documents: DocumentBatch
) -> InputError:
    for position, key in enumerate(keys.to_pylist()):
        try:
            if normalise and key is not None:
                normalise(key)
        except ValueError as error:
            return documents.fault(
                position,
                Message(
                    f"{item.name}: {error}, or ignore it with ", Option("map", {item.name: ""})
                ),
            )
    raise AssertionError("a normaliser failed only once")


def map_distinct(
    values: pa.Array, function: Callable[[str], object], kind: pa.DataType | None = None
) -> pa.Array:
    encoded = values.dictionary_encode()
    results = pa.array(list(map(function, encoded.dictionary.to_pylist())), kind or pa.string())
    return results.take(encoded.indices)
