"""Local copies of remote files. Nothing is kept between runs, so no copy can go stale."""

import tempfile
from pathlib import Path

from attestrum_engine.base.errors import writing
from attestrum_engine.base.file_kinds import keeps_fields
from attestrum_engine.base.names import (
    BUNDLE_FILE,
    CROISSANT_FILE,
    EVIDENCE_FILES,
    FIELDS_FILE,
    MANIFEST_FILE,
    PUBLISHED_FILES,
    PUBLISHED_FOLDER,
    PUBLISHED_MANIFEST,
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
        self._top = Path(self._folder.name)
        # As in a published folder, whose croissant.json says if it withholds its kept fields.
        self._seal = self.path = self._top / PUBLISHED_FOLDER
        self._seal.mkdir()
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
                found = [head for head in heads if self._fetch_if_there(url, head, self._seal)]
                if not found and self._fetch_published(url, reports):
                    return
            except Refused:
                if not _is_parquet(url):  # A signed URL opens only its own file.
                    raise
                found = []
            if found:
                self._fetch_siblings(url)
                return
        entry = describe(url)
        if not entry.is_folder:
            self.path = self._fetch(entry, self._seal / (Path(name).name or MANIFEST_FILE))
            if name == MANIFEST_FILE:
                self._fetch_siblings(urls.parent(url))

    def _fetch_published(self, folder: str, reports: bool) -> bool:
        if not self._fetch_if_there(folder, PUBLISHED_MANIFEST, self._top):
            return False
        self.path = self._top
        self._fetch_siblings(urls.child(folder, PUBLISHED_FOLDER))
        for name in (*PUBLISHED_FILES, BUNDLE_FILE) if reports else ():
            if not (self._top / name).exists():
                self._fetch_if_there(folder, name, self._top)
        return True

    def _fetch_siblings(self, folder: str) -> None:
        for name in ROOT_FILE, BUNDLE_FILE:
            self._fetch_if_there(folder, name, self._seal)
        if not keeps_fields(self._seal / MANIFEST_FILE):
            return
        has_fields = self._fetch_if_there(folder, FIELDS_FILE, self._seal)
        if not has_fields and urls.base_name(folder) == PUBLISHED_FOLDER:
            self._fetch_if_there(urls.parent(folder), CROISSANT_FILE, self._top)

    def _fetch_if_there(self, folder: str, name: str, into: Path) -> bool:
        """Download a file, or return False if the server says that there is none.

        A refusal is an error, since it could hide a file that disagrees.
        """
        try:
            entry = describe(urls.child(folder, name))
        except Missing:
            return False
        except Refused as error:
            raise Refused(
                f"{error} If the file does not exist, or you have a signed URL for each file, "
                "download the files and name the copies."
            ) from None
        self._fetch(entry, into / name)
        return True

    def _fetch(self, entry: Entry, path: Path) -> Path:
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
