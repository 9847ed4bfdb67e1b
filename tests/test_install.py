"""The built package, outside the checkout. Its dependencies are those of this environment."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from attestrum_engine.base.version import VERSION
from tests.support import PROJECT, corpora, tree

PACKAGED = ("attestrum_engine", "attestrum_tui", "pyproject.toml", "README.md", "LICENSE")


def run(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def pip(command, *arguments):
    run(
        sys.executable,
        "-m",
        "pip",
        command,
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        *arguments,
    )


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_and_the_main_job_run_without_writing_to_the_install(source):
    Path("checkout").mkdir()
    for name in PACKAGED:
        (shutil.copytree if (PROJECT / name).is_dir() else shutil.copy)(
            PROJECT / name, Path("checkout", name)
        )
    if source == "git":
        git = (
            "git",
            "-C",
            "checkout",
            "-c",
            "user.name=Tests",
            "-c",
            "user.email=tests@attestrum.example",
        )
        for arguments in ["init"], ["add", "."], ["commit", "--message", "All"]:
            run(*git, *arguments)
        package = f"git+{Path('checkout').absolute().as_uri()}"
    else:
        pip("wheel", "./checkout")
        (package,) = Path().glob("*.whl")
        assert {"py.typed", "LICENSE", "app.tcss", "eu.j2"} <= {
            Path(name).name for name in zipfile.ZipFile(package).namelist()
        }
    pip("install", "--target", "site", package)
    shutil.rmtree("checkout")
    installed = tree("site")
    run("chmod", "-R", "a-w", "site")

    def python(*arguments):
        return run(
            sys.executable,
            *arguments,
            env=os.environ | {"PYTHONPATH": str(Path("site").absolute())},
        )

    assert "site" in Path(python("-c", "import attestrum_engine as e; print(e.__file__)")).parts
    assert python("site/bin/attestrum", "--version") == f"attestrum {VERSION}\n"
    assert "added 358" in python("site/bin/attestrum", "demo")
    corpora.save("a.jsonl", corpora.mixed_records(110_000))  # Enough rows to compile the kernel.
    for command in (
        "seal a.jsonl --out v1 --workers 2",
        "v1 v1 --export out",
        "verify out v1 v1",
        "disclose v1 --template eu --out form",
    ):
        python("site/bin/attestrum", *command.split())
    assert tree("site") == installed
    run("chmod", "-R", "u+w", "site")
