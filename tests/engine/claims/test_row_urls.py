"""The quick way for the simplest URLs gives what the patterns give."""

from random import Random

import polars as pl
import pyarrow as pa
import pytest

from attestrum_engine.lists import url_keys
from attestrum_engine.lists.row_urls import row_urls

STARTS = ["https://", "https://", "http://", "https://www.", "http://www", "", "HTTP://", "http:/"]
SIMPLE = [*"abz09-.///", "www.", "a.example", "a.example"]
ODD = [*"A_:?#%@ ,`{é\n\0", ":80", "%41", "?utm_x=1", "https://"]


def every_host(hosts: pl.Series) -> pl.Series:
    return pl.repeat(True, len(hosts), eager=True)


@pytest.mark.parametrize("seed", range(20))
def test_rows_get_the_keys_of_the_patterns(seed):
    random = Random(seed)

    def url():
        pieces = random.choice([SIMPLE, SIMPLE, SIMPLE * 2 + ODD])
        return random.choice(STARTS) + "".join(random.choices(pieces, k=random.randrange(6)))

    for count in 0, 1, 2, 5, 2000:
        urls = [None if random.random() < 0.1 else url() for _ in range(count + 2)]
        column = pa.array(urls, random.choice([pa.string(), pa.large_string()]))[1:-1]
        addresses = url_keys.addresses(pl.Series(urls[1:-1], dtype=pl.String), with_tokens=False)
        found = row_urls(column, every_host, with_tokens=False)
        assert found.addresses.to_list() == addresses.to_list()
        assert found.keys.to_list() == url_keys.keys_of(addresses).to_list()


def test_a_simple_url_loses_its_scheme_www_and_last_slash():
    urls = pa.array(["https://www.a.example/b/", "http://a.example", None, "https://A.example./c"])
    found = row_urls(urls, every_host, with_tokens=False)
    assert found.keys.to_list() == ["a.example/b", "a.example", None, "a.example/c"]
