"""A look-up, made again from the entries that its CSV states.

The list and its files are not at hand, so the entries and each file's id are taken as stated. Where
the store differs, all that does not rest on near copies is still checked.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from csv import Error as CsvError
from csv import field_size_limit, reader
from itertools import islice

import polars as pl
from blake3 import blake3

from attestrum_engine.base import limits
from attestrum_engine.base.errors import UsageError, reading
from attestrum_engine.base.messages import Message
from attestrum_engine.base.names import LOOKUP_CSV, LOOKUP_JSON
from attestrum_engine.base.text import FORMULA_START, counted
from attestrum_engine.claims.lookup.answers import COLUMNS, NEAR_COPY, VERDICTS, Lookup, look_up
from attestrum_engine.lists.entries import FILE, Entries, classified
from attestrum_engine.lists.table_rows import ROWS_AT_ONCE
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.reports import lookup
from attestrum_engine.reports.encoding import json_bytes
from attestrum_engine.verifying.evidence.content_reports import ReportSet
from attestrum_engine.verifying.evidence.kind import Case, best_of
from attestrum_engine.verifying.evidence.obstacles import Obstacle, reason_to_differ
from attestrum_engine.verifying.evidence.remaking import Remade, compared, found_same
from attestrum_engine.verifying.file import File, Report
from attestrum_engine.verifying.json_values import MALFORMED, Json

_MOST_CHOICES = 20
_SAME_IN_ANY_STORE = ("version", "versions", "entries")


def checked(report_set: ReportSet, csv: File, case: Case) -> list[Remade]:
    try:
        versions = report_set.stated["versions"]
        labels = [one["label"].encode().decode() for one in versions]
        roots = [str(one["merkle_root"]) for one in versions]
        is_named = report_set.stated["csv_blake3"] == csv.digests["blake3"]
        left_out = max(0, int(report_set.stated.get("domains_left_out", 0)))
    except MALFORMED:
        labels = []
    if not labels:
        return report_set.failed(f"{LOOKUP_JSON} is not in its format")
    if not is_named:
        return report_set.failed(
            f"{LOOKUP_CSV} does not have the digest that {LOOKUP_JSON} gives it"
        )
    if (entries := _stated_entries(csv)) is None:
        return report_set.failed(f"{LOOKUP_CSV} is not in its format")
    entries.domains_left_out = left_out
    if len(case.manifests) < len(roots):
        raise UsageError(
            f"{report_set.source.location}: is about {counted(len(roots), 'version')}. "
            "Give all their manifests after it, oldest first."
        )
    choices = list(islice(_choices(roots, case.manifests, case), _MOST_CHOICES))
    if not choices:
        return report_set.failed("the manifests do not have the roots that it names, oldest first")
    settings = case.settings()
    results = (look_up(entries, some, labels, settings, case.progress) for some in choices)
    return best_of(_judged(report_set, csv, result) for result in results)


def _choices(roots: Sequence[str], files: Sequence[File], case: Case) -> Iterator[list[Manifest]]:
    """Each way to pick manifests with these roots, in order. Several may have one root."""
    if not roots:
        yield []
        return
    for place, file in enumerate(files[: len(files) - len(roots) + 1]):
        if case.roots[file] == roots[0]:
            for later in _choices(roots[1:], files[place + 1 :], case):
                yield [file.manifest(), *later]


def _stated_rows(csv: File) -> Iterator[list[str]]:
    """The CSV's rows, the header first."""
    field_size_limit(limits.RECORD_BYTES)
    with reading(csv.location), csv.path.open(encoding="utf-8", newline="") as file:
        yield from reader(file, strict=True)


def _stated_entries(csv: File) -> Entries | None:
    """The list that the CSV answers. None unless it is in our format."""
    entries, rows = Entries(), _stated_rows(csv)
    try:
        if tuple(next(rows, ())) != COLUMNS:
            return None
        while some := list(islice(rows, ROWS_AT_ONCE)):
            ids = pl.Series([row[-1] or None for row in some], dtype=pl.String)
            has_every_column = all(len(row) == len(COLUMNS) for row in some)
            is_sound = has_every_column and ids.str.contains("^[0-9a-f]{64}$").all()
            if not is_sound or len(entries) + len(some) > limits.LIST_ENTRIES:
                return None
            queries = pl.Series([row[0] for row in some])
            plain = queries.str.strip_prefix("'")
            entries.add(classified(plain.zip_with(plain.str.contains(FORMULA_START), queries), ids))
    except (CsvError, UnicodeError, IndexError):
        return None
    return entries or None


def _judged(report_set: ReportSet, csv: File, result: Lookup) -> list[Remade]:
    digest = blake3()
    for piece in lookup.csv_pieces(result.frames()):
        digest.update(piece)
    ours = lookup.report(result, digest.hexdigest())
    if reason := _reason_to_differ(report_set.stated, ours):
        if fault := _fault_in_any_store(report_set.stated, csv, result):
            return report_set.failed(fault)
        known = {key: ours[key] for key in _SAME_IN_ANY_STORE}
        obstacle = Obstacle(Message("all holds but what rests on near copies, since ", reason))
        return report_set.not_recomputed(obstacle, known, lambda *_: None)
    borrowed = {"entries": csv, "versions' names": report_set.source}
    if any((part["kind"] == FILE).any() for part in result.entries.parts()):
        borrowed["files' ids"] = csv

    def remade(report: Report) -> Remade:
        if report.kind == LOOKUP_JSON:
            return compared(report, json_bytes(ours), borrowed)
        if ours["csv_blake3"] == report.file.digests["blake3"]:  # So neither is held in memory.
            return found_same(report, borrowed)
        return compared(report, b"".join(lookup.csv_pieces(result.frames())), borrowed)

    return list(map(remade, report_set.reports))


def _reason_to_differ(stated: Json, ours: Json) -> str | None:
    """What is trained on is read only if some listed document can be."""
    theirs, own = stated.get("near_copies"), ours["near_copies"]
    if not isinstance(theirs, dict):
        return None
    keys = ["method", "listed"]
    if theirs.get("trained_on") and own["trained_on"]:
        keys.append("trained_on")
    return reason_to_differ(*({key: one.get(key) for key in keys} for one in (theirs, own)))


def _fault_in_any_store(report: Json, csv: File, result: Lookup) -> str | None:
    """What is wrong with the answers that no store could change, if anything."""
    stated, counts = islice(_stated_rows(csv), 1, None), Counter[str]()
    for frame in result.frames():
        ours = frame.select(
            pl.all().cast(pl.String).fill_null("").str.replace(FORMULA_START, "'$0")
        )
        theirs = pl.DataFrame(list(islice(stated, len(ours))), ours.schema, orient="row")
        differences = _settled(theirs) != _settled(ours)
        for row in differences.select(pl.any_horizontal(pl.all())).to_series().arg_true():
            answer = f"{frame['verdict'][row]}, with {counted(frame['rows'][row], 'row')}"
            return f"entry {counts.total() + row + 1:,} has another answer: {answer}"
        counts.update(theirs["verdict"].to_list())
    if report.get("verdicts") != {verdict: counts[verdict] for verdict in VERDICTS}:
        return f"its counts are not those of {LOOKUP_CSV}"
    return None


def _settled(rows: pl.DataFrame) -> pl.DataFrame:
    """The answers without what a store can change."""
    verdict = pl.col("verdict")
    is_near = (verdict == "elsewhere") & pl.col("note").str.contains(NEAR_COPY, literal=True)
    is_open = is_near | verdict.is_in(["excluded", "removed"])
    otherwise = pl.when(pl.col("rows") == "0").then(pl.lit("removed")).otherwise(pl.lit("excluded"))
    return rows.with_columns(
        pl.when(is_near).then(otherwise).otherwise(verdict).alias("verdict"),
        *(
            pl.when(is_open).then(pl.lit("")).otherwise(name).alias(name)
            for name in ("document_id", "source_url", "note")
        ),
    )
