"""Has a corpus's tasks done, and puts their outcomes back into the order of the input."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path

from attestrum_engine.base.errors import AttestrumError, UsageError
from attestrum_engine.base.executors import Pool, reporting_deaths
from attestrum_engine.base.messages import Option
from attestrum_engine.base.progress import Progress
from attestrum_engine.manifest.recipe_rules import RECIPE_VERSION, Recuts, refusal
from attestrum_engine.sealing import runs
from attestrum_engine.sealing.finished import Finished
from attestrum_engine.sealing.journal import Journal
from attestrum_engine.sealing.keeping import Keeping
from attestrum_engine.sealing.outcome import Outcome
from attestrum_engine.sealing.plan import Share, Unit, tasks_for
from attestrum_engine.sealing.running import run_tasks
from attestrum_engine.sealing.task import Task
from attestrum_engine.sources.candidates import several_candidates
from attestrum_engine.sources.labelling.own_labels import LabelCounts
from attestrum_engine.sources.skipped import Skipped
from attestrum_engine.store.packs import Written
from attestrum_engine.store.writing import NewSegment


@dataclass(frozen=True)
class Hashed:
    streams: Sequence[runs.Stream]
    rows: int
    totals: Counter[str]
    coverage: Counter[str]
    labels: LabelCounts
    content_fields: tuple[str, ...]
    packs: Sequence[Written | None]
    unit_rows: Counter[int]
    recuts: Recuts
    skipped: Skipped
    """What the readers passed over, and the fields that they did not use."""
    keeping: Keeping
    resumed_rows: int


def hash_units(
    units: Sequence[Unit],
    pool: Pool,
    scratch: Path,
    segment: NewSegment | None,
    progress: Progress,
    recipe_version: int = RECIPE_VERSION,
    journal: Journal | None = None,
) -> Hashed:
    store = (segment.store.absolute(), segment.folder) if segment else None
    with reporting_deaths():
        earlier = journal.reusable(units, pool.executor, progress) if journal else []
        taken = {task.number for task in earlier}
        free_numbers = (number for number in count() if number not in taken)
        tasks = [
            Task(next(free_numbers), shares, scratch, store, recipe_version)
            for shares in _left_to_do(units, earlier, pool.workers)
        ]
        total = sum(unit.size for unit in units)
        finished = [*earlier, *run_tasks(tasks, pool.executor, total, journal, progress)]
    by_number = {task.number: task.outcome for task in finished}
    outcomes = [by_number.get(number, Outcome()) for number in range(max(by_number) + 1)]

    labels, skipped, keeping = LabelCounts(), Skipped(), Keeping()
    for outcome in outcomes:
        labels.add(outcome.labels)
        skipped.update(outcome.skipped)
        keeping.update(outcome.keeping)
    skipped.add_fields(labels.other_fields)
    streams, rows = _in_input_order(outcomes)
    recuts = {recut for outcome in outcomes for recut in outcome.recuts}
    if not rows:
        raise _no_documents(units[0], skipped, recuts)
    if not any("json_array" in outcome.formats for outcome in outcomes):
        for unit in units:
            if path := unit.group.options.records:
                raise UsageError(
                    Option("records"), f" is for JSON, and no file has records in {path}."
                )
    for unit in units:
        for name, field in unit.group.options.map.items():
            if field and not labels.fed[name, field]:
                raise UsageError(
                    Option("map"), f" {name}={field}: no record has a value in {field}."
                )
    unit_rows = Counter[int]()
    for span in (span for outcome in outcomes for span in outcome.spans):
        unit_rows[span.unit] += span.rows

    coverage = sum((outcome.coverage for outcome in outcomes), Counter[str]())
    if exclusions := {one for unit in units for one in unit.group.exclusions}:
        from attestrum_engine.sealing.exclusions import require_signals

        require_signals(sorted(exclusions, key=lambda one: one.where), coverage)
    return Hashed(
        streams,
        rows,
        sum((outcome.totals for outcome in outcomes), Counter()),
        coverage,
        labels,
        _content_fields(units, outcomes),
        [outcome.pack for outcome in outcomes],
        unit_rows,
        recuts,
        skipped,
        keeping,
        sum(span.rows for task in earlier for span in task.outcome.spans),
    )


def _left_to_do(
    units: Sequence[Unit], finished: Sequence[Finished], workers: int
) -> list[list[Share]]:
    """A unit that was shared keeps its number of sharers, however many workers there are now."""
    done = {share for task in finished for share in task.shares}
    sharers_of = {number: sharers for number, _, sharers in done}
    other_turns = [
        [Share(units[number], turn, sharers)]
        for number, sharers in sharers_of.items()
        for turn in range(sharers)
        if (number, turn, sharers) not in done
    ]
    return other_turns + tasks_for([one for one in units if one.number not in sharers_of], workers)


def _no_documents(first: Unit, skipped: Skipped, recuts: Recuts) -> AttestrumError:
    message = f"{first.group.files[0].shown}: has no documents, and nor has any other file given."
    if reasons := sorted((skipped.counts + skipped.records).items()):
        message += f" Skipped: {'; '.join(f'{times} {reason}' for reason, times in reasons)}."
    return refusal(min(recuts)[0], UsageError(message)) if recuts else UsageError(message)


def _in_input_order(outcomes: Sequence[Outcome]) -> tuple[list[runs.Stream], int]:
    """A task numbers its rows from 0. Only now is it known how many come before each span."""
    starts: list[list[int]] = [[] for _ in outcomes]
    shifts: list[list[int]] = [[] for _ in outcomes]
    rows = 0
    for span in sorted(span for outcome in outcomes for span in outcome.spans):
        starts[span.task].append(span.start)
        shifts[span.task].append(rows - span.start)
        rows += span.rows
    return [
        runs.Renumbered(partial(runs.read_run, path), starts[task], shifts[task])
        for task, outcome in enumerate(outcomes)
        for path in outcome.runs
    ], rows


def _content_fields(units: Sequence[Unit], outcomes: Sequence[Outcome]) -> tuple[str, ...]:
    by_shard: dict[tuple[int, str], tuple[str, ...]] = {}
    found: set[str] = set()
    for unit, shown, fields in sorted(one for outcome in outcomes for one in outcome.chosen):
        first, group = by_shard.setdefault((unit, shown), fields), units[unit].group
        if first != fields and not group.options.content:
            raise several_candidates(group.files[0]._replace(location=shown), first + fields)
        found.update(fields)
    names: list[str] = []
    for (unit, _), fields in by_shard.items():
        names += (fields and units[unit].group.options.content) or fields
    if absent := [name for name in names if name not in found]:
        raise UsageError(Option("content"), f" {absent[0]}: no record has that field.")
    return tuple(dict.fromkeys(names))
