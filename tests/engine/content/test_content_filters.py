"""The column `content`, in filters and in lists."""

import json
import shutil
from pathlib import Path
from random import Random

import polars as pl
import pytest

import attestrum_engine as engine
from attestrum_engine.filters.sql.parsing import parse_filter
from tests.support.texts import id_of, prose, seal_files, seal_records

TEXTS = ["The Mill\nturns", "the mill", "", "12", "7", "a_b 100%", "it's ΣΑΣ", "東京都", "a\\b"]
CONDITIONS = [
    "content ILIKE '%mill%'",
    "NOT content LIKE '%mill%'",
    "content NOT ILIKE '%MILL_turns'",
    "content LIKE '%100!%' ESCAPE '!' OR content LIKE 'a\\\\b'",
    "content ~ '^[0-9]+$' OR size_bytes > 10",
    "content !~* 'MILL' AND size_bytes < 9",
    "length(content) < size_bytes",
    "length(content) / 2 BETWEEN 1 AND 1.5",
    "content IS NULL",
    "content IS NOT NULL AND (content) = ''",
    "coalesce(content, '') = ''",
    "(content ~ 'x') IS NULL",
    "CONTENT IN ('7', 'it''s ΣΑΣ') /* a comment */",
    "content IS DISTINCT FROM '7'",
    "ends_with(lower(content), 'σας') OR starts_with(content, '東')",
    "strpos(content, 'ill') = 6",
    "left(content, length(content) - 1) || 'x' = '1x'",
    "CASE WHEN content ~ 'ill' THEN size_bytes ELSE 0 END > 8",
    "CASE content WHEN '7' THEN true END",
    "size_bytes < 99 AND content ~ '^\\d+$' AND content::int < 10",
    "content !~ '^\\d+$' OR content::int > 10",
    "CASE WHEN content !~ '^\\d+$' THEN false WHEN size_bytes = 2 THEN content::int > 0 END",
    "content LIKE '% %' AND substring(content, 1, strpos(content, ' ') - 1) = 'the'",
    "trim(BOTH 'T' FROM split_part(content, ' ', 1)) = 'he'",
]


def listed(attestrum, *arguments):
    return [json.loads(line) for line in attestrum("list", *arguments).out.splitlines()]


def test_the_text_is_tested_as_a_label_would_be():
    seal_files("v1", {f"{n}.txt": text for n, text in enumerate(TEXTS)} | {"a.png": b"mill"})
    labels = pl.DataFrame(
        {
            "document_id": [id_of(one) for one in [*TEXTS, "mill"]],
            "source_url": [*TEXTS, None],
            "size_bytes": [len(one.encode()) for one in [*TEXTS, "mill"]],
        }
    )
    audit = engine.audit("v1")
    for sql in CONDITIONS:
        on_label = parse_filter(
            sql.replace("content", "source_url").replace("CONTENT", "source_url")
        )
        expected = sorted(labels.filter(on_label.expression)["document_id"])
        assert expected, sql
        assert audit.rows(audit.scope(sql))["document_id"].to_list() == expected, sql


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("content = source_url", "can't meet another column, here source_url"),
        ("left(content, size_bytes) = ''", "can't meet another column"),
        ("content", "not a condition"),
        ("content ~ '(a+)+\\1'", "backtracking"),
        ("content ~ '(?=a)'", "backtracking"),
        ("has_phrase(source_url, 'a')", "has_phrase takes content and a text"),
        ("has_phrase(lower(content), 'a')", "has_phrase takes content and a text"),
        ("has_phrase(content, language)", "can't meet another column"),
        ("has_phrase(content, '?!')", "The phrase has no words"),
        ("has_words(content, 'a')", "is not among them"),
        ("content::int > 1", "can't be applied to every text"),
    ],
)
def test_what_is_refused(attestrum, sql, message):
    seal_records("v1", ["some words"])
    assert message in attestrum("list", "v1", "--where", sql, code=2).err


def test_a_phrase_in_a_filter_with_the_coverage(attestrum):
    seal_files("v1", {"a.txt": "By the\n  MILL, it's", "b.txt": "the miller", "c.png": b"the mill"})
    for sql, names in {
        "has_phrase(content, 'the mill it''s')": ["a.txt"],
        "NOT has_phrase(content, 'the mill')": ["b.txt"],
        "has_phrase(content, 'the mill') IS NULL": ["c.png"],
    }.items():
        run = attestrum("list", "v1", "--where", sql, "--columns", "source_url")
        assert [json.loads(row)["source_url"][-5:] for row in run.out.splitlines()] == names
        assert "read 2 of 3 documents (29 B of 37 B); unread: 1 with no text" in run.err


@pytest.mark.parametrize("seed", range(4))
def test_a_list_has_the_texts(attestrum, small_pieces, monkeypatch, seed):
    small_pieces(random := Random(seed))
    for name, sizes in ("ROUND_BYTES", (1, 900)), ("PIECE_BYTES", (1, 500)), ("STEP", (2, 99)):
        monkeypatch.setattr(
            f"attestrum_engine.content.search.fetching.{name}", random.choice(sizes)
        )
    texts = [prose(random, random.randrange(30)) for _ in range(20)]
    files = {f"{n}.txt": random.choice(texts) for n in range(40)}
    seal_files("v1", files | {"a.png": b"picture"})
    by_id = {id_of(text): text for text in texts} | {id_of("picture"): None}
    for where in "true", "size_bytes % 2 = 1", "false":
        ids = [row["document_id"] for row in listed(attestrum, "v1", "--where", where)]
        rows = listed(attestrum, "v1", "--where", where, "--columns", "content")
        assert rows == [{"content": by_id[one]} for one in ids]


def test_large_texts_in_a_list_and_none_in_the_index(attestrum, monkeypatch):
    monkeypatch.setattr("attestrum_engine.base.limits.WHOLE_TEXT_BYTES", 5 << 20)
    files = {"a.txt": "xylophone", "b.txt": "b" * 4_500_000, "c.txt": "c" * 5_500_000}
    seal_files("v1", files)
    where = "has_phrase(content, 'xylophone') OR content ~ 'xylophone|b|c'"
    run = attestrum("list", "v1", "--columns", "content", "--where", where, "--out", "a.parquet")
    assert set(pl.read_parquet("a.parquet")["content"]) == {files["a.txt"], files["b.txt"], None}
    assert "for content: read 2 of 3 documents (4.5 MB of 10.0 MB); unread: 1 too long" in run.err
    entries = list(engine.base.Index.of_user().folder.iterdir())
    assert entries
    assert not any(b"xylophone" in Path(entry).read_bytes() for entry in entries)

    shutil.rmtree(".attestrum")
    assert listed(attestrum, "v1", "--columns", "content") == [{"content": None}] * 3


def test_one_file_of_probes_needs_no_list_around_it():
    seal_records("v1", [{"text": "the mill is grinding again today"}, {"text": "nothing of it"}])
    Path("book.txt").write_text("The mill is grinding again today")
    where = "overlap >= 0.5"
    (version,) = engine.history("v1", where=where, against="book.txt")
    assert version.rows == 1
    assert engine.purge("v1", where, against=Path("book.txt")).documents == 1
    assert len(engine.search("v1", "mill", where=where, against="book.txt").rows()) == 1
