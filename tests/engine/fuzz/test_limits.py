"""Each limit is stated, and input just past it is refused under caps on memory and CPU time."""

import gzip
import io
import json
import os
import sys
import tarfile
from contextlib import closing
from pathlib import Path
from random import Random

import pyarrow as pa
import pytest

import attestrum_engine as engine
from attestrum_engine.base import limits
from tests.support import PROJECT, corpora, manifests
from tests.support.capped import Capped
from tests.support.corpora import put
from tests.support.damage import TIMES
from tests.support.manifests import in_order, row

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's caps")

URL = "https://site1.example/1"
HEADER = '{"format":"attestrum-review/1"}\n'
SEAL = "--out out --workers 1 --no-store"

NEVER_REFUSED = ("SIDECAR_BYTES", "LONG_LABEL_CHARACTERS", "WHOLE_TEXT_BYTES", "SHAPED_BYTES")
ONLY_IN_THE_APP = ("COMPARED_BYTES", "SEARCH_CHARACTERS", "PASTED_CHARACTERS")
SLOW_TO_REACH = (
    *("LINKED_MEMBERS", "SAMPLE_ROWS", "SAMPLE_LABEL_BYTES", "LIST_ENTRIES", "LIST_LINES"),
    *("PROBES", "PROBE_WORDS", "PROBE_RUNS", "OVERLAP_STEPS"),
)
"""These have their real values only in a long search, and are otherwise a thousandth of them."""
IN_OTHER_WORDS = {
    "FILTER_BRACKETS": ["nested too deeply"],
    "NESTING_DEPTH": ["nested too deeply"],
    "LAST_EPOCH": ["year 10000"],
    "OVERLAP_STEPS": ["past the limit"],
    "SAMPLE_LABEL_BYTES": ["too many long labels"],
}


@pytest.fixture(scope="module")
def capped():
    with closing(Capped()) as child:
        yield child


def sized(name, size, start=""):
    """Most of it takes no room on the disk."""
    os.truncate(put(name, start), size)
    return name


def lookup(name):
    return ["lookup", name, "new", "--out", "out"]


def overlap(name, manifest="new"):
    return ["overlap", manifest, "--against", name, "--out", "out", "--workers", "1"]


def seal(name):
    return ["seal", name, *SEAL.split()]


def where(text):
    return ["list", "new", "--where", text]


def review(name):
    return ["list", "new", "--columns", "mark", "--review", name]


def nested_archives(limit):
    data = corpora.zip_({"a.txt": b"one two three four five"})
    for _ in range(limit):
        data = corpora.zip_({"a.zip": data})
    return put("a.zip", data)


def multiplying_links(_):
    with tarfile.open("a.tar", "w") as archive:
        for number in range(60):
            link = tarfile.TarInfo(f"{number // 2}/{number % 2}")
            link.type, link.linkname = tarfile.SYMTYPE, f"../{number // 2 + 1}"
            archive.addfile(link)
        archive.addfile(tarfile.TarInfo("30/a.txt"), io.BytesIO())
    return seal("a.tar")


def many_label_choices(limit):
    copies = range(int(limit**0.5) + 1)
    for side in "ab":
        manifests.write(side, in_order(row(1, license_spdx=f"{side}{copy}") for copy in copies))
    return ["list", "a", "b", "--where", "old_license_spdx = new_license_spdx"]


def large_sample(limit):
    ids = pa.array((number.to_bytes(32, "big") for number in range(limit + 1)), pa.binary(32))
    table = pa.Table.from_pylist(in_order([row()]), manifests.SCHEMA).take([0] * len(ids))
    manifests.write_table("m", table.set_column(0, table.field(0), ids))
    return ["list", "m", "--sample", limit + 1, "--seed", "1"]


def long_buckets(limit):
    labels = [f"{number:0400}" for number in range(limit // 400 + 1)]
    manifests.write("m", in_order(row(n, source_dataset_id=one) for n, one in enumerate(labels)))
    return ["list", "m", "--sample", "1", "--seed", "1", "--by", "source_dataset_id"]


def words(count, in_a_probe):
    return overlap(put("p.txt", ("a " * in_a_probe + "\n\n") * (count // in_a_probe + 1)))


def many_combinations(limit):
    """Each sentence is in half of the probes, and in half of the documents."""
    random, count = Random(0), int(limit**0.5)
    sentences = [" ".join(f"w{number}x{word}" for word in range(13)) for number in range(40)]
    for name in "p.jsonl", "c.jsonl":
        texts = (f" {name[0]} ".join(random.sample(sentences, 20)) for _ in range(count))
        put(name, corpora.json_lines({"text": text} for text in texts))
    engine.seal("c.jsonl", "c", workers=1)
    return overlap("p.jsonl", "c")


def long_note(limit):
    mark = {"document_id": "0" * 64, "mark": "fine", "note": "a" * (limit + 1)}
    return review(put("r.jsonl", HEADER + json.dumps(mark)))


def huge_sizes(limit):
    manifests.write("m", in_order(row(n, size_bytes=limit // 2 + (1 << 20)) for n in range(2)))
    return ["inspect", "m"]


def long_object(limit):
    return overlap(put("p.json", json.dumps({"a": {"b": ["a" * 999] * (limit // 1000 + 1)}})))


PAST = [
    ("RECORD_BYTES", lambda n: seal(sized("a.jsonl", n + 1, '{"text":"' + "a" * 9999))),
    ("ARCHIVE_DEPTH", lambda n: seal(nested_archives(n))),
    ("ARCHIVE_DEPTH", lambda n: overlap(nested_archives(n))),
    ("LINKED_MEMBERS", multiplying_links),
    (
        "NESTING_DEPTH",
        lambda n: seal(put("a.jsonl", '{"text":' + "[" * (n + 2) + "]" * (n + 2) + "}")),
    ),
    ("NESTING_DEPTH", lambda n: where("size_bytes" + " + 1" * n + " > 0")),
    ("FILTER_BRACKETS", lambda n: where("(" * (n + 1) + "included" + ")" * (n + 1))),
    ("FILTER_CHARACTERS", lambda n: where(f"language = '{'a' * n}'")),
    ("PHRASE_CHARACTERS", lambda n: ["search", "new", "a" * (n + 1)]),
    ("LABEL_CHOICES", many_label_choices),
    ("MANIFEST_BYTES", huge_sizes),
    ("SETTINGS_BYTES", lambda n: ["new", "--export", "out", "--policy", sized("p.toml", n + 1)]),
    ("SETTINGS_BYTES", lambda n: seal(sized("corpus.toml", n + 1))),
    ("REPORT_BYTES", lambda n: ["verify", sized("r/findings.json", n + 1, "{"), "new"]),
    ("REPORT_BYTES", lambda n: ["verify", sized("r/dossier.html", n + 1).partition("/")[0], "new"]),
    ("PROOFS", lambda n: ["prove", "new", *(f"{one:064}" for one in range(n + 1)), "--out", "out"]),
    ("PROOF_BYTES", lambda n: ["verify", sized("0" * 64 + ".json", n + 1, "{"), "new"]),
    (
        "LAST_EPOCH",
        lambda n: (
            f"publish new --name a/b --unsigned --out out --source-date-epoch {n + 1}".split()
        ),
    ),
    ("SAMPLE_ROWS", large_sample),
    ("SAMPLE_LABEL_BYTES", long_buckets),
    ("LIST_ENTRIES", lambda n: lookup(put("l.txt", "a.com\n" * (n + 1)))),
    ("LIST_LINES", lambda n: lookup(put("l.csv", f"url,work\n{URL},a\n" + ",\n" * (n - 1)))),
    ("LIST_BYTES", lambda n: lookup(sized("l.txt", n + 1))),
    ("LIST_LINE_CHARACTERS", lambda n: lookup(put("l.txt", f"{URL}\n" + "," * (n + 1)))),
    ("REVIEW_BYTES", lambda n: review(sized("r.jsonl", n + 1, HEADER))),
    ("NOTE_CHARACTERS", long_note),
    ("PROBES", lambda n: words(n, 1)),
    ("PROBE_WORDS", lambda n: words(n, 13)),
    ("PROBE_RUNS", lambda n: words(n + n // 50, 1000)),
    ("PROBE_CHARACTERS", lambda n: overlap(put("p.txt.gz", gzip.compress(b"a" * (n + 1), 1)))),
    ("PROBE_CHARACTERS", lambda n: overlap(put("p.jsonl", json.dumps({"a": "a" * (n + 1)})))),
    ("PROBE_CHARACTERS", long_object),
    ("OVERLAP_STEPS", many_combinations),
]


def spellings(value):
    """How the manual and the messages may give a limit."""
    units = {"MiB": 1 << 20, "GiB": 1 << 30, "MB": 10**6}
    in_units = [f"{value // size} {unit}" for unit, size in units.items() if value % size == 0]
    return [f"{value:,}", f"2^{value.bit_length() - 1}", *in_units]


def test_every_limit_is_stated_and_tried():
    table = (PROJECT / "docs/formats.md").read_text().partition("## Limits")[2]
    names = {name for name in vars(limits) if name.isupper()} - {"MIB"}
    for name in names:
        assert any(f" {one}" in table for one in spellings(getattr(limits, name))), name
    tried = {name for name, _ in PAST} | {"OVERLAP_STEPS_PER_HIT"}
    assert names - tried == {*NEVER_REFUSED, *ONLY_IN_THE_APP}


@pytest.mark.parametrize(("name", "command"), PAST, ids=[name for name, _ in PAST])
@pytest.mark.slow(keep=6)
def test_input_just_past_a_limit_is_refused(small, capped, name, command):
    limit = getattr(limits, name)
    if name in SLOW_TO_REACH and TIMES == 1:
        limit //= 1000
    others = {"PROBE_WORDS": {"PROBES": 10**7}, "OVERLAP_STEPS": {"OVERLAP_STEPS_PER_HIT": 10}}
    code, output = capped.run(*command(limit), limits={name: limit} | others.get(name, {}))
    assert code in (1, 2, 6) and not list(Path("out").glob("*")), output[:500]
    assert any(one in output for one in [*spellings(limit), *IN_OTHER_WORDS.get(name, [])]), output


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("slashes.txt", lambda: "a/" * 200_000 + f" b\n{URL}\n"),
        ("wide.csv", lambda: "url,work\n" + f"{URL},a\n" * 3000 + URL + "," * 200_000),
        ("quote.csv", lambda: 'url,work\n"a\n' + f"{' ' * 999}\n" * 2000 + f"{URL},a\n"),
        ("separator.csv", lambda: f'sep="\n{URL}\n'),
    ],
)
def test_a_list_within_the_limits_costs_no_more_than_its_length(small, capped, name, text):
    code, output = capped.run("lookup", put(name, text()), "new")
    assert code == 0 and f'{{"query":"{URL}","verdict":"included"' in output


def test_blank_lines_between_probes_cost_little(small, capped):
    blank = gzip.compress(b"\n" * 10**6)
    probe = gzip.compress(b"one two three four five")
    code, output = capped.run(*overlap(put("p.txt.gz", probe + blank * 100 + probe)))
    assert code == 0 and "2 probes" in output
