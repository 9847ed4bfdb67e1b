"""Fields that hold their labels in another form: a class's number, or an object as JSON text."""

from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa

from attestrum_engine.labels.fields import fields_read
from attestrum_engine.sources.arrow_values import is_text
from attestrum_engine.sources.documents import DocumentBatch
from attestrum_engine.sources.features import class_names
from attestrum_engine.sources.json_objects import object_in
from attestrum_engine.sources.labelling.further_fields import with_fields_read_by
from attestrum_engine.sources.options import Options
from attestrum_engine.sources.records import DictRecords, Records, folded

_HOLDERS = ("meta", "metadata")


def with_decoded_fields(documents: DocumentBatch, options: Options) -> DocumentBatch:
    records = documents.records
    chosen = set(map(folded, documents.chosen))
    columns = {name: _objects(records, name) for name in _HOLDERS if name not in chosen}
    if classes := class_names(records.features):
        for path in classes.keys() & set(map(folded, fields_read(options.map))) - chosen:
            values = records.values(path)
            columns[path] = values and list(map(partial(_class_name, classes[path]), values))
    found = {name: values for name, values in columns.items() if values}
    if not found:
        return documents
    rows = [dict(zip(found, values, strict=True)) for values in zip(*found.values(), strict=True)]
    plainly = replace(documents, records=DictRecords(rows))

    def field(path: str) -> pa.Array | None:
        name = folded(path)
        is_decoded = name in classes or any(name.startswith(f"{one}.") for one in _HOLDERS)
        is_found = any(f"{name}.".startswith(f"{one}.") for one in found)
        return (plainly if is_decoded and is_found else documents).field(path)

    return with_fields_read_by(documents, field)


def _objects(records: Records, name: str) -> list[Any] | None:
    """The field's values, if any is an object in JSON text. Text that is not one stays unread."""
    kind = records.type_of(name)
    if kind is None or is_text(kind):
        values = records.values(name)
    else:
        text = records.text(name) if isinstance(kind, pa.JsonType) else None
        values = None if text is None else text.to_pylist()
    if not values or str not in set(map(type, values)):
        return None
    return [
        object_in(value.encode(errors="replace"))
        if type(value) is str and value.lstrip().startswith("{")
        else value
        for value in values
    ]


def _class_name(names: list[str], value: object) -> object:
    if isinstance(value, list):
        return [_class_name(names, one) for one in value]
    if type(value) is not int:
        return value
    return names[value] if 0 <= value < len(names) else None  # -1 is for no class.
