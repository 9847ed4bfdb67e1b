"""`/` finds what is there, says where it looked, and offers a command that gives the same rows."""

import json
import shlex
from pathlib import Path

import pytest

import attestrum_engine as engine
from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.progress import unwatched
from attestrum_engine.base.text import visible
from attestrum_engine.filters.columns.declared import DECLARED
from attestrum_engine.query.search.syntax import is_sql
from attestrum_engine.query.search.typed import searched
from tests.support import corpora
from tests.support.driving import opened

PAGE, FOLDER, OTHER, VIDEO, UMLAUT, ODD, HIDDEN = URLS = [
    "https://www.a.example/Page",
    "http://b.example/docs/",
    "https://banana.example/page",
    "https://b.example/watch?v=1",
    "https://xn--bcher-kva.example/%C3%BCber%20uns",
    "https://c.example/it's_(a+b)$[1]\\d",
    "https://c.example/a\u200bb\x1bc",
]
SHARD = ["train/a.jsonl#record=1", "train/a.jsonl#record=2"]


@pytest.fixture
def sealed():
    corpora.save("corpus/web.jsonl", [{"text": f"war and peace {url}", "url": url} for url in URLS])
    corpora.save("corpus/train/a.jsonl", [{"text": "one"}, {"text": "two"}])
    corpora.save("corpus/a.jsonl", [{"text": "three"}])
    engine.seal("corpus", "v1")


def test_what_is_found_and_the_command_that_finds_it_again(sealed, attestrum):
    audit = engine.audit("v1")
    for typed, expected in {
        "http://a.example/page": [PAGE],
        "HTTPS://WWW.A.EXAMPLE/PAGE/": [PAGE],
        "www.a.example/page#top": [PAGE],
        "https://bob:secret@a.example/page": [PAGE],
        "a.example/page": [PAGE, OTHER],
        "https://www.b.example/docs": [FOLDER],
        "b.example/docs/": [FOLDER],
        "https://b.example/doc/": [],
        "http://www.b.example/watch/?v=1": [VIDEO],
        "https://b.example/watch?v=2": [],
        "v=1": [VIDEO],
        "https://bücher.example/Über uns": [UMLAUT],
        ODD: [ODD],
        "url:(a+b)$": [ODD],
        '"(a+b)$"': [ODD, HIDDEN],
        ")$[": [ODD],
        r"https://c.example/a\u200bb\x1bc": [HIDDEN],
        "war and peace": URLS,
        "url:war and peace": [],
        "re:^(one|two)$|banana": [*SHARD, OTHER],
        "corpus/train/a.jsonl": SHARD,
        str(Path("corpus/train/a.jsonl").absolute()): SHARD,
        "/since/moved/train/a.jsonl": SHARD,
        "./corpus/train/": SHARD,
        "train/a.jsonl#record=2": SHARD[1:],
        "corpus/a.jsonl": ["a.jsonl#record=1"],
        "https://d.example/a.jsonl": [],
        "corpus/web.jsonl": [],
    }.items():
        scope, _ = searched(audit, audit.whole, typed, unwatched)
        found = [url for frame in audit.frames(scope) for url in frame["source_url"]]
        assert sorted(found) == sorted(expected), typed
        listed = attestrum(*shlex.split(visible(scope.command(["v1"])))[1:]).out.splitlines()
        assert [json.loads(line)["source_url"] for line in listed] == found, typed


def test_a_pasted_page_is_searched_or_refused(sealed):
    audit = engine.audit("v1")
    for text in "Ж" * 2000, "😀" * 2000, "a/" * 997 + "b.txt":
        assert audit.total(searched(audit, audit.whole, text, unwatched)[0]).documents == 0
    with pytest.raises(UsageError, match="at most 20,000 characters"):
        searched(audit, audit.whole, "word " * 20_000, unwatched)


def test_a_file_of_the_same_name_and_other_bytes_is_not_found():
    corpora.put("corpus/page.txt", "sealed")
    audit = engine.audit(engine.seal("corpus", "v1") and "v1")
    corpora.put("corpus/page.txt", "edited since")
    scope, _ = searched(audit, audit.whole, "corpus/page.txt", unwatched)
    assert audit.total(scope).documents == 0


async def test_the_copied_command_finds_a_label_that_is_shown_with_escapes(attestrum):
    sources = ["a\u202e.\x1bb", "a\u202e.\x1bb", r"a\u202e.\x1bb"]
    records = [{"text": str(number), "source": source} for number, source in enumerate(sources)]
    engine.seal(corpora.save("a.jsonl", records), "v1")
    async with opened("v1") as user:
        await user.go_to("source_dataset_id")
        await user.press("enter", "e", "down", "ctrl+y")
        command = user.app.clipboard
    listed = attestrum(*shlex.split(command)[1:-2]).out.splitlines()
    assert [json.loads(line)["source_dataset_id"] for line in listed] == sources[:2]


async def test_the_screen_says_what_was_searched(sealed):
    size = sum(len(f"war and peace {url}".encode()) for url in URLS) + len("onetwothree")
    async with opened("v1") as user:
        for typed, words in {
            "war and peace": f"7 documents · all {size} B searched",
            "url:banana": "1 document · only URLs searched",
            "peac": "Nothing was found. Only whole words match.",
            "re:(": "✗",
            "corpus/a.jsonl": "matched by name alone",
            "corpus/web.jsonl": "does not keep the name of its shard",
            "size > 3": "To find it as text, put it in double quotes.",
        }.items():
            await user.find(typed)
            assert words in " ".join(user.text.split())
            await user.press("escape")


@pytest.mark.parametrize(
    "typed",
    [
        "war and peace",
        "to be or not to be",
        "love in the time of cholera",
        "language is a virus",
        "language and culture",
        "copies of the book",
        "not included in the price",
        "added in 2020",
        "it's like I don't know",
        "nothing is true",
        "between 1914 and 1918",
        "Python_(programming_language)",
        "rock - paper - scissors",
        "page=2",
        "?language=de",
        "language=de/part-0.parquet",
        "https://a.example/?q='x'&language=de",
        "source_url",
    ],
)
def test_plain_text(typed):
    assert not is_sql(typed, {column.name: column.type for column in DECLARED})


@pytest.mark.parametrize(
    "typed",
    [
        "lang = de",
        "language=de",
        "langauge='de'",
        "language == 'de",
        "language 'de'",
        "language liek 'd%'",
        "language is nul",
        "licence IS NULL",
        "licence in ('MIT')",
        "size>100",
        "size_bytes 100",
        "size_bytes/2=50",
        "size_bytes/copies>2",
        "100 < size_bytes",
        "'de' = language",
        "\"language\" = 'de'",
        "source_url~'a/b'",
        "starts_with(source_url, 'https://')",
        "starts_with(source_url,'https://')",
        "coalesce(opt_out, true)",
        "opt_out is true",
        "CASE WHEN opt_out THEN included ELSE false END",
        "WHERE language = 'de'",
        "opt_out and inclded",
        "not inclded",
        "included and",
        "(added)",
        "NOT signals.robots_disallow",
    ],
)
def test_sql_and_slips_in_it(typed):
    assert is_sql(typed, {column.name: column.type for column in DECLARED})
