"""The last step of both seal and merge: sorted streams become a sealed folder."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from attestrum_engine.base.errors import UsageError, writing
from attestrum_engine.base.file_kinds import Kind
from attestrum_engine.base.files import ORDINARY, claimed, require_replaceable, sync
from attestrum_engine.base.messages import Option
from attestrum_engine.base.names import FIELDS_FILE, MANIFEST_FILE, ROOT_FILE
from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.manifest.writer import write_manifest
from attestrum_engine.sealing import journal, runs
from attestrum_engine.sealing.field_types import Seen
from attestrum_engine.sealing.fields_file import FieldsWriter
from attestrum_engine.sealing.rounds import OpenPool, merged


@dataclass(frozen=True)
class SealedFolder:
    """`out`, and the scratch folder in which its files are made."""

    out: Path
    scratch: Path
    force: bool

    def write(
        self,
        streams: Sequence[runs.Stream],
        rows: int,
        recipe: str | None,
        progress: Progress,
        on_rows: Callable[[pa.Table], None] | None = None,
        more_footer: Mapping[str, str] | None = None,
        *,
        knows_recorded: bool = True,
        kept: Mapping[str, Seen] | None = None,
        open_workers: OpenPool | None = None,
    ) -> str:
        """Merge the streams into a manifest that is not yet in place. Returns its root."""
        with writing(self.out):
            fields = FieldsWriter(self.scratch / FIELDS_FILE, kept) if kept else None

        def tables(in_order: Iterator[pa.Table]) -> Iterator[pa.Table]:
            done = 0
            for table in runs.numbered(in_order):
                if on_rows:
                    on_rows(table)
                if fields:
                    fields.add(table)
                done += len(table)
                progress(Status("Writing", done, rows))
                yield runs.complete(table)
            if done != rows:
                raise runs.changed_on_disk(self.scratch)

        with merged(streams, self.scratch, progress, open_workers) as merge, writing(self.out):
            root = write_manifest(
                self.scratch / MANIFEST_FILE,
                tables(merge.tables),
                rows,
                recipe,
                more_footer,
                knows_recorded=knows_recorded,
                last_footer=fields.finish if fields else dict,
                encode_each=merge.encode_each,
            )
            (self.scratch / ROOT_FILE).write_bytes(f"{root}\n".encode())
        return root

    def publish(self) -> None:
        _require_free(self.out, self.force)
        with writing(self.out):
            made = [FIELDS_FILE] if (self.scratch / FIELDS_FILE).exists() else []
            made += [MANIFEST_FILE, ROOT_FILE]
            for name in made:
                sync(self.scratch / name)
            # In this order, no manifest ever stands beside another's root.
            (self.out / ROOT_FILE).unlink(missing_ok=True)
            (self.out / FIELDS_FILE).unlink(missing_ok=True)
            for name in made:
                (self.scratch / name).replace(self.out / name)
            sync(self.out)
            journal.give_up(self.out)


def _require_free(out: Path, force: bool) -> None:
    with writing(out):
        if out.exists() and not out.is_dir():
            raise UsageError(f"{out}: is a file, and ", Option("out"), " names a folder.")
        if not force and any(os.path.lexists(out / name) for name in (MANIFEST_FILE, ROOT_FILE)):
            raise UsageError(
                f"{out}: already holds a seal. Choose another folder, or replace it with ",
                Option("force", True),
                ".",
            )
    for name, kind in (MANIFEST_FILE, Kind.MANIFEST), (ROOT_FILE, Kind.ROOT):
        require_replaceable(out / name, (), [kind, *ORDINARY])
    require_replaceable(out / FIELDS_FILE, (), [Kind.FIELDS])


@contextmanager
def sealed_folder(out: Path, force: bool) -> Iterator[SealedFolder]:
    """No other seal or merge can write into `out` until the block ends."""
    _require_free(out, force)
    with claimed(out, MANIFEST_FILE) as scratch:
        _require_free(out, force)  # Another run may have ended just now.
        yield SealedFolder(out, scratch.absolute(), force)
