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
_PLAIN = r'^https?://[a-z0-9.-]*[a-z0-9](?:/[!"$&-:<>A-~]*)?$'
"""In ASCII, with no space, and none of # % ; = ? @"""
_PARTS = (
    rf"(?s)^(?:{SCHEME}(?:[^/?#]*@)?)?(?P<host>\[[^\]/]*\]|[^/?#:]*)(?P<port>:[^/?#]*)?"
    r"(?P<path>[^?#]*)(?:\?(?P<query>[^#]*))?"
)
_DEFAULT_PORTS = (":", ":21", ":80", ":443")
_ENCODED = r"[%[^\x00-\x7f]]"


def hosts_and_keys(urls: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Null where a text is no URL. Each key still needs `finished`, which is slower."""
    plain = urls.str.strip_prefix("https://").str.strip_prefix("http://")
    is_odd = ~urls.str.contains(_PLAIN) | urls.str.contains(SUSPECT)
    plain = _changed(plain, is_odd, lambda rows: _plainly(urls.gather(rows)))

    return hosts_of(plain), plain.str.strip_prefix("www.").str.strip_chars_end("/")


def hosts_of(keys: pl.Series) -> pl.Series:
    return keys.str.splitn("/", 2).struct[0]


def is_encoded(keys: pl.Series) -> pl.Series:
    return keys.str.contains(_ENCODED).fill_null(False)


def finished(keys: pl.Series, which: pl.Series) -> pl.Series:
    """With `which` of them decoded."""
    return each(keys, which, lambda key: decoded(key).rstrip("/"))


def host_keys(hosts: pl.Series) -> pl.Series:
    hosts = hosts.str.to_lowercase()
    hosts = each(hosts, is_encoded(hosts), lambda host: in_ascii(decoded(host)) or host)
    return hosts.str.strip_chars_end(".")


def look_like_hosts(hosts: pl.Series) -> pl.Series:
    """Without a scheme, only its end tells example.org from report.pdf or notes.md."""
    ends = hosts.str.extract(r"\.([a-z][a-z0-9-]*)$")
    known = [
        end for end in ends.drop_nulls().unique() if end not in FILE_ENDINGS and is_top_level(end)
    ]
    is_marked = hosts.str.contains(r"^www\..+\.|^\d{1,3}(?:\.\d{1,3}){3}$")
    return (ends.is_in(known).fill_null(False) | is_marked).fill_null(False)


def _plainly(urls: pl.Series) -> pl.Series:
    """As host/path?query. A place, such as shard.zip/a.txt, is no URL."""
    urls = urls.str.strip_chars()
    has_scheme = urls.str.contains(f"^{SCHEME}") & ~urls.str.contains("^(?i)file:")
    may_be_url = has_scheme | urls.str.contains(rf"^(?:(?i:www)\.|{HOST_NAME}(?::\d+)?[/?])")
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
    def changed(rows: pl.Series) -> pl.Series:
        return pl.Series(list(map(change, texts.gather(rows).to_list())), dtype=pl.String)

    return _changed(texts, which, changed)


def _changed(
    texts: pl.Series, which: pl.Series, of_rows: Callable[[pl.Series], pl.Series]
) -> pl.Series:
    rows = which.fill_null(False).arg_true()
    return texts.clone().scatter(rows, of_rows(rows)) if len(rows) else texts
