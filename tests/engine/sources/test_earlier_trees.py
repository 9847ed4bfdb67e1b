"""Archives and layouts that release 0.1.0 sealed: never called failed, unless they have changed."""

import lzma
from pathlib import Path

import pytest

from tests.support.corpora import json_lines, put, tar, zip_

SEALS = Path(__file__).with_name("trees_0.1.0")
"""For each corpus here, the manifest that `seal c` gave in that release."""

TWO = json_lines([{"text": "one"}, {"text": "two"}])
SAMPLE = {"0.jpg": b"picture", "0.json": b'{"url": "https://a.example/0", "included": false}'}
CORPORA = {
    "plain": (0, {"m.tar": tar({"b.jpg": b"b", "./a.txt": b"a"}), "m.zip": zip_({"c": b"c"})}),
    "labels": (0, {"language=de/m.jsonl": TWO, "m.tar": tar(SAMPLE)}),
    "recut": (
        8,
        {
            "m1.zip": zip_({"train.jsonl": TWO}),
            "m2.tar": tar({"a.jpg": b"a", "._a.jpg": b"fork"}),
            "m3.jsonl.xz": lzma.compress(TWO) + bytes(4) + lzma.compress(TWO),
        },
    ),
}


def write(name):
    for path, content in CORPORA[name][1].items():
        put(f"c/{path}", content)
    for edge in "az":
        put(f"c/{edge}.txt.zip", zip_({"edge.txt": edge.encode() * 9}))


@pytest.mark.parametrize("name", CORPORA)
def test_an_honest_seal_stands_and_a_change_elsewhere_fails(attestrum, name):
    write(name)
    check = ("verify", SEALS / f"{name}.parquet", "--corpus", "c")
    attestrum(*check, code=CORPORA[name][0])
    put("c/z.txt.zip", zip_({"edge.txt": b"edited"}))
    attestrum(*check, code=6)


def test_only_the_label_that_was_sealed_is_excused(attestrum):
    write("labels")
    put("c/m.tar", tar({f"moved/{name}": content for name, content in SAMPLE.items()}))
    attestrum("verify", SEALS / "labels.parquet", "--corpus", "c", code=6)


def test_an_archive_that_is_now_a_question(attestrum):
    write("recut")
    put("c/m1.zip", zip_({"train.jsonl": TWO, "main.py": b"pass"}))
    assert "mixes" in attestrum("verify", SEALS / "recut.parquet", "--corpus", "c", code=8).out
