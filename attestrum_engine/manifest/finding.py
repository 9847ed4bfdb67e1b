"""The manifests under a folder, for a user to choose from."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from attestrum_engine.base.errors import AttestrumError
from attestrum_engine.base.names import MANIFEST_FILE
from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.manifest.reader import Manifest

MOST_FOLDERS = 20_000
MOST_TRIES = 50  # In one folder. Beyond that, its Parquet files are a corpus's shards.
_PASSED_OVER = ("node_modules", "site-packages", "__pycache__")


def manifests_under(top: Path, progress: Progress) -> Iterator[Manifest]:
    """Nearest first. Only footers are read."""
    folders = [top]
    for searched, folder in enumerate(folders):
        progress(Status("Searching", searched, len(folders), "files"))
        _, inner, files = next(os.walk(folder), ("", [], []))
        below = [
            folder / name for name in sorted(inner) if name[0] != "." and name not in _PASSED_OVER
        ]
        folders += [path for path in below if not path.is_symlink()][: MOST_FOLDERS - len(folders)]
        candidates = [name for name in files if name.lower().endswith(".parquet")]
        for name in sorted(candidates, key=lambda name: (name != MANIFEST_FILE, name))[:MOST_TRIES]:
            with suppress(AttestrumError):
                yield Manifest(folder / name)
