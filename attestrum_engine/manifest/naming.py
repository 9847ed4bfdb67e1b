"""Short names for versions, which tell them apart even if all their files are called the same."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath

from attestrum_engine.base.files import PathLike
from attestrum_engine.base.names import MANIFEST_FILE, PUBLISHED_FOLDER
from attestrum_engine.base.remote.urls import is_url, shown


def version_labels(locations: Sequence[PathLike]) -> list[str]:
    """The shortest end of each path that no other has. One that is given again gets a number."""
    paths = [_parts(location) for location in locations]
    labels, seen = [], Counter[str]()
    for path in paths:
        others, depth = [other for other in paths if other != path], 1
        while depth < len(path) and any(other[-depth:] == path[-depth:] for other in others):
            depth += 1
        label = "/".join(path[-depth:])
        seen[label] += 1
        labels.append(label if seen[label] == 1 else f"{label} ({seen[label]})")
    return labels


def _parts(location: PathLike) -> list[str]:
    path = shown(location) if is_url(location) else PurePath(os.path.abspath(location)).as_posix()
    parts = path.rstrip("/").split("/")
    for usual in MANIFEST_FILE, PUBLISHED_FOLDER:
        if parts[-1] == usual and any(parts[:-1]):
            parts.pop()
    return parts
