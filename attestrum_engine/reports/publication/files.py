"""The files of a publication that are made, rather than copied."""

from hashlib import sha256

from blake3 import blake3

from attestrum_engine.base import names
from attestrum_engine.reports import compose
from attestrum_engine.reports.publication.card import card
from attestrum_engine.reports.publication.croissant import croissant
from attestrum_engine.reports.publication.cyclonedx import cyclonedx
from attestrum_engine.reports.publication.facts import FileFacts, Publication


def made_files(publication: Publication) -> dict[str, bytes]:
    """The bytes of each file, by its path in the folder."""
    result = publication.composition
    made = {
        names.PUBLISHED_ROOT: f"{result.root}\n".encode(),
        names.PUBLISHED_REPORT: compose.files(result, names.MANIFEST_FILE)["report.json"],
    }
    listed = {}
    if publication.signature:
        listed[names.PUBLISHED_BUNDLE] = publication.signature.file
    listed[names.PUBLISHED_MANIFEST] = publication.manifest
    if publication.fields_file:
        listed[names.PUBLISHED_FIELDS] = publication.fields_file
    for path, data in made.items():
        listed[path] = FileFacts(sha256(data).hexdigest(), blake3(data).hexdigest(), len(data))
    return made | {
        names.CARD_FILE: card(publication),
        names.CROISSANT_FILE: croissant(publication, listed),
        names.CYCLONEDX_FILE: cyclonedx(publication, listed),
    }
