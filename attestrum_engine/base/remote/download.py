"""Local copies of remote files. Nothing is kept between runs, so no copy can go stale."""

import tempfile
from pathlib import Path

from attestrum_engine.base.errors import writing
from attestrum_engine.base.file_kinds import keeps_fields
from attestrum_engine.base.names import (
    BUNDLE_FILE,
    EVIDENCE_FILES,
    FIELDS_FILE,
    MANIFEST_FILE,
    ROOT_FILE,
)
from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.base.remote import urls
from attestrum_engine.base.remote.client import (
    Entry,
    describe,
    has_changed,
    open_remote,
    pinning_commits,
)
from attestrum_engine.base.remote.reader import READ_BYTES
from attestrum_engine.base.remote.retries import Missing, Refused
from attestrum_engine.base.waiting import checking


class Download:
    """A file, or our files in a folder. The copies last as long as this object does."""

    def __init__(self, url: str, progress: Progress, *, reports: bool = False) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="attestrum-")
        self._progress = progress
        self.path = Path(self._folder.name)
        self.url = url
        self._status = Status("Downloading", 0, 0, "bytes")
        # The callback hears from us while a server stalls too, so that it can cancel.
        with pinning_commits(), checking(lambda: progress(self._status)):
            self._fetch_all(url, reports)

    def _fetch_all(self, url: str, reports: bool) -> None:
        name = urls.base_name(url)
        if Path(name).suffix.lower() not in (".parquet", ".json", ".md"):
            heads = (MANIFEST_FILE, *(EVIDENCE_FILES if reports else ()))
            try:
                found = [head for head in heads if self._fetch_if_there(url, head)]
            except Refused:
                if not _is_parquet(url):  # A signed URL opens only its own file.
                    raise
                found = []
            if found:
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
        if keeps_fields(Path(self._folder.name, MANIFEST_FILE)):
            self._fetch_if_there(folder, FIELDS_FILE)

    def _fetch_if_there(self, folder: str, name: str) -> bool:
        """Only "not found" means that there is none. A refusal could hide a file that disagrees."""
        try:
            entry = describe(urls.child(folder, name))
        except Missing:
            return False
        except Refused as error:
            raise Refused(
                f"{error} If the file does not exist, or you have a signed URL for each file, "
                "download the files and name the copies."
            ) from None
        self._fetch(entry, name)
        return True

    def _fetch(self, entry: Entry, name: str) -> Path:
        path = Path(self._folder.name, name)
        with writing(path.parent), open_remote(entry) as source, path.open("wb") as copy:
            while piece := source.read1(READ_BYTES):
                copy.write(piece)
                self._status = Status("Downloading", copy.tell(), entry.size or 0, "bytes")
                self._progress(self._status)
        if has_changed(entry):
            raise entry.changed()
        return path


def _is_parquet(url: str) -> bool:
    try:
        entry = describe(url)
    except (Missing, Refused):
        return False
    if entry.is_folder:
        return False
    with open_remote(entry) as file:
        return file.raw.read(4) == b"PAR1"
