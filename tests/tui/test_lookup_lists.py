"""Lists as people save them, and what each value is taken for."""

import codecs
import json
from hashlib import sha256
from pathlib import Path

import pytest
from blake3 import blake3

from tests.support import manifests
from tests.support.corpora import put

A, B, COMMAS = "https://a.example/one", "https://b.example/two", "https://c.example/0,7,L-1.html"
BOOK = b"The whole of a book."
BOOK_ID = blake3(BOOK).digest()


@pytest.fixture(autouse=True)
def corpus(own_folder):
    urls = [
        A,
        COMMAS,
        "http://WWW.Shop.example:80/Caf%C3%A9/?utm_source=x&id=7#top",
        "https://blog.xn--bcher-kva.example/post",
        "https://news.example:8080/a%20b",
        "plain.example/no-scheme",
        "https://point.md/news",
        "https://other.gov.uk/x",
        "https://192.0.2.1/x",
        "https://wiki.corp/x",
        "book.zip/chapter.txt",
        None,
    ]
    rows = [manifests.row(number, source_url=url) for number, url in enumerate(urls)]
    rows.append(
        manifests.row(BOOK_ID, sha256=sha256(BOOK).digest(), registered_domain="Label.example")
    )
    manifests.write_folder("v1", manifests.in_order(rows))


@pytest.fixture
def answers(attestrum):
    def look(data, name="list.txt"):
        put(name, data if isinstance(data, bytes) else data.encode())
        lines = attestrum("lookup", name, "v1").out.split("\n")[:-1]
        return [(one["query"], one["verdict"]) for one in map(json.loads, lines)]

    return look


PLAIN = f"{A}\n{B}\n{COMMAS}\n{A}\n"
SHEET = (
    f'Title|URL|Author\n"One, two; 3"|{A}|X\nAmazon.com|{B}|Y\n||\nThree|"{COMMAS}"|\nOne|{A}|X\n'
)
SAVED = {
    "bom and crlf": codecs.BOM_UTF8 + PLAIN.replace("\n", "\r\n").encode(),
    "cr": PLAIN.replace("\n", "\r"),
    "blank lines": "\n \n" + PLAIN.replace("\n", "\n\n\t\n"),
    "no last line end": PLAIN.strip(),
    "fenced": f"```\n{PLAIN}```\n",
    "header": "URL\n" + PLAIN,
    "title and header": "Acme Press, in the matter of 12 works\nAs of 01/02/2026\n\nURL/Link\n"
    + PLAIN,
    "title alone": "Schedule A:\n" + PLAIN,
    "wrapped": f' <{A}> \n“{B}”\n"{COMMAS}"\n- {A}\xa0\n',
    "comma": SHEET.replace("|", ","),
    "semicolon": SHEET.replace("|", ";"),
    "hint": "sep=|\n" + SHEET,
    "excel's unicode text": SHEET.replace("|", "\t").replace("\n", "\r\n").encode("utf-16"),
    "excel's ansi": SHEET.replace("|", ";").replace("Three", "Café").encode("cp1252"),
    "title above a table": "Our works,,\n,,\n" + SHEET.replace("|", ","),
    "no header": SHEET.replace("|", ",").partition("\n")[2],
    "unquoted commas": f"url,year\n{A},1\n{B},2\n{COMMAS},3\n{A},4\n",
    "unquoted commas and semicolons": f"{A};One\n{B};Two\n{COMMAS};Three\n{A};One\n",
    "empty columns": f'{A},,\n{B},,\n"{COMMAS}",,\n{A},,\n',
    "stray quote": f'Title\tURL\n"One" more\t{A}\n2\t{B}\n3\t{COMMAS}\n4\t{A}\n',
    "two in a cell": f'Title,Links\nOne,"{A}\n{B}"\nTwo,"{COMMAS}"\nOne,{A}\n',
    "site beside page": f'Site,Page\na.example,{A}\nb.example,{B}\nc.example,"{COMMAS}"\na.example,{A}\n',
    "on one line": f'{A}, {B}, "{COMMAS}", {A}\n',
}


@pytest.mark.parametrize("name", ["list.txt", "list.csv"])
@pytest.mark.parametrize("form", SAVED)
@pytest.mark.slow(keep=8)
def test_each_way_to_save_a_list_gives_the_same_answers(answers, form, name):
    expected = [(A, "included"), (B, "absent"), (COMMAS, "included"), (A, "included")]
    assert answers(SAVED[form], name) == expected


VERDICTS = {
    "included": [
        "HTTP://WWW.A.EXAMPLE:443/one/?utm_medium=mail&fbclid=1#part",
        "a.example/one",
        "//a.example./%6Fne",
        "https://me:secret@a.example/one?access_token=abc",
        "shop.example/Café?id=7&gclid=2",
        "shop.example/Cafe\u0301/?id=7",
        "https://blog.BÜCHER.example/post",
        "bücher.example",
        "*.xn--bcher-kva.example",
        "www.a.example",
        "https://a.example/",
        "https://news.example:8080/a b",
        "news.example",
        "https://plain.example/no-scheme",
        "label.example",
        "point.md",
        "wiki.corp",
        "gov.uk",
        "192.0.2.1",
        BOOK_ID.hex().upper(),
        f"sha256:{sha256(BOOK).hexdigest()}",
        f"{sha256(BOOK).hexdigest()}  book.txt",
    ],
    "absent": [
        "https://a.example/One",
        "https://a.example/one/more",
        "https://a.example/on",
        "https://a.example/one?page=2",
        "https://a.example:8080/one",
        "https://a.example/#/one",
        "https://sub.a.example/one",
        "shop.example/Café",
        "shop.example/Café?id=8",
        "https://news.example/a%20b",
        "hop.example",
        "sub.a.example",
        "www.gov.uk",
        "https://notes.md",
        "https://book.zip/chapter.txt",
        "example.co.za",
        "f" * 64,
    ],
    "unreadable": [
        "report.pdf",
        "notes.md",
        "book.zip",
        "book.zip/chapter.txt",
        "works/missing.txt",
        "C:\\works\\missing.txt",
        "file:///nowhere/missing.txt",
        "v1",
        "The Old Mill",
        "me@a.example",
        "2.1",
        "https://",
        "https://b.example/two (our best)",
        "https://b.example/two,https://a.example/one",
        "https://b.example/a-long-na…",
        "f" * 63,
        "=1+1",
    ],
}


def test_what_each_value_is_taken_for(answers):
    expected = [(query, verdict) for verdict, queries in VERDICTS.items() for query in queries]
    assert answers("\n".join(query for query, _ in expected)) == expected


@pytest.mark.parametrize("name", ["list.txt", "list.csv"])
@pytest.mark.parametrize(
    "first", ["url.example", "urls.pdf", "my list.docx", "files/list", "f" * 63]
)
def test_a_first_line_that_could_be_a_query_is_no_header(answers, first, name):
    assert [query for query, _ in answers(f"{first}\n\n{A}\n", name)] == [first, A]


def test_text_that_is_not_marked_as_a_title_is_unreadable(answers):
    assert answers(f"not a thing at all\n{A}\n")[0] == ("not a thing at all", "unreadable")


def test_a_garbled_url_is_never_absent(answers):
    assert answers("shop.example/Café?id=7".encode("cp1252"))[0][1] == "unreadable"


def test_a_row_falls_back_on_its_other_cells(attestrum):
    put(
        "list.csv",
        f"Title,URL,Domain\nOne,{B},b.example\nTwo,,a.example\nThree,,\nFour,n/a,\n".encode(),
    )
    run = attestrum("lookup", "list.csv", "v1")
    assert [json.loads(line)["query"] for line in run.out.splitlines()] == [
        B,
        "a.example",
        "Three",
        "n/a",
    ]
    assert "not looked up: 1 domain beside a URL" in run.err
    assert "took 1 line for a title or header" in run.err


def test_files_are_found_beside_the_list_and_in_the_working_folder(answers, attestrum):
    for name in "case/notes.md", "case/works/Smith, J.txt", "here.zip", "url":
        put(name, BOOK)
    put("case/other.txt", b"Another book.")
    put("other.txt", BOOK)
    found = ["url", "notes.md", "works\\Smith, J.txt", "here.zip", Path("url").absolute().as_uri()]
    expected = [*((name, "included") for name in found), ("other.txt", "absent")]
    assert answers("\n".join(name for name, _ in expected), "case/list.txt") == expected
    put("case/list.txt", b"notes.md\n")
    attestrum("lookup", Path("case/list.txt").absolute(), Path("v1").absolute(), "--out", "out")
    written = "".join(path.read_text() for path in Path("out").iterdir())
    assert "case" not in written
    assert Path.cwd().name not in written


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "lists nothing"),
        (b"URL\r\n\r\n", "lists nothing"),
        (b"PK\x03\x04 a workbook", "Save it as CSV"),
        (PLAIN.encode("utf-16-le"), "Save it as CSV"),
        (PLAIN.encode() * 2, "limit of 5 entries"),
    ],
)
def test_what_is_no_list_is_refused(attestrum, monkeypatch, data, cause):
    monkeypatch.setattr("attestrum_engine.base.limits.LIST_ENTRIES", 5)
    put("list.txt", data)
    run = attestrum("lookup", "list.txt", "v1", "--out", "out", code=None)
    assert run.code and not run.out
    assert "list.txt" in run.err and cause in run.err
    assert not Path("out").exists()
