"""Which probes a file gives."""

import gzip
import io
import json
import tarfile
import zipfile
from datetime import datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from attestrum_engine.base.errors import InputError, UsageError
from attestrum_engine.base.progress import unwatched
from attestrum_engine.content.overlap.files import probe_files
from attestrum_engine.content.overlap.probes import read_probes
from attestrum_engine.content.overlap.reading import probes_in

A, B, C = "What is the capital of France?", "Paris has been, for long, its capital.", "Café"


def probes(name, content=None):
    if content is not None:
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return list(probes_in(probe_files([name])[0].source))


NESTED = [{"q": A, "n": 1, "more": {"answers": [B, C]}}, {"q": B, "n": 2, "more": None}]
LINES = "".join(json.dumps(one) + "\n" for one in NESTED)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.jsonl", LINES),
        ("p.jsonl.gz", gzip.compress(LINES.encode())),
        ("p.json", LINES),
        ("p.json", json.dumps(NESTED)),
        ("p.json", json.dumps({"version": 1, "data": NESTED})),
        ("p.json", json.dumps({"dev": NESTED[:1], "more": {"test": NESTED[1:]}}, indent=1)),
        ("p.json.gz", gzip.compress(json.dumps({"data": NESTED}).encode())),
    ],
    ids=range(7),
)
def test_every_text_of_a_json_record_is_a_field(name, content):
    assert probes(name, content) == [[A, B, C], [B]]


def test_nothing_in_a_json_object_is_dropped():
    assert probes("one.json", json.dumps({"question": A, "answer": B})) == [[A, B]]
    assert probes("p.json", json.dumps({"canary": C, "items": [A, B]})) == [[A], [B], [C]]
    assert probes("p.json", json.dumps({"7": {"q": A, "a": [B]}, "8": {"q": B}})) == [[A, B], [B]]


def test_columns_give_their_texts_and_not_their_times_or_images():
    table = pa.Table.from_pylist(NESTED)
    table = table.append_column("at", [[datetime(2020, 1, 2, 3, 4, 5)] * 2])
    table = table.append_column("", [[b"\x89PNG\xff", A.encode()]])
    pq.write_table(table, "p.parquet")
    with pa.ipc.new_stream("p.arrow", table.schema) as writer:
        writer.write_table(table)
    assert probes("p.parquet") == probes("p.arrow") == [[A, B, C], [B, A]]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.csv", f'question,answer\n{A},"{B}"\n{A},{C}\n'),
        ("p.csv", f'{A},"{B}"\n{A},{C}\n'),
        ("p.csv", f"\ufeffsep=;\r\nq;q\r\n{A};{B}\r\n\r\n{A};{C}\r\n"),
        ("p.csv", f'Exported on the first of May,\n\nFrage,Antwort\n{A},"{B}"\n{A},{C}\n'),
        ("p.tsv", f"question\tanswer\n{A}\t{B}\n{A}\t{C}\n"),
    ],
    ids=range(5),
)
def test_a_table_needs_no_known_header(name, content):
    assert probes(name, content) == [[A, B], [A, C]]


def test_tables_of_one_column_and_with_plain_quotation_marks():
    assert probes("p.csv", f'question\n{A}\n"{B}"\n') == [[A], [B]]
    assert probes("p.tsv", f'a\tb\n"{A}\t{B}\n"Yes" {C}\t{A}\n') == [
        [f'"{A}', B],
        [f'"Yes" {C}', A],
    ]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_paragraphs_lie_between_blank_lines(encoding, line_end):
    text = f"\n{A}\n{B}\n \t\n\n{C}\n\f\n* * *".replace("\n", line_end)
    content = (f"\ufeff{text}" if encoding == "utf-16-be" else text).encode(encoding)
    expected = [[f"{A}\n{B}"], [C], ["* * *"]]
    assert probes("book", content) == probes("book.txt.gz", gzip.compress(content)) == expected


def test_archives_give_their_members_probes_and_count_the_rest():
    members = {"a.jsonl": LINES.encode(), "b.png": b"\x89PNG", "c.txt": f"{A}\n\n{B}".encode()}
    with zipfile.ZipFile("p.zip", "w") as zipped, tarfile.open("p.tgz", "w:gz") as tar:
        for name, content in members.items():
            zipped.writestr(name, content)
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    assert probes("p.zip") == probes("p.tgz") == [[A, B, C], [B], [A], [B]]
    (read,) = read_probes(probe_files(["p.zip"]), unwatched).files
    assert read.skipped.file_lines() == ["1 with no text: p.zip/b.png"]


def test_a_crawl_gives_its_pages():
    head = f"WARC/1.0\r\nWARC-Type: conversion\r\nContent-Length: {len(A)}\r\n\r\n"
    assert probes("p.wet", f"{head}{A}\r\n\r\n" * 2) == [[A], [A]]


def test_half_a_surrogate_pair_lies_between_words():
    Path("p.jsonl").write_text('{"q": "a b c\\ud83dd e"}')
    assert read_probes(probe_files(["p.jsonl"]), unwatched).layout.words.tolist() == [5]


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("book.txt", b"", "has no text"),
        ("book.txt", b"\n* * *\n", "has no text"),
        ("p.jsonl", b'{"n": 1}\n', "has no text"),
        ("p.csv", b"question,answer\n", "has no text"),
        ("book.pdf", b"%PDF-1.4\nBT (plain letters in a page of it) Tj ET", "neither plain text"),
        ("book", b"%PDF-1.4\n", "neither plain text"),
        ("book.rtf", b"{\\rtf1 some words in a row}", "neither plain text"),
        ("book.docx", b"PK\x03\x04\x14\x00", "neither plain text"),
        ("scan.png", b"\x89PNG", "neither plain text"),
        ("book.txt", A.encode("utf-16-le"), "neither plain text"),
        ("book.txt", f"{A} {C}.".encode("cp1252"), "is not UTF-8"),
        ("p.jsonl", LINES.encode()[:-9], "record 2"),
        ("p.json", b'{"data": [{"q": "a"}, {"q', "cut off"),
        (
            "p.csv",
            b'a,b\nc,d\n"e,f\n',
            r"record 2: is broken or cut off: unexpected end of data\.$",
        ),
        ("p.parquet", b"PAR1", "damaged"),
    ],
    ids=range(15),
)
def test_a_file_that_gives_no_text_is_an_error(name, content, problem):
    Path(name).write_bytes(content)
    with pytest.raises(InputError, match=f"^{name}: .*{problem}"):
        read_probes(probe_files([name]), unwatched)


@pytest.mark.parametrize("limit", ["PROBES", "PROBE_WORDS", "PROBE_RUNS", "PROBE_CHARACTERS"])
@pytest.mark.parametrize("name", ["p.txt", "p.jsonl"])
def test_probes_past_a_limit_are_refused(limit, name, monkeypatch):
    monkeypatch.setattr(f"attestrum_engine.base.limits.{limit}", 2)
    Path(name).write_text(f'{{"q": "{A}"}}\n\n' * 3)
    with pytest.raises(InputError, match=f"^{name}: .*limit"):
        read_probes(probe_files([name]), unwatched)


def test_a_folder_is_no_file_of_probes():
    with pytest.raises(UsageError, match="is a folder"):
        probe_files(["."])
