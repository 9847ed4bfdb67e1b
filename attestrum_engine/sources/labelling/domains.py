"""The registered domain of each URL. A crawl has millions of hosts, and Python sees only the odd ones."""

from functools import cache
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from attestrum_engine.labels import urls
from attestrum_engine.sources.labelling.own_labels import map_distinct

FEWEST_HOSTS = 1000
"""To look up fewer one by one takes less time than to sort them out."""
_PLAIN_HOST = r"^(?:[a-z0-9_-]+\.)+[a-z]+$"


def domains_of(addresses: pa.Array) -> pa.Array:
    hosts = urls.hosts(addresses).dictionary_encode()
    if len(hosts.dictionary) < FEWEST_HOSTS:
        return map_distinct(hosts.dictionary, urls.registered_domain).take(hosts.indices)
    domains = _plain_domains(pc.ascii_lower(hosts.dictionary))
    is_odd = domains.is_null()
    looked_up = map_distinct(hosts.dictionary.filter(is_odd), urls.registered_domain)
    return pc.replace_with_mask(domains, is_odd, looked_up).take(hosts.indices)


def _plain_domains(hosts: pa.Array) -> pa.Array:
    """A host's last two labels, or null if the Public Suffix List may say otherwise."""
    padded = pc.binary_join_element_wise("..", hosts, "")  # So that each has three parts.
    parts = pc.split_pattern(padded, ".", max_splits=2, reverse=True)
    name, top_level = pc.list_element(parts, 1), pc.list_element(parts, 2)
    domains = pc.binary_join_element_wise(name, top_level, ".")
    endings, with_wildcard = _listed()
    is_listed = pc.or_(pc.is_in(domains, endings), pc.is_in(top_level, with_wildcard))
    may_be_listed = pc.or_(is_listed, pc.starts_with(name, "xn--"))  # The list is in Unicode.
    is_plain = pc.and_not(pc.match_substring_regex(hosts, _PLAIN_HOST), may_be_listed)
    return pc.if_else(is_plain, domains, None)


@cache
def _listed() -> tuple[pa.Array, pa.Array]:
    """The last two labels of every rule, and the top-level domains with a rule such as `*.ck`."""
    from publicsuffixlist import PSLFILE

    lines = Path(PSLFILE).read_text(encoding="utf-8").lower().split("\n")
    rules = [line.split()[0] for line in lines if line.strip() and not line.startswith("//")]
    endings = {".".join(rule.removeprefix("!").split(".")[-2:]) for rule in rules if "." in rule}
    with_wildcard = [ending.removeprefix("*.") for ending in endings if ending.startswith("*.")]
    return pa.array(endings, pa.string()), pa.array(with_wildcard, pa.string())
