"""Why an honest report about content may have other figures than those computed now.

Its figures depend on which documents could be read, and on the version of each method.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from attestrum_engine.base.messages import Message, Option
from attestrum_engine.base.text import counted
from attestrum_engine.content.coverage import FOR_WANT_OF_A_COPY, Unread
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.verifying.json_values import MALFORMED, Json, objects_with

_FOR_WANT_OF_A_COPY = [reason.name.lower() for reason in FOR_WANT_OF_A_COPY]
NOTHING_READ = Message(
    "no store in reach holds its documents. Name one with ", Option("store", ...)
)


class Obstacle(NamedTuple):
    """Why the figures can't be computed again."""

    reason: str
    fault: str | None = None
    """Set if the verifier's own probes contradict the report."""


def reason_to_differ(stated: Json, ours: Json) -> str | None:
    """Why an honest report could have other figures than ours. None if it could not."""
    with suppress(*MALFORMED):
        methods = _paired(stated, ours, "parameters")
        for theirs, own in methods:
            version = theirs["version"]
            is_real = theirs["name"] == own["name"] and type(version) is int and version > 0
            if is_real and version != own["version"]:
                return (
                    f"it is by version {version} of the method {own['name']}, "
                    f"and this release has version {own['version']}"
                )
        coverages = _paired(stated, ours, "unread_digest")
        has_same_methods = all(theirs == own for theirs, own in methods)
        if has_same_methods and all(_is_possible(*two) for two in coverages):
            return _other_unread(coverages) or _other_encodings(coverages)
    return None


def withheld_ids(manifests: Sequence[Manifest]) -> str | None:
    """Why edits can't be paired as they were before these versions were published, if so."""
    from attestrum_engine.content.edits.names import ID_FIELD

    records = [one.fields_record for one in manifests]
    is_kept = len(records) > 1 and all(one and ID_FIELD in dict(one.fields) for one in records)
    if is_kept and any(one.withheld_fields for one in manifests):
        return (
            f"its edits are paired by the kept field {ID_FIELD}, which was withheld when the "
            "manifest was published"
        )
    return None


def _other_unread(coverages: Sequence[tuple[Json, Json]]) -> str | None:
    """Says that other documents went unread, if a store lacked some. If none did, that is no excuse."""
    differing = [(theirs, own) for theirs, own in coverages if theirs != own]
    if not differing or not any(_lacking(one) for two in coverages for one in two):
        return None
    if not any(own["read"]["documents"] for _, own in coverages):
        if any(theirs["read"]["documents"] for theirs, _ in coverages):
            if any(_purged(own) for _, own in coverages):
                return "its documents are purged from the store, or are not in it"
            return NOTHING_READ
        if all(theirs["unread"] == own["unread"] for theirs, own in coverages):
            return None  # Neither read anything, so the digests must agree.
    theirs, own = differing[0]
    return (
        "other documents went unread. A sound copy was lacking for "
        f"{counted(_lacking(theirs), 'document')}{_purged(theirs)} when it was made, "
        f"and for {_lacking(own):,}{_purged(own)} here"
    )


def _other_encodings(coverages: Sequence[tuple[Json, Json]]) -> str | None:
    """Such texts were once taken for UTF-8, and so for clean."""
    name = Unread.OTHER_ENCODING.name.lower()
    differing = [(theirs["unread"], own["unread"]) for theirs, own in coverages if theirs != own]
    if differing and all(name in own and name not in theirs for theirs, own in differing):
        return (
            "it counts texts in UTF-16 or UTF-32 as read, as an earlier release did, which could "
            "find nothing in them. Make it again"
        )
    return None


def _purged(coverage: Json) -> str:
    weight = coverage["unread"].get("purged")
    return f" ({weight['documents']:,} purged)" if weight else ""


def _lacking(coverage: Json) -> int:
    unread = coverage["unread"]
    return sum(unread[reason]["documents"] for reason in _FOR_WANT_OF_A_COPY if reason in unread)


def _is_possible(theirs: Json, own: Json) -> bool:
    """Whether a stated coverage adds up, and agrees with ours in all that the manifest settles."""
    parts = [theirs["read"], *theirs["unread"].values()]
    return (
        theirs.keys() == own.keys()
        and theirs["unread"].keys() <= {reason.name.lower() for reason in Unread}
        and theirs["unread"].get("excluded") == own["unread"].get("excluded")
        and len(bytes.fromhex(theirs["unread_digest"])) == 32
        and all(
            theirs[unit] == own[unit] == sum(part[unit] for part in parts)
            and all(part[unit] >= 0 for part in parts)
            for unit in ("documents", "bytes")
        )
    )


def _paired(stated: Json, ours: Json, key: str) -> list[tuple[Json, Json]]:
    """Each of our objects that has this key, after the one that stands in its place in theirs."""
    theirs = objects_with(stated, key)
    return [(theirs[path], own) for path, own in objects_with(ours, key).items()]
