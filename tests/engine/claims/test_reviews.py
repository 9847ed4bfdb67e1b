"""The file of a review, and the columns that come from it."""

import csv
import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import attestrum_engine as engine
from attestrum_engine.base import limits
from tests.support import manifests

FILE = Path("attestrum-review.jsonl")
HEADER = '{"format":"attestrum-review/1"}\n'


def id_of(number):
    return f"{number + 0xAB00:064x}"


def line(number, mark, **more):
    return json.dumps({"document_id": id_of(number), "mark": mark, **more}) + "\n"


@pytest.fixture(autouse=True)
def corpus():
    for name, numbers in ("old", [0, 1, 1, 2, 3]), ("new", [1, 2, 4]):
        rows = [manifests.row(number + 0xAB00) for number in numbers]
        manifests.write(name, manifests.in_order(rows))


@pytest.fixture
def marks(attestrum):
    def listed(*arguments):
        out = attestrum("list", *(arguments or ["old"]), "--columns", "mark").out
        return [json.loads(row)["mark"] for row in out.splitlines()]

    return listed


def test_marks_go_by_id_and_the_last_wins(marks):
    review = engine.Review()
    review.mark(id_of(0), None)
    assert marks() == [None] * 5 and not FILE.exists()
    for number, mark in (1, "fine"), (2, "unsure"), (1, "Problem"), (3, "fine"), (3, None):
        review.mark(id_of(number), mark)
    assert marks() == [None, "problem", "problem", "unsure", None]
    assert marks("new") == marks("old", "new") == ["problem", "unsure", None]
    assert len(FILE.read_text().splitlines()) == 6


def test_no_answer_is_stale(marks):
    review = engine.Review()
    audit = engine.audit("old", review=review)
    problems = audit.scope("mark = 'PROBLEM'")
    drawn = audit.scope(sample=1, seed="s", by="mark")
    for number, rows in (0, 1), (1, 3), (2, 4):
        engine.Review().mark(id_of(number), "problem")  # As another app would.
        assert marks("old", "--where", "mark = 'problem'") == ["problem"] * rows
        assert audit.total(problems).documents == len(audit.select(problems)) == rows
        assert audit.breakdown("language", problems).total.documents == rows
        assert audit.breakdown("mark", audit.whole).unspecified.documents == 5 - rows
        assert (
            audit.select(audit.scope("size_bytes > 0")).window(0, 5, ["mark"]).null_count().item()
            == 5 - rows
        )
        assert set(audit.rows(drawn)["mark"]) == {"problem", None}
    review.mark(id_of(3), "problem")
    assert audit.rows(drawn)["mark"].to_list() == ["problem"]


def test_a_crash_at_any_byte_loses_nothing_else():
    review = engine.Review()
    review.mark(id_of(0), "fine")
    review.mark(id_of(1), "problem", 'a "}" \\ Größe\n')
    whole = FILE.read_bytes()
    ends = [at for at, byte in enumerate(whole) if byte == 10][1:]
    for cut in range(len(whole)):
        FILE.write_bytes(whole[:cut] + bytes(cut % 2 * 9))
        engine.Review().mark(id_of(2), "unsure")
        kept = [id_of(number) for number, end in enumerate(ends) if end <= cut]
        assert list(engine.Review().marks.by_id) == [*kept, id_of(2)]
        assert FILE.read_bytes().startswith(whole[:cut])


def test_a_cut_line_is_told(attestrum):
    FILE.write_text(HEADER + line(0, "fine")[:-9] + "\n" + line(1, "fine"))
    assert f"{FILE}: line 2 is cut off" in attestrum("list", "old").err


def test_several_writers_lose_nothing():
    def write(first):
        review = engine.Review()
        for number in range(first, 60, 4):
            review.mark(id_of(number), "fine", "n" * 5000)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(write, range(4)))
    found = engine.Review().marks
    assert set(found.by_id) == set(map(id_of, range(60))) and not found.cut_lines


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\n" + text.replace("\n", " \n\n"),
        lambda text: text.upper(),
        lambda text: text.rstrip(),
        lambda text: text + "\ufeff" + text,
    ],
)
def test_it_is_read_as_people_save_it(attestrum, marks, saved):
    Path("r").write_bytes(saved(HEADER + line(0, "fine") + line(2, "unsure", who="x")).encode())
    engine.Review("r").mark(id_of(3), "problem")
    assert marks("old", "--review", "r") == ["fine", None, None, "unsure", "problem"]
    Path("r").rename("r.jsonl")
    assert "is a review" in attestrum("list", "old", "--out", "r.jsonl", code=2).err


@pytest.mark.parametrize(
    ("data", "code", "words"),
    [
        ('{"text": "a corpus"}\n', 1, "line 1: this is not a review"),
        (line(0, "fine"), 1, "line 1: this is not a review"),
        ('{\n "a": 1\n}', 1, "line 2: this is not a review"),
        ("PAR1\udcff", 1, "line 1: this is not a review"),
        (HEADER.replace("1", "2"), 8, "line 1: has the format attestrum-review/2"),
        (HEADER + "\n" + line(0, "fien"), 1, "line 3: fien is not a mark. Did you mean fine?"),
        (HEADER + '{"document_id": "ab00", "mark": "fine"}', 1, "line 2: ab00 is not a whole id"),
        (HEADER + line(0, "fine").replace("mark", "marks"), 1, "line 2: is not a mark"),
        (HEADER + line(0, "fine", note="x").replace("x", '5" disk'), 1, "line 2: is not a mark"),
        (HEADER + line(0, "fine", note="x").replace("x", "\udce9"), 1, "line 2: is not a mark"),
        ("\udcff\udcfe{\0", 1, "is not UTF-8"),
        (HEADER * 100, 1, "is larger than the limit"),
    ],
)
def test_what_is_no_review_is_refused_and_left_alone(attestrum, monkeypatch, data, code, words):
    monkeypatch.setattr(limits, "REVIEW_BYTES", 1000)
    FILE.write_bytes(before := data.encode(errors="surrogateescape"))
    assert f"{FILE}: {words}" in attestrum("list", "old", code=code).err
    with pytest.raises(engine.AttestrumError, match=words.rstrip("?")):
        engine.Review().mark(id_of(0), "fine")
    assert FILE.read_bytes() == before


def test_a_mark_that_cannot_be_saved_says_so(monkeypatch):
    monkeypatch.setattr(limits, "REVIEW_BYTES", 200)
    for path, note, words in [
        ("nowhere/r.jsonl", "", "can't be written"),
        (os.devnull, "", "not a regular file"),
        (".", "", "is a folder"),
        ("r.jsonl", "n" * 10_001, "at most 10,000 characters"),
        ("r.jsonl", "\udcff", "UTF-8|utf-8"),
        ("r.jsonl", "n" * 200, "limit of 200 bytes"),
    ]:
        with pytest.raises(engine.AttestrumError, match=words):
            engine.Review(path).mark(id_of(0), "fine", note)
    assert not engine.Review("r.jsonl").marks.by_id


def test_slips_are_errors(attestrum):
    assert "no such file" in attestrum("list", "old", "--review", "typo", code=2).err
    assert "Did you mean fine?" in attestrum("list", "old", "--where", "mark = 'fien'", code=2).err
    assert "nothing is marked" in attestrum("list", "old", "--where", "mark = 'fine'").err
    assert "is a review" in attestrum("list", "old", "--out", FILE, code=2).err
    with pytest.raises(engine.AttestrumError, match="no such file"):
        engine.audit("old", review="typo")


def test_notes_stay_text_in_csv(attestrum):
    engine.Review().mark(id_of(0), "problem", '=cmd|"x",\ny')
    attestrum("list", "old", "--where", "note LIKE '%cmd%'", "--out", "rows.csv")
    with open("rows.csv", newline="") as file:
        (row,) = csv.DictReader(file)
    assert (row["mark"], row["note"]) == ("problem", '\'=cmd|"x",\ny')


def test_evidence_never_reads_a_review(attestrum):
    engine.Review().mark(id_of(0), "problem")
    Path("policy.toml").write_text("[[rule]]\nwhere = \"mark = 'problem'\"\nmax = 0")
    assert "comes from a review" in attestrum("old", "--policy", "policy.toml", code=2).err
    assert "mark" not in engine.audit("old").columns
    assert "mark" not in engine.audit("old", review=FILE).for_evidence().columns
