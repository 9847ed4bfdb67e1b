"""Local copies of remote files. Nothing is kept between runs, so no copy can go stale."""

import tempfile
from contextlib import suppress
from pathlib import Path

from attestrum_engine.errors import InputError, writing
from attestrum_engine.manifest.names import BUNDLE_FILE, MANIFEST_FILE, REPORT_FILES, ROOT_FILE
from attestrum_engine.progress import Progress, Status
from attestrum_engine.remote import urls
from attestrum_engine.remote.client import (
    READ_BYTES,
    Entry,
    Missing,
    Refused,
    describe,
    open_remote,
)


class Download:
    """A file, or our files in a folder. The copies last as long as this object does."""

    def __init__(self, url: str, progress: Progress, *, reports: bool = False) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="attestrum-")
        self._progress = progress
        self.path = Path(self._folder.name)
        self.url = url
        name = urls.base_name(url)
        if Path(name).suffix.lower() not in (".parquet", ".json", ".md"):
            heads = (MANIFEST_FILE, *(REPORT_FILES if reports else ()))
            if [head for head in heads if self._fetch_if_there(url, head)]:
                self._fetch_siblings(url)
                return
        entry = describe(url)
        if not entry.is_folder:
            self.path = self._fetch(entry, Path(name).name or MANIFEST_FILE)
            if name == MANIFEST_FILE:
                self._fetch_siblings(urls.parent(url))

    def _fetch_siblings(self, folder: str) -> None:
        for name in ROOT_FILE, BUNDLE_FILE:
            self._fetch_if_there(folder, name)

    def _fetch_if_there(self, folder: str, name: str) -> bool:
        # Without the right to list, S3 refuses a missing file. A signed URL opens only its own.
        with suppress(Missing, Refused):
            self._fetch(describe(urls.child(folder, name)), name)
            return True
        return False

    def _fetch(self, entry: Entry, name: str) -> Path:
        path = Path(self._folder.name, name)
        with writing(path.parent), open_remote(entry) as source, path.open("wb") as copy:
            while piece := source.read1(READ_BYTES):
                copy.write(piece)
                self._progress(Status("Downloading", copy.tell(), entry.size or 0, "bytes"))
        if describe(entry.url) != entry:
            raise InputError(
                f"{urls.shown(entry.url)}: changed while it was being downloaded. Try again."
            )
        return path
