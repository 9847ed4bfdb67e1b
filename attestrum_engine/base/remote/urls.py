"""Telling URLs from paths, and keeping their secrets out of everything that we write or say."""

import os
import re
from collections.abc import Iterable
from urllib.parse import unquote

from attestrum_engine.base.credentials import without_credentials
from attestrum_engine.base.errors import OfflineError, UsageError
from attestrum_engine.base.messages import Option

_URL = re.compile(r"[a-z][a-z0-9+]+(://|::)", re.IGNORECASE)


def is_url(location: object) -> bool:
    return isinstance(location, str) and bool(_URL.match(location))


def is_web(url: str) -> bool:
    return url.lower().startswith(("http://", "https://"))


def shown(location: object) -> str:
    """A path as it is, or a URL without its user, password and query."""
    if not is_url(location):
        return str(location)
    return re.split("[?#]", without_credentials(str(location)))[0]


def base_name(location: str) -> str:
    if not is_url(location):
        return os.path.basename(os.path.abspath(location))
    if is_web(location):
        return unquote(shown(location).rstrip("/").rpartition("/")[2])
    return without_credentials(location).rstrip("/").rpartition("/")[2]


def parent(location: str) -> str:
    if not is_url(location):
        return os.path.dirname(location) or os.curdir
    path, mark, query = location.partition("?")
    return path.rstrip("/").rpartition("/")[0] + mark + query


def child(folder: str, name: str) -> str:
    if is_url(name):
        return name
    if not is_url(folder):
        return os.path.join(folder, name)
    path, mark, query = folder.partition("?")
    return f"{path.rstrip('/')}/{name.removeprefix('./')}{mark}{query}"


def require_local(locations: Iterable[object]) -> None:
    if url := next(filter(is_url, locations), None):
        raise OfflineError(
            f"{shown(url)}: needs the network, and ", Option("offline", True), " was given."
        )


def require_path(output: object) -> None:
    if is_url(output):
        raise UsageError(
            f"{shown(output)}: URLs can only be read. Write to a folder, and upload that."
        )
