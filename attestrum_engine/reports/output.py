"""The folder that a command's reports go into."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from attestrum_engine.base.file_kinds import Kind
from attestrum_engine.base.files import PathLike, claimed, require_replaceable
from attestrum_engine.base.remote.urls import require_path


@contextmanager
def reserved(
    out: PathLike | None, names: Iterable[str], inputs: Sequence[Path], command: str
) -> Iterator[None]:
    """Make sure that these files may be written, and keep other runs out until the block ends."""
    if out is None:
        yield
        return
    require_path(out)
    for name in names:
        require_replaceable(Path(out, name), inputs, [Kind.REPORT])
    with claimed(Path(out), command):
        yield
