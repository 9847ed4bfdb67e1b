"""The OIDC token of a keyless signature: where it comes from, and which name it would publish."""

import json
import os
import time
from typing import Any

from id import GitHubOidcPermissionCredentialError
from sigstore import oidc

from attestrum_engine.base.errors import IdentityError
from attestrum_engine.base.files import PathLike
from attestrum_engine.base.messages import Option
from attestrum_engine.signing.keys import read_secret
from attestrum_engine.signing.signer import from_base64

_GITHUB = "https://token.actions.githubusercontent.com"


def find_token(file: PathLike | None) -> oidc.IdentityToken | None:
    """From the file, SIGSTORE_ID_TOKEN or the CI system, in that order."""
    raw = read_secret(file) if file else os.environ.get("SIGSTORE_ID_TOKEN", "").strip() or None
    if raw is None:
        raw = _from_ci()
    if raw is None:
        return None
    try:
        return oidc.IdentityToken(raw)
    except oidc.IdentityError:
        expiry = _claims(raw).get("exp")
        if isinstance(expiry, int | float) and expiry <= time.time():
            raise IdentityError(
                "The identity token has expired. It must outlast the checks: give one that lives "
                "longer, or keep the file of ",
                Option("token_file"),
                " fresh, which is read again after them.",
            ) from None
        raise IdentityError("The identity token is malformed, or not meant for Sigstore.") from None


def published_name(token: oidc.IdentityToken) -> str:
    """The name that Fulcio puts in the certificate. For most issuers that is not the claim `sub`."""
    claims = _claims(str(token))
    match claims:
        case {"job_workflow_ref": str(workflow)} if token.issuer.startswith(_GITHUB):
            return f"https://github.com/{workflow}"
        case {"ci_config_ref_uri": str(pipeline)}:
            return f"https://{pipeline}"
        case {"organization_slug": str(organisation), "pipeline_slug": str(pipeline)}:
            return f"https://buildkite.com/{organisation}/{pipeline}"
        case {"kubernetes.io": {"namespace": str(space), "serviceaccount": {"name": str(account)}}}:
            return f"https://kubernetes.io/namespaces/{space}/serviceaccounts/{account}"
        case {"email": str(email)}:
            return email
        case {"sub": str(subject)} if "://" in subject:
            return subject
    return f"the name that the certificate authority gives to {claims['sub']} of {token.issuer}"


def _from_ci() -> str | None:
    try:
        return oidc.detect_credential()
    except oidc.IdentityError as error:  # Its text may quote a response, and so a token.
        if isinstance(error.__cause__, GitHubOidcPermissionCredentialError):
            raise IdentityError(
                "This GitHub job may not ask for an identity token. Give it "
                "`permissions: id-token: write`, which a pull request from a fork can't have."
            ) from None
        raise IdentityError(
            "The CI system gave no identity token. Pass ",
            Option("key"),
            " or ",
            Option("token_file"),
            ", or set SIGSTORE_ID_TOKEN.",
        ) from None


def _claims(token: str) -> dict[str, Any]:
    """Unverified, as only the certificate authority can verify them."""
    try:
        return dict(json.loads(from_base64(token.split(".")[1])))
    except (ValueError, TypeError, IndexError, RecursionError):
        return {}
