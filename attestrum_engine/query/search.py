"""What is typed after `/`: a SQL condition, a file on disk, or text to find in URLs and ids."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

import polars as pl
from blake3 import blake3

from attestrum_engine.errors import reading
from attestrum_engine.files import file_pieces
from attestrum_engine.filters.columns import SIGNAL_TYPES
from attestrum_engine.filters.condition import Condition, quoted
from attestrum_engine.manifest.names import CODE_NAMES
from attestrum_engine.progress import Progress, Status
from attestrum_engine.query.scope import Scope, Step

_LOOKS_LIKE_SQL = re.compile(
    r"(not\s|[\s(])*\w+(\.\w+)?(\(|\s*(=|!=|<|>|!?~)|\s+([-+*/%|]|(not|is|in|i?like|between|and|or)\b))",
    re.IGNORECASE,
)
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


def is_sql(text: str, columns: Mapping[str, pl.DataType]) -> bool:
    text = text.strip()
    word = re.sub(r"^not\s+", "", text.lower()).removeprefix("signals.")
    return bool(_LOOKS_LIKE_SQL.match(text)) or {**columns, **SIGNAL_TYPES}.get(word) == pl.Boolean


def searched(
    scope: Scope, typed: str, columns: Mapping[str, pl.DataType], progress: Progress
) -> Scope:
    """A search finds excluded rows too, since "is it in the corpus?" is asked of them all."""
    text = typed.strip()
    path = os.path.expanduser(text.strip("'"))
    if len(text) > 1 and text[0] == '"' == text[-1]:
        step = _finding(text[1:-1])
    elif is_sql(text, columns) and not os.path.isfile(path):
        from attestrum_engine.filters.parsing import parse_filter

        return scope.filtered(text, parse_filter(text, columns))
    elif os.path.isfile(path):
        sql = f"document_id = '{_file_id(Path(path), progress)}'"
        step = Step(f"same bytes as {os.path.basename(path)}", Condition.ours(sql))
    else:
        step = _finding(text)
    return scope.counting("all").narrowed(step)


def _finding(text: str) -> Step:
    needle = text.encode(errors="replace").decode().lower()
    sql = f"strpos(lower(source_url), {quoted(needle)}) > 0"
    if re.fullmatch("[0-9a-f]{4,64}", needle):
        sql += f" OR starts_with(document_id, '{needle}')" + f" OR sha256 = '{needle}'" * (
            len(needle) == 64
        )
    return Step(f"find “{text}”", Condition.ours(sql))


def _file_id(path: Path, progress: Progress) -> str:
    hasher, done = blake3(), 0
    with reading(path):
        size = path.stat().st_size
        for piece in file_pieces(path):
            hasher.update(piece)
            done += len(piece)
            progress(Status("Hashing", done, size, "bytes"))
    return hasher.hexdigest()


def completions(
    typed: str, columns: Mapping[str, pl.DataType], values: Mapping[str, list[str]]
) -> list[str]:
    """Ways to finish the last word, each as the whole text."""
    if match := re.search(
        r"(\w+)\s*(=|!=|<>|(not\s+)?in\s*\(('[^']*',\s*)*)\s*'(?P<start>[^']*)$",
        typed,
        re.IGNORECASE,
    ):
        column = match[1].lower()
        words = [quoted(value)[1:] for value in {**values, **CODE_NAMES}.get(column, ())]
    elif typed.count("'") % 2 == 0 and (match := re.search(r"(^|[\s(])(?P<start>[\w.]+)$", typed)):
        words = [
            *columns,
            *(f"signals.{name}" for name in SIGNAL_TYPES),
            *(_KEYWORDS if match.start() else ()),
        ]
    else:
        return []
    start = match["start"].lower()
    return [
        typed[: match.start("start")] + word
        for word in words
        if word.lower().startswith(start) and word != match["start"]
    ]
