import json
from fractions import Fraction
from pathlib import Path
from random import Random

import pytest

import attestrum_engine as engine
from tests.support import manifests, naive, tree
from tests.support.manifests import in_order, row


@pytest.fixture
def gate(attestrum):
    """MIT is 1 of 10 included rows in the old version, and 3 of 10 in the new, with 1 unlabelled."""
    old = [row(n, license_spdx="MIT" if n < 1 else "Other") for n in range(10)]
    new = [
        row(n, license_spdx="MIT" if n < 3 else None if n == 3 else "Other")
        for n in (*range(8), 20, 20)
    ]
    manifests.write("old.parquet", in_order(old))
    manifests.write("new.parquet", in_order([*new, row(21, license_spdx="MIT", included=False)]))

    def run(rule, code, files="old.parquet new.parquet"):
        Path("p.toml").write_text("[[rule]]\n" + rule.replace("; ", "\n"))
        return attestrum(*files.split(), "--export", "out", "--policy", "p.toml", code=code)

    return run


MIT, OTHER, SHARE = (
    "where = \"license_spdx = 'MIT'\"",
    "where = \"license_spdx = 'Other'\"",
    'measure = "share_of_documents"',
)


@pytest.mark.parametrize(
    ("rule", "holds", "breaks"),
    [
        (f"{MIT}; max = ", "4", "3"),
        (f"{MIT}; min = ", "3", "4"),
        (f'{MIT}; measure = "bytes"; max = ', "40", "39"),
        (f"{MIT}; {SHARE}; min = ", "0.3", "0.30000000000000001"),
        (f"{MIT}; {SHARE}; max = ", "0.4", "0.39999999999999999"),
        (f"{MIT}; {SHARE}; max_rise = ", "0.3", "0.29999999999999999"),
        (f"{OTHER}; max_drop = ", "3", "2"),
        ("where = \"coalesce(license_spdx = 'MIT', false)\"; max = ", "3", "2"),
        ("max = ", "10", "9"),
        ('change = "added"; max = ', "2", "1"),
        (f'change = "removed"; {SHARE}; max = ', "0.2", "0.19"),
        (f'change = "relabelled"; {MIT}; max = ', "3", "2"),
        ('where = "NOT signals.robots_disallow"; min = ', "0", "1"),
        ('where = "signals.rsl_permits IS NOT NULL"; max = ', "10", "9"),
    ],
)
def test_each_limit_at_its_boundary(gate, rule, holds, breaks):
    assert "holds" in gate(rule + holds, 0).out
    assert "BROKEN" in gate(rule + breaks, 9).out


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("maximum = 0", "unknown key maximum"),
        ("max = 0; [[rules]]; max = 0", "unknown key rules"),
        ('wehre = "included"; max = 99', "Did you mean where?"),
        ("where = \"licence = 'x'\"; max = 0", "Did you mean license_spdx?"),
        ("where = \"modality = 'images'\"; max = 0", "Did you mean image?"),
        ("where = \"source_type IN ('synthetc')\"; max = 0", "Did you mean synthetic?"),
        ('where = ""; max = 0', "one condition"),
        ('where = "removed"; max = 0', 'change = "removed"'),
        ('change = "deleted"; max = 0', "not a kind of change"),
        ('measure = "share"; max = 0', "not a measure"),
        (MIT, "no limit"),
        (f"{SHARE}; max = 5", "from 0 to 1"),
        ("min = 0.95", "share_of_documents"),
        ("max = nan", "plain number"),
        ("max = 1e999999999", "plain number"),
        ('max = "5%"', "max"),
        ("max = true", "max"),
    ],
)
def test_a_slip_never_passes(gate, rule, words):
    message = gate(rule, 2).err
    assert "p.toml" in message and words in message and not Path("out").exists()


@pytest.mark.parametrize("where", ["new_included IS FALSE", "old_included IS TRUE"])
def test_a_rule_on_a_change_of_included_sees_the_excluded_rows(gate, where):
    manifests.write("old.parquet", in_order([row(0), row(1)]))
    manifests.write("new.parquet", in_order([row(0), row(1, included=False)]))
    assert "1 document; max 0" in gate(f'where = "{where}"; max = 0', 9).out


def test_no_rule_or_too_few_versions(gate, attestrum):
    for rule in "max_rise = 1", 'change = "added"; max = 1':
        assert "two versions" in gate(rule, 2, "new.parquet").err
    Path("p.toml").write_text("# nothing\n")
    assert (
        "no [[rule]]"
        in attestrum("new.parquet", "--export", "out", "--policy", "p.toml", code=2).err
    )


def test_the_reports_name_offenders_and_leave_the_usual_ones_unchanged(gate, attestrum):
    printed = gate(f'name = "<b>|"; {MIT}; max = 0', 9).out
    (rule,) = json.loads(Path("out/policy.json").read_bytes())["rules"]
    assert "3 documents and 1 undecided; max 0" in printed and "<b>" not in Path(
        "out/policy.md"
    ).read_text("utf-8")
    assert [example["document_id"] for example in rule["examples"]] == [
        f"{n:064}" for n in range(4)
    ]
    attestrum("old.parquet", "new.parquet", "--export", "plain")
    assert tree("out").items() > tree("plain").items()


@pytest.mark.parametrize("seed", range(20))
def test_measures_equal_the_naive_ones(seed, small_pieces):
    small_pieces(random := Random(seed))
    old, new = manifests.write_versions(random)
    changes = naive.changes(old, new)
    tests = {
        "language = 'en'": ("language", "en"),
        "registered_domain = 'a.example'": ("registered_domain", "a.example"),
    }
    rules = [
        (where, unit, change)
        for where in tests
        for unit in ("documents", "bytes")
        for change in (None, *changes)
    ]
    Path("p.toml").write_text(
        "".join(
            f'[[rule]]\nwhere = "{where}"\nmeasure = "share_of_{unit}"\nmax = 0.1\n'
            + f'change = "{change}"\n' * bool(change)
            for where, unit, change in rules
        )
    )
    findings = engine.export(["old.parquet", "new.parquet"], "out", policy="p.toml").gate.findings
    for (where, unit, change), finding in zip(rules, findings, strict=True):
        (column, value), weigh = tests[where], len if unit == "documents" else naive.size
        documents = naive.documents(old if change == "removed" else new)
        whole = list(documents.values()) if change else [[one] for one in new if one["included"]]
        counted = [documents[key] for key in changes[change]] if change else whole
        low, high = (
            [copies[0] for copies in counted if any(one[column] in values for one in copies)]
            for values in ([value], [value, None])
        )
        total = weigh([copies[0] for copies in whole]) or 1
        assert (finding.now.low, finding.now.high) == (
            Fraction(weigh(low), total),
            Fraction(weigh(high), total),
        )
        if finding.broken:
            assert [key for key, _ in finding.examples] == sorted(
                {one["document_id"].hex() for one in high}
            )[:5]
