"""Repositories on the Hugging Face Hub, each read at one commit.

The Hub allows few calls to its API, so a folder is listed once, and a file costs none. Its own
client would call the API again in each worker, with no time limit, and log its retries.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import quote, unquote

from huggingface_hub import constants, get_token

from attestrum_engine.base.errors import InputError, OfflineError, UsageError
from attestrum_engine.base.remote import web
from attestrum_engine.base.remote.entry import Entry
from attestrum_engine.base.remote.retries import missing, retried
from attestrum_engine.base.remote.urls import shown

MOST_LISTINGS = 8
"""After this many folders of one repository, listing all of it takes fewer calls."""
_URL = re.compile(
    r"hf://(?:(?P<kind>datasets|spaces|models|kernels)/)?+(?P<name>[\w.-]+/[\w.-]+)"
    r"(?:@(?P<revision>refs/convert/[\w.-]+|refs/pr/\d+|[^/]+))?(?:/(?P<path>.*))?",
    re.DOTALL,
)

Folder = dict[str, int | None]
"""The path of each thing in it, and its size, which is None for a folder."""


@dataclass(frozen=True)
class Repository:
    kind: str
    name: str
    revision: str


def parse(url: str) -> tuple[Repository, str]:
    if not (match := _URL.fullmatch(url)):
        raise UsageError(f"{shown(url)}: should be like hf://datasets/OWNER/NAME[@REVISION]/PATH.")
    revision = unquote(match["revision"] or "main")
    path = "/".join(filter(None, (match["path"] or "").split("/")))
    return Repository(match["kind"] or "models", match["name"], revision), path


def source(entry: Entry, position: int) -> web.WebSource:
    repository, path = parse(entry.url)
    kind = "" if repository.kind == "models" else f"/{repository.kind}"
    url = f"{constants.ENDPOINT}{kind}/{repository.name}/resolve/{entry.version}/{quote(path)}"
    return web.WebSource(entry, position, url, _login())


class Commit:
    """What a revision was when it was first asked for, and as much of its tree as was needed."""

    def __init__(self, repository: Repository, url: str) -> None:
        if constants.HF_HUB_OFFLINE:
            raise OfflineError(f"{shown(url)}: needs the network, and HF_HUB_OFFLINE is set.")
        self._api = f"{constants.ENDPOINT}/api/{repository.kind}/{repository.name}"
        self._folders: dict[str, Folder] = {}
        self._listings = 0
        revision = quote(repository.revision, safe="")
        answer, _ = _get(url, f"{self._api}/revision/{revision}?expand=sha")
        self._id = str(answer.get("sha")) if isinstance(answer, dict) else ""
        if not re.fullmatch("[0-9a-f]+", self._id):
            raise _not_the_hub(url)

    def describe(self, url: str, path: str) -> Entry:
        size = None
        if path:
            parent = path.rpartition("/")[0]
            if parent not in self._folders:
                self._list(url, parent, recursive=False)
            if path not in self._folders.get(parent, {}):
                raise missing(url)
            size = self._folders[parent][path]
        return Entry(url, size or 0, self._id, is_folder=size is None)

    def listing(self, url: str, path: str) -> Iterator[tuple[str, Entry]]:
        if any(folder not in self._folders for folder in self._folders_from(path)):
            self._list(url, path, recursive=True)
        for folder in self._folders_from(path):
            for found, size in self._folders.get(folder, {}).items():
                if size is not None:
                    name = found.removeprefix(path).lstrip("/")
                    yield name, Entry(f"{url.rstrip('/')}/{name}", size, self._id)

    def _folders_from(self, top: str) -> Iterator[str]:
        yield top
        for path, size in self._folders.get(top, {}).items():
            if size is None:
                yield from self._folders_from(path)

    def _list(self, url: str, top: str, *, recursive: bool) -> None:
        if self._listings > MOST_LISTINGS:
            return  # All is known.
        if self._listings == MOST_LISTINGS:
            top, recursive = "", True
        folders: dict[str, Folder] = {top: {}}
        tree = f"{self._api}/tree/{self._id}/{quote(top, safe='')}".rstrip("/")
        page: str | None = f"{tree}?recursive={str(recursive).lower()}&expand=false"
        while page:
            items, page = _get(url, page)
            try:
                for item in items:
                    size = int(item["size"]) if item["type"] == "file" else None
                    folders.setdefault(item["path"].rpartition("/")[0], {})[item["path"]] = size
                    if recursive and size is None:
                        folders.setdefault(item["path"], {})
            except (AttributeError, KeyError, TypeError, ValueError):
                raise _not_the_hub(url) from None
        self._folders |= folders
        self._listings += 1


def _get(url: str, address: str) -> tuple[Any, str | None]:
    return retried(url, partial(web.get_json, address, _login()))


def _login() -> web.Login | None:
    token = None if constants.HF_HUB_DISABLE_IMPLICIT_TOKEN else get_token()
    return web.Login(constants.ENDPOINT, f"Bearer {token}") if token else None


def _not_the_hub(url: str) -> InputError:
    return InputError(f"{shown(url)}: {shown(constants.ENDPOINT)} does not answer as the Hub does.")
