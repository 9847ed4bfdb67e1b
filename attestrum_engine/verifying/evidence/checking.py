"""Checks the reports of one kind, and looks into a failure that may not be the report's fault."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from attestrum_engine.base.messages import Message
from attestrum_engine.base.names import DOSSIER_FILE
from attestrum_engine.verifying.evidence.kind import Case, Evidence, best_of
from attestrum_engine.verifying.evidence.remaking import Remade, fields_of, with_detail
from attestrum_engine.verifying.file import Report
from attestrum_engine.verifying.json_values import MALFORMED

_WITHOUT_IDS = ". Its edits are paired as in a published folder, which withholds the kept field id"


def check_reports(evidence: Evidence, reports: Sequence[Report], case: Case) -> list[Remade]:
    remade = list(evidence.check(reports, case))
    failed = {one.file for one in remade if one.check.outcome == "failed"}
    if not failed:
        return remade
    if any(map(evidence.reads_content, reports)) and _may_pair_by_id(case):
        again = evidence.check(reports, replace(case, pairs_by_id=False))
        noted = [with_detail(one, _WITHOUT_IDS) if one.file in failed else one for one in again]
        remade = best_of([remade, noted])
    return [_explained(one, reports, case) for one in remade]


def _may_pair_by_id(case: Case) -> bool:
    from attestrum_engine.content.edits.names import has_ids  # It loads polars.

    return sum(has_ids(file.manifest()) for file in case.manifests) > 1


def _explained(remade: Remade, reports: Sequence[Report], case: Case) -> Remade:
    """The first figure that differs is no help to someone who gave the wrong manifests."""
    if remade.check.outcome != "failed":
        return remade
    folder = remade.file.place.parent
    named = roots_named([one for one in reports if one.file.place.parent == folder])
    given = [case.roots[file] for file in case.manifests]
    if absent := [root for root in named if root not in given]:
        cause = f"it names the root {absent[0]}, which no given manifest has. By these, "
    elif len(set(named)) == 2 and given == named[::-1]:
        cause = f"its old version is {case.manifests[1].location}: give that first. In this order, "
    else:
        return remade
    return replace(remade, check=replace(remade.check, detail=Message(cause, remade.check.detail)))


def roots_named(reports: Sequence[Report]) -> list[str]:
    """Oldest first, by the first of these files that states any."""
    for report in reports:
        with suppress(*MALFORMED):
            roots = _stated_roots(report)
            if roots and all(re.fullmatch("[0-9a-f]{64}", root) for root in roots):
                return roots
    return []


def _stated_roots(report: Report) -> list[str]:
    if report.kind == DOSSIER_FILE:
        from attestrum_engine.reports.dossier.page import stated_in  # It is slow to load.

        dossier = stated_in(report.file.data)
        return [version.root for version in dossier.versions] if dossier else []
    if not report.kind.endswith(".json"):
        return []
    stated = fields_of(report.file)
    if "merkle_roots" in stated:
        return list(stated["merkle_roots"])
    if "old" in stated:
        return [stated["old"]["merkle_root"], stated["new"]["merkle_root"]]
    return [stated.get("corpus", stated)["merkle_root"]]
