"""Whose signature a verifier will accept."""

import re
from base64 import b64decode
from dataclasses import dataclass
from typing import NamedTuple

from attestrum_engine.base.errors import UsageError, VerificationError
from attestrum_engine.base.files import PathLike
from attestrum_engine.base.messages import Option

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
