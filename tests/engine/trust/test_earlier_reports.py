"""Reports of release 0.1.0: honest ones pass or are left unjudged, and forged ones fail."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support import PROJECT, manifests
from tests.support.manifests import row

CHECK = "verify", "out", "v1", "v2", "--policy", "policy.toml"


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def write_versions(signal=None):
    rows = [
        row(1, license_spdx="MIT", signals={"robots_disallow": True}),
        row(2, license_spdx="CC-BY-NC-4.0", signals=signal),
        row(3, included=False),
    ]
    manifests.write_folder("v1", manifests.in_order(rows[:2]))
    manifests.write_folder("v2", manifests.in_order(rows))


@pytest.fixture
def export_as_then(attestrum):
    """The report of a rule `where`, with the answer that today's rules give to `meant`."""

    def export(where, meant, plain="license_spdx = 'MIT'"):
        def write_policy(first, second):
            rules = {"Plain": first, "Fixed": second}
            Path("policy.toml").write_text(
                "".join(
                    f'[[rule]]\nname = "{name}"\nwhere = {json.dumps(sql)}\nmax = 0\n'
                    for name, sql in rules.items()
                )
            )

        write_policy(plain, meant)
        assert attestrum("v1", "v2", "--export", "out", *CHECK[-2:], code=None).code in (0, 9)
        write_policy(plain.replace("'ISC'", "'MIT'"), where)
        edit("out/policy.json", json.dumps(plain), json.dumps(plain.replace("'ISC'", "'MIT'")))
        edit("out/policy.json", json.dumps(meant), json.dumps(where))
        edit("out/policy.json", "policy-report/2", "policy-report/1")

    return export


NOTHING = "size_bytes > 999"


@pytest.mark.parametrize(
    "where",
    [
        "license_spdx = 'cc-by-nc-4.0'",
        "size_bytes < 4*1024*1024*1024",
        "NOT included",
        "removed OR size_bytes > 999",  # It stands for any rule that is refused today.
    ],
)
def test_a_rule_that_a_fix_changed_is_named_and_not_judged(attestrum, export_as_then, where):
    write_versions()
    export_as_then(where, NOTHING)
    text = attestrum(*CHECK, code=8).out
    assert "“Fixed”" in text and "“Plain”" not in text and "NOT VERIFIED" in text

    for name, old, new in [
        ("policy.json", '"passed":false', '"passed":true'),
        ("policy.json", '"max":"0"', '"max":"5"'),
        ("policy.json", '"high":0', '"high":1'),
        ("policy.md", "1 of 2 rules broken", "2 rules, none broken"),
    ]:
        honest = Path("out", name).read_bytes()
        edit(f"out/{name}", old, new)
        attestrum(*CHECK, code=6)
        Path("out", name).write_bytes(honest)
    export_as_then(where, NOTHING, plain="license_spdx = 'ISC'")
    attestrum(*CHECK, code=6)


@pytest.mark.parametrize(
    "where",
    ["license_spdx ILIKE '%-nc%'", "size_bytes BETWEEN 1 AND 20 OR language IN ('en')", "opt_out"],
)
def test_a_false_answer_fails_where_no_fix_bears_on_the_rule(attestrum, export_as_then, where):
    write_versions()
    export_as_then(where, where)
    attestrum(*CHECK)
    export_as_then(where, NOTHING)
    attestrum(*CHECK, code=6)


def test_todays_format_gets_no_allowance(attestrum, export_as_then):
    write_versions()
    export_as_then("license_spdx = 'cc-by-nc-4.0'", NOTHING)
    edit("out/policy.json", "policy-report/1", "policy-report/2")
    attestrum(*CHECK, code=6)


@pytest.mark.parametrize(
    ("signal", "code"),
    [({"aipref_usage_pref": "train-ai=y, train-genai=n"}, 8), ({"ai_txt_disallow": True}, 6)],
)
def test_opt_outs_are_left_unjudged_only_with_free_text_signals(
    attestrum, export_as_then, signal, code
):
    write_versions(signal)
    export_as_then("opt_out", "robots_disallow")
    attestrum(*CHECK, code=code)

    attestrum("disclose", "v2", "--template", "eu", "--out", "form")
    for name in "eu.json", "eu.md", "eu.html":
        edit(f"form/{name}", "2 documents with an opt-out", "1 document with an opt-out")
    attestrum("verify", "form", "v2", code=code)
    edit("form/eu.md", "Languages", "Tongues")
    attestrum("verify", "form", "v2", code=6)


def test_stored_details_are_checked_by_their_six_columns(attestrum):
    shutil.copytree(PROJECT / "tests/stored/0.1.0", Path.cwd(), dirs_exist_ok=True)
    Path("changes/bundle.sigstore.json").unlink()
    versions = "v1", "v2/manifest.parquet"
    assert "release 0.1.0's format" in attestrum("verify", "changes", *versions).out
    shutil.copy("changes/report.md", "alone.md")
    attestrum("verify", "alone.md", *versions)
    edit("changes/details.json", '"license_spdx":1', '"license_spdx":0')
    assert "license_spdx is 0" in attestrum("verify", "changes", *versions, code=6).out
