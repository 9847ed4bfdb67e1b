"""What `overlap` counts, against its naive twin."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

import pytest

import attestrum_engine as engine
from attestrum_engine.base.errors import InputError
from attestrum_engine.content.overlap.analysis import ProbeOverlap
from attestrum_engine.content.overlap.files import probe_files
from attestrum_engine.content.texts import Texts
from tests.support.overlap import answers, csv_rows, naive_overlap, shares, write_probes
from tests.support.texts import id_of, prose, seal_files, seal_records, words

OVERLAP = "attestrum_engine.content.overlap"


def column(version, against):
    audit = engine.audit(version, against=against)
    return dict(audit.rows(audit.whole, columns=["document_id", "overlap"]).rows())


def tangle(random):
    """Probes and documents that are cut from a few passages, so that runs are shared in all ways."""
    vocabulary = random.choice([2, 3, 5000])
    passages = [prose(random, 40, vocabulary).split() for _ in range(4)] + [
        list("漢字かなカナ" * 4)
    ]

    def text(most):
        taken = []
        for _ in range(random.randint(0, most)):
            start = random.choice([0, 0, random.randrange(30)])
            taken += random.choice(passages)[start:][: random.choice([3, 5, 8, 12, 13, 14, 40])]
            taken += prose(random, random.choice([0, 0, 1, 6]), vocabulary).split()
        return random.choice([" ", "\n", ", "]).join(taken)

    probes = [[text(2) for _ in range(random.randint(0, 3))] for _ in range(40)]
    copies = [" ".join(fields).upper() for fields in random.sample(probes, 8)]
    return probes + probes[:3], [text(5) for _ in range(50)] + copies


@pytest.mark.parametrize("seed", range(8))
def test_every_answer_is_the_twins(seed, small_pieces, monkeypatch):
    small_pieces(random := Random(seed))
    for name, sizes in {
        "probes.BATCH_CHARACTERS": (1, 900, 1 << 20),
        "probes.SORTED_AT_ONCE": (300, 1 << 20),
        "covering.SORTED_BYTES": (1, 1 << 20),
        "covering.STEPS_AT_ONCE": (1, 500, 1 << 20, 1 << 20),
        "results.ROWS_AT_ONCE": (7, 1000),
    }.items():
        monkeypatch.setattr(f"{OVERLAP}.{name}", random.choice(sizes))
    probes, texts = tangle(random)
    seal_records("earlier", texts[::3])  # So that the documents lie in two packs.
    against = [write_probes("a.jsonl", probes[:9]), write_probes("b.jsonl", probes[9:])]
    result = engine.overlap(seal_records("v1", texts), against, "out")
    rows, largest = naive_overlap(probes, texts)
    assert answers() == rows
    assert result.verdicts == {one: [row[2] for row in rows].count(one) for one in result.verdicts}
    assert result.probes["probe"].to_list()[8:10] == ["a.jsonl#9", "b.jsonl#1"]
    assert column("v1", against) == largest
    assert column("v1", against) == largest  # From the index.


def test_short_fields_count_neither_way():
    question = "Which planet is closest to the sun?"
    record = {"id": "q 1", "question": question, "choices": ["planet Mercury"] * 4, "answer": 0}
    write_probes("p.jsonl", [record, {"a": "one two three four", "b": "five six"}, {"n": 1}])
    engine.overlap(seal_records("v1", [question, "one two three four five six"]), "p.jsonl", "out")
    assert answers() == [(1, id_of(question), "found", 1), *[(0, "", "too short", 0)] * 2]


def test_half_is_found_and_fields_do_not_join():
    first, second = "a b c d e f g h", "i j k l m n o p"
    write_probes(
        "p.jsonl", [[first, second], [first, f"{second} q"], ["x b c d e f g h", "i j k l m y"]]
    )
    engine.overlap(seal_records("v1", [f"{first} i j k l m"]), ["p.jsonl"], "out")
    assert [(row[0], row[2]) for row in answers()] == [
        (0.5, "found"),
        (8 / 17, "partial"),
        (0, "absent"),
    ]


@pytest.mark.parametrize("gap", [" ", ","])
def test_runs_are_found_across_the_pieces_of_a_long_text(gap, monkeypatch):
    monkeypatch.setattr("attestrum_engine.base.limits.WHOLE_TEXT_BYTES", 1 << 20)
    every = [f"{'w' * 90}{number}" for number in range(100_000)]
    write_probes("p.jsonl", [[" ".join(every[at : at + 13])] for at in range(0, 99_980, 10)])
    result = engine.overlap(seal_files("v1", {"long.txt": gap.join(every)}), "p.jsonl")
    assert set(result.probes["share"]) == {1}
    assert set(result.probes["documents"]) == {1}


def test_a_template_costs_the_sum_of_its_probes_and_documents(monkeypatch):
    random = Random(1)
    template = prose(random, 20)
    probes = [[f"{template} item{number} {prose(random, 29)}"] for number in range(1000)]
    texts = [f"{template} other{number}" for number in range(1000)] + probes[7]
    monkeypatch.setattr("attestrum_engine.base.limits.OVERLAP_STEPS", 0)
    monkeypatch.setattr("attestrum_engine.base.limits.OVERLAP_STEPS_PER_HIT", 1)
    write_probes("p.jsonl", [*probes, ["not in any of them at all"]])
    result = engine.overlap(seal_records("v1", texts), "p.jsonl", "out")

    expected = [(0.4, min(map(id_of, texts)), "partial", 1001)] * 1000 + [(0, "", "absent", 0)]
    expected[7] = (1, id_of(probes[7][0]), "found", 1001)
    assert answers() == expected
    assert [row["note"] for row in csv_rows()] == ["has boilerplate"] * 1000 + [""]
    report = json.loads(Path("out/overlap.json").read_text())
    assert (report["with_boilerplate"], report["boilerplate"]["runs"]) == (1000, 8)
    assert report["boilerplate"]["examples"][0] == {
        "probe": "p.jsonl#1",
        "documents": 1001,
        "share": 0.4,
    }
    assert "counts in 1,000 probes" in result.summary()


def test_too_many_combinations_are_refused(monkeypatch):
    random = Random(2)
    sentences = [prose(random, 13) for _ in range(16)]
    write_probes("p.jsonl", [random.sample(sentences, 8) for _ in range(1000)])
    seal_records("v1", [" x ".join(random.sample(sentences, 8)) for _ in range(200)])
    monkeypatch.setattr("attestrum_engine.base.limits.OVERLAP_STEPS", 1000)
    with pytest.raises(InputError, match="in so many combinations"):
        engine.overlap("v1", "p.jsonl", "out")
    assert not list(Path("out").glob("*"))


class Pickling(ThreadPoolExecutor):
    """As another process would get each task."""

    largest = 0

    def submit(self, *task):
        sent = pickle.dumps(task)
        self.largest = max(self.largest, len(sent))
        return super().submit(*pickle.loads(sent))


def test_workers_get_a_small_table_and_make_a_large_one(monkeypatch):
    random = Random(3)
    probes = [[prose(random, 100)] for _ in range(100)]
    seal_records("v1", [fields[0] for fields in probes[::9]])
    engine.overlap("v1", write_probes("p.jsonl", probes), "here", workers=1)
    sizes = []
    for most in 1 << 22, 1000:
        monkeypatch.setattr(f"{OVERLAP}.analysis.SENT_BYTES", most)
        with Pickling(2) as executor:
            engine.overlap("v1", "p.jsonl", "there", executor=executor)
        sizes.append(executor.largest)
        for name in "overlap.csv", "overlap.json":
            assert Path("there", name).read_bytes() == Path("here", name).read_bytes()
    assert sizes[0] > 70_000 > 7000 > sizes[1]


def test_a_worker_with_other_probes_says_so():
    sent = pickle.dumps(ProbeOverlap(probe_files([write_probes("p.jsonl", [["a b c d e"]])])))
    write_probes("p.jsonl", [["f g h i j"]])
    with pytest.raises(InputError, match="is another file on a worker"):
        pickle.loads(sent).map(Texts.of(["a b c d e"]))
    Path("p.jsonl").unlink()
    with pytest.raises(InputError, match="storage that every worker mounts"):
        pickle.loads(sent).map(Texts.of(["a b c d e"]))


def test_a_document_leads_to_its_probes():
    random = Random(4)
    probes = [[prose(random, 30), prose(random, count)] for count in (40, 8, 20, 2)]
    text = "\n".join(probes[number][0] for number in (0, 1, 3))
    seal_files("v1", {"page.txt": text, "other.txt": " ".join(probes[0]), "picture.png": "x"})
    audit = engine.audit("v1", against=[write_probes("p.jsonl", probes)])
    expected = shares([list(map(words, fields)) for fields in probes], text)
    assert audit.content.probes_held(0, id_of(text)) == [
        (f"p.jsonl#{number + 1}", expected[number], probes[number]) for number in (3, 1, 0)
    ]
    assert audit.content.probes_held(0, id_of("x")) is None


def test_gsm8k_is_in_its_socratic_version(shared):
    def records(name):
        lines = (shared / "corpora" / name).read_text(encoding="utf-8").splitlines()
        return [list(json.loads(line).values()) for line in lines]

    plain, socratic = (
        records("gsm8k-test.jsonl"),
        list(map("\n".join, records("gsm8k-test-socratic.jsonl"))),
    )
    result = engine.overlap(seal_records("v1", socratic), shared / "corpora" / "gsm8k-test.jsonl")
    assert result.probes["document_id"].to_list() == list(map(id_of, socratic))
    assert result.probes["share"].to_list()[::10] == [
        shares([list(map(words, fields))], text)[0]
        for fields, text in zip(plain[::10], socratic[::10], strict=True)
    ]
