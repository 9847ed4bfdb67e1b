import shutil
from pathlib import Path

import pytest

import attestrum_engine as engine
from attestrum_engine.signing.keys import private_key


@pytest.fixture(scope="session")
def key_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    for name in "ours", "theirs":
        engine.keygen(folder / name, "a test password")
    return folder


@pytest.fixture
def keys(key_folder):
    shutil.copytree(key_folder, Path.cwd(), dirs_exist_ok=True)


@pytest.fixture(scope="session")
def decrypted_keys(key_folder):
    return {
        f"{name}.key": private_key(key_folder / f"{name}.key", lambda: "a test password")
        for name in ("ours", "theirs")
    }


@pytest.fixture
def unlocked_keys(decrypted_keys, monkeypatch):
    """Spares each signature the key derivation, which is slow on purpose."""
    monkeypatch.setattr(
        "attestrum_engine.signing.keys.private_key", lambda path, _: decrypted_keys[str(path)]
    )
