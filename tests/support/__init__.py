"""Builders, servers and naive implementations that the tests compare the product with."""

import os
import shutil
import sys
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "attestrum_tui"]
TOOLS = Path(os.environ.get("ATTESTRUM_TOOLS", PROJECT / ".tools"))


def tool(name):
    found = shutil.which(name, path=TOOLS / "conda" / "bin") or shutil.which(name)
    return found or pytest.skip(f"needs {name}; `make tools` installs it")


def tree(folder):
    """Every file under a folder, with its bytes."""
    files = sorted(path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
