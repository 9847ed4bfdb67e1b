"""Bundles, certificates and tokens as other tools and services make them."""

import json
import time
from base64 import b64decode, b64encode, urlsafe_b64encode
from datetime import datetime
from pathlib import Path

import jwt
import pytest
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding

import attestrum_engine as engine
from attestrum_engine.base.errors import UsageError
from attestrum_engine.signing.keyed import sign_with_key
from attestrum_engine.signing.keyless import _Policy
from attestrum_engine.signing.signer import WrongSigner
from tests.support import manifests
from tests.support.manifests import row

BUNDLE, ISSUER = Path("v1/bundle.sigstore.json"), "https://issuer.example"
IDENTITY = "https://ci.example/release"
FULCIO = "1.3.6.1.4.1.57264.1"
# Wherever it falls in a payload, its base64 has both of the characters that the alphabets differ in.
CONTACT = "--takedown-contact", "???>>>" * 3


@pytest.fixture(autouse=True)
def manifest(monkeypatch):
    rows = [row(n, signals={"tdmrep_reservation": value}) for n, value in enumerate([1, -1, 0, 0])]
    manifests.write_folder("v1", manifests.in_order(rows))
    monkeypatch.setattr("id._internal.oidc.ambient.detect_gcp", lambda _: None)


def token(lifetime=600, **claims):
    now = int(time.time())
    usual = {"iss": ISSUER, "sub": IDENTITY, "aud": "sigstore", "iat": now - 99}
    return jwt.encode(usual | {"exp": now + lifetime} | claims, "k" * 32)


@pytest.mark.parametrize("padding", ["", "="], ids=["padded", "bare"])
@pytest.mark.parametrize("way", ["key", "keyless"])
def test_url_safe_base64(attestrum, request, keys, unlocked_keys, way, padding):
    if way == "key":
        signing, signer = ("--key", "ours.key"), ("--key", "ours.pub")
    else:
        mock = request.getfixturevalue("sigstore_mock")
        Path("token").write_text(token())
        signing = "--yes", "--oidc-token-file", "token", "--trust-config", mock.config
        signer = "--certificate-identity", IDENTITY, "--certificate-oidc-issuer", ISSUER
        signer += "--trusted-root", mock.root
    attestrum("sign", "v1", *signing, *CONTACT)
    bundle = json.loads(BUNDLE.read_bytes())
    envelope = bundle["dsseEnvelope"]
    for fields, key in (envelope, "payload"), (envelope["signatures"][0], "sig"):
        fields[key] = urlsafe_b64encode(b64decode(fields[key])).decode().rstrip(padding)
    assert {"-", "_"} <= set(envelope["payload"])
    BUNDLE.write_text(json.dumps(bundle))
    assert "Signed by" in attestrum("verify", "v1", *signer).out


@pytest.mark.parametrize(("rate", "code"), [(250_000, 0), (500_000, 0), (750_000, 6), (None, 6)])
def test_tdmrep_coverage_as_either_tool_counts_it(
    attestrum, keys, unlocked_keys, decrypted_keys, rate, code
):
    attestrum("sign", "v1", "--key", "ours.key")
    statement = json.loads(b64decode(json.loads(BUNDLE.read_bytes())["dsseEnvelope"]["payload"]))
    assert len(statement["predicate"]["signalCoverage"]) == 9
    statement["predicate"]["signalCoverage"] |= {"tdmRep": rate, "rsl": None}
    BUNDLE.write_bytes(sign_with_key(json.dumps(statement).encode(), decrypted_keys["ours.key"]))
    attestrum("verify", "v1", "--key", "ours.pub", code=code)


def der(text):
    """A UTF8String, as the library encodes one at the end of a distinguished name."""
    name = x509.Name([x509.NameAttribute(x509.NameOID.ORGANIZATION_NAME, text)]).public_bytes()
    return name.partition(b"\x55\x04\x0a")[2]


def certificate(name, issuer_field):
    key, moment = ec.generate_private_key(ec.SECP256R1()), datetime(2026, 1, 1)
    issuer = ISSUER.encode() if issuer_field == 1 else der(ISSUER)
    oid = x509.ObjectIdentifier(f"{FULCIO}.{issuer_field}")
    return (
        x509.CertificateBuilder(x509.Name([]), x509.Name([]), key.public_key(), 1, moment, moment)
        .add_extension(x509.SubjectAlternativeName([name]), critical=True)
        .add_extension(x509.UnrecognizedExtension(oid, issuer), critical=False)
        .sign(key, SHA256())
    )


@pytest.mark.parametrize("issuer_field", [1, 8])
@pytest.mark.parametrize("user", ["release!example.com", "é" * 200 + "!example.com"])
def test_a_username_certificate(attestrum, user, issuer_field):
    name = x509.OtherName(x509.ObjectIdentifier(f"{FULCIO}.7"), der(user))
    issued = certificate(name, issuer_field)
    _Policy(engine.Signer(identity=user, issuer=ISSUER)).verify(issued)
    with pytest.raises(WrongSigner, match=user):
        _Policy(engine.Signer(identity=user[1:], issuer=ISSUER)).verify(issued)
    material = {"certificate": {"rawBytes": b64encode(issued.public_bytes(Encoding.DER)).decode()}}
    BUNDLE.write_text(json.dumps({"verificationMaterial": material}))
    assert f"to be from {user}" in attestrum("verify", "v1", code=2).err


def test_a_certificate_that_names_no_one():
    policy = _Policy(engine.Signer(identity_regexp=".*", issuer=ISSUER))
    with pytest.raises(WrongSigner, match="does not name"):
        policy.verify(certificate(x509.DNSName("example.com"), 1))


@pytest.mark.parametrize(
    ("claims", "name"),
    [
        (
            {
                "iss": "https://token.actions.githubusercontent.com",
                "job_workflow_ref": "o/r/.github/workflows/w.yml@refs/heads/main",
            },
            "https://github.com/o/r/.github/workflows/w.yml@refs/heads/main",
        ),
        ({"ci_config_ref_uri": "git.example/g/p//ci.yml@x"}, "https://git.example/g/p//ci.yml@x"),
        ({"organization_slug": "o", "pipeline_slug": "p"}, "https://buildkite.com/o/p"),
        (
            {"kubernetes.io": {"namespace": "n", "serviceaccount": {"name": "s"}}},
            "https://kubernetes.io/namespaces/n/serviceaccounts/s",
        ),
        ({"email": "release@example.com"}, "release@example.com"),
        ({"sub": "spiffe://example.com/a"}, "spiffe://example.com/a"),
        ({}, f"the name that the certificate authority gives to 4711 of {ISSUER}"),
    ],
)
def test_consent_is_asked_for_the_name_that_would_be_published(claims, name):
    Path("token").write_text(token(**{"sub": "4711"} | claims))
    asked = []
    with pytest.raises(UsageError, match="Nothing was signed"):
        engine.sign(["v1"], engine.Keyless(asked.append, "token"))
    assert asked == [name] and not BUNDLE.exists()


@pytest.mark.parametrize("source", ["file", "ci"])
def test_the_token_is_taken_after_the_checks(sigstore_mock, attestrum, monkeypatch, source):
    Path("token").write_text(token(sub="https://ci.example/stale"))
    monkeypatch.setattr("sigstore.oidc.detect_credential", Path("token").read_text)
    method = engine.Keyless(bool, "token" if source == "file" else None, sigstore_mock.config)
    engine.sign(["v1"], method, progress=lambda _: Path("token").write_text(token()))
    assert f"to be from {IDENTITY}." in attestrum("verify", "v1", code=2).err


def test_each_fault_of_a_token_is_called_what_it_is(attestrum, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    for name in "ACTIONS_ID_TOKEN_REQUEST_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_URL":
        monkeypatch.delenv(name, raising=False)
    message = attestrum("sign", "v1", "--yes", code=4).err
    assert "id-token: write" in message and "malformed" not in message
    for text, words in (token(-50), "has expired"), (token(aud="other"), "not meant for"):
        monkeypatch.setenv("SIGSTORE_ID_TOKEN", text)
        assert words in attestrum("sign", "v1", "--yes", code=4).err
