"""Who a Fulcio certificate was issued to."""

from typing import Any, NamedTuple

from cryptography import x509

from attestrum_engine.signing.signer import WrongSigner, from_base64

_RAW_ISSUER = x509.ObjectIdentifier("1.3.6.1.4.1.57264.1.1")
_USERNAME = x509.ObjectIdentifier("1.3.6.1.4.1.57264.1.7")
_ISSUER = x509.ObjectIdentifier("1.3.6.1.4.1.57264.1.8")
_UTF8_STRING = b"\x0c"


class Holder(NamedTuple):
    identity: str
    issuer: str


def holder_of(certificate: x509.Certificate) -> Holder:
    try:
        return Holder(_identity(certificate.extensions), _issuer(certificate.extensions))
    except (x509.ExtensionNotFound, ValueError):
        raise WrongSigner("the certificate does not name one identity and its issuer") from None


def _identity(extensions: x509.Extensions) -> str:
    names = extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    others = names.get_values_for_type(x509.OtherName)
    (identity,) = [
        *names.get_values_for_type(x509.RFC822Name),
        *names.get_values_for_type(x509.UniformResourceIdentifier),
        *(_der_text(name.value) for name in others if name.type_id == _USERNAME),
    ]
    return identity


def _issuer(extensions: x509.Extensions) -> str:
    try:
        return _der_text(extensions.get_extension_for_oid(_ISSUER).value.public_bytes())
    except x509.ExtensionNotFound:  # Older certificates have only this one.
        return extensions.get_extension_for_oid(_RAW_ISSUER).value.public_bytes().decode()


def _der_text(der: bytes) -> str:
    """A UTF8String: its tag, a length of one byte or a count of the length's bytes, and the text."""
    tag, first = der[:1], int.from_bytes(der[1:2])
    start = 2 + max(0, first - 0x80)
    length = first if first < 0x80 else int.from_bytes(der[2:start])
    if tag != _UTF8_STRING or len(der) != start + length:
        raise ValueError("not a UTF8String")
    return der[start:].decode()


def claimed_signer(bundle: dict[str, Any]) -> Holder | None:
    """What the bundle says of itself. Nothing has been verified."""
    try:
        material = bundle["verificationMaterial"]
        leaf = material.get("certificate") or material["x509CertificateChain"]["certificates"][0]
        return holder_of(x509.load_der_x509_certificate(from_base64(leaf["rawBytes"])))
    except Exception:  # Whatever is wrong with it, it names no one.
        return None
