"""What the layouts share: reading a description, and refusing a dataset that it does not fit."""

from typing import TypeVar

import msgspec

from attestrum_engine.base import limits
from attestrum_engine.base.errors import AttestrumError
from attestrum_engine.manifest.recipe_rules import LAYOUTS, refusal
from attestrum_engine.sources.file import SourceFile
from attestrum_engine.sources.listing import Listing

T = TypeVar("T")


def parsed(file: SourceFile | None, shape: type[T]) -> T | None:
    """None if it is not JSON of that shape, since any file may have a description's name."""
    if file is None or file.size > limits.SETTINGS_BYTES:
        return None
    try:
        return msgspec.json.decode(file.read(), type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None


def require(listing: Listing, name: str, description: SourceFile) -> None:
    if not listing.may_hold(name):
        raise broken(description, f"names {name}, which is missing. Copy the dataset again")


def broken(description: SourceFile, problem: str) -> AttestrumError:
    return refusal(LAYOUTS, description.fault(problem))
