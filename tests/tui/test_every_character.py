"""No character of a document or a label vanishes: it is drawn, or written as its escape."""

import os
import subprocess
import sys
import unicodedata
from random import Random

import pytest
import regex
from blake3 import blake3
from rich.cells import cell_len

import attestrum_engine as engine
from attestrum_engine.base.text import for_terminal, visible
from attestrum_engine.query import ShownText
from attestrum_engine.query.reading.text_diff import hunks, tokens
from attestrum_tui.widgets.text.difference_rows import difference_rows
from attestrum_tui.widgets.text.rows import row_text, shown_rows
from tests.support import corpora
from tests.support.driving import opened

SPACES = "\xa0\u1680\u2000\u2003\u2009\u200a\u202f\u205f\u3000"
NEED_THEIR_JOINERS = [
    "👩\u200d👩\u200d👧",
    "👩🏽\u200d🚀",
    "🏳\ufe0f\u200d🌈",
    "❤\ufe0f",
    "1\ufe0f\u20e3",
    "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
    "می\u200cخواهم",
    "۱۹۹۰\u200cها",
    "क्\u200dष",
    "ශ්\u200dරී",
    "র\u200d্যাব",
    "葛\U000e0100",
    "e\u0301",
]
ESCAPED = {
    "a\u200db": r"a\u200db",
    "a\u200cb": r"a\u200cb",
    "a\ufe0f": r"a\ufe0f",
    "1\ufe0f": r"1\ufe0f",
    "a\u034fb": r"a\u034fb",
    "\u3164": r"\u3164",
    "a\uffff": r"a\uffff",
    "\u0301\u0301a": r"\u0301\u0301a",
    "a\u202eb\u2066": r"a\u202eb\u2066",
    "a\rb\x00\x1f\x85": r"a\rb\x00\x1f\x85",
    "😀\U000e0100\U000e0101": r"😀\U000e0100\U000e0101",
    "❤\ufe0f\ufe0f": "❤\ufe0f" + r"\ufe0f",
    "ی\u200c\u200cخ": "ی\u200c" + r"\u200cخ",
    "🏴\U000e0068\U000e007f": r"🏴\U000e0068\U000e007f",
}


def drawn(content, width=200):
    return list(map(row_text, shown_rows(ShownText(content), width)))


def side_by_side(old, new):
    return list(map(row_text, difference_rows(hunks(tokens(old), tokens(new)), 200)))


@pytest.mark.parametrize(
    ("text", "shown"), [*ESCAPED.items(), *zip(NEED_THEIR_JOINERS, NEED_THEIR_JOINERS, strict=True)]
)
def test_what_is_escaped_and_what_is_left_whole(text, shown):
    assert [visible(text)] == drawn(text) == [shown]
    (row,) = side_by_side(f"{text} one", f"{text} two")
    assert row.count(shown) == 2
    assert shown in side_by_side("x", text)[0]


def test_between_two_letters_only_a_mark_may_take_no_room():
    for code in [*range(0x20000), *range(0xE0000, 0xE1000)]:
        character = chr(code)
        if unicodedata.category(character) in ("Cc", "Cf", "Cs", "Zl", "Zp", "Zs"):
            assert cell_len(visible(f"a{character}b")) > 2, hex(code)


def test_every_character_that_unicode_calls_ignorable_is_escaped_between_latin_letters():
    ignorable = regex.findall(r"\p{DI}", "".join(map(chr, range(sys.maxunicode))))
    assert len(ignorable) > 4000
    assert all(visible(f"a{character}b").isascii() for character in ignorable)


@pytest.mark.parametrize("seed", range(10))
def test_wrapping_loses_nothing(seed):
    random = Random(seed)
    words = random.choices(
        [*SPACES, *NEED_THEIR_JOINERS, "word", " ", "  ", "日本語", "\x1b"], k=300
    )
    text, width = "|".join(words), random.randint(12, 70)
    rows = drawn(text, width)
    assert "".join(rows) == text.replace("\x1b", r"\x1b")
    assert max(map(cell_len, rows)) <= width


def test_only_a_carriage_return_before_a_line_feed_ends_a_line():
    assert drawn("a\r\nb\r\r\nc\r") == ["a", r"b\r", r"c\r"]


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        ("a b", "a b  ", "a b··"),
        ("a.", "a. ", "a.·"),
        ("a b", "a\xa0b", r"a\xa0b"),
        ("a    b", "a\tb", r"a\tb"),
        ("a", "a\r", r"a\r"),
        ("é", "e\u0301", r"e\u0301"),
        ("میخ", "می\u200cخ", r"می\u200cخ"),
        ("❤", "❤\ufe0f", r"❤\ufe0f"),
    ],
)
def test_a_difference_that_would_not_be_seen_is_spelt_out(old, new, shown):
    (row,) = side_by_side(old, new)
    assert row.partition("│")[2] == f"+ {shown}"


@pytest.mark.parametrize("size", [(80, 24), (140, 40)])
async def test_the_reader_the_labels_and_the_difference(size):
    text = "|".join(SPACES)
    for name, end in ("old", ""), ("new", " "):
        record = {"text": f"{text}\nend{end}", "url": "https://a.example/a\u200db\xa0c"}
        engine.seal(corpora.save("a.jsonl", [record]), name)
    async with opened("old", "new", size=size) as user:
        await user.press("2")
        assert "a\\u200db\xa0c" in user.text
        await user.press("enter")
        assert text in user.text and "a\\u200db\xa0c" in user.text
        await user.press("d")
        assert user.text.count(text) == (2 if size[0] > 80 else 1) and "+ end·" in user.text


async def test_text_with_a_stray_byte_is_read_as_text():
    corpora.put("corpus/a.txt", b"un caf\xe9 noir\xc3")
    engine.seal("corpus", "v1")
    async with opened("v1") as user:
        await user.press("2", "enter")
        assert r"un caf\xe9 noir\xc3" in user.text


def test_where_content_is_cut_into_pieces_does_not_show():
    data = "one 👩\u200d🚀\ttwo\n".encode()
    for cut in range(4, len(data)):
        assert "".join(for_terminal([data[:cut], data[cut:]])) == data.decode()


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_show_to_a_terminal():
    data = f"{SPACES}👩\u200d🚀 a\u200db\r\x1b".encode() + b"\xff\xc3"
    corpora.put("corpus/a.txt", data)
    engine.seal("corpus", "v1")
    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "attestrum_tui", "show", "v1", blake3(data).hexdigest()]
    subprocess.run(command, stdout=theirs, check=True)
    shown = os.read(ours, 1000).decode()
    os.close(ours), os.close(theirs)
    assert shown == f"{SPACES}👩\u200d🚀 " + r"a\u200db\r\x1b\xff\xc3" + "\r\n"
