from datetime import UTC, datetime

import pytest

from attestrum_engine.labels.languages import language_tag
from attestrum_engine.labels.licenses import spdx_expression
from attestrum_engine.labels.times import fetched_at
from tests.support.corpora import save

NOON = int(datetime(2023, 1, 31, 12, tzinfo=UTC).timestamp()) * 1000
URL = "https://www.news.co.uk/a"
WEB = {"source_url": URL, "registered_domain": "news.co.uk"}
LABELS = (
    "source_url",
    "registered_domain",
    "language",
    "license_spdx",
    "source_dataset_id",
    "source_type",
    "fetched_at",
)

SHAPES = {
    "FineWeb": (
        {
            "text": "a",
            "url": URL,
            "dump": "CC-MAIN-2023-06",
            "date": "2023-01-31T12:00:00Z",
            "language": "en",
        },
        WEB | {"language": "en", "fetched_at": NOON},
    ),
    "FineWeb-2": (
        {"text": "a", "url": URL, "language": "fra", "language_script": "Latn"},
        WEB | {"language": "fr"},
    ),
    "FineWeb-2, other script": (
        {"text": "a", "language": "srp", "language_script": "Latn"},
        {"language": "sr-Latn"},
    ),
    "FineWeb-2, Luba-Lulua": (
        {"text": "a", "language": "lua", "language_script": "Latn"},
        {"language": "lua"},
    ),
    "C4": (
        {"text": "a", "url": URL, "timestamp": "2023-01-31T12:00:00Z"},
        WEB | {"fetched_at": NOON},
    ),
    "Common Pile": (
        {
            "text": "a",
            "source": "news",
            "metadata": {
                "url": URL,
                "language": "EN",
                "license": "Attribution, share alike - https://creativecommons.org/licenses/by-sa/4.0/",
            },
        },
        WEB | {"source_dataset_id": "news", "language": "en", "license_spdx": "CC-BY-SA-4.0"},
    ),
    "The Pile": ({"text": "a", "meta": {"pile_set_name": "ArXiv"}}, {"source_dataset_id": "ArXiv"}),
    "RedPajama v2": (
        {
            "raw_content": "a",
            "url": URL,
            "language": "de",
            "date_download": "2023-01-31T13:00:00+01:00",
        },
        WEB | {"language": "de", "fetched_at": NOON},
    ),
    "The Stack, Python": (
        {"content": "a", "language": "Python", "license": "mit"},
        {"license_spdx": "MIT"},
    ),
    "The Stack, Lua": ({"content": "a", "language": "Lua"}, {}),
    "The Stack, lua": ({"content": "a", "language": "lua"}, {}),
    "Common Corpus": (
        {"text": "a", "language": "French", "license": "Public Domain", "date": "1871"},
        {"language": "fr", "license_spdx": "Public Domain"},
    ),
    "a date of publication": ({"text": "a", "timestamp": "2023-01-31T12:00:00Z"}, {}),
    "own names": (
        {"text": "a", "license_spdx": "CC0-1.0", "license": "MIT", "source_type": "Public dataset"},
        {"license_spdx": "CC0-1.0", "source_type": 1},
    ),
    "blanks": (
        {"text": "a", "url": " ", "language": "", "license_spdx": " ", "license": "mit"},
        {"license_spdx": "MIT"},
    ),
    "a password": ({"text": "a", "url": "https://me:p@ss@www.news.co.uk/a"}, WEB),
    "absolute paths": ({"text": "a", "url": "file:///home/me/a", "source": "C:\\Users\\me\\a"}, {}),
    "an IP address": (
        {"text": "a", "url": "http://192.0.2.1:80/a"},
        {"source_url": "http://192.0.2.1:80/a"},
    ),
    "an IDN": (
        {"text": "a", "url": "HTTP://WWW.Bücher.example"},
        {"source_url": "HTTP://WWW.Bücher.example", "registered_domain": "xn--bcher-kva.example"},
    ),
}


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
@pytest.mark.parametrize("shape", SHAPES)
def test_corpus_shapes(sealed, shape, name):
    record, labels = SHAPES[shape]
    (row,) = sealed(save(name, [record]))
    assert {label: row[label] for label in LABELS} == dict.fromkeys(LABELS) | {
        "source_url": f"{name}#record=1"
    } | labels


@pytest.mark.parametrize(
    ("written", "tag"),
    [
        ("eng", "en"),
        ("ENG", "en"),
        ("English", "en"),
        ("german", "de"),
        ("Deutsch", "de"),
        ("pt_br", "pt-BR"),
        ("zh-Hans", "zh-Hans"),
        ("eng_Latn", "en"),
        ("NL", "nl"),
    ]
    + [
        (written, None)
        for written in ("Java", "Go", "Ada", "CSS", "und", "English, French", "xx", "C++", "7", "-")
    ],
)
def test_languages(written, tag):
    assert language_tag(written) == tag


@pytest.mark.parametrize(
    ("written", "spdx"),
    [
        ("apache-2.0", "Apache-2.0"),
        ("CC BY 4.0", "CC-BY-4.0"),
        ("(mit or gpl-2.0+)", "(MIT OR GPL-2.0+)"),
        ("http://creativecommons.org/licenses/by-nc/3.0/de/deed.en", "CC-BY-NC-3.0-DE"),
        ("https://creativecommons.org/publicdomain/zero/1.0/legalcode", "CC0-1.0"),
        ("https://opensource.org/licenses/MIT", "MIT"),
        *(
            (written, None)
            for written in (
                "cc-by",
                "GPL",
                "MIT Apache-2.0",
                "(MIT",
                "https://creativecommons.org/licenses/by/4.0/ except the images",
            )
        ),
    ],
)
def test_licences(written, spdx):
    assert spdx_expression(written) == spdx


@pytest.mark.parametrize(
    "written",
    [
        "2023-01-31 12:00",
        "2023/01/31 12:00",
        "31.01.2023 12:00",
        "1/31/2023 12:00 PM",
        "Tue, 31 Jan 2023 12:00:00 GMT",
        "20230131120000",
        "1675166400",
        "1675166400.0",
        "1675166400000",
        "1675166400000000000",
    ],
)
def test_spellings_of_one_time(written):
    assert fetched_at(written) == NOON


def test_an_ambiguous_date_is_refused_with_its_record(refused, sealed):
    save(
        "a.csv",
        [{"text": "a", "fetched_at": "2024-01-02"}, {"text": "b", "fetched_at": "01/02/2024"}],
    )
    assert "record 2: fetched_at: the date 01/02/2024 can be read in more than one way" in refused(
        "a.csv"
    )
    assert {row["fetched_at"] for row in sealed("a.csv", "--map", "fetched_at=")} == {None}


def test_arrow_timestamps(sealed):
    (row,) = sealed(
        save("a.parquet", [{"text": "a", "fetched_at": datetime(2023, 1, 31, 12, tzinfo=UTC)}])
    )
    assert row["fetched_at"] == NOON


def test_options_fill_in_and_the_summary_accounts_for_labels(sealed):
    records = [
        {"text": "a", "m": {"licence": "mit", "no": True}, "language": "Klingonese"},
        {"text": "b", "license": "ignored"},
        {"text": "c", "m": {"licence": "Ours"}, "language": "de"},
    ]
    rows = sealed(
        save("a.jsonl", records),
        "--map",
        "license_spdx=m.licence",
        "--map",
        "signals.robots_disallow=m.no",
        "--license",
        "cc0-1.0",
        "--source-type",
        "crawl",
        "--dataset",
        "d",
    )
    assert [
        (row["license_spdx"], row["language"], row["signals"]["robots_disallow"]) for row in rows
    ] == [("MIT", None, True), ("CC0-1.0", None, False), ("Ours", "de", False)]
    assert {(row["source_type"], row["source_dataset_id"]) for row in rows} == {(0, "d")}
    assert (
        "100.0%  from m.licence; 1 unrecognised and kept as written, such as Ours" in sealed.summary
    )
    assert "33.3%  from language; 1 unrecognised and left out, such as Klingonese" in sealed.summary


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--source-type crawll", "Did you mean crawl?"),
        ("--language Klingonese", "not a value"),
        ("--map licence=x", "Did you mean license_spdx?"),
        ("--map language=lnag", "no record has a value in lnag"),
        ("--content txet", "has no field txet"),
    ],
)
def test_a_misspelt_option_is_refused(refused, options, words):
    assert words in refused(save("a.jsonl", [{"text": "a"}]), *options.split(), code=2)
