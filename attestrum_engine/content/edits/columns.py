"""`counterpart`, `similarity` and `edit`, for the old version and for the new."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from attestrum_engine.base.index import NO_INDEX
from attestrum_engine.base.progress import Progress
from attestrum_engine.base.sorting import Records, sorted_records
from attestrum_engine.base.spool import Spool
from attestrum_engine.content import documents
from attestrum_engine.content.analysis import Found
from attestrum_engine.content.coverage import FOR_WANT_OF_A_COPY, READ
from attestrum_engine.content.edits import kinds, matching
from attestrum_engine.content.edits.changed import ChangedReader, changed_readers
from attestrum_engine.content.edits.forms import FORM
from attestrum_engine.content.edits.kinds import KINDS, kinds_of
from attestrum_engine.content.edits.matching import Matching
from attestrum_engine.content.edits.names import ID_FIELD, named_pairs
from attestrum_engine.content.edits.side import Side
from attestrum_engine.content.edits.sparse import by_number
from attestrum_engine.content.reader import Reader
from attestrum_engine.content.similar.pairs import Overlaps
from attestrum_engine.content.similar.signatures import MinHash
from attestrum_engine.manifest import ids
from attestrum_engine.store.tables import ID

_UNDECIDED = -1
_PAIR_FIELDS = Overlaps._fields
_LINK = np.dtype([*((name, "<i8") for name in (*_PAIR_FIELDS, "edit")), ("id", ID), ("form", FORM)])
"""A pair, with the id and form of the document on the side that it comes from."""


class Edits:
    """The method, as findings state it."""

    name = "edits"
    version = 1
    parameters: Mapping[str, Any] = {
        "names": ["source_url", f"fields.{ID_FIELD}"],
        **MinHash(kinds.LEAST_SIMILARITY).parameters,
        "least_similarity": float(kinds.LEAST_SIMILARITY),
        "nearly_all": float(kinds.NEARLY_ALL),
        "one_sided": kinds.ONE_SIDED,
    }


def edits_between(old: Reader, new: Reader, progress: Progress) -> list[Found]:
    """What was found for each side. Its coverage is of the changed documents, and its details are:

    - `method`: the `name`, `version` and `parameters`;
    - `pairs`: how many were found `by_name` and `by_similarity`;
    - `kinds`: the `documents` and `bytes` of each kind of edit;
    - `undecided`: those of the documents whose edit is null.
    """
    of_old, of_new = old.version_index(), new.version_index()
    index = NO_INDEX if of_new.folder is None else of_old.within(of_new.subject)
    sides = index.kept(
        (Edits.name, Edits.version, Edits.parameters, new.settings.pairs_by_id),
        lambda: _worked_out(changed_readers(old, new, progress), progress),
        lambda both: (piece for found in both for piece in found.dump()),
        lambda pieces: [Found.load(pieces), Found.load(pieces)],
    )
    return list(map(by_number, sides))


def _worked_out(readers: Sequence[ChangedReader], progress: Progress) -> list[Found]:
    """Pair the documents and name each edit. The columns are by place among the changed ones."""
    sides = list(map(Side, readers))
    found = Matching(readers, [side.states for side in sides], progress)
    found.by_name(named_pairs(readers, progress))
    by_name = len(found.pairs)
    found.by_similarity()

    for side, is_paired in zip(sides, found.is_paired, strict=True):
        side.read_forms(is_paired, progress)
    _put_pairs(sides, found.pairs, progress)
    for number, side in enumerate(sides):
        # A text that the store has lost could be the counterpart of any of them.
        if not any(found.unpaired(1 - number, reason).any() for reason in FOR_WANT_OF_A_COPY):
            for numbers in documents.numbers_where(found.unpaired(number, READ), documents.STEP):
                side.put_edits(numbers, np.full(len(numbers), KINDS.index("none")))
    details = {
        "method": {"name": Edits.name, "version": Edits.version, "parameters": Edits.parameters},
        "pairs": {"by_name": by_name, "by_similarity": len(found.pairs) - by_name},
    }
    return [side.found(details) for side in sides]


def _put_pairs(sides: Sequence[Side], pairs: Spool, progress: Progress) -> None:
    """Fill both sides' columns from the pairs.

    Each side's files are visited in order of number, so the pairs are sorted by the old side, then
    by the new, and then by the old again.
    """
    old, new = sides

    def from_old() -> Iterator[Records]:
        for some in _in_order(pairs.batches(matching.STEP), "left", progress):
            links = np.zeros(len(some), _LINK)
            links[list(_PAIR_FIELDS)] = some[list(_PAIR_FIELDS)]
            links["id"], links["form"] = old.ids_of(some["left"]), old.forms_of(some["left"])
            yield links

    def from_new() -> Iterator[Records]:
        for links in _in_order(from_old(), "right", progress):
            numbers = links["right"]
            codes = kinds_of(matching.as_overlaps(links), links["form"], new.forms_of(numbers))
            are_read = (old.states[links["left"]] == READ) & (new.states[numbers] == READ)
            links["edit"] = np.where(are_read, codes, _UNDECIDED)
            _put(new, numbers, links)
            links["id"] = new.ids_of(numbers)
            yield links

    for links in _in_order(from_new(), "left", progress):
        _put(old, links["left"], links)


def _put(side: Side, numbers: ids.Indices, links: Records) -> None:
    side.put("counterpart", numbers, ids.to_arrow(links["id"]))
    are_read = links["edit"] != _UNDECIDED
    side.put("similarity", numbers[are_read], pa.array(matching.similarities(links[are_read])))
    side.put_edits(numbers[are_read], links["edit"][are_read])


def _in_order(batches: Iterable[Records], field: str, progress: Progress) -> Iterator[Records]:
    """The records sorted by a field, in batches that each touch few pages of a mapped file."""
    for records in sorted_records(batches, field, matching.SORTED_AT_ONCE, progress):
        cuts = np.flatnonzero(np.diff(records[field] // documents.STEP)) + 1
        yield from np.split(records, cuts)
