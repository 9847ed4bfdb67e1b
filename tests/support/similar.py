"""Texts that are like each other in many ways."""

from tests.support.texts import prose


def changed(random, text, count):
    words = text.split()
    for place in random.sample(range(len(words)), min(count, len(words))):
        words[place] = f"x{random.randrange(10**9)}"
    return " ".join(words)


def mixed_texts(random, families):
    """Families of edits of edits: short and long, repetitive, in Han, and with no words."""
    texts = ["", "?!", "— …"]
    for _ in range(families):
        length = random.choice([1, 4, 5, 9, 30, 120, 300])
        family = [prose(random, length, random.choice([3, 5000, 5000]))]
        for _ in range(random.randrange(7)):
            text = random.choice(family)
            edits = [
                changed(random, text, random.randint(1, 4)),
                f"{text} {prose(random, random.randint(1, 1 + length // 3))}",
                text.upper().replace(" ", ", "),
            ]
            family.append(random.choice(edits))
        texts += map(_in_han, family) if random.random() < 0.2 else family
    return texts


def _in_han(text):
    numbers = [int(word.strip("wxWX,")) for word in text.split()]
    return "".join(chr(0x4E00 + number % 20_000) for number in numbers)


def shrink(monkeypatch, random):
    """Sizes of batches, on which no answer may depend."""
    for name, sizes in {
        "buckets.SORTED_AT_ONCE": (40, 1 << 20),
        "clusters.STEP": (7, 1000),
        "crowds.STEP": (7, 1000),
        "linking.PAIRS_AT_ONCE": (5, 1000),
        "linking.ORDERED_AT_ONCE": (7, 1000),
        "verdicts.STEP": (5, 1000),
        "pairs.PAIRS_AT_ONCE": (5, 1000),
        "run_sets.RUNS_AT_ONCE": (100, 3000),
        "signatures.STEP": (9, 1000),
        "signatures.TEXTS_AT_ONCE": (3, 1000),
    }.items():
        monkeypatch.setattr(f"attestrum_engine.content.similar.{name}", random.choice(sizes))
