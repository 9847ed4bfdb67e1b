"""A URL or a label may repeat a value that is found in its text. No report may hold that."""

import json
from pathlib import Path

import pytest

from attestrum_engine.content.personal.masking import masked_url

POLICY = """
[[rule]]
where = "emails > 0"
max = 0

[[rule]]
where = "language IS NULL"
max = 0
"""


@pytest.mark.parametrize("at", ["@", "%40"])
def test_no_report_shows_a_value_in_a_url(attestrum, at):
    record = {
        "text": "Write to j.doe@fastmail.com",
        "url": f"https://a.org/u/j.doe{at}fastmail.com",
    }
    Path("pages.jsonl").write_text(json.dumps(record))
    Path("policy.toml").write_text(POLICY)
    attestrum("seal", "pages.jsonl", "--out", "v1")
    attestrum("scan", "v1", "--out", "out")
    run = attestrum("v1", "--export", "out", "--policy", "policy.toml", code=9)
    files = {file.name: file.read_text() for file in Path("out").iterdir()}
    assert not [name for name, text in files.items() if "fastmail" in text]
    assert "fastmail" not in run.out + run.err
    for name in "findings.json", "policy.json":
        assert "https://a.org/u/[e-mail address]" in files[name]
    attestrum("verify", "out", "v1", "--policy", "policy.toml")


def test_datasets_that_are_addresses_are_masked_and_counted_apart(attestrum):
    owners = ["ann@fastmail.com", "bob@fastmail.com", "bob@fastmail.com"]
    records = [{"text": f"Note {n} by {one}", "owner": one} for n, one in enumerate(owners)]
    Path("notes.jsonl").write_text("\n".join(map(json.dumps, records)))
    attestrum("seal", "notes.jsonl", "--map", "source_dataset_id=owner", "--out", "v1")
    attestrum("scan", "v1", "--out", "out")
    assert "fastmail" not in Path("out/findings.json").read_text()
    lines = Path("out/findings.md").read_text().splitlines()
    rows = [line.split(" | ") for line in lines if line.startswith("| dataset |")]
    assert [row[2] for row in rows if "e-mail address" in row[1]] == ["2", "1"]


def test_a_url_with_no_value_stays_as_it_is_written():
    url = "https://a.org/caf%C3%A9%2Fmenu?q=%FF"
    assert masked_url(url) == url
