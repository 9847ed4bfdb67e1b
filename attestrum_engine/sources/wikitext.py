"""`--recipe wikitext`: the passages of WikiText, detokenised, as the Rust tool seals them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

import pyarrow as pa

from attestrum_engine.base.errors import InputError, UsageError
from attestrum_engine.base.messages import Option
from attestrum_engine.sources.documents import Block, DocumentBatch, grouped
from attestrum_engine.sources.file import SourceFile
from attestrum_engine.sources.formats import RECORD_FORMATS, record_blocks
from attestrum_engine.sources.formats.json_lines import line_blocks
from attestrum_engine.sources.options import Options
from attestrum_engine.sources.records import DictRecords

LABELS = Options(
    source_type="public_dataset",
    source_dataset_id="wikitext-103-raw-v1",
    license_spdx="CC-BY-SA-3.0",
    language="en",
)
FEWEST_WORDS = 5

Article = tuple[str, list[str]]

# Unicode's White_Space. Python's own idea of it adds U+001C to U+001F.
_SPACES = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)
_SPACE_RUN = re.compile(f"[{_SPACES}]+")
_JOINERS = ((" @-@ ", "-"), (" @,@ ", ","), (" @.@ ", "."), (" -- ", "—"), (" / ", "/"))

# In a line whose tokens stand between single spaces, hugging is dropping a space.
_HUGGING = re.compile(
    r" (?:(?=(?:[,.;:!?%)\]}’]|n['’]t) |['’][^ ])"  # Before a token that hugs left,
    r"|(?<= [(\[{‘$£€¥] )"  # after one that hugs right,
    r"|(?<=[0-9] : )(?=[0-9]))"  # and after a colon between digits.
)
_QUOTE = re.compile(r"""(?<= )(?:"|``|'')(?= )""")


def detokenise(line: str) -> str:
    for marker, replacement in _JOINERS:
        line = line.replace(marker, replacement)
    if "  " in line or not line.isprintable():
        line = _SPACE_RUN.sub(" ", line)
    line = f" {line.strip(' ')} "
    if '"' not in line and "``" not in line and "''" not in line:
        return _HUGGING.sub("", line).strip(" ")
    opening, start, pieces = True, 0, []
    for quote in _QUOTE.finditer(line):
        hugs_right = opening if quote[0] == '"' else quote[0] == "``"
        opening ^= quote[0] == '"'
        pieces.append((line[start : quote.start()], hugs_right))
        start = quote.end()
    text, after_opening = "", True
    for piece, hugs_right in [*pieces, (line[start:], False)]:
        joined = _HUGGING.sub("", piece)
        joined = joined.removeprefix(" ") if after_opening else joined
        text += (joined if hugs_right else joined.removesuffix(" ")) + '"'
        after_opening = hugs_right
    return text[:-1]


def blocks(files: Sequence[SourceFile], options: Options) -> Iterator[Block]:
    """Blocks of whole articles, which may run from one file into the next."""
    position = [0]
    for group in grouped(
        _articles(_lines(files, options, position)), lambda article: sum(map(len, article[1]))
    ):
        yield Block(partial(_passages, group), position[0])


def _lines(files: Sequence[SourceFile], options: Options, position: list[int]) -> Iterator[str]:
    field = (*options.content, "text")[0]
    for file in files:
        start = position[0]
        with file.open() as raw:
            if file.format is None:
                for lines in line_blocks(file, raw):
                    position[0] = start + raw.tell()
                    yield from map(bytes.decode, lines)
            elif file.format in RECORD_FORMATS.values():
                for block in record_blocks(file, raw, Options(content=(field,)).over(options)):
                    position[0] = start + block.bytes_read
                    for records in block.load():
                        values = records.values(field)
                        if not values or set(map(type, values)) != {str}:
                            raise file.fault(
                                f"a record after number {block.skipped} has no text in {field}"
                            )
                        yield from (line for value in values for line in value.split("\n"))
            else:
                raise UsageError(
                    f"{file.shown}: ",
                    Option("recipe", "wikitext"),
                    " reads text files and shards, not archives.",
                )


def _articles(lines: Iterator[str]) -> Iterator[Article]:
    slug, body, seen = "_unknown", list[str](), Counter[str]()
    for raw in lines:
        line = raw.strip(_SPACES)
        inner = line[1:-1].strip(_SPACES) if line[:1] == "=" == line[-1] else ""
        if not inner:
            body.append(line)
        elif not (inner[0] == "=" == inner[-1] or ";" in inner):
            yield slug, body
            slug, body = detokenise(line.strip("=").strip(_SPACES)).replace(" ", "_"), []
            seen[slug] += 1
            if seen[slug] > 1:
                slug += f"-{seen[slug]}"
    yield slug, body


def _passages(articles: list[Article]) -> list[DocumentBatch]:
    contents, urls = list[bytes](), list[str]()
    for slug, lines in articles:
        passages = [text for text in map(detokenise, lines) if text.count(" ") + 1 >= FEWEST_WORDS]
        contents += map(str.encode, passages)
        urls += [f"wikipedia://{slug}#p{number}" for number in range(1, len(passages) + 1)]
    documents = DocumentBatch(
        contents,
        DictRecords([]),
        pa.repeat("text/plain", len(urls)),
        lambda: pa.array(urls, pa.string()),
        lambda position, problem: InputError(f"{urls[position]}: ", problem),
    )
    return [documents] if urls else []
