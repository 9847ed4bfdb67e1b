import os
from contextlib import closing
from pathlib import Path

import psutil
import pytest

import attestrum_engine as engine
from attestrum_engine import attention
from attestrum_engine.base import AttestrumError, Cancelled
from attestrum_engine.base.index import Index, discard_drafts
from attestrum_engine.base.progress import unwatched


def _scanners():
    return [one for one in psutil.Process().children() if "scanner" in " ".join(one.cmdline())]


@pytest.mark.slow
def test_a_process_gives_what_this_one_would_and_imports_nothing_from_the_corpus(planted):
    Path("polars.py").write_text("raise SystemExit")
    audit, twin = (engine.audit("old", "new", against=["probes.jsonl"], cache=False) for _ in "ab")
    lister = attention.Lister(audit)
    with closing(attention.BackgroundScan(audit)) as scan:
        assert [stage.sides for stage in scan.stages] == [(1,)] * 3 + [(0, 1)] + [(0,)] * 3
        for stage in scan.stages:
            is_waiting = "waiting" in [one.kind for one in lister.so_far(audit.whole).unchecked]
            assert is_waiting == (stage.sides == (1,))
            scan.run(stage, unwatched)
        assert not _scanners()
    assert lister.so_far(audit.whole) == engine.needs_attention(twin, twin.whole)
    columns = ["edit", "counterpart", "cluster", "overlap", "emails", "detected_language"]
    for old in True, False:
        ours, theirs = (one.rows(one.scope(old=old), columns=columns) for one in (audit, twin))
        assert ours.equals(theirs)


def test_a_failure_or_a_cancellation_ends_the_process_and_another_can_start(planted):
    audit = engine.audit("new", against=["missing.jsonl"])

    def kill(status):
        for process in _scanners():
            process.kill()

    def cancel(status):
        if _scanners():
            raise Cancelled

    with closing(attention.BackgroundScan(audit)) as scan:
        probes, _, languages = scan.stages
        with pytest.raises(AttestrumError, match=r"missing\.jsonl"):
            scan.run(probes, unwatched)
        with pytest.raises(AttestrumError, match="The scan stopped"):
            scan.run(languages, kill)
        with pytest.raises(Cancelled):
            scan.run(languages, cancel)
        assert not _scanners() and not audit.content.is_prepared(0, "cluster")
        assert audit.total(audit.scope("secrets > 0")).documents == 4
        assert audit.content.is_prepared(0, "emails") and not _scanners()


def test_only_its_own_drafts_go_with_a_process():
    folder = Path(os.environ["ATTESTRUM_CACHE"], "index")
    with Index.of_user().writing("question"):
        other = folder / f"{'0' * 64}.00000000.tmp"
        other.touch()
        assert len(list(folder.iterdir())) == 2
        discard_drafts()
        assert list(folder.iterdir()) == [other]
