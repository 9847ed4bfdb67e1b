from random import Random

import pytest
from blake3 import blake3

from attestrum_engine.sources.wikitext import detokenise
from tests.support.corpora import save

TOKENS = """a b 1 22 1a , . ; : : : ! ? % ) ] } ’ n't n’t 's ’s '
( [ { ‘ $ £ € ¥ " " `` '' @-@ @,@ @.@ -- / (a a) ...""".split()  # noqa: SIM905


def token_by_token(line):
    for old, new in (" @-@ ", "-"), (" @,@ ", ","), (" @.@ ", "."), (" -- ", "—"), (" / ", "/"):
        line = line.replace(old, new)
    tokens, text, is_glued, is_open = line.split(), "", True, False
    for at, token in enumerate(tokens):
        left = token in [*",.;:!?%)]}’", "n't", "n’t"] or (len(token) > 1 and token[0] in "'’")
        right = token in [*"([{‘$£€¥", "``"]
        if token == '"':
            left, right, is_open = is_open, not is_open, not is_open
        if token == ":" and 0 < at < len(tokens) - 1:
            right = tokens[at - 1][-1].isdigit() and tokens[at + 1][0].isdigit()
        text += " " * (not left and not is_glued) + ('"' if token in ("``", "''") else token)
        is_glued = right
    return text


@pytest.mark.parametrize("seed", range(4))
def test_detokenising_follows_the_rules_token_by_token(seed):
    random = Random(seed)
    for _ in range(5000):
        line = "".join(
            token + random.choice([" "] * 9 + ["\xa0 ", "\t"])
            for token in random.choices(TOKENS, k=random.randrange(9))
        )
        assert detokenise(line) == token_by_token(line), line


def test_titles_and_numbering_carry_across_shards(sealed):
    first = [
        "one two three four five",
        " = Cats ( band ) = \n",
        " = = Part = = ",
        "too short , this",
        "a b c d e",
    ]
    second = ["= x ; y =", "", "f g h i j .", "= Cats ( band ) =", "k l m n o"]
    for name, lines in ("c/0.parquet", first), ("c/1.parquet", second):
        save(name, [{"text": line} for line in lines])
    rows = sealed("c", "--recipe", "wikitext")
    places = ["_unknown#p1", "Cats_(band)#p1", "Cats_(band)#p2", "Cats_(band)-2#p1"]
    assert [row["source_url"] for row in rows] == [f"wikipedia://{place}" for place in places]
    assert rows[2]["document_id"] == blake3(b"f g h i j.").digest()
    labels = {
        (
            row["mime_type"],
            row["source_type"],
            row["source_dataset_id"],
            row["license_spdx"],
            row["language"],
        )
        for row in rows
    }
    assert labels == {("text/plain", 1, "wikitext-103-raw-v1", "CC-BY-SA-3.0", "en")}
