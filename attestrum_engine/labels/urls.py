"""URLs that are safe to publish, and the domains that they are registered under."""

from functools import cache, lru_cache
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

_LOCAL_PATH = r"(?i)^(file:|/([^/]|$)|~[/\\]|[a-z]:[/\\]|\\\\)"
_CREDENTIALS = r"^([^/?#]*//)[^/?#]*@"
_WEB_HOST = r"(?i)^(?:(?:https?:|ftps?:)?//)(?P<host>[^/?#:\\\s]+)"


def without_local_paths(values: pa.Array) -> pa.Array:
    """Null in place of each absolute path, which would give away where the corpus lay."""
    local = pc.match_substring_regex(values, _LOCAL_PATH)
    return pc.if_else(local, None, values) if local.true_count else values


def publishable(urls: pa.Array) -> pa.Array:
    if pc.match_substring(urls, "@").true_count:
        urls = pc.replace_substring_regex(urls, _CREDENTIALS, r"\1")
    return without_local_paths(urls)


def hosts(urls: pa.Array) -> pa.Array:
    return pc.struct_field(pc.extract_regex(urls, _WEB_HOST), "host")


@cache
def _suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()


@lru_cache(maxsize=1 << 18)
def registered_domain(host: str) -> str | None:
    """In lower case and ASCII, so that each domain has one spelling. None for an IP address."""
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
