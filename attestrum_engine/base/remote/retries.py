"""Bounded retries, and errors that never quote a URL's secrets."""

import re
import time
from collections.abc import Callable, Mapping
from email.utils import mktime_tz, parsedate_tz
from typing import TypeVar

from attestrum_engine.base import waiting
from attestrum_engine.base.errors import AttestrumError, InputError, NetworkError, UsageError
from attestrum_engine.base.remote.urls import shown

T = TypeVar("T")

PAUSES = (0.2, 1.0, 3.0)
"""Seconds before each new attempt."""
MOST_WAITS, LONGEST_WAIT = 5, 600
"""How often in a row, and for how many seconds, a server may tell us to wait."""


class Missing(UsageError):
    """The server says that there is no such file."""


class Refused(InputError):
    """The server wants other credentials."""


def retried(url: str, action: Callable[[], T]) -> T:
    """The result of `action`, which is tried again after a failure of the network."""
    pauses, waits = list(PAUSES), 0
    while True:
        try:
            return waiting.call(action)
        except AttestrumError:
            raise
        except Exception as error:  # Each backend has its own family of errors.
            failure, asked = _explained(url, error), _asked_wait(_headers(error))
        if not isinstance(failure, NetworkError):
            raise failure
        if asked is None:
            if not pauses:
                raise failure
            waiting.sleep(pauses.pop(0))
        elif asked > LONGEST_WAIT or waits == MOST_WAITS:
            raise NetworkError(
                f"{shown(url)}: the server is limiting requests, and asks for a wait of "
                f"{asked:,} s. Try again later."
            )
        else:
            waits += 1
            waiting.sleep(asked + PAUSES[0])


def _status(error: BaseException) -> int | None:
    response = getattr(error, "response", None)
    return getattr(error, "status", None) or getattr(response, "status_code", None)


def _headers(error: BaseException) -> Mapping[str, str]:
    return getattr(error, "headers", None) or {}


def _asked_wait(headers: Mapping[str, str]) -> int | None:
    """Seconds, from Retry-After in either of its forms, or from the Hub's RateLimit."""
    after = headers.get("Retry-After", "").strip()
    if re.fullmatch("[0-9]{1,18}", after):
        return int(after)
    if (date := parsedate_tz(after)) and date[0] <= 9999:
        return max(0, mktime_tz(date) - int(time.time()))
    used_up = re.search(r";\s*r=0\s*;\s*t=([0-9]{1,18})", headers.get("RateLimit", ""))
    return int(used_up[1]) if used_up else None


def _explained(url: str, error: BaseException) -> AttestrumError:
    # fsspec's backends call a refusal or a failure "not found", with the truth as its cause.
    if isinstance(error, FileNotFoundError) and error.__cause__ and _status(error.__cause__):
        error = error.__cause__
    status = _status(error)
    if url.startswith("hf://") and (fault := _hub_fault(url, status, _headers(error))):
        return fault
    if isinstance(error, FileNotFoundError) or status in (404, 410):
        return missing(url)
    if (
        isinstance(error, PermissionError)
        or status in (401, 403)
        or "Credentials" in type(error).__name__
    ):
        return Refused(
            f"{shown(url)}: access was refused. Check the credentials in your environment."
        )
    cause = f"HTTP status {status}" if status else type(error).__name__
    return NetworkError(f"{shown(url)}: the connection failed ({cause}), also when tried again.")


def _hub_fault(url: str, status: int | None, headers: Mapping[str, str]) -> AttestrumError | None:
    """The error for one of the Hub's own refusals, or None."""
    code = headers.get("X-Error-Code")
    if code == "RevisionNotFound":
        return UsageError(f"{shown(url)}: the repository has no such branch, tag or commit.")
    if code == "GatedRepo":
        return InputError(
            f"{shown(url)}: access was refused, as the repository is gated. Accept its terms on "
            "the Hub, and set HF_TOKEN to that account's token."
        )
    # The Hub answers alike for a private repository and for one that does not exist.
    if code == "RepoNotFound" or status == 401:
        return InputError(
            f"{shown(url)}: access was refused. The repository is private, or its name is wrong. "
            "Set HF_TOKEN to a token that may read it."
        )
    return None


def missing(url: str) -> Missing:
    return Missing(f"{shown(url)}: no such file or folder.")
