"""The patterns of --include, --exclude and corpus.toml."""

from collections.abc import Sequence

from attestrum_engine.sources.documents import recorded_name


class Globs:
    """As in .gitignore: a pattern without a slash matches at any depth, and a folder its files."""

    def __init__(
        self, patterns: Sequence[str], *, match_hidden: bool, anchored: bool = False
    ) -> None:
        bases = [recorded_name(pattern).removeprefix("./").rstrip("/") for pattern in patterns]
        self._bases = [
            base.lstrip("/") if anchored or "/" in base else f"**/{base}" for base in bases
        ]
        self._matcher = None
        if patterns:
            from wcmatch import glob

            flags = glob.GLOBSTAR | glob.BRACE | glob.FORCEUNIX
            if match_hidden:
                flags |= glob.DOTGLOB
            within = [f"{base}/**" for base in self._bases]
            self._matcher = glob.compile([*self._bases, *within], flags=flags)

    def match(self, name: str) -> bool:
        return self._matcher is not None and self._matcher.match(name)

    def folders(self) -> "Globs":
        """Matches what a pattern spells out on its way, as set.zip/train/*.jpg does set.zip."""
        leading = [
            "/".join(parts[:length])
            for parts in (base.split("/") for base in self._bases)
            for length in range(1, len(parts))
            if "." in parts[length - 1]
        ]
        return Globs(leading, match_hidden=False, anchored=True)
