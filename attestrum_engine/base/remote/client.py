"""fsspec, with bounded retries and errors that never quote a URL's secrets."""

import io
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO, Any, NamedTuple, TypeVar

from attestrum_engine.base.errors import (
    AttestrumError,
    InputError,
    NetworkError,
    UsageError,
    missing_extra,
)
from attestrum_engine.base.remote.urls import is_web, shown

T = TypeVar("T")

PAUSES = (0.2, 1.0, 3.0)
"""Seconds before each new attempt."""
READ_BYTES = 1 << 23
_VERSION_KEYS = ("ETag", "blob_id", "Last-Modified", "generation", "mtime")


class Missing(UsageError):
    """The server says that there is no such file."""


class Refused(InputError):
    """The server wants other credentials."""


class Entry(NamedTuple):
    url: str
    size: int | None
    version: str
    is_folder: bool = False


def _filesystem(url: str) -> tuple[Any, str]:
    options: dict[str, Any] = {"use_listings_cache": False}
    try:
        import fsspec

        if is_web(url):
            from aiohttp import ClientTimeout

            timeout = ClientTimeout(total=None, sock_connect=20, sock_read=60)
            options |= {
                "client_kwargs": {"timeout": timeout, "trust_env": True},
                "headers": {"Accept-Encoding": "identity"},
                "encoded": "?" in url,  # Quoting a signed URL again would break its signature.
            }
        elif url.startswith("s3://"):
            options["config_kwargs"] = {"retries": {"total_max_attempts": 1}}  # s3fs retries too.
        filesystem, path = fsspec.core.url_to_fs(url, **options)
    except ImportError as error:
        raise missing_extra(f"{shown(url)}: reading a URL", "remote", error) from None
    except ValueError:
        raise UsageError(f"{shown(url)}: is not a kind of URL that fsspec knows.") from None
    return filesystem, path


def _retried(url: str, action: Callable[[], T]) -> T:
    for pause in (*PAUSES, None):
        try:
            return action()
        except AttestrumError:
            raise
        except Exception as error:  # Each backend has its own family of errors.
            failure = _explained(url, error)
        if pause is None or not isinstance(failure, NetworkError):
            break
        time.sleep(pause)
    raise failure


def _status(error: BaseException) -> int | None:
    response = getattr(error, "response", None)
    return getattr(error, "status", None) or getattr(response, "status_code", None)


def _explained(url: str, error: BaseException) -> AttestrumError:
    # fsspec calls every failure to get a file's size "not found", and the Hub's client a refusal too.
    if isinstance(error, FileNotFoundError) and error.__cause__:
        error = error.__cause__ if is_web(url) or _status(error.__cause__) else error
    status = _status(error)
    if isinstance(error, FileNotFoundError) or status in (404, 410):
        return Missing(f"{shown(url)}: no such file or folder.")
    if (
        isinstance(error, PermissionError)
        or status in (401, 403)
        or "Credentials" in type(error).__name__
    ):
        return Refused(
            f"{shown(url)}: access was refused. Check the credentials in your environment."
        )
    fault = f"HTTP status {status}" if status else type(error).__name__
    return NetworkError(f"{shown(url)}: the connection failed ({fault}), also when tried again.")


def _entry(url: str, info: dict[str, Any]) -> Entry:
    version = next((str(info[key]) for key in _VERSION_KEYS if info.get(key)), "")
    return Entry(url, info.get("size"), version, info["type"] == "directory")


def describe(url: str) -> Entry:
    filesystem, path = _filesystem(url)
    filesystem.invalidate_cache()
    return _entry(url, _retried(url, lambda: filesystem.info(path)))


def listing(url: str) -> Iterator[tuple[str, Entry]]:
    """Every file under a folder, with its path from there."""
    filesystem, path = _filesystem(url)
    for found, info in _retried(url, lambda: filesystem.find(path, detail=True)).items():
        if info["type"] == "file" and not found.endswith("/"):
            name = found.removeprefix(path.rstrip("/")).lstrip("/")
            yield name, _entry(f"{url.rstrip('/')}/{name}", info)


def open_remote(entry: Entry) -> io.BufferedReader:
    return io.BufferedReader(_Reader(entry), READ_BYTES)


class _Reader(io.RawIOBase):
    """Picks up where a dropped connection stopped, and never takes a short read for the end."""

    def __init__(self, entry: Entry) -> None:
        self._entry, self._position = entry, 0
        self._filesystem, self._path = _filesystem(entry.url)
        self._file: IO[bytes] | None = None
        self._has_ranges = not is_web(entry.url) or _retried(entry.url, self._serves_ranges)

    def _ranged(self) -> IO[bytes]:
        size = {"size": self._entry.size} if is_web(self._entry.url) else {}
        file: IO[bytes] = self._filesystem.open(self._path, cache_type="none", **size)
        return file

    def _serves_ranges(self) -> bool:
        if (self._entry.size or 0) > 2:
            with suppress(ValueError), self._ranged() as file:  # fsspec's way to say no.
                file.seek(1)
                return len(file.read(1)) == 1
        return False

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._has_ranges

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = 0) -> int:
        self._position = offset + (0, self._position, self._entry.size or 0)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        wanted = min(len(buffer), READ_BYTES)
        if self._entry.size is not None:
            wanted = min(wanted, self._entry.size - self._position)
        data = _retried(self._entry.url, lambda: self._read(wanted)) if wanted > 0 else b""
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def _read(self, wanted: int) -> bytes:
        file, self._file = self._file, None  # After a failure, the next attempt starts afresh.
        if self._has_ranges:
            file = file or self._ranged()
            file.seek(self._position)
        elif file is None:
            file, passed = self._filesystem.open(self._path, block_size=0), 0
            while passed < self._position:
                passed += len(self._some(file, min(self._position - passed, READ_BYTES)))
        data = file.read(wanted) if self._entry.size is None else self._some(file, wanted)
        self._file = file
        return data

    @staticmethod
    def _some(file: IO[bytes], wanted: int) -> bytes:
        if 0 < len(data := file.read(wanted)) <= wanted:
            return data
        raise EOFError

    def close(self) -> None:
        if file := getattr(self, "_file", None):
            file.close()
        super().close()
