"""The one walk, of a folder, a URL or an archive. It accounts for every file that it leaves out."""

import os
import re
from collections.abc import Collection, Hashable
from itertools import pairwise
from operator import attrgetter
from pathlib import Path

from attestrum_engine.base.errors import AttestrumError, InputError
from attestrum_engine.base.names import (
    BUNDLE_FILE,
    FIELDS_FILE,
    MANIFEST_FILE,
    ROOT_FILE,
    STORE_MARKER,
)
from attestrum_engine.sources.classify import is_archive
from attestrum_engine.sources.globs import Globs
from attestrum_engine.sources.listing import EXCLUDED, NOT_INCLUDED, Listing, PassedOver, base_of
from attestrum_engine.sources.options import Options
from attestrum_engine.sources.skipped import left_out
from attestrum_engine.sources.trees.node import Node

HIDDEN = "hidden"
OURS = "our own output or store"
ATTRIBUTES = "Dolma attributes"
UNNAMED = "not named in corpus.toml"

_SYSTEM_FILES = ("thumbs.db", "desktop.ini")
_SEAL_FILES = (MANIFEST_FILE, ROOT_FILE, FIELDS_FILE, BUNDLE_FILE)


def depends_on_siblings(name: str) -> bool:
    """Whether the walk can't decide on this file, or on others, by their names alone."""
    return name.endswith((*_SEAL_FILES, STORE_MARKER)) or "attributes/" in name


class Walk:
    def __init__(
        self,
        options: Options,
        outputs: Collection[Path] = (),
        *,
        glob_prefix: str = "",
        pattern: str = "",
    ) -> None:
        """`pattern` is a further one that files must match, from corpus.toml."""
        self._options, self._glob_prefix = options, glob_prefix
        self._outputs = {os.path.realpath(path) for path in outputs}
        self._include = Globs(options.include, match_hidden=False)
        self._exclude = Globs(options.exclude, match_hidden=True)
        self._pattern = Globs([pattern], match_hidden=False, anchored=True) if pattern else None
        self._names_hidden = names_hidden(options)

    def listing(self, root: Node, shown: str, prefix: str) -> Listing:
        listing = Listing(shown, prefix)
        self._list(root, listing)
        self._add_archives_to_search(listing)
        # Code points sort as UTF-8 does. The location parts names that differ only before NFC.
        listing.files.sort(key=attrgetter("name"))
        if any(one.name == other.name for one, other in pairwise(listing.files)):
            listing.files.sort(key=lambda file: (file.name, os.fsencode(file.location)))
        return listing

    def reason_to_skip(
        self, name: str, siblings: Collection[str] = (), *, is_folder: bool = False
    ) -> str | None:
        base = base_of(name)
        if self._options.exclude and self._exclude.match(self._glob_prefix + name):
            return EXCLUDED
        if base.lower() in _SYSTEM_FILES:
            return HIDDEN
        if base.startswith(".") and not self._names_hidden and base not in (".", ".."):
            return HIDDEN
        if is_folder:
            return ATTRIBUTES if base == "attributes" and "documents" in siblings else None
        if base in _SEAL_FILES and MANIFEST_FILE in siblings and ROOT_FILE in siblings:
            return OURS
        if self._options.include and not self._include.match(self._glob_prefix + name):
            return NOT_INCLUDED
        return None if self._matches_pattern(name) else NOT_INCLUDED

    def _matches_pattern(self, name: str) -> bool:
        return self._pattern is None or self._pattern.match(name)

    def _list(self, root: Node, listing: Listing) -> None:
        pending: list[tuple[Node, str, tuple[Hashable, ...]]] = [(root, "", ())]
        while pending:
            folder, prefix, above = pending.pop()
            identity = folder.identity
            if identity in above:
                problem = "is a link to a folder that holds it, which makes a loop"
                raise InputError(f"{folder.location}: {problem}.")
            children = folder.children()
            siblings = {base for base, _ in children}
            if identity in self._outputs:
                siblings |= {MANIFEST_FILE, ROOT_FILE}
            for base, node in children:
                name, is_folder = prefix + base, node.is_folder
                reason = self.reason_to_skip(name, siblings, is_folder=is_folder)
                if is_folder and node.holds(STORE_MARKER):
                    reason = OURS
                if reason:
                    listing.passed.append(
                        PassedOver(f"{name}/" if is_folder else name, reason, node)
                    )
                    continue
                if is_folder:
                    pending.append((node, f"{name}/", (*above, identity)))
                else:
                    _add_file(listing, name, node)
                if node.leads_out_of(root):
                    left_out().add_link(listing.prefix + (f"{name}/" if is_folder else name))

    def _add_archives_to_search(self, listing: Listing) -> None:
        """--include looks into the archives that it spells out, or all if it finds nothing else.

        Otherwise, choosing one shard of a thousand would mean reading them all.
        """
        if not self._options.include or self._options.whole_files:
            return
        spelt_out, has_found = self._include.folders(), bool(listing.files)
        passed, listing.passed = listing.passed, []
        for one in passed:
            if (
                one.reason == NOT_INCLUDED
                and is_archive(one.name)
                and self._matches_pattern(one.name)
                and (not has_found or spelt_out.match(self._glob_prefix + one.name))
            ):
                _add_file(listing, one.name, one.node)
            else:
                listing.passed.append(one)

    def count_unnamed(self, root: Node, named: Collection[str]) -> None:
        """Count what lies under a corpus.toml's folder, other than the `named` files and folders.

        None of it is read, so a broken link or a closed folder is no error here.
        """
        pending = [(root, "")] if root.location not in named else []
        while pending:
            folder, prefix = pending.pop()
            try:
                children = folder.children()
            except AttestrumError:
                left_out().add(UNNAMED, prefix or "./")
                continue
            siblings = {base for base, _ in children}
            for base, node in children:
                name = prefix + base
                if node.location in named:
                    continue
                if not node.is_folder or node.is_link():
                    reason = HIDDEN if "/." in f"/{name}" else UNNAMED
                    left_out().add(self.reason_to_skip(name, siblings) or reason, name)
                elif node.holds(STORE_MARKER):
                    left_out().add(OURS, f"{name}/", node.count())
                else:
                    pending.append((node, f"{name}/"))


def names_hidden(options: Options) -> bool:
    """Whether an --include starts a name with a dot."""
    return any(re.search(r"(^|/)\.[^/]", pattern) for pattern in options.include)


def _add_file(listing: Listing, name: str, node: Node) -> None:
    file = node.file(name)
    if isinstance(file, str):
        listing.passed.append(PassedOver(name, file, node))
    else:
        listing.files.append(file)
