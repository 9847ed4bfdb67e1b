"""What a walk found in one tree, for the layouts to arrange."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from attestrum_engine.manifest.recipe_rules import Rule, recut
from attestrum_engine.sources.file import SourceFile
from attestrum_engine.sources.skipped import left_out
from attestrum_engine.sources.trees.node import Node

EXCLUDED = "matched by --exclude"
NOT_INCLUDED = "not matched by --include"
BY_GLOBS = (EXCLUDED, NOT_INCLUDED)


class PassedOver(NamedTuple):
    """A file or a folder that the walk passed over."""

    name: str
    """A folder's ends in a slash."""
    reason: str
    node: Node


@dataclass
class Listing:
    """Names in it run from the top of the tree."""

    shown: str
    """The tree, for messages."""
    prefix: str
    """What stands before those names in the manifest."""
    files: list[SourceFile] = field(default_factory=list)
    """Those to seal."""
    passed: list[PassedOver] = field(default_factory=list)
    dropped: dict[str, str] = field(default_factory=dict)
    """The location of each file that a layout left out, by its name."""

    def drop(
        self, reason: str, is_dropped: Callable[[SourceFile], object], rule: Rule | None
    ) -> None:
        """Leave these files out. `rule` is the one by which they are no longer sealed, if any."""
        kept = []
        for file in self.files:
            if not is_dropped(file):
                kept.append(file)
                continue
            self.dropped[file.name] = file.location
            left_out().add(reason, self.prefix + file.name)
            if rule:
                recut(rule, self.prefix + file.name)
        self.files = kept

    def count_passed(self) -> None:
        for name, reason, node in self.passed:
            if name not in self.dropped:
                left_out().add(reason, self.prefix + name, node.count())

    @cached_property
    def _found(self) -> dict[str, SourceFile | Node]:
        """A description counts whatever the globs, so this holds what they left out too."""
        passed = {one.name: one.node for one in self.passed if one.reason in BY_GLOBS}
        return passed | {file.name: file for file in self.files}

    @cached_property
    def _passed_names(self) -> set[str]:
        return {one.name for one in self.passed}

    def names(self) -> Iterator[str]:
        """Of the files and the unentered folders, whatever the globs."""
        return iter(self._found)

    def ending(self, *ends: str) -> list[str]:
        """The names that are one of `ends`, or end in a slash and one."""
        return sorted(
            name
            for name in self._found
            if name.endswith(ends) and f"/{name}".endswith(tuple(f"/{end}" for end in ends))
        )

    def get(self, name: str) -> SourceFile | None:
        found = self._found.get(name)
        file = found.file(name) if isinstance(found, Node) else found
        return file if isinstance(file, SourceFile) else None

    def files_in(self, folder: str) -> dict[str, SourceFile]:
        """By their base names, whatever the globs."""
        if isinstance(node := self._found.get(folder), Node):
            files = {base: child.file(folder + base) for base, child in node.children()}
            return {base: file for base, file in files.items() if isinstance(file, SourceFile)}
        names = (name for name in self._found if folder_of(name) == folder)
        return {base_of(name): file for name in names if (file := self.get(name))}

    def may_hold(self, name: str) -> bool:
        """Whether there is such a file, or the walk did not enter the folder where it would be."""
        if name in self._found or name in self._passed_names:
            return True
        return any(folder in self._passed_names for folder in folders_above(name))

    @cached_property
    def _used_folders(self) -> set[str]:
        folders = {folder_of(file.name) for file in self.files}
        return {above for folder in folders for above in folders_above(folder)}

    def seals_from(self, folder: str) -> bool:
        return folder in self._used_folders


def folder_of(name: str) -> str:
    """With its slash. The top of the tree is the empty string."""
    return name[: name.rfind("/") + 1]


def base_of(name: str) -> str:
    return name[name.rfind("/") + 1 :]


def folders_above(name: str) -> Iterator[str]:
    """From the top of the tree down."""
    yield ""
    end = 0
    while end := name.find("/", end) + 1:
        yield name[:end]
