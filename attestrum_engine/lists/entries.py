"""What each value of a list is: a URL, a domain, an id, a local file, or none of them."""

import os
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import polars as pl

from attestrum_engine.base.index import frame_buffers, frame_from
from attestrum_engine.base.spool import Spool
from attestrum_engine.base.text import counted
from attestrum_engine.labels.urls import registered_domain
from attestrum_engine.lists import url_keys
from attestrum_engine.lists.url_keys import HOST_NAME, SCHEME

URL, DOMAIN, ID, FILE = KINDS = ("url", "domain", "id", "file")
KIND = pl.Enum(KINDS)

_AROUND = (
    ' \t\n\v\f\x1a\xa0\u2002\u2003\u2009\u200b\u200e\u200f\u202a\u202c\u202f\u3000\ufeff"“”„«»<>'
)
_DIGEST = r"(?i)^(?:(?:blake3|sha-?256)[:=] ?|0x)?([0-9a-f]{64})(?:$| [ *]\S)"
"""Also a line that sha256sum or b3sum wrote."""
_NUMBERED = r"^[^/?#]*\.\d+\.?(?:[:/?#]|$)"
"""Such as 12.50 or v1.2. Of hosts, only an IP address ends so."""
_NOT_ONE_URL = (
    r'[\s"<>|…\ufffd]|[,;]$|\.\.\.$|/\*$|[,;](?i:https?://|www\.)'
    r"|[^/]/[^/]*[.:!]$|^[^(]*\)$|^[^\[]*\]$|/\.\.?/"
)
"""Such as a URL with a remark or a sentence's punctuation behind it, two URLs, or one that was cut
short or garbled."""


def unwrapped(values: pl.Series) -> pl.Series:
    """Without the spaces, quotes, angle brackets or bullet round them."""
    values = values.str.strip_chars(_AROUND)
    if values.str.contains(r"^(?:['‘`(\[•*-]|\d+[.)]\s)").any():
        values = values.str.replace(r"^```\w*$", "")
        values = values.str.replace(r"^(?:[•*-]|\d+[.)])\s+(\S*[./]\S*)$", "$1")
        values = values.str.replace(r"^(?:['‘`](.*)['’`]|[(\[](\S*[./]\S*)[)\]])$", "$1$2")
        values = values.str.strip_chars(_AROUND)
    return values


class Entries:
    """A list's entries as `classified` gives them, in order. They wait in a temporary file."""

    def __init__(self) -> None:
        self._spool, self._bounds, self._count = Spool(np.uint8, 1 << 20), [0], 0
        self.remarks: list[str] = []
        """What was not taken as an entry."""
        self.domains_left_out = 0
        """Those that stand beside a row's URL, id or file."""
        self.files: list[Path] = []
        """The list, and the files that it names."""

    def __len__(self) -> int:
        return self._count

    @property
    def notes(self) -> list[str]:
        """What could have been an entry, and has no answer."""
        if not self.domains_left_out:
            return []
        return [
            f"not looked up: {counted(self.domains_left_out, 'domain')} beside a URL, an id or a "
            "file. For a whole site, give its domain a row of its own"
        ]

    def add(self, part: pl.DataFrame) -> None:
        """A file's key is its id by now."""
        if len(part):
            for buffer in frame_buffers(part):
                self._spool.append(np.frombuffer(buffer, np.uint8))
            self._bounds.append(len(self._spool))
            self._count += len(part)

    def parts(self) -> Iterator[pl.DataFrame]:
        for start, stop in pairwise(self._bounds):
            yield frame_from(self._spool.read(start, stop).tobytes())


class Folders:
    """Where relative paths are tried, in order."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = list(dict.fromkeys(folders))

    def files(self, values: pl.Series) -> pl.Series:
        """The path of each value that names a file. Most can't, and cost no call to the system."""
        paths = values.set(values.str.contains("^https?://"), None)
        first = paths.str.replace_all("\\", "/", literal=True).str.split_exact("/", 0).struct[0]
        may_exist = first.str.contains(r"^(?:\.{0,2}|~.*|[A-Za-z]:|(?i:file):)$")
        if (names := self._names) is not None:
            may_exist |= first.str.normalize("NFC").str.to_lowercase().is_in(names)
        rows = (may_exist | (names is None)).arg_true()
        paths = pl.Series([self._file(value) for value in values.gather(rows)], dtype=pl.String)
        return values.clear(len(values)).scatter(rows, paths)

    @cached_property
    def _names(self) -> list[str] | None:
        """None if a folder can't be listed, though its files may still be read."""
        try:
            names = [name for folder in self._folders for name in os.listdir(folder)]
        except OSError:
            return None
        texts = (name.encode(errors="replace").decode() for name in names)
        return [unicodedata.normalize("NFC", name).lower() for name in texts]

    def _file(self, value: str) -> str | None:
        with suppress(ValueError):
            if value.lower().startswith("file:"):
                from urllib.request import url2pathname  # It is slow to load.

                value = url2pathname(urlsplit(value).path)
            spellings = [value, value.replace("\\", "/")]
            spellings += [unicodedata.normalize(form, spellings[1]) for form in ("NFC", "NFD")]
            for folder in self._folders:
                for spelling in dict.fromkeys(spellings):
                    path = os.path.join(folder, os.path.expanduser(spelling))
                    if os.path.isfile(path) and os.access(path, os.R_OK):
                        return os.fsencode(path).decode("latin-1")  # Any bytes fit a column so.
        return None


def path_of(key: str) -> Path:
    """From the key that `classified` gave a file."""
    return Path(os.fsdecode(key.encode("latin-1")))


def classified(values: pl.Series, files: pl.Series) -> pl.DataFrame:
    """Each `query` with its `kind` and `key`, which are null if it has none. `files` gives the
    key of those that are files.

    One that `is_doubtful` may be something else, such as notes.md, so only a match settles it.
    """
    has_scheme = values.str.contains(f"^{SCHEME}")
    others = values.set(has_scheme, None)
    is_digest = others.str.contains("^[0-9a-fA-F]{64}$").fill_null(False)
    others = others.set(is_digest, None)
    digests = values.zip_with(is_digest, others.str.extract(_DIGEST)).str.to_lowercase()
    bare = others.str.strip_prefix("*").str.strip_prefix(".")
    is_address = bare.str.contains(rf"^{HOST_NAME}(?::\d+)?(?:[/?#]|$)")
    is_address &= ~bare.str.contains(_NUMBERED) | bare.str.contains(r"^\d+(?:\.\d+){3}\b")
    urls = values.zip_with(has_scheme, "https://" + bare.set(~is_address.fill_null(False), None))
    addresses = url_keys.addresses(urls)
    hosts = url_keys.hosts_of(addresses).str.strip_prefix("*.")
    is_site = urls.str.contains(rf"^{SCHEME}[^/?#]*/*$")
    is_sure = has_scheme | url_keys.look_like_hosts(hosts.set(has_scheme, None))
    is_sure &= hosts.str.contains(r"^(?:[a-z0-9_-]+(?:\.[a-z0-9_-]+)*|\[.*\])$")
    is_sure &= ~urls.str.contains(_NOT_ONE_URL)
    columns = pl.DataFrame(
        {
            FILE: files,
            ID: digests,
            DOMAIN: _sites(hosts.set(~is_site.fill_null(False), None)),
            URL: url_keys.keys_of(addresses),
        }
    )
    kind = pl.coalesce(
        pl.when(pl.col(name).is_not_null()).then(pl.lit(name, KIND)) for name in columns.columns
    )
    return columns.select(
        query=values,
        kind=kind,
        key=pl.coalesce(columns.columns),
        is_doubtful=pl.col(FILE).is_null()
        & pl.col(ID).is_null()
        & ~pl.lit(is_sure.fill_null(False)),
    )


def _sites(hosts: pl.Series) -> pl.Series:
    """www.example.com stands for example.com, but www.gov.uk not for all of gov.uk."""
    rests = hosts.str.strip_prefix("www.")
    shorter = rests.filter(rests != hosts).unique()
    suffixes = [rest for rest in shorter if registered_domain(rest) is None]
    return hosts.zip_with(rests.is_in(suffixes).fill_null(False), rests)
