"""Hosts, and the domains that they are registered under."""

import unicodedata
from functools import cache, lru_cache
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc

_WEB_HOST = r"(?i)^(?:(?:https?:|ftps?:)?//)(?P<host>[^/?#:\\\s]+)"
_RESERVED = ("example", "internal", "invalid", "localhost", "test")


def hosts(urls: pa.Array) -> pa.Array:
    return pc.struct_field(pc.extract_regex(urls, _WEB_HOST), "host")


@cache
def _suffixes(with_punycode: bool) -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList(accept_encoded_idn=with_punycode)


def _suffixes_for(name: str) -> Any:
    """Spelling the rules in Punycode is most of the time that the list takes to load."""
    return _suffixes("xn--" in name.lower())


def registered_domain(host: str) -> str | None:
    """The domain that a host is registered under, in lower-case ASCII. None for an IP address."""
    return _cached_domain(host) if len(host) < 256 else _domain(host)


def _domain(host: str) -> str | None:
    plain = in_ascii(host)
    if plain is None or plain.startswith("[") or plain.rstrip(".").rpartition(".")[2].isdigit():
        return None
    domain: str | None = _suffixes_for(plain).privatesuffix(plain)
    return domain


_cached_domain = lru_cache(maxsize=1 << 18)(_domain)


def in_ascii(host: str) -> str | None:
    """A host's name in its ASCII form (IDNA). None if it has none."""
    if host.isascii():
        return host
    import idna

    try:
        return idna.encode(host, uts46=True).decode()
    except UnicodeError:
        return None


def is_top_level(label: str) -> bool:
    """Whether hosts end in it. A few countries, such as za, are listed only by their parts."""
    names = f"a.{label}", f"a.co.{label}"
    return label in _RESERVED or any(
        _suffixes_for(name).publicsuffix(name, accept_unknown=False) for name in names
    )


def decoded(text: str) -> str:
    """One spelling for a part of a URL, however it was percent-encoded."""
    return unicodedata.normalize("NFC", unquote(text, errors="backslashreplace"))
