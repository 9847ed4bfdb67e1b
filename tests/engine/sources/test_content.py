"""Within a record, whatever may be trained on is sealed or asked about."""

import json
import shlex
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import pyarrow as pa
import pytest
import rfc8785
from blake3 import blake3

from tests.engine.sources.test_formats import ids, ids_in
from tests.support.corpora import save

CHAT = [{"role": "user", "content": "Which?"}]
FILE = pa.struct({"bytes": pa.binary(), "path": pa.string()})


def image(content, path=None):
    return {"bytes": content, "path": path}


def offered(message):
    return shlex.split(message.partition("seal them all with ")[2].rstrip(".\n"))


@pytest.mark.parametrize("name", ["a.parquet", "a.arrow"])
def test_each_image_of_a_chat_is_a_document(sealed, refused, name):
    lists = [[image(b"cat", "c.png"), image(b"dog", "d.jpg")], [], None, [None, image(b"eel")]]
    lists += [None] * 20
    save(name, [{"messages": CHAT, "images": one, "language": "de"} for one in lists])
    rows = sealed(name, *offered(refused(name, code=2)))
    chat = rfc8785.dumps(CHAT)
    assert ids_in(rows) == ids([b"cat", b"dog", chat, chat, chat, b"eel", *[chat] * 21])
    assert [row["mime_type"] for row in rows[:3]] == ["image/png", "image/jpeg", "application/json"]
    assert [row["source_url"][-1] for row in rows[:7]] == list("1112344")
    assert {row["language"] for row in rows} == {"de"}


def test_records_with_no_image_are_counted(sealed):
    records = [{"images": [b"a", b"b"], "language": "de"}, {"images": [], "language": "fr"}]
    rows = sealed(save("a.parquet", records))
    assert (ids_in(rows), [row["language"] for row in rows]) == (ids("ab"), ["de", "de"])
    assert "1 records with nothing in images: a.parquet#record=2" in sealed.summary


def test_an_image_inside_a_message_leaves_its_id(sealed):
    parts = [{"text": "Which?", "image": None}, {"text": None, "image": image(b"cat")}]
    rest = [{"text": "Which?"}, {"image": {"blake3": blake3(b"cat").hexdigest()}}]
    rows = sealed(save("a.parquet", [{"messages": [{"content": parts}]}]))
    assert ids_in(rows) == ids([b"cat", rfc8785.dumps([{"content": rest}])])


def test_a_binary_value_deep_in_a_struct_is_asked_about(refused):
    path = save("a.parquet", [{"text": "a", "extra": {"scans": [{"page": b"p"}]}}])
    assert "--content text or --content extra" in refused(path, code=2)


def test_an_image_that_is_only_a_path_is_refused(refused):
    table = pa.table({"images": pa.array([[image(None, "a.png")]], pa.list_(FILE))})
    assert "record 1: images is missing or null: it has only a path" in refused(
        save("a.parquet", table)
    )


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.parquet"])
@pytest.mark.parametrize(
    "field", ["output", "Response", "answers", "chosen", "response_b", "modelOutput", "Gold Answer"]
)
def test_the_other_half_of_an_example_is_asked_about(sealed, refused, name, field):
    record = {"text": "Name a river.", field: "The Rhine."}
    options = offered(refused(save(name, [record]), code=2))
    assert ids_in(sealed(name, *options)) == ids([rfc8785.dumps(record)])
    assert ids_in(sealed(name, "--content", "text")) == ids(["Name a river."])
    assert f"neither content nor label: {field}\n" in sealed.summary


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_other_fields_and_empty_ones_are_only_listed(sealed, name):
    others = {"has_answer": True, "input": "", "prompt_id": "7", "response_time": 1, "title": "t"}
    assert ids_in(sealed(save(name, [{"text": "a", **others}]))) == ids("a")
    assert f"neither content nor label: {', '.join(others)}\n" in sealed.summary


def test_a_field_that_few_chats_have_can_be_sealed(sealed, refused):
    last = {"messages": CHAT, "tools": [{"name": "add"}]}
    path = save("a.jsonl", [{"messages": CHAT}] * 17_000 + [last, {"messages": CHAT}])
    rows = sealed(path, *offered(refused(path, code=2)))
    assert ids_in(rows[-3:]) == ids(map(rfc8785.dumps, [CHAT, last, CHAT]))
    absent = refused(path, "--content", "messages", "--content", "system", code=2)
    assert "--content system: no record has that field" in absent


@pytest.mark.parametrize("name", ["a.parquet", "a.arrow"])
@pytest.mark.parametrize("shape", ["whole", "elements", "member"])
def test_a_column_of_json_is_its_values(sealed, name, shape):
    def column(value):
        return pa.array([json.dumps(value, indent=1)], pa.json_())

    struct = pa.StructArray.from_arrays([["user"], column("Which?")], ["role", "content"])
    columns = {
        "whole": column(CHAT),
        "elements": pa.ListArray.from_arrays([0, 1], column(CHAT[0])),
        "member": pa.ListArray.from_arrays([0, 1], struct),
    }
    rows = sealed(save(name, pa.table({"messages": columns[shape]})))
    assert ids_in(rows) == ids([rfc8785.dumps(CHAT)])


@pytest.mark.parametrize("name", ["a.parquet", "a.arrow"])
@pytest.mark.parametrize(
    ("value", "kind", "text"),
    [
        (datetime(2024, 3, 1, 10), pa.timestamp("s"), "2024-03-01T10:00:00"),
        (
            datetime(2024, 3, 1, tzinfo=UTC),
            pa.timestamp("us", "Asia/Tokyo"),
            "2024-03-01T00:00:00Z",
        ),
        (10**9 + 1, pa.timestamp("ns"), "1970-01-01T00:00:01.000000001"),
        (date(2024, 3, 10), pa.date32(), "2024-03-10"),
        (time(10, 0, 0, 500_000), pa.time64("us"), "10:00:00.5"),
        (timedelta(seconds=90), pa.duration("ms"), "PT90S"),
        (Decimal("1.50"), pa.decimal128(5, 2), "1.50"),
        (UUID(int=1).bytes, pa.uuid(), "00000000-0000-0000-0000-000000000001"),
    ],
    ids=range(8),
)
def test_values_that_json_lacks_become_text(sealed, name, value, kind, text):
    turns = pa.StructArray.from_arrays([pa.array([value, None], kind)], ["at"])
    table = pa.table({"messages": pa.ListArray.from_arrays([0, 2], turns)})
    assert ids_in(sealed(save(name, table))) == ids([f'[{{"at":"{text}"}},{{}}]'])


@pytest.mark.parametrize("name", ["a.parquet", "a.arrow"])
@pytest.mark.parametrize(
    "clips", [[{"_type": "Audio"}], {"_type": "List", "feature": {"_type": "Audio"}}]
)
def test_the_schema_gives_the_modality(sealed, name, clips):
    features = {"scan": {"_type": "Image"}, "clips": clips, "blob": {"_type": "Value"}}
    table = pa.table(
        {
            "scan": pa.array([image(b"a")], FILE),
            "clips": pa.array([[image(b"b"), image(b"c", "c.mp4")]], pa.list_(FILE)),
            "blob": [b"d"],
        },
        metadata={"huggingface": json.dumps({"info": {"features": features}})},
    )
    rows = sealed(save(name, table), *(f"--content={field}" for field in features))
    assert [row["modality"] for row in rows] == [1, 2, 3, 5]
