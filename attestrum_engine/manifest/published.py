"""A published folder keeps its seal in attestrum/, and says in croissant.json what it withheld."""

import json
import os
from contextlib import suppress
from pathlib import Path

from attestrum_engine.base import limits, names
from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.files import PathLike, read_small


def manifest_in(folder: PathLike) -> Path:
    """That of a sealed folder, or else of a published one."""
    for name in names.MANIFEST_FILE, names.PUBLISHED_MANIFEST:
        if Path(folder, name).exists():
            return Path(folder, name)
    raise UsageError(f"{folder}: holds no {names.MANIFEST_FILE}. `attestrum seal` makes one.")


def are_fields_withheld(manifest: Path, digest: str) -> bool:
    """Whether it was published without the kept fields that have this digest, and still lacks them."""
    folder = Path(os.path.abspath(manifest)).parent
    croissant = folder.parent / names.CROISSANT_FILE
    if folder.name != names.PUBLISHED_FOLDER or not croissant.is_file():
        return False
    if os.path.lexists(folder / names.FIELDS_FILE):
        return False
    data = read_small(croissant, limits.REPORT_BYTES)
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        return bool(json.loads(data)["attestrum:provenance"][names.WITHHELD_KEY] == digest)
    return False
