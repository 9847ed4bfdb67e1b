"""Rules about content. What was not read is undecided, and what does not apply is not."""

import json
import shutil
from pathlib import Path

import pytest

import attestrum_engine as engine
from tests.support import tree
from tests.support.planted import VALUES, versions

OLD, NEW, _ = versions()
WITH_SECRET = sum(VALUES["secrets"] in one["text"] for one in NEW)


def rule(where, **more):
    keys = {"where": where, "max": 0, **more}
    lines = (f"{key} = {json.dumps(value)}\n" for key, value in keys.items())
    Path("p.toml").write_text(f"[[rule]]\n{''.join(lines)}")
    return "p.toml"


def measured(where, *, store=None, **more):
    gate = engine.export(["old", "new"], "out", policy=rule(where, **more), store=store).gate
    return gate.findings[0].now.matched, gate.findings[0].now.undecided


@pytest.mark.parametrize(
    ("where", "more", "with_store", "without"),
    [
        ("secrets > 0", {}, (WITH_SECRET, 1), (0, len(NEW) + 1)),
        ("secrets > 0 AND modality = 'text'", {}, (WITH_SECRET, 0), (0, len(NEW))),
        ("content LIKE '%AKIA%'", {}, (WITH_SECRET, 1), (0, len(NEW) + 1)),
        ("edit = 'shortened'", {}, (1, 0), (0, 5)),
        ("edit = 'shortened' AND content LIKE '%'", {"change": "added"}, (1, 0), (0, 5)),
        ("similarity < 0.5", {}, (0, 0), (0, 5)),
        ("similarity = 1", {"change": "removed"}, (2, 0), (0, 9)),
        ("counterpart = 'x'", {"change": "removed"}, (0, 0), (0, 5)),
        ("wrong_license AND modality = 'text'", {}, (1, 0), (0, len(NEW))),
    ],
)
def test_what_is_matched_and_what_is_undecided(planted, where, more, with_store, without):
    Path(".attestrum").rename("elsewhere")
    assert measured(where, store="elsewhere", **more) == with_store
    assert measured(where, **more) == without


@pytest.mark.parametrize(
    "where", ["similarity < 1 AND content LIKE '%.%' IS NOT TRUE", "wrong_license"]
)
def test_a_rules_documents_can_be_listed_again(planted, where):
    (finding,) = engine.export(["old", "new"], "out", policy=rule(where)).gate.findings
    audit = engine.audit("old", "new")
    listed = audit.total(audit.scope(finding.scope.where.sql)).documents
    assert listed == finding.now.matched + finding.now.undecided > 0


def test_the_report_says_what_was_read_and_how(planted, attestrum):
    export = "old", "new", "--export", "out", "--policy", "content.toml"
    assert "--against" in attestrum(*export, code=2).err
    run = attestrum(*export, "--against", "probes.jsonl", code=9)
    report = json.loads(Path("out/policy.json").read_bytes())
    assert [one["passed"] for one in report["rules"]] == [False, False, False, True]
    assert sorted((one["corpus"], one["method"]["name"]) for one in report["analyses"]) == [
        (0, "edits"),
        (0, "personal data"),
        (1, "edits"),
        (1, "overlap"),
        (1, "personal data"),
    ]
    assert "1 with no text" in run.out
    assert "## What was read" in Path("out/policy.md").read_text("utf-8")
    assert not any(b"AKIA" in data for data in tree("out").values())

    attestrum("old", "new", "--export", "out", "--policy", rule("language = 'xx'"), code=9)
    assert "analyses" not in json.loads(Path("out/policy.json").read_bytes())


def test_a_rule_about_content_breaks_with_no_store(planted, attestrum):
    policy = rule("content LIKE '%no such text%' AND modality = 'text'")
    attestrum("new", "--export", "out", "--policy", policy)
    shutil.rmtree(".attestrum")
    assert "in no store" in attestrum("new", "--export", "out", "--policy", policy, code=9).out


def test_only_added_and_removed_documents_have_edits(planted, attestrum):
    policy = rule("edit = 'revised'", change="moved")
    assert "only added and removed" in attestrum("old", "new", "--policy", policy, code=2).err


@pytest.mark.parametrize(
    "where", ["secrets > 0", "content ~ 'x'", "wrong_language", "edit = 'none'"]
)
def test_exclude_refuses_content_columns(planted, attestrum, where):
    described = f'[[source]]\npath = "new.jsonl"\n[[exclude]]\nwhere = "{where}"\nreason = "r"\n'
    Path("corpus.toml").write_text(described)
    assert "sees only labels" in attestrum("seal", "corpus.toml", "--out", "o", code=2).err
    assert not Path("o").exists()
