"""A look-up, made again from the entries that its CSV states.

The list and its files are not at hand, so the entries and each file's id are taken as stated. Where
the store differs, all that does not rest on near copies is still checked.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

import polars as pl
from blake3 import blake3

from attestrum_engine.base import limits
from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.messages import Message
from attestrum_engine.base.names import LOOKUP_CSV, LOOKUP_JSON
from attestrum_engine.base.text import FORMULA_START, counted
from attestrum_engine.claims.lookup.answers import NEAR_COPY, VERDICTS, Lookup, look_up
from attestrum_engine.content.settings import ContentSettings
from attestrum_engine.lists.entries import Entries, classified
from attestrum_engine.lists.reading import ROWS_AT_ONCE
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.reports import lookup
from attestrum_engine.reports.encoding import json_bytes
from attestrum_engine.verifying.content_reports import (
    MALFORMED,
    Json,
    Obstacle,
    Written,
    reason_to_differ,
)
from attestrum_engine.verifying.evidence import Case, best_of
from attestrum_engine.verifying.file import File
from attestrum_engine.verifying.remaking import Remade, compared

_MOST_CHOICES = 20
_WHATEVER_IS_STORED = ("version", "versions", "entries")


def checked(written: Written, csv: File, case: Case) -> list[Remade]:
    try:
        versions = written.stated["versions"]
        labels = [one["label"].encode().decode() for one in versions]
        roots = [str(one["merkle_root"]) for one in versions]
        is_named = written.stated["csv_blake3"] == csv.digests["blake3"]
        _ = labels[0]
    except MALFORMED:
        return written.failed(f"{LOOKUP_JSON} is not in its format")
    if not is_named:
        return written.failed(f"{LOOKUP_CSV} does not have the digest that {LOOKUP_JSON} gives it")
    if (stated := _stated_rows(csv)) is None:
        return written.failed(f"{LOOKUP_CSV} is not in its format")
    if len(case.manifests) < len(roots):
        raise UsageError(
            f"{written.source.location}: is about {counted(len(roots), 'version')}. "
            "Give all their manifests after it, oldest first."
        )
    choices = list(islice(_choices(roots, case.manifests, case), _MOST_CHOICES))
    if not choices:
        return written.failed("the manifests do not have the roots that it names, oldest first")
    entries, settings = _entries(stated), ContentSettings(case.expected.store)
    results = (look_up(entries, some, labels, settings, case.progress) for some in choices)
    return best_of(_judged(written, csv, stated, result) for result in results)


def _choices(roots: Sequence[str], files: Sequence[File], case: Case) -> Iterator[list[Manifest]]:
    """A root does not cover labels, so several manifests may have it."""
    if not roots:
        yield []
        return
    for place, file in enumerate(files[: len(files) - len(roots) + 1]):
        if case.roots[file] == roots[0]:
            for later in _choices(roots[1:], files[place + 1 :], case):
                yield [file.manifest(), *later]


def _stated_rows(csv: File) -> pl.DataFrame | None:
    try:
        rows = pl.read_csv(csv.data, infer_schema=False).fill_null("")
        queries = rows["query"]
        is_sound = rows["file_id"].str.contains("^(?:[0-9a-f]{64})?$").all()
    except pl.exceptions.PolarsError:
        return None
    plain = queries.str.strip_prefix("'")
    rows = rows.with_columns(plain.zip_with(plain.str.contains(FORMULA_START), queries))
    return rows if is_sound and 0 < len(rows) <= limits.LIST_ENTRIES else None


def _entries(stated: pl.DataFrame) -> Entries:
    entries = Entries()
    for some in stated.iter_slices(ROWS_AT_ONCE):
        entries.add(classified(some["query"], some["file_id"].replace("", None)))
    return entries


def _judged(written: Written, csv: File, stated: pl.DataFrame, result: Lookup) -> list[Remade]:
    digest = blake3()
    for piece in lookup.csv_pieces(result.frames()):
        digest.update(piece)
    ours = lookup.report(result, digest.hexdigest())
    if reason := _reason_to_differ(written.stated, ours):
        if fault := _fault_in_any_store(written.stated, stated, result):
            return written.failed(fault)
        known = {key: ours[key] for key in _WHATEVER_IS_STORED}
        obstacle = Obstacle(Message("all holds but what rests on near copies, since ", reason))
        return written.left_open(obstacle, known, lambda *_: None)
    borrowed = {"entries": csv, "versions' names": written.source}
    if (stated["file_id"] != "").any():
        borrowed["files' ids"] = csv
    is_same = ours["csv_blake3"] == csv.digests["blake3"]
    made = {
        LOOKUP_JSON: json_bytes(ours),
        LOOKUP_CSV: csv.data if is_same else b"".join(lookup.csv_pieces(result.frames())),
    }
    return [compared(report, made[report.kind], borrowed) for report in written.reports]


def _reason_to_differ(stated: Json, ours: Json) -> str | None:
    """What is trained on is read only if some listed document can be."""
    theirs, own = stated.get("near_copies"), ours["near_copies"]
    if not isinstance(theirs, dict):
        return None
    keys = ["method", "listed"]
    if theirs.get("trained_on") and own["trained_on"]:
        keys.append("trained_on")
    return reason_to_differ(*({key: one.get(key) for key in keys} for one in (theirs, own)))


def _fault_in_any_store(report: Json, stated: pl.DataFrame, result: Lookup) -> str | None:
    counts = dict.fromkeys(VERDICTS, 0) | dict(
        stated.get_column("verdict", default=pl.Series([""])).value_counts().iter_rows()
    )
    if report.get("verdicts") != counts:
        return f"its counts are not those of {LOOKUP_CSV}"
    done = 0
    for frame in result.frames():
        ours = _as_stated(frame)
        theirs = stated.slice(done, len(frame))
        if theirs.columns != ours.columns:
            return f"{LOOKUP_CSV} is not in its format"
        is_wrong = (
            (_settled(theirs) != _settled(ours)).select(pl.any_horizontal(pl.all())).to_series()
        )
        if is_wrong.any():
            row = is_wrong.arg_max() or 0
            return f"entry {done + row + 1:,} has another answer: {ours['verdict'][row]}, with {ours['rows'][row]} rows"
        done += len(frame)
    return None


def _as_stated(frame: pl.DataFrame) -> pl.DataFrame:
    cells = pl.exclude("query").cast(pl.String).fill_null("")
    return frame.with_columns(cells.str.replace(FORMULA_START, "'$0"))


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
