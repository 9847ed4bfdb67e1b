"""Labels for a block of documents, a column at a time. Python sees each distinct value once."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from attestrum_engine.labels import languages, media, urls
from attestrum_engine.labels.fields import LABELS, ONLY_BESIDE, SCRIPT_FIELD, Label
from attestrum_engine.manifest.names import MODALITIES
from attestrum_engine.sources.documents import Documents
from attestrum_engine.sources.options import Options

Columns = dict[str, pa.Array]
_SEPARATOR = "\x1f"


@dataclass
class LabelCounts:
    """Rows, for the seal's summary."""

    fed: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By label and the field that it came from."""
    unrecognised: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)
    """For each label, the least of its unrecognised values."""

    def add(self, other: "LabelCounts") -> None:
        self.fed.update(other.fed)
        for name, example in other.examples.items():
            self.note_unrecognised(name, other.unrecognised[name], example)

    def note_unrecognised(self, name: str, rows: int, example: str) -> None:
        self.unrecognised[name] += rows
        self.examples[name] = min(example, self.examples.get(name, example))


def label(documents: Documents, options: Options, counts: LabelCounts) -> Columns:
    """The label columns that have any value. A record's own fields come before the options."""
    columns: Columns = {}
    for item in LABELS.values():
        if (written := _written(item, documents, options, counts)) is not None:
            columns[item.name] = _normalised(item, written, documents, counts)

    def fill(name: str, source: Callable[[], pa.Array]) -> None:
        if name not in columns:
            columns[name] = source()
        elif columns[name].null_count:
            columns[name] = pc.coalesce(columns[name], source())

    for name, value in options.labels().items():
        if name == "included" and value is False:  # No record may overrule an exclusion.
            columns.pop(name, None)
        fill(name, partial(pa.repeat, pa.scalar(value, LABELS[name].type), len(documents)))
    if "source_url" in columns:
        fill(
            "registered_domain",
            lambda: _each(urls.hosts(columns["source_url"]), urls.registered_domain),
        )
    fill("source_url", documents.places)
    fill("mime_type", lambda: documents.mime_types)
    fill("modality", lambda: _each(columns["mime_type"], media.modality_code, pa.int8()))
    columns["modality"] = columns["modality"].fill_null(MODALITIES.index("other"))
    return {name: column for name, column in columns.items() if column.null_count < len(column)}


def _written(
    item: Label, documents: Documents, options: Options, counts: LabelCounts
) -> pa.Array | None:
    """For each document, the first of the label's fields that is not blank."""
    is_mapped = item.name in options.map
    found = None
    for name in filter(None, [options.map[item.name]] if is_mapped else item.fields):
        values = documents.field(name)
        if values is not None and name in ONLY_BESIDE and not is_mapped:
            beside = documents.field(ONLY_BESIDE[name])
            values = None if beside is None else pc.if_else(beside.is_valid(), values, None)
        if values is None:
            continue
        missing = len(values) if found is None else found.null_count
        found = values if found is None else pc.coalesce(found, values)
        if missing > found.null_count:
            counts.fed[item.name, name] += missing - found.null_count
    return found


def _normalised(
    item: Label, written: pa.Array, documents: Documents, counts: LabelCounts
) -> pa.Array:
    if item.name == "source_url":
        return urls.publishable(written)
    if item.name == "source_dataset_id":
        return urls.without_local_paths(written)
    if item.normalise is None:
        return written
    keys, normalise = written, item.normalise
    if item.name == "language":
        normalise = partial(_language, in_code=documents.chosen == ("content",))
        if (scripts := documents.field(SCRIPT_FIELD)) is not None:
            keys = pc.binary_join_element_wise(written, scripts.fill_null(""), _SEPARATOR)
    try:
        values = _each(keys, normalise, item.type)
    except ValueError:
        raise _first_fault(item, keys, normalise, documents) from None
    if unknown := values.null_count - written.null_count:
        counts.note_unrecognised(
            item.name, unknown, pc.min(written.filter(values.is_null())).as_py()
        )
        if item.name == "license_spdx":
            return pc.coalesce(values, written)
    return values


def _language(key: str, in_code: bool) -> str | None:
    written, _, script = key.partition(_SEPARATOR)
    return languages.language_tag(written, script, in_code=in_code)


def _first_fault(
    item: Label, keys: pa.Array, normalise: Callable[[str], object], documents: Documents
) -> Exception:
    for position, key in enumerate(keys.to_pylist()):
        try:
            if key is not None:
                normalise(key)
        except ValueError as error:
            return documents.fault(
                position, f"{item.name}: {error}, or ignore it with --map {item.name}="
            )
    raise AssertionError("a normaliser failed only once")


def _each(
    values: pa.Array, function: Callable[[str], object], kind: pa.DataType | None = None
) -> pa.Array:
    encoded = values.dictionary_encode()
    results = pa.array(list(map(function, encoded.dictionary.to_pylist())), kind or pa.string())
    return results.take(encoded.indices)
