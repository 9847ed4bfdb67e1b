"""A dossier is computed again, or said not to have been. Forms of any release keep their style."""

import json
import re
import shutil
from contextlib import chdir
from pathlib import Path

import msgspec
import pytest

import attestrum_engine as engine
from attestrum_engine.reports.dossier.page import page_of, stated_in
from attestrum_engine.reports.dossier.values import Dossier
from tests.support import PROJECT
from tests.support.dossiers import id_of
from tests.support.planted import versions

PAGE = Path("memo/dossier.html")
POLICY, PROBES, REVIEW = "--policy content.toml", "--against probes.jsonl", "--review review.jsonl"
ALL = f"{POLICY} {PROBES} {REVIEW}"
MARKED = id_of(versions()[1][2]["text"])


@pytest.fixture(scope="session")
def written(sealed_planted, tmp_path_factory):
    folder = shutil.copytree(sealed_planted, tmp_path_factory.mktemp("memo"), dirs_exist_ok=True)
    with chdir(folder):
        engine.Review("review.jsonl").mark(MARKED, "problem", "It was cut")
        brought = {"policy": "content.toml", "against": "probes.jsonl", "review": "review.jsonl"}
        engine.dossier(["old", "new"], "memo", label="Mills", **brought)
    return folder


@pytest.fixture
def verify(written, attestrum):
    shutil.copytree(written, Path.cwd(), dirs_exist_ok=True)

    def run(options, code=0, files="memo old new"):
        verdict = json.loads(
            attestrum("verify", "--json", *f"{files} {options}".split(), code=code).out
        )
        own = [one for one in verdict["checks"] if one["file"].endswith("dossier.html")]
        return verdict, " ".join(f"{one['name']} {one['outcome']}: {one['detail']}" for one in own)

    return run


def replaced(old, new):
    def edit():
        assert old in PAGE.read_bytes()
        PAGE.write_bytes(PAGE.read_bytes().replace(old, new, 1))

    return edit


def forged(path, value):
    """As a careful forger would do it: the page agrees with the values that it carries."""

    def forge():
        values = part = json.loads(msgspec.json.encode(stated_in(PAGE.read_bytes())))
        *steps, last = (int(step) if step.isdigit() else step for step in path.split("."))
        for step in steps:
            part = part[step]
        assert part[last] != value
        part[last] = value
        PAGE.write_bytes(page_of(msgspec.convert(values, Dossier)))

    return forge


def remove_store():
    shutil.rmtree(".attestrum")


def mark_again():
    engine.Review("review.jsonl").mark(MARKED, "fine")


TAMPERING = {
    "a word": ([replaced(b">Broken<", b">Holds<")], ALL, "report failed: line"),
    "a style": ([replaced(b"<style>", b"<style>li{display:none}"), remove_store], "", "line 10"),
    "its values": ([replaced(b"<data hidden", b"<data")], ALL, "cut off or damaged"),
    "its mark": ([replaced(b'name="generator"', b'name="other"')], ALL, "line 6"),
    "a finding": ([forged("attention", [])], ALL, "attention[0] is absent"),
    "an excerpt": ([forged("review.documents.0.quotation.excerpt", [])], ALL, "excerpt[0]"),
    "a rule": ([forged("policy.rules.1.is_broken", False)], ALL, "rules[1].is_broken"),
    "a count, without the probes": ([forged("texts.kinds.2.now.documents", 0)], "", "kinds[0]"),
    "a bar, without the store": ([forged("charts.1.bars.0.count", 1), remove_store], "", "bars[0]"),
    "a note, without the store": (
        [forged("review.documents.0.note", ""), remove_store],
        REVIEW,
        "note",
    ),
    "a root": ([forged("versions.0.root", "0" * 64), remove_store], "", "versions[0].root"),
    "the review": ([mark_again, remove_store], ALL, "review failed: it has other marks"),
}


@pytest.mark.parametrize("name", TAMPERING)
@pytest.mark.slow(keep=2)
def test_tampering_fails(verify, name):
    edits, options, words = TAMPERING[name]
    for edit in edits:
        edit()
    assert words in verify(options, code=6)[1]


@pytest.mark.parametrize(
    ("options", "has_store", "words"),
    [
        (f"{PROBES} {REVIEW}", True, "Give that with --policy"),
        (f"{POLICY} {PROBES}", True, "Give that with --review"),
        (f"{POLICY} {REVIEW}", True, "Give them with --against"),
        (ALL, False, "no store in reach"),
    ],
)
@pytest.mark.slow(keep=1)
def test_what_is_not_at_hand_leaves_it_incomplete(verify, options, has_store, words):
    if not has_store:
        remove_store()
    verdict, checks = verify(options)
    assert verdict["verdict"] == "incomplete" and words in checks
    assert verdict["not_recomputed"] == [str(PAGE)] and verdict["policy"]["broken"] == 3


def test_it_is_signed_once_it_was_computed_again(verify, attestrum, keys, unlocked_keys):
    sign = "sign", "memo", "old", "new", "--key", "ours.key"
    assert "--review" in attestrum(*sign, *f"{POLICY} {PROBES}".split(), code=2).err
    attestrum(*sign, *ALL.split())
    remove_store()
    assert verify("--key ours.pub")[0]["verdict"] == "signed"
    forged("label", "Another corpus")()
    attestrum("verify", "memo", "old", "new", "--key", "ours.pub", code=6)


def test_it_needs_both_manifests_in_order(verify, attestrum):
    remove_store()
    assert "its two manifests" in attestrum("verify", PAGE, "new", code=2).err
    assert "failed" in verify("", code=6, files=f"{PAGE} new old")[1]
    assert "checking a dossier" in attestrum("verify", "new", *REVIEW.split(), code=2).err


def test_a_form_in_the_style_of_release_0_1_0_still_verifies(demo, attestrum):
    attestrum("disclose", "v2", "--template", "eu", "--out", "form")
    page, style = Path("form/eu.html"), (PROJECT / "tests/support/form-0.1.0.css").read_bytes()
    earlier = re.sub(rb"(?s)(?<=<style>\n).*(?=</style>)", lambda _: style, page.read_bytes())
    for edited, code in [
        (earlier, 0),
        (earlier.replace(b".method {", b".method { display: none;"), 6),
        (earlier.replace(b"Languages", b"Tongues"), 6),
    ]:
        page.write_bytes(edited)
        attestrum("verify", "form", "v2", code=code)
