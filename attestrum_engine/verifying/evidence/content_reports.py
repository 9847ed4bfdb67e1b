"""The files that one run wrote about content, and how they are judged.

A report that states other unread documents, another version of a method, or probes that are not at
hand can't be computed again. Anyone can state those, so all that still can be checked is.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from attestrum_engine.base.files import PathLike
from attestrum_engine.reports.encoding import json_bytes
from attestrum_engine.verifying.checks import Check
from attestrum_engine.verifying.evidence.obstacles import Obstacle, reason_to_differ
from attestrum_engine.verifying.evidence.probes import probes_named
from attestrum_engine.verifying.evidence.remaking import (
    Remade,
    compared,
    failed,
    fields_of,
    required_companion,
    with_detail,
)
from attestrum_engine.verifying.file import File, Report
from attestrum_engine.verifying.json_values import (
    MALFORMED,
    Json,
    first_difference,
    objects_with,
    with_keys_of,
)


@dataclass(frozen=True)
class ReportSet:
    """The given files that one run wrote, and its JSON, which may only lie beside them."""

    reports: Sequence[Report]
    source: File

    @classmethod
    def each(cls, reports: Sequence[Report], json_name: str) -> Iterator["ReportSet"]:
        """The reports, grouped by the JSON file that they were written with."""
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

    def checked(
        self, made: dict[str, bytes], known: Json, disagreement: "Disagreement"
    ) -> list[Remade]:
        """Compare each file with the one that was `made` now. The first of those is the JSON."""
        ours = json.loads(next(iter(made.values())))
        if reason := reason_to_differ(self.stated, ours):
            return self.not_recomputed(Obstacle(reason), known, disagreement)
        remade = [compared(report, made[report.kind], {}) for report in self.reports]
        if any(block["unread"] for block in objects_with(ours, "unread_digest").values()):
            return [
                with_detail(one, ", with the unread documents that it states") for one in remade
            ]
        return remade

    def failed(self, fault: str) -> list[Remade]:
        return [failed(file, fault) for _, file in self.reports]

    def not_recomputed(
        self, obstacle: Obstacle, known: Json, disagreement: "Disagreement"
    ) -> list[Remade]:
        """Each file's check is "not run", unless it is wrong in what can still be checked.

        `known` is the part of the JSON that does not depend on what was read.
        """
        remade = []
        for report in self.reports:
            try:
                if report.file.place == self.source.place:
                    fault = first_difference(with_keys_of(self.stated, known), known)
                    fault = fault or _layout_fault(self.source)
                else:
                    fault = disagreement(report, self.stated)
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


Disagreement = Callable[[Report, Json], str | None]
"""What is wrong with a file that is not the JSON, given only what that states."""


def _layout_fault(file: File) -> str | None:
    return None if json_bytes(file.json) == file.data else "it is not laid out as we write it"
