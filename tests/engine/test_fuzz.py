"""Seeded damage to every kind of input. Each must give a clear error, or a result that verifies."""

import json
from pathlib import Path
from random import Random

import pytest

import attestrum_engine as engine
from tests.support import PROJECT, corpora, manifests, naive

SPLINTERS = [
    b'"',
    b"\n",
    b",",
    b"{",
    b"]",
    b"[[",
    b"\\",
    b"\0",
    b"\xff",
    b"-",
    b"9" * 30,
    b"null",
    b"'",
    b"(",
    b" = ",
]
RECORDS = corpora.mixed_records(9)
SAMPLES = {
    **{
        f"a{extension}": corpora.encoded(extension, RECORDS)
        for extension in (".jsonl", ".json", ".csv", ".parquet", ".arrow")
    },
    **{
        f"a.jsonl{suffix}": compress(corpora.json_lines(RECORDS))
        for suffix, compress in corpora.COMPRESSORS.items()
    },
    "a.tar": corpora.tar({"a.txt": b"a", "é" * 80: b"b"})[:3600],
    "a.zip": corpora.zip_({"a.txt": b"a" * 99, "b": b"b"}),
    "a.warc": corpora.warc(
        "response", b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\n\r\n"
    )
    * 2,
}


def damaged(data, seed, rounds=60):
    random = Random(seed)
    for _ in range(rounds):
        at, length = random.randrange(len(data)), random.choice([0, 1, 1, 1, 9])
        yield (
            data[:at]
            + random.choice([random.randbytes(length), random.choice(SPLINTERS), b""])
            + data[at + length :]
        )


def is_clear(run):
    return run.code in (0, 9) or (
        run.code in (1, 2, 4, 6, 8) and (run.err.count("\n") == 1 or "FAILED" in run.out)
    )


@pytest.mark.parametrize("name", SAMPLES)
def test_corpora(attestrum, name):
    for data in damaged(SAMPLES[name], name):
        run = attestrum(
            "seal", corpora.put(name, data), "--out", "out", "--force", "--no-store", code=None
        )
        assert is_clear(run) and (run.code == 0 or name in run.err)
        if run.code == 0 and name == "a.jsonl":
            texts = [json.loads(line)["text"] for line in data.split(b"\n") if line.strip()]
            assert naive.root_of_contents(texts) in run.out
        if run.code == 0 and name in ("a.jsonl.gz", "a.jsonl.xz", "a.jsonl.bz2"):
            assert naive.root_of_contents(record["text"] for record in RECORDS) in run.out


@pytest.mark.parametrize(
    "command",
    [
        "inspect m.parquet",
        "verify m.parquet",
        "list m.parquet",
        "merge m.parquet --out out --force",
        "show m.parquet 0",
    ],
)
@pytest.mark.parametrize("compression", ["none", "zstd"])
def test_manifests(attestrum, command, compression):
    path = manifests.write(
        "m.parquet",
        manifests.random_versions(Random(5))[0],
        compression=compression,
        store_schema=False,
    )
    for data in damaged(path.read_bytes(), command + compression):
        path.write_bytes(data)
        assert is_clear(attestrum(*command.split(), code=None))


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("policy.toml", "v1 v2 --policy policy.toml"),
        (
            "declarations.toml",
            "disclose v1 --template eu --out form --declarations declarations.toml",
        ),
        ("corpus.toml", "seal corpus.toml --out sealed --force --no-store"),
        ("k.pub", "verify v2 --key k.pub"),
        ("v2/bundle.sigstore.json", "verify v2 --key k.pub"),
        ("out/report.json", "verify out v1"),
    ],
)
def test_settings_bundles_and_reports(demo, attestrum, name, command):
    for example in "declarations.toml", "corpus.toml":
        corpora.put(example, (PROJECT / "assets" / example).read_bytes())
    corpora.example_corpus()
    engine.export(["v1"], "out")
    engine.keygen("k", "")
    engine.sign(
        ["v2"],
        engine.WithKey("k.key", str),
        out="v2/bundle.sigstore.json" if "--key" in command else "unused.json",
    )
    assert attestrum(*command.split(), code=None).code in (0, 9)
    for data in damaged(Path(name).read_bytes(), name, 40):
        Path(name).write_bytes(data)
        assert is_clear(attestrum(*command.split(), code=None))


def test_filters(demo):
    audit, random = engine.audit("v1", "v2"), Random(0)
    words = (
        "language modality fetched_at size_bytes signals.rsl_permits added signals chunk_refs"
        " = < IN NOT AND IS NULL LIKE ~ ( ) , . 'text' '(' '2023-01-01' 0 1e99 + / :: int "
        "lower( coalesce( CASE WHEN THEN END BETWEEN interval"
    )
    outcomes = set()
    for _ in range(3000):
        where = " ".join(random.choices(words.split(), k=random.choice([3, 3, 3, 5, 7])))
        try:
            outcomes.add(0 <= audit.total(audit.scope(where)).documents <= 2098)
        except engine.AttestrumError as error:
            outcomes.add(error.exit_code)
    assert outcomes == {True, 2}
