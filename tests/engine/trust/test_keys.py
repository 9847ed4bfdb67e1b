import json
import stat
import subprocess
from base64 import b64decode
from hashlib import sha256
from pathlib import Path

import pytest
import rfc8785
from blake3 import blake3

from tests.support import manifests, naive, tool, tree
from tests.support.manifests import row

TYPE = "https://attestrum.com/attestation/training-corpus/v0.3"
BUNDLE = "v1/bundle.sigstore.json"


def payload(path=BUNDLE):
    return b64decode(json.loads(Path(path).read_bytes())["dsseEnvelope"]["payload"])


def cosign(*arguments):
    """With empty trust files, cosign asks no server for anything."""
    Path("root.json").write_text(
        '{"mediaType":"application/vnd.dev.sigstore.trustedroot+json;version=0.1"}'
    )
    Path("config.json").write_text(
        '{"mediaType":"application/vnd.dev.sigstore.signingconfig.v0.2+json"}'
    )
    return subprocess.run([tool("cosign"), *arguments], capture_output=True, text=True, timeout=60)


def cosign_verifies(key, bundle, file, kind=TYPE):
    options = (
        "--new-bundle-format",
        "--insecure-ignore-tlog",
        "--trusted-root",
        "root.json",
        "--type",
        kind,
    )
    return (
        cosign(
            "verify-blob-attestation", *options, "--key", key, "--bundle", bundle, file
        ).returncode
        == 0
    )


@pytest.mark.parametrize("maker", ["attestrum", "cosign"])
def test_cosign_and_we_accept_each_others_keys_and_bundles(demo, attestrum, maker):
    if maker == "cosign":
        assert cosign("generate-key-pair", "--output-key-prefix", "k").returncode == 0
    else:
        attestrum("keygen", "--out", "k")
    attestrum("sign", "v1", "--key", "k.key")
    assert cosign_verifies("k.pub", BUNDLE, "v1/manifest.parquet")
    assert not cosign_verifies("k.pub", BUNDLE, "v2/manifest.parquet")

    Path("predicate.json").write_text(json.dumps(json.loads(payload())["predicate"]))
    options = (
        "--yes",
        "--signing-config",
        "config.json",
        "--trusted-root",
        "root.json",
        "--type",
        TYPE,
        "--predicate",
        "predicate.json",
    )
    signed = cosign(
        "attest-blob", *options, "--key", "k.key", "--bundle", "theirs.json", "v1/manifest.parquet"
    )
    assert signed.returncode == 0, signed.stderr
    assert (
        "Signed by"
        in attestrum("verify", "theirs.json", "v1/manifest.parquet", "--key", "k.pub").out
    )


def test_cosign_accepts_signed_findings_and_overlap(planted, keys, unlocked_keys, attestrum):
    against = "--against", "probes.jsonl"
    for command in "scan", "overlap":
        attestrum(command, "new", "--out", "out", *against)
    attestrum("sign", "out", "new", "--key", "ours.key", *against)
    given = "ours.pub", "out/bundle.sigstore.json"
    for name in "findings.json", "findings.md", "overlap.json", "overlap.csv":
        assert cosign_verifies(*given, f"out/{name}", "urn:attestrum-tui:export:v1")
    assert not cosign_verifies(*given, "probes.jsonl", "urn:attestrum-tui:export:v1")


def test_the_statement(keys, attestrum, monkeypatch):
    rows = manifests.in_order(
        [
            row(1, license_spdx="MIT", signals={"robots_user_agent": "Bot"}),
            row(1, license_spdx="MIT", included=False),
            row(2, signals={"tdmrep_reservation": -1}),
        ]
    )
    manifests.write_folder("v1", rows)
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1748563200")
    run = attestrum(
        "sign",
        Path("v1").absolute(),
        "--key",
        Path("ours.key").absolute(),
        "--dataset-homepage",
        "https://d.example",
    )
    data, statement = Path("v1/manifest.parquet").read_bytes(), json.loads(payload())
    digests = {"blake3": blake3(data).hexdigest(), "sha256": sha256(data).hexdigest()}
    assert payload() == rfc8785.dumps(statement)
    assert (statement["predicateType"], statement["subject"]) == (
        TYPE,
        [{"name": "manifest.parquet", "digest": digests}],
    )
    assert (
        statement["predicate"].items()
        >= {
            "builtAt": "2025-05-30T00:00:00Z",
            "manifest": {
                "uri": "manifest.parquet",
                "digestSet": digests,
                "rowCount": 3,
                "byteCount": len(data),
            },
            "merkleRoot": naive.side(rows)["merkle_root"],
            "licenseInventory": [{"spdxId": "MIT", "byteCount": 20, "rowCount": 2}],
            "datasetHomepage": "https://d.example",
        }.items()
    )
    assert {
        name: rate for name, rate in statement["predicate"]["signalCoverage"].items() if rate
    } == {"robotsTxt": 333_333}
    assert str(Path.cwd()) not in run.out + run.err + payload().decode()


def test_the_same_inputs_give_the_same_bundle_and_none_is_replaced_unasked(demo, keys, attestrum):
    attestrum("sign", "v1", "--key", "ours.key")
    first = tree("v1")
    assert "--force" in attestrum("sign", "v1", "--key", "theirs.key", code=2).err
    attestrum("sign", "v1", "--key", "ours.key", "--force")
    for target in "ours.key", "v1/manifest.parquet":
        attestrum("sign", "v1", "--key", "ours.key", "--force", "--out", target, code=2)
    assert tree("v1") == first


def test_only_what_passes_is_signed(demo, keys, attestrum, monkeypatch):
    assert "--root" in attestrum("sign", "v1", "--key", "ours.key", "--root", "0" * 64, code=6).err
    assert "not a private key" in attestrum("sign", "v1", "--key", "ours.pub", code=4).err
    monkeypatch.setenv("COSIGN_PASSWORD", "hunter2")
    message = attestrum("sign", "v1", "--key", Path("ours.key").absolute(), code=4).err
    assert (
        "password is wrong" in message
        and "hunter2" not in message
        and str(Path.cwd()) not in message
    )
    assert not Path(BUNDLE).exists()


def test_no_absolute_path_is_printed(demo, keys, attestrum, monkeypatch):
    here = Path.cwd()
    monkeypatch.chdir("v2")
    runs = [
        attestrum("sign", here / "v1", "--key", here / "ours.key", "--root", "0" * 64, code=6),
        attestrum("sign", here / "v1", "--key", here / "ours.key"),
        attestrum("verify", here / "v1", code=2),
        attestrum("verify", here / "v1", "--key", here / "ours.pub", "--json"),
    ]
    assert all("v1" in run.out + run.err and str(here) not in run.out + run.err for run in runs)


def test_a_private_key_is_private_and_never_overwritten(attestrum):
    attestrum("keygen", "--out", "k")
    assert stat.S_IMODE(Path("k.key").stat().st_mode) == 0o600
    Path("k.pub").unlink()
    before = tree(".")
    attestrum("keygen", "--out", "k", code=2)
    assert tree(".") == before
