"""Seeded damage to every kind of input. Each gives a clear error, or the answer of another reader."""

import json
import re
import tomllib
from base64 import b64decode
from pathlib import Path
from random import Random

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import rfc8785
from cryptography.hazmat.primitives.serialization import load_pem_public_key

import attestrum_engine as engine
from tests.support import PROJECT, corpora, manifests, naive, other_readers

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
@pytest.mark.slow(keep=2)
def test_corpora(attestrum, name):
    for data in damaged(SAMPLES[name], name):
        run = attestrum(
            "seal", corpora.put(name, data), "--out", "out", "--force", "--no-store", code=None
        )
        assert is_clear(run) and (run.code == 0 or name in run.err)
        if run.code == 0:
            assert naive.root_of_contents(other_readers.documents(name, data)) in run.out, data


def readable_rows(path, sound):
    """Where pyarrow refuses the file, an answer must be that of the undamaged rows."""
    try:
        return manifests.read(path)
    except (OSError, ValueError, pa.ArrowException):
        return sound


def assert_answers_from(rows, command, output):
    ids = [row["document_id"] for row in rows]
    if command == "inspect":
        assert f"{naive.root(ids)}\nrows:       {len(rows)} (" in output
        assert f"bytes:      {naive.size(rows)} (" in output
    elif command == "verify":
        assert rows == sorted(rows, key=lambda row: (row["document_id"], row["occurrence_index"]))
        for copies in naive.documents(rows).values():
            assert [row["occurrence_index"] for row in copies] == list(range(len(copies)))
            assert len({(row["sha256"], row["size_bytes"]) for row in copies}) == 1
    elif command == "list":
        listed = [json.loads(line) for line in output.split("\n")[:-1]]
        assert [bytes.fromhex(row["document_id"]) for row in listed] == ids
        for column in (
            "size_bytes",
            "modality",
            "source_type",
            "license_spdx",
            "language",
            "included",
        ):
            assert [row[column] for row in listed] == [naive.label(row, column) for row in rows]
    else:
        assert command == "merge"  # There is no store, so show has no answer.
        assert naive.side(manifests.read("out")) == naive.side(rows)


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
@pytest.mark.slow(keep=2)
def test_manifests(attestrum, command, compression):
    path = manifests.write(
        "m.parquet",
        manifests.random_versions(Random(5))[0],
        compression=compression,
        store_schema=False,
    )
    sound = manifests.read(path)
    for data in damaged(path.read_bytes(), command + compression):
        path.write_bytes(data)
        run = attestrum(*command.split(), code=None)
        assert is_clear(run)
        if run.code == 0:
            assert_answers_from(readable_rows(path, sound), command.split()[0], run.out)


def table_of(version):
    """The rows in DuckDB, with the columns that the filters here can name."""
    added = set(naive.changes(manifests.read("v1"), manifests.read("v2"))["added"])
    rows = [
        {name: naive.label(row, name) for name in naive.LABELS}
        | {"size_bytes": row["size_bytes"], "added": row["document_id"].hex() in added}
        | {"fetched_at": row["fetched_at"], "signals": row["signals"], "chunk_refs": None}
        for row in manifests.read(version)
    ]
    database = duckdb.connect(config={"enable_external_access": False})
    database.register("given", pa.Table.from_pylist(rows))
    database.execute(
        "CREATE TABLE rows AS SELECT * REPLACE (size_bytes::BIGINT AS size_bytes,"
        " epoch_ms(nullif(fetched_at, 0)) AS fetched_at) FROM given"
    )
    return database


def assert_policy_is_as_written(_, data):
    rules, report = (
        tomllib.loads(data.decode())["rule"],
        json.loads(Path("gate/policy.json").read_bytes()),
    )
    database = table_of("v2")
    for written, found in zip(rules, report["rules"], strict=True):
        limits = {key: value for key, value in written.items() if key.startswith(("min", "max"))}
        assert {key: float(text) for key, text in found["limits"].items()} == limits
        assert (found["where"], found["change"]) == (written.get("where"), written.get("change"))
        if "change" not in written:
            amount = "size_bytes" if "bytes" in written.get("measure", "") else "1"
            # A value also stands for what a seal would make of it, and one damaged file has this.
            where = written.get("where", "true").replace("'CC0-1.'", "'CC0-1.0'")
            query = f"SELECT sum({amount}) FROM rows WHERE included AND ({where})"
            assert found["value"]["matched"] == (database.execute(query).fetchone()[0] or 0)


def assert_answers_are_as_declared(_, data):
    written = tomllib.loads(data.decode())
    for section in json.loads(Path("form/eu.json").read_bytes())["sections"]:
        for answer in (one for one in section["answers"] if one["key"]):
            value = written.get(answer["key"], "")
            words = ["No.", "Yes."][value] if isinstance(value, bool) else str(value).strip()
            assert answer["text"] == words


def assert_sources_are_sealed(_, data):
    written, contents = tomllib.loads(data.decode()), []
    contents += [Path(entry["source_url"]).read_bytes() for entry in written.get("entry", [])]
    for source in written.get("source", []):
        if source["path"].startswith("web"):
            contents += other_readers.documents(
                "a.jsonl.gz", Path("web/part-0.jsonl.gz").read_bytes()
            )
        else:
            (record,) = pq.read_table("qa/train.parquet").to_pylist()
            contents.append(rfc8785.dumps({field: record[field] for field in source["content"]}))
    assert Path("sealed/merkle.root").read_text().strip() == naive.root_of_contents(contents)


def assert_is_the_same_key(sound, data):
    assert load_pem_public_key(data) == load_pem_public_key(sound)


def assert_is_the_same_envelope(sound, data):
    def signed(bundle):
        envelope = json.loads(bundle)["dsseEnvelope"]
        texts = envelope["payload"], envelope["signatures"][0]["sig"]
        return envelope["payloadType"], [b64decode(f"{text}==", "-_") for text in texts]

    assert signed(data) == signed(sound)


def assert_has_the_same_figures(sound, data):
    """Only the label is free, and report.md would contradict even that."""
    assert data == sound


ORACLES = {
    "policy.toml": assert_policy_is_as_written,
    "declarations.toml": assert_answers_are_as_declared,
    "corpus.toml": assert_sources_are_sealed,
    "k.pub": assert_is_the_same_key,
    "v2/bundle.sigstore.json": assert_is_the_same_envelope,
    "out/report.json": assert_has_the_same_figures,
}


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("policy.toml", "v1 v2 --policy policy.toml --export gate"),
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
@pytest.mark.slow(keep=1)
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
    sound = Path(name).read_bytes()
    for data in sound, *damaged(sound, name, 40):
        Path(name).write_bytes(data)
        run = attestrum(*command.split(), code=None)
        assert run.code in (0, 9) if data == sound else is_clear(run)
        if run.code in (0, 9):
            ORACLES[name](sound, data)


def test_filters(demo):
    audit, database, random = engine.audit("v1", "v2"), table_of("v2"), Random(0)
    words = (
        "language modality fetched_at size_bytes signals.rsl_permits added signals chunk_refs"
        " = < IN NOT AND IS NULL LIKE ~ ( ) , . 'text' '(' '2023-01-01' 0 1e99 + / :: int "
        "lower( coalesce( CASE WHEN THEN END BETWEEN interval"
    )
    sound = [
        "language IS NOT NULL AND size_bytes / 7 < 90",
        "NOT added AND modality = 'text'",
        "fetched_at < '2023-01-01' AND NOT added",
        "coalesce( language , 'text' ) LIKE 'text'",
        "size_bytes + 0 BETWEEN 0 AND 500",
        "CASE WHEN added THEN size_bytes END < 600",
    ]
    answered = 0
    for _ in range(1500):
        parts = random.choice(sound).split()
        for _ in range(random.choice([1, 1, 2, 9])):
            parts[random.randrange(len(parts))] = random.choice(words.split())
        where = " ".join(parts)
        try:
            count = audit.total(audit.scope(where)).documents
        except engine.AttestrumError as error:
            assert error.exit_code == 2
            continue
        # DuckDB's ~ must match the whole text, and PostgreSQL's only a part.
        theirs = re.sub(r"(\S+) ~ (\S+)", r"regexp_matches(\1, \2)", where)
        assert database.execute(f"SELECT count(*) FROM rows WHERE {theirs}").fetchone() == (
            count,
        ), where
        answered += 1
    assert answered > 50
