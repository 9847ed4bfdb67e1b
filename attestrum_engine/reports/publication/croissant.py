"""croissant.json: Croissant 1.0. What it describes, and a loader reads, is the manifest."""

from collections.abc import Iterator, Mapping
from typing import Any

import msgspec
import pyarrow as pa

from attestrum_engine.base import names
from attestrum_engine.manifest.schema import SCHEMA
from attestrum_engine.reports.encoding import json_bytes
from attestrum_engine.reports.publication import stated
from attestrum_engine.reports.publication.facts import FileFacts, Publication

_TERMS = """citeAs column equivalentProperty extract field fileObject fileProperty fileSet format
    includes isLiveDataset jsonPath key md5 parentField path recordSet references regex repeated
    replace samplingRate separator source subField transform"""
CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "attestrum": "https://attestrum.com/croissant/v0.1/",
    "cr": "http://mlcommons.org/croissant/",
    "dct": "http://purl.org/dc/terms/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "sc": "https://schema.org/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    **{term: f"cr:{term}" for term in _TERMS.split()},
}

_MEDIA_TYPES = {
    "parquet": "application/x-parquet",
    "json": "application/json",
    "root": "text/plain",
}


def _codes(column: str) -> str:
    return ", ".join(f"{code} {name}" for code, name in enumerate(names.CODE_NAMES[column])) + "."


MEANINGS = {
    "document_id": "The BLAKE3 of the document's bytes, as 32 raw bytes.",
    "sha256": "The SHA-256 of the document's bytes, as 32 raw bytes.",
    "size_bytes": "The document's length in bytes.",
    "modality": _codes("modality"),
    "mime_type": "The document's media type.",
    "source_url": "Where the document came from.",
    "source_type": _codes("source_type"),
    "source_dataset_id": "The dataset that the document came from.",
    "registered_domain": "The registered domain of its URL.",
    "license_spdx": "Its licence: an SPDX expression, or else as it was written.",
    "language": "Its language: a BCP 47 tag, or else as it was written.",
    "fetched_at": "Unix milliseconds. 0 is unknown, and any other value below 10^11 is in seconds.",
    "signals": "A structure of the opt-out signals that were recorded, such as robots_disallow.",
    "included": "Whether this row is trained on.",
    "exclusion_reason": "Why it is not.",
    "chunk_refs": "The ids of the document's chunks, or null.",
    "input_ordinal": "The row's position in the input, from 0.",
    "occurrence_index": "Its rank by input_ordinal among the rows of the same document, from 0.",
}


def croissant(publication: Publication, files: Mapping[str, FileFacts]) -> bytes:
    """`files` are those under attestrum/, by their paths."""
    result, given = publication.composition, publication.stated
    licences = publication.licences
    dataset = {
        "@context": CONTEXT,
        "@type": "Dataset",
        "attestrum:format": names.PUBLICATION_VERSION,
        "attestrum:provenance": _provenance(publication),
        "attestrum:sourceTypes": list(publication.labels["source_type"]),
        "attestrum:unlistedSources": publication.unlisted_sources,
        stated.KEY: msgspec.to_builtins(given),
        "citeAs": publication.citation,
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "creator": {"@type": "Organization", "name": given.owner},
        "dateCreated": publication.created,
        "datePublished": publication.published,
        "description": publication.description,
        "distribution": [_file_object(path, facts) for path, facts in files.items()],
        "inLanguage": list(publication.labels["language"]),
        "isBasedOn": [{"@type": "CreativeWork", "name": name} for name in publication.sources],
        "isLiveDataset": False,
        "license": licences[0] if len(licences) == 1 else licences,
        "name": given.name,
        "recordSet": [_record_set()],
        "size": f"{result.everything.total.bytes} bytes across {result.rows} documents",
        "url": publication.url,
        "version": given.version,
    }
    return json_bytes({key: value for key, value in dataset.items() if value not in (None, [])})


def _provenance(publication: Publication) -> dict[str, str]:
    provenance = {
        "attestrum:manifest": names.PUBLISHED_MANIFEST,
        "attestrum:merkleRoot": names.PUBLISHED_ROOT,
        "attestrum:merkleRootBlake3": publication.composition.root,
    }
    if publication.signature:
        provenance["attestrum:bundle"] = names.PUBLISHED_BUNDLE
        provenance["attestrum:predicate"] = publication.signature.predicate_type
    if publication.withheld_fields:
        provenance[names.WITHHELD_KEY] = publication.withheld_fields.blake3
    return provenance


def _file_object(path: str, facts: FileFacts) -> dict[str, str]:
    return {
        "@type": "cr:FileObject",
        "@id": path,
        "name": path,
        "contentUrl": path,
        "contentSize": f"{facts.size} B",
        "encodingFormat": _MEDIA_TYPES[path.rpartition(".")[2]],
        "sha256": facts.sha256,
        "attestrum:blake3": facts.blake3,
    }


def _record_set() -> dict[str, Any]:
    return {
        "@type": "cr:RecordSet",
        "@id": "manifest",
        "name": "manifest",
        "description": "A row for each occurrence of a document. A null label was not declared.",
        "key": [{"@id": "manifest/document_id"}, {"@id": "manifest/occurrence_index"}],
        "field": list(map(_field, SCHEMA)),
    }


def _field(column: pa.Field) -> dict[str, Any]:
    field: dict[str, Any] = {
        "@type": "cr:Field",
        "@id": f"manifest/{column.name}",
        "name": column.name,
        "description": MEANINGS[column.name],
    }
    source = {"fileObject": {"@id": names.PUBLISHED_MANIFEST}, "extract": {"column": column.name}}
    if pa.types.is_struct(column.type):
        return field | {"subField": list(_members(column, source))}
    if pa.types.is_list(column.type):
        field["repeated"] = True
    return field | {"dataType": _data_type(column.type), "source": source}


def _members(column: pa.Field, source: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for member in column.type:
        yield {
            "@type": "cr:Field",
            "@id": f"manifest/{column.name}/{member.name}",
            "name": member.name,
            "dataType": _data_type(member.type),
            "source": source | {"transform": {"jsonPath": member.name}},
        }


def _data_type(stored: pa.DataType) -> str:
    """Croissant has no type for bytes. Its loader gives text as bytes, so a digest stays whole."""
    if pa.types.is_boolean(stored):
        return "sc:Boolean"
    return "sc:Integer" if pa.types.is_integer(stored) else "sc:Text"
