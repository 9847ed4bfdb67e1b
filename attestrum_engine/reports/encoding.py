"""The two spellings that every report shares: canonical JSON and Markdown tables."""

from collections.abc import Iterable, Sequence
from itertools import chain

import orjson

from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.messages import Option
from attestrum_engine.composing.tally import share


def json_bytes(value: object) -> bytes:
    # orjson prints small shares as the Rust tool does (1e-6, 0.00001). The json module does not.
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS | orjson.OPT_APPEND_NEWLINE)


def page(blocks: Iterable[str]) -> bytes:
    return "".join(f"{block}\n\n" for block in blocks).encode()


def table(header: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int = 1) -> str:
    """The first `text_columns` are aligned left, and the rest right. Cells must be escaped."""
    rule = "|" + "---|" * text_columns + "---:|" * (len(header) - text_columns)
    first, *rest = (f"| {' | '.join(map(str, row))} |" for row in chain([header], rows))
    return "\n".join([first, rule, *rest])


def percent(part: int, whole: int) -> str:
    return f"{share(part, whole) * 100:.1f}%"


def unicode_only(text: str, what: str) -> str:
    """Arguments and file names can hold bytes that no report can."""
    try:
        text.encode()
    except UnicodeEncodeError:
        raise UsageError(
            f"The {what} {text} is not valid UTF-8. Pass another with ", Option(what), "."
        ) from None
    return text


LENS_TITLES = {
    "modality": "Modality",
    "source_type": "Source type",
    "source_dataset_id": "Dataset",
    "license_spdx": "License (SPDX)",
    "language": "Language",
}
