"""One spelling for all the URLs of a page. Entries and rows both get it, a column at a time.

A key is the host, the path and the query: no scheme, login, `www.`, default port, fragment, last
slash or tracking parameter. Most URLs need only a cut at each end, and the rest are taken apart.
"""

from collections.abc import Callable

import polars as pl

from attestrum_engine.base.credentials import SUSPECT, without_credentials
from attestrum_engine.labels.urls import decoded, in_ascii, is_top_level

SCHEME = r"(?i:[a-z][a-z0-9+.-]+://|https?:/|//)"
HOST_NAME = r"[\w-]+(?:[.。][\w-]+)+\.?"

FILE_ENDINGS = frozenset(
    {"cab", "data", "java", "map", "md", "mobi", "mov", "ps", "py", "sh", "zip"}
)
"""Top-level domains that are more often the end of a file's name."""

_TRACKING = (
    r"utm_\w*|mtm_\w*|pk_(?:campaign|kwd|medium|source)|_ga|_gl|_hsenc|_hsmi|dclid|fbclid|gad_source"
    r"|gbraid|gclid|gclsrc|igsh|igshid|li_fat_id|mc_cid|mc_eid|mkt_tok|msclkid|srsltid|ttclid"
    r"|twclid|wbraid|yclid"
)
_HOST, _CHARACTER = r"^https?://[a-z0-9.-]*[a-z0-9]", r'[!"$\'-.0-:<>A-~]'
"""In ASCII, and no space or any of # % & / ; = ? @"""
_PLAIN = rf"{_HOST}(?:/(?:{_CHARACTER}|[&/])*)?$"
_PARAMETER = rf"(?:{_CHARACTER}|=)+"
_PLAIN_WITH_QUERY = rf"{_HOST}(?:/+{_CHARACTER}+)+\?{_PARAMETER}(?:&{_PARAMETER})*$"
_PARTS = (
    rf"(?s)^(?:{SCHEME}(?:[^/?#]*@)?)?(?P<host>\[[^\]/]*\]|[^/?#:]*)(?P<port>:[^/?#]*)?"
    r"(?P<path>[^?#]*)(?:\?(?P<query>[^#]*))?"
)
_DEFAULT_PORTS = (":", ":21", ":80", ":443")
_ENCODED = r"[%[^\x00-\x7f]]"


def addresses(
    urls: pl.Series,
    is_wanted: Callable[[pl.Series], pl.Series] | None = None,
    *,
    with_tokens: bool = True,
) -> pl.Series:
    """Each as host/path?query, or null where a text is no URL.

    Two slow steps can be spared: decoding, unless `is_wanted` says so of a key's host, and without
    `with_tokens`, looking for access tokens in a path.
    """

    def of_odd(odd: pl.Series) -> pl.Series:
        needs_nothing = odd.str.contains(_PLAIN_WITH_QUERY) & ~odd.str.contains(SUSPECT)
        needs_nothing &= ~odd.str.contains(rf"(?i)[?&](?:{_TRACKING})(?:[=&]|$)")
        found = _changed(_without_scheme(odd), ~needs_nothing, odd, _taken_apart)
        is_encoded = found.str.contains(_ENCODED)
        if is_wanted and is_encoded.any():
            is_encoded &= is_wanted(hosts_of(keys_of(found)))
        return each(found, is_encoded, decoded)

    is_odd = ~urls.str.contains(_PLAIN)
    if with_tokens:
        is_odd |= urls.str.contains(SUSPECT)
    return _changed(_without_scheme(urls), is_odd, urls, of_odd)


def keys_of(addresses: pl.Series) -> pl.Series:
    return addresses.str.strip_prefix("www.").str.strip_chars_end("/")


def hosts_of(addresses: pl.Series) -> pl.Series:
    return addresses.str.split_exact("/", 0).struct[0]


def _without_scheme(urls: pl.Series) -> pl.Series:
    return urls.str.strip_prefix("https://").str.strip_prefix("http://")


def host_keys(hosts: pl.Series) -> pl.Series:
    hosts = hosts.str.to_lowercase()
    hosts = each(hosts, hosts.str.contains(_ENCODED), lambda host: in_ascii(decoded(host)) or host)
    return hosts.str.strip_chars_end(".")


def look_like_hosts(hosts: pl.Series) -> pl.Series:
    """Without a scheme, only its end tells example.org from report.pdf or notes.md."""
    ends = hosts.str.split(".").list.last().set(~hosts.str.contains(".", literal=True), None)
    known = [
        end for end in ends.drop_nulls().unique() if end not in FILE_ENDINGS and is_top_level(end)
    ]
    is_marked = hosts.str.contains(r"^www\..+\.|^\d{1,3}(?:\.\d{1,3}){3}$")
    return (ends.is_in(known).fill_null(False) | is_marked).fill_null(False)


def _taken_apart(urls: pl.Series) -> pl.Series:
    """A place, such as shard.zip/a.txt, is no URL."""
    urls = urls.str.strip_chars()
    has_scheme = urls.str.contains(f"^{SCHEME}") & ~urls.str.contains("^(?i)file:")
    may_be_url = has_scheme | urls.str.contains(rf"^(?:(?i:www)\.|{HOST_NAME}(?::\d+)?[/?])")
    if not may_be_url.any():
        return urls.clear(len(urls))
    urls = urls.set(~may_be_url, None)
    # A seal takes these out, so an entry that has them would never match.
    urls = each(urls, urls.str.contains(SUSPECT), without_credentials)
    parts = urls.str.extract_groups(_PARTS).struct.unnest()
    hosts = host_keys(parts["host"])
    is_url = has_scheme | look_like_hosts(hosts.set(has_scheme, None))
    port = pl.when(~pl.col("port").is_in(_DEFAULT_PORTS)).then("port")
    is_kept = ~pl.element().str.contains(rf"(?i)^(?:(?:{_TRACKING})(?:=|$)|$)")
    query = pl.col("query").str.replace_all("&amp;", "&", literal=True).str.split("&")
    query = query.list.filter(is_kept).list.join("&")
    path = pl.col("path").str.strip_chars_end("/")
    # The host must end at the first slash, whatever follows it.
    rest = pl.concat_str(port, path, pl.when(query != "").then("?" + query), ignore_nulls=True)
    key = pl.concat_str(pl.lit(hosts), rest.str.strip_prefix("/"), separator="/")
    return parts.select(pl.when(is_url & (hosts != "")).then(key)).to_series()


def each(texts: pl.Series, which: pl.Series, change: Callable[[str], str]) -> pl.Series:
    """With `which` of them changed, one by one."""

    def changed(some: pl.Series) -> pl.Series:
        return pl.Series(list(map(change, some.to_list())), dtype=pl.String)

    return _changed(texts, which, texts, changed)


def _changed(
    texts: pl.Series, which: pl.Series, source: pl.Series, change: Callable[[pl.Series], pl.Series]
) -> pl.Series:
    """With `which` of them replaced by what `change` makes of the same rows of `source`."""
    rows = which.fill_null(False).arg_true()
    return texts.clone().scatter(rows, change(source.gather(rows))) if len(rows) else texts
