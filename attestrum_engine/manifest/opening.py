"""From what a user names, a file, a folder or a URL, to an open manifest."""

from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.files import PathLike
from attestrum_engine.base.names import MANIFEST_FILE
from attestrum_engine.base.progress import Progress, unwatched
from attestrum_engine.base.remote.urls import is_url, shown
from attestrum_engine.manifest.reader import Manifest


def open_manifest(location: Manifest | PathLike, progress: Progress = unwatched) -> Manifest:
    if isinstance(location, Manifest):
        return location
    if not is_url(location):
        return Manifest(location)
    from attestrum_engine.base.remote.download import Download

    download = Download(str(location), progress)
    if download.path.is_dir() and not any(download.path.rglob(MANIFEST_FILE)):
        raise UsageError(f"{shown(location)}: holds no {MANIFEST_FILE}.")
    return Manifest(download.path, shown_as=shown(location), keep_alive=download)
