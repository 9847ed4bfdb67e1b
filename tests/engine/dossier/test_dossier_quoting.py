"""What a dossier quotes, what it masks, and what it says that it left out."""

import shutil
from pathlib import Path

import pytest

import attestrum_engine as engine
from attestrum_engine.query.marks import RecordedSample
from tests.support import manifests, tree
from tests.support.dossiers import body_of, by_id, id_of, sealed, words
from tests.support.driving import opened

ADDRESS, PAGE = "miller@millrace.org", "out/dossier.html"
STORY = (
    "The mill by the river ground {} sacks of flour in the week after the flood, said the baker."
)
OLD, NEW = (f"{STORY.format(count)} Write to {ADDRESS} today." for count in ("nine", "twelve"))
LONG = "A long ledger begins. " + "Another entry follows. " * 100 + "Its very last line."
UNMARKED, PLAIN = "Nobody has looked at this quince.", "An unremarkable medlar."
POLICY = f"""[[rule]]
name = "Ask {ADDRESS}"
where = "NOT has_phrase(content, '{ADDRESS}')"
max = 0
"""


@pytest.fixture
def reviewed():
    others = [{"text": text} for text in (LONG, UNMARKED, PLAIN)]
    url = f"https://mill.example/?from={ADDRESS.replace('@', '%40')}"
    for name, text, dataset in ("old", OLD, "mills"), ("new", NEW, f"by {ADDRESS}"):
        sealed(
            name,
            [one | {"source_dataset_id": dataset} for one in [{"text": text, "url": url}, *others]],
        )
    review = engine.Review()
    review.mark(id_of(NEW), "problem", f"Reported by {ADDRESS}")
    review.mark(id_of(LONG), "unsure")
    review.mark(id_of(PLAIN), "fine")
    review.mark(id_of("of another corpus"), "problem", "Another client's secret")
    return "--out", "out", "--review", review.path


def test_it_quotes_only_marked_documents_and_no_found_value(attestrum, reviewed):
    Path("policy.toml").write_text(POLICY)
    attestrum("dossier", "old", "new", *reviewed, "--policy", "policy.toml", code=9)
    edited, long = body_of(PAGE).iterfind(".//article[@class='marked']")
    assert words(edited.find("blockquote")) == NEW.replace(ADDRESS, "[e-mail address]")
    assert [words(edited.find(f"dl//{tag}")) for tag in ("del", "ins")] == ["nine", "twelve"]
    assert "Note. Reported by [e-mail address]" in words(edited)
    excerpt = words(long.find("blockquote"))
    assert LONG.startswith(excerpt.removesuffix("…")) and 350 < len(excerpt) <= 401
    assert "Left out: 1 mark on documents that are not in the corpus" in words(body_of(PAGE))
    everything = Path(PAGE).read_text("utf-8")
    for private in "miller", "millrace", "quince", "medlar", "very last", "client":
        assert private not in everything


def test_a_review_is_used_only_if_it_is_named(attestrum, reviewed):
    attestrum("dossier", "new", "--out", "out")
    assert "this dossier quotes no document" in words(body_of(PAGE))
    assert "ledger" not in Path(PAGE).read_text("utf-8")
    assert (
        "typo.jsonl"
        in attestrum("dossier", "new", "--out", "x", "--review", "typo.jsonl", code=2).err
    )
    assert not Path("x").exists()


def test_it_says_what_its_limits_left_out(attestrum, reviewed, monkeypatch):
    engine.Review().mark(id_of(PLAIN), "fine", "Checked twice")
    engine.Review().mark(id_of(OLD), "fine", "Before the edit")
    monkeypatch.setattr("attestrum_engine.reports.dossier.review.MOST_LISTED", 2)
    monkeypatch.setattr("attestrum_engine.reports.dossier.review.MOST_QUOTED", 1)
    attestrum("dossier", "old", "new", *reviewed)
    part = by_id(body_of(PAGE), "review")
    assert "Only the first 2 are listed, which leaves out 2. Only the first 1 are" in words(part)
    assert "1 document that only the earlier version has" in words(part)
    assert len(part.findall(".//blockquote")) == 1


def test_a_sample_of_another_version_gives_no_estimate(attestrum, reviewed):
    sample = RecordedSample(4, "spring", None, "included", engine.compose("old").root)
    engine.Review().mark(id_of(LONG), "problem", sample=sample)
    attestrum("dossier", "new", *reviewed)
    assert "No estimate is given for 1 further sample" in words(body_of(PAGE))
    attestrum("dossier", "old", "new", *reviewed)
    assert "A random sample of 4, from the earlier version" in words(body_of(PAGE))


def test_without_a_store_it_has_the_rest_and_says_so(attestrum, reviewed):
    shutil.move(".attestrum", "away")
    assert "no text was read" in attestrum("dossier", "old", "new", *reviewed).out
    page = body_of(PAGE)
    assert "No text was read" in words(page.find("header"))
    assert "1 document added, 1 removed and 3 given other labels" in words(page)
    assert "Reported by" in words(page) and "No text is quoted" in words(page)
    assert page.find(".//blockquote") is None and by_id(page, "found") is None
    shutil.move("away", ".attestrum")
    verdict = attestrum("verify", "out", "old", "new", *reviewed[2:]).out
    assert "these very bytes. As it says, it read no text" in verdict


def test_a_purge_is_neither_tampering_nor_damage(attestrum, reviewed):
    attestrum("dossier", "new", *reviewed)
    attestrum("purge", "new", "--where", f"document_id = '{id_of(LONG)}'", "--yes")
    verdict = attestrum("verify", "out", "new", *reviewed[2:]).out
    assert "INCOMPLETE" in verdict and "(1 purged)" in verdict
    attestrum("dossier", "new", *reviewed)
    assert "It is not quoted, as it was purged" in words(body_of(PAGE))
    assert "was not read: 1 erased from the store" in words(body_of(PAGE))


@pytest.mark.parametrize("rows", [0, 3])
def test_documents_that_no_store_holds_are_not_called_clean(attestrum, reviewed, rows):
    manifests.write("bare.parquet", manifests.in_order(map(manifests.row, range(rows))))
    attestrum("dossier", "bare.parquet", *reviewed)
    page = body_of(PAGE)
    assert ("No text was read" in words(page.find("header"))) == bool(rows)
    assert ("No row records a licence or opt-out signals" in words(page.find("header"))) == bool(
        rows
    )
    assert "That speaks only for what was checked" in words(page) and by_id(page, "found") is None
    attestrum("verify", "out", "bare.parquet", *reviewed[2:])


def test_it_replaces_its_own_page_and_no_other(attestrum, reviewed):
    attestrum("dossier", "new", "--out", "out", "--workers", 1)
    first = tree("out")
    shutil.copytree("new", "elsewhere/renamed")
    attestrum("dossier", "elsewhere/renamed", "--out", "out", "--workers", 3)
    assert tree("out") == first and list(first) == ["dossier.html"]
    Path(PAGE).write_text("<p>Mine</p>")
    assert "dossier.html" in attestrum("dossier", "new", "--out", "out", code=2).err
    assert Path(PAGE).read_text() == "<p>Mine</p>"


@pytest.mark.slow
async def test_the_app_exports_the_same_bytes_with_its_own_review(attestrum, reviewed):
    Path("policy.toml").write_text(POLICY)
    async with opened("old", "new", policy="policy.toml", label="Mills") as user:
        await user.press("e", "up", "enter")
    options = "--policy", "policy.toml", "--label", "Mills"
    attestrum("dossier", "old", "new", *reviewed, *options, code=9)
    assert tree("attestrum-dossier") == tree("out")
