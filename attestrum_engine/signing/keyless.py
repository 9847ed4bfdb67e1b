"""Keyless signing and verifying, through the sigstore package, which is slow to import."""

import json
import logging
import os
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cryptography import x509
from sigstore import dsse, errors, oidc
from sigstore.models import Bundle, ClientTrustConfig, TrustedRoot
from sigstore.sign import SigningContext
from sigstore.verify import Verifier

from attestrum_engine.base import limits
from attestrum_engine.base.errors import (
    IdentityError,
    InputError,
    NetworkError,
    UsageError,
    VerificationError,
    cause,
)
from attestrum_engine.base.files import PathLike, read_small
from attestrum_engine.base.messages import Option
from attestrum_engine.signing.certificates import holder_of
from attestrum_engine.signing.keys import read_secret
from attestrum_engine.signing.signer import BadLogEntry, Envelope, Signer, WrongSigner, from_base64
from attestrum_engine.signing.tokens import find_token, published_name

for _library in "sigstore", "urllib3", "tuf":
    logging.getLogger(_library).addHandler(logging.NullHandler())  # Or they print their warnings.


class _Statement(dsse.Statement):
    """The package's own refuses a blake3 digest, which in-toto allows and our format needs."""

    def __init__(self, contents: bytes) -> None:
        self._contents = contents


@dataclass(frozen=True)
class _Policy:
    signer: Signer

    def verify(self, cert: x509.Certificate) -> None:
        identity, issuer = holder_of(cert)
        if issuer != self.signer.issuer:
            raise WrongSigner(f"the certificate's issuer is {issuer}, not {self.signer.issuer}")
        if not self.signer.accepts(identity):
            raise WrongSigner(
                f"the certificate is for {identity}, who is not the signer that you named"
            )


def _public_config(offline: bool) -> ClientTrustConfig:
    try:
        return ClientTrustConfig.production(offline=offline)
    except (errors.Error, OSError) as error:
        raise NetworkError(
            "Sigstore's trusted root could not be refreshed. To verify with the copy on this "
            "machine, pass ",
            Option("offline", True),
            ".",
        ) from error


def _verifier(signer: Signer, offline: bool) -> Verifier:
    if signer.trusted_root is None:
        return Verifier(trusted_root=_public_config(offline).trusted_root)
    read_small(signer.trusted_root, limits.SETTINGS_BYTES)  # For its errors.
    try:
        return Verifier(trusted_root=TrustedRoot.from_file(os.fspath(signer.trusted_root)))
    except (errors.Error, ValueError) as error:
        raise InputError(
            f"{signer.trusted_root}: is not a usable Sigstore trusted root."
        ) from error


def _in_standard_base64(bundle: dict[str, Any]) -> dict[str, Any]:
    """The package reads only that, and DSSE allows the URL-safe alphabet too."""

    def respelt(fields: dict[str, Any], key: str) -> dict[str, Any]:
        return fields | {key: b64encode(from_base64(fields[key])).decode()}

    if "dsseEnvelope" not in bundle:
        return bundle
    envelope = respelt(bundle["dsseEnvelope"], "payload")
    envelope["signatures"] = [respelt(one, "sig") for one in envelope["signatures"]]
    return bundle | {"dsseEnvelope": envelope}


def verify_keyless(bundle: dict[str, Any], signer: Signer, *, offline: bool) -> Envelope:
    try:
        parsed = Bundle.from_json(json.dumps(_in_standard_base64(bundle)))
    except Exception as error:  # Malformed bundles raise errors of any kind.
        raise VerificationError(
            "this is not a keyless Sigstore bundle. One made with a key needs ", Option("key")
        ) from error
    verifier = _verifier(signer, offline)
    try:
        payload_type, payload = verifier.verify_dsse(parsed, _Policy(signer))
    except WrongSigner:
        raise
    except Exception as error:
        # sigstore has one type for every fault, so only its text says which it was.
        kind = BadLogEntry if "log entry" in str(error) else VerificationError
        raise kind(cause(error)) from error
    identity, issuer = holder_of(parsed.signing_certificate)
    return Envelope(payload_type, payload, f"{identity} (through {issuer})", is_logged=True)


class KeylessSigner:
    """Makes sure at once that there is an identity, and takes its token only when it signs."""

    def __init__(
        self, token_file: PathLike | None, trust_config: PathLike | None, *, browser: bool
    ) -> None:
        self._token_file = token_file
        self._first = find_token(token_file)
        if self._first is None and not browser:
            raise IdentityError(
                "There is no identity to sign with. Pass ",
                Option("key"),
                " or ",
                Option("token_file"),
                ", set SIGSTORE_ID_TOKEN, or give the CI job the right to an identity token.",
            )
        self._config = _private_config(trust_config) if trust_config else None

    def sign(self, statement: bytes, consent: Callable[[str], bool]) -> bytes:
        token = self._token()
        name = published_name(token)
        if not consent(name):
            raise UsageError(
                "Nothing was signed. Keyless signing publishes the signer and the statement for "
                "good; ",
                Option("consent"),
                " agrees to that.",
            )
        if not token.in_validity_period():  # The answer took its time.
            token = self._token()
            if published_name(token) != name:
                raise IdentityError(f"Nothing was signed, as the identity is no longer {name}.")
        config = self._trust_config()
        with (
            _talking_to_sigstore(),
            SigningContext.from_trust_config(config).signer(token) as signer,
        ):
            return f"{signer.sign_dsse(_Statement(statement)).to_json()}\n".encode()

    def _token(self) -> oidc.IdentityToken:
        """A fresh one: the checks of a large manifest can outlast a token."""
        if self._first is None:
            config = self._trust_config()
            with _talking_to_sigstore():
                return oidc.Issuer(config.signing_config.get_oidc_url()).identity_token()
        if self._token_file and not os.path.isfile(self._token_file):
            return self._first  # A pipe can be read only once.
        return find_token(self._token_file) or self._first

    def _trust_config(self) -> ClientTrustConfig:
        self._config = self._config or _public_config(offline=False)
        return self._config


@contextmanager
def _talking_to_sigstore() -> Iterator[None]:
    try:
        yield
    except (oidc.IdentityError, oidc.ExpiredIdentity):
        raise IdentityError("The identity was refused, or has expired.") from None
    except errors.VerificationError:
        raise VerificationError(
            "The certificate that came back does not fit the trusted root."
        ) from None
    except Exception as error:  # Its text may quote the request, and so the token.
        if (
            type(error).__name__ == "FulcioClientError"
            and not error.__cause__
            and "HTTP 5" not in str(error)
        ):
            raise IdentityError("The certificate authority refused the identity.") from None
        raise NetworkError(
            f"Sigstore could not be reached, or failed ({type(error).__name__})."
        ) from None


def _private_config(path: PathLike) -> ClientTrustConfig:
    try:
        return ClientTrustConfig.from_json(read_secret(path))
    except (errors.Error, ValueError) as error:
        raise InputError(
            f"{Path(path).name}: is not a Sigstore client trust configuration."
        ) from error
