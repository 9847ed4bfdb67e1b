"""Where content is read from, what it is held against, and where the work runs."""

from collections.abc import Collection, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass

from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.files import PathLike
from attestrum_engine.base.messages import Option


@dataclass(frozen=True)
class ContentSettings:
    store: PathLike | None = None
    """By default, the stores that are in reach of each manifest."""
    against: Sequence[PathLike] = ()
    """The files of probes, for the column `overlap`."""
    executor: Executor | None = None
    """By default, a thread for each core."""
    workers: int | None = None
    pairs_by_id: bool = True
    """If not, edits are paired as in a published folder that withholds the kept field `id`."""

    def require_for(self, columns: Collection[str]) -> None:
        """Refuse columns that need probes if there are none. Call this before any long pass."""
        # It loads polars, which would slow the start of every command.
        from attestrum_engine.filters.terms import HAS_PROBE, needs_probes

        if any(map(needs_probes, columns)) and not self.against:
            asker = "The column overlap" if "overlap" in columns else HAS_PROBE
            raise UsageError(
                f"{asker} needs the texts to look for. Name their file with ",
                Option("against"),
                ".",
            )


USUAL_SETTINGS = ContentSettings()
