"""What `url_keys` makes of a manifest's URLs, with no copy or pattern for the simplest of them.

Those have http:// or https://, and then only small letters, digits, and - . /
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from attestrum_engine.lists import url_keys
from attestrum_engine.manifest.arrays import offsets_of, true_rows
from attestrum_engine.manifest.ids import Indices, Mask

_HYPHEN, _SLASH, _NINE, _A, _Z = b"-/9az"  # In ASCII, - . / and the digits follow each other.


class RowUrls(NamedTuple):
    addresses: pl.Series
    keys: pl.Series


def row_urls(
    urls: pa.Array, is_wanted: Callable[[pl.Series], pl.Series], *, with_tokens: bool
) -> RowUrls:
    """The options are those of `url_keys.addresses`."""

    def worked_out(some: pa.Array) -> RowUrls:
        addresses = url_keys.addresses(pl.Series(some), is_wanted, with_tokens=with_tokens)
        return RowUrls(addresses, url_keys.keys_of(addresses))

    if with_tokens or not len(urls) or not urls.buffers()[2]:
        return worked_out(urls)
    offsets = offsets_of(urls, is_large=pa.types.is_large_string(urls.type))
    text = np.frombuffer(urls.buffers()[2], np.uint8, offsets[-1])
    is_simple, hosts = _simple(urls, offsets, text)
    simple, others = np.flatnonzero(is_simple), np.flatnonzero(~is_simple)
    if not len(simple):
        return worked_out(urls)
    hosts, ends = hosts.take(simple), offsets.take(simple + 1)
    has_www = ends - hosts > len("www.")
    for position, letter in enumerate(b"www."):
        has_www &= text.take(hosts + position, mode="clip") == letter
    key_ends = ends - (text.take(ends - 1) == _SLASH)

    # Where each row is, once the simple ones' spans are put after the others.
    places = np.empty(len(urls), np.uint32)
    places[others] = np.arange(len(others))
    places[simple] = len(others) + 2 * np.arange(len(simple))
    rest = worked_out(urls.take(others))
    addresses = pl.concat([rest.addresses, _spans(text, hosts, ends)])
    keys = pl.concat([rest.keys, _spans(text, hosts + len("www.") * has_www, key_ends)])
    return RowUrls(addresses.gather(places), keys.gather(places))


def _simple(urls: pa.Array, offsets: Indices, text: NDArray[np.uint8]) -> tuple[Mask, Indices]:
    """Which are simple, and where their hosts start in the text."""
    is_secure = true_rows(pc.starts_with(urls, "https://"))
    is_simple = is_secure | true_rows(pc.starts_with(urls, "http://"))
    if not is_simple.any():
        return is_simple, offsets[:-1]
    hosts, ends = offsets[:-1] + len("http://") + is_secure, offsets[1:]

    is_odd = _is_outside(text, _A, _Z) & _is_outside(text, _HYPHEN, _NINE)
    is_odd[hosts[is_simple] - len("://")] = False  # The scheme's colon.
    # A hyphen or a dot before a slash, since a host may end with one.
    is_odd[1:] |= (text[1:] == _SLASH) & (text[:-1] < _SLASH)
    odd_bytes = offsets[0] + np.flatnonzero(is_odd[offsets[0] :])
    is_simple[np.searchsorted(ends, odd_bytes, "right")] = False

    # What follows the scheme starts and ends with a letter or a digit, but for one last slash.
    first, last, before = (text.take(at, mode="clip") for at in (hosts, ends - 1, ends - 2))
    is_simple &= (hosts < ends) & (first > _SLASH)
    is_simple &= (last > _SLASH) | ((last == _SLASH) & (before != _SLASH))
    return is_simple, hosts


def _is_outside(text: NDArray[np.uint8], low: int, high: int) -> Mask:
    return text - low > high - low  # A byte below `low` wraps round to a high one.


def _spans(text: NDArray[np.uint8], starts: Indices, stops: Indices) -> pl.Series:
    """Span n is at 2n, and between them is what lies between them. None of the text is copied."""
    offsets = np.stack([starts, stops], axis=1).ravel()
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(text)]
    return pl.Series(pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, buffers))
