"""The files of a corpus in object storage or on the web. They are streamed, never copied whole."""

import io
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from attestrum_engine.base.errors import InputError
from attestrum_engine.base.remote.client import Entry, has_changed, listing, open_remote
from attestrum_engine.base.remote.urls import shown
from attestrum_engine.sources.documents import recorded_name
from attestrum_engine.sources.file import SourceFile
from attestrum_engine.sources.walk import Walk


def remote_file(entry: Entry, name: str) -> SourceFile:
    if entry.size is None:
        raise InputError(
            f"{shown(entry.url)}: the server does not give its size, so a cut-off copy could pass "
            "for the whole. Download it first."
        )
    return SourceFile(entry.url, name, entry.size, entry.version)


def remote_files(walk: Walk, url: str) -> list[SourceFile]:
    entries = {recorded_name(name): entry for name, entry in listing(url)}
    siblings = defaultdict[str, set[str]](set)
    for name in entries:
        for folder, base in _steps(name):
            siblings[folder].add(base)
    files = []
    for name, entry in sorted(entries.items()):
        reasons = (
            walk.reason_to_skip(folder + base, siblings[folder], is_folder=folder + base != name)
            for folder, base in _steps(name)
        )
        if reason := next(filter(None, reasons), None):
            walk.skipped.add(reason, name)
        else:
            files.append(remote_file(entry, name))
    return files


def _steps(name: str) -> Iterator[tuple[str, str]]:
    folder = ""
    for base in name.split("/"):
        yield folder, base
        folder += f"{base}/"


@contextmanager
def opened(file: SourceFile) -> Iterator[io.BufferedReader]:
    entry = Entry(file.location, file.size, str(file.stamp))
    with open_remote(entry) as stream:
        yield stream
    if has_changed(entry):
        raise file.changed()
