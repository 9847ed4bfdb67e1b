"""Bundles signed with a local key. The sigstore package does not handle these."""

from base64 import b64encode
from pathlib import Path
from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256

from attestrum_engine.base.errors import VerificationError
from attestrum_engine.base.files import PathLike
from attestrum_engine.base.names import PAYLOAD_TYPE
from attestrum_engine.reports.encoding import json_bytes
from attestrum_engine.signing.keys import fingerprint, public_key
from attestrum_engine.signing.signer import BUNDLE_TYPE, Envelope, from_base64


def _signed_bytes(payload_type: str, payload: bytes) -> bytes:
    """DSSE's pre-authentication encoding."""
    kind = payload_type.encode()
    return b"DSSEv1 %d %b %d %b" % (len(kind), kind, len(payload), payload)


def sign_with_key(
    statement: bytes, key: ec.EllipticCurvePrivateKey, payload_type: str = PAYLOAD_TYPE
) -> bytes:
    signature = key.sign(
        _signed_bytes(payload_type, statement), ec.ECDSA(SHA256(), deterministic_signing=True)
    )
    return json_bytes(
        {
            "mediaType": BUNDLE_TYPE,
            "verificationMaterial": {
                "publicKey": {"hint": b64encode(fingerprint(key.public_key())).decode()}
            },
            "dsseEnvelope": {
                "payload": b64encode(statement).decode(),
                "payloadType": payload_type,
                "signatures": [{"sig": b64encode(signature).decode()}],
            },
        }
    )


def verify_with_key(bundle: dict[str, Any], path: PathLike) -> Envelope:
    key = public_key(path)
    name = f"the key {Path(path).name} (SHA-256 {fingerprint(key).hex()[:16]})"
    try:
        envelope = bundle["dsseEnvelope"]
        (signature,) = envelope["signatures"]
        payload_type, payload = (
            envelope["payloadType"],
            from_base64(envelope["payload"]),
        )
        if not bundle["mediaType"].startswith("application/vnd.dev.sigstore.bundle"):
            raise ValueError(bundle["mediaType"])
        key.verify(
            from_base64(signature["sig"]),
            _signed_bytes(payload_type, payload),
            ec.ECDSA(SHA256()),
        )
    except InvalidSignature:
        raise VerificationError(
            f"it was not made by {name}, or the statement has changed since"
        ) from None
    except (KeyError, TypeError, ValueError, AttributeError):
        raise VerificationError(
            "this is not a Sigstore bundle with one signature on a DSSE envelope"
        ) from None
    return Envelope(payload_type, payload, name, is_logged=False)
