"""Labels for a block of documents: the records' own, then the defaults, then what follows from those."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from attestrum_engine.base.names import MODALITIES
from attestrum_engine.labels import media, secrets
from attestrum_engine.labels.fields import LABELS, ONLY_BESIDE, label_fields, script_fields
from attestrum_engine.manifest.recipe_rules import (
    DECLARED_MODALITY,
    MORE_FIELDS,
    NO_SECRETS,
    RECIPE_VERSION,
)
from attestrum_engine.sources.documents import DocumentBatch
from attestrum_engine.sources.labelling.crawl_fields import note_header_labels
from attestrum_engine.sources.labelling.domains import domains_of
from attestrum_engine.sources.labelling.earlier_labels import note_earlier_labels
from attestrum_engine.sources.labelling.own_labels import (
    Columns,
    LabelCounts,
    OwnLabel,
    map_distinct,
    own_label,
)
from attestrum_engine.sources.labelling.relabelled import Relabelled, unequal
from attestrum_engine.sources.options import Options
from attestrum_engine.sources.records import folded

_LOGIN_OF_RECIPE_1 = r"^([^/?#]*//)[^/?#]*@"
_FREE_TEXT = [
    item.name
    for item in LABELS.values()
    if item.type == pa.string() and item.name not in ("source_url", "language")
]


def label(
    documents: DocumentBatch, options: Options, counts: LabelCounts, relabelled: Relabelled
) -> Columns:
    """The label columns that have any value. A record's own fields come before the options."""
    fed_before = counts.fed.copy()
    found = {name: own_label(item, documents, options, counts) for name, item in LABELS.items()}
    own = {name: one for name, one in found.items() if one}
    if documents.chosen:
        fed = counts.fed - fed_before
        scripts = [one for name, path in fed if name == "language" for one in script_fields(path)]
        used = [*_fed_whole(documents, fed), *scripts]
        counts.note_other_fields(_other_fields(documents, options, used))

    columns = _completed(documents, counts, relabelled, own, options.labels())
    note_header_labels(documents, options, relabelled)
    if relabelled.wants(MORE_FIELDS):
        unnoted = partial(_completed, documents, LabelCounts(), Relabelled(RECIPE_VERSION))
        note_earlier_labels(documents, options, own, columns, unnoted, relabelled)
    return columns


def _completed(
    documents: DocumentBatch,
    counts: LabelCounts,
    relabelled: Relabelled,
    own: Mapping[str, OwnLabel],
    defaults: Mapping[str, object],
) -> Columns:
    columns = {name: one.values for name, one in own.items()}

    def fill(name: str, source: Callable[[], pa.Array]) -> None:
        if name not in columns:
            columns[name] = source()
        elif columns[name].null_count:
            columns[name] = pc.coalesce(columns[name], source())

    for name, value in defaults.items():
        default = pa.scalar(value, LABELS[name].type)
        is_exclusion = name == "included" and value is False  # No record may overrule it.
        if name in own and not is_exclusion:
            columns[name] = pc.if_else(own[name].is_blank, default, columns[name])
        else:
            columns[name] = pa.repeat(default, len(documents))
    for name in _FREE_TEXT:
        if name in columns:
            columns[name] = cleaned(name, columns[name], counts, relabelled)
    if "source_url" in columns:
        columns |= _url_and_domain(columns, counts, relabelled)
    fill("source_url", lambda: _places(documents, columns.get("source_url"), counts, relabelled))
    fill("mime_type", lambda: documents.mime_types)
    fill("modality", lambda: _modalities(documents, columns, relabelled))
    return {name: column for name, column in columns.items() if column.null_count < len(column)}


def _modalities(documents: DocumentBatch, columns: Columns, relabelled: Relabelled) -> pa.Array:
    """By the MIME type, or else as the file's schema declares."""
    other = pa.scalar(MODALITIES.index("other"), pa.int8())
    codes = map_distinct(columns["mime_type"], media.modality_code, pa.int8()).fill_null(other)
    if documents.modalities is None:
        return codes
    declared = map_distinct(documents.modalities, MODALITIES.index, pa.int8())
    applies = pc.and_(pc.equal(codes, other), declared.is_valid())
    if "modality" in columns:
        applies = pc.and_(applies, columns["modality"].is_null())
    relabelled.note(DECLARED_MODALITY, "modality", applies, was=codes)
    return pc.if_else(applies, declared, codes)


def cleaned(name: str, values: pa.Array, counts: LabelCounts, relabelled: Relabelled) -> pa.Array:
    """A label's values without credentials and local paths."""
    result = secrets.publishable_column(name, values)
    if result is not values:
        changed = unequal(values, result)
        counts.cleaned[name] += changed.true_count
        relabelled.note(NO_SECRETS, name, changed, was=values)
    return result


def _url_and_domain(columns: Columns, counts: LabelCounts, relabelled: Relabelled) -> Columns:
    def domains(values: pa.Array) -> pa.Array:
        given = columns.get("registered_domain")
        if given is not None and not given.null_count:
            return given
        found = domains_of(values)
        return found if given is None else pc.coalesce(given, found)

    written = columns["source_url"]
    clean = cleaned("source_url", written, counts, relabelled)
    if relabelled.wants(NO_SECRETS):
        was = pc.replace_substring_regex(written, _LOGIN_OF_RECIPE_1, r"\1")
        if (changed := unequal(was, clean)).true_count:
            relabelled.note(NO_SECRETS, "source_url", changed, was)
            relabelled.note(NO_SECRETS, "registered_domain", changed, domains(was))
    return {"source_url": clean, "registered_domain": domains(clean)}


def _places(
    documents: DocumentBatch, found: pa.Array | None, counts: LabelCounts, relabelled: Relabelled
) -> pa.Array:
    """For the documents with no URL. A mirror of a site names its files after their URLs."""
    places = documents.places()
    needed = places if found is None else pc.if_else(found.is_null(), places, None)
    return cleaned("source_url", needed, counts, relabelled)


def _fed_whole(documents: DocumentBatch, fed: Counter[tuple[str, str]]) -> Iterator[str]:
    """The fields of which every value gave a label, so that no record hides another's unread one."""
    fields_of = Counter(name for name, _ in fed)
    for (name, path), rows in fed.items():
        may_be_unread = fields_of[name] > 1 or path in ONLY_BESIDE
        values = documents.field(path) if may_be_unread else None
        if values is None or rows == len(values) - values.null_count:
            yield path


def _other_fields(documents: DocumentBatch, options: Options, fed: list[str]) -> list[str]:
    # A label's field that is blank throughout holds nothing that was left out.
    readable = set(map(folded, label_fields(options.map)))
    others = documents.records.other_fields([*documents.chosen, *fed, *options.keep])
    return [
        name for name in others if folded(name) not in readable or documents.field(name) is not None
    ]
