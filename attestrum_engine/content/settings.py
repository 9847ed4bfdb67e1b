"""Where content is read from, what it is held against, and where the work runs."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass

from attestrum_engine.base.files import PathLike


@dataclass(frozen=True)
class ContentSettings:
    store: PathLike | None = None
    """By default, the stores that are in reach of each manifest."""
    against: Sequence[PathLike] = ()
    """The files of probes, for the column `overlap`."""
    executor: Executor | None = None
    """By default, a thread for each core."""
    workers: int | None = None


USUAL_SETTINGS = ContentSettings()
