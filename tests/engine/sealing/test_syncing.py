"""Packs go to the disk while the manifest is written."""

import errno
import os
from pathlib import Path

from tests.support import corpora


def test_a_write_that_the_disk_reports_as_failed_only_once_stops_the_seal(attestrum, monkeypatch):
    fsync, failures = os.fsync, [OSError(errno.EIO, os.strerror(errno.EIO))]

    def failing_for_a_pack(descriptor):
        packs = [path.stat().st_ino for path in Path(".attestrum").rglob("*.draft")]
        if failures and os.fstat(descriptor).st_ino in packs:
            raise failures.pop()
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", failing_for_a_pack)
    corpora.save("c.jsonl", corpora.mixed_records(50))
    said = attestrum("seal", "c.jsonl", "--out", "out", code=1).err
    assert ".attestrum: can't be written" in said and os.strerror(errno.EIO) in said
    assert not Path("out").exists() and not os.listdir(".attestrum/segments")
