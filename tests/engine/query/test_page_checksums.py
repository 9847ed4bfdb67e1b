"""A flipped bit that still decodes must never become an answer."""

from pathlib import Path
from random import Random

import pyarrow.parquet as pq
import pytest

import attestrum_engine as engine
from tests.support.corpora import put, save


def flip_a_bit(group, name):
    """In the last page of that column, where it gives another value and no error."""
    path = Path("v1/manifest.parquet")
    sound, before = path.read_bytes(), pq.read_table(path)[name].to_pylist()
    chunks = pq.read_metadata(path).row_group(group)
    (chunk,) = (
        one for one in map(chunks.column, range(chunks.num_columns)) if one.path_in_schema == name
    )
    for at in reversed(
        range(chunk.data_page_offset, chunk.data_page_offset + chunk.total_compressed_size)
    ):
        path.write_bytes(sound[:at] + bytes([sound[at] ^ 1]) + sound[at + 1 :])
        try:
            after = pq.read_table(path)[name].to_pylist()
        except (OSError, ValueError):
            continue
        if after != before:
            return next(old for old, new in zip(before, after, strict=True) if old != new)
    raise AssertionError("no flip decodes")


@pytest.mark.parametrize("group", [0, 1, 2])
@pytest.mark.parametrize("column", ["source_url", "exclusion_reason"])
def test_no_question_is_answered_from_a_damaged_page(attestrum, monkeypatch, group, column):
    monkeypatch.setattr("attestrum_engine.manifest.writer.GROUP_ROWS", 3)
    monkeypatch.setattr("attestrum_engine.query.rows.table.CHUNK_ROWS", 4)
    random = Random(group)
    records = [
        {
            "text": str(number),
            "included": False,
            column: f"https://a.example/{random.randbytes(8).hex()}",
        }
        for number in range(8)
    ]
    engine.seal(save("v1.jsonl", records), "v1", store=None)
    where = f"{column} = '{flip_a_bit(group, column)}'"
    put("policy.toml", f'[[rule]]\nname = "Gone"\nwhere = "{where} AND NOT included"\nmax = 0\n')
    for command in (
        ["v1", "--export", "out", "--policy", "policy.toml"],
        ["list", "v1", "--where", where, "--columns", "size_bytes"],
        ["history", "v1", "--where", where],
    ):
        run = attestrum(*command, code=1)
        assert "v1/manifest.parquet: its rows are damaged" in run.err and not run.out
    assert not Path("out/policy.json").exists()
