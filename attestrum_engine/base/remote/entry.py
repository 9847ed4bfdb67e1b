"""A remote file, and what each kind of service gives for reading one."""

from typing import NamedTuple, Protocol

from attestrum_engine.base.errors import InputError
from attestrum_engine.base.remote.urls import shown


class Entry(NamedTuple):
    url: str
    size: int | None
    version: str
    """Changes when the file does. On the Hub it is the commit that the file is read from."""
    is_folder: bool = False
    is_index_page: bool = False
    """What a web server answers for a folder."""

    def changed(self) -> InputError:
        return InputError(
            f"{shown(self.url)}: changed while it was being read, or the server gave a wrong size "
            "for it. Try again, or download it first."
        )


class Source(Protocol):
    """One attempt to read a file. After any failure it is closed, and another is opened."""

    has_ranges: bool

    def read(self, position: int, size: int) -> bytes:
        """At most `size` bytes, and none only at the end."""

    def ends_at(self, position: int) -> bool:
        """Whether the file ends here. It is asked once all bytes before `position` have been read."""

    def close(self) -> None: ...
