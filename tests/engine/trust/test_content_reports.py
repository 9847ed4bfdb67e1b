"""Findings, overlap and policies about content are computed again, or said not to have been."""

import json
import shutil
from contextlib import chdir
from pathlib import Path
from random import Random

import pytest

import attestrum_engine as engine
from attestrum_engine.reports.encoding import json_bytes
from attestrum_engine.reports.findings.text import findings_markdown
from tests.support import manifests

AGAINST = "--against probes.jsonl"
FINDINGS, OVERLAP = f"scan old new {AGAINST}", f"overlap new {AGAINST}"
GATE = f"gate old new --policy content.toml {AGAINST}"


@pytest.fixture(scope="session")
def reported(sealed_planted, tmp_path_factory):
    folder = shutil.copytree(
        sealed_planted, tmp_path_factory.mktemp("reported"), dirs_exist_ok=True
    )
    with chdir(folder):
        against = ["probes.jsonl"]
        engine.scan(["old", "new"], "scan", against=against)
        engine.overlap("new", against, "overlap")
        engine.export(["old", "new"], "gate", policy="content.toml", against=against)
    return folder


@pytest.fixture
def verify(reported, keys, unlocked_keys, attestrum):
    shutil.copytree(reported, Path.cwd(), dirs_exist_ok=True)
    return lambda arguments, code=0: json.loads(
        attestrum("verify", "--json", *arguments.split(), code=code).out
    )


def outcomes(verdict, outcome):
    checks = (one for one in verdict["checks"] if one["outcome"] == outcome)
    return {(Path(one["file"]).name, one["name"]): one["detail"] for one in checks}


def replaced(path, old, new):
    def edit():
        data = Path(path).read_bytes()
        assert old in data
        Path(path).write_bytes(data.replace(old, new, 1))

    return edit


def forged(*edits, path="scan/findings.json"):
    """As a careful forger would do it: in our layout, and with Markdown that agrees."""

    def forge():
        report = json.loads(Path(path).read_bytes())
        for edit in edits:
            edit(report)
        Path(path).write_bytes(json_bytes(report))
        if "findings" in path:
            Path("scan/findings.md").write_bytes(findings_markdown(report))

    return forge


def no_secrets(report):
    next(one for one in report["corpora"][1]["kinds"] if one["kind"] == "secrets")["documents"] = 0


def first_run(report):
    return report.get("corpora", [report])[0].get("analyses", [report])[0]


def another_digest(report):
    first_run(report)["coverage"]["unread_digest"] = "0" * 64


def one_not_stored(report):
    coverage = first_run(report)["coverage"]
    coverage["read"] = {unit: amount - 1 for unit, amount in coverage["read"].items()}
    coverage["unread"]["not_stored"] = {"documents": 1, "bytes": 1}


def method(**values):
    return lambda report: first_run(report)["method"].update(values)


def lose_a_segment():
    shutil.rmtree(
        min(
            Path(".attestrum/segments").iterdir(),
            key=lambda one: sum(file.stat().st_size for file in one.iterdir()),
        )
    )


def relabel():
    rows = manifests.read("new/manifest.parquet")
    manifests.write("new/manifest.parquet", [row | {"source_dataset_id": "x"} for row in rows])


BOTH = {("findings.json", "report"), ("findings.md", "report")}
MARKDOWN = {("findings.md", "report")}

# What is done, what verify is given, the checks that fail, and words of the first one's explanation.
TAMPERING = {
    "a hidden secret": (forged(no_secrets), FINDINGS, BOTH, "documents is 0, and should be 4"),
    "and another digest": (forged(no_secrets, another_digest), FINDINGS, BOTH, "unread_digest"),
    "other parameters": (forged(method(parameters={"other": 1})), FINDINGS, BOTH, "parameters"),
    "a version that never was": (forged(method(version=0)), FINDINGS, BOTH, "version is 0"),
    "a coverage that does not add up": (
        forged(
            lambda r: first_run(r)["coverage"]["unread"].update(
                damaged={"documents": 1, "bytes": 1}
            )
        ),
        FINDINGS,
        BOTH,
        "damaged",
    ),
    "a hidden secret, with no probes to check by": (
        forged(no_secrets),
        "scan old new",
        BOTH,
        "documents is 0, and should be 4",
    ),
    "another root, with no probes to check by": (
        forged(lambda report: report.update(merkle_root="0" * 64), path="overlap/overlap.json"),
        "overlap new",
        {("overlap.json", "report")},
        "merkle_root",
    ),
    "edited Markdown, with no probes to check by": (
        replaced(
            "scan/findings.md",
            b"hold a secret | documents read | 4",
            b"hold a secret | documents read | 0",
        ),
        "scan old new",
        MARKDOWN,
        "does not say what findings.json does",
    ),
    "other labels": (relabel, FINDINGS, BOTH, "source_dataset_id"),
    "other probes": (
        replaced("probes.jsonl", b"Two words", b"Six words"),
        OVERLAP,
        {("overlap.json", "probes")},
        "probes.jsonl is not the file that it names",
    ),
    "a changed verdict": (
        replaced("overlap/overlap.csv", b'"found"', b'"absent"'),
        OVERLAP,
        {("overlap.csv", "report")},
        "line 2",
    ),
    "a changed verdict, with no probes to check by": (
        replaced("overlap/overlap.csv", b'"found"', b'"absent"'),
        "overlap new",
        {("overlap.csv", "report")},
        "digest",
    ),
    "no probes named": (
        forged(method(parameters={}), path="overlap/overlap.json"),
        OVERLAP,
        {("overlap.json", "report"), ("overlap.csv", "report")},
        "names no probes",
    ),
    "a rule said to hold": (
        forged(lambda report: report["rules"][0].update(passed=True), path="gate/policy.json"),
        GATE,
        {("policy.json", "report")},
        "rules[0].passed",
    ),
    "a rule on labels, behind unread documents": (
        forged(
            one_not_stored,
            lambda report: report["rules"][3]["value"].update(matched=0),
            path="gate/policy.json",
        ),
        GATE,
        {("policy.json", "report")},
        "rules[3].value.matched",
    ),
}


@pytest.mark.parametrize("name", TAMPERING)
@pytest.mark.slow(keep=3)
def test_tampering_fails(verify, name):
    tamper, arguments, failing, words = TAMPERING[name]
    tamper()
    failed = outcomes(verify(arguments, code=6), "failed")
    assert set(failed) == failing and words in next(iter(failed.values()))


NOT_RUN = {
    "no probes": (lambda: None, "scan old new", "--against FILE. Its other figures hold"),
    "no probes for a policy": (lambda: None, "gate old new --policy content.toml", "--against"),
    "no store": (lambda: shutil.rmtree(".attestrum"), FINDINGS, "Name one with --store"),
    "no store for overlap": (lambda: shutil.rmtree(".attestrum"), OVERLAP, "--store"),
    "no store for a policy": (lambda: shutil.rmtree(".attestrum"), GATE, "--store"),
    "a store that lacks some": (lose_a_segment, f"{FINDINGS} --store .attestrum", "and for 5 here"),
    "a later method": (forged(no_secrets, method(version=99)), FINDINGS, "version 99"),
    "a forger's unread documents": (
        forged(no_secrets, one_not_stored, another_digest),
        FINDINGS,
        "lacking for 1 document when",
    ),
}


@pytest.mark.parametrize("name", NOT_RUN)
@pytest.mark.slow(keep=1)
def test_what_cannot_be_computed_again_has_not_failed_and_is_not_claimed(verify, attestrum, name):
    prepare, arguments, words = NOT_RUN[name]
    prepare()
    verdict = verify(arguments)
    reasons = [
        text for (_, check), text in outcomes(verdict, "not run").items() if check == "report"
    ]
    assert verdict["verdict"] == "incomplete" and len(verdict["not_recomputed"]) == 2
    assert len(reasons) == 2 and words in reasons[0]
    assert verdict["policy"] is None or verdict["policy"]["basis"] == "unchecked"
    run = attestrum("sign", *arguments.split(), "--key", "ours.key", code=2)
    assert words in run.err and not list(Path.cwd().rglob("*.sigstore.json"))


def test_any_changed_byte_of_overlap_json_is_caught(verify, attestrum):
    path, random = Path("overlap/overlap.json"), Random(2)
    data = path.read_bytes()
    stated = [
        data.index(key) + len(key)
        for key in (b'digest":"', b'"blake3":"', b'"name":"', b'"version":')
    ]
    for place in [*stated, *random.sample(range(len(data)), 16)]:
        path.write_bytes(data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :])
        assert attestrum("verify", *OVERLAP.split(), code=None).code in (1, 6), place


def test_a_folder_of_every_kind_is_signed_and_verified(verify, attestrum):
    for folder in "scan", "overlap":
        shutil.copytree(folder, "gate", dirs_exist_ok=True)
    Path(".attestrum").rename("elsewhere")
    arguments = f"{GATE} --store elsewhere"
    attestrum("sign", *arguments.split(), "--key", "ours.key")
    verdict = verify(f"{arguments} --key ours.pub")
    assert sum(check == "report" for _, check in outcomes(verdict, "passed")) == 9
    assert (verdict["verdict"], verdict["not_recomputed"]) == ("signed", [])
    assert (verdict["policy"]["broken"], verdict["policy"]["basis"]) == (3, "recomputed")

    last = attestrum("verify", "gate", "old", "new", "--key", "ours.pub").out.splitlines()[-1]
    assert last.startswith("Signed by") and "NOT computed again" in last
    replaced("gate/findings.md", b"secret | documents read | 4", b"secret | documents read | 0")()
    verify("gate old new --key ours.pub", code=6)


def test_unsigned_findings_pass_a_signer_only_if_they_follow_from_what_is_signed(verify, attestrum):
    attestrum("sign", "new", "--key", "ours.key")
    assert verify(f"{OVERLAP} --key ours.pub")["verdict"] == "signed"
    verify("overlap new --key ours.pub", code=6)
    shutil.copy("probes.jsonl", "overlap")
    verdict = verify("overlap new --against overlap/probes.jsonl --key ours.pub", code=6)
    assert "came in the same folder" in outcomes(verdict, "failed")["overlap.json", "signature"]


def test_each_report_finds_its_own_version_though_the_roots_are_alike(verify, attestrum):
    shutil.copytree("new", "before")
    relabel()
    attestrum("scan", "before", "--out", "out")
    attestrum("before", "new", "--export", "out")
    assert verify("out before new")["verdict"] == "consistent"


def test_findings_that_state_their_unread_documents_verify_from_the_same_store(verify, attestrum):
    lose_a_segment()
    attestrum("scan", "new", "--out", "out")
    verdict = verify("out new --store .attestrum")
    assert verdict["verdict"] == "consistent" and set(outcomes(verdict, "passed")) >= BOTH
    assert "5 missing" in outcomes(verdict, "not run")["manifest.parquet", "store"]
    attestrum("scan", "new", "--out", "new")
    verify("new --store .attestrum", code=6)


def test_a_report_needs_its_json_and_its_manifests(verify, attestrum):
    assert "two manifests" in attestrum("verify", "scan", "new", code=2).err
    Path("scan/findings.json").unlink()
    assert "Put that beside it" in attestrum("verify", "scan", "old", "new", code=2).err
    Path("old/findings.md").write_text("Someone's own notes")
    assert verify("old")["not_covered"] == ["old/findings.md"]
