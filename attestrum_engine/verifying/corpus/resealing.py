"""Whether a corpus gives this manifest: seal it again, keep nothing, and compare the rows."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from attestrum_engine.base.errors import AttestrumError, SchemaError, UsageError
from attestrum_engine.base.executors import pool_for
from attestrum_engine.base.messages import Message
from attestrum_engine.base.names import FIELD_PREFIX
from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.base.settings import convert
from attestrum_engine.base.threads import ahead
from attestrum_engine.base.workspace import workspace
from attestrum_engine.manifest.fields import kind_of
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.manifest.recipe_rules import RECIPE_VERSION, Recuts, rule_behind
from attestrum_engine.manifest.recorded import with_stand_ins
from attestrum_engine.manifest.schema import DIGEST, SCHEMA
from attestrum_engine.sealing import runs
from attestrum_engine.sealing.field_types import Seen
from attestrum_engine.sealing.fields_file import columns_in, with_fields
from attestrum_engine.sealing.hashing import Hashed, hash_units
from attestrum_engine.sealing.plan import units_of
from attestrum_engine.sealing.rounds import merged
from attestrum_engine.sources.corpus import Corpus, gather
from attestrum_engine.sources.labelling.relabelled import marks_in
from attestrum_engine.sources.options import Options
from attestrum_engine.sources.skipped import Skipped
from attestrum_engine.verifying.checks import Check, Offenders
from attestrum_engine.verifying.corpus.rust import RustLabels

if TYPE_CHECKING:
    from attestrum_engine.verifying.corpus.comparison import Comparison
    from attestrum_engine.verifying.corpus.recut import Untouched

CONTENT, LABELS, TYPES = "corpus content", "corpus labels", "corpus types"
SAME_CONTENT = "sealing it again gives the same documents and root"
SAME_LABELS = "the documents that are in both have the same labels"
_ADVICE = "Check it with the release that sealed it, or seal it again with this one"

Pair = tuple[pa.Table, pa.Table]
"""The rows of the manifest and of the corpus, in one range of the sort order."""


def check_corpus(
    manifest: Manifest,
    sources: Sequence[str],
    options: Options,
    progress: Progress,
    *,
    offline: bool,
) -> list[Check]:
    options, version = _options_for(manifest, options), manifest.recipe_version
    gathered = partial(
        gather, sources, outputs=[manifest.path.parent], offline=offline, is_check=True
    )
    with workspace(Path(tempfile.gettempdir())) as folder:
        try:
            corpus = gathered(options)
            if manifest.recipe is None and manifest.fields and not _keeps_any(corpus):
                options = Options(keep=tuple(manifest.fields.kinds)).over(options)
                corpus = gathered(options)
            units = units_of(corpus.groups)
            with pool_for(sum(unit.cost for unit in units), None, None) as pool:
                hashed = hash_units(units, pool, folder, None, progress, version)
        except AttestrumError as error:
            rule = rule_behind(error)
            if rule is None or rule.since <= version:
                raise
            detail = Message(
                f"since it was sealed, {rule.name}: ",
                error.message.without_full_stop(),
                f". {_ADVICE}",
            )
            return [Check(manifest.location, CONTENT, "unsupported", detail)]

        pairs = _pairs(manifest, corpus, hashed, folder, progress)
        recuts = {one for one in corpus.recuts | hashed.recuts if one[0].since > version}
        if recuts:
            from attestrum_engine.verifying.corpus.recut import Untouched, recut_spans

            spans = recut_spans(units, hashed.unit_rows, {name for _, name in recuts})
            checks = _with_recuts(
                manifest.location, pairs, Untouched(spans, manifest.rows, hashed.rows), recuts
            )
        else:
            checks = _checks(manifest.location, _compared(pairs))
    corpus.skipped.update(hashed.skipped)
    return [
        *checks,
        *_field_types(manifest, hashed),
        *_not_checked(manifest.location, corpus.skipped),
    ]


def _keeps_any(corpus: Corpus) -> bool:
    return any(group.options.keep for group in corpus.groups)


def _field_types(manifest: Manifest, hashed: Hashed) -> Iterator[Check]:
    """Check the kept fields' types. The rows are compared as text, where 7 and "7" are the same."""
    if manifest.fields is None:
        return
    found = {name: kind_of(seen.stored_type()) for name, seen in hashed.keeping.seen.items()}
    faults = [
        f"{name} is {found[name]} in the corpus, and was sealed as {kind}"
        for name, kind in manifest.fields.kinds.items()
        if hashed.coverage[FIELD_PREFIX + name] and found[name] != kind
    ]
    yield Check.of(
        manifest.location, TYPES, "; ".join(faults), "the kept fields have the same types"
    )


def _options_for(manifest: Manifest, given: Options) -> Options:
    recipe = manifest.recipe
    if recipe is not None and given.given():
        raise UsageError(
            f"{manifest.location}: has its own recipe, so it takes none of seal's options."
        )
    if not 1 <= manifest.recipe_version <= RECIPE_VERSION:
        raise SchemaError(
            f"{manifest.location}: its recipe is of a version that this release does not read."
        )
    if recipe is None:
        return given
    return convert(recipe.get("options"), Options, f"{manifest.location}: its recipe")


def _pairs(
    manifest: Manifest, corpus: Corpus, hashed: Hashed, scratch: Path, progress: Progress
) -> Iterator[Pair]:
    may_be_rust = manifest.recipe is None and len(corpus.entries) == len(corpus.files)
    rust = RustLabels(corpus.entries) if may_be_rust else None
    kept = {*hashed.keeping.seen, *(manifest.fields.kinds if manifest.fields else ())}
    kept -= set(manifest.withheld_fields)

    def with_marks(sparse: pa.Table) -> pa.Table:
        marks = rust.marks(sparse) if rust else {}
        for mark in marks_in(sparse.column_names):
            names = [mark.rows, mark.was] if mark.is_exact else [mark.rows]
            marks |= {name: sparse[name] for name in names}
        rows = runs.complete(sparse)
        rows = _by_occurrence(with_stand_ins(rows) if manifest.recorded is None else rows)
        return _with_columns(rows, columns_in(sparse, kept) | marks)

    def with_kept(rows: pa.Table) -> pa.Table:
        """With every kept field of either side, in one order."""
        columns = columns_in(rows, kept)
        return _with_columns(
            rows.select([name for name in rows.column_names if name not in columns]), columns
        )

    def sealed_now() -> Iterator[pa.Table]:
        with merged(hashed.streams, scratch, progress) as merge:
            yield from ahead(with_marks(table) for table in runs.numbered(merge.tables))

    def sealed_then() -> Iterator[pa.Table]:
        batches = (batch for batch, _ in manifest.batches())
        if manifest.recorded is not None:
            batches = (manifest.with_null_signals(batch) for batch in batches)
        tables = (_by_occurrence(pa.table(batch)) for batch in batches)
        return ahead(map(with_kept, with_fields(tables, manifest.fields, defaultdict(Seen))))

    done, empty = 0, with_kept(_by_occurrence(SCHEMA.empty_table()))
    for parts in runs.in_step([sealed_then, sealed_now]):
        then, now = parts.get(0, empty), parts.get(1, empty)
        yield then, now
        done += len(then)
        progress(Status("Comparing", done, manifest.rows))


def _with_columns(rows: pa.Table, columns: Mapping[str, pa.Array]) -> pa.Table:
    for name, column in columns.items():
        rows = rows.append_column(name, column)
    return rows


def _by_occurrence(table: pa.Table) -> pa.Table:
    """The rows, flat and ordered by id and occurrence, so that a missing one shifts no others."""
    flat = table.flatten().drop_columns("chunk_refs")
    renamed = flat.rename_columns({runs.ORDINAL: "position", "occurrence_index": runs.ORDINAL})
    names = [name.removeprefix("signals.") for name in renamed.column_names]
    return pa.table(renamed.columns, names=names)  # Which may be null is beside the point.


def _are_equal(then: pa.Table, now: pa.Table) -> bool:
    return bool(then.equals(now.select(then.column_names)))


def _compared(pairs: Iterator[Pair]) -> "Comparison | None":
    """How the rows differ. None if all are equal, which is found without loading polars."""
    comparison = None
    for then, now in pairs:
        if not _are_equal(then, now):
            from attestrum_engine.verifying.corpus.comparison import Comparison

            comparison = comparison or Comparison()
            comparison.add(then, now)
    return comparison


def _checks(location: str, comparison: "Comparison | None") -> list[Check]:
    content = labels = None
    same_labels = SAME_LABELS
    if comparison:
        faults = (comparison.missing, comparison.extra)
        content = "; ".join(str(named) for named in faults if named.count)
        if comparison.relabelled.count:
            columns = [name for name, rows in comparison.columns.items() if rows]
            labels = f"in {', '.join(columns)}, {comparison.relabelled}"
        elif comparison.differs and not content:
            labels = "the corpus has the same documents in another order"
        excused = [key for key, rows in comparison.excused.items() if rows]
        for rule in sorted({rule for rule, _ in excused}):
            columns = sorted(label for one, label in excused if one == rule)
            same_labels += f", but for {', '.join(columns)} where {rule.name}"
    return [
        Check.of(location, CONTENT, content, SAME_CONTENT),
        Check.of(location, LABELS, labels, same_labels),
    ]


def _with_recuts(
    location: str, pairs: Iterator[Pair], untouched: "Untouched", recuts: Recuts
) -> list[Check]:
    """The checks where a newer rule cuts some files into other documents than were sealed."""
    from attestrum_engine.verifying.corpus.comparison import Comparison

    comparison = Comparison()
    for then, now in _whole_documents(pairs):
        comparison.add(then, now)
        untouched.add(then, now)
    same_documents = not (comparison.missing.count or comparison.extra.count)
    if not comparison.differs or (same_documents and comparison.relabelled.count):
        return _checks(location, comparison)
    if untouched.fault:
        return [Check(location, CONTENT, "failed", untouched.fault)]
    reasons = []
    for rule in sorted({rule for rule, _ in recuts}):
        files = Offenders(f"cut differently, since now {rule.name}")
        for name in sorted(name for one, name in recuts if one == rule):
            files.add(name)
        reasons.append(str(files))
    detail = f"of its files, {'; '.join(reasons)}. The others agree. {_ADVICE}"
    return [Check(location, CONTENT, "unsupported", detail)]


def _whole_documents(pairs: Iterator[Pair]) -> Iterator[Pair]:
    """The same rows, with the copies of each range's last document held over to the next."""
    held: Sequence[pa.Table] = ()
    for pair in pairs:
        sides = [runs.joined(parts) for parts in zip(held, pair, strict=True)] if held else pair
        last = pa.scalar(
            max(side["document_id"][-1].as_py() for side in sides if len(side)), DIGEST
        )
        ends = [pc.less(side["document_id"], last).combine_chunks().true_count for side in sides]
        yield sides[0][: ends[0]], sides[1][: ends[1]]
        held = [side[end:] for side, end in zip(sides, ends, strict=True)]
    if held:
        yield held[0], held[1]


def _not_checked(location: str, skipped: Skipped) -> list[Check]:
    checks = [Check(location, "skipped files", "not run", line) for line in skipped.file_lines()]
    checks += [Check(location, "skipped records", "not run", one) for one in skipped.record_lines()]
    if fields := skipped.field_line():
        checks.append(Check(location, "unsealed fields", "not run", fields))
    return checks
