"""The eight things that an auditor comes to do, by keys alone, against answers from the raw rows."""

import json
import re
import shlex
from collections import Counter
from pathlib import Path

import pytest
from blake3 import blake3

import attestrum_engine as engine
from tests.support import corpora, manifests, naive
from tests.support.driving import opened

pytestmark = pytest.mark.usefixtures("demo")
ROOMY = 132, 38


def counts(lines):
    return {" ".join(words[:-2]): int(words[-1].replace(",", "")) for words in lines}


def tally(rows, column):
    return Counter(naive.named(row, column, "unspecified") for row in rows)


def texts(name):
    records = map(json.loads, Path(name).read_bytes().splitlines())
    return {record["url"]: record["text"] for record in records}


def removed_rows():
    old = manifests.read("v1")
    removed = set(naive.changes(old, manifests.read("v2"))["removed"])
    return [row for row in old if row["document_id"].hex() in removed]


async def test_which_domains_supply_german_documents_with_no_licence(picture):
    included = [row for row in manifests.read("v2") if row["included"]]
    rows = [row for row in included if row["language"] == "de" and row["license_spdx"] is None]
    async with opened("v2", size=ROOMY) as user:
        for panel, label in ("language", "de"), ("license_spdx", "unspecified"):
            await user.go_to(panel, label)
            await user.press("enter")
        assert counts(user.panel("registered_domain")) == tally(rows, "registered_domain")
        await user.press("b")
        assert "All › language = de › licence = unspecified" in user.text
        assert (
            f"{naive.size(rows):,} bytes ({naive.size(rows) / naive.size(included):.1%} of"
            in user.text
        )
        picture("job-1-drill-down", user)
        await user.press("escape", "escape")
        assert f"{len(included):,} documents" in user.text


async def test_is_this_url_id_or_file_in_the_corpus(picture):
    row = next(row for row in manifests.read("v2") if not row["included"])
    corpora.put("page.txt", texts("v2.jsonl")[row["source_url"]])
    corpora.put("other.txt", "Not in the corpus.")
    async with opened("v2") as user:
        for typed in row["source_url"].upper(), row["document_id"].hex()[:10], "page.txt":
            await user.find(typed)
            (line,) = [
                line
                for line in user.text.splitlines()
                if line.startswith(f"▸{row['document_id'].hex()[:8]}")
            ]
            assert typed in user.text
            assert "no: robots.txt" in line and "excluded rows counted" in user.text
            if typed == "page.txt":
                picture("job-2-find", user)
            await user.press("escape")
        await user.find("other.txt")
        assert "0 documents · searched for the file's exact bytes" in user.text


async def test_which_opted_out_documents_are_included_anyway(picture):
    rows = [
        row for row in manifests.read("v2") if row["included"] and row["signals"]["robots_disallow"]
    ]
    async with opened("v2") as user:
        await user.go_to("opt_out", "opted out")
        await user.press("enter", "2")
        assert f"row 1 of {len(rows)}" in user.text and "included rows only" in user.text
        picture("job-3-opt-outs", user)
        await user.press("p")
        assert all(row["document_id"].hex()[:8] in user.text for row in rows)
    engine.seal(corpora.put("a.txt", "a"), "plain")
    async with opened("plain", size=(200, 60)) as user:
        assert re.search("not recorded: [^·]*Opt-out", user.text) and "no opt-out" not in user.text


async def test_what_is_duplicated_most_and_where_from(picture):
    copies = max(naive.documents(manifests.read("v1")).values(), key=len)
    async with opened("v1", size=ROOMY) as user:
        await user.go_to("copies")
        await user.press("enter")
        assert f"› {len(copies)} copies" in user.text
        assert counts(user.panel("registered_domain")) == tally(copies, "registered_domain")
        picture("job-4-duplicates", user)
        await user.press("escape", "2", "s", "s", "s", "enter")
        assert "This site uses cookies" in user.text
        await user.press("c")
        assert counts(user.panel("registered_domain")) == tally(copies, "registered_domain")


async def test_what_was_removed_and_reading_ten(picture):
    rows, content = removed_rows(), texts("v1.jsonl")
    async with opened("v1", "v2", size=ROOMY) as user:
        await user.go_to("kinds", "removed")
        await user.press("enter", "1")
        for column in "source_type", "source_dataset_id", "language", "registered_domain":
            assert counts(user.panel(column)) == tally(rows, column)
        picture("job-5-removed", user)
        await user.press("2", "enter")
        for row in rows[:10]:
            assert (
                content[row["source_url"]].splitlines()[0] in user.text
                and "✓ matches its id" in user.text
            )
            await user.press("n")
        await user.press("escape")
        assert f"row 11 of {len(rows)}" in user.text


async def test_which_licences_changed(picture):
    keys = naive.relabelled_in("license_spdx", manifests.read("v1"), manifests.read("v2"))
    async with opened("v1", "v2") as user:
        assert user.panel("relabels") == [
            ["licence:", "CC-BY-NC-4.0", "→", "CC-BY-4.0", str(len(keys))]
        ]
        await user.go_to("relabels")
        await user.press("enter")
        assert keys[0][:8] in user.text and f"row 1 of {len(keys)}" in user.text
        picture("job-6-relabels", user)
        await user.press("G", "y")
        assert user.app.clipboard == keys[-1]


async def test_an_edited_page_side_by_side(picture):
    old, new = texts("v1.jsonl"), texts("v2.jsonl")
    url = min(
        (url for url in old.keys() & new.keys() if "patience" in old[url] != new[url]),
        key=lambda url: (len(old[url]), url),
    )
    async with opened("v1", "v2", size=ROOMY) as user:
        await user.press("down", "enter")
        await user.find(f"source_url = '{url}'")
        await user.press("enter", "d", "z")
        assert user.text.count(url) == 2 and "% similar" in user.text
        assert all(blake3(side[url].encode()).hexdigest()[:8] in user.text for side in (old, new))
        halves = [" ".join(words).split("│") for words in user.panel("comparison")]
        for side, text in enumerate([old[url], new[url]]):
            assert [
                word for half in halves for word in half[side].split() if word not in "−+"
            ] == text.split()
        picture("job-7-edit", user)


async def test_urls_that_name_a_position_are_never_paired():
    for name in "ab":
        engine.seal(corpora.save("data.jsonl", [{"text": name}]), name)
    async with opened("a", "b") as user:
        await user.press("enter", "enter", "d")
        assert "· no counterpart" in user.text


@pytest.mark.parametrize("name", ["rows.jsonl", "rows.csv", "rows.parquet"])
@pytest.mark.slow(keep=1)
async def test_saving_these_rows_and_the_command_that_finds_them(picture, attestrum, name):
    rows = [row for row in removed_rows() if row["language"] == "de"]
    async with opened("v1", "v2") as user:
        await user.press("down", "enter", "1")
        await user.go_to("language", "de")
        await user.press("enter", "e", "down")
        await user.type(name)
        await user.press("ctrl+y")
        assert f"Wrote {len(rows)} rows" in user.text
        command = user.app.clipboard
        if name == "rows.jsonl":
            picture("job-8-save", user)
            saved = map(json.loads, Path(name).read_bytes().splitlines())
            assert [one["document_id"] for one in saved] == [
                row["document_id"].hex() for row in rows
            ]
    from_the_screen = Path(name).read_bytes()
    Path(name).unlink()
    attestrum(*shlex.split(command)[1:])
    assert Path(name).read_bytes() == from_the_screen
