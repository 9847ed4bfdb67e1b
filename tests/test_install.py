"""The built package, outside the checkout. Its dependencies are those of this environment."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from attestrum_engine.base.version import VERSION
from tests.support import PROJECT, corpora, tree

PACKAGES = ("attestrum_engine", "attestrum_tui")
PACKAGED = (*PACKAGES, "pyproject.toml", "README.md", "LICENSE")
IGNORED = shutil.ignore_patterns("__pycache__")
ATTESTRUM = "site/bin/attestrum"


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


def copy_checkout():
    Path("checkout").mkdir()
    for name in PACKAGED:
        if (PROJECT / name).is_dir():
            shutil.copytree(PROJECT / name, Path("checkout", name), ignore=IGNORED)
        else:
            shutil.copy(PROJECT / name, "checkout")


@contextmanager
def installed(package):
    """Gives a way to run Python with the package, when neither it nor the home can be written."""
    pip("install", "--target", "site", package)
    sources = {path: data for path, data in tree("checkout").items() if path.startswith(PACKAGES)}
    shutil.rmtree("checkout")
    site = tree("site")
    assert {path for path, data in sources.items() if site.get(path) != data} == set()

    Path("home").mkdir()
    if os.name == "posix" and os.geteuid() == 0:  # No permission stops root, but a file does.
        for name in ".cache", "Library":
            Path("home", name).touch()
    home = tree("home")
    unset = "ATTESTRUM_CACHE", "NUMBA_CACHE_DIR", "XDG_CACHE_HOME"
    environment = {name: value for name, value in os.environ.items() if name not in unset} | {
        "HOME": str(Path("home").absolute()),
        "PYTHONPATH": str(Path("site").absolute()),
    }
    run("chmod", "-R", "a-w", "site", "home")
    try:
        yield lambda *arguments: run(sys.executable, *arguments, env=environment)
    finally:
        run("chmod", "-R", "u+w", "site", "home")
    assert (tree("site"), tree("home")) == (site, home)


@pytest.mark.slow
def test_from_a_git_url():
    copy_checkout()
    git = "git -C checkout -c user.name=Tests -c user.email=tests@attestrum.example"
    for arguments in "init", "add .", "commit --message All":
        run(*git.split(), *arguments.split())
    with installed(f"git+{Path('checkout').absolute().as_uri()}") as python:
        assert python(ATTESTRUM, "--version") == f"attestrum {VERSION}\n"
        assert "added 358" in python(ATTESTRUM, "demo")


@pytest.mark.slow
def test_from_a_wheel():
    copy_checkout()
    pip("wheel", "./checkout")
    (wheel,) = Path().glob("*.whl")
    assert any(name.endswith("/LICENSE") for name in zipfile.ZipFile(wheel).namelist())
    corpora.save("a.jsonl", corpora.mixed_records(110_000))  # Enough rows to compile the kernel.
    corpora.save("b.jsonl", [{"text": "Write to miller@millrace.org about the old mill."}])
    with installed(wheel) as python:
        assert "site" in Path(python("-c", "import attestrum_engine as e; print(e.__file__)")).parts
        for command in (
            "seal a.jsonl --out v1 --workers 2",
            "v1 v1 --export out",
            "verify out v1 v1",
            "disclose v1 --template eu --out form",
            "seal b.jsonl --out v2",
        ):
            python(ATTESTRUM, *command.split())
        summary = python(ATTESTRUM, "scan", "v2", "--out", "scan")
        assert re.search("hold an e-mail address +1 ", summary), summary
