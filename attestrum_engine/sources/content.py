"""The documents of a block of records: the bytes of the fields that are their content."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from blake3 import blake3

from attestrum_engine.base import limits
from attestrum_engine.base.errors import InputError
from attestrum_engine.labels.media import mime_type
from attestrum_engine.manifest.recipe_rules import ALL_CONTENT, JSON_COLUMNS, recut
from attestrum_engine.sources.arrow_values import holds_binary, holds_json, is_binary, is_list
from attestrum_engine.sources.candidates import chosen_fields, optional_fields
from attestrum_engine.sources.canonical import canonical_json
from attestrum_engine.sources.document_bytes import DocumentBytes
from attestrum_engine.sources.documents import DocumentBatch
from attestrum_engine.sources.features import declared_modalities
from attestrum_engine.sources.file import SourceFile
from attestrum_engine.sources.options import Options
from attestrum_engine.sources.records import Records, folded
from attestrum_engine.sources.skipped import left_out

PLAIN_TEXT, JSON = "text/plain", "application/json"


class _Field(NamedTuple):
    name: str
    is_optional: bool
    has_binary_inside: bool
    is_list_of_binary: bool


class _Document(NamedTuple):
    content: bytes
    mime_type: str | None
    field: str | None = None
    """The dotted path of a binary value."""


def from_records(
    file: SourceFile, records: Records, skipped: int, options: Options
) -> list[DocumentBatch]:
    """The documents of `records`, which follow `skipped` others in the file."""

    def fault(record: int, problem: str) -> InputError:
        return InputError(f"{file.shown}: record {skipped + record + 1}: ", problem)

    if not len(records):
        return []
    chosen = chosen_fields(file, records, options, is_first=not skipped)
    if not chosen:
        raise fault(0, "its content is missing or null.")

    modalities = record_numbers = None
    contents = records.utf8(chosen[0]) if len(chosen) == 1 else None
    if contents is not None:
        mime_types, numbers = _all_plain_text(len(contents)), np.arange(len(contents))
    else:
        fields = _fields(file, records, chosen, options)
        documents, listed = list[_Document](), list[int]()
        columns = [records.values(name) or [None] * len(records) for name in chosen]
        for number, values in enumerate(zip(*columns, strict=True)):
            try:
                found = _documents_of(fields, values)
            except ValueError as error:
                raise fault(number, f"{error}.") from None
            if not found:
                place = f"{file.name}#record={skipped + number + 1}"
                left_out().add_records(f"records with nothing in {', '.join(chosen)}", place)
            documents += found
            listed += [number] * len(found)
        if not documents:
            return []
        contents = DocumentBytes.of([document.content for document in documents])
        numbers = np.array(listed)
        mime_types = pa.array([document.mime_type for document in documents], pa.string())
        modalities = _modalities(documents, declared_modalities(records.features))
        if not np.array_equal(numbers, np.arange(len(records))):
            record_numbers = pa.array(numbers)
    if contents.large and (sizes := contents.sizes()).max() > limits.RECORD_BYTES:
        raise file.too_large(f"record {skipped + numbers[sizes.argmax()] + 1}")

    def places() -> pa.Array:
        counted = pa.array(numbers + skipped + 1).cast(pa.string())
        return pc.binary_join_element_wise(f"{file.name}#record=", counted, "")

    return [
        DocumentBatch(
            contents,
            records,
            mime_types,
            places,
            lambda position, problem: fault(int(numbers[position]), problem),
            chosen,
            record_numbers,
            modalities,
        )
    ]


@lru_cache(maxsize=16)
def _all_plain_text(count: int) -> pa.Array:
    return pa.repeat(PLAIN_TEXT, count)


def _modalities(documents: Sequence[_Document], declared: Mapping[str, str]) -> pa.Array | None:
    if not declared:
        return None
    return pa.array([declared.get(folded(one.field or "")) for one in documents], pa.string())


def _fields(
    file: SourceFile, records: Records, chosen: Sequence[str], options: Options
) -> list[_Field]:
    fields, optional = [], optional_fields(chosen, options)
    for name in chosen:
        kind = records.type_of(name) or pa.null()
        has_binary_inside = holds_binary(kind) and not is_binary(kind)
        if has_binary_inside:
            recut(ALL_CONTENT, file.name)
        if holds_json(kind):
            recut(JSON_COLUMNS, file.name)
        fields.append(_Field(name, name in optional, has_binary_inside, _is_list_of_binary(kind)))
    return fields


def _documents_of(fields: Sequence[_Field], values: Sequence[Any]) -> list[_Document]:
    """Each binary value, and then all else as one document."""
    if len(values) == 1 and type(values[0]) is str:
        return [_Document(_utf8(fields[0].name, values[0]), PLAIN_TEXT)]
    documents, others = list[_Document](), {}
    for field, value in zip(fields, values, strict=True):
        name = field.name
        if field.is_list_of_binary:
            _with_ids(name, value, documents)
        elif value is None:
            if not field.is_optional:
                raise ValueError(f"{name} is missing or null")
        elif _is_binary(value):
            documents.append(_binary(name, value))
        elif field.has_binary_inside:
            others[name] = _with_ids(name, value, documents)
        elif _is_file(value) and type(value["bytes"]) is not str:
            others[name] = value["bytes"]  # As JSON writes them: a list of numbers.
        else:
            others[name] = value
    if others:
        value = next(iter(others.values())) if len(others) == 1 else others
        if type(value) is str:
            return [*documents, _Document(_utf8(next(iter(others)), value), PLAIN_TEXT)]
        try:
            documents.append(_Document(canonical_json(value), JSON))
        except ValueError as error:
            raise ValueError(
                f"{' and '.join(others)} can't be written as RFC 8785 JSON: {error}"
            ) from None
    return documents


def _is_list_of_binary(kind: pa.DataType) -> bool:
    return is_list(kind) and (is_binary(kind.value_type) or _is_list_of_binary(kind.value_type))


def _is_file(value: Any) -> bool:
    return type(value) is dict and value.keys() == {"bytes", "path"}


def _is_binary(value: Any) -> bool:
    if _is_file(value):
        return value["bytes"] is None or type(value["bytes"]) is bytes
    return type(value) is bytes


def _binary(name: str, value: Any) -> _Document:
    content, path = (value, None) if type(value) is bytes else (value["bytes"], value["path"])
    if content is None:
        raise ValueError(f"{name} is missing or null" + (": it has only a path" if path else ""))
    known = mime_type(path) if type(path) is str else None
    return _Document(content, PLAIN_TEXT if name == "text" else known, name)


def _with_ids(name: str, value: Any, documents: list[_Document]) -> Any:
    """Moves each binary value to `documents`, and leaves its id to say where it stood."""
    if _is_binary(value):
        documents.append(_binary(name, value))
        return {"blake3": blake3(documents[-1].content).hexdigest()}
    if type(value) is list:
        return [_with_ids(name, item, documents) for item in value]
    if type(value) is dict:
        return {key: _with_ids(f"{name}.{key}", item, documents) for key, item in value.items()}
    return value


def _utf8(name: str, text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise ValueError(
            f"{name} holds half of a surrogate pair, which UTF-8 can't express"
        ) from None
