"""What the walk needs to know of a file or a folder, wherever it lies."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence

from attestrum_engine.sources.file import SourceFile

SPECIAL = "a pipe or a device"


class Node(ABC):
    __slots__ = ()

    @property
    @abstractmethod
    def location(self) -> str: ...

    @property
    def is_folder(self) -> bool:
        return False

    @property
    def identity(self) -> Hashable:
        """Equal for a folder and each link to it."""
        return id(self)

    def children(self) -> Sequence[tuple[str, "Node"]]:
        """With their recorded names, which an archive may repeat."""
        return ()

    def holds(self, name: str) -> bool:
        return any(base == name for base, _ in self.children())

    def count(self) -> int:
        """How many files it is or holds."""
        return 1

    def is_link(self) -> bool:
        return False

    def leads_out_of(self, root: "Node") -> bool:
        return False

    def file(self, name: str) -> SourceFile | str:
        """The file under this name, or the reason why it has no bytes to seal."""
        return SPECIAL


class ListedFolder(Node):
    """A folder that is known only from the paths in a listing, as in a bucket or an archive."""

    def __init__(self, location: str) -> None:
        self._location = location
        self._children: list[tuple[str, Node]] = []
        self._folders: dict[str, ListedFolder] = {}

    @classmethod
    def of(cls, location: str, paths: Iterable[tuple[str, Node]]) -> "ListedFolder":
        root = cls(location)
        for path, node in paths:
            *above, base = path.split("/")
            folder = root
            for name in above:
                folder = folder._folders.get(name) or folder._new_folder(name)
            folder._children.append((base, node))
        return root

    def _new_folder(self, name: str) -> "ListedFolder":
        folder = self._folders[name] = ListedFolder(f"{self._location}/{name}")
        self._children.append((name, folder))
        return folder

    @property
    def location(self) -> str:
        return self._location

    @property
    def is_folder(self) -> bool:
        return True

    def children(self) -> Sequence[tuple[str, Node]]:
        return self._children

    def count(self) -> int:
        return sum(node.count() for _, node in self._children)
