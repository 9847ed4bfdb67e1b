"""A document's text as it is shown: laid out, masked, searched and compared, at any length."""

import json
import re
from pathlib import Path
from random import Random

import pytest
from blake3 import blake3

import attestrum_engine as engine
from attestrum_engine.base import limits
from attestrum_engine.base.errors import InputError, VerificationError
from attestrum_engine.base.progress import unwatched
from attestrum_engine.query import HitCounts, Sought, difference, opened, shown_text, sought_in
from attestrum_engine.query.reading import pages
from attestrum_engine.query.reading.alignment import aligned
from attestrum_engine.query.reading.shaping import shaped
from attestrum_engine.query.reading.text_diff import LINE_END, hunks, tokens
from attestrum_engine.store import Store
from attestrum_engine.store.packs import PIECE_BYTES
from attestrum_engine.store.reading import loose_path
from tests.support import corpora

EMAIL, OTHER_EMAIL = "ada.byron@fastmail.com", "ada.king@fastmail.com"
TOKEN = "ghp_" + "k3J9x0QpL7mZ2vB8nC4tY6wR1sD5fG0hA9eU"


def stored(content):
    """As a loose copy, which needs no seal."""
    content = content if isinstance(content, bytes) else content.encode()
    path = loose_path(Path("store"), blake3(content).hexdigest())
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return [Store("store")], path.stem, len(content)


def read(content):
    return opened(*stored(content))


def whole(document, finder=None, **options):
    return [document.page(number, finder, **options) for number in range(len(document))]


def marked(shown, mark):
    return [text for text, own in shown.pieces() if own == mark]


def prose(seed, words):
    random = Random(seed)
    return " ".join(f"w{random.randrange(5000)}" for _ in range(words))


def changes(found):
    return [
        [text.strip() for hunk in found for text, differs in getattr(hunk, side) if differs]
        for side in ("old", "new")
    ]


@pytest.mark.parametrize(
    ("value", "shape", "text"),
    [
        (
            [{"from": "human", "value": "Hi"}, {"from": "gpt", "value": "a\nb"}],
            "chat",
            "▌human\nHi\n\n▌gpt\na\nb",
        ),
        (
            {"answer": "4", "question": "2+2?"},
            "question and answer",
            "▌question\n2+2?\n\n▌answer\n4",
        ),
        (
            {"completion": "b", "n": 1.5, "prompt": "a"},
            "question and answer",
            "▌prompt\na\n\n▌completion\nb\n\n▌other fields\nn: 1.5",
        ),
        (
            {"input": "", "instruction": "a", "output": "b"},
            "question and answer",
            "▌instruction\na\n\n▌input\n(empty)\n\n▌output\nb",
        ),
        (
            {"chosen": [{"role": "user", "content": "a"}], "rejected": "b"},
            "chat",
            "▌chosen › user\na\n\n▌rejected\nb",
        ),
        (
            {
                "messages": [
                    {
                        "role": "user",
                        "content": [{"type": "text", "text": "See"}, {"type": "image", "url": "u"}],
                    },
                    {"role": "assistant", "tool_calls": [{"name": "f", "arguments": '{"x": 1}'}]},
                ]
            },
            "chat",
            '▌user\nSee\n- type: image\n  url: u\n\n▌assistant\ntool_calls: \n  - name: f\n    arguments: {"x": 1}',
        ),
        (
            {"a": {"b": [1, 2], "c": [True, None, {}]}},
            "JSON",
            "a: \n  b: [1, 2]\n  c: \n    - true\n    - null\n    - {}",
        ),
    ],
)
def test_shapes(value, shape, text):
    shown = shown_text(*stored(json.dumps(value)))
    assert (shown.shape, shown.text) == (shape, text)


@pytest.mark.parametrize(
    "text", ["[1] A note", "{}", '"a"', '{"a": 1}\n{"a": 2}', "[" * 5000 + "]" * 5000]
)
def test_what_is_not_laid_out_is_shown_as_it_is(text):
    assert shown_text(*stored(text), most=len(text)).text == text


def test_repeated_keys_and_numbers_stay_as_written():
    assert shaped('{"a": 1.10, "a": 1e400, "b": "\\ud83d"}').text == "a: 1.10\na: 1e400\nb: \ufffd"


@pytest.mark.parametrize("seed", range(30))
def test_no_value_and_no_unknown_key_is_hidden(seed):
    random, expected = Random(seed), []
    keys = ["role", "content", "text", "type", "messages", "question", "answer", "from", "value"]

    def unique():
        expected.append(f"<{len(expected)}>")
        return expected[-1]

    def value(depth):
        kind = random.choice("sool" if 0 < depth < 4 else "s" if depth else "ol")
        if kind == "l":
            return [value(depth + 1) for _ in range(random.randint(1, 3))]
        if kind == "o":
            names = random.sample(keys, 3) + [unique() for _ in range(random.randrange(2))]
            return {name: value(depth + 1) for name in names}
        return unique()

    text = shaped(json.dumps(value(0))).text
    assert sorted(re.findall(r"<\d+>", text)) == sorted(expected)


def test_values_are_masked_in_each_form():
    record = json.dumps({"prompt": f"key:\n{TOKEN}", "completion": EMAIL, OTHER_EMAIL: 1})
    document = read(record.replace("byron@", "byron\\u0040"))
    for form in document, document.raw():
        shown = form.page(0)
        assert marked(shown, "value") == ["[secret]", "[e-mail address]", "[e-mail address]"]
        assert not re.search("ada|fastmail|ghp_", shown.text)
        assert form.value_count(unwatched) == 3 and TOKEN in form.page(0, unmasked=True).text


def test_values_are_masked_in_hex():
    document = read(b"\0\xff\xfe header " + EMAIL.encode() + b" \0")
    shown = document.page(0)
    assert shown.text.count("•") == 3 * len(EMAIL) and "61 64 61" not in shown.text
    digits = "".join(row[10:58] for row in document.page(0, unmasked=True).text.splitlines())
    assert bytes.fromhex(digits) == document.content.read(0, 100)


@pytest.mark.parametrize("gap", ["\n", " ", "、"])
def test_pages_hold_all_of_the_text_and_count_each_hit_and_value_once(monkeypatch, gap):
    monkeypatch.setattr(pages, "PAGE", 256)
    random = Random(gap)
    words = random.choices(["é", "日本", "x" * 9, f"Old{gap}mill", EMAIL], [9, 9, 9, 1, 1], k=2000)
    text = gap.join(words)
    document, sought = read(text), Sought("old mill")
    assert "".join(page.text for page in whole(document, unmasked=True)) == text
    shown = whole(document, sought)
    assert not any(re.search("ada|fastmail|com", page.text) for page in shown)
    assert sum(page.value_count for page in shown) == words.count(EMAIL)
    counts = HitCounts(document, sought)
    assert (
        counts.total(unwatched) == sum(len(page.hit_starts) for page in shown) == text.count("Old")
    )


def test_an_excerpt_starts_near_the_first_hit():
    text = f"{prose(1, 30_000)} write to {EMAIL} at the old\nmill today {prose(2, 500)}"
    shown = shown_text(*stored(text), sought=Sought("Old Mill"), before_hit=45, most=100)
    assert marked(shown, "hit") == ["old\nmill"] and "write to [e-mail address] at" in shown.text
    assert not shown.is_first and not shown.is_last and len(shown.text) <= 100


def test_a_hit_may_lie_across_two_turns_as_it_does_for_search():
    chat = [{"content": "the old", "role": "user"}, {"content": "mill", "role": "bot"}]
    shown = shown_text(*stored(json.dumps(chat)), sought=Sought("old mill"))
    assert len(shown.hit_starts) == 1


def test_any_piece_of_a_packed_document_is_read_and_checked_again():
    content = Random(1).randbytes(1000).hex().encode() * (PIECE_BYTES // 900)
    corpora.put("corpus/long.txt", content)
    engine.seal("corpus", "v1")
    packed = opened([Store(".attestrum")], blake3(content).hexdigest(), len(content))
    for start in 2 * PIECE_BYTES - 5, PIECE_BYTES - 5, len(content) - 5:
        assert packed.content.read(start, start + 10) == content[start : start + 10]

    stores, name, size = stored(content)
    loose = opened(stores, name, size)
    loose_path(Path("store"), name).write_bytes(content[:-1] + b"!")
    with pytest.raises(InputError, match="changed while it was being read"):
        loose.page(len(loose) - 1)
    with pytest.raises(VerificationError):
        opened(stores, name, size)


@pytest.mark.parametrize(
    ("where", "hits"),
    [
        ("has_phrase(content, 'old mill')", ["Old, mill"]),
        ("content ILIKE '%D, m_l%'", ["d, mil"]),
        ("size_bytes > 0 AND content ~ 'l+'", ["l", "ll"]),
        ("size_bytes > 0", None),
    ],
)
def test_what_a_scope_looks_for(where, hits):
    text = "Old, mill"
    engine.seal(corpora.save("a.jsonl", [{"text": text}]), "v1")
    sought = sought_in(engine.audit("v1").scope(where))
    assert (sought and [text[start:end] for start, end in sought.spans(text)]) == hits


@pytest.mark.parametrize("seed", range(40))
def test_hunks_keep_both_texts_and_leave_unmarked_only_what_is_the_same(seed):
    random = Random(seed)
    parts = ["a ", "b", "é, ", "\n", "\n", "  ", "\r\n", "日本", *prose(seed, seed).split()]
    old = random.choices(parts, k=random.choice([0, 5, 60, 900]))
    new = list(old)
    for _ in range(random.randint(1, 9)):
        at = random.randint(0, len(new))
        new[at : at + random.randrange(4)] = random.choices(parts, k=random.randrange(4))
    old, new = "".join(old), "".join(new)
    found = hunks(tokens(old), tokens(new))
    for side, text in ("old", old), ("new", new):
        pieces = (piece for hunk in found for piece, _ in getattr(hunk, side))
        assert "".join(pieces).replace(LINE_END, "") == text
    for hunk in found:
        same = {
            "".join(text for text, differs in side if not differs) for side in (hunk.old, hunk.new)
        }
        assert len(same) == 1
        assert hunk.differs == any(differs for _, differs in hunk.old + hunk.new)


@pytest.mark.parametrize("period", [1, 7, 10**9])
def test_alignment_finds_nearly_all_of_a_long_text_however_it_repeats(period):
    old = [number % period for number in range(5000)]
    new = [*old[:100], "x", *old[100:2500], *old[2503:4900], "y", *old[4901:]]
    pairs = aligned(old, new, lambda: None)
    assert all(old[i] == new[k] for i, k in pairs) and len(pairs) > 4950
    assert all(list(side) == sorted(set(side)) for side in zip(*pairs, strict=True))


def test_one_word_in_a_long_line_is_shown_with_a_few_around_it():
    before, after = prose(1, 3000), prose(2, 3000)
    found = hunks(tokens(f"{before} cat {after}"), tokens(f"{before} dog {after}"))
    assert changes(found) == [["cat"], ["dog"]]
    assert [hunk.differs for hunk in found] == [False, True, False]
    assert sum(len(text) for text, _ in found[1].new) < 200


def test_an_added_line_is_a_hunk_of_its_own():
    found = hunks(tokens("The a\nThe c\n"), tokens("The a\nThe b\nThe c\n"))
    assert [(hunk.old, hunk.new) for hunk in found if hunk.differs] == [([], [("The b\n", True)])]


@pytest.mark.parametrize(
    ("old", "new", "marks"),
    [
        ("Café au\nlait,  ＡＢ", "\ufeffcafe\u0301 AU lait ,\r\n\r\nab\n", [[], []]),
        ("some times", "sometimes", [[], []]),
        (
            '{"prompt":"a b","completion":"é"}',
            '{"Prompt": "A\\nb", "completion": "\\u00e9"}',
            [[], []],
        ),
        ("It was -5 some times\nthere", "IT\nwas 5 sometimes there", [["-"], []]),
        ("The cat\nsat", "the dog sat", [["cat"], ["dog"]]),
    ],
)
def test_ignoring_formatting(old, new, marks):
    pair = read(old), read(new)
    assert difference(*pair, unwatched).changes
    assert changes(difference(*pair, unwatched, ignoring_formatting=True).hunks) == marks


def test_masks_do_not_hide_a_difference():
    pair = [read(f"From {EMAIL}\nTo {one} now") for one in (OTHER_EMAIL, "c.babbage@fastmail.com")]
    found = difference(*pair, unwatched)
    assert changes(found.hunks) == [["[e-mail address]"]] * 2 and "@" not in repr(found)
    assert (found.values, found.changed_values) == (4, 2)


def test_chats_are_compared_laid_out_unless_only_their_raw_text_differs():
    def chat(words, **options):
        return read(json.dumps([{"role": "user", "content": words}], **options))

    found = difference(chat("a\ncat"), chat("a\ndog", indent=1), unwatched)
    assert changes(found.hunks) == [["cat"], ["dog"]] and found.shape == "chat"
    found = difference(chat(1), chat("1"), unwatched)
    assert found.is_only_raw and changes(found.hunks) == [[], ['"', '"']]


def test_long_texts_are_compared_from_where_they_differ(monkeypatch):
    monkeypatch.setattr(limits, "COMPARED_BYTES", 3 * pages.PAGE)
    before, after = prose(1, 40_000), prose(2, 40_000)
    found = difference(read(f"{before} {after}"), read(f"{before} a new part {after}"), unwatched)
    assert changes(found.hunks) == [[], ["a new part"]]
    assert found.is_cut and 0 < found.start < len(before)
