"""HTTP. fsspec's own file system believes HEAD, and hides the headers that would correct it."""

import asyncio
import atexit
import re
import string
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote

import aiohttp
from aiohttp import ClientResponse
from yarl import URL

from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.remote.entry import Entry
from attestrum_engine.base.remote.loop import quiet_loop
from attestrum_engine.base.remote.retries import retried
from attestrum_engine.base.remote.urls import shown

T = TypeVar("T")

RANGE_BYTES = 1 << 23
_NO_SUCH_RANGE = 416


class Login(NamedTuple):
    """An Authorization header, and the only server that may see it."""

    server: str
    header: str


def describe(url: str) -> Entry:
    return retried(url, lambda: _describe(url))


def _describe(url: str) -> Entry:
    """Ask by GET, since servers answer HEAD with other lengths, and a signed URL allows one method."""
    with _response(url, "GET", {"Range": "bytes=0-0"}) as response:
        size, version = _size(response), _version(response)
        is_index_page = response.url.path.endswith("/") and response.content_type == "text/html"
    if size is None and response.status != 200:
        with _response(url, "GET") as response:
            size, version = _size(response), _version(response)
    if size is None and not _is_encoded(response):
        # Only a claim, to which the reader holds the body.
        with suppress(aiohttp.ClientResponseError), _response(url, "HEAD") as response:
            size = _size(response) or None
    return Entry(url, size, version, is_index_page=is_index_page)


def get_json(url: str, login: Login | None) -> tuple[Any, str | None]:
    """The answer, and the URL of its next page if it has one."""
    with _response(url, "GET", login=login) as response:
        answer = _run(response.json(content_type=None))
        # aiohttp's `links` would quote the cursor again.
        link = re.search(r'<([^>]*)>\s*;\s*rel="?next\b', response.headers.get("Link", ""))
        return answer, str(response.url.join(URL(link[1], encoded=True))) if link else None


class WebSource:
    """Asks for one range after another. From a server that ignores them, it reads one stream."""

    def __init__(self, entry: Entry, position: int, url: str = "", login: Login | None = None):
        """A `url` other than the entry's is one whose bytes never change."""
        self._entry, self._fixed_url, self._login = entry, url, login
        self._open(position, RANGE_BYTES)

    def _open(self, position: int, size: int) -> None:
        entry, headers = self._entry, {}
        if entry.size:
            headers["Range"] = f"bytes={position}-{min(position + size, entry.size) - 1}"
        url = self._fixed_url or entry.url
        response = _run(_request(url, "GET", headers, self._login))
        if response.status == 206 and _size(response) is None:  # A part of who knows how much.
            _release(response)
            response = _run(_request(url, "GET", {}, self._login))
        self._response = response
        span = re.match(r"bytes (\d+)-(\d+)/", response.headers.get("Content-Range", ""))
        self.has_ranges = bool(span)
        self._position, self._end = (int(span[1]), int(span[2]) + 1) if span else (0, entry.size)
        if (
            response.status == _NO_SUCH_RANGE
            or (entry.size is not None and _size(response) not in (None, entry.size))
            or (not self._fixed_url and _version(response) not in ("", entry.version))
        ):
            self.close()
            raise entry.changed()
        if span and not self._position <= position < int(span[2]) + 1:
            self.close()
            raise aiohttp.ClientPayloadError("another range than was asked for")

    def read(self, position: int, size: int) -> bytes:
        can_skip = position > self._position and not self.has_ranges
        if position == self._end or (position != self._position and not can_skip):
            self.close()
            self._open(position, size)
        while self._position < position:
            if not self._next(min(position - self._position, RANGE_BYTES)):
                raise EOFError
        return self._next(size)

    def _next(self, size: int) -> bytes:
        body = self._response.content
        if self._end is None:
            data = _run(body.read(size))
        else:
            data = _run(body.readexactly(min(size, self._end - self._position)))
        self._position += len(data)
        return data

    def ends_at(self, position: int) -> bool:
        return not _run(self._response.content.read(1))

    def close(self) -> None:
        _release(self._response)


def _is_encoded(response: ClientResponse) -> bool:
    return response.headers.get("Content-Encoding", "") not in ("", "identity")


def _size(response: ClientResponse) -> int | None:
    """The size of the whole file, if the response tells it."""
    if _is_encoded(response):
        return None
    if total := re.search(r"/(\d+)$", response.headers.get("Content-Range", "")):
        return int(total[1])
    return response.content_length if response.status == 200 else None


def _version(response: ClientResponse) -> str:
    return response.headers.get("ETag") or response.headers.get("Last-Modified", "")


@contextmanager
def _response(
    url: str, method: str, headers: dict[str, str] | None = None, login: Login | None = None
) -> Iterator[ClientResponse]:
    response = _run(_request(url, method, headers or {}, login))
    try:
        yield response
    finally:
        _release(response)


def _release(response: ClientResponse) -> None:
    quiet_loop().call_soon_threadsafe(response.release)


async def _request(
    url: str, method: str, headers: dict[str, str], login: Login | None
) -> ClientResponse:
    async def prepare(
        request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> ClientResponse:
        """Runs again after each redirect. It escapes only what can't be sent, such as a space."""
        target = quote(request.url.raw_path_qs, string.punctuation, errors="surrogateescape")
        request.url = URL(f"{request.url.origin()}{target}", encoded=True)
        if login and _server(request.url) == _server(URL(login.server)):
            request.headers["Authorization"] = login.header
        return await send(request)

    try:
        address = URL(url, encoded="?" in url)  # Quoting a signed URL again would break it.
    except ValueError:
        raise UsageError(f"{shown(url)}: is not a valid URL.") from None
    session = _session(asyncio.get_running_loop())
    response = await session.request(method, address, headers=headers, middlewares=[prepare])
    if not (headers and response.status == _NO_SUCH_RANGE):
        response.raise_for_status()
    return response


def _server(url: URL) -> tuple[str, str | None, int | None]:
    return url.scheme, url.host, url.port


@cache
def _session(loop: asyncio.AbstractEventLoop) -> aiohttp.ClientSession:
    """The loop's session. Each has its own, since a forked process gets a new loop."""
    session = aiohttp.ClientSession(
        headers={"Accept-Encoding": "identity"},
        timeout=aiohttp.ClientTimeout(total=None, sock_connect=20, sock_read=60),
        trust_env=True,
        requote_redirect_url=False,
    )

    def close() -> None:
        with suppress(TimeoutError):
            asyncio.run_coroutine_threadsafe(session.close(), loop).result(0.5)

    atexit.register(close)
    return session


def _run(step: Coroutine[Any, Any, T]) -> T:
    return asyncio.run_coroutine_threadsafe(step, quiet_loop()).result()
