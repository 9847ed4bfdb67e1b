import shutil
from pathlib import Path

import pytest

import attestrum_engine as engine


@pytest.fixture(scope="session")
def key_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    for name in "ours", "theirs":
        engine.keygen(folder / name, "a test password")
    return folder


@pytest.fixture
def keys(key_folder):
    shutil.copytree(key_folder, Path.cwd(), dirs_exist_ok=True)
