"""What a kind of evidence declares, so that `verify` and `sign` know it. `catalog.py` lists them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

from attestrum_engine.base.files import PathLike
from attestrum_engine.base.progress import Progress
from attestrum_engine.content.settings import ContentSettings
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.verifying.evidence.remaking import Remade
from attestrum_engine.verifying.expected import Expected
from attestrum_engine.verifying.file import File, Report


@dataclass(frozen=True)
class Case:
    """What reports are checked against. Each manifest has passed its own checks."""

    roots: Mapping[File, str]
    manifests: Sequence[File]
    expected: Expected
    progress: Progress
    pairs_by_id: bool = True

    def settings(self, probes: Sequence[PathLike] = ()) -> ContentSettings:
        return ContentSettings(self.expected.store, probes, pairs_by_id=self.pairs_by_id)

    def root_of(self, manifest: Manifest) -> str:
        return next(root for file, root in self.roots.items() if file.opened is manifest)

    def subjects(self, file: File, count: int) -> list[list[Manifest]]:
        """The choices of `count` manifests that a report may be about, the likeliest first.

        A root does not cover labels, so several may have the roots that it names.
        """
        every = list(combinations(self.manifests, count))[::-1]
        named = [
            some for some in every if all(self.roots[one].encode() in file.data for one in some)
        ]
        return [[one.manifest() for one in some] for some in named or every[:1]]


@dataclass(frozen=True)
class Evidence:
    names: tuple[str, ...]
    """The names of the files that one run writes."""
    name_of: Callable[[File], str | None]
    """Which of those a file is, by its content. None if it is not of this kind."""
    check: Callable[[Sequence[Report], Case], Iterable[Remade]]
    """Makes all the given files of this kind again, and gives a result for each."""
    manifests_needed: Callable[[Sequence[Report]], int | None] = lambda _: None
    """How many manifests the files are about. None where any number will do."""
    reads_content: Callable[[Report], bool] = lambda _: False
    """Whether making the file again needs a store."""
    goes_by_name: bool = False
    """Whether a folder's files of these names always count as ours. Otherwise they do only if the
    content of one of them says so."""
    starts_from: Literal["composition", "audit"] | None = None
    """What making it starts with, so that the pass that checks the manifests gives that too."""


def by_marks(
    starts: Mapping[str, str], versions: Mapping[str, str]
) -> Callable[[File], str | None]:
    """A `name_of` that knows a text by how it starts, and JSON by the version that it states."""

    def name_of(file: File) -> str | None:
        by_start = (name for start, name in starts.items() if file.start.startswith(start))
        return next(by_start, None) or versions.get(file.version)

    return name_of


def best_of(attempts: Iterable[list[Remade]]) -> list[Remade]:
    """The first attempt in which nothing failed, or else the first."""
    failed = []
    for attempt in attempts:
        if all(one.check.outcome != "failed" for one in attempt):
            return attempt
        failed.append(attempt)
    return failed[0]
