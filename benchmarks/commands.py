"""The commands, against their targets and on shapes that nothing was tuned to."""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

from benchmarks import inputs
from benchmarks.timing import HERE, attestrum, heading, once, report, script, timed

POLICY = HERE / "policy.toml"


def reading() -> None:
    heading("Reading manifests of 10M rows")
    old, new = inputs.manifests()
    duckdb = "DuckDB, no root", timed(script("baselines.py", f"compose {old}"))
    compose = timed(attestrum(f"compose --manifest {old} --out work"))
    report("`compose`", compose, duckdb, ratio=1.25, megabytes=500)
    proofs = timed(attestrum(f"prove {old} {' '.join(_some_ids(old))} --out work"))
    report("`prove`, 1,000 ids", proofs, ("`compose`", compose), ratio=1.5, megabytes=500)
    answers = timed(attestrum(f"lookup {_long_list(new)} {old}"))
    report("`lookup`, 1M URLs", answers, ("`compose`", compose), ratio=4, megabytes=500)
    report("`inspect`", timed(attestrum(f"inspect {old}")), duckdb)
    duckdb = "DuckDB, no roots", timed(script("baselines.py", f"diff {old} {new}"))
    report("`diff`", timed(attestrum(f"diff {old} {new}")), duckdb, ratio=1 / 4, megabytes=500)
    export = timed(attestrum(f"{old} {new} --export work"))
    report("`--export`, two versions", export, duckdb)
    report("`verify` that export", timed(attestrum(f"verify work {old} {new}"), keep=True))
    report(
        "`--export --policy`, ten rules",
        timed(attestrum(f"{old} {new} --export work --policy {POLICY}")),
        ("`--export`", export),
        ratio=1.5,
    )
    plain = "pyarrow and our root", timed(script("baselines.py", f"read {old}"))
    report("`verify`", timed(attestrum(f"verify {old}")), plain, ratio=1.5, megabytes=500)
    if not Path("release.key").exists():
        once(attestrum("keygen --out release"))
    report(
        "`sign --key`",
        timed(attestrum(f"sign {old} --key release.key --out work/bundle.json")),
        plain,
    )
    report(
        "`verify --key`",
        timed(attestrum(f"verify work/bundle.json {old} --key release.pub"), keep=True),
        plain,
    )
    domains = inputs.shape("domains-1000000", old)
    for template in "eu", "ab2013":
        form = timed(attestrum(f"disclose {domains} --template {template} --out work"))
        report(f"`disclose` {template}, 1M domains", form, ("`compose`", compose), ratio=3)
    parts = inputs.shape("parts-14", old)
    duckdb = "DuckDB", timed(script("baselines.py", f"merge {parts} merged.parquet"))
    report("`merge`, 14 shards", _merge(parts), duckdb, ratio=1 / 1.5, megabytes=1000)


def _long_list(manifest: str) -> Path:
    """Half of its URLs are the manifest's."""
    path = Path("urls.txt")
    if not path.exists():
        command = f"list {manifest} --sample 500000 --seed list --columns source_url"
        rows = subprocess.check_output(attestrum(command), text=True).splitlines()
        urls = (json.loads(row)["source_url"] or "https://a.example/none" for row in rows)
        path.write_text("".join(f"{url}\n{url}-other\n" for url in urls))
    return path


def _some_ids(manifest: str) -> list[str]:
    """500 that are there, and 500 that are not."""
    rows = subprocess.check_output(
        attestrum(f"list {manifest} --sample 500 --seed proofs --columns document_id"), text=True
    )
    present = [json.loads(row)["document_id"] for row in rows.splitlines()]
    return [*present, *(one[::-1] for one in present)]


def _merge(folder: str):
    return timed(
        attestrum(f"merge {' '.join(sorted(map(str, Path(folder).iterdir())))} --out work")
    )


def _seal(source: str, options: str = "--no-store"):
    return timed(attestrum(f"seal {source} --out work/sealed {options}"))


def sealing() -> None:
    heading("Sealing 822,559 documents, 544 MB")
    text, store = inputs.text(), "--store work/store"
    hashing = "read and hash", timed(script("baselines.py", f"hash {text}"))
    bare = _seal(text)
    report("Parquet, `--no-store`", bare, hashing, ratio=0.9, megabytes=1000)
    local = _seal(text, store)
    report("Parquet", local, hashing, ratio=1.2, megabytes=1000)
    report("Parquet, two Dask workers", _on_cluster(text, store), ("local", local), ratio=1.3)
    gzip, zstd = _seal(inputs.shape("gz", text)), _seal(inputs.shape("zst", text))
    report("One `.jsonl.gz`, `--no-store`", gzip, hashing, ratio=1.3, megabytes=1000)
    report("One `.jsonl.zst`, `--no-store`", zstd, hashing, megabytes=1000)
    recipe = _seal(inputs.shape("wikitext", text), "--recipe wikitext --no-store")
    report("`--recipe wikitext --no-store`", recipe, hashing, ratio=2, megabytes=1000)

    sealed = inputs.sealed_text()
    report(
        "`verify --corpus`",
        timed(attestrum(f"verify {sealed} --corpus {text}")),
        ("`seal --no-store`", bare),
        ratio=1.0,
    )
    report("`verify --store`", timed(attestrum(f"verify {sealed} --store store")), hashing)
    listed = subprocess.check_output(
        attestrum(f"list {sealed} --where 'input_ordinal = 500000'"), text=True
    )
    report(
        "`show`", timed(attestrum(f"show {sealed} {listed.split(chr(34))[3][:12]} --store store"))
    )

    files = inputs.shape("files-100000", text)
    report("100,000 small files", _seal(files, store), ("`dvc add`", _dvc(files)), ratio=1 / 5)
    report(
        "Ten times the documents",
        _seal(inputs.text(10 * inputs.WIKITEXT_DOCUMENTS), store),
        ("a tenth", local),
        megabytes=1000,
    )


def _dvc(files: str):
    shutil.rmtree("work", ignore_errors=True)
    shutil.copytree(files, "work/files")
    once([inputs.rival("dvc"), "init", "--no-scm", "--quiet"], "work")
    return once([inputs.rival("dvc"), "add", "files", "--quiet"], "work")


def _on_cluster(source: str, options: str):
    dask, quiet = [sys.executable, "-m", "dask"], {"stderr": subprocess.DEVNULL}
    address = "127.0.0.1:18786"
    scheduler = subprocess.Popen(
        [
            *dask,
            "scheduler",
            "--host",
            address,
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
        ],
        **quiet,
    )
    workers = subprocess.Popen(
        [
            *dask,
            "worker",
            address,
            "--host",
            "127.0.0.1",
            "--no-dashboard",
            "--nworkers=2",
            "--nthreads=1",
        ],
        **quiet,
    )
    try:
        time.sleep(5)
        return _seal(source, f"{options} --scheduler {address}")
    finally:
        for process in workers, scheduler:
            process.terminate()
            process.wait()


def shapes() -> None:
    heading("Shapes that nothing was tuned to, 10M rows")
    old, new = inputs.manifests()
    for title, name in {
        "200,000 licences": "labels-200000",
        "half are one document": "copies",
        "one row group": "one_group",
        "nothing in common": "disjoint",
    }.items():
        manifest = f"{inputs.shape(name, old)}/manifest.parquet"
        if name != "disjoint":
            duckdb = "DuckDB, no root", timed(script("baselines.py", f"compose {manifest}"))
            report(
                f"`compose`, {title}",
                timed(attestrum(f"compose --manifest {manifest} --out work")),
                duckdb,
            )
        duckdb = "DuckDB, no roots", once(script("baselines.py", f"diff {old} {manifest}"))
        report(f"`diff`, {title}", timed(attestrum(f"diff {old} {manifest}")), duckdb)
        report(
            f"`--policy`, {title}",
            timed(attestrum(f"{new} {manifest} --export work --policy {POLICY}")),
        )
    report("`merge`, 1,000 shards", _merge(inputs.shape("parts-1000", old)))
    for count in 10_000, 100_000:
        report(
            f"`seal`, {count:,} shards of 5 records",
            _seal(inputs.shape(f"shards-{count}", inputs.text())),
        )


def tiny() -> None:
    heading("Commands on 2,000 rows")
    old, new = inputs.tiny()
    if not Path("release.key").exists():
        once(attestrum("keygen --out release"))
    floor = "importing pyarrow", timed([sys.executable, "-c", "import pyarrow.parquet"])
    for name, arguments in {
        "--help": "--help",
        "demo": "demo",
        "seal": "seal demo/v1.jsonl --out work/sealed --store work/store",
        "merge": f"merge {old} {new} --out work",
        "compose": f"compose --manifest {old} --out work",
        "diff": f"diff {old} {new}",
        "inspect": f"inspect {old}",
        "--export --policy": f"{old} {new} --export work --policy {POLICY}",
        "list --where": f"list {old} --where 'copies > 1'",
        "show": f"show {old} 15495547",
        "verify": f"verify {old}",
        "keygen": "keygen --out work/key",
        "sign": f"sign {old} --key release.key --out work/bundle.json",
        "disclose": f"disclose {old} --template eu --out work",
    }.items():
        report(f"`{name}`", timed(attestrum(arguments)), floor)


def huge() -> None:
    heading("Commands on 100M rows")
    old, new = inputs.manifests(100_000_000)
    duckdb = "DuckDB, no root", timed(script("baselines.py", f"compose {old}"))
    compose = timed(attestrum(f"compose --manifest {old} --out work"))
    report("`compose`", compose, duckdb, ratio=1.25, megabytes=500)
    report("`diff`", timed(attestrum(f"diff {old} {new}")), megabytes=500)
    report("`verify`", timed(attestrum(f"verify {old}")), megabytes=500)
