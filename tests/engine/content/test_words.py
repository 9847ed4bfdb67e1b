import json
import runpy
import unicodedata
from random import Random

import numpy as np
import pytest

from attestrum_engine.content.json_strings import DEEPEST, string_values
from attestrum_engine.content.texts import Texts, text_pieces
from attestrum_engine.content.words import placed_words, runs_of
from tests.support import PROJECT
from tests.support import texts as naive

ALPHABET = [
    *"abAB iI19  .,-\n_'éÉßẞſΣσςЖжıﬁＡａ１漢字がカｶｰーกิကိ한글ᄒकिँا😀≠™\u0301\u0323\u3099\u00a0\0𠀀",
    "\U000f0000",
]


def hashes(text):
    return Texts.of([text]).words.hashes.tolist()


def assert_one_to_one(ours, theirs):
    pairs = set(zip(ours, theirs, strict=True))
    assert len(pairs) == len(set(ours)) == len(set(theirs))


def test_words_and_runs_are_those_of_the_naive_twin():
    random = Random(1)
    texts = ["".join(random.choices(ALPHABET, k=random.randrange(12))) for _ in range(4000)]
    batch = Texts(Texts.of(["skipped", *texts]).array[1:])
    expected = list(map(naive.words, texts))
    assert batch.words.lengths.tolist() == list(map(len, expected))
    assert_one_to_one(batch.words.hashes.tolist(), [word for some in expected for word in some])

    in_order = [
        tuple(some[at : at + 3]) for some in expected if some for at in range(max(1, len(some) - 2))
    ]
    assert_one_to_one(runs_of(batch.words, 3).hashes.tolist(), in_order)

    words, spans = placed_words(batch.data, batch.offsets)
    assert np.array_equal(words.hashes, batch.words.hashes)
    cut = [batch.data[start:stop].tobytes().decode() for start, stop in spans]
    assert [naive.words(one) for one in cut] == [[word] for some in expected for word in some]
    assert not any(one != one.strip(" .,-\n") for one in cut)


def test_no_character_is_changed_by_its_case_or_its_normal_form():
    known = (chr(point) for point in range(0x20000) if not 0xD800 <= point < 0xE000)
    texts = [f"x{one}x {one}" for one in known if unicodedata.category(one) not in ("Cn", "Co")]
    texts.remove("x\u0345x \u0345")  # A mark, whose capital is a letter.
    ours = Texts.of(texts).words
    for change in (
        str.upper,
        str.lower,
        lambda text: unicodedata.normalize("NFD", text),
        lambda text: unicodedata.normalize("NFC", text),
    ):
        theirs = Texts.of(map(change, texts)).words
        assert np.array_equal(ours.offsets, theirs.offsets)
        assert np.array_equal(ours.hashes, theirs.hashes)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Ｆｕｌｌ　ｗｉｄｔｈ ２０２４", "full width 2024"),
        ("ｶﾞｲﾄﾞ", "ガイド"),
        ("Vie\u0302\u0323t", "Việt"),
        ("İSTANBUL, IŞIK", "istanbul ışık"),
        ("the ﬁrst — STRASSE™", "The first\nStraße"),
    ],
)
def test_spellings_of_the_same_words(one, other):
    assert hashes(one) == hashes(other) != []


@pytest.mark.parametrize(
    ("one", "other"),
    [("résumé", "resume"), ("12", "13"), ("x²", "x2"), ("ab", "a b"), ("が", "か")],
)
def test_other_words(one, other):
    assert hashes(one) != hashes(other)


@pytest.mark.slow
def test_the_table_is_what_its_script_makes():
    made = runpy.run_path(PROJECT / "assets" / "make_characters.py")["table"]()
    with np.load(PROJECT / "attestrum_engine" / "content" / "characters.npz") as stored:
        assert stored.keys() == made.keys()
        assert all(np.array_equal(stored[name], made[name]) for name in made)


def test_json_gives_its_string_values():
    random = Random(2)

    def value(depth, found):
        kind = random.randrange(5 if depth else 3)
        if kind < 2:
            found.append("".join(random.choices('a:"\\/\n\t\b{[é漢😀\0u', k=random.randrange(6))))
            return found[-1]
        if kind == 2:
            return random.choice([1.5, None, True])
        items = [value(depth - 1, found) for _ in range(random.randrange(4))]
        return items if kind == 3 else {f'k":{n}': item for n, item in enumerate(items)}

    for _ in range(500):
        found = []
        written = json.dumps(value(4, found), ensure_ascii=random.random() < 0.5, indent=1)
        assert string_values(written.encode()).decode() == "\n".join(found)


@pytest.mark.parametrize(
    ("document", "text"),
    [
        (b'\xef\xbb\xbf{"a": "one", "a" : "two"}', "one\ntwo"),
        (rb'["half \ud83d", "\ude00\ud83d\u0041"]', "half \ufffd\n\ufffd\ufffdA"),
        (b'{"a": "cut', None),
        (b"", None),
        (b"[" * DEEPEST + b'"deep"' + b"]" * DEEPEST, "deep"),
        (b"[" * 100_000 + b"]" * 100_000, None),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_unusual_json(document, text):
    assert string_values(document) == (text and text.encode())


def test_pieces_of_a_long_text_end_between_words():
    data = "één twee\ndrie vier vijf ".encode() * 20 + b"\xff"
    pieces = list(text_pieces(data[start : start + 31] for start in range(0, len(data), 31)))
    assert "".join(pieces) == data.decode(errors="replace")
    assert all(piece[-1] in " \n" for piece in pieces[:-1])
