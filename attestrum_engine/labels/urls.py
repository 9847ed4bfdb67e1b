"""The domains that URLs are registered under."""

from functools import cache, lru_cache
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

_WEB_HOST = r"(?i)^(?:(?:https?:|ftps?:)?//)(?P<host>[^/?#:\\\s]+)"


def hosts(urls: pa.Array) -> pa.Array:
    return pc.struct_field(pc.extract_regex(urls, _WEB_HOST), "host")


@cache
def _suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()


def registered_domain(host: str) -> str | None:
    """In lower case and ASCII, so that each domain has one spelling. None for an IP address."""
    return _remembered(host) if len(host) < 256 else _domain(host)


def _domain(host: str) -> str | None:
    if not host.isascii():
        import idna

        try:
            host = idna.encode(host, uts46=True).decode()
        except UnicodeError:
            return None
    if host.startswith("[") or host.rstrip(".").rpartition(".")[2].isdigit():
        return None
    domain: str | None = _suffixes().privatesuffix(host)
    return domain


_remembered = lru_cache(maxsize=1 << 18)(_domain)
