"""Which rows a list's entries name. Entries that mean the same share one target."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np
import polars as pl

from attestrum_engine.base.sorting import distinct
from attestrum_engine.lists import url_keys
from attestrum_engine.lists.entries import DOMAIN, FILE, ID, URL
from attestrum_engine.manifest.ids import Indices

Pairs = tuple[Indices, Indices]


class Matches(NamedTuple):
    """Each pair of a row and a target once, in order of row."""

    rows: Indices
    targets: Indices
    without_url: int


class _Keys:
    """A hash table that is built once, and asked for batch after batch.

    A hash only proposes a key, which is then compared, so no answer depends on the hash.
    """

    def __init__(self, keys: pl.Series, first_number: int = 0) -> None:
        self._first_number = first_number
        for self._seed in count():
            self._hashes, firsts, places = np.unique(
                keys.hash(self._seed).to_numpy(), return_index=True, return_inverse=True
            )
            self.keys = keys.gather(firsts)
            if self.keys.gather(places).equals(keys):
                break
        self.numbers = first_number + places
        """Of the keys as they were given."""
        bits = max(len(self).bit_length() + 3, 16)
        self._shift = np.uint64(64 - bits)
        self._is_taken = np.zeros(1 << bits, bool)
        self._is_taken[self._hashes >> self._shift] = True

    def __len__(self) -> int:
        return len(self._hashes)

    def find(self, values: pl.Series) -> Pairs:
        """The rows that hold a key, and its number."""
        hashes = values.hash(self._seed).to_numpy()
        rows = np.flatnonzero(self._is_taken[(hashes >> self._shift).view(np.int64)])
        rows = rows[np.argsort(hashes[rows])]  # A search in order stays within the cache.
        places = np.minimum(self._hashes.searchsorted(hashes[rows]), len(self) - 1)
        is_alike = self._hashes[places] == hashes[rows]
        rows, places = rows[is_alike], places[is_alike]
        is_same = values.gather(rows).eq_missing(self.keys.gather(places)).to_numpy()
        return rows[is_same], self._first_number + places[is_same]


class Targets:
    def __init__(self, entries: pl.DataFrame) -> None:
        self.of_entries = np.full(len(entries), -1, np.int32)
        """Each entry's target, or -1. The numbers differ from run to run."""
        self._count = 0
        self._urls = self._table(entries, URL)
        self._domains = self._table(entries, DOMAIN)
        self._digests = self._table(entries, ID, FILE)
        self._url_hosts: _Keys | None = None
        self.columns = ["source_url"]
        """Those that `matches` reads."""
        if self._domains:
            self.columns.append("registered_domain")
        if self._digests:
            self.columns += ["document_id", "sha256"]

    def __len__(self) -> int:
        return self._count

    def _table(self, entries: pl.DataFrame, *kinds: str) -> _Keys:
        is_own = entries["kind"].is_in(kinds).fill_null(False)
        keys = entries["key"].filter(is_own)
        table = _Keys(keys.str.decode("hex") if ID in kinds else keys, self._count)
        self.of_entries[is_own.to_numpy()] = table.numbers
        self._count += len(table)
        return table

    def matches(self, rows: pl.DataFrame) -> Matches:
        """Digests come as bytes."""
        hosts, keys = url_keys.hosts_and_keys(rows["source_url"])
        pairs = [(np.zeros(0, np.int64), np.zeros(0, np.int64))]
        if self._urls:
            pairs.append(self._urls.find(self._finished(keys)))
        if self._domains:
            pairs += self._within_domains(hosts)
            labels = rows["registered_domain"]
            is_new = labels.is_not_null() & labels.ne_missing(hosts)
            is_new &= ~hosts.str.ends_with(pl.lit("." + labels)).fill_null(False)
            numbers = np.flatnonzero(is_new.to_numpy())
            found = self._within_domains(url_keys.host_keys(labels.gather(numbers)))
            pairs += [(numbers[own], targets) for own, targets in found]
        if self._digests:
            pairs += [self._digests.find(rows[name]) for name in ("document_id", "sha256")]
        packed = distinct(np.concatenate([own << 32 | targets for own, targets in pairs]))
        return Matches(packed >> 32, packed & 0xFFFFFFFF, hosts.null_count())

    def _finished(self, keys: pl.Series) -> pl.Series:
        """Decoding is slow, so it is done only on the hosts that are listed."""
        encoded = np.flatnonzero(url_keys.is_encoded(keys).to_numpy())
        if not len(encoded):
            return keys
        if self._url_hosts is None:
            self._url_hosts = _Keys(url_keys.hosts_of(self._urls.keys).unique())
        is_wanted = np.zeros(len(keys), bool)
        is_wanted[encoded[self._url_hosts.find(url_keys.hosts_of(keys.gather(encoded)))[0]]] = True
        return url_keys.finished(keys, pl.Series(is_wanted))

    def _within_domains(self, hosts: pl.Series) -> Iterator[Pairs]:
        """Tries each host, and what is left of it after each dot."""
        numbers = np.arange(len(hosts))
        while len(hosts):
            rows, targets = self._domains.find(hosts)
            yield numbers[rows], targets
            hosts = hosts.str.splitn(".", 2).struct[1]
            goes_on = hosts.str.contains(".", literal=True).fill_null(False)
            hosts, numbers = hosts.filter(goes_on), numbers[goes_on.to_numpy()]
