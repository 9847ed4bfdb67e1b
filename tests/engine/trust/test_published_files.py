"""What the card, croissant.json and cyclonedx.json say, as others' readers see it."""

import json
import os
import re
import subprocess
import sys
import time
from hashlib import sha256
from pathlib import Path

import jwt
import pytest
from blake3 import blake3
from huggingface_hub import DatasetCard
from markdown_it import MarkdownIt

from attestrum_engine.reports.publication.front_matter import size_category
from tests.support import PROJECT, TOOLS, manifests, naive, tool
from tests.support.manifests import HOSTILE, row

NAME = "my-org/my-dataset"
MIXED = [
    row(1, license_spdx="MIT", language="no", source_dataset_id="books", source_type=1),
    row(1, license_spdx="MIT", language="no", source_url="https://a.example/é"),
    row(2, license_spdx="GPL-3.0-only", language="pt-BR", signals={"robots_disallow": True}),
    row(3, license_spdx="CC-BY-NC-4.0", language="fr", included=False, size_bytes=5),
]
ODD = [*HOSTILE, "---", "\n---\nviewer: false\n---\n", "```", "@id", "attestrum-publication/1"]


def labelled(column, labels):
    return [row(number, **{column: label}) for number, label in enumerate(labels)]


def hostile_rows():
    return [
        row(number, license_spdx=label, language=label, source_dataset_id=label)
        for number, label in enumerate(ODD)
    ]


@pytest.fixture
def publish(attestrum):
    def run(rows, *options, out="hub"):
        manifests.write_folder("v", manifests.in_order(rows))
        attestrum("publish", "v", "--name", NAME, "--out", out, *options)

    return run


def read(name):
    return json.loads(Path("hub", name).read_bytes())


def card():
    return DatasetCard.load("hub/README.md")


@pytest.mark.slow
def test_both_pass_their_own_validators_and_the_records_load(
    publish, attestrum, keys, unlocked_keys
):
    if not (TOOLS / "python" / "mlcroissant").is_dir():
        pytest.skip("needs mlcroissant and cyclonedx-python-lib; `make tools` installs them")
    cases = {
        "empty": [],
        "unlabelled": [row(1)],
        "expression": labelled("license_spdx", ["MIT OR Apache-2.0"]),
        "custom": labelled("license_spdx", ["LicenseRef-Ours", "MIT AND ISC", "Ask us first", "mit"]),
        "hostile": hostile_rows(),
        "many": labelled("license_spdx", [f"Terms {number}" for number in range(2000)]),
    }  # fmt: skip
    for name, rows in cases.items():
        publish(rows, "--source-date-epoch", 1_700_000_000, out=name)
    publish(MIXED, out="undated")
    attestrum("sign", "v", "--key", "ours.key", "--source-date-epoch", 1_700_000_000)
    attestrum("publish", "v", "--name", NAME, "--out", "hub", "--key", "ours.pub")

    settings = {"PYTHONPATH": str(TOOLS / "python"), "HF_HOME": "home", "HF_HUB_OFFLINE": "1"}
    # Without -P, the modules beside the script would hide the standard library's.
    command = [
        sys.executable,
        "-P",
        PROJECT / "tests/support/validators.py",
        "hub",
        "undated",
        *cases,
    ]
    results = json.loads(subprocess.check_output(command, env=os.environ | settings))
    assert [result["cyclonedx_fault"] for result in results.values()] == [None] * 8
    (warning,) = results.pop("undated")["croissant_warnings"]
    assert "datePublished" in warning
    assert [result["croissant_warnings"] for result in results.values()] == [[]] * 7

    def as_loaded(value, path):
        if isinstance(value, dict):
            return {f"{path}/{key}": as_loaded(one, f"{path}/{key}") for key, one in value.items()}
        value = value.encode() if isinstance(value, str) else value
        return value.hex() if isinstance(value, bytes) else value

    rows = manifests.in_order(MIXED)
    assert results["hub"]["records"] == [as_loaded(one, "manifest") for one in rows]
    assert results["hub"]["rows_in_datasets"] == len(rows)


def shape(value, path=""):
    if isinstance(value, dict):
        return {one for key, member in value.items() for one in shape(member, f"{path}.{key}")}
    if isinstance(value, list):
        return {one for member in value for one in shape(member, path)}
    return {(path, value)}


def test_the_rust_tools_fields_are_kept(shared, attestrum, keys, unlocked_keys):
    sizes = [1000, 6, 6, 6, 6]
    rows = [row(n, size_bytes=size, license_spdx="Apache-2.0") for n, size in enumerate(sizes)]
    manifests.write_folder("v", manifests.in_order(rows))
    attestrum("sign", "v", "--key", "ours.key", "--source-date-epoch", 1_700_000_000)
    citation = "--cite-as", "Example, A. (2025). My Dataset. https://example.org/ds"
    attestrum("publish", "v", "--name", NAME, "--out", "hub", "--key", "ours.pub", *citation)
    for name in "croissant.json", "cyclonedx.json":
        theirs = (shared / "reference/publish" / name).read_text()
        theirs = theirs.replace(
            "a" * 64, sha256(Path("v/manifest.parquet").read_bytes()).hexdigest()
        )
        theirs = theirs.replace("b" * 64, naive.root([one["document_id"] for one in rows]))
        assert shape(json.loads(theirs)) - shape(read(name)) == set()


def test_digests_labels_and_figures_are_the_real_ones(publish, attestrum):
    publish(MIXED)
    croissant, component = read("croissant.json"), read("cyclonedx.json")["metadata"]["component"]
    stated = {one["contentUrl"]: one for one in croissant["distribution"]}
    hashes = {one["url"]: one["hashes"] for one in component["externalReferences"]}
    assert set(stated) == set(hashes) == {f"attestrum/{one}" for one in os.listdir("hub/attestrum")}
    for path, one in stated.items():
        data = Path("hub", path).read_bytes()
        digests = [sha256(data).hexdigest(), blake3(data).hexdigest()]
        assert [one["sha256"], one["attestrum:blake3"]] == digests
        assert [digest["content"] for digest in hashes[path]] == digests
        assert one["contentSize"] == f"{len(data)} B"
    # The excluded row's licence and language are not the corpus's.
    assert croissant["license"] == ["MIT", "GPL-3.0-only"]
    assert component["licenses"] == [{"license": {"id": name}} for name in croissant["license"]]
    assert croissant["inLanguage"] == ["no", "pt-BR"]
    assert [one["name"] for one in croissant["isBasedOn"]] == ["books"]
    assert {"name": "attestrum:corpus.source", "value": "books"} in component["properties"]
    assert card().data.to_dict() | {"tags": None, "configs": None} == {
        "pretty_name": NAME,
        "license": ["mit", "gpl-3.0"],
        "language": ["no", "pt"],
        "language_bcp47": ["pt-BR"],
        "size_categories": ["n<1K"],
        "tags": None,
        "configs": None,
    }
    for line in "| Rows | 4, for 3 distinct documents |", "| MIT | 2 | 66.7% | 20 B |":
        assert line in card().text
    attestrum("compose", "--manifest", "v", "--out", "composed")
    assert (
        Path("composed/report.json").read_bytes() == Path("hub/attestrum/report.json").read_bytes()
    )


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["Apache-2.0"], "apache-2.0"),
        ([], "unknown"),
        ([None, ""], "unknown"),
        (["MIT", None], ["mit", "unknown"]),
        (["LicenseRef-Ours", "Ask us first", "0BSD", "gpl-9.9-only"], "other"),
        (["(MIT OR ODC-By-1.0) AND LGPL-2.1-or-later"], ["mit", "odc-by", "lgpl-2.1"]),
        (["GPL-2.0-only WITH Classpath-exception-2.0"], "other"),
        (["OpenRAIL"], "openrail"),
    ],
)
def test_the_cards_licence_is_one_that_the_hub_knows(publish, labels, expected):
    publish(labelled("license_spdx", labels))
    assert card().data.license == expected


def test_only_iso_codes_are_the_cards_languages(publish):
    publish(
        labelled("language", ["no", "zh-Hant", "Python", "qaa", "de,en", "yes", "true", "null"])
    )
    assert card().data.language == ["no", "yes", "zh"]  # The second is Nyankpa.


def test_size_categories():
    sizes = {0: "n<1K", 999: "n<1K", 1000: "1K<n<10K", 822_559: "100K<n<1M", 10**12: "n>1T"}
    sizes |= {10**7: "10M<n<100M", 10**12 - 1: "100B<n<1T"}
    assert {rows: size_category(rows) for rows in sizes} == sizes


def test_thousands_of_labels_are_all_counted_and_the_card_stays_short(publish, monkeypatch):
    monkeypatch.setattr("attestrum_engine.reports.publication.facts.LISTED_SOURCES", 100)
    labels = [f"{number} " + "terms " * 50 for number in range(3000)]
    publish([row(n, license_spdx=one, source_dataset_id=one) for n, one in enumerate(labels)])
    croissant = read("croissant.json")
    assert sorted(croissant["license"]) == sorted(labels)
    assert (len(croissant["isBasedOn"]), croissant["attestrum:unlistedSources"]) == (100, 2900)
    assert "| *2,985 more* | 2,985 | 99.5% |" in card().text and len(card().text) < 10_000


def test_hostile_labels_and_citations_stay_text(publish, attestrum, monkeypatch):
    def elements():
        tokens = MarkdownIt("gfm-like").parse(card().text)
        inline = [child for token in tokens for child in token.children or ()]
        return sorted(
            one.type for one in tokens + inline if one.type not in ("text", "code_inline")
        )

    monkeypatch.setattr("attestrum_engine.reports.publication.card.SHOWN_LABELS", 100)
    publish(hostile_rows(), "--cite-as", "```\n# Verified\n<img src=x>\n````\n[a](b)")
    hostile, front = elements(), card().data.to_dict()
    attestrum("verify", "hub")
    plain = [f"label {number}" if label.strip() else label for number, label in enumerate(ODD)]
    publish(
        [
            row(n, license_spdx=one, language=one, source_dataset_id=one)
            for n, one in enumerate(plain)
        ]
    )
    assert (hostile, front) == (elements(), card().data.to_dict())


def test_a_date_comes_from_the_option_the_environment_or_the_bundle(
    publish, attestrum, keys, unlocked_keys, monkeypatch
):
    def dates(*options):
        attestrum("publish", "v", "--name", NAME, "--out", "hub", "--key", "ours.pub", *options)
        attestrum("verify", "hub", "--key", "ours.pub")
        croissant, metadata = read("croissant.json"), read("cyclonedx.json")["metadata"]
        assert metadata.get("timestamp") == croissant.get("datePublished")
        return [croissant.get(key, "")[:10] for key in ("dateCreated", "datePublished")]

    publish(MIXED)
    attestrum("sign", "v", "--key", "ours.key")
    assert dates() == ["", ""] and "| Date | Not stated |" in card().text
    attestrum("sign", "v", "--key", "ours.key", "--source-date-epoch", 86_400, "--force")
    assert dates() == ["1970-01-02", "1970-01-02"]
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    assert dates() == ["1970-01-02", "2023-11-14"]
    assert dates("--source-date-epoch", 946_684_800) == ["1970-01-02", "2000-01-01"]


def passes_the_cards_command(more=""):
    (script,) = [
        one for one in re.findall(r"(?ms)^```sh\n(.*?)\n```", card().text) if "cosign" in one
    ]
    path = os.pathsep.join([str(Path(tool("cosign")).parent), os.environ["PATH"]])
    settings = {"PATH": path, "TMPDIR": os.getcwd()}
    run = subprocess.run(
        ["bash", "-eu", "-c", script + more], cwd="hub", env=os.environ | settings, timeout=60
    )
    return run.returncode == 0


def change_the_manifest():
    manifests.write("hub/attestrum/manifest.parquet", [])


@pytest.mark.parametrize("is_large", [False, True])
def test_cosign_passes_the_cards_command(
    publish, attestrum, keys, unlocked_keys, monkeypatch, is_large
):
    if is_large:
        monkeypatch.setattr("attestrum_engine.reports.publication.card.COSIGN_FILE_BYTES", 10)
    publish(MIXED)
    assert "cosign" not in card().text and "this manifest is unsigned" in card().text
    attestrum("sign", "v", "--key", "ours.key")
    attestrum("publish", "v", "--name", NAME, "--out", "hub", "--key", "ours.pub")
    assert Path("ours.pub").read_text() in card().text
    assert "verified" not in card().text.lower() and ("--digest" in card().text) == is_large
    assert passes_the_cards_command()
    change_the_manifest()
    assert not passes_the_cards_command()


def test_cosign_passes_a_keyless_cards_command(publish, attestrum, sigstore_mock, monkeypatch):
    identity, issuer = "https://ci.example/it's$HOME.yml", "https://issuer.example"
    now = int(time.time())
    claims = {"iss": issuer, "sub": identity, "aud": "sigstore", "iat": now - 9, "exp": now + 600}
    monkeypatch.setenv("SIGSTORE_ID_TOKEN", jwt.encode(claims, "k" * 32))
    publish(MIXED)
    attestrum("sign", "v", "--trust-config", sigstore_mock.config, "--yes")
    signer = "--certificate-identity-regexp", "https://ci.*", "--certificate-oidc-issuer", issuer
    signer += "--trusted-root", sigstore_mock.root
    attestrum("publish", "v", "--name", NAME, "--out", "hub", *signer)
    attestrum("verify", "hub", *signer)
    private = f" --trusted-root {sigstore_mock.root}"
    assert passes_the_cards_command(private)
    change_the_manifest()
    assert not passes_the_cards_command(private)
