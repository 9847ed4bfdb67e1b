"""Runs the code in the README and the docs, among the files that it speaks of."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace

import pyarrow.parquet as pq
import pytest
import yaml

import attestrum_engine as engine
from tests.support import PROJECT, corpora, tool

PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]
FIRST_AUDIT, RECEIVING = PROJECT / "docs/first-audit.md", PROJECT / "docs/receiving.md"


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text("utf-8"))


def pages_with(language, but=()):
    pages = [page for page in PAGES if blocks(page, language) and page not in but]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.stem)


def shell(script, **variables):
    folders = [
        Path(sys.executable).parent,
        *([Path(tool("cosign")).parent] if "cosign " in script else []),
    ]
    environment = (
        os.environ | variables | {"PATH": os.pathsep.join([*map(str, folders), os.environ["PATH"]])}
    )
    return subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script], env=environment, capture_output=True, text=True
    )


@pytest.fixture(autouse=True)
def files(demo):
    corpora.example_corpus()
    for folder, start in ("corpus", 0), ("corpus-next", 10):
        for number in range(2):
            corpora.save(
                f"{folder}/part-{number}.jsonl", corpora.mixed_records(30, start + 30 * number)
            )


@pages_with("sh", but=[FIRST_AUDIT, RECEIVING])
@pytest.mark.slow
def test_commands(page):
    run = shell("\n".join(blocks(page, "sh")))
    assert run.returncode == 0 and run.stdout, run.stderr


def test_the_readme_answers_its_questions(attestrum):
    corpora.save("test.jsonl", [{"text": "The study of canals rewards patience."}])
    corpora.put("works.csv", "https://forum.example/clocks/45\n")
    commands = re.findall(r"\? \| `attestrum (.*)` \|", PAGES[0].read_text("utf-8"))
    assert commands
    for command in commands:
        assert attestrum(*shlex.split(command), code=9 if "--policy" in command else 0).out, command


def test_a_first_audit_is_checked_by_its_receiver(tmp_path_factory, monkeypatch):
    sent = shell("\n".join(blocks(FIRST_AUDIT, "sh")))
    assert sent.returncode == 0, sent.stderr
    store, elsewhere = Path(".attestrum").absolute(), tmp_path_factory.mktemp("receiver")
    for name in "audit.tgz", "lab.pub":
        shutil.copy(name, elsewhere)
    monkeypatch.chdir(elsewhere)

    (script,) = blocks(RECEIVING, "sh")
    without = shell(script)
    assert without.returncode == 0 and "NOT computed again" in without.stdout, without.stderr
    in_full = json.loads(shell(f"{script.strip()} --json --store {shlex.quote(str(store))}").stdout)
    assert (in_full["verdict"], in_full["not_recomputed"]) == ("signed", [])


@pages_with("python")
@pytest.mark.slow(keep=1)
def test_python(page):
    run = subprocess.run(
        [sys.executable, "-c", "\n".join(blocks(page, "python"))], capture_output=True, text=True
    )
    assert run.returncode == 0 and run.stdout, run.stderr


def milliseconds(time):
    return datetime.fromisoformat(time).timestamp() * 1000


MEANINGS = {
    "license_spdx ILIKE '%-NC%' AND source_type = 'crawl' AND fetched_at > '2023-01-01'": lambda row: (
        "-nc" in (row.license_spdx or "").lower()
        and row.source_type == 0
        and (row.fetched_at or 0) > milliseconds("2023-01-01T00:00Z")
    ),
    # The demo has no other kind of refusal.
    "opt_out AND included": lambda row: row.signals["robots_disallow"] and row.included,
    "coalesce(language, 'none') NOT IN ('en', 'de')": lambda row: row.language not in ("en", "de"),
    "document_id LIKE '3f%' OR signals.tdmrep_reservation = 1": lambda row: (
        row.document_id[0] == 0x3F or row.signals["tdmrep_reservation"] == 1
    ),
    "size_bytes BETWEEN 2 * 1024 AND 4 * 1024 * 1024 * 1024": lambda row: (
        2048 <= row.size_bytes <= 2**32
    ),
    "registered_domain = 'www.recipes.example' AND language = 'French'": lambda row: (
        (row.registered_domain, row.language) == ("recipes.example", "fr")
    ),
    "source_url ~ '/lichen/[0-9]{2}$' AND fetched_at + INTERVAL '6 months' < '2025-01-01 00:00+02:00'": lambda row: (
        row.source_url.split("/")[-2:] in [["lichen", f"{n:02}"] for n in range(100)]
        and 0 < (row.fetched_at or 0) < milliseconds("2024-06-30T22:00Z")
    ),
    r"split_part(source_url, '/', 5) ~ '^\d+$' AND split_part(source_url, '/', 5)::int < 10": lambda row: (
        row.source_url.split("/")[4:5] in [[str(n)] for n in range(10)]
    ),
    "content ILIKE '%orchard%' AND language = 'en'": lambda row: (
        "orchard" in (row.content or "").lower() and row.language == "en"
    ),
    r"has_phrase(content, 'rewards patience') OR content ~ 'no\. [0-9]{3}'": lambda row: re.search(
        r"(?i:\brewards\W+patience\b)|no\. [0-9]{3}", row.content or ""
    ),
    "length(content) < 200 OR content IS NULL": lambda row: len(row.content or "") < 200,
}
"""What each filter of the docs says, in Python. A new filter there needs its meaning here."""


@pages_with("sql")
def test_filters(page, attestrum):
    rows = [SimpleNamespace(**row) for row in pq.read_table("v1/manifest.parquet").to_pylist()]
    stored = {
        one["document_id"]: one["content"].decode()
        for part in engine.contents("v1").batches()
        for one in part.to_pylist()
    }
    for row in rows:
        row.content = stored.get(row.document_id)
    for where in "".join(blocks(page, "sql")).splitlines():
        listed = attestrum("list", "v1", "--where", where).out.splitlines()
        found = {json.loads(line)["input_ordinal"] for line in listed}
        assert found == {row.input_ordinal for row in rows if MEANINGS[where](row)}, where
        assert 0 < len(found) < len(rows), where


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8"))
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


def test_the_api_page_names_only_what_is_exported():
    named = set(re.findall(r"\bengine\.(\w+)", (PROJECT / "docs/python-api.md").read_text("utf-8")))
    assert named <= set(engine.__all__) and all(getattr(engine, name) for name in engine.__all__)


def test_the_workflows_pass_actionlint_and_the_gate_gates():
    (text,) = blocks(PROJECT / "docs/policies.md", "yaml")
    workflows = [corpora.put("gate.yml", text), *PROJECT.glob(".github/workflows/*.yml")]
    assert subprocess.run([tool("actionlint"), *workflows]).returncode == 0

    steps = {
        step.get("name"): step.get("run") for step in yaml.safe_load(text)["jobs"]["gate"]["steps"]
    }
    shutil.copytree("v1", "released")  # In place of the two steps that need GitHub.
    codes = [
        shell(steps[name], GITHUB_STEP_SUMMARY="summary.md").returncode
        for name in ("Seal", "Gate", "Summarise")
    ]
    assert codes == [0, 9, 0]
    assert re.findall("(?m)^# attestrum (\\w+)", Path("summary.md").read_text("utf-8")) == [
        "policy",
        "diff",
    ]
