"""What all reports about content share. Their figures depend on what could be read, and how.

So a report that states other unread documents, another version of a method, or probes that are not
at hand can't be computed again. Anyone can state those, so all that still can be checked is.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from attestrum_engine.base.files import PathLike
from attestrum_engine.base.messages import Message, Option
from attestrum_engine.base.text import counted
from attestrum_engine.content.coverage import FOR_WANT_OF_A_COPY, Unread
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.reports.encoding import json_bytes
from attestrum_engine.verifying.checks import Check, first_difference
from attestrum_engine.verifying.evidence.remaking import (
    Remade,
    compared,
    fields_of,
    required_companion,
)
from attestrum_engine.verifying.file import File, Report

Json = dict[str, Any]
MALFORMED = (KeyError, IndexError, TypeError, ValueError, AttributeError, ArithmeticError)
"""What reading someone else's JSON as ours may raise."""

_FOR_WANT_OF_A_COPY = [reason.name.lower() for reason in FOR_WANT_OF_A_COPY]
NOTHING_READ = Message(
    "no store in reach holds its documents. Name one with ", Option("store", ...)
)


class Obstacle(NamedTuple):
    """Why the figures can't be computed again."""

    reason: str
    fault: str | None = None
    """Set if the verifier's own probes contradict the report."""


@dataclass(frozen=True)
class Written:
    """The given files that one run wrote, and its JSON, which may only lie beside them."""

    reports: Sequence[Report]
    source: File

    @classmethod
    def each(cls, reports: Sequence[Report], json_name: str) -> Iterator["Written"]:
        groups: dict[object, tuple[list[Report], File]] = {}
        for report in reports:
            source = required_companion(report, json_name, reports)
            groups.setdefault(source.place, ([], source))[0].append(report)
        return (cls(*group) for group in groups.values())

    @property
    def stated(self) -> Json:
        return fields_of(self.source)

    def probes(self, given: Sequence[PathLike]) -> list[PathLike] | Obstacle:
        return probes_named(self.stated, given)

    def checked(self, made: dict[str, bytes], known: Json, agrees: "Agreement") -> list[Remade]:
        """Against the files that were `made` now, of which the first is the JSON."""
        ours = json.loads(next(iter(made.values())))
        if reason := reason_to_differ(self.stated, ours):
            return self.left_open(Obstacle(reason), known, agrees)
        remade = [compared(report, made[report.kind], {}) for report in self.reports]
        if any(block["unread"] for block in _blocks(ours, "unread_digest").values()):
            return [
                with_detail(one, ", with the unread documents that it states") for one in remade
            ]
        return remade

    def failed(self, fault: str) -> list[Remade]:
        return [
            Remade(file, Check(file.location, "report", "failed", fault))
            for _, file in self.reports
        ]

    def left_open(self, obstacle: Obstacle, known: Json, agrees: "Agreement") -> list[Remade]:
        """Not run, unless a file is wrong. The JSON must hold what is `known` whatever was read."""
        remade = []
        for report in self.reports:
            try:
                if report.file.place == self.source.place:
                    fault = first_difference(_part(self.stated, known), known)
                    fault = fault or _layout_fault(self.source)
                else:
                    fault = agrees(report, self.stated)
            except MALFORMED:
                fault = f"{self.source.path.name} is not in its format"
            check = Check(
                report.file.location,
                "report",
                "failed" if fault else "not run",
                fault or obstacle.reason,
            )
            remade.append(Remade(report.file, check, is_open=not fault))
        if obstacle.fault:
            probes = Check(remade[0].file.location, "probes", "failed", obstacle.fault)
            remade[0] = replace(remade[0], of_inputs=[probes])
        return remade


Agreement = Callable[[Report, Json], str | None]
"""What is wrong with a file that is not the JSON, given only what that states."""


def with_probes(remade: Sequence[Remade], probes: Sequence[PathLike]) -> list[Remade]:
    brought = [("probes", location) for location in probes]
    return [replace(one, brought=[*one.brought, *brought]) for one in remade]


def probes_named(report: Json, given: Sequence[PathLike]) -> list[PathLike] | Obstacle:
    """Those of the given files that the report names."""
    stated: dict[str, str] = {}
    for method in _blocks(report, "parameters").values():
        with suppress(*MALFORMED):
            stated |= {
                str(one["name"]): str(one["blake3"]) for one in method["parameters"]["against"]
            }
    if not stated:
        return []
    return _chosen(stated, given)


def _chosen(stated: dict[str, str], given: Sequence[PathLike]) -> list[PathLike] | Obstacle:
    if not given:
        names = ", ".join(stated)
        return Obstacle(
            Message(
                f"it was made with the probes of {names}. Give them with ", Option("against", ...)
            )
        )
    from attestrum_engine.content.overlap.files import probe_files

    at_hand = [(location, probe_files([location])[0]) for location in given]
    chosen, lacking, faults = [], [], []
    for name, digest in stated.items():
        # Files of one name are told apart by the start of their digest.
        plain = name.removesuffix(f"~{digest[:8]}")
        named = [(location, file) for location, file in at_hand if file.name in (name, plain)]
        if same := [location for location, file in named if file.blake3 == digest]:
            chosen.append(same[0])
        elif named:
            found = named[0][1].blake3
            faults.append(
                f"{plain} is not the file that it names: its BLAKE3 is {found}, not {digest}"
            )
        elif renamed := [file.name for _, file in at_hand if file.blake3 == digest]:
            faults.append(f"it calls {renamed[0]} {plain}. Give the file that name")
        else:
            lacking.append(plain)
    if faults:
        return Obstacle("other probes were given, which says nothing of its figures", faults[0])
    if lacking:
        names = ", ".join(lacking)
        return Obstacle(
            Message(f"it was also made with {names}. Add that with ", Option("against", ...))
        )
    return chosen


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
        if all(theirs == own for theirs, own in methods) and all(
            _is_possible(*two) for two in coverages
        ):
            return _other_unread(coverages)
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
    """Where both had a copy of everything, the same documents must have gone unread."""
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
    theirs = _blocks(stated, key)
    return [(theirs[path], own) for path, own in _blocks(ours, key).items()]


def _blocks(
    value: object, key: str, path: tuple[object, ...] = ()
) -> dict[tuple[object, ...], Json]:
    """The objects that have this key, by where they stand. Ours lie near the top."""
    if isinstance(value, dict) and key in value:
        return {path: value}
    if len(path) > 6 or not isinstance(value, dict | list):
        return {}
    members = value.items() if isinstance(value, dict) else enumerate(value)
    return {
        place: block
        for name, member in members
        for place, block in _blocks(member, key, (*path, name)).items()
    }


def _part(value: Any, like: object) -> object:
    """Of each object, only the keys that `like` has."""
    if isinstance(value, dict) and isinstance(like, dict):
        return {key: _part(value[key], like[key]) for key in like if key in value}
    if isinstance(value, list) and isinstance(like, list) and len(value) == len(like):
        return list(map(_part, value, like))
    return value


def _layout_fault(file: File) -> str | None:
    return None if json_bytes(file.json) == file.data else "it is not laid out as we write it"


def with_detail(remade: Remade, more: str) -> Remade:
    if remade.check.outcome != "passed":
        return remade
    return replace(remade, check=replace(remade.check, detail=remade.check.detail + more))
