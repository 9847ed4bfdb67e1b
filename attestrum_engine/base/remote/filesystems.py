"""Object storage, and whatever else fsspec has a file system for."""

from collections.abc import Iterator
from typing import Any

import fsspec

from attestrum_engine.base.errors import UsageError, missing_extra
from attestrum_engine.base.remote.entry import Entry
from attestrum_engine.base.remote.loop import quiet_loop
from attestrum_engine.base.remote.retries import retried
from attestrum_engine.base.remote.urls import shown

_VERSION_KEYS = ("ETag", "xet_hash", "Last-Modified", "generation", "mtime")


def connect(url: str) -> tuple[Any, str]:
    """The file system, and the path in it. fsspec keeps one for each thread that asks."""
    options: dict[str, Any] = {"use_listings_cache": False}
    if url.startswith("s3://"):
        options["config_kwargs"] = {"retries": {"total_max_attempts": 1}}  # s3fs retries too.
    quiet_loop()
    try:
        filesystem, path = fsspec.core.url_to_fs(url, **options)
    except ImportError as error:
        raise missing_extra(f"{shown(url)}: reading a URL", "remote", error) from None
    except ValueError:
        raise UsageError(f"{shown(url)}: is not a kind of URL that fsspec knows.") from None
    return filesystem, path


def describe(url: str) -> Entry:
    filesystem, path = connect(url)
    filesystem.invalidate_cache()
    return _entry(url, retried(url, lambda: filesystem.info(path)))


def listing(url: str) -> Iterator[tuple[str, Entry]]:
    filesystem, path = connect(url)
    for found, info in retried(url, lambda: filesystem.find(path, detail=True)).items():
        if info["type"] == "file" and not found.endswith("/"):
            name = found.removeprefix(path.rstrip("/")).lstrip("/")
            yield name, _entry(f"{url.rstrip('/')}/{name}", info)


def _entry(url: str, info: dict[str, Any]) -> Entry:
    version = next((str(info[key]) for key in _VERSION_KEYS if info.get(key)), "")
    return Entry(url, info.get("size"), version, info["type"] == "directory")


class FileSource:
    has_ranges = True

    def __init__(self, filesystem: Any, path: str, position: int) -> None:
        self._file = filesystem.open(path, cache_type="none")

    def read(self, position: int, size: int) -> bytes:
        self._file.seek(position)
        data: bytes = self._file.read(size)
        return data

    def ends_at(self, position: int) -> bool:
        return not self.read(position, 1)

    def close(self) -> None:
        self._file.close()
