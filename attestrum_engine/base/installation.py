"""What tells this installation from another, for work that is kept between runs."""

import os
from functools import cache
from pathlib import Path

import pyarrow as pa
from blake3 import blake3

from attestrum_engine.base.version import VERSION


@cache
def installation() -> tuple[str, ...]:
    """The release, pyarrow's, and the source files, which change within a release's making."""
    sources = sorted(map(str, Path(__file__).parents[1].glob("*/**/*.py")))
    stamps = [(one.st_size, one.st_mtime_ns) for one in map(os.stat, sources)]
    return VERSION, pa.__version__, blake3(ascii(stamps).encode()).hexdigest()


def last_library_change() -> int:
    """Installing, upgrading or removing any library changes the time of the folder that has them."""
    return Path(pa.__file__).parents[1].stat().st_mtime_ns
