"""Layouts that we know and do not read. Taken as plain files, they would give wrong documents."""

import re

from attestrum_engine.base.errors import AttestrumError, InputError, UsageError
from attestrum_engine.base.messages import Message, Option
from attestrum_engine.manifest.recipe_rules import LAYOUTS, refusal
from attestrum_engine.sources.document_bytes import Content
from attestrum_engine.sources.file import SourceFile
from attestrum_engine.sources.layouts.descriptions import parsed
from attestrum_engine.sources.listing import Listing, folder_of

_ICEBERG_METADATA = r"metadata/[^/]*\.metadata\.json(?:\.gz)?$"
MARKS = rf"{_ICEBERG_METADATA}|index\.json$|\.hoodie/"

_ICEBERG = re.compile(rf"((?:.*/)?){_ICEBERG_METADATA}")
_TABLE_ADVICE = (
    "Its files may hold deleted rows. Write the current ones out as Parquet, with Spark or the "
    "format's own library, and seal that"
)
_MDS = "MosaicML Streaming (MDS) data"
_MDS_ADVICE = (
    "Read it with streaming.LocalDataset, write its samples as JSON Lines or Parquet, and seal that"
)
_WIKI_ADVICE = (
    "Extract its pages as JSON Lines, as `wikiextractor --json` does, and seal what you train on"
)
_MDS_SHARD = re.compile(r"shard\.\d+\.mds(\.\w+)?$")
_RECORD_FORMATS = {"tfrecord": "TFRecord", "avro": "Avro", "orc": "ORC", "lance": "Lance"}
_RECORD_FILE = re.compile(
    rf"\.({'|'.join(_RECORD_FORMATS)})s?(-\d+-of-\d+)?(\.(gz|bz2|xz|zst))?$", re.IGNORECASE
)
_RECORD_ADVICE = "Write its records as JSON Lines or Parquet, and seal that"
_XML = re.compile(r"\.xml(-p\d+p\d+)?(\.(gz|bz2|xz|zst))?$", re.IGNORECASE)
_WIKI_DUMP = re.compile(rb"(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?<mediawiki[\s>]")


def apply(listing: Listing) -> None:
    for found in filter(None, map(_ICEBERG.match, listing.names())):
        if listing.seals_from(found[1]):
            described = parsed(listing.get(found[0]), dict[str, object]) or {}
            if "format-version" in described or ".gz" in found[0]:
                raise unreadable(listing, found[1], "an Apache Iceberg table", _TABLE_ADVICE)
    for one in listing.passed:
        table = one.name.removesuffix(".hoodie/")
        if table != one.name and listing.seals_from(table):
            raise unreadable(listing, table, "an Apache Hudi table", _TABLE_ADVICE)
    for name in listing.ending("index.json"):
        if listing.seals_from(folder_of(name)):
            shards = (parsed(listing.get(name), dict[str, object]) or {}).get("shards")
            first = shards[0] if isinstance(shards, list) and shards else None
            if isinstance(first, dict) and first.get("format") == "mds":
                raise unreadable(listing, folder_of(name), _MDS, _MDS_ADVICE)


def require_one_document(file: SourceFile, content: Content) -> None:
    """Refuse a file that is about to be sealed whole, and holds a dataset."""
    if ".mds" in file.name and _MDS_SHARD.search(file.name):
        raise _refused(file.shown, _MDS, _MDS_ADVICE)
    if found := _RECORD_FILE.search(file.name):
        what = f"a file of {_RECORD_FORMATS[found[1].lower()]} records"
        raise _refused(file.shown, what, _RECORD_ADVICE)
    if ".xml" in file.name and _XML.search(file.name):
        read = file._replace(content=content) if isinstance(content, bytes) else file
        if _WIKI_DUMP.match(_start_of(read)):
            raise _refused(file.shown, "a MediaWiki XML dump, such as Wikipedia's", _WIKI_ADVICE)


def _start_of(file: SourceFile) -> bytes:
    try:
        with file.open() as raw, file.decompressed(raw) as stream:
            return stream.read(512)
    except InputError:  # Its bytes are sealed as they are, so they need not decompress.
        return b""


def unreadable(listing: Listing, folder: str, what: str, advice: str) -> AttestrumError:
    return _refused(f"{listing.shown.rstrip('/')}/{folder}".rstrip("/"), what, advice)


def _refused(shown: str, what: str, advice: str) -> AttestrumError:
    message = Message(
        f"{shown}: is {what}, which is not read here. {advice}. Or seal the files as they "
        "are with ",
        Option("whole_files", True),
        ".",
    )
    return refusal(LAYOUTS, UsageError(message))
