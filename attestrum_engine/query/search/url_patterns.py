"""Conditions on `source_url` that find a URL or a path, however it was spelt when it was sealed."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import quote

from attestrum_engine.base.credentials import without_credentials
from attestrum_engine.filters.condition import literal_pattern, quoted
from attestrum_engine.labels.urls import decoded

_URL = re.compile(
    r"(?P<start>(?:[a-z][a-z0-9+.-]*:)?//(?:www\.)?|www\.|(?=[\w-]+(?:\.[\w-]+)+(?::\d+)?/))"
    r"(?P<host>[^/?#]+)(?P<path>[^?#]*)(?P<query>\?[^#]*)?(?P<fragment>#.*)?",
    re.IGNORECASE,
)
_ESCAPE = re.compile(r"\\(?:[tnr]|x[0-9a-f]{2}|u(?!d[89a-f])[0-9a-f]{4}|U000[0-9a-f]{5})")
_MOST_FOLDERS = 20
_HOST_START = r"(^|//)(www\.)?"


def containing(text: str) -> str:
    """SQL for the rows whose URL or place has `text` in it, in any letter case.

    A URL also matches with another scheme, with or without `www.`, a last slash or its fragment,
    and as a seal would have stored it.
    """
    patterns = []
    for spelling in _spellings(text):
        url = _URL.fullmatch(spelling)
        patterns.append(_url_pattern(url) if url else _any_of(_encodings(spelling)))
    return f"source_url ~* {quoted('|'.join(patterns))}"


def required_parts(text: str) -> tuple[str, ...]:
    """Each row that `containing` finds has one of these, in some letter case. None if not ASCII."""
    parts, others = [], []
    for spelling in _spellings(text):
        if url := _URL.fullmatch(spelling):
            paths = _encodings(url["path"].rstrip("/"))
            parts += [host + path for host in _hosts(url["host"]) for path in paths]
            others += _encodings(spelling)
        else:
            parts += _encodings(spelling)
    if not all(parts) or not "".join(parts + others).isascii():
        return ()
    return tuple(dict.fromkeys(part.lower() for part in parts))


def _spellings(text: str) -> list[str]:
    return list(dict.fromkeys([text, without_credentials(text), unescaped(text)]))


def unescaped(text: str) -> str:
    """The text that the screen would show, and `y` copy, as this."""
    return _ESCAPE.sub(lambda match: match[0].encode().decode("unicode_escape"), text)


def _url_pattern(url: re.Match[str]) -> str:
    start = _HOST_START if url["start"] else ""
    pattern = start + _any_of(_hosts(url["host"])) + _any_of(_encodings(url["path"].rstrip("/")))
    if url["query"]:
        pattern += "/?" + _any_of(_encodings(url["query"]))
    if url["fragment"]:
        return f"{pattern}/?({_any_of(_encodings(url['fragment']))}|$)"
    if url["path"].endswith("/") and not url["query"]:
        return f"{pattern}([/?#]|$)"
    return pattern


def _hosts(host: str) -> list[str]:
    spellings = [host]
    with suppress(UnicodeError):
        in_ascii = host.lower().encode("idna")
        spellings += [in_ascii.decode(), in_ascii.decode("idna")]
    return spellings


def _encodings(text: str) -> list[str]:
    plain = decoded(text)
    encoded = [quote(one, safe="/?#[]@!$&'()*+,;=:%") for one in (plain, plain.lower())]
    return [text, plain, *encoded]


def _any_of(texts: Iterable[str]) -> str:
    distinct = {text.lower(): literal_pattern(text) for text in texts}
    pattern = "|".join(distinct.values())
    return f"({pattern})" if len(distinct) > 1 else pattern


def tails(path: str) -> list[str]:
    """The names that a seal may have given this path, longest first, by the folder it was given."""
    parts = re.split(r"[/\\]", unicodedata.normalize("NFC", path))
    names = [part for part in parts if part not in ("", ".", "..")][-_MOST_FOLDERS:]
    return ["/".join(names[start:]) for start in range(len(names))]


def placed_in(names: Iterable[str], *, or_itself: bool) -> str:
    """SQL for the rows whose place lies in a shard, an archive or a folder of one of these names."""
    pattern = f"^({'|'.join(map(literal_pattern, names))}){'([/#]|$)' if or_itself else '[/#]'}"
    return f"source_url ~ {quoted(pattern)}"
