"""Who a Fulcio certificate was issued to."""

from base64 import b64decode
from typing import Any, NamedTuple

from cryptography import x509

_ISSUER = x509.ObjectIdentifier("1.3.6.1.4.1.57264.1.1")


class Holder(NamedTuple):
    identity: str
    issuer: str


def holder_of(certificate: x509.Certificate) -> Holder:
    names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    (identity,) = [
        *names.get_values_for_type(x509.RFC822Name),
        *names.get_values_for_type(x509.UniformResourceIdentifier),
    ]
    return Holder(
        identity,
        certificate.extensions.get_extension_for_oid(_ISSUER).value.public_bytes().decode(),
    )


def claimed_signer(bundle: dict[str, Any]) -> Holder | None:
    """What the bundle says of itself. Nothing has been verified."""
    try:
        material = bundle["verificationMaterial"]
        leaf = material.get("certificate") or material["x509CertificateChain"]["certificates"][0]
        return holder_of(x509.load_der_x509_certificate(b64decode(leaf["rawBytes"])))
    except Exception:  # Whatever is wrong with it, it names no one.
        return None
