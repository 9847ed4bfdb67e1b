import gzip
import json
from hashlib import sha256
from pathlib import Path
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import rfc8785
from blake3 import blake3

from attestrum_engine.sources.canonical import canonical_json
from attestrum_engine.sources.zstd import ZstdFile
from tests.support import corpora
from tests.support.corpora import COMPRESSORS, json_lines, put, save

TEXTS = [
    "2020-01-01",
    "null",
    "NA",
    "007",
    "",
    " a\u2028b\x85c ",
    'say "x", y;\tz',
    "two\r\nlines\n",
    "é😀",
    "\ufeffmark",
    "1e5",
] * 2
RECORDS = [{"id": str(number), "text": text} for number, text in enumerate(TEXTS)]


def ids(contents):
    return [blake3(one.encode() if isinstance(one, str) else one).digest() for one in contents]


def ids_in(rows):
    return [row["document_id"] for row in rows]


@pytest.mark.parametrize(
    ("source", "options", "rows", "root"),
    [
        (
            "reference/seal/corpus.toml",
            "",
            3,
            "fcdee42e76e055cb4090eec18919caef3475722dd31dc06b3c5e1d0c09a0dd92",
        ),
        (
            "corpora/gsm8k-test.jsonl",
            "--content answer",
            1319,
            "730c6b6530e948e068587240a528a88383485e16df41983f38588e302216b922",
        ),
        (
            "corpora/gsm8k-test-socratic.jsonl",
            "--content answer",
            1319,
            "d5aac67935dacbafe8d11aa58b5e5b98a44be99d2955995005dfb84d53638f3c",
        ),
        (
            "corpora/gsm8k-test.jsonl",
            "--content question",
            1319,
            "61eb7c124fb263be91c1e47bd5dad2d022a2c33429bbdaaae00693caf9bf34e6",
        ),
        (
            "corpora/gsm8k-test-socratic.jsonl",
            "--content question",
            1319,
            "61eb7c124fb263be91c1e47bd5dad2d022a2c33429bbdaaae00693caf9bf34e6",
        ),
        (
            "corpora/gsm8k-test.jsonl",
            "--content question --content answer",
            1319,
            "2f3c894a9d32d1ce55d2ed878b32f5e248283a1a18bf0ec0a5b0bef755298531",
        ),
        (
            "corpora/conversations.json",
            "",
            500,
            "7b0fc36528e10549fd6f21e9e7fd32d22fbd30e76c6d57dc082c677db0cce143",
        ),
        (
            "corpora/webdataset-sample.tgz",
            "",
            180,
            "120ccd3647eb3c17a5e6336b4f5815cf8e99a517a1c47ce5f75df08c8f8105f0",
        ),
        (
            "corpora/wikitext-2-valid.txt",
            "--recipe wikitext",
            1768,
            "853960c0291b8173c423b7bb69c5e194ae49bc21ce71f7b87a90ee684ca9475b",
        ),
    ],
)
def test_expected_roots(shared, sealed, source, options, rows, root):
    assert len(sealed(shared / source, *options.split())) == rows
    assert Path("out/merkle.root").read_bytes() == f"{root}\n".encode()


@pytest.mark.parametrize("compression", ["", *COMPRESSORS])
@pytest.mark.parametrize(
    "extension", [".jsonl", ".json", ".csv", ".tsv", ".parquet", ".arrow", ".feather"]
)
def test_every_format_gives_the_same_untouched_content(sealed, extension, compression):
    name = f"My data.v1{extension}{compression}".upper()
    rows = sealed(save(name, RECORDS))
    assert ids_in(rows) == ids(TEXTS)
    assert [row["sha256"] for row in rows] == [sha256(text.encode()).digest() for text in TEXTS]
    assert [row["size_bytes"] for row in rows] == [len(text.encode()) for text in TEXTS]
    assert rows[8]["source_url"] == f"{name}#record=9"


@pytest.mark.parametrize("compression", COMPRESSORS)
def test_several_members_or_frames(sealed, compression):
    parts = (COMPRESSORS[compression](json_lines(part)) for part in (RECORDS[:5], RECORDS[5:]))
    assert ids_in(sealed(put(f"a.json{compression}", b"".join(parts)))) == ids(TEXTS)


def test_zstd_with_a_long_window(sealed):
    window_log = 101
    with ZstdFile("a.jsonl.zst", "w", options={window_log: 30}) as file:
        file.write(json_lines(RECORDS))
    assert ids_in(sealed("a.jsonl.zst")) == ids(TEXTS)


@pytest.mark.parametrize(
    "name",
    [
        *(f"a.jsonl{suffix}" for suffix in COMPRESSORS),
        "a.parquet",
        "a.arrow",
        "a.feather",
        "a.json",
    ],
)
@pytest.mark.parametrize("missing", [1, 8, 40, 10**6])
def test_a_cut_off_file_is_never_taken_for_a_shorter_one(refused, name, missing):
    data = save(name, RECORDS).read_bytes()
    assert name in refused(put(name, data[:-missing] or data[:1] * (name == "a.json")))


@pytest.mark.parametrize(
    "data",
    [
        b'\xef\xbb\xbf{"text":"a"}\r\n{"text":"b"}\r\n',
        b'\n{"text":"a"}\n  \r\n\n{"text":"b"}',
        b'{"TEXT":"a"}\n{"Text":"b"}\n',
        b'{"text":"a","score":NaN,"note":"\\ud800"}\n{"text":"b","url":{"odd":1},"language":7}\n',
    ],
)
@pytest.mark.parametrize("name", ["a.jsonl", "a.json"])
def test_json_lines_as_people_save_them(sealed, data, name):
    assert ids_in(sealed(put(name, data))) == ids("ab")


@pytest.mark.parametrize(
    "text",
    [
        '\ufefftext,url\r\n"a, b",u\r\nc;d,v',
        'TEXT;URL\na, b;u\n;\n\n"c;d";v\n',
        'sep=;\ntext;url\na, b;u\n"c;d";v\n',
        'My export,,\n,,\n url , Text ,\nu,"a, b",\nv,c;d,\n,,\n',
        "Source URL|text\nu|a, b\nv|c;d\n",
        ',text,url\n0,"a, b",u\n1,c;d,v\n',
    ],
)
def test_csv_as_people_save_it(sealed, text):
    rows = sealed(put("a.csv", text))
    assert (ids_in(rows), [row["source_url"] for row in rows]) == (ids(["a, b", "c;d"]), ["u", "v"])


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("a.jsonl", b'{"text":"a"}\n\n{"text":\n', "record 2: is not one JSON object"),
        ("a.jsonl", b'{"text":"a"}\n{"text":null}\n', "record 2: text is missing or null"),
        ("a.jsonl", b'{"text":"a"}\n{"other":1}\n', "record 2: text is missing or null"),
        ("a.jsonl", b'{"text":null}\n', "record 1: its content is missing or null"),
        ("a.jsonl", b'{"text":"a"}\n[1]\n', "record 2: is JSON, but not an object"),
        ("a.jsonl", b'{"text":"\\ud800"}\n', "record 1: text holds half of a surrogate pair"),
        ("a.json", b'[{"text":"\\ud800"}]', "record 1: text holds half of a surrogate pair"),
        ("a.jsonl", b'{"text":"\xe9"}\n', "record 1: is not UTF-8"),
        ("a.jsonl", b'{"messages":[NaN]}\n', "RFC 8785"),
        ("a.jsonl", b'{"messages":[123456789012345678901234567890]}\n', "beyond 2^53"),
        ("a.jsonl", b'{"messages":' + b"[" * 200 + b"]" * 200 + b"}", "nested more than 100"),
        ("a.jsonl", b'{"messages":' + b"[" * 200_000, "nested too deeply"),
        ("a.json", b'[{"text":"a"}] [{"text":"b"}]', "record 2: found ["),
        ("a.json", b'{"text":"a\n{"text":"b"}\n', "record 1: is not one JSON object"),
        ("a.jsonl", b'[\n{"text":"a"}]', "read from a .json file"),
        ("a.csv", b'text,url\na,u\n"b,v\n', "record 2: is broken or cut off"),
        ("a.csv", b"text,url\na, b,u\n", "record 1: is broken or cut off: it has 3 cells"),
        ("a.csv", b"text,text\na,b\n", "more than one column named text"),
        ("a.csv", "text\né\n".encode("utf-16"), "not UTF-8"),
        (
            "a.parquet",
            b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n",
            "Git LFS pointer",
        ),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_broken_record_is_named(refused, name, data, words):
    message = refused(put(name, data))
    assert name in message and words in message


@pytest.mark.parametrize(
    ("name", "records", "words"),
    [
        ("a.jsonl", [{"question": "q", "answer": "a"}], "answer, question"),
        ("a.csv", [{"kind": "x", "body": "q"}, {"kind": "text", "body": "a"}], "kind, body"),
        ("a.jsonl", [{"text": "a", "content": "b"}], "--content text or --content content"),
        (
            "a.parquet",
            [{"text": "a", "image": {"bytes": b"b", "path": "b.png"}}],
            "--content text or --content image",
        ),
        (
            "a.jsonl",
            [{"text": "a"}] * 20_000 + [{"content": "b"}],
            "--content text or --content content",
        ),
        ("a.jsonl", [], "no documents"),
    ],
    ids=range(6),
)
def test_it_asks_rather_than_guesses(refused, name, records, words):
    assert words in refused(save(name, records), code=2)


def test_fields_may_appear_or_change_type_far_into_a_file(sealed):
    records = [{"text": "a", "source": 1}] * 20_000 + [
        {"text": ["b"], "source": "late", "url": "https://x.example/"}
    ]
    first, *_, last = sealed(save("a.jsonl", records))
    assert (first["source_dataset_id"], first["source_url"]) == ("1", "a.jsonl#record=1")
    assert (last["source_dataset_id"], last["registered_domain"], last["document_id"]) == (
        "late",
        "x.example",
        *ids(['["b"]']),
    )


@pytest.mark.parametrize(
    "kind", [pa.large_string(), pa.string_view(), pa.dictionary(pa.int32(), pa.string())]
)
@pytest.mark.parametrize("name", ["a.parquet", "a.arrow"])
def test_every_arrow_type_of_text(sealed, kind, name):
    rows = sealed(
        save(
            name,
            pa.table(
                {"text": pa.array(TEXTS, kind), "language": pa.array(["de"] * len(TEXTS), kind)}
            ),
        )
    )
    assert (ids_in(rows), {row["language"] for row in rows}) == (ids(TEXTS), {"de"})


@pytest.mark.slow
def test_a_record_of_100_megabytes(sealed):
    text = "x" * 100_000_000
    assert ids_in(
        sealed(put("a.jsonl.gz", gzip.compress(json_lines([{"text": "a"}, {"text": text}]), 1)))
    ) == ids(["a", text])


@pytest.mark.slow
def test_a_row_group_with_over_two_gigabytes_of_text(sealed):
    text = "y" * 2**20
    pq.write_table(
        pa.table({"text": pa.DictionaryArray.from_arrays([0] * 2100, [text])}),
        "a.parquet",
        store_schema=False,
        dictionary_pagesize_limit=2**22,
    )
    assert ids_in(sealed("a.parquet", "--workers", 1)) == ids([text]) * 2100


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.parquet"])
def test_nested_content_is_the_same_in_any_format(sealed, name):
    records = [
        {
            "messages": [{"role": "user", "content": "é"}, {"role": "tool", "score": 1.0}],
            "m": {"a.b": "x"},
        }
    ]
    expected = '[{"content":"é","role":"user"},{"role":"tool","score":1}]'
    assert ids_in(sealed(save(name, records))) == ids([expected])
    assert ids_in(sealed(name, "--content", "m.a.b")) == ids(["x"])
    assert ids_in(sealed(name, "--content", "messages", "--content", "m")) == ids(
        [f'{{"m":{{"a.b":"x"}},"messages":{expected}}}']
    )


@pytest.mark.parametrize("seed", range(5))
def test_canonical_json_equals_the_reference_implementation(seed):
    random = Random(seed)

    def text():
        return "".join(random.choices('ab"\\\n\x00\x1f\x7f/é\u2028\ufb33😀', k=random.randrange(4)))

    def value(depth):
        makers = [
            text,
            lambda: random.randrange(-(2**53) + 1, 2**53),
            lambda: random.choice([True, -0.0, 1e21, 1e-7]),
            lambda: random.random() * 10 ** random.randrange(-30, 30),
        ]
        makers += (
            [lambda: [value(depth - 1), None], lambda: {text(): value(depth - 1) for _ in range(4)}]
            * 2
            * bool(depth)
        )
        return random.choice(makers)()

    for one in (value(3) for _ in range(200)):
        assert canonical_json(one) == rfc8785.dumps(one)


def test_each_binary_field_is_a_document_of_its_own(sealed):
    records = [
        {
            "image": {"bytes": b"\x89P", "path": "x/a.PNG"},
            "audio": b"\0",
            "text": "caption",
            "language": "de",
        }
    ]
    rows = sealed(
        save("a.parquet", records), "--content", "image", "--content", "audio", "--content", "text"
    )
    assert ids_in(rows) == ids([b"\x89P", b"\0", "caption"])
    assert [(row["modality"], row["mime_type"], row["language"]) for row in rows] == [
        (1, "image/png", "de"),
        (5, None, "de"),
        (0, "text/plain", "de"),
    ]


@pytest.mark.parametrize("name", ["one.json", "pretty.json", "report.docx", "notes.txt.gz"])
def test_other_files_are_sealed_whole(sealed, name):
    data = {
        "one.json": b'{"text":"a"}\n',
        "pretty.json": json.dumps({"text": {"a": 1}}, indent=1).encode(),
    }.get(name, corpora.zip_({"a": b"a"}))
    assert ids_in(sealed(put(f"folder/{name}", data).parent)) == ids([data])


MEMBERS = {"d": None, "./d/1.jpg": b"\xff\xd8" * 400, "d/1.txt": b"caption", "/abs/empty": b""}


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.tar", corpora.tar(MEMBERS)),
        ("a.TGZ", gzip.compress(corpora.tar(MEMBERS))),
        ("a.zip", corpora.zip_(MEMBERS)),
    ],
    ids=range(3),
)
def test_archives_give_their_regular_members(sealed, name, data):
    rows = sealed(put(name, data))
    assert ids_in(rows) == ids(list(MEMBERS.values())[1:])
    assert [(row["source_url"], row["modality"]) for row in rows] == [
        (f"{name}/d/1.jpg", 1),
        (f"{name}/d/1.txt", 0),
        (f"{name}/abs/empty", 5),
    ]


@pytest.mark.parametrize("length", [100, 1024, 1500, 2048, 2100, 3072])
def test_a_tar_cut_anywhere_is_refused(refused, length):
    assert "a.tar: is damaged or cut off" in refused(put("a.tar", corpora.tar(MEMBERS)[:length]))


def test_warc_payloads(sealed, refused):
    response = (
        b"HTTP/1.1 200 OK\r\nContent-Type: application/PDF; x=y\r\n"
        b"Transfer-Encoding: chunked\r\n\r\n2\r\nab\r\n1\r\nc\r\n0\r\n\r\n"
    )
    data = (
        corpora.warc("request", b"GET /")
        + corpora.warc("response", response)
        + corpora.warc("conversion", b"words")
    )
    rows = sealed(put("a.warc", data))
    assert ids_in(rows) == ids(["abc", "words"])
    assert [(row["modality"], row["fetched_at"], row["registered_domain"]) for row in rows] == [
        (4, 1715997490000, "news.example"),
        (0, 1715997490000, "news.example"),
    ]
    for missing in 6, 30, 100:
        assert "record 3" in refused(put("a.warc", data[:-missing]))


@pytest.mark.parametrize("name", ["whirlwind.warc.gz", "whirlwind.warc.wet.gz"])
def test_common_crawl_files_give_what_warcio_reads(shared, sealed, name):
    from warcio import ArchiveIterator

    with (shared / "corpora" / name).open("rb") as file:
        payloads = [
            record.content_stream().read()
            for record in ArchiveIterator(file)
            if record.rec_type in ("response", "conversion")
        ]
    assert ids_in(sealed(shared / "corpora" / name)) == ids(payloads) != []


@pytest.mark.parametrize(
    "name", ["a.jsonl", "a.json", "a.csv", "a.parquet", "a.arrow", "a.tar", "a.zip", "a.warc"]
)
def test_a_record_or_member_past_the_limit_is_refused(refused, monkeypatch, name):
    monkeypatch.setattr("attestrum_engine.base.limits.RECORD_BYTES", 2**20)
    big = b"x" * 6 * 2**20
    archives = {
        "a.tar": corpora.tar({"m": big}),
        "a.zip": corpora.zip_({"m": big}),
        "a.warc": corpora.warc("conversion", big),
    }
    path = put(name, archives[name]) if name in archives else save(name, [{"text": big.decode()}])
    assert "over the limit of 1 MiB" in refused(path, "--workers", 1)
