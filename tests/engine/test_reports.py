import json
import re
from pathlib import Path
from random import Random

import pytest
from markdown_it import MarkdownIt

from attestrum_engine.base.text import markdown, visible
from attestrum_engine.composing.tally import share
from attestrum_engine.reports.encoding import json_bytes
from tests.support import manifests, naive, tree
from tests.support.manifests import in_order, row


def load(path):
    return json.loads(Path(path).read_bytes())


def test_compose_gives_the_rust_tools_bytes(shared, attestrum):
    manifest = shared / "reference/compose/fixture-manifest.parquet"
    spec = (shared / "spec/compose.txt").read_text("utf-8")
    run = attestrum("compose", "--manifest", manifest, "--out", "out")
    assert Path("out/report.json").read_bytes() == manifest.with_name("report.json").read_bytes()
    assert run.out.splitlines() == [
        re.search("compose: 5 .*", spec)[0],
        f"  {Path('out/report.json')}",
        f"  {Path('out/report.md')}",
    ]

    attestrum("compose", "--manifest", manifest, "--label", "corpus/manifest.parquet")
    squeezed = spec[spec.index("# attestrum compose —") : spec.index("Read the tables")]
    expected = re.sub(r"(?m)^(#.*\n)", r"\n\1\n", squeezed).strip() + "\n\n"
    assert Path("report.md").read_bytes() == expected.encode()


def test_diff_gives_the_rust_tools_bytes(shared, attestrum):
    folder = shared / "reference/diff"
    run = attestrum("diff", folder / "old.parquet", folder / "new.parquet", "--out", "report.json")
    assert Path("report.json").read_bytes() == (folder / "report.json").read_bytes()
    assert run.err == "attestrum diff: wrote report.json\n"
    assert run.out.splitlines()[2].endswith("823d908  (6 docs, 5 distinct, 805 bytes)")
    assert run.out.splitlines()[4] == "delta: added 1 · removed 1 · unchanged 4 · multiset-shifts 1"


@pytest.mark.parametrize("seed", range(80))
def test_compose_and_diff_equal_the_naive_ones(seed, attestrum, small_pieces):
    small_pieces(random := Random(seed))
    old, new = manifests.write_versions(random)
    attestrum("new.parquet", "--export", "one")
    report = load("one/report.json")
    assert report["composition"] == naive.composition(new)
    assert report["corpus"]["merkle_root"] == naive.side(new)["merkle_root"]
    assert report["corpus"]["total_bytes"] == naive.size(new)
    assert report["corpus"]["excluded"] == sum(not one["included"] for one in new)

    printed = attestrum("old.parquet", "new.parquet", "--export", "two").out
    report, details, changes = (
        load("two/report.json"),
        load("two/details.json"),
        naive.changes(old, new),
    )
    before, after, delta = naive.documents(old), naive.documents(new), report["delta"]
    assert (report["old"], report["new"]) == (naive.side(old), naive.side(new))
    assert delta["unchanged"] == len(before.keys() & after.keys())
    for kind, side in ("added", after), ("removed", before):
        assert (delta[kind], delta[f"{kind}_examples"]) == (len(changes[kind]), changes[kind][:16])
        assert details[f"bytes_{kind}"] == sum(side[key][0]["size_bytes"] for key in changes[kind])
    assert delta["multiset_shifts"] == [
        {"document_id": key, "old_count": len(before[key]), "new_count": len(after[key])}
        for key in changes["shifted"][:16]
    ]
    assert (details["multiset_shifts"], details["relabelled"]) == (
        len(changes["shifted"]),
        len(changes["relabelled"]),
    )
    assert details["relabelled_by_column"] == {
        name: len(naive.relabelled_in(name, old, new)) for name in naive.LABELS
    }
    assert (details["moved"], details["moved_examples"]) == (
        len(changes["moved"]),
        changes["moved"][:16],
    )
    assert f"multiset-shifts {len(changes['shifted'])}\n" in printed
    assert (f"\nrelabelled: {len(changes['relabelled'])}" in printed) == bool(changes["relabelled"])
    for name, shares in delta["composition_shift"]["language"].items():
        assert shares == {
            side: naive.share(report[side]["by_language"].get(name, 0), report[side]["documents"])
            for side in ("old", "new")
        }


def test_shares_round_halves_up_and_print_as_rust_does():
    shares = [
        share(1, 2_000_000),
        share(5, 2_000_000),
        share(1, 100_000),
        share(1, 3),
        share(0, 0),
        share(2, 2),
    ]
    assert json_bytes(shares) == b"[1e-6,3e-6,0.00001,0.333333,0.0,1.0]\n"


@pytest.mark.parametrize("label", [label for label in manifests.HOSTILE if label])
def test_a_label_stays_one_cell_of_plain_text(label):
    parser = MarkdownIt("gfm-like", {"linkify": False})
    (cell,) = [
        token for token in parser.parse(f"| {markdown(label)} |\n|---|") if token.type == "inline"
    ]
    assert {child.type for child in cell.children} <= {"text", "code_inline"}
    assert "".join(child.content for child in cell.children) == visible(label).strip()
    assert not re.search(r"://|www\.|\w@", markdown(label).replace("\\:", ""))


@pytest.mark.parametrize("label", ["public_dataset", "(MIT OR GPL-2.0+)", "zh-Hans", "日本語"])
def test_ordinary_labels_are_not_escaped(label):
    assert markdown(label) == label


def test_a_timestamp_is_there_only_when_given(demo, attestrum):
    attestrum("diff", "v1", "v2", "--out", "a.json", "--timestamp", " soon ")
    attestrum("diff", "v1", "v2", "--out", "b.json")
    assert load("a.json") == load("b.json") | {"timestamp": " soon "}
    assert "timestamp" not in load("b.json")


def test_an_export_removes_only_its_own_stale_files(demo, attestrum):
    attestrum("v1", "v2", "--export", "out", "--policy", "policy.toml", code=9)
    Path("out/policy.md").write_text("My own notes on policy\n")
    Path("out/notes.txt").write_text("mine")
    attestrum("v2", "--export", "out")
    assert set(tree("out")) == {"report.json", "report.md", "policy.md", "notes.txt"}


@pytest.mark.parametrize("target", ["v1/manifest.parquet", "v2/merkle.root"])
def test_an_output_never_replaces_an_input(demo, attestrum, target):
    before = tree(".")
    assert "is one of the inputs" in attestrum("diff", "v1", "v2", "--out", target, code=2).err
    assert tree(".") == before


def test_reports_appear_together_or_not_at_all(attestrum):
    manifests.write("m.parquet", in_order([row(1)]))
    Path("out/report.md").mkdir(parents=True)
    assert "report.md: can't be written" in attestrum("m.parquet", "--export", "out", code=1).err
    assert tree("out") == {}
