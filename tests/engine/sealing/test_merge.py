from pathlib import Path
from random import Random

import pytest

import attestrum_engine as engine
from tests.support import corpora, manifests, naive


@pytest.mark.parametrize("seed", range(15))
def test_merging_numbers_rows_as_one_seal_would(seed, small_pieces):
    small_pieces(random := Random(seed))
    rows = [row for version in manifests.random_versions(random) for row in version]
    random.shuffle(rows)
    # Two shards with the same rows would be refused as copies.
    rows = [row | {"source_url": f"{number}"} for number, row in enumerate(rows)]
    cuts = [0, *sorted(random.randrange(len(rows) + 1) for _ in range(6)), len(rows)]
    for number in range(7):
        manifests.write_folder(
            str(number), manifests.in_order(rows[cuts[number] : cuts[number + 1]])
        )
    merged = engine.merge(list(map(str, range(7))), "out")
    assert manifests.read("out") == manifests.in_order(rows)
    assert (
        Path("out/merkle.root").read_text()
        == f"{merged.root}\n"
        == f"{naive.root(sorted(row['document_id'] for row in rows))}\n"
    )


def test_merged_shards_equal_one_seal_and_verify_with_its_options(attestrum):
    shards = [
        corpora.save(f"{number}.jsonl", corpora.mixed_records(50, 20 * number))
        for number in range(3)
    ]
    for shard in shards:
        attestrum("seal", shard, "--out", shard.stem, "--dataset", "d")
    attestrum("seal", *shards, "--out", "together", "--dataset", "d")
    attestrum("merge", 0, 1, 2, "--out", "merged")
    assert manifests.read("merged") == manifests.read("together")
    assert "recipe:     none" in attestrum("inspect", "merged").out
    corpus = [word for shard in shards for word in ("--corpus", shard)]
    attestrum("verify", "merged", *corpus, "--dataset", "d", "--store", ".attestrum")
    assert (
        "in source_dataset_id, 150 labelled differently"
        in attestrum("verify", "merged", *corpus, code=6).out
    )


@pytest.mark.slow
def test_a_thousand_inputs():
    rows = [manifests.row(number % 10, source_url=f"{number}") for number in range(1000)]
    paths = [
        manifests.write(f"{number}.parquet", manifests.in_order([row]))
        for number, row in enumerate(rows)
    ]
    engine.merge(paths, "out")
    assert manifests.read("out") == manifests.in_order(rows)


def test_the_same_file_twice_or_as_the_output_is_refused(demo, attestrum):
    Path("link").symlink_to("v1")
    assert (
        "same file"
        in attestrum("merge", "v1", "v2", "link/manifest.parquet", "--out", "out", code=2).err
    )
    assert (
        "one of the inputs" in attestrum("merge", "v1", "v2", "--out", "v2", "--force", code=2).err
    )
