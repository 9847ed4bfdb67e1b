"""A table's rows are the same, whichever reader takes them."""

import csv
import io
from random import Random

import numpy as np
import pytest

from attestrum_engine.lists import table_rows as module
from attestrum_engine.lists.layout import Table, rows_of

CELLS = ["", "", "a", "é b", "NA", "null", "1.0", "a,b;c\td", 'say "a"', "\\", "#", "'", "\x1a"]
FAULTS = ['"', '"a"b', " ", "\n", "\n\n", ",", ";", "\t", "\ufeff", '"a\nb"']


def rows_in(pieces, table):
    batches = module.table_rows(iter(pieces), table)
    return [row for rows in batches for row in rows.as_lists(np.arange(len(rows)))]


def written(rows, separator, quoting=csv.QUOTE_MINIMAL):
    file = io.StringIO()
    csv.writer(file, delimiter=separator, lineterminator="\n", quoting=quoting).writerows(rows)
    return file.getvalue()


@pytest.mark.parametrize("seed", range(10))
def test_rows_are_those_that_are_read_one_by_one(seed):
    random = Random(seed)
    for _ in range(40):
        separator, width, pieces = random.choice(",;\t"), random.randint(1, 3), []
        for _ in range(3):
            rows = [random.choices(CELLS, k=width) for _ in range(random.randint(2, 5))]
            text = written(rows, separator, random.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
            if random.random() < 0.3:
                at = random.choice([0, random.randrange(len(text))])
                text = text[:at] + random.choice(FAULTS) + text[at:]
            pieces.append(text)
        pieces[-1] = pieces[-1].removesuffix(random.choice(["", "\n"]))
        table = Table(separator, width, 0, None, random.choice([[], [0], [0, 1]]), [])
        numbered = enumerate(rows_of(pieces, separator))
        expected = [row for number, row in numbered if any(row) and number not in table.left_out]
        assert rows_in(pieces, table) == expected


def test_a_sheet_as_it_is_usually_saved_is_not_read_one_by_one(monkeypatch):
    monkeypatch.delattr(module, "rows_of")
    rows = [["Title", "URL"], ['One, "two"', "https://a.example/1"], ["", "https://a.example/2"]]
    assert rows_in([written(rows, ",")], Table(",", 2, 1, rows[0], [0], [])) == rows[1:]
