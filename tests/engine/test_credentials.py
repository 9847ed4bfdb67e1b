import json
import random
import string
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from attestrum_engine import compose, seal
from attestrum_engine.base.credentials import SUSPECT, without_credentials
from attestrum_engine.labels import secrets
from attestrum_engine.labels.secrets import publishable, publishable_column
from attestrum_engine.manifest.schema import SCHEMA, SIGNALS
from attestrum_engine.reports.compose import files
from tests.support import corpora, manifests
from tests.support.driving import opened

CLEANED = {
    "postgresql://bob:s3cr3t@db/x": "postgresql://db/x",
    "postgresql://bob.smith:12/s3cr3t@db:5432/x": "postgresql://db:5432/x",
    "redis://:s3cr3t@cache": "redis://cache",
    "mysql://bob:my s3cr3t@db/x": "mysql://db/x",
    "jdbc:mysql://bob:s3cr3t@db/x?ssl=1": "jdbc:mysql://db/x?ssl=1",
    "jdbc:oracle:thin:bob/s3cr3t@db:1521/x": "jdbc:oracle:thin:@db:1521/x",
    "jdbc:sqlserver://db;user=bob;password=s3cr3t;ssl=1": "jdbc:sqlserver://db;user=bob;ssl=1",
    "host=db password='a s3cr3t' dbname=x": "host=db password=[removed] dbname=x",
    "bob:s3cr3t@db.example/x": "db.example/x",
    "https://s3cr3t@a.example/repo": "https://a.example/repo",
    "https://bob:s3/cr3t@a.example/p": "https://a.example/p",
    "https://bob:s3#cr3t@a.example/p#top": "https://a.example/p#top",
    "https://bob:s3?cr3t@a.example/p?q=1": "https://a.example/p?q=1",
    "https://bob:123/s3cr3t@a.example/p": "https://a.example/p",
    "https://bob:/s3cr3t@a.example/p": "https://a.example/p",
    "https://bob:p@s3/cr3t@a.example/@eve": "https://a.example/@eve",
    "https://bob@b.example:s3/cr3t@a.example/": "https://a.example/",
    "https:/bob:s3cr3t@a.example/p": "https:/a.example/p",
    "//bob:s3cr3t@a.example/p": "//a.example/p",
    "https://a.example/2020/ftp://bob:s3cr3t@b.example/": "https://a.example/2020/ftp://b.example/",
    "https://a.example/?access_token=s3cr3t": "https://a.example/",
    "https://a.example/?ApiKey=s3cr3t&id=7#top": "https://a.example/?id=7#top",
    "https://a.example/?id=7&amp;token=s3cr3t&amp;p=2": "https://a.example/?id=7&amp;p=2",
    "https://a.example/#access_token=s3cr3t&state=1": "https://a.example/#state=1",
    "https://a.example/p;jsessionid=s3cr3t?id=7": "https://a.example/p?id=7",
    "https://a.example/?X-Amz-Credential=s3&X-Amz-Date=1&X-Amz-Signature=cr3t": (
        "https://a.example/?X-Amz-Date=1"
    ),
    "https://a.example/?sv=1&sig=s3cr3t%3D": "https://a.example/?sv=1",
    f"https://a.example/?key={'s3cr3t' * 5}&q=1": "https://a.example/?q=1",
    "https://a.example/?to=https%3A%2F%2Fb.example%2F%3Ftoken%3Ds3cr3t&q=1": "https://a.example/?q=1",
    "See https://a.example/?token=s3cr3t, or ask.": "See https://a.example/, or ask.",
    f"crawled with hf_{'s3cr3t' * 6}": "crawled with [removed]",
    "sent Authorization: Basic s3cr3tAb==": "sent [removed]",
    '{"host":"db","password":"s3cr3t"}': '{"host":"db","password":"[removed]"}',
}
HONEST = [
    "https://medium.example/@bob",
    "https://medium.example:8443/@bob/logo@2x.png",
    "http://intranet:8080/@bob",
    "http://intranet:8080/?to=bob@a.example",
    "http://[::1]:80/a@b.example",
    "https://a.example?to=bob@a.example",
    "https://a.example/maps/@51.5,-0.1,7z/data=!3m1",
    "https://a.example/wiki/User:bob@a.example",
    "https://a.example/?key=chapter1&auth=Smith&session=12&author=x",
    "https://a.example/?pageToken=CAE&monkey=1&design=2&bypass=3&token=",
    "https://a.example/?key=the-2020-guide-to-all-of-it&&q=a%20b?;#",
    "https://a.example/password-reset/token",
    "https://a.example/how-to-ask-0123456789abcdef0123456789abcdef",
    "https://a.example/?path=/home/page",
    "mailto:bob@a.example",
    "org/name",
    "org/name@v1.0",
    "c4:en@2.0",
    "hf://datasets/org/name@main/x",
    "abfss://container@account.example/x",
    "wikipedia://Live:_Me@Home.tv#p1",
    "Copyright Bob <bob@a.example>. See https://a.example: or write to eve@a.example",
    "Bearer instruments",
    "train-ai=n, search=y",
]
SECRET = "https://bob:s3/cr3t@a.example/p?id=7&token=s3cr3t"
TEXT_LABELS = [one.name for one in (*SCHEMA, *SIGNALS) if one.type == pa.string()]


def stored(folder):
    file = pq.ParquetFile(f"{folder}/manifest.parquet")
    return str(file.read().to_pylist()) + str(file.metadata.metadata)


@pytest.mark.parametrize(
    ("written", "right"), [*CLEANED.items(), *zip(HONEST, HONEST, strict=True)]
)
def test_a_credential_goes_and_all_else_stays(written, right):
    assert without_credentials(written) == right == without_credentials(right)
    for label in "source_url", "source_dataset_id", "exclusion_reason":
        assert publishable_column(label, pa.array([None, written])).to_pylist() == [None, right]
    assert written == right or pl.Series([written]).str.contains(SUSPECT).item()


def test_no_password_survives_whatever_it_is_made_of():
    chance = random.Random(11)
    for _ in range(3000):
        password = "".join(
            chance.choices(string.ascii_letters + "0123456789/#?@:&!$%+-_" * 2, k=12)
        )
        scheme, host = chance.choice(["https", "postgresql", "s3"]), "a.example"
        tail = chance.choice(["", "/x", ":81/@eve", "/x?to=eve@b.example"])
        cleaned = without_credentials(f"{scheme}://bob:Z{password}Z@{host}{tail}")
        if not any(part[:1].isdigit() for part in password.split(":")[1:]):  # As if host:port.
            assert cleaned == f"{scheme}://{host}{tail}", password


def test_the_check_of_a_column_misses_nothing_and_cleaning_twice_changes_nothing():
    chance = random.Random(12)
    words = 'https:// pg:// // bob : : @ @ / ? # & ; = token pwd a.example 80 %3D %40 " .'
    pieces = [*words.split(), " "]
    texts = ["".join(chance.choices(pieces, k=chance.randint(1, 9))) for _ in range(20_000)]
    cleaned = list(map(without_credentials, texts))
    changed = [text for text, clean in zip(texts, cleaned, strict=True) if text != clean]
    assert len(changed) > 500 and pc.match_substring_regex(changed, SUSPECT).false_count == 0
    assert list(map(without_credentials, cleaned)) == cleaned


@pytest.mark.parametrize(
    ("label", "written", "right"),
    [
        ("source_dataset_id", "/srv/data", None),
        ("source_dataset_id", "copy of C:\\Users\\bob\\x", "copy of [local path]"),
        ("license_spdx", "/srv/bob/LICENSE", "[local path]"),
        ("license_spdx", "/* MIT */", "/* MIT */"),
        ("exclusion_reason", "listed in /home/bob/block.txt today", "listed in [local path] today"),
        ("exclusion_reason", "Disallow: /private/", "Disallow: /private/"),
        ("tdmrep_policy_url", "file:///home/bob/policy.json", "[local path]"),
        ("tdmrep_policy_url", "/policies/tdm.json", "/policies/tdm.json"),
    ],
)
def test_local_paths(label, written, right):
    assert publishable(label, written) == right
    assert publishable_column(label, pa.array([written])).to_pylist() == [right]


def test_no_label_or_summary_keeps_a_credential(attestrum):
    corpora.save(
        "a.jsonl", [{"text": "a", "source_type": SECRET} | dict.fromkeys(TEXT_LABELS, SECRET)]
    )
    summary = attestrum("seal", "a.jsonl", "--out", "out").out
    assert "cr3t" not in summary + stored("out") and "credentials or local paths" in summary
    (row,) = manifests.in_input_order("out")
    assert row["source_url"] == row["signals"]["tdmrep_policy_url"] == "https://a.example/p?id=7"
    attestrum("verify", "out", "--corpus", "a.jsonl")


def test_options_corpus_files_and_file_names_keep_none_either(attestrum):
    corpora.put("c/page?token=s3cr3t", "a")
    corpora.put(
        "c/corpus.toml",
        f'[corpus]\nname = "{SECRET}"\n[[source]]\npath = "page*"\nlicense = "{SECRET}"\n'
        f'[[exclude]]\nwhere = "size_bytes < 5"\nreason = "see {SECRET} or /home/bob/list"',
    )
    summary = attestrum("seal", "c", "--out", "out", "--dataset", "/home/bob/data").out
    assert "cr3t" not in summary + stored("out") and "bob" not in summary + stored("out")
    assert (
        "left out of exclusion_reason (1 row), license_spdx (1 row), source_dataset_id" in summary
    )
    attestrum("verify", "out", "--corpus", "c")


def test_a_glob_that_is_a_local_path_is_refused(attestrum):
    corpora.put("c/a.txt", "a")
    for glob in Path("c/private").absolute(), "/home/bob/x":
        attestrum("seal", "c", "--out", "out", "--exclude", glob, code=2)
    attestrum("seal", "c", "--out", "out", "--exclude", "/private/x")


@pytest.mark.parametrize(
    "command",
    [
        "v1 --export out --policy {}",
        "disclose v1 --template eu --out out --declarations {}",
        "verify v1 --key {}",
        "inspect v1 {}",
        "inspect {} --offline",
        "seal v1.jsonl --out {}",
        "seal v1.jsonl --out out --language {}",
        "list v1 --where {}",
    ],
)
def test_no_message_quotes_a_credential(demo, attestrum, command):
    run = attestrum(*command.format(SECRET.replace("a.example", "127.0.0.1:1")).split(), code=None)
    assert run.code and "cr3t" not in run.out + run.err


def test_an_older_manifests_credentials_are_not_passed_on(attestrum):
    records = [
        {
            "text": "a",
            "url": "https://a.example/?token=s3cr3t",
            "source": "postgresql://bob:s3cr3t@db/x",
        },
        {
            "text": "b",
            "source": "postgresql://db/x",
            "license": SECRET,
            "tdmrep_policy_url": SECRET,
        },
    ]
    with corpora.as_release_1():
        attestrum("seal", corpora.save("a.jsonl", records), "--out", "old")
        attestrum(
            "seal",
            "a.jsonl",
            "--out",
            "path",
            "--map",
            "source_dataset_id=",
            "--dataset",
            "/home/bob/x",
        )
    assert "s3cr3t" in stored("old")
    corpora.put("policy.toml", '[[rule]]\nname = "none"\nwhere = "included"\nmax = 0')
    said = [
        attestrum("old", "path", "--export", "out/both").out,
        attestrum("old", "--export", "out/gated", "--policy", "policy.toml", code=9).out,
        attestrum("compose", "--manifest", "old", "--out", "out/one").out,
        attestrum("diff", "old", "path", "--out", "out/diff.json").out,
        attestrum("list", "old", "path", "--change", "relabelled").out,
        attestrum("inspect", "path").out,
        attestrum("merge", "old", "--out", "merged", code=1).err,
        attestrum("disclose", "old", "--template", "ab2013", "--out", "form", code=1).err,
    ]
    everything = "".join(said + [path.read_text() for path in Path("out").rglob("*.*")])
    assert "cr3t" not in everything and "bob" not in everything
    assert "Seal the corpus again" in said[-1] and not Path("form").exists()
    report = json.loads(Path("out/diff.json").read_bytes())
    assert report["old"]["by_source_dataset_id"] == {"postgresql://db/x": 2}
    attestrum("verify", "out/both", "old", "path")


@pytest.mark.parametrize("size", [(80, 24), (140, 40)])
@pytest.mark.slow(keep=1)
async def test_the_app_shows_none_of_an_older_manifests_credentials(size):
    records = [{"text": "a"} | dict.fromkeys(("url", "source", "license"), SECRET)]
    with corpora.as_release_1():
        seal(corpora.save("a.jsonl", records), "old")
    async with opened("old", size=size) as driver:
        for keys in (), ("2",), ("enter",):
            await driver.press(*keys)
            assert "a.example/p" in driver.text and "bob" not in driver.text


def test_a_report_that_release_1_printed_them_in_still_verifies(attestrum):
    with corpora.as_release_1():
        attestrum(
            "seal", corpora.save("a.jsonl", [{"text": "a", "license": SECRET}]), "--out", "old"
        )
    Path("report.json").write_bytes(files(compose("old"))["report.json"])
    assert "s3cr3t" in Path("report.json").read_text()
    attestrum("verify", "report.json", "old")


@pytest.mark.parametrize("label", ["source_url", "source_dataset_id", "license_spdx"])
def test_the_quick_checks_pass_over_no_secret(label):
    tokens = [
        start + "A1b2" * 10 for start in ("hf_", "ghp_", "glpat-", "xoxb-1", "sk-", "Bearer ")
    ]
    tokens += ["AKIA" + "B" * 16, "AIza" + "b" * 35, "eyJabcdefgh.eyJabcdefgh.x"]
    texts = [*tokens, "s3://a:b@c/d", "a?token=b", '{"pwd":"b"}', "/home/a/b", "c:\\a", "file:a"]
    for text in texts:
        column = pa.array(["x", text, None, "y"])[1:3]
        cleaned = secrets.displayable(label, text)
        expected = {} if cleaned == text else {text: cleaned}
        assert secrets.changes_to(label, column, secrets.displayable) == expected
    assert all(secrets.publishable(label, token) != token for token in tokens)
