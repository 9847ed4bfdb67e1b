"""Phrases and patterns, against naive twins."""

import json
import re
import shutil
from base64 import b64encode
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from random import Random

import polars as pl
import pytest

import attestrum_engine as engine
from attestrum_engine.content.search.answers import Undecided
from attestrum_engine.content.search.patterns import Regex
from attestrum_engine.content.search.phrases import Phrase
from attestrum_engine.content.search.sql_terms import SqlTerm
from attestrum_engine.content.texts import Texts
from attestrum_engine.filters.sql.parsing import parse_filter
from attestrum_engine.query import Sought
from attestrum_engine.store.packs import Pack
from tests.support.texts import id_of, prose, seal_files, seal_records, words

PARTS = [
    "a",
    "A",
    "b",
    "ab",
    "é",
    "e\u0301",
    "\u0301",
    "東",
    "京",
    "Ａ",
    "7",
    " ",
    " ",
    "\n",
    ", ",
    "-",
]


def jumble(random, most):
    return "".join(random.choices(PARTS, k=random.randint(0, most)))


def has_phrase(text, phrase):
    return f" {' '.join(words(phrase))} " in f" {' '.join(words(text))} "


def in_pieces(random, text):
    cuts = sorted(random.sample(range(1, len(text)), random.randrange(len(text) // 2)))
    bounds = zip([0, *cuts], [*cuts, None], strict=True)
    pieces = [Texts.of([text[start:stop]]) for start, stop in bounds]
    return lambda: iter(pieces)


def searched(attestrum, *arguments):
    run = attestrum("search", *arguments)
    return [json.loads(line) for line in run.out.splitlines()], run.err


@pytest.fixture
def decoded(monkeypatch):
    """The batches that are read from packs."""
    batches, column = [], Pack.column
    monkeypatch.setattr(Pack, "column", lambda pack, n: batches.append(n) or column(pack, n))
    return batches


@pytest.mark.parametrize("seed", range(3))
def test_a_search_has_the_same_answer_with_and_without_the_index(seed, small_pieces, monkeypatch):
    small_pieces(random := Random(seed))
    monkeypatch.setattr("attestrum_engine.store.packs.BATCH_BYTES", random.choice([60, 400]))
    monkeypatch.setattr("attestrum_engine.content.search.pair_index.TEXT_BYTES_FOR_A_BYTE", 1)
    texts = [jumble(random, 25) for _ in range(60)]
    files = {f"{n}.txt": text for n, text in enumerate(texts)} | {"binary": b"a b\xff"}
    seal_files("v1", files | {"chat.json": json.dumps({"key": texts[0] + "."})})
    by_id = {id_of(text): text for text in texts}
    by_id[id_of(json.dumps({"key": texts[0] + "."}))] = texts[0]
    indexed, fresh = engine.audit("v1"), engine.audit("v1", cache=False)
    sizes = dict(fresh.rows(fresh.scope(), columns=["document_id", "size_bytes"]).rows())
    for phrase in filter(words, (jumble(random, 5) for _ in range(12))):
        least = random.choice([0, 0, 20])
        scope = fresh.scope(f"size_bytes >= {least}" if least else None)
        found = {one for one, text in by_id.items() if has_phrase(text, phrase)}
        one, other = indexed.search(phrase, scope), fresh.search(phrase, scope)
        assert one.rows().equals(other.rows())
        assert one.coverage == other.coverage
        assert set(one.rows()["document_id"]) == {one for one in found if sizes[one] >= least}
        as_filter = indexed.scope(Sought(phrase).condition.sql)
        assert set(indexed.rows(as_filter)["document_id"]) == found


def test_another_phrase_and_a_next_version_read_little(attestrum, decoded, monkeypatch):
    monkeypatch.setattr("attestrum_engine.store.packs.BATCH_BYTES", 1 << 13)
    random = Random(1)
    texts = [prose(random, 200, vocabulary=40) for _ in range(200)]
    seal_records("v1", texts)
    seal_records("v2", [*texts[5:], "a new text"])
    decoded.clear()
    assert not searched(attestrum, "v1", "not in any text")[0]
    every = len(decoded)
    assert every > 15
    for version, phrase, text in (
        ("v1", texts[99][:300], texts[99]),
        ("v2", "New text", "a new text"),
    ):
        decoded.clear()
        rows, err = searched(attestrum, version, phrase.rpartition("\n")[0] or phrase)
        assert [row["document_id"] for row in rows] == [id_of(text)]
        assert "found in 1 document; read all" in err
        assert len(decoded) <= every // 4


def test_a_filter_narrows_what_is_read(attestrum, decoded, monkeypatch):
    monkeypatch.setattr("attestrum_engine.store.packs.BATCH_BYTES", 1)
    records = [{"text": f"the mill {n}", "language": "de" if n < 2 else "en"} for n in range(9)]
    seal_records("v1", [*records, {"text": "the mill 0", "language": "fr"}])
    decoded.clear()
    rows, err = searched(
        attestrum, "v1", "MILL", "--where", "language = 'de'", "--columns", "language"
    )
    assert sorted(rows, key=str) == [{"language": "de", "snippet": f"the mill {n}"} for n in (0, 1)]
    assert "found in 2 documents; read all 2 documents (20 B)" in err
    assert len(decoded) == 2
    assert "no rows to search" in searched(attestrum, "v1", "mill", "--where", "false")[1]


def test_hits_come_as_they_are_found_and_can_be_stopped():
    records = [{"text": "a mill", "language": one} for one in ("en", "de", "fr")]
    audit, seen = engine.audit(seal_records("v1", [*records, "no hit"])), []
    hits = audit.search(
        "mill", audit.scope("language = 'de'"), on_hits=lambda *some: seen.append(some)
    )
    ((rows, snippets),) = seen
    assert hits.selection.table.take(rows, ["language"]).rows() == [("de",)]
    assert snippets == ["a mill"]

    def stop(_):
        raise engine.Cancelled

    with pytest.raises(engine.Cancelled):
        audit.search("mill", progress=stop)
    assert len(audit.search("mill")) == 3


@pytest.mark.parametrize("regex", [False, True])
@pytest.mark.slow(keep=1)
def test_on_a_pool_of_processes(regex):
    seal_records("v1", ["the mill", "a miller"])
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        hits = engine.search("v1", "the.mill", regex=regex, executor=executor)
        assert hits.rows(columns=["content"]).rows() == [("the mill", "the mill")]


def test_a_pasted_chapter_is_a_phrase(attestrum):
    chapter = prose(Random(2), 12_000)
    seal_records("v1", [f"before {chapter} after", chapter[:-3]])
    phrase = chapter.upper().replace("\n", ", ")
    (row,), _ = searched(attestrum, "v1", phrase)
    assert row["snippet"].startswith(f"before {chapter[:20]}") and len(row["snippet"]) < 330
    listed = attestrum("list", "v1", "--where", f"has_phrase(content, '{phrase}')").out
    assert json.loads(listed)["document_id"] == row["document_id"]


@pytest.mark.parametrize("gap", range(30, 70, 6))
def test_snippets_mask_values_wherever_they_lie(attestrum, gap):
    address, filler = "zuzanna.kowalczyk@wrzosowa-poczta.pl", "é" * gap
    seal_records("v1", [f"{address} {filler} the mill {filler} {address}"])
    for sought in ["the mill"], ["kowalczyk"], ["anna.kow", "--regex"]:
        (row,), _ = searched(attestrum, "v1", *sought)
        assert not re.search("zuz|kowal|wrzos|czta|[.]pl", row["snippet"])
    assert "[e-mail address]" in row["snippet"]
    assert address in searched(attestrum, "v1", "kowalczyk", "--unmasked")[0][0]["snippet"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["=>"], "Use --regex"),
        (["a " * 50_001], "at most 100,000 characters"),
        (["caf\udce9"], "not valid UTF-8"),
        (["caf\udce9", "--regex"], "not valid UTF-8"),
        (["(a+)+\\1", "--regex"], "backtracking"),
        (["((a{255}){255}){255}", "--regex"], "too large"),
        (["a", "--columns", "snipet"], "Did you mean snippet?"),
    ],
)
def test_what_is_refused(attestrum, arguments, message):
    assert message in attestrum("search", seal_records("v1", ["a"]), *arguments, code=2).err


def test_unread_is_not_a_miss(attestrum):
    seal_files("v1", {"a.txt": "a" * 100_000 + "!", "b.png": b"the mill"})
    rows, err = searched(attestrum, "v1", "(a+)+$", "--regex")
    assert not rows
    assert "not found; read 1 of 2 documents (100.0 kB of 100.0 kB); unread: 1 with no text" in err
    shutil.rmtree(".attestrum")
    err = attestrum("search", "v1", "the mill", "--out", "hits.csv", code=1).err
    assert "Nothing could be searched" in err and "1 in no store" in err and "--store" in err
    assert not Path("hits.csv").exists()


def test_a_long_document_is_searched_across_its_pieces(attestrum, monkeypatch):
    monkeypatch.setattr("attestrum_engine.base.limits.WHOLE_TEXT_BYTES", 4 << 20)
    seal_files("v1", {"long.txt": "," * ((4 << 20) - 6) + "the,mill,turns,and,turns", "a.txt": "a"})
    for sought in ["the mill turns"], ["mill.*turns$", "--regex"]:
        attestrum("search", "v1", *sought, "--out", "hits.parquet")
        assert (
            pl.read_parquet("hits.parquet")["snippet"].item().endswith(",the,mill,turns,and,turns")
        )
    assert "not found; read all 2" in searched(attestrum, "v1", "m[a-z]+x", "--regex")[1]
    assert "unread: 1 too long" in searched(attestrum, "v1", "^,.*mill", "--regex")[1]


def test_a_phrase_is_found_however_a_text_is_cut(monkeypatch):
    monkeypatch.setattr("attestrum_engine.content.search.phrases.LONGEST_WORD", 12)
    random, outcomes = Random(4), set()
    for _ in range(600):
        text, phrase = (
            jumble(random, 40) + random.choice(["a" * 30, ". "]) + jumble(random, 9),
            jumble(random, 4),
        )
        if words(phrase):
            hit = Phrase(phrase).first_in_long(in_pieces(random, text))
            assert (hit is not None) == has_phrase(text, phrase), (text, phrase)
            outcomes.add(hit is None)
    assert outcomes == {True, False}


def pattern(random):
    atoms = ["a", "b", "é", ".", "[ab]", "(a|b )", "\\s", "[^a]"]
    repeats = ["", "", "", "+", "?", "*", "{2}", "{1,3}"]
    items = [random.choice(atoms) + random.choice(repeats) for _ in range(random.randint(1, 4))]
    return random.choice(["", "", "^"]) + "".join(items) + random.choice(["", "", "$"])


def in_python(written):
    return re.compile(written.replace("$", r"\Z"), re.DOTALL)


def test_a_pattern_on_pieces_is_right_or_undecided(monkeypatch):
    monkeypatch.setattr("attestrum_engine.content.search.patterns.OVERLAP", 5)
    random, outcomes = Random(5), []
    for _ in range(300):
        text, written = "".join(random.choices("aab é\n", k=random.randint(2, 25))), pattern(random)
        try:
            hit = Regex(written).first_in_long(in_pieces(random, text))
        except Undecided:
            continue
        assert (hit is None) == (in_python(written).search(text) is None), (text, written)
        outcomes.append(hit is None)
    assert min(outcomes.count(True), outcomes.count(False)) > 50


def test_other_terms_on_pieces_have_the_answer_of_the_whole():
    random = Random(6)
    for _ in range(150):
        text = "".join(random.choices("aAé%", k=random.randint(2, 9)))
        like = "".join(random.choices(["a", "é", "%", "%", "_", "\\%"], k=random.randint(0, 5)))
        sql = random.choice(
            [
                *(f"content {test} '{like}'" for test in ("LIKE", "ILIKE", "NOT LIKE", "LIKE")),
                *(f"content {test} '{text[: random.randint(0, 9)]}'" for test in ("=", ">")),
                *(f"{test}_with(content, 'aé')" for test in ("starts", "ends")),
                *("length(content) > 0", "content IS NULL"),
            ]
        )
        term = SqlTerm(*parse_filter(sql).columns)
        assert term.map_long(in_pieces(random, text)) == term.map(Texts.of([text])), (text, sql)


def test_the_spans_of_hits():
    assert Sought("a a").spans("é A, a\na a a.") == [(2, 6), (7, 10)]
    assert Sought("東京").spans("😀東 京都") == [(1, 4)]
    assert Sought("a").spans("") == []
    random = Random(7)
    for _ in range(100):
        text, written = "".join(random.choices("aab é\n<1>", k=12)), pattern(random)
        expected = [one.span() for one in in_python(written).finditer(text) if one[0]]
        assert Sought(written, regex=True).spans(text) == expected, (text, written)


def test_a_hit_inside_a_private_key_shows_none_of_it(attestrum):
    lines = [b64encode(Random(n).randbytes(48)).decode() for n in range(40)]
    key = "\n".join(["-----BEGIN RSA PRIVATE KEY-----", *lines, "-----END RSA PRIVATE KEY-----"])
    seal_records("v1", [f"{'é ' * count}\n{key}\nand more" for count in (1, 200_000, 800_000)])
    rows, _ = searched(attestrum, "v1", lines[20])
    assert [row["snippet"] for row in rows] == ["…[secret]…"] * 3
