"""Damaged evidence fails `verify`, with a message that names it."""

import csv
import io
import json
import re
from pathlib import Path

import pytest
from blake3 import blake3

from tests.support.damage import damaged, spoilt

LIST = "https://site1.example/1\nsite2.example\nno.example/x\nlogo.png\n?"
PUBLISH = "publish new --name a/b --unsigned --source-date-epoch 1"
LOOKUP = "lookup list.txt old new"
OVERLAP = "overlap new --against probes.jsonl"
SCAN = "scan new --against probes.jsonl"
DOSSIER = "dossier new"


def assert_is_refused(run, *names):
    assert run.code in (1, 2, 6, 8), run.out + run.err
    assert run.err.count("\n") == 1 or re.search("FAILED|NOT VERIFIED", run.out), run.out + run.err
    assert any(name in run.out + run.err for name in names), run.out + run.err
    assert max(map(len, (run.out + run.err).split("\n"))) < 2000, run.out + run.err


@pytest.mark.parametrize(
    ("command", "name", "given", "count"),
    [
        (LOOKUP, "lookup.json", "old new", 6),
        (LOOKUP, "lookup.csv", "old new", 6),
        (OVERLAP, "overlap.json", "new --against probes.jsonl", 6),
        (OVERLAP, "overlap.json", "new", 6),
        (OVERLAP, "overlap.csv", "new", 2),
        (SCAN, "findings.json", "new --against probes.jsonl", 3),
        (SCAN, "findings.json", "new", 3),
        (SCAN, "findings.md", "new", 1),
        (DOSSIER, "dossier.html", "new", 1),
        (PUBLISH, "README.md", "", 6),
        (PUBLISH, "croissant.json", "", 9),
        (PUBLISH, "cyclonedx.json", "", 3),
        (PUBLISH, "attestrum/report.json", "", 3),
        (PUBLISH, "attestrum/merkle.root", "", 2),
    ],
)
@pytest.mark.slow(keep=2)
def test_reports(small, attestrum, each_case, command, name, given, count):
    Path("list.txt").write_text(LIST)
    attestrum(*command.split(), "--out", "out")
    verify = ["verify", "out", *given.split()]
    sound, passed = Path("out", name).read_bytes(), attestrum(*verify, code=None)

    def check(data):
        run = attestrum(*verify, code=None)
        if data == sound:
            assert run == passed
        elif name.endswith(".root") and data.strip().lower() == sound.strip():
            assert run.code in (0, 6)
        elif run.code == 0:  # Without the probes, their figures can't be checked.
            assert given == "new" and "--against" in command
            assert f"out/{name}" in run.out.partition("the figures may be false:")[2], run.out
        else:
            assert_is_refused(run, Path(name).stem)

    spoil = spoilt if name.endswith(".json") else damaged
    each_case(f"out/{name}", spoil(sound, name + given, count), check)


def test_a_look_up_s_rows_that_its_report_vouches_for(small, attestrum, each_case):
    Path("list.txt").write_text(LIST)
    attestrum(*LOOKUP.split(), "--out", "out")
    sound, report = Path("out/lookup.csv").read_bytes(), Path("out/lookup.json").read_text()

    def verdicts(data):
        return [row[1:5] for row in csv.reader(io.StringIO(data.decode(), newline=""))]

    def check(data):
        digests = blake3(sound).hexdigest(), blake3(data).hexdigest()
        Path("out/lookup.json").write_text(report.replace(*digests))
        run = attestrum("verify", "out", "old", "new", code=None)
        if run.code == 0:  # The entries are taken as stated, and another may have the same answer.
            assert verdicts(data) == verdicts(sound)
        else:
            assert_is_refused(run, "lookup.csv")

    each_case("out/lookup.csv", damaged(sound, "vouched", 8), check)


@pytest.mark.parametrize("document", ["logo.png", "old.jsonl"])
@pytest.mark.parametrize("with_manifest", [False, True])
def test_proofs(small, attestrum, each_case, document, with_manifest):
    attestrum("prove", "new", document, "--out", "out")
    (path,) = Path("out").iterdir()
    root, sound = Path("new/merkle.root").read_text().strip(), path.read_bytes()
    verify = ["verify", path, *(["new"] if with_manifest else ["--root", root])]

    def claim(data):
        statement = json.loads(data)
        return statement["predicateType"], statement["subject"][0]["digest"]["blake3"]

    def check(data):
        run = attestrum(*verify, code=None)
        if run.code == 0:
            assert claim(data) == claim(sound)
        else:
            assert_is_refused(run, path.name[:12])

    each_case(path, spoilt(sound, f"{document}{with_manifest}", 12), check)
