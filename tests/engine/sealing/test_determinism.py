import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from pathlib import Path
from random import Random

import pytest

import attestrum_engine as engine
from tests.support import COMMAND, corpora, manifests, naive, tree

MANIFEST_SHA256 = "edd5d1ef2dbb6c61255b11fb80e04e5165b0635131938d7bdb005fa3fe06ad4c"


def digest(folder):
    return sha256(Path(folder, "manifest.parquet").read_bytes()).hexdigest()


@pytest.mark.parametrize(
    ("workers", "environment"),
    [
        (
            1,
            {
                "LC_ALL": "C",
                "PYTHONUTF8": "0",
                "PYTHONCOERCECLOCALE": "0",
                "TZ": "Asia/Tokyo",
                "PYTHONHASHSEED": "1",
            },
        ),
        (2, {"LC_ALL": "C.UTF-8", "TZ": "America/Anchorage", "PYTHONHASHSEED": "2"}),
        (5, {"LC_ALL": "tr_TR.UTF-8", "PYTHONHASHSEED": "3"}),
    ],
)
@pytest.mark.slow(keep=1)
def test_the_manifests_bytes_are_pinned(workers, environment):
    corpus = corpora.pinned_corpus(f"in {workers}/corpus", reverse=workers == 2)
    folder, source = (corpus, ".") if workers == 5 else (Path.cwd(), corpus.absolute())
    command = [*COMMAND, "seal", source, "--out", Path("out").absolute(), "--workers", str(workers)]
    subprocess.run(
        command, cwd=folder, env=os.environ | environment, check=True, capture_output=True
    )
    assert digest("out") == MANIFEST_SHA256


@pytest.mark.parametrize("seed", range(12))
def test_however_the_work_is_cut_the_rows_are_those_of_the_input(seed, small_pieces, monkeypatch):
    small_pieces(random := Random(seed))
    monkeypatch.setattr("attestrum_engine.sources.formats.json_lines.READ_BYTES", 900)
    monkeypatch.setattr("attestrum_engine.sources.documents.BLOCK_BYTES", 900)
    monkeypatch.setattr("attestrum_engine.sealing.plan.BLOCK_BYTES", 900)
    monkeypatch.setattr("attestrum_engine.sealing.rows.RUN_BYTES", random.choice([1, 40_000]))
    records = []
    for number, extension in enumerate(
        random.choices(
            [".jsonl", ".jsonl.zst", ".parquet", ".csv", ".json"], k=random.choice([1, 3])
        )
    ):
        shard = corpora.mixed_records(random.randrange(1, 120), random.randrange(99))
        name = corpora.save(f"c/{number}{extension}", shard).name
        records += [
            record | {"url": record["url"] or f"{name}#record={at}"}
            for at, record in enumerate(shard, 1)
        ]
    with ThreadPoolExecutor(2) as executor:
        sealed = engine.seal("c", "cut", executor=executor, workers=random.choice([2, 5, 9]))
    engine.seal("c", "whole", workers=1, store=None)

    assert sealed.root == naive.root_of_contents(record["text"] for record in records)
    assert [row["source_url"] for row in manifests.in_input_order("cut")] == [
        record["url"] for record in records
    ]
    assert manifests.read("cut") == manifests.in_order(manifests.in_input_order("cut"))
    assert tree("cut") == tree("whole")
    assert sealed.stored == len({record["text"] for record in records})
    assert engine.verify(["cut"], engine.Expected(store=".attestrum", corpus=["c"])).failures == []
