import json
import time
from pathlib import Path

import jwt
import pytest

IDENTITY, ISSUER = "https://ci.example/corpus/release.yml", "https://issuer.example"
BEACON = (
    "https://github.com/sigstore-conformance/extremely-dangerous-public-oidc-beacon"
    "/.github/workflows/extremely-dangerous-oidc-beacon.yml@refs/heads/main"
)


def token(lifetime=600):
    now = int(time.time())
    return jwt.encode(
        {"iss": ISSUER, "sub": IDENTITY, "aud": "sigstore", "iat": now - 9, "exp": now + lifetime},
        "k" * 32,
    )


@pytest.fixture
def sign(demo, attestrum, sigstore_mock, monkeypatch):
    monkeypatch.setenv("SIGSTORE_ID_TOKEN", token())
    return lambda *options, code=0: attestrum(
        "sign", "v1", "--trust-config", sigstore_mock.config, *options, code=code
    )


def test_keyless_signing_and_verifying(sign, attestrum, sigstore_mock):
    Path("token").write_text(secret := token(700))
    run = sign("--yes", "--oidc-token-file", "token")
    assert secret not in run.out + run.err + Path("v1/bundle.sigstore.json").read_text()
    assert f"unverified, to be from {IDENTITY}" in attestrum("verify", "v1", code=2).err

    def failures(option, identity, issuer=ISSUER):
        options = (
            f"--certificate-{option}",
            identity,
            "--certificate-oidc-issuer",
            issuer,
            "--trusted-root",
            sigstore_mock.root,
        )
        checks = json.loads(attestrum("verify", "v1", "--json", *options, code=None).out)["checks"]
        return [check["name"] for check in checks if check["outcome"] == "failed"]

    assert (
        failures("identity", IDENTITY)
        == failures("identity-regexp", r"https://ci\.example/.*")
        == []
    )
    assert (
        failures("identity", IDENTITY + "x")
        == failures("identity", IDENTITY, "https://other.example")
        == ["signer"]
    )
    assert (
        failures("identity", IDENTITY[:-4])
        == failures("identity-regexp", r"https://ci\.example|x")
        == ["signer"]
    )
    bundle = json.loads(Path("v1/bundle.sigstore.json").read_bytes())
    bundle["verificationMaterial"]["tlogEntries"][0]["logIndex"] = "1"
    Path("v1/bundle.sigstore.json").write_text(json.dumps(bundle))
    assert failures("identity", IDENTITY) == ["log entry"]


def test_nothing_is_published_without_consent_an_identity_and_a_network(sign, monkeypatch):
    assert "--yes" in sign(code=2).err
    sign("--yes", "--offline", code=3)
    for bad in token(-100), "s3cr3t":
        monkeypatch.setenv("SIGSTORE_ID_TOKEN", bad)
        assert bad not in sign("--yes", code=4).err
    monkeypatch.delenv("SIGSTORE_ID_TOKEN")
    monkeypatch.setattr("sigstore.oidc.detect_credential", lambda: None)
    assert "no identity" in sign("--yes", code=4).err
    assert sorted(path.name for path in Path("v1").iterdir()) == ["manifest.parquet", "merkle.root"]


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("happy-path-intoto-in-dsse-v3", 8),
        ("rekor2-dsse-happy-path", 8),
        ("dsse-invalid-sig_fail", 6),
        ("dsse-mismatch-envelope_fail", 6),
        ("rekor2-dsse-mismatch-sig_fail", 6),
    ],
)
def test_sigstores_own_bundles_offline(shared, attestrum, monkeypatch, name, code):
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("cache").absolute()))
    folder = shared / "sigstore" / name
    root = [word for path in folder.glob("trusted_root.json") for word in ("--trusted-root", path)]
    signer = (
        "--certificate-identity",
        BEACON,
        "--certificate-oidc-issuer",
        "https://token.actions.githubusercontent.com",
    )
    run = attestrum(
        "verify",
        folder / "bundle.sigstore.json",
        "--manifest",
        folder.parent / "a.txt",
        "--offline",
        *signer,
        *root,
        code=code,
    )
    assert ("passed   subject" in run.out) == (code == 8) and not run.err
