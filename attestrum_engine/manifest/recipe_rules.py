"""The rules by which this release reads a corpus otherwise than an earlier one did.

There is one set of readers. Each says where such a rule applied, so that `verify --corpus` can
tell an earlier release's honest seal from a corpus that has changed. Where a rule gives

- a label another value: `relabelled.note(rule, label, rows)`, in the labeller;
- a file other documents, or none: `recut(rule, file.name)`;
- an error for what was once sealed: `raise refusal(rule, error)`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from attestrum_engine.base.errors import AttestrumError

RECIPE_VERSION = 2


class Rule(NamedTuple):
    name: str
    """A clause that says what this release does, for the verdict."""
    since: int
    """The first version of the recipe that has it."""


NO_SECRETS = Rule("credentials and local paths are left out of labels", since=2)

EXACT_FILTERS = Rule("[[exclude]] filters and opt-out signals are read exactly", since=2)

NAMED_JSON = Rule("a .json file that is named as a source is read as records", since=2)
PLAIN_TABLES = Rule("a table's header and quoted cells must be beyond doubt", since=2)
ALL_CONTENT = Rule("every field that may be trained on is sealed, or asked about", since=2)
JSON_COLUMNS = Rule("a column of JSON is sealed as the values that it holds", since=2)
CRAWLED_PAGES = Rule("a crawl gives its pages and resources, whole and decoded", since=2)
CRAWL_HEADERS = Rule("a crawl's headers give languages and signals", since=2)
DECLARED_MODALITY = Rule("a file's schema gives the modality", since=2)

MORE_FIELDS = Rule("labels come from more fields, such as those under meta", since=2)
EXACT_LICENCES = Rule("a licence is SPDX if it names licences and says nothing more", since=2)
USUAL_LANGUAGES = Rule("a language has its usual tag", since=2)
DATASET_NAMES = Rule("RedPajama's lines of Common Crawl are one dataset", since=2)
ENCODED_LABELS = Rule("class numbers and JSON text under meta are read for labels", since=2)
BLANKS_ONLY = Rule("a default fills only what is blank", since=2)

EVERY_BYTE = Rule("every byte of a compressed file is read", since=2)
MEMBERS_AS_FILES = Rule("an archive's members are chosen as a folder's files are", since=2)
SHARDS_IN_ARCHIVES = Rule("the shards in an archive are read as a folder's are", since=2)
INDEX_PAGES = Rule("a web folder's index page does not stand for its files", since=2)
LAYOUTS = Rule("a dataset that describes itself is read by its description", since=2)
CAPTIONS = Rule("the captions in a metadata file are documents", since=2)
EXACT_CARDS = Rule("only a card's or a licence's own name is skipped as one", since=2)
LAYOUT_LABELS = Rule("sidecars, key=value folders and every metadata file give labels", since=2)

Recuts = set[tuple[Rule, str]]
"""Rules, each with the recorded name of a file whose documents it changed."""

_recuts: ContextVar[Recuts] = ContextVar("recuts")


@contextmanager
def collecting(recuts: Recuts) -> Iterator[None]:
    """What `recut` is told within this block, and on this thread, is added to `recuts`."""
    token = _recuts.set(recuts)
    try:
        yield
    finally:
        _recuts.reset(token)


def recut(rule: Rule, file_name: str) -> None:
    _recuts.get(set()).add((rule, file_name))


def refusal(rule: Rule, error: AttestrumError) -> AttestrumError:
    vars(error)["rule"] = rule  # An attribute survives the way back from a worker.
    return error


def rule_behind(error: BaseException | None) -> Rule | None:
    """The rule given to `refusal`, also where the error was reworded since."""
    if error is None:
        return None
    return vars(error).get("rule") or rule_behind(error.__context__)
