"""Every failure that a user can act on. The message names the file, the cause and the remedy."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

from attestrum_engine.base.credentials import without_credentials
from attestrum_engine.base.messages import Message, Option


class AttestrumError(Exception):
    """The base of all our errors. `exit_code` is what the command line exits with."""

    exit_code = 1

    def __init__(self, *parts: str | Option) -> None:
        # Any argument can turn out to be a URL, and messages end up in public logs.
        self.message = Message(*map(_cleaned, Message(*parts).parts))
        super().__init__(str(self.message))


def _cleaned(part: str | Option) -> str | Option:
    if isinstance(part, str):
        return without_credentials(part)
    if isinstance(part.value, str):
        return Option(part.name, without_credentials(part.value))
    if isinstance(part.value, tuple):
        return Option(part.name, tuple(map(without_credentials, part.value)))
    return part


class InputError(AttestrumError):
    """An input can't be read as what it should be."""


class RowError(InputError):
    """A manifest opens, but its rows break the format."""


class OrderError(RowError):
    """A manifest's rows are not sorted."""


class OutputError(AttestrumError):
    """An output can't be written."""


class UsageError(AttestrumError):
    """Wrong arguments, a missing path, or a choice that is the user's to make."""

    exit_code = 2


class NotRecordedError(UsageError):
    """A question about something that the manifest does not record."""


class OfflineError(AttestrumError):
    """The network is needed, and was ruled out."""

    exit_code = 3


class IdentityError(AttestrumError):
    """There is no usable key or identity to sign with."""

    exit_code = 4


class NetworkError(AttestrumError):
    """A server could not be reached, or stopped answering."""

    exit_code = 5


class VerificationError(AttestrumError):
    """Something that was claimed is not true."""

    exit_code = 6


class SchemaError(AttestrumError):
    """A format or version that this release does not read."""

    exit_code = 8


class Cancelled(BaseException):
    """Raise this from a progress callback to stop the call that it watches."""


def cause(error: BaseException) -> str:
    """A library's error in one line, without the path that the caller names anyway."""
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return without_credentials(str(text)).strip().splitlines()[0][:200].rstrip(".")


def nearest(word: str, valid: Iterable[str], cutoff: float = 0.5) -> str:
    """The sentence that follows an unknown name."""
    names = list(valid)
    if close := get_close_matches(word.lower(), names, n=1, cutoff=cutoff):
        return f"Did you mean {close[0]}?"
    return f"Choose from {', '.join(names)}."


def missing_extra(what: str | Option, extra: str, error: ImportError) -> UsageError:
    return UsageError(
        what,
        f" needs {error.name or 'a package'}, which is not installed. Install the {extra} extra: "
        f'pip install ".[{extra}]" in a checkout, or pip install "attestrum-tui[{extra}] @ git+URL".',
    )


@contextmanager
def reading(name: object) -> Iterator[None]:
    """Report the system's errors as faults of the input `name`."""
    try:
        yield
    except (FileNotFoundError, NotADirectoryError):
        if re.match(r"[a-z][a-z0-9+]+:/", str(name), re.IGNORECASE):
            url = re.split("[?#]", without_credentials(str(name)))[0]
            raise UsageError(f"{url}: only a local file is read here. Download it first.") from None
        raise UsageError(f"{name}: no such file or folder.") from None
    except IsADirectoryError:
        raise UsageError(f"{name}: is a folder, where a file is needed.") from None
    except OSError as error:
        raise InputError(f"{name}: can't be read: {cause(error)}.") from error


@contextmanager
def writing(name: object) -> Iterator[None]:
    """Report the system's errors as faults of the output `name`."""
    try:
        yield
    except OSError as error:
        raise OutputError(f"{name}: can't be written: {cause(error)}.") from error
