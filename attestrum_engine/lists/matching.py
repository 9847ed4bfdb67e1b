"""Which rows a list's entries name. Entries that mean the same share one target."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from attestrum_engine.base.credentials import REMOVED
from attestrum_engine.base.sorting import distinct
from attestrum_engine.lists import url_keys
from attestrum_engine.lists.entries import DOMAIN, FILE, ID, URL, Entries
from attestrum_engine.lists.key_table import KeyTable, Pairs
from attestrum_engine.lists.row_urls import row_urls
from attestrum_engine.manifest.ids import Indices


class Matches(NamedTuple):
    """Each pair of a row and a target once, in order of row."""

    rows: Indices
    targets: Indices
    without_url: int


class Targets:
    def __init__(self, entries: Entries) -> None:
        self.of_entries = np.full(len(entries), -1, np.int32)
        """Each entry's target, or -1. The numbers depend on the hash, so no answer may."""
        self._count = 0
        # The keys are copied, or they would keep all of each part in memory.
        keys = pl.concat(
            part.select("kind", pl.col("key") + "") for part in entries.parts()
        ).rechunk()
        self._urls = self._table(keys, URL)
        self._domains = self._table(keys, DOMAIN)
        self._digests = self._table(keys, ID, FILE)
        self._has_tokens = self._urls.keys.str.contains(REMOVED, literal=True).any()
        self.columns = ["source_url"]
        """Those that `matches` reads."""
        if self._domains:
            self.columns.append("registered_domain")
        if self._digests:
            self.columns += ["document_id", "sha256"]

    def __len__(self) -> int:
        return self._count

    def _table(self, entries: pl.DataFrame, *kinds: str) -> KeyTable:
        is_own = entries["kind"].is_in(kinds).fill_null(False)
        keys = entries["key"].filter(is_own)
        table = KeyTable(keys.str.decode("hex") if ID in kinds else keys, self._count)
        self.of_entries[is_own.to_numpy()] = table.numbers
        self._count += len(table)
        return table

    def matches(self, rows: pa.RecordBatch) -> Matches:
        """Digests come as bytes."""
        urls = row_urls(rows["source_url"], self._has_urls_on, with_tokens=self._has_tokens)
        pairs = [(np.zeros(0, np.int64), np.zeros(0, np.int64))]
        if self._urls:
            pairs.append(self._urls.find(urls.keys))
        if self._domains:
            hosts = url_keys.hosts_of(urls.addresses)
            pairs += self._within_domains(hosts)
            pairs += self._by_domain_label(pl.Series(rows["registered_domain"]), hosts)
        if self._digests:
            digests = (pl.Series(rows[name]) for name in ("document_id", "sha256"))
            pairs += map(self._digests.find, digests)
        packed = distinct(np.concatenate([own << 32 | targets for own, targets in pairs]))
        return Matches(packed >> 32, packed & 0xFFFFFFFF, urls.addresses.null_count())

    def _by_domain_label(self, labels: pl.Series, hosts: pl.Series) -> Iterator[Pairs]:
        """Only where a row's label says more than its URL's host."""
        numbers = np.flatnonzero((labels.is_not_null() & labels.ne_missing(hosts)).to_numpy())
        labels, hosts = labels.gather(numbers), hosts.gather(numbers)
        is_new = ~hosts.str.ends_with(pl.lit("." + labels)).fill_null(False)
        if is_new.any():
            numbers = numbers[is_new.to_numpy()]
            for rows, targets in self._within_domains(url_keys.host_keys(labels.filter(is_new))):
                yield numbers[rows], targets

    def _has_urls_on(self, hosts: pl.Series) -> pl.Series:
        is_listed = np.zeros(len(hosts), bool)
        is_listed[self._url_hosts.find(hosts)[0]] = True
        return pl.Series(is_listed)

    @cached_property
    def _url_hosts(self) -> KeyTable:
        return KeyTable(url_keys.hosts_of(self._urls.keys).unique())

    def _within_domains(self, hosts: pl.Series) -> Iterator[Pairs]:
        """Tries each host, and what is left of it after each dot."""
        numbers = np.arange(len(hosts))
        while len(hosts):
            rows, targets = self._domains.find(hosts)
            yield numbers[rows], targets
            goes_on = (hosts.str.count_matches(".", literal=True) > 1).fill_null(False)
            hosts = hosts.filter(goes_on).str.splitn(".", 2).struct[1]
            numbers = numbers[goes_on.to_numpy()]
