"""What the publisher states. No manifest gives it, so croissant.json keeps it for `verify`."""

import re

import msgspec

from attestrum_engine.base import limits
from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.messages import Option
from attestrum_engine.reports.encoding import unicode_only

KEY = "attestrum:stated"
FIRST_VERSION = "1.0.0"

_NAME_PART = r"(?!.*(--|\.\.))\w([\w.-]{0,94}\w)?"
_NUMBER = "(0|[1-9][0-9]{0,8})"


class Stated(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Each value also shows in the card, so neither file can change alone."""

    name: str
    version: str
    source_date_epoch: int | None
    cite_as: str | None
    with_fields: bool
    public_key: str | None
    """As the base64 of its DER, where the bundle was made with a key."""

    def require_valid(self) -> None:
        if not _is_hub_name(self.name):
            raise UsageError(
                Option("name", self.name),
                ": is not OWNER/NAME. Each part has up to 96 letters, digits, _, - and dots, with "
                "a dot or - neither first, last nor doubled, and no .git at the end.",
            )
        if not re.fullmatch(rf"{_NUMBER}\.{_NUMBER}\.{_NUMBER}", self.version):
            raise UsageError(Option("dataset_version"), " takes three numbers, such as 2.1.0.")
        if not 0 <= (self.source_date_epoch or 0) <= limits.LAST_EPOCH:
            raise UsageError(
                "The source date epoch is in seconds since 1970, and before the year 10000."
            )
        if self.cite_as is not None and not unicode_only(self.cite_as, "cite_as").strip():
            raise UsageError(Option("cite_as"), " is blank.")
        if self.public_key is not None and not re.fullmatch(
            "[A-Za-z0-9+/]{122}==", self.public_key
        ):
            raise UsageError("The public key is not an ECDSA P-256 key.")

    @property
    def owner(self) -> str:
        return self.name.partition("/")[0]


def _is_hub_name(name: str) -> bool:
    parts = name.split("/")
    are_valid = all(re.fullmatch(_NAME_PART, part, re.ASCII) for part in parts)
    return len(parts) == 2 and are_valid and not name.endswith(".git")
