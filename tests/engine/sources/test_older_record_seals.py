"""Honest seals of release 0.1.0, of files that today's readers cut, label or refuse otherwise.

Each manifest in sealed_by_0_1_0/ is that release's `attestrum seal NAME --no-store` of its file here.
"""

import json
from pathlib import Path

import pyarrow as pa
import pytest

from tests.engine.sources.test_crawls import GZIPPED, http, record
from tests.engine.sources.test_tables_and_arrays import MERGING
from tests.support.corpora import encoded, put

SEALS = Path(__file__).with_name("sealed_by_0_1_0")
FEATURES = json.dumps({"info": {"features": {"image": {"_type": "Image"}}}})


def signals(page=b"a", date="2024-03-01"):
    block = http(page, "tdm-reservation: 1", "X-Robots-Tag: noai", "Content-Usage: train-ai=n")
    return record(block, headers=f"WARC-Date: {date}\r\nWARC-Identified-Content-Language: deu\r\n")


FILES = {
    "signals.warc": (signals(), 0),
    "image.parquet": (
        encoded(".parquet", pa.table({"image": [b"a"]}, metadata={"huggingface": FEATURES})),
        0,
    ),
    "gzip.warc": (record(http(GZIPPED, "Content-Encoding: gzip")), 8),
    "output.jsonl": ('{"text": "a", "output": "b"}\n', 8),
    "wrapped.json": ('{"data": [{"text": "a"}]}', 8),
    "one.json": ('{"text": "a"}\n', 8),
    "quotes.tsv": (MERGING, 8),
    "late.csv": ("word\ncontent\ngamma\n", 8),
}


@pytest.mark.parametrize("name", FILES)
def test_an_honest_seal_is_never_called_failed(attestrum, name):
    data, code = FILES[name]
    attestrum("verify", SEALS / f"{name}.parquet", "--corpus", put(name, data), code=code)


@pytest.mark.parametrize("change", [{"page": b"b"}, {"date": "2024-03-02"}])
def test_any_other_difference_fails(attestrum, change):
    corpus = put("signals.warc", signals(**change))
    attestrum("verify", SEALS / "signals.warc.parquet", "--corpus", corpus, code=6)
