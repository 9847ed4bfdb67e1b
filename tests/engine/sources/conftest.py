import pytest

from tests.support import manifests


@pytest.fixture
def sealed(attestrum):
    """Seals with these arguments, and returns the rows in input order."""

    def seal(*arguments):
        seal.summary = attestrum("seal", *arguments, "--out", "out", "--force", "--no-store").out
        return manifests.in_input_order("out")

    return seal


@pytest.fixture
def refused(attestrum, tmp_path):
    """Seals with these arguments, expects that to fail cleanly, and returns the message."""

    def seal(*arguments, code=1):
        message = attestrum("seal", *arguments, "--out", "refused", code=code).err
        assert not (tmp_path / "refused").exists() and not list(
            tmp_path.glob(".attestrum/segments/*")
        )
        assert message.count("\n") == 1
        return message

    return seal
