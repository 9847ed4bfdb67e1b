"""A manifest whose footer other commands refuse is neither consistent nor signed."""

from pathlib import Path

import pytest

from tests.support.corpora import save


@pytest.mark.parametrize(
    ("sound", "damaged"), [(b'"none"', b'"nonf"'), (b'"options":', b'"options";')]
)
def test_a_flipped_bit_in_the_footer_fails(attestrum, monkeypatch, sound, damaged):
    save("d.jsonl", [{"text": "a", "robots_disallow": False}, {"text": "b"}])
    attestrum("seal", "d.jsonl", "--out", "v")
    file = Path("v/manifest.parquet")
    file.write_bytes(file.read_bytes().replace(sound, damaged))
    assert "in its footer is damaged" in attestrum("verify", "v", code=6).out

    monkeypatch.setenv("COSIGN_PASSWORD", "a password")
    attestrum("keygen", "--out", "k")
    attestrum("sign", "v", "--key", "k.key", code=6)
