"""ECDSA P-256 keys in cosign's format: PKCS #8, in a NaCl secretbox, under a key from scrypt."""

import json
import os
from base64 import b64decode, b64encode
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from hashlib import sha256
from pathlib import Path
from textwrap import wrap

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt
from nacl.exceptions import CryptoError
from nacl.secret import SecretBox

from attestrum_engine.base import limits
from attestrum_engine.base.errors import (
    AttestrumError,
    IdentityError,
    InputError,
    UsageError,
    writing,
)
from attestrum_engine.base.files import PathLike, read_small

SCRYPT = {"N": 65536, "r": 8, "p": 1}
_COSTS = (1 << 15, 1 << 16, 1 << 17)  # The values of N that cosign has used.
_LABELS = ("ENCRYPTED SIGSTORE PRIVATE KEY", "ENCRYPTED COSIGN PRIVATE KEY")
Encoding, PublicFormat = serialization.Encoding, serialization.PublicFormat


def key_paths(prefix: PathLike) -> tuple[Path, Path]:
    """Where a new pair of keys would go. It is an error if either file is there."""
    paths = Path(f"{prefix}.key"), Path(f"{prefix}.pub")
    for path in paths:
        if os.path.lexists(path):
            raise UsageError(f"{path.name}: already exists, and a key is never overwritten.")
    return paths


def keygen(prefix: PathLike, password: str) -> tuple[Path, Path]:
    """Write `PREFIX.key`, which only its owner can read, and `PREFIX.pub`."""
    private_path, public_path = key_paths(prefix)
    key = ec.generate_private_key(ec.SECP256R1())
    public = key.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
    with writing(private_path.name), ExitStack() as undo:
        private_path.parent.mkdir(parents=True, exist_ok=True)
        for path, data, mode in (
            (private_path, _encrypted(key, password), 0o600),
            (public_path, public, 0o644),
        ):
            with open(path, "xb", opener=partial(os.open, mode=mode)) as file:
                undo.callback(path.unlink)
                file.write(data)
        undo.pop_all()
    return private_path, public_path


def _box(password: str, salt: bytes, cost: int) -> SecretBox:
    return SecretBox(
        Scrypt(salt, 32, cost, SCRYPT["r"], SCRYPT["p"]).derive(
            password.encode(errors="surrogateescape")
        )
    )


def _encrypted(key: ec.EllipticCurvePrivateKey, password: str) -> bytes:
    salt = os.urandom(32)
    plain = key.private_bytes(
        Encoding.DER, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    sealed = _box(password, salt, SCRYPT["N"]).encrypt(plain)
    body = {
        "kdf": {"name": "scrypt", "params": SCRYPT, "salt": b64encode(salt).decode()},
        "cipher": {"name": "nacl/secretbox", "nonce": b64encode(sealed.nonce).decode()},
        "ciphertext": b64encode(sealed.ciphertext).decode(),
    }
    lines = wrap(b64encode(json.dumps(body).encode()).decode(), 64)
    return "\n".join(
        [f"-----BEGIN {_LABELS[0]}-----", *lines, f"-----END {_LABELS[0]}-----", ""]
    ).encode()


def read_secret(path: PathLike) -> str:
    """A key's or a token's text. Errors give only the file's name, as they end up in logs."""
    try:
        return read_small(path, limits.SETTINGS_BYTES).decode("utf-8-sig", "replace").strip()
    except AttestrumError as error:
        raise type(error)(str(error).replace(str(path), Path(path).name)) from None


def private_key(path: PathLike, password: Callable[[], str]) -> ec.EllipticCurvePrivateKey:
    first, *lines = read_secret(path).splitlines() or [""]
    name = Path(path).name
    if first == "-----BEGIN PUBLIC KEY-----":
        raise IdentityError(
            f"{name}: is not a private key but a public one, which is for verifying. Sign with the "
            "other file of the pair, whose name ends in .key."
        )
    try:
        body = json.loads(b64decode("".join(lines[:-1])))
        cost, salt = body["kdf"]["params"]["N"], b64decode(body["kdf"]["salt"])
        ciphertext, nonce = b64decode(body["ciphertext"]), b64decode(body["cipher"]["nonce"])
        if first.strip("-").removeprefix("BEGIN ") not in _LABELS or cost not in _COSTS:
            raise ValueError(first)
        key = serialization.load_der_private_key(
            _box(password(), salt, cost).decrypt(ciphertext, nonce), None
        )
    except CryptoError:
        raise IdentityError(
            f"{name}: the password is wrong. Set COSIGN_PASSWORD, or type it when asked."
        ) from None
    except (ValueError, KeyError, TypeError, UnsupportedAlgorithm):
        raise IdentityError(
            f"{name}: is not a private key in cosign's format. `attestrum keygen` makes one."
        ) from None
    if not isinstance(key, ec.EllipticCurvePrivateKey) or key.curve.name != ec.SECP256R1.name:
        raise IdentityError(f"{name}: is not an ECDSA P-256 key.")
    return key


def public_key(path: PathLike) -> ec.EllipticCurvePublicKey:
    name = Path(path).name
    try:
        key = serialization.load_pem_public_key(read_secret(path).encode())
    except (ValueError, UnsupportedAlgorithm):
        raise InputError(f"{name}: is not a public key. Verifying takes the .pub file.") from None
    if not isinstance(key, ec.EllipticCurvePublicKey) or key.curve.name != ec.SECP256R1.name:
        raise InputError(f"{name}: is not an ECDSA P-256 key.")
    return key


def fingerprint(key: ec.EllipticCurvePublicKey) -> bytes:
    return sha256(der_of(key)).digest()


def der_of(key: ec.EllipticCurvePublicKey) -> bytes:
    return key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
