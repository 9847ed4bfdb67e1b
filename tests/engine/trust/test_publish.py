"""What publish refuses and replaces, and opening and verifying its folder."""

import json
import os
import shutil
from pathlib import Path
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import attestrum_engine as engine
from tests.support import PROJECT, corpora, manifests, tree
from tests.support.hub import REPOSITORY, Hub
from tests.support.manifests import row

KEY = "--key", "ours.pub"
DESCRIPTIONS = ["README.md", "croissant.json", "cyclonedx.json"]
UNSIGNED = [
    *DESCRIPTIONS,
    "attestrum/manifest.parquet",
    "attestrum/merkle.root",
    "attestrum/report.json",
]
BUNDLE = "attestrum/bundle.sigstore.json"
RECORDS = [
    {"text": "The first secret text.", "license": "MIT", "author": "Author-One"},
    {"text": "The second secret text.", "language": "de", "author": "Author-Two"},
]


@pytest.fixture
def publish(attestrum, keys, unlocked_keys):
    """Of v, which is sealed and signed, unless another manifest is named."""
    corpora.save("c.jsonl", RECORDS)
    attestrum("seal", "c.jsonl", "--out", "v")
    attestrum("sign", "v", "--key", "ours.key")

    def run(*options, manifest="v", name="my-org/corpus", out="hub", code=0):
        before = tree(out)
        result = attestrum("publish", manifest, "--name", name, "--out", out, *options, code=code)
        assert code == 0 or tree(out) == before
        return result

    return run


@pytest.fixture
def kept(publish, attestrum):
    attestrum("seal", "c.jsonl", "--out", "k", "--keep", "author")
    publish(manifest="k")


def replace_in(path, old, new):
    data = Path(path).read_bytes()
    assert old.encode() in data
    Path(path).write_bytes(data.replace(old.encode(), new.encode()))


def test_the_folder_has_the_same_bytes_each_time_and_no_content(publish):
    assert "signed by the key ours.pub" in publish(*KEY).out
    files = tree("hub")
    assert sorted(files) == sorted([*UNSIGNED, BUNDLE]) and len(os.listdir("hub")) == 4
    assert {name: files[f"attestrum/{name}"] for name in tree("v")} == tree("v")
    assert not any(
        b"secret text" in data or os.getcwd().encode() in data for data in files.values()
    )

    shutil.copy("v/manifest.parquet", "renamed.parquet")
    shutil.copy("ours.pub", "other-name.pub")
    expected = engine.Expected(signer=engine.Signer(key="other-name.pub"))
    bundle = "v/bundle.sigstore.json"
    published = engine.publish("renamed.parquet", "my-org/corpus", "again", expected, bundle=bundle)
    assert published.verdict.state == "signed" and len(published.files) == 7
    publish(*KEY, manifest="hub", out="third")
    assert tree("again") == tree("third") == files


def test_a_bundle_is_published_only_once_it_has_been_checked(publish, attestrum):
    assert "who should have signed it" in publish(code=2).err
    publish(manifest="v/manifest.parquet", code=2)
    assert "signature check failed" in publish("--key", "theirs.pub", code=6).err
    publish(*KEY, "--root", "0" * 64, code=6)
    publish(*KEY, "--sha256", "0" * 64, code=6)
    publish(*KEY, "--unsigned", code=2)
    publish(*KEY, "--bundle", "nowhere.json", code=2)

    attestrum("v", "--export", "reports")
    attestrum("sign", "reports", "v", "--key", "ours.key")
    run = publish(*KEY, "--bundle", "reports/bundle.sigstore.json", code=6)
    assert "Sign the manifest itself" in run.err
    attestrum("seal", "c.jsonl", "--out", "v", "--license", "CC0-1.0", "--force")
    assert "not the file that was signed" in publish(*KEY, code=6).err
    Path("v/bundle.sigstore.json").unlink()
    assert "no bundle covers it" in publish(*KEY, code=6).err
    Path("v/merkle.root").write_text("0" * 64)
    assert "merkle.root check failed" in publish(code=6).err
    assert not Path("hub").exists()


@pytest.mark.parametrize("name", ["manifest.parquet", "bundle.sigstore.json"])
def test_a_file_that_is_swapped_after_its_check_is_not_published(publish, name):
    def swap(status):
        if status.stage == "Reading":
            with Path("v", name).open("ab") as file:
                file.write(b" ")

    expected = engine.Expected(signer=engine.Signer(key="ours.pub"))
    with pytest.raises(engine.AttestrumError, match="changed while"):
        engine.publish("v", "a/b", "hub", expected, progress=swap)
    assert not Path("hub").exists()


@pytest.mark.parametrize("claims_to_be_clean", [False, True])
@pytest.mark.parametrize(
    "label",
    [
        {"source_url": "https://bob:hunter2@a.example/x", "included": False},
        {"source_dataset_id": "/home/hunter2/data"},
        {"signals": {"tdmrep_policy_url": "https://a.example/?access_token=hunter2"}},
    ],
)
def test_labels_with_credentials_are_refused(attestrum, label, claims_to_be_clean):
    table = pq.read_table(manifests.write("m.parquet", manifests.in_order([row(1, **label)])))
    footer = {"attestrum.manifest.schema_version": "2"}
    footer |= {"attestrum.recipe": '{"version":2,"options":{}}'} if claims_to_be_clean else {}
    pq.write_table(table.replace_schema_metadata(footer), "m.parquet")
    run = attestrum("publish", "m.parquet", "--name", "a/b", "--out", "hub", code=1)
    assert "a password" in run.err and "hunter2" not in run.err and not Path("hub").exists()


def test_a_manifest_with_other_columns_is_refused_until_it_is_merged(attestrum):
    table = pa.Table.from_pylist(manifests.in_order([row(1)]), manifests.SCHEMA)
    manifests.write_table("m.parquet", table.append_column("text", pa.array(["content"])))
    options = "--name", "a/b", "--out", "hub"
    assert "anything: text" in attestrum("publish", "m.parquet", *options, code=1).err
    attestrum("merge", "m.parquet", "--out", "merged")
    attestrum("publish", "merged", *options)


def test_names_and_options_are_checked(publish):
    from huggingface_hub.utils import validate_repo_id

    for name in "a/b", "My_Org-1/data.v2", "a/" + "b" * 96, "_/1":
        validate_repo_id(name)
        publish("--unsigned", name=name)
    bad = "corpus a/b/c /b a/ a/b--c a/b..c a/.b a/b- a/b.git ../b é/b a/$(id) a/<b> a/b`"
    for name in [*bad.split(), "", "a/b c", "a/b\n", "a/" + "b" * 97]:
        assert "OWNER/NAME" in publish("--unsigned", name=name, code=2).err
    for option, value in [
        ("--dataset-version", "v2"),
        ("--source-date-epoch", -1),
        ("--cite-as", " "),
        ("--cite-as", "\udcff"),
    ]:
        assert publish("--unsigned", option, value, code=2).err
    assert "no kept fields" in publish("--unsigned", "--with-fields", code=2).err


def test_publishing_again_leaves_nothing_stale(publish, attestrum):
    attestrum("seal", "c.jsonl", "--out", "k", "--keep", "author")
    attestrum("sign", "k", "--key", "ours.key")
    publish(*KEY, "--with-fields", manifest="k")
    attestrum("sign", "hub", "--key", "ours.key")
    signed = tree("hub")
    publish(*KEY, "--with-fields", manifest="k")
    assert tree("hub") == signed
    corpora.put("hub/LICENSE", "Ours")
    assert "uploaded with it: hub/LICENSE" in publish("--unsigned").err
    assert sorted(tree("hub")) == sorted([*UNSIGNED, "LICENSE"])
    attestrum("verify", "hub")


@pytest.mark.parametrize(
    "name", [*DESCRIPTIONS, "attestrum", "attestrum/report.json", "README.md/x"]
)
def test_someones_own_file_is_not_replaced(publish, name):
    corpora.put(f"hub/{name}", "---\nlicense: mit\n---\n# Ours\n")
    publish(*KEY, code=2)


def test_nor_is_an_edited_card_a_seal_or_an_input(publish, attestrum):
    publish(*KEY)
    assert "one of the inputs" in publish(*KEY, manifest="hub", code=2).err
    replace_in("hub/README.md", "## Files", "Our thanks to all.\n\n## Files")
    assert "has been edited" in publish(*KEY, code=2).err
    shutil.copytree("v", "other/attestrum")
    assert "is a manifest" in publish(*KEY, out="other", code=2).err
    assert "holds a seal" in publish(*KEY, out="v", code=2).err
    assert "content store" in publish(*KEY, out=".", code=2).err


def test_a_run_that_stops_at_any_step_never_verifies_as_a_mixture(publish, attestrum, monkeypatch):
    publish(*KEY, out="old")
    publish("--unsigned", name="a/b", out="new")
    for last in range(100):
        shutil.rmtree("hub", ignore_errors=True)
        shutil.copytree("old", "hub")
        steps = iter(range(last))

        def stopping(original, steps=steps):
            def step(path, *arguments, **options):
                if (
                    ".attestrum-work" not in str([*arguments, path][0])
                    and next(steps, None) is None
                ):
                    raise KeyboardInterrupt
                return original(path, *arguments, **options)

            return step

        with monkeypatch.context() as patch:
            for name in "replace", "unlink":
                patch.setattr(Path, name, stopping(getattr(Path, name)))
            run = attestrum(
                "publish", "v", "--name", "a/b", "--out", "hub", "--unsigned", code=None
            )
        if run.code == 0:
            break
        if tree("hub") != tree("old"):
            assert attestrum("verify", "hub", code=None).code
            assert attestrum("verify", "hub", *KEY, code=None).code
        publish("--unsigned", name="a/b")
        assert tree("hub") == tree("new")
    assert 10 < last < 99


@pytest.mark.parametrize("name", [*UNSIGNED, BUNDLE])
def test_any_changed_byte_is_caught_and_so_is_a_missing_file(publish, attestrum, name):
    publish(*KEY, "--source-date-epoch", 1_700_000_000, "--cite-as", "Us (2023)")
    attestrum("verify", "hub", *KEY)
    path, random = Path("hub", name), Random(name)
    data = path.read_bytes()
    places = [0, len(data) - 1, *random.sample(range(len(data)), 8)]
    changes = [data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :] for at in places]
    for changed in [*changes, data + b"\n", b""]:
        path.write_bytes(changed)
        code = attestrum("verify", "hub", *KEY, code=None).code
        assert code == 6 or (code == 1 and name in (BUNDLE, "attestrum/manifest.parquet"))
    path.unlink()
    attestrum("verify", "hub", *KEY, code=2 if name.endswith(".parquet") else 6)


@pytest.mark.parametrize(
    ("names", "old", "new"),
    [
        (["README.md"], '"mit"', '"isc"'),
        (["croissant.json"], "my-org/corpus", "my-org/other"),
        (["croissant.json"], "Us (2023)", "Them (2023)"),
        (["croissant.json"], "1700000000", "1700000001"),
        (["attestrum/report.json"], "manifest.parquet", "another name"),
        ([*DESCRIPTIONS, "attestrum/report.json"], "MIT", "ISC"),
        (DESCRIPTIONS, "attestrum", "theirs"),
    ],
)
def test_an_edit_that_keeps_the_files_well_formed_is_caught(publish, attestrum, names, old, new):
    publish("--unsigned", "--source-date-epoch", 1_700_000_000, "--cite-as", "Us (2023)")
    for name in names:
        replace_in(f"hub/{name}", old, new)
    attestrum("verify", "hub", code=6)


def test_a_later_format_is_not_judged(publish, attestrum):
    publish("--unsigned")
    replace_in("hub/croissant.json", "attestrum-publication/1", "attestrum-publication/2")
    attestrum("verify", "hub", code=8)


def test_a_card_that_shows_another_key_fails(publish, attestrum, monkeypatch):
    theirs = "".join(Path("theirs.pub").read_text().splitlines()[1:-1])
    monkeypatch.setattr("attestrum_engine.verifying.publish.key_text", lambda _: theirs)
    publish(*KEY)
    attestrum("verify", "hub", *KEY, code=6)


def test_the_name_is_vouched_for_only_once_the_folder_is_signed(publish, attestrum):
    publish(*KEY)
    attestrum("verify", "hub", code=2)
    attestrum("verify", "hub", "--key", "theirs.pub", code=6)
    assert "NOT signed: the name" in attestrum("verify", "hub", *KEY).out
    before = tree("hub")
    attestrum("sign", "hub", "--key", "ours.key")
    assert tree("hub").keys() - before.keys() == {"bundle.sigstore.json"}
    assert "NOT signed" not in attestrum("verify", "hub", *KEY).out
    attestrum("verify", "hub/bundle.sigstore.json", "v/manifest.parquet", *KEY)

    publish(*KEY, name="someone/else", out="renamed")
    shutil.copytree("renamed", "hub", dirs_exist_ok=True)
    assert "is not the file that was signed" in attestrum("verify", "hub", *KEY, code=6).out


def test_every_command_takes_the_folder_for_its_manifest(publish, attestrum):
    publish("--unsigned")
    attestrum("seal", "c.jsonl", "--out", "next", "--license", "ISC")
    one = json.loads(attestrum("list", "v").out.splitlines()[0])["document_id"]
    for folder in "v", "hub":
        for command in (
            "{0} next --export {0}-out/changes",
            "compose --manifest {0} --out {0}-out/composed",
            "list {0} --out {0}-out/rows.csv",
            "merge {0} --out {0}-out/merged",
            "disclose {0} --template eu --out {0}-out/form",
            "dossier {0} --out {0}-out/dossier",
            f"prove {{0}} {one} --out {{0}}-out/proofs",
        ):
            attestrum(*command.format(folder).split())
    assert tree("hub-out") == tree("v-out")
    assert "secret text" in attestrum("show", "hub", one).out
    assert attestrum("history", "hub", "next").out.count("attestrum") == 0
    attestrum("verify", "hub", "--corpus", "c.jsonl", "--store", ".attestrum")
    attestrum("verify", "hub/README.md", "v/manifest.parquet")
    attestrum("sign", "hub-out/changes", "hub", "next", "--key", "ours.key")
    attestrum("verify", "hub-out/changes", "hub", "next", *KEY)


def test_the_folder_verifies_as_hf_download_leaves_it(publish, attestrum, monkeypatch):
    publish(*KEY)
    for number, (name, data) in enumerate(tree("hub").items()):
        corpora.put(f"hub/.cache/huggingface/download/{name}.metadata", "commit\netag\n0\n")
        blob = Path(corpora.put(f"cached/blobs/{number}", data)).absolute()
        Path("cached/snapshot", name).parent.mkdir(parents=True, exist_ok=True)
        Path("cached/snapshot", name).symlink_to(blob)
    corpora.put("hub/.gitattributes", "*.parquet filter=lfs diff=lfs merge=lfs -text\n")
    verdict = json.loads(attestrum("verify", "hub", *KEY, "--json").out)
    assert (verdict["verdict"], verdict["not_covered"]) == (
        "signed",
        ["hub/.cache/", "hub/.gitattributes"],
    )
    assert "Not covered" not in attestrum("verify", "cached/snapshot", *KEY).out
    assert not publish(*KEY).err
    monkeypatch.chdir("hub")
    attestrum("verify", ".", "--key", "../ours.pub")


def test_kept_fields_are_withheld_and_the_folder_says_so(kept, attestrum):
    assert sorted(tree("hub")) == sorted(UNSIGNED)
    assert not any(b"Author-One" in data for data in tree("hub").values())
    assert "**withheld**: author" in Path("hub/README.md").read_text()
    for path in "hub", "hub/attestrum", "hub/attestrum/manifest.parquet":
        assert "withheld" in attestrum("verify", path, "--corpus", "c.jsonl").out
    assert "author (withheld" in attestrum("inspect", "hub").out
    for versions in ["hub"], ["k", "hub"], ["hub", "k"]:
        assert "author" not in attestrum("list", *versions).out
        run = attestrum("list", *versions, "--where", "fields.author IS NULL", code=2)
        assert "withheld" in run.err
    attestrum("publish", "hub", "--name", "my-org/corpus", "--out", "again")
    assert tree("again") == tree("hub")

    shutil.copy("k/fields.parquet", "hub/attestrum")
    assert "Author-One" in attestrum("list", "hub", "--columns", "fields.author").out
    assert "withheld" not in attestrum("verify", "hub").out
    Path("hub/attestrum/fields.parquet").write_bytes(b"PAR1")
    attestrum("verify", "hub", code=6)


def test_kept_fields_that_were_lost_still_fail(kept, publish, attestrum):
    publish("--with-fields", manifest="k", out="full")
    assert "Author-One" in attestrum("list", "full", "--columns", "fields.author").out
    attestrum("verify", "full")
    shutil.copy("hub/croissant.json", ".")
    for folder in "k", "full/attestrum":
        Path(folder, "fields.parquet").unlink()
        assert "is missing" in attestrum("verify", folder.partition("/")[0], code=6).out
    publish(manifest="k", out="other", code=6)


def test_the_folder_opens_and_verifies_on_the_hub(kept, attestrum, web, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", web.url)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    monkeypatch.setattr("attestrum_engine.base.remote.hub.get_token", lambda: None)
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    attestrum("sign", "hub", "--key", "ours.key")
    server, url = Hub(web), f"hf://{REPOSITORY}"
    server.commit(tree("hub"))
    assert f"{url}/README.md" in attestrum("verify", url, *KEY).out
    for path in url, f"{url}/attestrum/manifest.parquet":
        assert "withheld" in attestrum("inspect", path).out
    server.commit(tree("hub") | {"README.md": b"# Another card"})
    attestrum("verify", url, *KEY, code=6)


def test_what_earlier_releases_stored_can_be_published(attestrum):
    shutil.copytree(PROJECT / "tests/stored/0.1.0", Path.cwd(), dirs_exist_ok=True)
    attestrum("publish", "v2", "--name", "a/b", "--out", "hub", "--key", "release.pub")
    attestrum("verify", "hub", "--key", "release.pub")
