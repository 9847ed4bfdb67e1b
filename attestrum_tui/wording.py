"""The engine's messages as the command line and the app give them: with options as flags."""

import shlex

from attestrum_engine.base import AttestrumError, Message, Option

FLAGS = {
    "consent": "--yes",
    "identity": "--certificate-identity",
    "identity_regexp": "--certificate-identity-regexp",
    "issuer": "--certificate-oidc-issuer",
    "roots": "--root",
    "sha256s": "--sha256",
    "token_file": "--oidc-token-file",
}
"""The flags whose names differ from the engine's options."""


def worded(message: AttestrumError | str) -> str:
    if isinstance(message, AttestrumError):
        message = message.message
    return Message(message).spelt(as_flag)


def as_flag(option: Option) -> str:
    flag = FLAGS.get(option.name, f"--{option.name.replace('_', '-')}")
    value = option.value
    if value is True or value == ():
        return flag
    if value is ...:
        return f"{flag} {'DIR' if option.name == 'store' else 'FILE'}"
    if value is None or value is False:
        return _negated(flag)
    if isinstance(value, dict):
        value = tuple(f"{name}={field}" for name, field in value.items())
    values = value if isinstance(value, tuple) else [value]
    return " ".join(f"{flag} {shlex.quote(str(one))}" for one in values)


def _negated(flag: str) -> str:
    if flag.startswith("--no-"):
        return flag.replace("--no-", "--")
    return flag.replace("--", "--no-")
