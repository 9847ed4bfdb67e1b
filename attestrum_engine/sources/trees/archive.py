"""An archive as the folder that it unpacks to, links and all. Nothing is unpacked to disk."""

import io
import posixpath
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple, Protocol

from attestrum_engine.base import limits
from attestrum_engine.sources.documents import recorded_name
from attestrum_engine.sources.file import Member, SourceFile
from attestrum_engine.sources.trees.node import SPECIAL, ListedFolder, Node

LINK_OUT = "a link that leads out of its archive, or to nothing"
_MOST_HOPS = 40  # As on Linux.


class Kind(Enum):
    FILE = auto()
    HARD_LINK = auto()
    SYMBOLIC_LINK = auto()
    SPECIAL = auto()


class MemberHeader(NamedTuple):
    """What an archive says of a member that is not a folder."""

    name: str
    kind: Kind
    size: int
    content: Member
    target: str = ""


class Reader(Protocol):
    def headers(self) -> Iterator[MemberHeader]: ...

    def bytes_read(self) -> int:
        """How far into the archive it has come, for the progress bar."""


def member_name(written: str) -> str:
    return recorded_name(written.removeprefix("./").lstrip("/"))


def in_sequence(read: Callable[[int], bytes]) -> "io.BufferedReader[Any]":
    """A member's stream. It can't seek, so a format that must will copy it to a temporary file."""
    return io.BufferedReader(_Sequence(read), 1 << 16)


class _Sequence(io.RawIOBase):
    def __init__(self, read: Callable[[int], bytes]) -> None:
        self._read, self._position = read, 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        data = self._read(min(len(buffer), limits.MIB))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


class ArchiveTree:
    def __init__(self, archive: SourceFile, headers: Iterable[MemberHeader]) -> None:
        self.archive, self.shown = archive, archive.shown
        self.linked_names = 0
        nodes = [_Member(self, header) for header in self._with_hard_links(headers)]
        self.root = ListedFolder.of(self.shown, ((node.header.name, node) for node in nodes))
        self._by_name: dict[int, dict[str, Node]] = {}

    def _with_hard_links(self, headers: Iterable[MemberHeader]) -> Iterator[MemberHeader]:
        """A hard link is a copy of the last member before it that has the name it gives."""
        earlier: dict[str, MemberHeader] = {}
        for header in headers:
            is_link = header.kind is Kind.HARD_LINK
            if is_link and (original := earlier.get(member_name(header.target))):
                content = _Moved(header.content.position, original.content)
                header = original._replace(name=header.name, content=content)
            earlier[header.name] = header
            yield header

    def resolved(self, link: MemberHeader) -> Node | None:
        """What a symbolic link leads to within the archive."""
        trail: list[Node] = [self.root]
        steps = posixpath.join(posixpath.dirname(link.name), link.target).split("/")[::-1]
        hops, is_absolute = 0, link.target.startswith("/")
        while steps and trail and hops <= _MOST_HOPS and not is_absolute:
            step = steps.pop()
            if step == "..":
                trail.pop()
            elif step not in ("", "."):
                node = self._child(trail[-1], step)
                if node is None:
                    return None
                if isinstance(node, _Member) and node.is_link():
                    steps += node.header.target.split("/")[::-1]
                    hops, is_absolute = hops + 1, node.header.target.startswith("/")
                else:
                    trail.append(node)
        return trail[-1] if trail and not steps else None

    def _child(self, folder: Node, name: str) -> Node | None:
        if id(folder) not in self._by_name:
            self._by_name[id(folder)] = dict(folder.children())
        return self._by_name[id(folder)].get(name)


class _Moved(NamedTuple):
    """A member's bytes, in the place of a link to it."""

    position: int
    original: Member

    def read(self) -> bytes:
        return self.original.read()

    def open(self) -> "io.BufferedReader[Any]":
        return self.original.open()


class _Member(Node):
    __slots__ = ("_tree", "header")

    def __init__(self, tree: ArchiveTree, header: MemberHeader) -> None:
        self._tree, self.header = tree, header

    @property
    def location(self) -> str:
        return f"{self._tree.shown}/{self.header.name}"

    def is_link(self) -> bool:
        return self.header.kind is Kind.SYMBOLIC_LINK

    def _target(self) -> Node | None:
        return self._tree.resolved(self.header) if self.is_link() else None

    @property
    def is_folder(self) -> bool:
        return self.header.kind is not Kind.FILE and isinstance(self._target(), ListedFolder)

    @property
    def identity(self) -> Hashable:
        return id(self._target() or self)

    def children(self) -> Sequence[tuple[str, Node]]:
        target = self._target()
        if target is None:
            return ()
        self._tree.linked_names += target.count()
        if self._tree.linked_names > limits.LINKED_MEMBERS:
            raise self._tree.archive.fault(
                f"its links to folders give over {limits.LINKED_MEMBERS:,} names, which is the limit"
            )
        return target.children()

    def holds(self, name: str) -> bool:
        target = self._target()
        return target is not None and target.holds(name)

    def file(self, name: str) -> SourceFile | str:
        header = self.header
        if header.kind is Kind.FILE:
            return SourceFile(self.location, name, header.size, 0, content=header.content)
        if header.kind is Kind.SPECIAL:
            return SPECIAL
        target = self._target()
        if not isinstance(target, _Member) or target.header.kind is not Kind.FILE:
            return LINK_OUT
        content = _Moved(header.content.position, target.header.content)
        return SourceFile(self.location, name, target.header.size, 0, content=content)
