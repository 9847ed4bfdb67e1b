import csv
import json
import re
import tomllib
from hashlib import sha256
from html.parser import HTMLParser
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from tests.support import PROJECT, manifests, tree
from tests.support.manifests import in_order, row

CRAWL, PUBLIC, PRIVATE, SYNTHETIC = 0, 1, 2, 4


@pytest.fixture
def disclose(attestrum):
    """Returns each answer under its question."""

    def run(rows, declared=None, template="eu", code=0):
        manifests.write("m.parquet", in_order(rows))
        options = [] if declared is None else ["--declarations", "d.toml"]
        Path("d.toml").write_text(declared or "", "utf-8")
        ran = attestrum(
            "disclose", "m.parquet", "--template", template, "--out", "out", *options, code=code
        )
        if code:
            return ran.err
        form = json.loads(Path(f"out/{template}.json").read_bytes())
        assert form["manifest_sha256"] == sha256(Path("m.parquet").read_bytes()).hexdigest()
        return {
            answer["question"]: answer
            for section in form["sections"]
            for answer in section["answers"]
        }

    return run


def domains():
    with open("out/domains.csv", newline="", encoding="utf-8") as file:
        return [record["domain"] for record in csv.DictReader(file)]


def test_a_dataset_is_large_above_three_percent_of_a_modalitys_public_bytes(disclose):
    sizes = {"main": 9099, "over": 301, "exactly": 300, None: 300}
    rows = [
        row(n, source_type=PUBLIC, source_dataset_id=name, size_bytes=size)
        for n, (name, size) in enumerate(sizes.items())
    ]
    rows += [
        row(8, source_type=PUBLIC, source_dataset_id="scans", modality=4, size_bytes=1),
        row(9, source_type=CRAWL, size_bytes=10**6),
    ]
    rows += [row(10, source_type=PUBLIC, source_dataset_id="exactly", included=False)]
    assert disclose(rows)["Large public datasets"]["table"]["rows"] == [
        ["main", "text", 1, 9099],
        ["over", "text", 1, 301],
        ["scans", "other", 1, 1],
        ["(1 other dataset)", "any", 1, 300],
        ["(no dataset named)", "any", 1, 300],
    ]


@pytest.mark.parametrize(
    ("count", "is_small", "listed"),
    [(1, False, 1), (20, False, 2), (21, False, 3), (21, True, 2), (20_100, True, 1000)],
)
def test_the_top_tenth_rounds_up_and_breaks_ties_by_name(disclose, count, is_small, listed):
    names = [f"{n:05}.example" for n in range(count)]
    rows = [
        row(
            count - n,
            source_type=CRAWL,
            registered_domain=name,
            size_bytes=11 if name == names[-1] else 10,
        )
        for n, name in enumerate(names)
    ]
    others = [
        row(10**6, source_type=PUBLIC, registered_domain="public.example", size_bytes=99),
        row(0, source_type=CRAWL, size_bytes=99),
    ]
    disclose(rows + others, f"small_or_medium_enterprise = {str(is_small).lower()}")
    assert domains() == [names[-1], *names][:listed]


@pytest.mark.parametrize("template", ["eu", "ab2013"])
def test_never_no_while_rows_are_unlabelled(disclose, template):
    def answer(rows, declared=None):
        return disclose(rows, declared, template)["Was synthetic data used?"]

    labelled = [
        row(1, source_type=CRAWL),
        row(2, included=False),
        row(3, source_type=SYNTHETIC, included=False),
    ]
    assert answer(labelled).items() >= {"kind": "computed", "text": "No."}.items()
    for declared in None, "synthetic_data = false":
        unsure = answer([*labelled, row(4), row(5)], declared)
        assert (
            unsure["kind"] == "open"
            and "2 rows with no source_type can't be placed" in unsure["method"]
        )


@pytest.mark.parametrize(
    ("source_type", "declared"),
    [
        (SYNTHETIC, 'synthetic_data = "No"'),
        (CRAWL, "synthetic_data = true"),
        (PRIVATE, "commercially_licensed = false\notherwise_obtained = false"),
    ],
)
def test_a_contradicted_declaration_is_refused(disclose, source_type, declared):
    assert "d.toml: declares" in disclose([row(1, source_type=source_type)], declared, code=6)
    assert not Path("out").exists()


def test_a_misspelt_declaration_is_refused(disclose):
    assert "Did you mean synthetic_data?" in disclose([row(1)], "synthetic = false", code=2)


def test_signals_that_were_not_recorded_are_not_zero(disclose):
    assert "not recorded" in disclose([row(1)])["Documents with an opt-out"]["method"]
    rows = [row(n, included=n > 1, signals={"ai_txt_disallow": n < 3}) for n in range(5)]
    assert disclose(rows)["Documents with an opt-out"]["table"]["rows"] == [
        ["excluded", 2, 20],
        ["still included", 1, 10],
    ]


@pytest.mark.parametrize("template", ["eu", "ab2013"])
def test_labels_and_declarations_stay_text(disclose, template):
    rows = [
        row(
            n,
            source_type=n % 2,
            language=text,
            registered_domain="=cmd|' /C calc'!A0",
            source_dataset_id=text,
        )
        for n, text in enumerate(manifests.HOSTILE)
    ]
    disclose(
        rows, f"provider = {json.dumps(chr(10).join(['# Heading', *manifests.HOSTILE]))}", template
    )
    page, text = (Path(f"out/{template}.{kind}").read_text("utf-8") for kind in ("html", "md"))
    for html in page, MarkdownIt("gfm-like", {"linkify": False}).render(text):
        parser, tags = HTMLParser(), []
        parser.handle_starttag = lambda tag, _, tags=tags: tags.append(tag)
        parser.feed(html)
        assert not {"script", "img", "a", "link", "s"} & set(tags) and tags.count("h1") == 1
        assert "&lt;script&gt;" in html and not re.search("[\x00\x1b\u202e]", html)
    assert template != "eu" or domains() == ["'=cmd|' /C calc'!A0"]


@pytest.mark.parametrize("template", ["eu", "ab2013"])
def test_filling_in_the_blank_file_ends_the_draft(demo, attestrum, template):
    command = "disclose", "v2", "--template", template, "--out", "out"
    assert "a draft" in attestrum(*command).out
    first, blank = tree("out"), Path(f"out/{template}-declarations.toml")
    assert tomllib.loads(blank.read_text("utf-8")) == {}
    blank.write_text(
        filled := re.sub(
            r'(?m)^# (\w+ = )(true|"")$',
            lambda match: match[1] + match[2].replace('""', '"Given."'),
            blank.read_text("utf-8"),
        ),
        "utf-8",
    )
    attestrum(*command)
    assert tree("out") == first | {blank.name: filled.encode()}
    assert "every required answer" in attestrum(*command, "--declarations", blank).out
    assert "draft" not in Path(f"out/{template}.md").read_text("utf-8")


def test_the_example_files_work(demo, attestrum):
    attestrum(
        "disclose",
        "v2",
        "--template",
        "eu",
        "--out",
        "out",
        "--declarations",
        PROJECT / "assets/declarations.toml",
    )
    assert "Example AI" in Path("out/eu.html").read_text("utf-8")


def test_an_empty_manifest(disclose):
    assert (
        disclose([], template="ab2013")["Data points, counting each document as one"]["text"]
        == "0 documents, 0 B"
    )
    assert disclose([])["Were public datasets used?"]["text"] == "No." and domains() == []
