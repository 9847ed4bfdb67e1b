"""A folder in object storage. Its files are streamed, never copied whole."""

from attestrum_engine.base.errors import InputError
from attestrum_engine.base.remote.client import Entry, listing
from attestrum_engine.base.remote.urls import shown
from attestrum_engine.sources.documents import recorded_name
from attestrum_engine.sources.file import SourceFile
from attestrum_engine.sources.trees.node import ListedFolder, Node


def remote_file(entry: Entry, name: str) -> SourceFile:
    if entry.size is None:
        raise InputError(
            f"{shown(entry.url)}: the server does not give its size, so a cut-off copy could pass "
            "for the whole. Download it first."
        )
    return SourceFile(entry.url, name, entry.size, entry.version)


def remote_folder(url: str) -> Node:
    paths = ((recorded_name(name), _Remote(entry)) for name, entry in listing(url))
    return ListedFolder.of(url.rstrip("/"), paths)


class _Remote(Node):
    __slots__ = ("_entry",)

    def __init__(self, entry: Entry) -> None:
        self._entry = entry

    @property
    def location(self) -> str:
        return self._entry.url

    def file(self, name: str) -> SourceFile:
        return remote_file(self._entry, name)
