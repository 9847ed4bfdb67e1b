"""Damaged lists, probes and reviews give a clear error, or the answer of another reader."""

import json
import re
import shutil
from itertools import groupby
from pathlib import Path
from random import Random

import pytest

from attestrum_engine.content.overlap.paragraphs import paragraphs
from attestrum_engine.sources.trees.local import local_file
from tests.support import corpora, manifests, overlap
from tests.support.damage import damaged, spoilt
from tests.support.planted import versions

VERDICTS = {
    "https://site1.example/1": "included",
    "https://site2.example/2": "included",
    "https://site2.example/9": "removed",
    "https://site2.example/a,b": "absent",
    "https://site3.example/3": "included",
    "https://nowhere.example/": "absent",
}
LISTS = {
    "list.txt": "\n".join(["URLs:", *VERDICTS, "ab" * 32, "logo.png", "bücher.example"]).encode(),
    "list.csv": "".join(["work,url\r\n", *(f'Été,"{url}"\r\n' for url in VERDICTS)]).encode(),
    "list.tsv": "".join(f"{url}\tCC0\t1.5\n" for url in VERDICTS).encode(),
    "utf-16.txt": "\r\n".join(VERDICTS).encode("utf-16"),
}


def assert_is_clear(run, name):
    assert run.code in (1, 2, 8) and run.err.count("\n") == 1 and name in run.err, run.out + run.err
    assert len(run.err) < 2000 and not run.out and not Path("out").exists(), run.out + run.err


def lines_of(name, data):
    return data.decode("utf-16" if "16" in name else "utf-8", "replace").splitlines()


@pytest.mark.parametrize("name", LISTS)
@pytest.mark.slow(keep=1)
def test_a_list_s_sound_lines_keep_their_answers(small, attestrum, each_case, name):
    def check(data):
        run = attestrum("lookup", name, "old", "new", code=None)
        if run.code not in (0, 9):
            assert_is_clear(run, name)
            return
        answers = map(json.loads, run.out.split("\n")[:-1])
        verdicts = {answer["query"]: answer["verdict"] for answer in answers}
        intact = set(lines_of(name, data)) & set(lines_of(name, LISTS[name]))
        for url, verdict in VERDICTS.items():
            if any(url in line for line in intact):
                assert verdicts.get(url) == verdict, (data, verdicts)
        rows = attestrum("list", "new", "--where", f"in_list('{name}')", code=None)
        for url, verdict in verdicts.items():
            if verdict == "included" and url in VERDICTS:
                assert json.dumps(url) in rows.out, (data, rows)

    each_case(name, [LISTS[name], *damaged(LISTS[name], name, 3)], check)


TEXTS = [one["text"] for one in versions(20)[1]]
RECORDS = [{"id": number, "text": TEXTS[7][number * 90 :][:90]} for number in range(3)]
NESTED = [{"question": one["text"], "choices": [{"text": "a b c d e f"}, 1]} for one in RECORDS]
PROBES = {
    "p.jsonl": corpora.json_lines(NESTED),
    "p.json": json.dumps(NESTED).encode(),
    "object.json": json.dumps({"name": "A test", "splits": {"test": NESTED}}).encode(),
    "p.txt": "\n\n".join(one["text"] for one in RECORDS).encode(),
    "p.csv": corpora.encoded(".csv", RECORDS),
    "p.tsv": "".join(["id\ttext\n", *(f"1\t{one['text']}\n" for one in RECORDS)]).encode(),
    "p.parquet": corpora.encoded(".parquet", RECORDS),
    "p.arrow": corpora.encoded(".arrow", RECORDS),
    "p.jsonl.gz": corpora.COMPRESSORS[".gz"](corpora.json_lines(RECORDS)),
    "p.txt.gz": corpora.COMPRESSORS[".gz"](RECORDS[0]["text"].encode()),
    "p.zip": corpora.zip_({"a.txt": RECORDS[0]["text"].encode(), "b.json": b'{"a":["b"]}'}),
}


def texts_in(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for one in value for text in texts_in(one)]
    return [value.encode(errors="replace").decode()] if isinstance(value, str) else []


def probes_in(name, data):
    """None where no other reader is at hand."""
    if name == "p.jsonl":
        return [texts_in(json.loads(line)) for line in data.splitlines() if line.strip()]
    if name == "p.json":
        return list(map(texts_in, json.loads(data)))
    if name == "p.txt":
        text = data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
        return [[part] for part in re.split(r"\n[\s\ufeff]*\n", text) if part.strip()]
    return None


@pytest.mark.parametrize("name", PROBES)
@pytest.mark.slow(keep=2)
def test_probes(small, attestrum, each_case, name):
    Path("one.txt").write_text(TEXTS[7])
    attestrum("seal", "one.txt", "--out", "one")
    command = ["overlap", "one", "--against", name, "--out", "out", "--workers", "1"]
    Path(name).write_bytes(PROBES[name])
    attestrum(*command)
    sound = overlap.answers()

    def check(data):
        shutil.rmtree("out", ignore_errors=True)
        run = attestrum(*command, code=None)
        if run.code:
            assert_is_clear(run, name)
        elif name.endswith((".gz", ".zip")):  # These have checksums.
            assert overlap.answers() == sound
        elif data.count(b"[") + data.count(b"{") < 300 and (probes := probes_in(name, data)):
            expected, _ = overlap.naive_overlap(probes, [TEXTS[7]])
            assert [row[2] for row in overlap.answers()] == [row[2] for row in expected]

    spoil = spoilt if name.endswith((".json", ".jsonl")) else damaged
    each_case(name, spoil(PROBES[name], name, 4), check)


@pytest.mark.parametrize(("command", "count"), [("list", 15), ("dossier", 2)])
def test_reviews(small, attestrum, each_case, command, count):
    ids = sorted({row["document_id"].hex() for row in manifests.read("new")})
    root = Path("new/merkle.root").read_text().strip()
    sample = {"sample": 5, "seed": "1", "by": "language", "where": "included", "root": root}
    marks = [{"document_id": ids[at % 3], "mark": "fine", "note": f"é{at}"} for at in range(4)]
    sound = corpora.json_lines([{"format": "attestrum-review/1"}, sample, *marks])
    options = ["--columns", "document_id,mark,note"] if command == "list" else ["--out", "out"]

    def check(data):
        shutil.rmtree("out", ignore_errors=True)
        run = attestrum(command, "new", "--review", "review.jsonl", *options, code=None)
        assert Path("review.jsonl").read_bytes() == data
        if run.code:
            assert_is_clear(run, "review.jsonl")
        elif command == "list":
            expected = {}
            for number, line in enumerate(data.splitlines(), 1):
                line = line.removeprefix(b"\xef\xbb\xbf").strip(b"\0\t ")
                if line and f"line {number} is cut off" not in run.err:
                    entry = json.loads(line, parse_int=str)
                    if "document_id" in entry:
                        mark = (entry["mark"] or "").strip().lower()
                        expected[entry["document_id"].strip().lower()] = mark, entry.get("note")
            for row in map(json.loads, run.out.split("\n")[:-1]):
                mark, note = expected.get(row["document_id"], ("", None))
                assert (row["mark"], row["note"]) == (mark or None, (mark and note) or None)

    each_case("review.jsonl", [sound, *spoilt(sound, command, count)], check)


@pytest.mark.parametrize("layout", ["{url},{work}", "{work};{url}", "{work}\t{url}\t{work}"])
def test_a_table_whose_first_rows_have_no_entry(small, attestrum, layout):
    rows = [("URL", "Work"), *[("", "In print")] * 600, ("https://site1.example/1", "Online")]
    corpora.put("l.csv", "\n".join(layout.format(url=url, work=work) for url, work in rows))
    answers = map(json.loads, attestrum("lookup", "l.csv", "new").out.splitlines())
    assert [one["verdict"] for one in answers] == ["unreadable"] * 600 + ["included"]


@pytest.mark.parametrize("piece", [1, 2, 3, 1000])
def test_paragraphs_do_not_depend_on_how_the_text_is_read(monkeypatch, piece):
    monkeypatch.setattr("attestrum_engine.content.overlap.paragraphs.PIECE", piece)
    random = Random(piece)
    for _ in range(100):
        text = "".join(random.choices(["a", " ", "\n", "\n", "\r\n", "\xa0"], k=12))
        lines = text.replace("\r", "").split("\n")
        groups = groupby(lines, key=lambda line: bool(line.strip()))
        expected = ["\n".join(group) for is_text, group in groups if is_text]
        assert list(paragraphs(local_file(str(corpora.put("p.txt", text)), "p.txt"))) == expected
