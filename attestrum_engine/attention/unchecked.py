"""What the list can't speak for, so that an empty one is never taken for a clean corpus."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from attestrum_engine.attention.result import Unchecked
from attestrum_engine.attention.stages import Stage, has_store
from attestrum_engine.base.messages import Message, Option
from attestrum_engine.base.progress import Progress
from attestrum_engine.base.text import counted, joined_with_and
from attestrum_engine.content.coverage import Coverage, Unread
from attestrum_engine.query.audit import Audit
from attestrum_engine.query.rows.table import Table
from attestrum_engine.query.scope import Scope

_SUBJECTS = {
    "overlap": "test items",
    "secrets": "personal data",
    "stated_license": "licences",
    "near_copies": "near copies",
    "detected_language": "languages",
}
"""What each analysis looks for, by one of its columns."""


def of_labels(audit: Audit, scope: Scope, progress: Progress) -> Iterator[Unchecked]:
    table = audit.table(scope)
    if scope.counted == "excluded":
        yield Unchecked("excluded", "The list is about what is trained on, and these rows are not")
    if not table.manifest.has_signals(progress):
        yield Unchecked("no_signals", "Opt-out signals were not recorded")
    if not audit.is_comparison:
        yield Unchecked("one_version", "Lost opt-outs and changed licences need an older version")
    elif scope.old:
        yield Unchecked("old_version", "Lost opt-outs and changed licences are in the new version")
    else:
        old = audit.tables[0].manifest
        if table.manifest.has_signals(progress) and not old.has_signals(progress):
            sentence = "The old version recorded no signals, so lost opt-outs can't be told"
            yield Unchecked("no_old_signals", sentence)
        if not can_compare_licenses(table):
            yield Unchecked("long_licenses", "The licence labels are too long to compare")


def can_compare_licenses(table: Table) -> bool:
    return not table.first_pass.label_sets["license_spdx"].is_empty()


def of_content(table: Table, stages: Sequence[Stage]) -> Iterator[Unchecked]:
    """What was not read of the texts. It is about the whole version, whatever the scope."""
    content, side = table.content, table.side
    if not has_store(table):
        sentence = "There is no store, so only the labels were checked. "
        yield Unchecked("no_store", Message(sentence, Option("store", ...), " names one"))
        return
    if not content.settings.against:
        sentence = "Test items were not looked for. "
        yield Unchecked("no_probes", Message(sentence, Option("against", ...), " names them"))
    columns = [name for stage in stages for name in stage.columns if name in _SUBJECTS]
    if waiting := [_SUBJECTS[name] for name in columns if not content.is_prepared(side, name)]:
        yield Unchecked("waiting", f"Not yet read for {joined_with_and(waiting)}")
    known = [name for name in columns if content.is_prepared(side, name)]
    yield from _unread({_SUBJECTS[name]: content.found(side, name).coverage for name in known})
    if content.is_prepared(side, "near_excluded"):
        details = content.found(side, "near_excluded").details
        if lacking := details["excluded"] - details["compared"]:
            some = f"{lacking:,} of {counted(details['excluded'], 'excluded document')}"
            yield Unchecked("excluded_unread", f"{some} could not be read to find near copies")


def _unread(coverages: Mapping[str, Coverage]) -> Iterator[Unchecked]:
    """A line for each set of documents that went unread. Most analyses leave the same ones."""
    alike: dict[tuple[str, str], list[str]] = defaultdict(list)
    for subject, coverage in coverages.items():
        unread = {why: one.documents for why, one in coverage.unread.items()}
        unread.pop(Unread.EXCLUDED, None)
        if count := sum(unread.values()):
            some = (
                f"{count:,} of the version's {counted(count + coverage.read.documents, 'document')}"
            )
            reasons = ", ".join(f"{number:,} {why.reason}" for why, number in unread.items())
            alike[some, reasons].append(subject)
    for (some, reasons), subjects in alike.items():
        purpose = f" for {joined_with_and(subjects)}" if len(subjects) < len(coverages) else ""
        yield Unchecked("unread", f"{some} went unread{purpose}: {reasons}")
