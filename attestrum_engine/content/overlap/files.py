"""The files of probes: what each is called in a report, and its digests."""

import hashlib
import os
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from blake3 import blake3

from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.files import PathLike
from attestrum_engine.base.remote import urls
from attestrum_engine.base.remote.client import describe
from attestrum_engine.sources.file import SourceFile
from attestrum_engine.sources.trees.local import local_file, name_on_disk
from attestrum_engine.sources.trees.remote import remote_file


class ProbeFile(NamedTuple):
    name: str
    """With no folder. Where two files have one name, each ends in `~` and the start of its digest."""
    blake3: str
    sha256: str
    source: SourceFile


def probe_files(locations: Sequence[PathLike]) -> list[ProbeFile]:
    """In order of name, so that the order of the arguments changes no report."""
    files = [_digested(_source(os.fspath(location))) for location in locations]
    distinct = {(file.name, file.blake3): file for file in files}
    namesakes = Counter(name for name, _ in distinct)
    return [
        file._replace(name=f"{name}~{digest[:8]}") if namesakes[name] > 1 else file
        for (name, digest), file in sorted(distinct.items())
    ]


def _source(location: str) -> SourceFile:
    name = name_on_disk(urls.base_name(location))
    if not urls.is_url(location):
        if not os.path.isdir(location):
            return local_file(location, name)
    elif not ((entry := describe(location)).is_folder or entry.is_index_page):
        return remote_file(entry, name)
    raise UsageError(f"{urls.shown(location)}: is a folder. Name each file of probes in it.")


def _digested(source: SourceFile) -> ProbeFile:
    ours, usual = blake3(), hashlib.sha256()
    for piece in source.pieces(1 << 20):
        ours.update(piece)
        usual.update(piece)
    return ProbeFile(source.name, ours.hexdigest(), usual.hexdigest(), source)
