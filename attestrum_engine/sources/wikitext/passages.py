"""From WikiText's lines to its articles, and from those to numbered passages."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from attestrum_engine.base.errors import InputError, UsageError
from attestrum_engine.base.messages import Option
from attestrum_engine.sources import documents
from attestrum_engine.sources.document_bytes import DocumentBytes
from attestrum_engine.sources.documents import Block, DocumentBatch, grouped
from attestrum_engine.sources.file import SourceFile, Stream
from attestrum_engine.sources.formats import RECORD_FORMATS, record_blocks
from attestrum_engine.sources.formats.json_lines import line_blocks
from attestrum_engine.sources.options import Options
from attestrum_engine.sources.records import DictRecords, Records
from attestrum_engine.sources.wikitext.detokenising import SPACES, detokenised

FEWEST_WORDS = 5
_EQUALS_SIGN = ord("=")


class _Excerpt(NamedTuple):
    """The lines of one article that were read together."""

    slug: str
    starts_article: bool
    lines: list[bytes]
    size: int
    bytes_read: int


def blocks(files: Sequence[SourceFile], options: Options) -> Iterator[Block]:
    """Blocks of whole articles, which may run from one file into the next."""
    number = size = bytes_read = 0

    def block_number(excerpt: _Excerpt) -> int:
        nonlocal number, size, bytes_read
        if excerpt.starts_article and size >= documents.BLOCK_BYTES:
            number, size = number + 1, 0
        size, bytes_read = size + excerpt.size, excerpt.bytes_read
        return number

    # A block is read as it is loaded, so an article of any length fits in memory.
    for _, excerpts in groupby(_excerpts(_lines(files, options)), block_number):
        yield Block(partial(_passages, excerpts), bytes_read)


def _lines(files: Sequence[SourceFile], options: Options) -> Iterator[tuple[list[bytes], int]]:
    """Some lines at a time, and how far into the files they end."""
    before = 0
    for file in files:
        with file.open() as raw:
            for lines, bytes_read in _lines_of(file, raw, options):
                yield lines, before + bytes_read
        before += file.size


def _lines_of(file: SourceFile, raw: Stream, options: Options) -> Iterator[tuple[list[bytes], int]]:
    if file.format is None:
        for lines in line_blocks(file, raw):
            _require_utf8(pa.array(lines, pa.binary()))
            yield lines, raw.tell()
    elif file.format in RECORD_FORMATS.values():
        field = (*options.content, "text")[0]
        for block in record_blocks(file, raw, Options(content=(field,)).over(options)):
            for records in block.load():
                texts = _texts(records, field)
                if texts is None:
                    raise file.fault(
                        f"a record after number {block.skipped} has no text in {field}"
                    )
                yield b"\n".join(filter(None, texts)).split(b"\n"), block.bytes_read
    else:
        raise UsageError(
            f"{file.shown}: ",
            Option("recipe", "wikitext"),
            " reads text files and shards, not archives.",
        )


def _texts(records: Records, field: str) -> list[bytes] | None:
    texts = records.utf8(field)
    if texts is not None and not texts.large:
        _require_utf8(texts.small)
        return list(texts.small.to_numpy(zero_copy_only=False).tolist())
    values = records.values(field)
    if not values or set(map(type, values)) != {str}:
        return None
    # Half of a surrogate pair does no harm in a line that is left out.
    return [value.encode(errors="surrogatepass") for value in values]


def _require_utf8(values: pa.BinaryArray) -> None:
    try:
        values.view(pa.string()).validate(full=True)
    except pa.ArrowInvalid:
        raise UnicodeError("it is not UTF-8 text") from None


def _excerpts(some_lines: Iterable[tuple[list[bytes], int]]) -> Iterator[_Excerpt]:
    slug, seen = "_unknown", Counter[str]()
    for lines, bytes_read in some_lines:
        bodies, titles = _split_at_titles(lines)
        yield _Excerpt(slug, False, bodies[0], sum(map(len, bodies[0])), bytes_read)
        for title, body in zip(detokenised(titles)[0].to_pylist(), bodies[1:], strict=True):
            slug = title.decode(errors="surrogatepass").replace(" ", "_")
            seen[slug] += 1
            if seen[slug] > 1:
                slug += f"-{seen[slug]}"
            yield _Excerpt(slug, True, body, sum(map(len, body)), bytes_read)


def _split_at_titles(lines: list[bytes]) -> tuple[list[list[bytes]], list[bytes]]:
    """The lines before, between and after the titles, but for headings. Then the titles."""
    bodies: list[list[bytes]] = [[]]
    titles, start = [], 0
    for number in [number for number, line in enumerate(lines) if _EQUALS_SIGN in line]:
        line = lines[number].decode(errors="surrogatepass").strip(SPACES)
        heading = line[1:-1].strip(SPACES) if line[0] == "=" == line[-1] else ""
        if not heading:
            continue
        bodies[-1] += lines[start:number]
        start = number + 1
        is_of_section = heading[0] == "=" == heading[-1] or ";" in heading
        if not is_of_section:
            titles.append(line.strip("=").encode(errors="surrogatepass"))
            bodies.append([])
    bodies[-1] += lines[start:]
    return bodies, titles


def _passages(excerpts: Iterable[_Excerpt]) -> Iterator[DocumentBatch]:
    counted = 0  # The passages of the current article so far.
    for some in grouped(excerpts, lambda excerpt: excerpt.size):
        lines, words = detokenised([line for excerpt in some for line in excerpt.lines])
        is_passage = words >= FEWEST_WORDS
        passages_before = np.append(0, is_passage.cumsum())
        edges = np.cumsum([0, *(len(excerpt.lines) for excerpt in some)])
        counts = np.diff(passages_before[edges])
        numbers: list[int] = []
        for excerpt, count in zip(some, counts.tolist(), strict=True):
            first = 1 if excerpt.starts_article else counted + 1
            numbers += range(first, first + count)
            counted = first + count - 1
        if numbers:
            articles = [excerpt.slug for excerpt, count in zip(some, counts, strict=True) if count]
            slugs = pa.array(articles).take(np.arange(len(articles)).repeat(counts[counts > 0]))
            yield _batch(lines.filter(is_passage), slugs, pa.array(numbers).cast(pa.string()))


def _batch(passages: pa.BinaryArray, slugs: pa.Array, numbers: pa.Array) -> DocumentBatch:
    _require_utf8(passages)
    urls = pc.binary_join_element_wise("wikipedia://", slugs, "#p", numbers, "")
    return DocumentBatch(
        DocumentBytes.of_column(passages),
        DictRecords([]),
        pa.repeat("text/plain", len(urls)),
        lambda: urls,
        lambda position, problem: InputError(f"{urls[position]}: ", problem),
    )
