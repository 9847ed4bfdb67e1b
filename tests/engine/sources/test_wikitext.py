import re
from collections import Counter
from pathlib import Path
from random import Random

import pytest
from blake3 import blake3

from attestrum_engine.sources.wikitext.detokenising import detokenised
from tests.support.corpora import save

TOKENS = """a b 1 22 1a , . ; : : : ! ? % ) ] } ’ n't n’t 's ’s ' n’ts n'
( [ { ‘ $ £ € ¥ " " `` '' @-@ @,@ @.@ -- / (a a) ... - @ ``` ''' ’’ "a — é ² ٣ 😀 = =
\0 \0, \x01, \u200b \u180e \ufeffa \u3001 ¡ ’longer""".split()  # noqa: SIM905
TOKENS += ["\x1c", "a\x1fb", ""]
WHITE_SPACE = "".join(
    c for c in map(chr, range(0x3001)) if c.isspace() and not "\x1c" <= c <= "\x1f"
)


def hostile_line(random):
    spaces = [" "] * 9 + ["", "  ", *random.choices(WHITE_SPACE.replace("\n", ""), k=2)]
    tokens = random.choices(TOKENS, k=random.randrange(14))
    return random.choice(spaces) + "".join(token + random.choice(spaces) for token in tokens)


def token_by_token(line):
    line = line.strip(WHITE_SPACE)
    for old, new in (" @-@ ", "-"), (" @,@ ", ","), (" @.@ ", "."), (" -- ", "—"), (" / ", "/"):
        line = line.replace(old, new)
    tokens = re.findall(f"[^{WHITE_SPACE}]+", line)
    text, is_glued, is_open = "", True, False
    for at, token in enumerate(tokens):
        left = token in [*",.;:!?%)]}’", "n't", "n’t"] or (len(token) > 1 and token[0] in "'’")
        right = token in [*"([{‘$£€¥", "``"]
        if token == '"':
            left, right, is_open = is_open, not is_open, not is_open
        if token == ":" and 0 < at < len(tokens) - 1:
            right = {tokens[at - 1][-1], tokens[at + 1][0]} <= set("0123456789")
        text += " " * (not left and not is_glued) + ('"' if token in ("``", "''") else token)
        is_glued = right
    return text


@pytest.mark.parametrize("seed", range(4))
def test_detokenising_follows_the_rules_token_by_token(seed):
    random = Random(seed)
    lines = [hostile_line(random) for _ in range(5000)]
    texts, words = detokenised([line.encode() for line in lines])
    for line, text, count in zip(lines, texts.to_pylist(), words, strict=True):
        assert text.decode() == token_by_token(line), line
        assert count == text.count(b" ") + 1


def line_by_line(lines):
    slug, number, seen = "_unknown", 0, Counter()
    for line in (line.strip(WHITE_SPACE) for line in lines):
        heading = line[1:-1].strip(WHITE_SPACE) if line[:1] == "=" == line[-1] else ""
        if not heading and token_by_token(line).count(" ") >= 4:
            number += 1
            yield f"wikipedia://{slug}#p{number}", blake3(token_by_token(line).encode()).digest()
        elif heading and not (heading[0] == "=" == heading[-1] or ";" in heading):
            slug, number = token_by_token(line.strip("=")).replace(" ", "_"), 0
            seen[slug] += 1
            slug += f"-{seen[slug]}" if seen[slug] > 1 else ""


@pytest.mark.parametrize("name", ["w.txt", "w.parquet", "w.jsonl"])
@pytest.mark.parametrize("seed", range(2))
def test_passages_follow_the_rules_line_by_line(sealed, monkeypatch, seed, name):
    random = Random(seed)
    monkeypatch.setattr("attestrum_engine.sources.formats.json_lines.READ_BYTES", 700)
    monkeypatch.setattr("attestrum_engine.sources.documents.BLOCK_BYTES", [300, 5000][seed])
    headings = [
        " = A = ",
        "\u3000=\xa0A ( b )=\u2003",
        "= = B = =",
        "= ; =",
        "=",
        "= =",
        "===",
        "==a=",
    ]
    lines = [
        random.choice(headings) if random.random() < 0.1 else hostile_line(random)
        for _ in range(1500)
    ]
    if name == "w.txt":
        Path(name).write_bytes("\n".join(lines).encode())
    else:
        save(name, [{"text": "\n".join(lines[at : at + 2])} for at in range(0, len(lines), 2)])
    rows = sealed(name, "--recipe", "wikitext")
    assert [(row["source_url"], row["document_id"]) for row in rows] == list(line_by_line(lines))


def test_text_that_is_not_utf8_is_refused_by_name(attestrum):
    Path("a.txt").write_bytes(b"one two three four five\n")
    Path("b.txt").write_bytes(b"caf\xe9\n")
    result = attestrum("seal", "a.txt", "b.txt", "--recipe", "wikitext", "--out", "v", code=1)
    assert "b.txt: is damaged or cut off: it is not UTF-8 text" in result.err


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
