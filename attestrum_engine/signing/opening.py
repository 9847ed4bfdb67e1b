"""Opens a bundle's envelope, only for the signer that was named.

Each kind of signature is imported when it is met, since sigstore is slow to load.
"""

from typing import Any

from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.messages import Message, Option
from attestrum_engine.signing.signer import Envelope, Signer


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
