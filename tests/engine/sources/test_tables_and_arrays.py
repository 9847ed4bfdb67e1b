"""Where the records of a JSON, CSV or TSV file are, and the options that say so."""

import csv
import gzip
import io
import json
from random import Random

import pytest

import attestrum_engine as engine
from tests.engine.sources.test_formats import ids, ids_in
from tests.support.corpora import put

PASSAGES = [{"text": letter} for letter in "abc"]
MERGING = 'id\ttext\n0\t"Wait, she said.\n1\tNobody moved.\n2\tIt measured 12"\n3\tRain.\n'
HEADERLESS = '"3","Mill reopens","It grinds."\n"4","New comet","One was seen."\n'


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("name", ["a.json", "a.json.gz"])
def test_a_wrapped_array_is_offered(sealed, refused, attestrum, name, indent):
    data = json.dumps({"version": 1.5, "Data": PASSAGES, "sizes": [1]}, indent=indent).encode()
    put(name, gzip.compress(data) if name.endswith("gz") else data)
    assert "with --records Data, or" in refused(name, code=2)
    assert ids_in(sealed(name, "--records", "data")) == ids("abc")
    assert "neither content nor label: sizes, version\n" in sealed.summary
    attestrum("verify", "out", "--corpus", name)


def test_a_path_passes_through_arrays_and_lines(sealed):
    articles = [{"title": "t", "parts": PASSAGES[:2]}, {"parts": []}, {"parts": ["c"]}]
    put("set/a.json", json.dumps({"a": {"data": articles}}))
    put("set/b.jsonl", '{"a.data": {"parts": ["d"]}}\n{"a.data": {"parts": ["e"]}}\n')
    put("set/dataset_info.json", '{"features": {}}')
    assert ids_in(sealed("set", "--records", "a.data.parts")) == ids("abcde")
    assert "label: a.data.title\n" in sealed.summary


@pytest.mark.parametrize(
    ("text", "path", "code", "words"),
    [
        ('{"rows": []}', "data", 2, "There is no data beside rows"),
        ('{"data": {"text": "a"}}', "data", 2, "data is another kind of value"),
        ('{"data": [{"text": "a"}], "rest": [1', "data", 1, "cut off"),
        ('{"data": [{"text": "a"}, 7]}', "data", 1, "record 2: found 7"),
    ],
)
def test_a_path_that_leads_nowhere(refused, text, path, code, words):
    assert words in refused(put("a.json", text), "--records", path, code=code)


def test_records_is_never_ignored(refused):
    put("set/a.json", '{"rows": []}')
    assert "--records is for JSON" in refused("set", "--records", "data", code=2)


@pytest.mark.parametrize("text", ['{"a": 1}', '{\n"text": "a"\n}', '"a"', ""])
def test_a_named_json_file_is_not_sealed_whole_in_silence(sealed, refused, text):
    assert "--whole-files" in refused(put("a.json", text), code=2)
    assert ids_in(sealed("a.json", "--whole-files")) == ids([text])


def test_a_named_json_file_of_one_line_is_one_record(sealed):
    assert ids_in(sealed(put("a.json", '{"text": "a"}\n'))) == ids("a")


@pytest.mark.parametrize("seed", range(4))
def test_an_array_is_the_same_wherever_its_reads_end(sealed, monkeypatch, seed):
    random = Random(seed)
    monkeypatch.setattr("attestrum_engine.sources.formats.json_cursor.READ_BYTES", 1 + seed)
    texts = ["".join(random.choices('a"\\]é😀 ', k=random.randrange(9))) for _ in range(30)]
    numbers = {f"n{power}": -1.25 * 10.0 ** (9 * power) for power in range(-4, 5)}
    data = numbers | {"data": [random.choice([text, {"text": text}]) for text in texts], "z": 123}
    put("a.json", json.dumps(data, ensure_ascii=seed > 1, indent=seed or None))
    assert ids_in(sealed("a.json", "--records", "data")) == ids(texts)


def test_a_quoted_cell_that_may_be_several_rows(sealed, refused):
    message = refused(put("a.tsv", MERGING), code=2)
    assert "--quoting none" in message and "--quoting double" in message
    plain = [line.partition("\t")[2] for line in MERGING.splitlines()[1:]]
    assert ids_in(sealed("a.tsv", "--quoting", "none")) == ids(plain)
    rows = csv.DictReader(io.StringIO(MERGING), delimiter="\t")
    assert ids_in(sealed("a.tsv", "--quoting", "double")) == ids(row["text"] for row in rows)


def test_quotation_marks_that_are_text(sealed, refused):
    assert "--quoting none" in refused(put("a.tsv", 'text\tn\n"Wait," she said.\t0\n"Why?\t1\n'))
    assert ids_in(sealed("a.tsv", "--quoting", "none")) == ids(['"Wait," she said.', '"Why?'])


@pytest.mark.parametrize("options", [[], ["--content", "3"], ["--content", "It grinds."]])
def test_a_first_row_is_not_taken_for_a_header(refused, options):
    assert "--no-header" in refused(put("a.csv", HEADERLESS), *options, code=2)


@pytest.mark.parametrize(
    ("name", "text", "field", "expected"),
    [
        ("a.csv", HEADERLESS, "3", ["It grinds.", "One was seen."]),
        ("a.csv", "1;a, b\n\n2;c\n", "2", ["a, b", "c"]),
        ("a.tsv", "a, b\nc, d\n", "1", ["a, b", "c, d"]),
    ],
)
def test_no_header(sealed, name, text, field, expected):
    assert ids_in(sealed(put(name, text), "--no-header", "--content", field)) == ids(expected)


def test_numbers_in_a_header(sealed):
    assert ids_in(sealed(put("a.csv", ",0,1\n0,a,b\n"), "--content", "1")) == ids("b")
    assert ids_in(sealed(put("a.csv", "body,2020\na,1\n"), "--content", "body", "--header")) == ids(
        "a"
    )


@pytest.mark.parametrize(
    "text",
    ["word\nalpha\ncontent\ngamma\n", ",kind,body\n0,text,a\n1,x,b\n", "word,n\ntext,\nb,\n"],
)
def test_a_row_is_not_taken_for_a_header(refused, text):
    assert "no header names" in refused(put("a.csv", text), code=2)


def test_a_title_is_counted(sealed):
    assert ids_in(sealed(put("a.csv", "My export\n\ntext\na\n"))) == ids("a")
    assert "1 lines above a header: a.csv" in sealed.summary


def test_columns_with_no_name(sealed):
    put("a.csv", "label,text,,,\nham,a,,,\nspam,b, and more,,\nham,c\n")
    assert ids_in(sealed("a.csv")) == ids("abc")
    assert "neither content nor label: column 3, label\n" in sealed.summary


def test_the_options_are_keys_of_corpus_toml(sealed, attestrum):
    put("set/a.json", json.dumps({"data": PASSAGES}))
    put("set/b.tsv", '"d\n"e\n')
    put(
        "set/corpus.toml",
        '[[source]]\npath = "a.json"\nrecords = "data"\n'
        '[[source]]\npath = "b.tsv"\nquoting = "none"\nno-header = true\ncontent = "1"\n',
    )
    assert ids_in(sealed("set")) == ids(["a", "b", "c", '"d', '"e'])
    attestrum("verify", "out", "--corpus", "set")


def test_the_options_go_into_the_recipe(attestrum):
    options = engine.Options(content=("1",), quoting="none", no_header=True)
    assert engine.seal([put("a.tsv", '"a\n"b\n')], "out", options).rows == 2
    attestrum("verify", "out", "--corpus", "a.tsv")
