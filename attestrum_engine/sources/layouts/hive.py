"""Hive's partitions: a folder called key=value gives that field to everything under it."""

import re
from functools import lru_cache
from urllib.parse import unquote

from attestrum_engine.sources.file import SourceFile
from attestrum_engine.sources.listing import folder_of

_PARTITION = re.compile(r"([^\W\d][\w.%-]*)=(.*)")
_NULL = "__HIVE_DEFAULT_PARTITION__"


def with_partitions(file: SourceFile) -> SourceFile:
    if "=" in file.name and (fields := _fields(folder_of(file.name))):
        return file._replace(
            layout_fields=fields | file.layout_fields if file.layout_fields else fields
        )
    return file


@lru_cache(maxsize=16)  # The files of a folder share one dictionary.
def _fields(folder: str) -> dict[str, object]:
    partitions = filter(None, map(_PARTITION.fullmatch, folder.split("/")))
    return {unquote(one[1]): None if one[2] == _NULL else unquote(one[2]) for one in partitions}
