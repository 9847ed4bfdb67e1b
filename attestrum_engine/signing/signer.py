"""Whose signature a verifier will accept, and opening a bundle's envelope only for that one."""

import re
from base64 import b64decode
from dataclasses import dataclass
from typing import Any, NamedTuple

from attestrum_engine.base.errors import UsageError, VerificationError
from attestrum_engine.base.files import PathLike
from attestrum_engine.base.messages import Message, Option

BUNDLE_TYPE = "application/vnd.dev.sigstore.bundle.v0.3+json"


class WrongSigner(VerificationError):
    check = "signer"


class BadLogEntry(VerificationError):
    check = "log entry"


@dataclass(frozen=True)
class Signer:
    """A public key, or a certificate's identity with its issuer."""

    key: PathLike | None = None
    identity: str | None = None
    identity_regexp: str | None = None
    """It must match the whole identity."""
    issuer: str | None = None
    trusted_root: PathLike | None = None

    def __post_init__(self) -> None:
        ways = sum(way is not None for way in (self.key, self.identity, self.identity_regexp))
        if ways != 1 or (self.key is None) != bool(self.issuer):
            raise UsageError(
                "Name one signer: ",
                Option("key", ...),
                ", or ",
                Option("issuer"),
                " with either ",
                Option("identity"),
                " or ",
                Option("identity_regexp"),
                ".",
            )
        try:
            re.compile(self.identity_regexp or "")
        except re.error as error:
            raise UsageError(Option("identity_regexp"), f": {error}.") from None

    def accepts(self, identity: str) -> bool:
        if self.identity_regexp is None:
            return identity == self.identity
        return bool(re.fullmatch(self.identity_regexp, identity))


class Envelope(NamedTuple):
    """Made only once the signature has been verified."""

    payload_type: str
    payload: bytes
    signer: str
    is_logged: bool


def from_base64(text: str) -> bytes:
    """DSSE allows the standard alphabet and the URL-safe one, and protobuf's JSON no padding."""
    return b64decode(text + "=" * (-len(text) % 4), altchars="-_", validate=True)


def open_envelope(bundle: dict[str, Any], signer: Signer, *, offline: bool) -> Envelope:
    if signer.key is not None:
        from attestrum_engine.signing.keyed import verify_with_key

        return verify_with_key(bundle, signer.key)
    from attestrum_engine.signing.keyless import verify_keyless

    return verify_keyless(bundle, signer, offline=offline)


def no_signer_given(location: str, bundle: dict[str, Any]) -> UsageError:
    from attestrum_engine.signing.certificates import claimed_signer

    if claimed := claimed_signer(bundle):
        advice = Message(
            f"It claims, unverified, to be from {claimed.identity}. If that is who you expect, pass ",
            Option("identity", claimed.identity),
            " ",
            Option("issuer", claimed.issuer),
        )
    else:
        advice = Message(
            "It holds no certificate, so get the signer's public key and pass ",
            Option("key", ...),
            ".",
        )
    return UsageError(
        f"{location}: a bundle proves nothing until you say who should have signed it. ", advice
    )
