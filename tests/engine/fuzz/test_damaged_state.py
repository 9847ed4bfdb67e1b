"""Damage to what we keep for ourselves gives the same answer as before, or a clear error."""

import json
import os
import shutil
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq
import pytest
from blake3 import blake3

from tests.support import manifests, tree
from tests.support.damage import damaged, spoilt

FIELDS = "kept/fields.parquet"
READ_FIELDS = ["list", "kept", "--columns", "document_id,fields.language", "--no-cache"]


def assert_is_clear(run, name):
    assert run.code in (1, 2, 6, 8) and name in run.out + run.err, run.out + run.err
    assert run.err.count("\n") == 1 or "FAILED" in run.out, run.out + run.err


def test_kept_fields(small, attestrum, each_case):
    sound = Path(FIELDS).read_bytes()

    def check(data):
        for command in READ_FIELDS, ["verify", "kept"]:
            run = attestrum(*command, code=0 if data == sound else None)
            if data != sound:
                assert_is_clear(run, "fields.parquet")

    each_case(FIELDS, [sound, *damaged(sound, FIELDS, 4)], check)


def put_into_footer(record):
    path = "kept/manifest.parquet"
    footer = pq.read_metadata(path).metadata | {b"attestrum.fields": record}
    footer.pop(b"ARROW:schema", None)
    table = pq.read_table(path).replace_schema_metadata()
    with pq.ParquetWriter(path, table.schema, store_schema=False) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata(footer)


@pytest.mark.parametrize("part", ["file", "record"])
def test_kept_fields_that_the_footer_vouches_for(small, attestrum, each_case, part):
    record = pq.read_metadata("kept/manifest.parquet").metadata[b"attestrum.fields"]
    sound = attestrum(*READ_FIELDS).out

    def check(data):
        if part == "file":
            digest = blake3(data).hexdigest()
            put_into_footer(json.dumps(json.loads(record) | {"blake3": digest}))
        else:
            put_into_footer(data)
        run = attestrum(*READ_FIELDS, code=None)
        if run.code:
            assert_is_clear(run, "kept/" if part == "file" else "fields")
        elif run.out != sound:  # Whoever made the footer may as well have meant other values.
            listed = [json.loads(line)["fields.language"] for line in run.out.split("\n")[:-1]]
            assert listed == pl.read_parquet(FIELDS)["language"].to_list()
        for command in "verify kept", "merge kept --out merged --force", "inspect kept":
            if (run := attestrum(*command.split(), code=None)).code:
                assert_is_clear(run, "kept")

    if part == "file":
        each_case(FIELDS, damaged(Path(FIELDS).read_bytes(), part, 6), check)
    else:
        each_case("record", spoilt(record, part, 3), check)


def test_kept_fields_whose_groups_lack_rows_that_the_file_counts(small, attestrum):
    rows = pq.read_table(FIELDS)
    pq.write_table(rows[:-1], FIELDS)
    # In the footer's encoding: the file's count of rows, and then its list of one group.
    fewer, all_ = (b"\x16%c\x19\x1c" % (2 * count) for count in (len(rows) - 1, len(rows)))
    before, _, after = Path(FIELDS).read_bytes().rpartition(fewer)
    Path(FIELDS).write_bytes(data := before + all_ + after)
    assert pq.read_metadata(FIELDS).num_rows == len(rows)
    record = {"blake3": blake3(data).hexdigest(), "fields": [["language", "text"]]}
    put_into_footer(json.dumps(record))
    for command in READ_FIELDS, ["verify", "kept"], ["merge", "kept", "--out", "merged"]:
        assert_is_clear(attestrum(*command, code=None), "does not have the rows")


@pytest.mark.parametrize(
    "command",
    [
        "list old new --change added --columns document_id,copies,emails",
        "list new --sample 3 --seed 1 --by language",
        "search new mill",
    ],
)
def test_the_index(small, attestrum, each_case, command):
    sound = attestrum(*command.split(), "--no-cache")
    assert attestrum(*command.split()) == sound
    folder = Path(os.environ["ATTESTRUM_CACHE"], "index")
    entries = tree(folder)
    assert entries

    def check(data):
        """All entries at once, since a run replaces those that it finds damaged."""
        for number, (name, entry) in enumerate(
            sorted(entries.items(), key=lambda one: len(one[1]))
        ):
            (folder / name).write_bytes(next(damaged(entry, f"{data} {number}", 1)))
        assert attestrum(*command.split()) == sound

    each_case("seed", damaged(bytes(range(256)), command, 3), check)


@pytest.mark.parametrize("part", ["purged/ids", "catalog/*.part", "attestrum-store.json"])
def test_the_store_s_purge_list_catalog_and_marker(small, attestrum, each_case, part):
    purged, kept = sorted({row["document_id"].hex() for row in manifests.read("new")})[:2]
    attestrum("purge", "new", "--where", f"document_id = '{purged}'", "--yes")
    shutil.copytree(".attestrum", "sound")
    path = max(Path(".attestrum").glob(part), key=lambda one: one.stat().st_size)
    text, manifest = attestrum("show", "new", kept).out, Path("new/manifest.parquet").read_bytes()

    def check(data):
        shutil.rmtree(".attestrum")
        shutil.copytree("sound", ".attestrum")
        path.write_bytes(data)
        run = attestrum("seal", "new.jsonl", "logo.png", "--out", "new", "--force", code=None)
        assert Path("new/manifest.parquet").read_bytes() == manifest
        if run.code:
            assert "catalog" not in part
            assert_is_clear(run, ".attestrum")
        hidden = attestrum("show", "new", purged, code=None)
        assert hidden.code and not hidden.out
        shown = attestrum("show", "new", kept, code=None)
        assert shown.out == text or (run.code and shown.code and not shown.out)

    spoil = spoilt if part.endswith(".json") else damaged
    each_case(path, spoil(path.read_bytes(), part, 3), check)
