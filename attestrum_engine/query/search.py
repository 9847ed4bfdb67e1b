"""What is typed after `/`: a SQL condition, a file on disk, or text to find in URLs and ids."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from blake3 import blake3

from attestrum_engine.base import limits
from attestrum_engine.base.errors import UsageError, reading
from attestrum_engine.base.files import file_pieces
from attestrum_engine.base.names import CHOICES
from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.filters.condition import Condition, column_sql, quoted
from attestrum_engine.filters.parsing import parse_filter
from attestrum_engine.filters.stored import SIGNAL_TYPES
from attestrum_engine.query.audit import Audit
from attestrum_engine.query.scope import Find, Scope, Step
from attestrum_engine.query.search_patterns import containing, placed_in, required_parts, tails
from attestrum_engine.query.search_syntax import is_sql

_KEYWORDS = (
    "AND",
    "OR",
    "NOT",
    "IS NULL",
    "IS NOT NULL",
    "IN (",
    "LIKE '",
    "ILIKE '",
    "BETWEEN",
    "coalesce(",
)


_FILE_NAME = re.compile(r"(?s).*[/\\].*\.\w+")
_NO_SHARD_NAME = "A record that has a URL of its own does not keep the name of its shard."


def searched(audit: Audit, scope: Scope, typed: str, progress: Progress) -> tuple[Scope, bool]:
    """The narrower scope, and whether `typed` was SQL.

    Any other search finds excluded rows too, since "is it in the corpus?" is asked of them all.
    """
    text = typed.strip().encode(errors="replace").decode()
    path = os.path.expanduser(text.strip("'").removeprefix("file://"))
    is_file = False
    if len(text) > 2 and text[0] == '"' == text[-1] and '"' not in text[1:-1]:
        path = text[1:-1]
        step = _by_text(path)
    elif is_file := os.path.isfile(path):
        step = _by_bytes(path, progress)
    elif is_sql(text, audit.columns.types):
        return scope.filtered(text, parse_filter(text, audit.columns.types)), True
    else:
        step = _by_text(text)
    scope = scope.counting("all")

    def finds_rows(step: Step) -> bool:
        return audit.total(scope.narrowed(step), progress).documents > 0

    # A place is relative to the folder that was sealed, which the manifest does not name.
    is_path = is_file or os.path.isdir(path) or _FILE_NAME.fullmatch(path)
    names = tails(path) if is_path and not re.match("(?i)https?:|www[.]", path) else []
    if names and not finds_rows(step):
        if finds_rows(_by_place(names, is_file)):
            step = next(filter(finds_rows, (_by_place([name], is_file) for name in names)))
        else:
            step = replace(step, advice=f"{step.advice} {_NO_SHARD_NAME}")
    return scope.narrowed(step), False


def _by_text(text: str) -> Find:
    if len(text) > limits.SEARCH_CHARACTERS:
        raise UsageError(
            f"Text to find has at most {limits.SEARCH_CHARACTERS:,} characters. Content is not searched."
        )
    sql, digits, parts = containing(text), text.lower(), required_parts(text)
    if re.fullmatch("[0-9a-f]{4,64}", digits):
        parts = ()
        sql += f" OR starts_with(document_id, '{digits}')"
        if len(digits) == 64:
            sql += f" OR sha256 = '{digits}'"
    return Find(
        f"URL or id has “{text}”",
        replace(parse_filter(sql), url_parts=parts),
        searched="Searched URLs, paths and ids, not content.",
        advice="Other labels need SQL, such as source_dataset_id ILIKE '%wiki%'.",
    )


def _by_bytes(path: str, progress: Progress) -> Find:
    return Find(
        f"same bytes as {os.path.basename(path)}",
        Condition.ours(f"document_id = '{_file_id(Path(path), progress)}'"),
        searched="Searched for the file's exact bytes, not for parts of it.",
        advice="No rows come from a shard or an archive of its name either.",
    )


def _by_place(names: list[str], is_file: bool) -> Find:
    """A whole file of the same name and other bytes is another document, so it is no match."""
    return Find(
        f"under the path {names[0]}",
        parse_filter(placed_in(names, or_itself=not is_file)),
        searched="Matched by name alone. Its bytes were not compared.",
    )


def _file_id(path: Path, progress: Progress) -> str:
    hasher, done = blake3(), 0
    with reading(path):
        size = path.stat().st_size
        for piece in file_pieces(path):
            hasher.update(piece)
            done += len(piece)
            progress(Status("Hashing", done, size, "bytes"))
    return hasher.hexdigest()


def completions(typed: str, columns: Iterable[str], values: Mapping[str, list[str]]) -> list[str]:
    """Ways to finish the last word, each as the whole text."""
    if match := re.search(
        r"([\w.]+)\s*(=|!=|<>|(not\s+)?in\s*\(('[^']*',\s*)*)\s*'(?P<start>[^']*)$",
        typed,
        re.IGNORECASE,
    ):
        column = match[1].lower()
        words = [quoted(value)[1:] for value in {**values, **CHOICES}.get(column, ())]
    elif typed.count("'") % 2 == 0 and (match := re.search(r"(^|[\s(])(?P<start>[\w.]+)$", typed)):
        words = [
            *map(column_sql, columns),
            *(f"signals.{name}" for name in SIGNAL_TYPES),
            *(_KEYWORDS if match.start() else ()),
        ]
    else:
        return []
    start = match["start"].lower()
    return [
        typed[: match.start("start")] + word
        for word in words
        if word.lower().replace('"', "").startswith(start) and word != match["start"]
    ]
