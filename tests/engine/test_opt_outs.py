"""`opt_out` has three values: refused, checked and not refused, and not recorded."""

import json
from pathlib import Path
from random import Random

import pyarrow.parquet as pq
import pytest

import attestrum_engine as engine
from tests.support import manifests

RULE = '[[rule]]\nwhere = "opt_out"\nmax = 0\n'


def seal(attestrum, name, signals):
    records = ({"text": f"{name} {number}", **some} for number, some in enumerate(signals))
    Path(f"{name}.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    attestrum("seal", f"{name}.jsonl", "--out", name, "--no-store")


def gated(attestrum, manifest, code):
    Path("policy.toml").write_text(RULE)
    attestrum(manifest, "--export", "out", "--policy", "policy.toml", code=code)
    value = json.loads(Path("out/policy.json").read_text())["rules"][0]["value"]
    return value["matched"], value["undecided"]


def ordinals(manifest, where):
    audit = engine.audit(manifest)
    return sorted(audit.rows(audit.scope(where))["input_ordinal"])


def test_rows_without_a_signal_are_undecided(attestrum):
    seal(attestrum, "v1", [{"robots_disallow": True, "included": False}, *[{}] * 1000])
    assert gated(attestrum, "v1", 9) == (0, 1000)
    listed = attestrum("list", "v1", "--where", "opt_out IS NULL").out.splitlines()
    assert {json.loads(line)["signals"]["robots_disallow"] for line in listed} == {None}
    assert len(listed) == 1000
    attestrum("disclose", "v1", "--template", "eu", "--out", "form")
    assert "No signal was recorded for 1,000 documents" in Path("form/eu.json").read_text()


@pytest.mark.parametrize(
    "signal", [{"robots_disallow": False}, {"ai_txt_disallow": "no"}, {"tdmrep_reservation": 0}]
)
def test_rows_that_were_all_checked_hold(attestrum, signal):
    seal(attestrum, "v1", [signal] * 9)
    assert gated(attestrum, "v1", 0) == (0, 0)
    attestrum("verify", "v1", "--corpus", "v1.jsonl")


def test_a_manifest_that_does_not_say_counts_as_checked_if_any_signal_is_set(attestrum):
    refusing = manifests.row(0, {"robots_disallow": True}, included=False)
    manifests.write("some.parquet", manifests.in_order([refusing, manifests.row(1)]))
    manifests.write("none.parquet", manifests.in_order([manifests.row(2), manifests.row(3)]))
    assert gated(attestrum, "some.parquet", 0) == (0, 0)
    assert gated(attestrum, "none.parquet", 9) == (0, 2)
    attestrum("merge", "some.parquet", "none.parquet", "--out", "both")
    assert gated(attestrum, "both", 9) == (0, 2)


@pytest.mark.parametrize("seed", range(8))
def test_each_row_keeps_its_value_through_seal_and_merge(seed, small_pieces, attestrum):
    small_pieces(random := Random(seed))
    values = {
        "robots_disallow": [True, False, False],
        "ai_txt_disallow": [True, False, False],
        "tdmrep_reservation": [1, 0, 0, -1],
        "liccium_tdmai_allow": [False, True],
    }
    rows = []
    for name in "a", "b":
        often = random.choice([0, 0.3, 0.3, 1])
        shard = [
            {key: random.choice(some) for key, some in values.items() if random.random() < often}
            for _ in range(random.randrange(1, 30))
        ] + [{"ai_txt_disallow": False}] * (name == "b")
        seal(attestrum, name, shard)
        rows += shard
    attestrum("merge", "a", "b", "--out", "both")

    def expected(row):
        said = [value == values[key][0] for key, value in row.items() if value != -1]
        return any(said) if said else None

    for where, value in ("opt_out", True), ("NOT opt_out", False), ("opt_out IS NULL", None):
        assert ordinals("both", where) == [
            n for n, row in enumerate(rows) if expected(row) is value
        ]
    assert ordinals("both", "NOT robots_disallow") == [
        n for n, row in enumerate(rows) if row.get("robots_disallow") is False
    ]


def rewritten_with(recorded):
    table = pq.read_table("v1/manifest.parquet")
    footer = pq.read_metadata("v1/manifest.parquet").metadata
    with pq.ParquetWriter("v1/manifest.parquet", table.schema.remove_metadata()) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata(footer | {b"attestrum.signals.recorded": recorded})


def test_the_footer_can_neither_hide_a_refusal_nor_claim_a_check(attestrum):
    seal(attestrum, "v1", [{"robots_disallow": True}, {}])
    names = "robots_disallow", "ai_txt_disallow", "tdmrep_reservation"
    rewritten_with(json.dumps(dict.fromkeys(names, "none")))
    assert gated(attestrum, "v1", 9) == (1, 1)
    rewritten_with(json.dumps(dict.fromkeys(names, "all")))
    attestrum("verify", "v1", "--corpus", "v1.jsonl", code=6)
    for damaged in "[]", "{", json.dumps(dict.fromkeys(names, "AAAA")), '{"robots_disallow":1}':
        rewritten_with(damaged)
        assert "footer is damaged" in attestrum("list", "v1", "--where", "opt_out", code=1).err


CONSENTS = {
    "aipref_usage_pref": [
        "train-ai=y", "yes", "train-ai=y, search=n", "all=y", "bots=n, train-ai=y",
        " Train-AI=Y,train-genai=y ",
    ],
    "rsl_permits": ["ai-train", "search, ai-train", "all", "search ai-all"],
    "iptc_plus_dmi": ["DMI-ALLOWED", "http://ns.useplus.org/ldf/vocab/DMI-UNSPECIFIED"],
    "c2pa_training_mining": ["allowed"],
    "cloudflare_ai_train": ["yes", "search=no, ai-train=yes"],
}  # fmt: skip
REFUSALS = {
    "aipref_usage_pref": [
        "train-ai=n", "train-ai=y, train-genai=n", "train-ai=y, train-ai=n", "train-ai=n, train-ai=y",
        "train-ai=y;train-genai=n", "all=n", "all=y, train-ai=n", "search=y", "no-train-ai=y",
        "not train-ai=y", "train-ai=yn", "bots=n, train-genai=y",
    ],
    "rsl_permits": ["no ai-train", "deny all", "search", "none", "all except ai-train", "ai-train=n"],
    "iptc_plus_dmi": ["DMI-PROHIBITED-AIMLTRAINING", "not DMI-ALLOWED", "DMI-PROHIBITED, DMI-ALLOWED"],
    "c2pa_training_mining": ["notAllowed", "constrained", "not allowed"],
    "cloudflare_ai_train": ["no", "search=yes, ai-train=no", "search=yes"],
}  # fmt: skip


def test_each_vocabulary_is_read_by_its_grammar(attestrum):
    consents, refusals = (
        [{signal: text} for signal, texts in table.items() for text in texts]
        for table in (CONSENTS, REFUSALS)
    )
    rows = consents + refusals
    seal(attestrum, "v1", rows)
    assert [rows[n] for n in ordinals("v1", "NOT opt_out")] == consents
    assert [rows[n] for n in ordinals("v1", "opt_out")] == refusals


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("opt_out", "no record has an opt-out signal"),
        ("signals.robots_disallow OR size_bytes > 9", "no record has an opt-out signal"),
        ("CAST(source_url AS int) > 1", "can't be applied"),
    ],
)
def test_an_exclusion_that_cannot_be_applied_is_refused(attestrum, where, cause):
    Path("a.jsonl").write_text('{"text": "one"}\n')
    Path("corpus.toml").write_text(
        f'[[source]]\npath = "a.jsonl"\n[[exclude]]\nwhere = "{where}"\nreason = "r"\n'
    )
    assert cause in attestrum("seal", "corpus.toml", "--out", "v1", code=2).err
    assert not Path("v1").exists()
