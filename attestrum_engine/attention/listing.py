"""From an audit and a scope to the list."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from attestrum_engine.attention import topics, unchecked
from attestrum_engine.attention.counting import Count, counts_of, documents_of
from attestrum_engine.attention.result import Attention, Detail, Details, Item, Unchecked
from attestrum_engine.attention.stages import Stage, has_excluded_rows, has_store, stages_of
from attestrum_engine.attention.topics import Topic
from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.progress import Progress, unwatched
from attestrum_engine.base.recent import with_newest
from attestrum_engine.base.text import counted
from attestrum_engine.content.coverage import FOR_WANT_OF_A_COPY
from attestrum_engine.diffing.delta import Diff
from attestrum_engine.filters.terms import probe_of
from attestrum_engine.query.audit import Audit
from attestrum_engine.query.history.measuring import is_about_changes
from attestrum_engine.query.rows.table import Table
from attestrum_engine.query.scope import Scope

REMEMBERED_SCOPES = 32


def needs_attention(
    audit: Audit, scope: Scope | None = None, progress: Progress = unwatched
) -> Attention:
    """The whole list for a scope, reading any texts that it needs.

    It reads the audit's index, so give evidence `audit.for_evidence()`.
    """
    lister, scope = Lister(audit), scope or Scope()
    stages = stages_of(audit)
    for table in audit.tables[:1] if scope.old else audit.tables[::-1]:
        table.prepare(
            [name for one in _stages_for(stages, table) for name in one.columns], progress
        )
    return lister.so_far(scope, progress)


class Lister:
    """Lists what is known so far, and counts nothing twice. Any thread may ask."""

    def __init__(self, audit: Audit) -> None:
        self.audit = audit
        self._counts: dict[Scope, dict[Topic, Count]] = {}

    def so_far(self, scope: Scope, progress: Progress = unwatched) -> Attention:
        """The list, from the labels and the content columns that are ready. It reads no more text."""
        table, stages = self.audit.table(scope), stages_of(self.audit)
        # Said first, so that a column that arrives meanwhile is never left out in silence.
        of_content = list(unchecked.of_content(table, _stages_for(stages, table)))
        counts = self._counted(self._countable_topics(scope, progress), scope, progress)
        found = {topic: count for topic, count in counts.items() if count.documents}
        unknowns = [
            Unchecked(topic.kind, _sentence(topic, found.pop(topic)), topic.within(scope))
            for topic in topics.UNKNOWNS
            if topic in found
        ]
        before = self._old_figures(list(found), scope, progress)
        items = [
            self._item(topic, count, before.get(topic), scope, progress)
            for topic, count in found.items()
        ]
        return Attention(
            items,
            [*of_content, *unchecked.of_labels(self.audit, scope, progress), *unknowns],
        )

    def personal_data(self, scope: Scope, progress: Progress = unwatched) -> Details:
        """The documents with each kind, and with secrets."""
        kinds = [topic for topic in topics.BY_PERSONAL_DATA if topic.fits(scope)]
        found = [
            Detail(topic.title, count.documents, topic.within(scope))
            for topic, count in self._counted(kinds, scope, progress).items()
            if count.documents
        ]
        return Details(sorted(found, key=lambda one: -one.documents), len(found))

    def _countable_topics(self, scope: Scope, progress: Progress) -> list[Topic]:
        table, files = self.audit.table(scope), list[str]()
        if has_store(table) and table.content.is_prepared(table.side, "overlap"):
            files = list(table.content.holders(table.side).files)
        return [
            topic
            for topic in [*topics.ranked(files), *topics.UNKNOWNS]
            if topic.fits(scope) and self._can_match(topic, table, progress)
        ]

    def _can_match(self, topic: Topic, table: Table, progress: Progress) -> bool:
        """Whether the topic is worth a pass: its columns are ready, and the first pass allows it."""
        names, diff = topic.condition.columns, self.audit.result
        for column, label in ("lost_opt_out", "opt_out"), ("more_permissive", "license_spdx"):
            if column in names and not (
                isinstance(diff, Diff) and table.side == 1 and diff.relabelled_by_column[label]
            ):
                return False
        if "more_permissive" in names:
            return unchecked.can_compare_licenses(table)
        if "excluded_copies" in names:
            return has_excluded_rows(self.audit, table)
        if "opt_out" in names:
            return table.manifest.has_signals(progress)
        return all(
            table.content.is_prepared(table.side, one) for one in _content_columns(topic, table)
        )

    def _counted(
        self, wanted: Sequence[Topic], scope: Scope, progress: Progress
    ) -> dict[Topic, Count]:
        scope = scope.counting("all")  # Each topic says which rows it counts.
        table, known = self.audit.table(scope), dict(self._counts.get(scope, {}))
        lacking = [topic for topic in wanted if topic not in known]
        of_content = [topic for topic in lacking if _content_columns(topic, table)]
        # Apart, since the index keeps only what the labels tell.
        for some in [one for one in lacking if one not in of_content], of_content:
            if some:
                known |= zip(some, counts_of(table, some, scope, progress), strict=True)
        if not table.columns.need_marks(scope.where.columns):  # Those change.
            self._counts = with_newest(self._counts, scope, known, REMEMBERED_SCOPES)
        return {topic: known[topic] for topic in wanted}

    def _old_figures(
        self, found: Sequence[Topic], scope: Scope, progress: Progress
    ) -> dict[Topic, int]:
        audit = self.audit
        if scope.old or not audit.is_comparison or not _applies_to_old_version(scope, audit):
            return {}
        old = scope.of_version(old=True)
        wanted = [topic for topic in found if self._can_compare(topic, progress)]
        with suppress(UsageError):  # Such as a filter on signals that the old version lacks.
            counts = self._counted(wanted, old, progress)
            return {one: self._figure(one, counts[one], old, progress) for one in wanted}
        return {}

    def _can_compare(self, topic: Topic, progress: Progress) -> bool:
        """Whether both versions were checked alike. Otherwise a figure would only seem to move."""
        audit = self.audit
        if is_about_changes(topic.within(Scope()), audit.columns):
            return False
        if topic == topics.OPTED_OUT:
            return audit.tables[0].manifest.has_signals(progress)
        return all(
            audit.content.is_prepared(side, name)
            and set(FOR_WANT_OF_A_COPY).isdisjoint(audit.content.found(side, name).coverage.unread)
            for name in _content_columns(topic, audit.tables[0])
            for side in (0, 1)
        )

    def _figure(self, topic: Topic, count: Count, scope: Scope, progress: Progress) -> int:
        """The number that an item starts with: its documents, or the test items that they hold."""
        file, table = _file_of(topic), self.audit.table(scope)
        if file is None or not count.documents:
            return count.documents
        holders = table.content.holders(table.side)
        counts = holders.counts(documents_of(table, topic.within(scope).where, progress))
        return int(np.count_nonzero(counts[holders.files[file].start : holders.files[file].stop]))

    def _item(
        self, topic: Topic, count: Count, before: int | None, scope: Scope, progress: Progress
    ) -> Item:
        figure, sentence = self._figure(topic, count, scope, progress), _sentence(topic, count)
        if (file := _file_of(topic)) is not None:
            table = self.audit.table(scope)
            items = counted(len(table.content.holders(table.side).files[file]), "item")
            verb = "is" if figure == 1 else "are"
            where = "this scope" if scope.steps else "the corpus"
            sentence = f"{figure:,} of {items} of {file} {verb} in {where}"
        documents, rows, origin = count
        place = _place(count, names_documents=file is not None)
        return Item(
            topic.kind,
            sentence,
            figure,
            documents,
            rows,
            topic.within(scope),
            origin,
            place,
            before,
        )


def _stages_for(stages: Sequence[Stage], table: Table) -> list[Stage]:
    return [stage for stage in stages if stage.sides == (table.side,)]


def _content_columns(topic: Topic, table: Table) -> list[str]:
    if topic.kind == topics.LEAK:
        return ["overlap"]
    return table.columns.of_content(topic.condition.columns)


def _file_of(topic: Topic) -> str | None:
    """The file of probes that a topic is about, if it is about one."""
    return probe_of(min(topic.condition.columns))


def _applies_to_old_version(scope: Scope, audit: Audit) -> bool:
    """Not if it names changes, clusters or a sample, which mean something else there."""
    if scope.sample:
        return False
    return not is_about_changes(scope, audit.columns) and "cluster" not in scope.where.columns


def _documents(count: Count) -> str:
    """Such as "3 documents (5 rows)". Lists count rows, so their number is given if it differs."""
    documents = counted(count.documents, "document")
    return documents if count.rows == count.documents else f"{documents} ({count.rows:,} rows)"


def _sentence(topic: Topic, count: Count) -> str:
    return f"{_documents(count)} {topic.of_one if count.documents == 1 else topic.of_several}"


def _place(count: Count, *, names_documents: bool) -> str:
    if count.origin is None:
        return f"in {_documents(count)}" if names_documents else ""
    _, label, some = count.origin
    if not names_documents:
        return label if some == count.documents else f"{some:,} in {label}"
    part = "" if some == count.documents else f"{some:,} of "
    return f"{part}{_documents(count)} in {label}"
