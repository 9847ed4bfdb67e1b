"""Which fields of a record are its content, and their bytes."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from attestrum_engine.base import limits
from attestrum_engine.base.errors import InputError, UsageError
from attestrum_engine.labels.fields import fields_read
from attestrum_engine.labels.media import mime_type
from attestrum_engine.sources.canonical import canonical_json
from attestrum_engine.sources.documents import Documents
from attestrum_engine.sources.file import SourceFile
from attestrum_engine.sources.options import Options
from attestrum_engine.sources.records import Records, folded, is_binary

CANDIDATES = ("text", "content", "raw_content", "messages", "conversations")
PLAIN_TEXT, JSON = "text/plain", "application/json"


def columns_to_read(schema: pa.Schema, options: Options) -> list[str]:
    paths = [
        folded(path) + "." for path in (*(options.content or CANDIDATES), *fields_read(options.map))
    ]
    return [
        field.name
        for field in schema
        if any(path.startswith(folded(field.name) + ".") for path in paths)
        or (is_binary(field.type) and not options.content)
    ]


def several_candidates(file: SourceFile, fields: Iterable[str]) -> UsageError:
    choices = " or ".join(f"--content {name}" for name in fields)
    return UsageError(
        f"{file.shown}: several fields could be the content. Choose {choices}, or give more than one."
    )


def from_records(
    file: SourceFile, records: Records, skipped: int, options: Options
) -> list[Documents]:
    """The documents of `records`, which follow `skipped` others in the file."""

    def fault(record: int, problem: str) -> InputError:
        return InputError(f"{file.shown}: record {skipped + record + 1}: {problem}")

    if not len(records):
        return []
    chosen = _chosen(file, records, options, is_first=not skipped)
    if not chosen:
        raise fault(0, "its content is missing or null.")
    contents: list[bytes] | None = records.utf8(chosen[0]) if len(chosen) == 1 else None
    if contents is not None:
        mime_types, numbers = pa.repeat(PLAIN_TEXT, len(contents)), np.arange(len(contents))
    else:
        contents, types, listed = [], [], []
        columns = [records.values(name) or [None] * len(records) for name in chosen]
        for number, values in enumerate(zip(*columns, strict=True)):
            try:
                found = _documents_of(chosen, values)
            except ValueError as error:
                raise fault(number, f"{error}.") from None
            for content, mime in found:
                contents.append(content)
                types.append(mime)
                listed.append(number)
        mime_types, numbers = pa.array(types, pa.string()), np.array(listed)
    if (largest := max(map(len, contents))) > limits.RECORD_BYTES:
        raise file.too_large(
            f"record {skipped + numbers[list(map(len, contents)).index(largest)] + 1}"
        )

    def places() -> pa.Array:
        counted = pa.array(numbers + skipped + 1).cast(pa.string())
        return pc.binary_join_element_wise(f"{file.name}#record=", counted, "")

    return [
        Documents(
            contents,
            records,
            mime_types,
            places,
            lambda position, problem: fault(int(numbers[position]), problem),
            chosen,
            None if len(contents) == len(records) else pa.array(numbers),
        )
    ]


def _chosen(
    file: SourceFile, records: Records, options: Options, is_first: bool
) -> tuple[str, ...]:
    def advice() -> str:
        return f"Its fields are: {', '.join(records.names[:40])}. Name one with --content, or use --whole-files."

    def is_declared(path: str) -> bool:
        return records.has(path) or folded(path) in map(folded, records.names)

    if options.content:
        for name in options.content:
            if is_first and not is_declared(name):
                raise UsageError(f"{file.shown}: has no field {name}. {advice()}")
        return options.content
    binary = [name for name in records.binary_fields() if folded(name) not in CANDIDATES]
    found = tuple(filter(records.has, (*CANDIDATES, *binary)))
    if len(found) > 1:
        raise several_candidates(file, found)
    if not found and is_first and not any(map(is_declared, CANDIDATES)):
        raise UsageError(f"{file.shown}: no field is plainly the content. {advice()}")
    return found


def _documents_of(names: Sequence[str], values: Sequence[Any]) -> list[tuple[bytes, str | None]]:
    """Each binary field, and then all the other fields as one document. Each has its MIME type."""
    if len(values) == 1 and type(values[0]) is str:
        return [(_utf8(names[0], values[0]), PLAIN_TEXT)]
    documents, others = [], {}
    for name, value in zip(names, values, strict=True):
        path = None
        if (
            type(value) is dict
            and value.keys() == {"bytes", "path"}
            and type(value["bytes"]) is not str
        ):
            path, value = value["path"], value["bytes"]
        if value is None:
            raise ValueError(f"{name} is missing or null")
        if type(value) is bytes:
            documents.append((value, PLAIN_TEXT if name == "text" else mime_type(path)))
        else:
            others[name] = value
    if others:
        value = next(iter(others.values())) if len(others) == 1 else others
        if type(value) is str:
            return [*documents, (_utf8(next(iter(others)), value), PLAIN_TEXT)]
        try:
            documents.append((canonical_json(value), JSON))
        except ValueError as error:
            raise ValueError(
                f"{' and '.join(others)} can't be written as RFC 8785 JSON: {error}"
            ) from None
    return documents


def _utf8(name: str, text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise ValueError(
            f"{name} holds half of a surrogate pair, which UTF-8 can't express"
        ) from None
