"""A reviewer's marks, as the file of a review holds them: JSON Lines, in which the last line wins."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from threading import Lock

import msgspec
import polars as pl

from attestrum_engine.base import limits
from attestrum_engine.base.errors import InputError, SchemaError, cause, nearest, reading
from attestrum_engine.base.files import Identity, PathLike, identity_of, read_small
from attestrum_engine.base.names import MARKS, REVIEW_FILE, REVIEW_FORMAT

HEADER = msgspec.json.encode({"format": REVIEW_FORMAT})

_OPEN = rb'"(?:[^"\\]|\\.)*+'
_CUT_OFF = re.compile(
    rb'\{(?:\s*%b"\s*:\s*(?:%b"|\w+)\s*,)*+\s*(?:%b(?:\\|"\s*(?::\s*(?:%b["\\]?|\w*))?)?)?'
    % ((_OPEN,) * 4)
)
"""The beginning of a line as we write it, which is what a crash leaves."""


class Mark(msgspec.Struct, frozen=True, omit_defaults=True):
    document_id: str
    mark: str | None
    """None clears it."""
    note: str | None = None


class RecordedSample(msgspec.Struct, frozen=True):
    """A sample in which documents were marked, with all that it takes to draw it again."""

    sample: int
    seed: str
    by: str | None
    where: str
    root: str
    """Of the version that it was drawn from."""
    old_root: str | None = None
    new_root: str | None = None
    """Of the version before or after it, where two were compared."""


@dataclass(frozen=True, eq=False)
class Marks:
    """What a review held at one moment."""

    by_id: Mapping[str, Mark] = field(default_factory=dict)
    samples: tuple[RecordedSample, ...] = ()
    """The one that was marked in last comes last."""
    cut_lines: tuple[int, ...] = ()
    """The numbers of those that a crash cut short. They count for nothing."""
    has_header: bool = False

    @cached_property
    def frame(self) -> pl.DataFrame:
        """`id` as bytes and in order, `mark` and `note`."""
        marks = self.by_id.values()
        columns = {
            "id": list(self.by_id),
            "mark": [one.mark for one in marks],
            "note": [one.note for one in marks],
        }
        frame = pl.DataFrame(columns, dict.fromkeys(columns, pl.String))
        return frame.with_columns(pl.col("id").str.decode("hex")).sort("id")

    def warnings(self, path: PathLike) -> list[str]:
        return [
            f"{path}: line {number} is cut off, as by a crash, and counts for nothing."
            for number in self.cut_lines
        ]

    def values(self, column: str) -> pl.Expr:
        """From the ids as a manifest stores them."""
        known = self.frame

        def look_up(ids: pl.Series) -> pl.Series:
            # A batch of a manifest spans few ids, so it need not meet every mark.
            start, stop = known["id"].search_sorted(
                pl.Series([ids.min(), ids.max()], dtype=pl.Binary)
            )
            near = known[start : stop + 1]
            return ids.replace_strict(
                near["id"], near[column], default=None, return_dtype=pl.String
            )

        return (
            pl.col("document_id").map_batches(look_up, pl.String, is_elementwise=True).alias(column)
        )


NO_MARKS = Marks()


class ReviewFile:
    """It need not exist yet. Any thread may ask for its marks, which are never stale."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self._lock = Lock()
        self._identity: Identity | None = None
        self._data, self._marks = b"", NO_MARKS

    @property
    def marks(self) -> Marks:
        with self._lock:
            if (identity := self._identity_now()) != self._identity:
                data = read_small(self.path, limits.REVIEW_BYTES) if identity else b""
                if self._data.endswith(b"\n") and data.startswith(self._data):
                    lines = self._data.count(b"\n")
                    self._marks = _with_lines(
                        self._marks, data[len(self._data) :], lines, self.path
                    )
                else:
                    self._marks = _with_lines(NO_MARKS, data, 0, self.path)
                self._identity, self._data = identity, data
            return self._marks

    @property
    def stamp(self) -> object:
        """Differs once the file has changed. This reads none of it."""
        try:
            return identity_of(self.path)
        except OSError:
            return None

    def _identity_now(self) -> Identity | None:
        with reading(self.path):
            if not os.path.lexists(self.path):
                return None
            if not (self.path.is_file() or self.path.is_dir()):
                raise InputError(f"{self.path}: is not a regular file, as a review must be.")
            return identity_of(self.path)


def existing_review(path: PathLike) -> ReviewFile:
    """For one that is only read, where a slip in its name must not pass for a review with no marks."""
    with reading(path):
        os.stat(path)
    return ReviewFile(path)


def read_marks(path: PathLike | None) -> Marks:
    """By default, those of the working folder's review, if it has one."""
    return (ReviewFile(REVIEW_FILE) if path is None else existing_review(path)).marks


def checked(mark: Mark) -> Mark:
    """In its normal spelling. Raises ValueError with a sentence for the user."""
    document_id, name = mark.document_id.strip().lower(), (mark.mark or "").strip().lower()
    if not re.fullmatch("[0-9a-f]{64}", document_id):
        raise ValueError(f"{document_id[:80]} is not a whole id, which has 64 hex digits.")
    if name and name not in MARKS:
        raise ValueError(f"{name[:80]} is not a mark. {nearest(name, MARKS)}")
    if len(mark.note or "") > limits.NOTE_CHARACTERS:
        raise ValueError(f"A note has at most {limits.NOTE_CHARACTERS:,} characters.")
    return Mark(document_id, name or None, mark.note or None)


def _with_lines(before: Marks, data: bytes, lines_before: int, path: Path) -> Marks:
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise InputError(f"{path}: is not UTF-8 text. Save it as UTF-8.")
    by_id, samples = dict(before.by_id), list(before.samples)
    cut_lines, has_header = list(before.cut_lines), before.has_header
    for number, written in enumerate(data.splitlines(), lines_before + 1):
        # After a power cut, a file may end in zeros.
        line = written.removeprefix(b"\xef\xbb\xbf").strip(b" \t\0\x1a")
        if not line:
            continue
        if _CUT_OFF.fullmatch(line) and (has_header or HEADER.startswith(line)):
            cut_lines.append(number)
            continue
        entry = _entry(line, has_header, f"{path}: line {number}")
        has_header = True
        if isinstance(entry, RecordedSample):
            samples.append(entry)
        elif entry and entry.mark:
            by_id[entry.document_id] = entry
        elif entry:
            by_id.pop(entry.document_id, None)
    distinct = tuple(dict.fromkeys(reversed(samples)))[::-1]
    return Marks(by_id, distinct, tuple(cut_lines), has_header)


def _entry(line: bytes, has_header: bool, place: str) -> Mark | RecordedSample | None:
    """None for a header, which comes again where two reviews were joined."""
    try:
        fields = {key.lower(): value for key, value in msgspec.json.decode(line, type=dict).items()}
        if "format" in fields and str(fields["format"]).lower().startswith("attestrum-review/"):
            if fields["format"].lower() != REVIEW_FORMAT:
                raise SchemaError(
                    f"{place}: has the format {fields['format'][:40]}, and this release reads {REVIEW_FORMAT}."
                )
            return None
        if has_header and "sample" in fields:
            return msgspec.convert(fields, RecordedSample)
        if has_header:
            return checked(msgspec.convert(fields, Mark))
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        if has_header:
            raise InputError(f"{place}: is not a mark: {cause(error).replace('`', '')}.") from None
    except ValueError as error:
        raise InputError(f"{place}: {error}") from None
    raise InputError(f"{place}: this is not a review, whose first line is {HEADER.decode()}.")
