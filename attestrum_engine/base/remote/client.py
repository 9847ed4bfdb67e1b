"""Describing, listing and opening a URL, whichever service it names."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import TYPE_CHECKING

from attestrum_engine.base.errors import missing_extra
from attestrum_engine.base.remote.entry import Entry
from attestrum_engine.base.remote.reader import READ_BYTES, Reader
from attestrum_engine.base.remote.urls import is_web, shown

if TYPE_CHECKING:
    from attestrum_engine.base.remote.hub import Commit, Repository

__all__ = ["Entry", "describe", "has_changed", "listing", "open_remote", "pinning_commits"]

_commits: ContextVar[dict["Repository", "Commit"]] = ContextVar("commits")


@contextmanager
def pinning_commits() -> Iterator[None]:
    """In this block, each repository on the Hub stays at one commit, and is listed only once."""
    token = _commits.set(_commits.get({}))
    try:
        yield
    finally:
        _commits.reset(token)


def describe(url: str) -> Entry:
    if _is_repository(url):
        commit, path = _commit(url)
        return commit.describe(url, path)
    with _importing(url):
        from attestrum_engine.base.remote import filesystems, web
    return web.describe(url) if is_web(url) else filesystems.describe(url)


def listing(url: str) -> Iterator[tuple[str, Entry]]:
    """Every file under a folder, with its path from there. A web server has no folders."""
    if _is_repository(url):
        commit, path = _commit(url)
        return commit.listing(url, path)
    with _importing(url):
        from attestrum_engine.base.remote import filesystems
    return filesystems.listing(url)


def open_remote(entry: Entry) -> io.BufferedReader:
    with _importing(entry.url):
        from attestrum_engine.base.remote import filesystems, web

        if _is_repository(entry.url):
            from attestrum_engine.base.remote import hub

            reader = Reader(entry, partial(hub.source, entry))
        elif is_web(entry.url):
            reader = Reader(entry, partial(web.WebSource, entry))
        else:
            reader = Reader(entry, partial(filesystems.FileSource, *filesystems.connect(entry.url)))
    return io.BufferedReader(reader, READ_BYTES)


def has_changed(entry: Entry) -> bool:
    """Whether a file differs from its entry, once it has been read. One at a commit can't."""
    if _is_repository(entry.url):
        return False
    now = describe(entry.url)
    return (now.size, now.version, now.is_folder) != (entry.size, entry.version, entry.is_folder)


def _is_repository(url: str) -> bool:
    return url.startswith("hf://") and not url.startswith("hf://buckets/")


def _commit(url: str) -> tuple["Commit", str]:
    with _importing(url):
        from attestrum_engine.base.remote import hub
    repository, path = hub.parse(url)
    commits = _commits.get({})
    if repository not in commits:
        commits[repository] = hub.Commit(repository, url)
    return commits[repository], path


@contextmanager
def _importing(url: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise missing_extra(f"{shown(url)}: reading a URL", "remote", error) from None
