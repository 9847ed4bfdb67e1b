"""The dossier of the demo says what was planted there, and its commands give its figures again."""

import json
import shlex
import shutil
import subprocess
from contextlib import chdir
from pathlib import Path

import pytest

import attestrum_engine as engine
from attestrum_engine.claims import recorded_sample
from tests.support import PROJECT
from tests.support.dossiers import bars, body_of, by_id, words

FILES = {
    "OLD": "v4",
    "NEW": "v5",
    "TESTS": "arithmetic-test.jsonl",
    "POLICY": "policy.toml",
    "REVIEW": "review.jsonl",
}


@pytest.fixture(scope="module")
def folder(sealed_story, tmp_path_factory):
    folder = shutil.copytree(sealed_story, tmp_path_factory.mktemp("memo"), dirs_exist_ok=True)
    shutil.copy(PROJECT / "assets/policy.toml", folder)
    with chdir(folder):
        review = engine.Review("review.jsonl")
        audit = engine.audit("v4", "v5", review=review, cache=False)
        removed = audit.rows(audit.scope(change="removed"))["document_id"][0]
        review.mark(removed, "unsure")
        sample = audit.scope("included", sample=20, seed="spring")
        for number, one in enumerate(audit.rows(sample)["document_id"]):
            mark = "problem" if number < 3 else "fine"
            review.mark(one, mark, sample=recorded_sample(audit, sample))
        brought = {"policy": "policy.toml", "against": FILES["TESTS"], "review": "review.jsonl"}
        assert not engine.dossier(["v4", "v5"], ".", **brought).gate.passed
    return folder


@pytest.fixture
def page(folder, monkeypatch):
    monkeypatch.chdir(folder)
    return body_of("dossier.html")


def test_the_first_page_says_what_was_planted(page):
    summary, matters = words(page.find("header")), list(map(words, page.iter("li")))
    assert "358 documents added, 385 removed and 80 given other labels" in summary
    assert "3 of 6 rules are broken" in summary and "“Opt-outs are respected”" in summary
    assert "3 of 20 are problems: 15.0%, 95% interval 5.2–36.0%" in summary
    assert "2 were not." in summary and "631 rows (25.8%) record no licence" in summary
    assert matters[0].startswith("17 documents lost their opt-out")
    assert matters[0].endswith("All are from quotes.example.")
    assert matters[6].startswith(
        "20 of 60 items of arithmetic-test.jsonl are in the corpus. Up from 5."
    )
    assert bars(by_id(page, "opt_out"))["opted out"] == [13, 13]
    assert bars(by_id(page, "edits"))["only formatting changed"] == [18]


def test_it_names_its_roots_and_no_local_path(page, folder):
    for version in "v4", "v5":
        assert Path(version, "merkle.root").read_text().strip() in words(page)
    text = Path("dossier.html").read_text("utf-8")
    assert not any(name in text for name in (folder.name, "review.jsonl", "policy.toml", " v5"))


def commands(page):
    for item in page.iterfind(".//ul[@class='commands']/li"):
        command, _, pipe = "".join(item.find("code").itertext()).partition(" | ")
        yield item.find("span"), [FILES.get(one, one) for one in shlex.split(command)[1:]], pipe


def piped(output, pipe):
    return subprocess.run(pipe, shell=True, input=output, text=True, capture_output=True).stdout


def test_each_count_is_what_its_command_prints(page, attestrum):
    counts = [one for one in commands(page) if one[0].find("b") is not None]
    assert len(counts) > 40
    for what, arguments, pipe in counts:
        figure = int(what.find("b").text.replace(",", ""))
        assert int(piped(attestrum(*arguments).out, pipe)) == figure, arguments

    stated = [int(what.find("b").text) for what, _, _ in counts[:12]]
    assert stated == [int(words(one).split()[0]) for one in by_id(page, "attention").iter("li")]


def test_each_chart_is_what_its_command_prints(page, attestrum):
    figures = {words(one.find("figcaption/b")): one for one in page.iter("figure")}
    charts = [one for one in commands(page) if one[2] == "sort | uniq -c"]
    assert len(charts) == 10
    for what, arguments, pipe in charts:
        drawn = bars(figures[words(what)])
        unlabelled, others = drawn.pop("not recorded", [0, 0]), drawn.pop("all others", [0, 0])
        for side, options in enumerate([[]] if "--change" in arguments else [[], ["--old"]]):
            lines = piped(attestrum(*arguments, *options).out, pipe).splitlines()
            printed = {
                next(iter(json.loads(row).values())): int(count)
                for count, row in (line.split(maxsplit=1) for line in lines)
            }
            assert printed.pop(None, 0) == unlabelled[side]
            own = {label: counts[side] for label, counts in drawn.items() if counts[side]}
            assert sum(printed.values()) == sum(own.values()) + others[side]
            if others[side]:
                assert own.items() <= printed.items()
            else:
                assert sorted(own.values()) == sorted(printed.values())


@pytest.mark.slow
def test_the_other_commands_give_the_rest(page, attestrum):
    verify, export, scan, sample = (arguments for _, arguments, pipe in commands(page) if not pipe)
    assert "the manifests give these very bytes" in attestrum(*verify).out
    assert attestrum(*sample).err.strip().removeprefix("attestrum list: ") in words(
        by_id(page, "review")
    )

    attestrum(*export, code=9)
    rules = json.loads(Path("reports/policy.json").read_bytes())["rules"]
    for rule, shown in zip(rules, page.iterfind(".//article[@class='rule']"), strict=True):
        assert words(shown).startswith(f"{rule['name']} {'Holds' if rule['passed'] else 'Broken'}")
        assert f"{rule['value']['matched']:,} " in words(shown.find("dl/dd"))

    attestrum(*scan)
    old, new = (
        one["kinds"] for one in json.loads(Path("findings/findings.json").read_bytes())["corpora"]
    )
    shown = [list(map(words, row.iter("td"))) for row in by_id(page, "found").iterfind("tr")]
    assert shown == [
        [f"{count:,}" for count in (before["documents"], now["documents"], now["out_of"])]
        for before, now in zip(old, new, strict=True)
    ]
