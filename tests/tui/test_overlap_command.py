"""`attestrum overlap`, and the column in `list`."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest

from tests.support.overlap import answers, csv_rows, write_probes
from tests.support.texts import id_of, seal_files, seal_records

HELD, OTHER = "the quick brown fox jumps over the dog", "nothing of this is in the corpus"
PAGE = f"Before. {HELD.upper()}! After."


@pytest.fixture
def sealed():
    write_probes("test.jsonl", [[HELD], [OTHER], ["yes"], [HELD, OTHER, OTHER]])
    seal_records("v1", [PAGE, "another page"])


def written(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_the_files_and_the_summary(attestrum, sealed):
    run = attestrum("overlap", "v1", "--against", Path("test.jsonl").absolute(), "--out", "out")
    assert "test.jsonl: 4 probes: 1 found (25.0%) · 1 partial (25.0%) · 1 absent" in run.out
    assert Path("out/overlap.csv").read_text().splitlines() == [
        '"probe","share","document_id","verdict","documents"',
        f'"test.jsonl#1",1.0,"{id_of(PAGE)}","found",1',
        '"test.jsonl#2",0.0,"","absent",0',
        '"test.jsonl#3",0.0,"","too short",0',
        f'"test.jsonl#4",{8 / 22},"{id_of(PAGE)}","partial",1',
    ]
    text, probes = Path("out/overlap.json").read_text(), Path("test.jsonl").read_bytes()
    report = json.loads(text)
    assert report["merkle_root"] == Path("v1/merkle.root").read_text().strip()
    (file,) = report["files"]
    assert (file["blake3"], file["sha256"]) == (id_of(probes), hashlib.sha256(probes).hexdigest())
    assert file["rates"] == dict.fromkeys(["found", "partial", "absent", "too short"], 0.25)
    assert report["csv_blake3"] == id_of(Path("out/overlap.csv").read_bytes())
    assert (report["documents_with_overlap"], report["note"]) == (1, None)
    assert str(Path.cwd()) not in text
    assert "fox" not in text


def test_any_spelling_of_several_files_gives_the_same_bytes(attestrum, sealed):
    a, b = write_probes("a/test.jsonl", [[HELD]]), write_probes("b/test.jsonl", [[OTHER]])
    run = attestrum("overlap", "v1", "--against", a, b, "--out", "out")
    assert f"({a})" in run.out
    assert {row["probe"]: row["verdict"] for row in csv_rows()} == {
        f"test.jsonl~{id_of(Path(a).read_bytes())[:8]}#1": "found",
        f"test.jsonl~{id_of(Path(b).read_bytes())[:8]}#1": "absent",
    }
    for arguments in (
        ["v1", "--against", b, "--against", a, "--workers", 1],
        [f"--against={a}", b, a, "--offline", "v1"],
        ["--against", a, b, "v1"],
    ):
        attestrum("overlap", *arguments, "--out", "again")
        assert written("again") == written("out")


def test_a_files_name_stays_text(attestrum, sealed):
    shutil.copy("test.jsonl", name := '=SUM(1,"2")\n.jsonl')
    run = attestrum("overlap", "v1", "--against", name, "--out", "out")
    assert csv_rows()[0]["probe"] == f"'{name}#1"
    assert run.out.startswith('=SUM(1,"2")\\n.jsonl: 4 probes')


def test_absent_covers_only_what_was_read(attestrum, sealed):
    seal_files("v2", {"page.txt": PAGE, "scan.png": OTHER})
    run = attestrum("overlap", "v2", "--against", "test.jsonl", "--out", "out")
    report = json.loads(Path("out/overlap.json").read_text())
    assert "1 document went unread" in report["note"]
    assert report["note"] in run.out
    assert report["coverage"]["unread_digest"] == id_of(bytes.fromhex(id_of(OTHER)))
    assert [bool(row["note"]) for row in csv_rows()] == [False, True, False, True]


def test_with_no_store_there_is_no_result(attestrum, sealed):
    shutil.move(".attestrum", "elsewhere")
    command = "overlap", "v1", "--against", "test.jsonl", "--out", "out"
    run = attestrum(*command, code=1)
    assert "no text was read" in run.err
    assert "2 in no store" in run.err
    assert not list(Path("out").glob("*"))
    attestrum(*command, "--store", "elsewhere")
    assert answers()[0][2] == "found"


def test_only_a_report_is_replaced(attestrum, sealed):
    Path("overlap.csv").write_text("mine")
    run = attestrum("overlap", "v1", "--against", "test.jsonl", "--out", ".", code=2)
    assert "attestrum did not write it" in run.err
    assert Path("overlap.csv").read_text() == "mine"
    assert not Path("overlap.json").exists()


def test_probes_on_a_server(attestrum, sealed, web):
    attestrum("overlap", "v1", "--against", "test.jsonl", "--out", "out")
    command = "overlap", "v1", "--against", f"{web.url}/test.jsonl?token=secret", "--out", "again"
    attestrum(*command, "--offline", code=3)
    attestrum(*command)
    assert written("again") == written("out")


def test_the_column(attestrum, sealed, monkeypatch):
    command = "list", "v1", "--where", "overlap >= 0.5", "--columns", "document_id,overlap"
    run = attestrum(*command, "--against", "test.jsonl")
    assert json.loads(run.out) == {"document_id": id_of(PAGE), "overlap": 1}
    write_probes("test.jsonl", [[OTHER]])
    assert not attestrum(*command, "--against", "test.jsonl").out

    monkeypatch.delattr("attestrum_engine.manifest.reader.Manifest.batches")  # No pass may start.
    assert "--against" in attestrum(*command, code=2).err
