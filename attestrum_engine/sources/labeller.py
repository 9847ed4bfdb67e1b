"""Labels for a block of documents, a column at a time. Python sees each distinct value once."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from attestrum_engine.base.names import MODALITIES
from attestrum_engine.labels import languages, media, secrets, urls
from attestrum_engine.labels.fields import (
    LABELS,
    ONLY_BESIDE,
    SCRIPT_FIELD,
    Label,
    fields_for,
    label_fields,
)
from attestrum_engine.manifest.recipe_rules import DECLARED_MODALITY, NO_SECRETS
from attestrum_engine.sources.crawl_fields import note_header_labels
from attestrum_engine.sources.documents import Documents
from attestrum_engine.sources.options import Options
from attestrum_engine.sources.records import folded
from attestrum_engine.sources.relabelled import Relabelled
from attestrum_engine.sources.skipped import MOST_FIELDS

Columns = dict[str, pa.Array]
_SEPARATOR = "\x1f"
_LOGIN_OF_RECIPE_1 = r"^([^/?#]*//)[^/?#]*@"
_FREE_TEXT = [
    item.name
    for item in LABELS.values()
    if item.type == pa.string() and item.name not in ("source_url", "language")
]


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


def label(
    documents: Documents, options: Options, counts: LabelCounts, relabelled: Relabelled
) -> Columns:
    """The label columns that have any value. A record's own fields come before the options."""
    columns: Columns = {}
    fed_before = counts.fed.copy()
    for item in LABELS.values():
        if (written := _written(item, documents, options, counts)) is not None:
            columns[item.name] = _normalised(item, written, documents, counts)

    if documents.chosen:
        fed = [field for _, field in counts.fed - fed_before]
        if "language" in columns:
            fed.append(SCRIPT_FIELD)
        counts.note_other_fields(_other_fields(documents, options, fed))

    def fill(name: str, source: Callable[[], pa.Array]) -> None:
        if name not in columns:
            columns[name] = source()
        elif columns[name].null_count:
            columns[name] = pc.coalesce(columns[name], source())

    for name, value in options.labels().items():
        if name == "included" and value is False:  # No record may overrule an exclusion.
            columns.pop(name, None)
        fill(name, partial(pa.repeat, pa.scalar(value, LABELS[name].type), len(documents)))
    for name in _FREE_TEXT:
        if name in columns:
            columns[name] = cleaned(name, columns[name], counts, relabelled)
    if "source_url" in columns:
        columns |= _url_and_domain(columns, counts, relabelled)
    fill("source_url", lambda: _places(documents, columns.get("source_url"), counts, relabelled))
    fill("mime_type", lambda: documents.mime_types)
    fill("modality", lambda: _modalities(documents, columns, relabelled))
    note_header_labels(documents, options, relabelled)
    return {name: column for name, column in columns.items() if column.null_count < len(column)}


def _modalities(documents: Documents, columns: Columns, relabelled: Relabelled) -> pa.Array:
    """By the MIME type, or else as the file's schema declares."""
    other = pa.scalar(MODALITIES.index("other"), pa.int8())
    codes = _each(columns["mime_type"], media.modality_code, pa.int8()).fill_null(other)
    if documents.modalities is None:
        return codes
    declared = _each(documents.modalities, MODALITIES.index, pa.int8())
    applies = pc.and_(pc.equal(codes, other), declared.is_valid())
    if "modality" in columns:
        applies = pc.and_(applies, columns["modality"].is_null())
    relabelled.note(DECLARED_MODALITY, "modality", applies, was=codes)
    return pc.if_else(applies, declared, codes)


def cleaned(name: str, values: pa.Array, counts: LabelCounts, relabelled: Relabelled) -> pa.Array:
    """A label's values without credentials and local paths."""
    result = secrets.publishable_column(name, values)
    if result is not values:
        changed = _unequal(values, result)
        counts.cleaned[name] += changed.true_count
        relabelled.note(NO_SECRETS, name, changed, was=values)
    return result


def _unequal(old: pa.Array, new: pa.Array) -> pa.Array:
    return pc.coalesce(pc.not_equal(old, new), pc.xor(old.is_null(), new.is_null()))


def _url_and_domain(columns: Columns, counts: LabelCounts, relabelled: Relabelled) -> Columns:
    def domains(values: pa.Array) -> pa.Array:
        given = columns.get("registered_domain")
        if given is not None and not given.null_count:
            return given
        found = _each(urls.hosts(values), urls.registered_domain)
        return found if given is None else pc.coalesce(given, found)

    written = columns["source_url"]
    clean = cleaned("source_url", written, counts, relabelled)
    if relabelled.wants(NO_SECRETS):
        was = pc.replace_substring_regex(written, _LOGIN_OF_RECIPE_1, r"\1")
        if (changed := _unequal(was, clean)).true_count:
            relabelled.note(NO_SECRETS, "source_url", changed, was)
            relabelled.note(NO_SECRETS, "registered_domain", changed, domains(was))
    return {"source_url": clean, "registered_domain": domains(clean)}


def _places(
    documents: Documents, found: pa.Array | None, counts: LabelCounts, relabelled: Relabelled
) -> pa.Array:
    """For the documents with no URL. A mirror of a site names its files after their URLs."""
    places = documents.places()
    needed = places if found is None else pc.if_else(found.is_null(), places, None)
    return cleaned("source_url", needed, counts, relabelled)


def _other_fields(documents: Documents, options: Options, fed: list[str]) -> list[str]:
    # A label's field that is blank throughout holds nothing that was left out.
    readable = set(map(folded, label_fields(options.map)))
    others = documents.records.other_fields([*documents.chosen, *fed])
    return [
        name for name in others if folded(name) not in readable or documents.field(name) is not None
    ]


def _written(
    item: Label, documents: Documents, options: Options, counts: LabelCounts
) -> pa.Array | None:
    """For each document, the first of the label's fields that is not blank."""
    is_mapped = item.name in options.map
    found = None
    for name in fields_for(item, options.map):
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
    if item.name in ("source_url", "source_dataset_id"):
        names = secrets.without_local_paths(written)
        counts.cleaned[item.name] += names.null_count - written.null_count
        return names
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
        example = pc.min(written.filter(values.is_null())).as_py()
        counts.note_unrecognised(item.name, unknown, secrets.publishable(item.name, example) or "")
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
