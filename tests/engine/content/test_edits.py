"""`counterpart`, `similarity` and `edit`, as `list` gives them, beside a naive twin."""

import json
import multiprocessing
import shutil
import unicodedata
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from random import Random

import numpy as np
import pytest

import attestrum_engine as engine
from attestrum_engine.base.index import NO_INDEX, Index
from attestrum_engine.content.settings import ContentSettings
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.query.rows.content_columns import ContentColumns
from tests.support.texts import id_of, prose, runs, seal_files, seal_records, similarity, words

UNKNOWN, GONE = (None, None, None), ("none", None, None)
PAGE, OTHER = (prose(Random(seed), 120) for seed in (1, 2))


@pytest.fixture
def edits(attestrum):
    """For each document of a side, its edit, counterpart and similarity."""

    def listed(*options):
        columns = "--columns", "document_id,edit,counterpart,similarity"
        out = attestrum("list", "v1", "v2", *options, *columns).out
        rows = [list(json.loads(line).values()) for line in out.splitlines()]
        return {row[0]: tuple(row[1:]) for row in rows}

    return listed


def found(index=NO_INDEX, **settings):
    content = ContentColumns([Manifest("v1"), Manifest("v2")], ContentSettings(**settings), index)
    return [content.found(side, "edit") for side in (0, 1)]


def at(url, text, **fields):
    return {"url": f"https://site.example/{url}", "text": text, **fields}


def naive_kind(old, new):
    def folded(text):
        return "".join(unicodedata.normalize("NFKD", text).casefold().split())

    def is_part(part, whole):
        enough = len(part & whole) >= max(1, len(part) * 9 // 10)
        return enough and len(whole) > len(part) and len(whole - part) >= 3 * len(part - whole)

    if folded(old) == folded(new):
        return "formatting"
    if words(old) == words(new) != []:
        return "punctuation"
    if is_part(runs(new), runs(old)):
        return "shortened"
    if is_part(runs(old), runs(new)):
        return "extended"
    return "revised" if similarity(old, new) >= 0.5 else "replaced"


def naive_edits(*versions):
    texts = [{record["text"] for record in version} for version in versions]
    removed, added = texts[0] - texts[1], texts[1] - texts[0]
    named = defaultdict(lambda: (set(), set()))
    for side, version in enumerate(versions):
        for record in version:
            for field in {"url", "id"} & set(record):
                named[field, str(record[field])][side].add(record["text"])
    by_name = [(*old, *new) for old, new in named.values() if len(old) == len(new) == 1]
    alike = [(old, new) for old in removed for new in added if similarity(old, new) >= 0.5]
    sides = [{id_of(text): UNKNOWN for text in own} for own in texts]
    for pairs in by_name, alike:
        for old, new in sorted(pairs, key=lambda pair: (-similarity(*pair), *map(id_of, pair))):
            if old in removed and new in added:
                removed, added = removed - {old}, added - {new}
                sides[0][id_of(old)] = naive_kind(old, new), id_of(new), similarity(old, new)
                sides[1][id_of(new)] = naive_kind(old, new), id_of(old), similarity(old, new)
    for side, left in zip(sides, (removed, added), strict=True):
        side.update(dict.fromkeys(map(id_of, left), GONE))
    return sides


def edited(random, text):
    """Each leaves it well over or well under 0.5, where MinHash makes no difference."""
    every = text.split()
    return random.choice(
        [
            text,
            text.upper(),
            "  ".join(every),
            ", ".join(every),
            " ".join(every[:-3]),
            " ".join(every[: len(every) // 4]),
            f"{text} {prose(random, 4)}",
            " ".join([*every[:30], "changed", *every[31:]]),
            prose(random, 80),
            random.choice(["", " ", "***", "* * *"]),
        ]
    )


@pytest.mark.parametrize("seed", range(12))
def test_random_versions_match_the_naive_twin(seed, edits, small_pieces, monkeypatch):
    small_pieces(random := Random(seed))
    for name in (
        "names.FIELD_ROWS",
        "names.SORTED_AT_ONCE",
        "matching.STEP",
        "matching.SORTED_AT_ONCE",
    ):
        monkeypatch.setattr(f"attestrum_engine.content.edits.{name}", random.choice([2, 7, 999]))
    texts = [prose(random, 80) for _ in range(20)]
    old, new = [{"text": "in both", "id": -1}], [{"text": "in both", "id": "-1"}]
    for number in range(35):
        names = {"url": f"https://site.example/{random.randrange(40)}", "id": number % 30}
        names = {field: name for field, name in names.items() if random.random() < 0.4}
        old.append({"text": (text := random.choice(texts)), **names})
        if "id" in names:
            names["id"] = str(names["id"])
        count = random.choice([0, 1, 1, 1, 2])
        new += [{"text": edited(random, text), **names} for _ in range(count)]
    seal_records("v1", old, keep=["id"])
    seal_records("v2", new, keep=["id"])
    expected = naive_edits(old, new)
    assert [edits("--old"), edits("--new")] == expected
    for side, version, answers in zip(found(), (old, new), expected, strict=True):
        sizes = {id_of(record["text"]): len(record["text"]) for record in version}
        for kind, weight in side.details["kinds"].items():
            own = [sizes[one] for one, answer in answers.items() if answer[0] == kind]
            assert weight == {"documents": len(own), "bytes": sum(own)}


EDITS = {
    "spaces.txt": ("a b", "ab", "formatting"),
    "case.txt": ("Straße İz ΟΔΟΣ", "STRASSE I\u0307z οδος", "formatting"),
    "form.txt": (
        "café 한글 ≠ A!",
        "\ufeffcafe\u0301\u00a0\u1112\u1161\u11ab글 =\u0338 Ａ！",
        "formatting",
    ),
    "wordless.txt": ("* * *", "***\r\n", "formatting"),
    "blank.txt": ("", "\n", "formatting"),
    "sign.txt": ("it is -5 outside", "it is 5 outside", "punctuation"),
    "nul.txt": ("\0zero", "zero", "punctuation"),
    "flag.txt": ("go 🏴\U000e0067", "go 🏴\U000e0062", "punctuation"),
    "faces.txt": ("😀", "😡", "replaced"),
    "accent.txt": ("resume", "résumé", "replaced"),
    "third.txt": (PAGE, PAGE[: len(PAGE) // 3], "shortened"),
    "short.txt": ("a b c d e f g h i j k l m n o", "a b c d e fo", "shortened"),
    "more.txt": (OTHER, OTHER + " and more", "extended"),
    "word.txt": (f"{PAGE} yes {OTHER}", f"{PAGE} no {OTHER}", "revised"),
    "middle.txt": (f"{OTHER} {'a b c d e f g h i j'} {PAGE}", f"{OTHER} {PAGE}", "shortened"),
    "latin1.txt": (PAGE.encode() + b" caf\xe9", PAGE.encode() + b" caf\xe8", "revised"),
    "pretty.json": ('{"é":["é\\n",1]}', '{\n "\\u00e9": ["\\u00e9", 1]\n}', "formatting"),
    "number.json": ('{"q": "two", "a": 2}', '{"q": "two", "a": 3}', "revised"),
    "key.json": ('{"chosen": "yes"}', '{"rejected": "yes"}', "revised"),
    "moved.json": ('{"q": "a b", "r": "c"}', '{"q": "a", "r": "b c"}', "revised"),
}


def test_each_kind_says_what_happened_from_old_to_new(edits):
    for side, version in enumerate(["v1", "v2"]):
        seal_files(version, {name: edit[side] for name, edit in EDITS.items()})
    removed, added = edits("--change", "removed"), edits("--change", "added")
    for name, (old, new, kind) in EDITS.items():
        assert removed[id_of(old)][:2] == (kind, id_of(new)), name
        assert added[id_of(new)][:2] == (kind, id_of(old)), name


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ([PAGE], [OTHER]),  # At `#record=1` of files of one name.
        ([at("all", PAGE), at("all", "stays")], [at("all", OTHER), at("all", "stays")]),
        ([at("all", PAGE)], [at("all", OTHER), at("all", "new")]),
        (
            [{"text": PAGE, "id": ""}, at("a", "b", id="c")],
            [{"text": OTHER, "id": ""}, at("a", "b", id="c")],
        ),
    ],
)
def test_a_position_or_a_shared_name_pairs_nothing(old, new, edits):
    for version, records in ("v1", old), ("v2", new):
        seal_records("corpus", records, keep=["id"] if "id" in records[-1] else [])
        Path("corpus").rename(version)
    assert edits("--change", "removed") == {id_of(PAGE): GONE}


@pytest.mark.parametrize("new_id", [7, 7.0, "7"])
def test_an_id_pairs_whatever_its_type(new_id, edits):
    seal_records("v1", [{"text": PAGE, "id": 7}], keep=["id"])
    seal_records("v2", [{"text": OTHER, "id": new_id}], keep=["id"])
    assert edits("--old") == {id_of(PAGE): ("replaced", id_of(OTHER), 0)}


def test_a_name_comes_before_similarity_which_sees_past_a_renamed_folder(edits):
    seal_files("v1", {"a.txt": PAGE, "app-4.2/x.py": OTHER})
    seal_files("v2", {"a.txt": "else", "b.txt": PAGE + "!", "app-5.0/x.py": OTHER + "!"})
    assert edits("--old") == {
        id_of(PAGE): ("replaced", id_of("else"), 0),
        id_of(OTHER): ("punctuation", id_of(OTHER + "!"), 1),
    }
    assert found()[0].details["pairs"] == {"by_name": 1, "by_similarity": 1}


def test_unread_documents_pair_by_name_and_have_no_edit(edits):
    seal_files("v1", {"a.png": b"one", "gone.png": b"two", "b": "was text", "c.txt": PAGE})
    seal_files("v2", {"a.png": b"three", "b": b"\xff", "new.png": b"four"})
    assert edits("--old") == {
        id_of("one"): (None, id_of("three"), None),
        id_of("two"): UNKNOWN,
        id_of("was text"): (None, id_of(b"\xff"), None),
        id_of(PAGE): GONE,
    }
    old, _ = found()
    assert old.coverage.summary.startswith("read 2 of 4 documents")
    assert old.details["undecided"] == {"documents": 3, "bytes": 14}


def test_none_is_not_said_while_a_text_that_could_be_the_counterpart_is_lost(edits, attestrum):
    seal_records("v1", [at("a", "first"), at("b", PAGE), at("c", OTHER)])
    shutil.move(".attestrum", "aside")
    seal_records("v2", [at("a", "second"), at("moved", PAGE + "!")])
    assert set(edits("--new").values()) == {(None, id_of("first"), None), UNKNOWN}
    assert edits("--old", "--store", "aside") == {
        id_of("first"): (None, id_of("second"), None),
        id_of(PAGE): UNKNOWN,
        id_of(OTHER): UNKNOWN,
    }
    assert "unread: 3 in no store" in attestrum("list", "v1", "v2", "--columns", "edit").err
    seal_records("again", ["first", PAGE, OTHER])  # So the index must not answer.
    assert edits("--old")[id_of(OTHER)] == GONE


@pytest.mark.parametrize("new", [[PAGE], [PAGE, OTHER, "more"], [PAGE, OTHER]])
def test_versions_with_nothing_added_or_nothing_removed(new, edits):
    seal_records("v1", [PAGE, OTHER])
    seal_records("v2", new)
    versions = ([{"text": text} for text in texts] for texts in ([PAGE, OTHER], new))
    assert [edits("--old"), edits("--new")] == naive_edits(*versions)


@pytest.mark.parametrize("own", ["page {}", "{:b}"])
def test_all_copies_of_a_template_find_a_counterpart(own, edits):
    def copies(ending):
        marks = str.maketrans("01", ".,") if own == "{:b}" else {}
        return [f"{PAGE} {own.format(number).translate(marks)} {ending}" for number in range(600)]

    seal_records("v1", old := copies("old"))
    seal_records("v2", new := copies("new"))
    answers = edits("--old")
    assert {answers[id_of(text)][1] for text in old} == set(map(id_of, new))


def test_long_texts_are_compared_in_pieces(edits, monkeypatch):
    monkeypatch.setattr("attestrum_engine.base.limits.WHOLE_TEXT_BYTES", 1 << 20)
    long = ",".join(f"longer{number}" for number in range(420_000))
    seal_files("v1", {"a.txt": long, "b.txt": long + "!"})
    seal_files("v2", {"a.txt": long.replace(",", ", "), "b.txt": "((" + long})
    assert Counter(edit for edit, _, _ in edits("--old").values()) == Counter(
        ["formatting", "punctuation"]
    )


def test_the_index_and_other_processes_give_the_same_answer(monkeypatch):
    seal_records("v1", [at("a", PAGE), OTHER, "gone"])
    seal_records("v2", [at("a", PAGE + " more"), OTHER.upper()])

    def answer(sides):
        numbers = np.arange(2)
        return [
            (side.coverage, side.details, [one.take(numbers) for one in side.columns.values()])
            for side in sides
        ]

    first = answer(found(Index.of_user()))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        assert answer(found(executor=executor)) == first
    monkeypatch.delattr("attestrum_engine.content.reader.Reader.map")
    assert answer(found(Index.of_user())) == first
    assert engine.audit("v1", "v2").coverage("edit", old=True).read.documents == 3
