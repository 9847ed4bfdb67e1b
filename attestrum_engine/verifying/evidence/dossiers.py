"""A dossier is checked by making it again, with the label that it states.

Where the verifier lacks its texts, probes, policy or review, all that is left is still compared.
"""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
from jinja2 import TemplateError

from attestrum_engine.attention.topics import LEAK, PARTLY_LEAKED
from attestrum_engine.base.errors import SchemaError
from attestrum_engine.base.files import PathLike
from attestrum_engine.base.index import Index
from attestrum_engine.base.messages import Message, Option
from attestrum_engine.base.names import DOSSIER_VERSION
from attestrum_engine.base.workspace import workspace
from attestrum_engine.filters.columns.declared import columns_of
from attestrum_engine.filters.terms import needs_probes
from attestrum_engine.gating.policy import Rule, columns_used, read_policy
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.query.findings.kinds import OF_OVERLAP
from attestrum_engine.query.marks import Marks, existing_review
from attestrum_engine.reports.dossier.making import Brief, compute
from attestrum_engine.reports.dossier.page import page_of, stated_in
from attestrum_engine.reports.dossier.review import digest_of
from attestrum_engine.reports.dossier.values import Dossier
from attestrum_engine.verifying.checks import Check, PolicyResult
from attestrum_engine.verifying.evidence.kind import Case, best_of
from attestrum_engine.verifying.evidence.obstacles import (
    NOTHING_READ,
    Obstacle,
    reason_to_differ,
    withheld_ids,
)
from attestrum_engine.verifying.evidence.policies import result_of
from attestrum_engine.verifying.evidence.probes import probes_named
from attestrum_engine.verifying.evidence.remaking import (
    Remade,
    compared,
    difference,
    failed,
    with_detail,
)
from attestrum_engine.verifying.file import Report
from attestrum_engine.verifying.json_values import MALFORMED, Json, first_difference

_OF_MANIFESTS = ("versions", "charts", "changes", "unchecked")
_OF_SAMPLES = ("analyses", "samples", "other_samples")


def versions_in(reports: Sequence[Report]) -> int | None:
    stated = [stated_in(report.file.data) for report in reports]
    counts = [len(one.versions) if one else 0 for one in stated]
    return max(counts) if set(counts) <= {1, 2} else None  # Its check says that it is damaged.


def check_dossiers(reports: Sequence[Report], case: Case) -> Iterator[Remade]:
    for report in reports:
        stated = stated_in(report.file.data)
        if stated and stated.version != DOSSIER_VERSION:
            raise SchemaError(
                f"{report.file.location}: is a dossier of version {stated.version[:40]}, "
                "which this release does not read."
            )
        if stated is None or len(stated.versions) not in (1, 2):
            yield failed(report.file, "it is cut off or damaged: its values can't be read")
        elif fault := _layout_fault(report, stated):
            yield failed(report.file, fault)
        else:
            choices = case.subjects(report.file, len(stated.versions))
            yield from best_of([_remade(report, stated, some, case)] for some in choices)


def _layout_fault(report: Report, stated: Dossier) -> str | None:
    try:
        return difference(report, page_of(stated))
    except (*MALFORMED, TemplateError):
        return "its values are not a dossier's"


@dataclass(frozen=True)
class _AtHand:
    """What the dossier was made from, as far as the verifier has brought it."""

    probes: Sequence[PathLike]
    rules: Sequence[Rule]
    marks: Marks | None
    lacking: list[str]
    """Why the rest is not at hand."""
    faults: dict[str, str]
    """What is wrong with each file that was brought, and is not the one that the dossier names."""
    lacks_probes: bool

    @classmethod
    def of(cls, stated: Dossier, manifests: Sequence[Manifest], case: Case) -> "_AtHand":
        expected, lacking, faults = case.expected, list[str](), dict[str, str]()
        probes = probes_named({"analyses": stated.analyses}, expected.against)
        found, lacks_probes = list[PathLike](), isinstance(probes, Obstacle)
        if isinstance(probes, Obstacle):
            lacking.append(probes.reason)
            if probes.fault:
                faults["probes"] = probes.fault
        else:
            found = probes

        rules: Sequence[Rule] = ()
        if stated.policy and expected.policy is None:
            lacking.append(Message("it has a policy. Give that with ", Option("policy", ...)))
        elif stated.policy and expected.policy is not None:
            rules = read_policy(expected.policy, columns_of(manifests))
            if not found and any(map(needs_probes, columns_used(rules))):
                rules = ()
                if not lacks_probes:
                    faults["policy"] = "it needs probes, and the dossier names none"

        marks = None
        if stated.review and expected.review is None:
            lacking.append(Message("it has a review. Give that with ", Option("review", ...)))
        elif stated.review and expected.review is not None:
            marks = existing_review(expected.review).marks
            if digest_of(marks) != stated.review.digest:
                marks, faults["review"] = None, "it has other marks than the dossier was made with"
                lacking.append("another review was given, which says nothing of its marks")
        return cls(found, rules, marks, lacking, faults, lacks_probes)


def _remade(report: Report, stated: Dossier, manifests: Sequence[Manifest], case: Case) -> Remade:
    at_hand, file = _AtHand.of(stated, manifests, case), report.file
    brief = Brief(stated.label, at_hand.rules, at_hand.marks, stated.texts is not None)
    settings = case.settings(at_hand.probes)
    with workspace(Path(tempfile.gettempdir())) as work:  # If it is killed, a purge clears this.
        index = Index.of_one_run(work)
        made, gate = compute(manifests, brief, settings, index, case.progress)

    theirs, ours = _as_json(stated), _as_json(made)
    settled, obstacles = _settled(theirs, ours, at_hand, withheld_ids(manifests))
    fault = first_difference(_parts(theirs, settled), _parts(ours, settled))
    if fault:
        remade = failed(report.file, fault)
    elif reasons := [*at_hand.lacking, *obstacles]:
        words = [word for reason in reasons for word in (". Also, ", reason)][1:]
        detail = Message(*words, ". What could be computed holds")
        remade = Remade(file, Check(file.location, "report", "not run", detail), is_open=True)
    else:
        remade = compared(report, page_of(made), {"label": file} if stated.label else {})
        if stated.texts is None:
            remade = with_detail(remade, ". As it says, it read no text")

    brought = [("probes", location) for location in at_hand.probes]
    if gate and case.expected.policy:
        brought.append(("policy", case.expected.policy))
    if made.review and case.expected.review:
        brought.append(("review", case.expected.review))
    of_inputs = [Check(file.location, name, "failed", why) for name, why in at_hand.faults.items()]
    policy = result_of(gate) if gate and "policy" in settled else _stated_result(stated)
    return replace(remade, brought=brought, of_inputs=of_inputs, policy=policy)


def _settled(
    theirs: Json, ours: Json, at_hand: _AtHand, without_ids: str | None
) -> tuple[list[str], list[str]]:
    """The parts in which an honest dossier must agree with ours, and why not in the others."""
    settled, obstacles = [*_OF_MANIFESTS, "label_attention"], list[str]()
    if at_hand.lacks_probes:
        _drop_overlap(theirs)
    for part in "texts", "policy", "review":
        if part != "texts" and theirs[part] and not ours[part]:
            continue  # The verifier did not bring it.
        if part == "review" and theirs[part] and not _may_compare_reviews(settled, at_hand):
            settled.append("marks")
            continue
        reason = _obstacle(part, theirs[part], ours[part], without_ids)
        if reason is None:
            settled += [part, "attention"] if part == "texts" else [part]
            continue
        if part == "review":
            settled.append("marks")
        if reason not in obstacles:
            obstacles.append(reason)
    return settled, obstacles


def _obstacle(
    part: str, theirs: Json | None, ours: Json | None, without_ids: str | None
) -> str | None:
    """Why this part of an honest dossier could differ from ours. None if it could not."""
    if not theirs:
        return None
    if not ours:
        return NOTHING_READ
    if reason := reason_to_differ(theirs, ours):
        return reason
    if part != "review":
        return without_ids if theirs != ours else None
    if _unquoted(theirs) != _unquoted(ours):
        return "a sound copy was lacking for other marked documents than here"
    return None


def _may_compare_reviews(settled: Sequence[str], at_hand: _AtHand) -> bool:
    """A review's edits rest on the texts, and its samples may rest on the probes."""
    return "texts" in settled and not at_hand.lacks_probes


def _unquoted(review: Json) -> dict[str, str]:
    quotations = {one["document_id"]: one["quotation"] for one in review["documents"]}
    return {key: one["lacking"] for key, one in quotations.items() if one and one["lacking"]}


def _drop_overlap(values: Json) -> None:
    """Change the values to those that a dossier with no probes would have."""
    leaks = LEAK, PARTLY_LEAKED.kind
    values["attention"] = [one for one in values["attention"] if one["kind"] not in leaks]
    if texts := values["texts"]:
        kinds = {kind.name for kind in OF_OVERLAP}
        texts["analyses"] = [run for run in texts["analyses"] if run["method"]["name"] != "overlap"]
        texts["kinds"] = [one for one in texts["kinds"] if one["kind"] not in kinds]
        texts["test_files"] = []


def _parts(values: Json, names: Sequence[str]) -> Json:
    """The named parts of a dossier. `label_attention` and `marks` are what needs no text read."""
    of_labels = [one for one in values["attention"] if not one["is_of_text"]]
    parts = values | {"label_attention": of_labels}
    if review := values["review"]:
        documents = [one | {"quotation": None} for one in review["documents"]]
        parts["marks"] = review | dict.fromkeys(_OF_SAMPLES) | {"documents": documents}
    return {name: parts[name] for name in names}


def _as_json(values: Dossier) -> Json:
    return dict(msgspec.json.decode(msgspec.json.encode(values)))


def _stated_result(stated: Dossier) -> PolicyResult | None:
    if stated.policy is None:
        return None
    broken = [rule.name for rule in stated.policy.rules if rule.is_broken]
    return PolicyResult(len(stated.policy.rules), len(broken), broken, "unchecked")
