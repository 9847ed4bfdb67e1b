"""Whether a file holds documents or is one, by its extension."""

from attestrum_engine.sources.compression import COMPRESSIONS
from attestrum_engine.sources.file import SourceFile
from attestrum_engine.sources.formats import ITEM_FORMATS, RECORD_FORMATS
from attestrum_engine.sources.formats.json_array import json_format
from attestrum_engine.sources.options import Options

ARCHIVE_FORMATS = {".tar": "tar", ".zip": "zip"}
"""Each names the module in `trees` that reads it."""
_FORMATS = RECORD_FORMATS | ITEM_FORMATS | ARCHIVE_FORMATS


def format_by_name(name: str) -> tuple[str | None, str | None]:
    """The format, and the compression."""
    stem, dot, last = name.lower().rpartition(".")
    extension = dot + last
    if extension == ".tgz":
        return "tar", "gzip"
    if compression := COMPRESSIONS.get(extension):
        extension = "." + stem.rpartition(".")[2]
    return (_FORMATS.get(extension) if stem else None), compression


def is_archive(name: str) -> bool:
    return format_by_name(name)[0] in ARCHIVE_FORMATS.values()


def classified(file: SourceFile, options: Options) -> SourceFile:
    """The file with its format and compression, if it holds documents and is not just one."""
    kind, compression = format_by_name(file.name)
    if kind is None:
        return file
    container = file._replace(format=kind, compression=compression)
    if kind == "json_array":
        kind = json_format(container, options)
    elif kind == "json_lines" and options.records:
        kind = "json_array"
    return container._replace(format=kind) if kind else file
