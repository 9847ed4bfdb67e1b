"""Spans of a spool are the same from memory and from its file."""

import numpy as np
import pytest

from attestrum_engine.base.spool import Spool


@pytest.mark.parametrize("in_memory_bytes", [64, 1 << 20])
def test_gathered_spans_have_all_that_was_appended(in_memory_bytes):
    random = np.random.default_rng(1)
    spool, written = Spool(np.int64, in_memory_bytes), []
    for length in 5, 3000, 1, 7, 2000, 2:
        values = random.integers(1 << 62, size=length)
        spool.append(values)
        written += values.tolist()
        spans = np.sort(random.integers(len(written) + 1, size=(20, 2))).tolist()
        spans += [[2, 2], [len(written) - 1, len(written)]]
        expected = [value for start, stop in spans for value in written[start:stop]]
        assert spool.gather(*np.array(spans).T).tolist() == expected
