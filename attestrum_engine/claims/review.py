"""Making marks. Each is appended with one write and synced, so no crash or other app can lose one."""

import os

import msgspec

from attestrum_engine.base import limits
from attestrum_engine.base.errors import OutputError, UsageError, writing
from attestrum_engine.base.file_kinds import Kind, kind_of
from attestrum_engine.base.files import PathLike, sync
from attestrum_engine.base.names import REVIEW_FILE
from attestrum_engine.query.audit import Audit
from attestrum_engine.query.marks import HEADER, Mark, RecordedSample, ReviewFile, checked
from attestrum_engine.query.rows.selection import Selection
from attestrum_engine.query.scope import Scope


class Review(ReviewFile):
    """The file is made on the first mark."""

    def __init__(self, path: PathLike = REVIEW_FILE) -> None:
        super().__init__(path)

    def mark(
        self,
        document_id: str,
        mark: str | None,
        note: str = "",
        *,
        sample: RecordedSample | None = None,
    ) -> None:
        """`mark` is fine, problem or unsure, and None clears it. On return, it is on the disk."""
        try:
            entry = checked(Mark(document_id, mark, note))
            lines = [msgspec.json.encode(entry)]
        except ValueError as error:
            raise UsageError(str(error)) from None
        marks = self.marks  # This refuses a file that is not a review.
        if entry.mark is None and entry.document_id not in marks.by_id:
            return
        if sample and marks.samples[-1:] != (sample,):
            lines.insert(0, msgspec.json.encode(sample))
        if not marks.has_header:
            lines.insert(0, HEADER)
        self._append(b"\n".join(lines) + b"\n")

    def _append(self, data: bytes) -> None:
        with writing(self.path):
            is_new = not self.path.exists()
            if is_new and (kind := kind_of(self.path)) is Kind.STORE:
                raise UsageError(f"{self.path}: is {kind.value}. Keep the review elsewhere.")
            with self.path.open("a+b", buffering=0) as file:
                if size := file.seek(0, os.SEEK_END):
                    file.seek(size - 1)
                    if file.read(1) != b"\n":
                        data = b"\n" + data
                if size + len(data) > limits.REVIEW_BYTES:
                    raise OutputError(
                        f"{self.path}: has reached the limit of {limits.REVIEW_BYTES:,} bytes for a review."
                    )
                if file.write(data) != len(data):
                    raise OutputError(f"{self.path}: can't be written: there is no room for more.")
                os.fsync(file.fileno())
            if is_new:
                sync(self.path.absolute().parent)


def recorded_sample(audit: Audit, scope: Scope) -> RecordedSample | None:
    """The scope's sample, for `Review.mark`."""
    if (sample := scope.sample) is None:
        return None
    roots = [one.root for one in audit.compositions[-2:]]
    drawn = sample.size, sample.seed, sample.by, sample.where
    if len(roots) == 1:
        return RecordedSample(*drawn, roots[0])
    if scope.old:
        return RecordedSample(*drawn, roots[0], new_root=roots[1])
    return RecordedSample(*drawn, roots[1], old_root=roots[0])


def scope_of(audit: Audit, recorded: RecordedSample) -> Scope:
    """The same draw, from whichever versions the audit has."""
    old = audit.is_comparison and recorded.new_root is not None
    size, seed, by = recorded.sample, recorded.seed, recorded.by
    return audit.scope(recorded.where or None, old=old, new=not old, sample=size, seed=seed, by=by)


def next_position(selection: Selection, position: int) -> int | None:
    """That of the next row that is not a copy of this one, if there is any."""
    following, table = position + 1, selection.table
    if table.first_pass.copies:
        row = selection.numbers(position, following)
        first, copies = table.take(row, ["document", "copies"]).row(0)
        later = selection.numbers(following, position + copies)
        is_copy = (later >= first) & (later < first + copies)
        following += len(later) if is_copy.all() else int(is_copy.argmin())
    return following if following < len(selection) else None
