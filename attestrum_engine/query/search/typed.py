"""What is typed after `/`: a SQL condition, a file on disk, or text to find in URLs, ids and content."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from attestrum_engine.base import limits
from attestrum_engine.base.errors import AttestrumError, InputError, UsageError
from attestrum_engine.base.files import file_id
from attestrum_engine.base.names import CHOICES
from attestrum_engine.base.progress import Progress
from attestrum_engine.filters.columns.stored import SIGNAL_TYPES
from attestrum_engine.filters.condition import Condition, column_sql, quoted
from attestrum_engine.filters.sql.listed import Listed
from attestrum_engine.filters.sql.parsing import parse_filter
from attestrum_engine.filters.terms import SHARED_RUN, matches_regex
from attestrum_engine.lists.reading import looks_like_a_list
from attestrum_engine.query.audit import Audit
from attestrum_engine.query.listing.hits import Sought
from attestrum_engine.query.scope import Find, Scope, Step
from attestrum_engine.query.search.syntax import is_prose, is_sql
from attestrum_engine.query.search.text import LONG_PHRASE, in_part, whole
from attestrum_engine.query.search.url_patterns import containing, placed_in, required_parts, tails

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


_TITLE_CHARACTERS = 48
_PREFIX = re.compile(r"(?s)(?P<kind>re|url|list):\s*(?P<text>.+)")
_NEEDS_A_STORE = "Text is searched in the store that a seal keeps beside its manifests."
_OTHER_WAYS = "re: before a pattern finds a part of one, and other labels need SQL."
_FILE_NAME = re.compile(r"(?s).*[/\\].*\.\w+")
_NO_SHARD_NAME = "A record that has a URL of its own does not keep the name of its shard."


def searched(audit: Audit, scope: Scope, typed: str, progress: Progress) -> tuple[Scope, bool]:
    """The next scope, and whether `typed` was SQL. No document is read yet.

    Any other search finds excluded rows too, since "is it in the corpus?" is asked of them all.
    It takes the place of a search that was the last step.
    """
    text = typed.strip().encode(errors="replace").decode()
    prefix = _PREFIX.fullmatch(text)
    is_quoted = len(text) > 2 and text[0] == '"' == text[-1] and '"' not in text[1:-1]
    path = _path_in(text)
    if is_quoted:
        text = path = text[1:-1]
    is_file = not is_quoted and os.path.isfile(path)
    if not (prefix or is_quoted or is_file) and (condition := _as_filter(text, audit)):
        return scope.filtered(text, condition), True
    scope = scope.counting("all")
    if scope.steps and isinstance(last := scope.steps[-1], Find) and not last.stays:
        scope = scope.widened(len(scope.steps) - 1)
    if is_file:
        step = _by_bytes(path, progress)
    elif prefix and prefix["kind"] == "list":
        path = _path_in(prefix["text"].strip('"'))
        return scope.narrowed(_by_list(Listed.read(path, progress), path)), False
    elif prefix and prefix["kind"] == "re":
        return scope.narrowed(_by_regex(prefix["text"], _why_no_text(audit))), False
    elif prefix:
        return scope.narrowed(_by_url(prefix["text"])), False
    else:
        step = _by_text(text, _why_no_text(audit))
    found = _or_by_place(audit, scope, step, path, is_file, progress)
    if is_file and found.condition == step.condition:
        found = _or_as_list(audit, scope, found, path, progress)
    return scope.narrowed(found), False


def _path_in(text: str) -> str:
    return os.path.expanduser(text.strip("'").removeprefix("file://"))


def _or_as_list(audit: Audit, scope: Scope, by_bytes: Find, path: str, progress: Progress) -> Find:
    """A file that is a document of the corpus is found as that, whatever it holds."""
    try:
        if not looks_like_a_list(path):
            return by_bytes
    except InputError:
        return by_bytes
    if audit.total(scope.narrowed(by_bytes), progress).documents:
        return replace(by_bytes, searched="found by its bytes; list: before it opens it as a list")
    return _by_list(Listed.read(path, progress), path, "; no row has the file's own bytes")


def _by_list(listed: Listed, path: str, more: str = "") -> Find:
    return Find(
        f"listed in {os.path.basename(path)}",
        listed.condition(path),
        searched=f"a list of {listed.summary}{more}",
        advice="`attestrum lookup` answers each entry, and finds copies under other names.",
        stays=True,
    )


def _as_filter(text: str, audit: Audit) -> Condition | None:
    """A slip in SQL gets its error. Prose that only has the look of it does not."""
    if not is_sql(text, audit.columns.types):
        return None
    try:
        return parse_filter(text, audit.columns.types)
    except UsageError:
        if is_prose(text, audit.columns.types):
            return None
        raise


def _why_no_text(audit: Audit) -> str | None:
    try:
        return None if audit.stores() else "there is no store"
    except AttestrumError:
        return "the store can't be read"


def _or_by_place(
    audit: Audit, scope: Scope, step: Find, path: str, is_file: bool, progress: Progress
) -> Find:
    """A place is relative to the folder that was sealed, which the manifest does not name."""

    def finds_rows(step: Find) -> bool:
        by_labels = Step(step.title, step.in_labels or step.condition)
        return audit.total(scope.narrowed(by_labels), progress).documents > 0

    if len(path) > limits.SEARCH_CHARACTERS or re.match("(?i)https?:|www[.]", path):
        return step
    names = tails(path) if is_file or os.path.isdir(path) or _FILE_NAME.fullmatch(path) else []
    if not names or finds_rows(step):
        return step
    # A sentence may end in a file's name.
    if step.in_part and not os.path.isdir(path) and path.count(" ") >= LONG_PHRASE:
        return step
    if finds_rows(_by_place(names, is_file)):
        return next(filter(finds_rows, (_by_place([name], is_file) for name in names)))
    return replace(step, advice=f"{step.advice} {_NO_SHARD_NAME}")


def _by_text(text: str, why_no_text: str | None) -> Find:
    if len(text) > limits.PASTED_CHARACTERS:
        raise UsageError(f"Text to find has at most {limits.PASTED_CHARACTERS:,} characters.")
    may_be_url = len(text) <= limits.SEARCH_CHARACTERS
    title = _title(text)
    if why_no_text:
        if not may_be_url:
            raise UsageError(
                f"That is too long for a URL, and no text can be searched: {why_no_text}."
            )
        searched = f"only URLs and ids searched, since {why_no_text}"
        return Find(title, _in_url_or_id(text), searched=searched, advice=_NEEDS_A_STORE)
    is_one_line = "\n" not in text
    in_labels = _in_url_or_id(text) if may_be_url and is_one_line else None
    step = _with_text(title, in_labels, whole(text), "URLs and ids")
    if (part := in_part(text)) is None:
        return replace(step, advice=f"Only whole words match. {_OTHER_WAYS}")
    advice = f"No document has {part.least} of these {part.words:,} words in runs of {SHARED_RUN}."
    wider = _with_text(f"part of {title}", None, [part.condition])
    return replace(step, in_part=replace(wider, words=part.words, advice=advice))


def _title(text: str) -> str:
    """A paragraph goes by its start, which leaves room for the other steps."""
    words = text.split()
    line = " ".join(words)
    return (
        f"“{line[:_TITLE_CHARACTERS]}…”"
        if len(words) > 1 and line[_TITLE_CHARACTERS:]
        else f"“{line}”"
    )


def _by_url(text: str) -> Find:
    if len(text) > limits.SEARCH_CHARACTERS:
        raise UsageError(f"A URL to find has at most {limits.SEARCH_CHARACTERS:,} characters.")
    return Find(f"URL has “{text}”", _in_url(text), searched="only URLs searched", stays=True)


def _by_regex(pattern: str, why_no_text: str | None) -> Find:
    Sought(pattern, regex=True)  # Its errors are about the pattern, and not about our SQL.
    title, in_url = f"matches {pattern}", parse_filter(f"source_url ~ {quoted(pattern)}")
    if why_no_text:
        searched = f"only URLs searched, since {why_no_text}"
        return Find(title, in_url, searched=searched, advice=_NEEDS_A_STORE)
    step = _with_text(title, in_url, [matches_regex(pattern)], "URLs")
    return replace(step, advice="A pattern tells capital letters from small ones.")


def _with_text(
    title: str, in_labels: Condition | None, in_text: list[Condition], labels: str = ""
) -> Find:
    """A row whose text is unread is still found by its labels, since true or null is true."""
    return Find(
        title,
        Condition.any_of([in_labels, *in_text] if in_labels else in_text),
        searched=labels if in_labels else "",
        in_labels=in_labels,
        in_text=tuple(in_text),
    )


def _in_url(text: str) -> Condition:
    return replace(parse_filter(containing(text)), url_parts=required_parts(text))


def _in_url_or_id(text: str) -> Condition:
    digits = text.lower()
    if not re.fullmatch("[0-9a-f]{4,64}", digits):
        return _in_url(text)
    in_id = f"starts_with(document_id, '{digits}')"
    if len(digits) == 64:
        in_id += f" OR sha256 = '{digits}'"
    return Condition.any_of([_in_url(text), parse_filter(in_id)])


def _by_bytes(path: str, progress: Progress) -> Find:
    return Find(
        f"same bytes as {os.path.basename(path)}",
        Condition.ours(f"document_id = '{file_id(Path(path), progress)}'"),
        searched="searched for the file's exact bytes, not for parts of it",
        advice="No rows come from a shard or an archive of its name either.",
    )


def _by_place(names: list[str], is_file: bool) -> Find:
    """A whole file of the same name and other bytes is another document, so it is no match."""
    return Find(
        f"under the path {names[0]}",
        parse_filter(placed_in(names, or_itself=not is_file)),
        searched="matched by name alone: its bytes were not compared",
        stays=True,
    )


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
