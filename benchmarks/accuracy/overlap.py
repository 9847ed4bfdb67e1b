"""Recall and precision of `overlap`, with GSM8K's items planted in a real corpus.

python -m benchmarks.accuracy.overlap REAL.jsonl GSM8K.jsonl SOCRATIC.jsonl
"""

import json
import sys
import tempfile
import textwrap
from collections import Counter
from contextlib import chdir
from pathlib import Path
from random import Random

from blake3 import blake3

import attestrum_engine as engine

EACH = 100


def _records(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8") as lines:
        return list(map(json.loads, lines))


def _edited(text: str, one_in: int, random: Random) -> str:
    return " ".join(word if random.randrange(one_in) else "something" for word in text.split())


def _forms(item: dict[str, str], random: Random) -> dict[str, object]:
    whole = f"{item['question']}\n{item['answer']}"
    return {
        "verbatim": whole,
        "re-wrapped": textwrap.fill(whole, 40, break_long_words=False),
        "upper case": whole.upper(),
        "in a JSON chat": [
            {"role": "user", "content": item["question"]},
            {"role": "assistant", "content": item["answer"]},
        ],
        "question only": item["question"],
        "1 word in 50 replaced": _edited(whole, 50, random),
        "1 word in 20 replaced": _edited(whole, 20, random),
        "1 word in 10 replaced": _edited(whole, 10, random),
    }


def _overlap(name: str, contents: list[object], probes: Path) -> engine.Overlap:
    with open(f"{name}.jsonl", "w") as file:
        file.writelines(json.dumps({"text": one}) + "\n" for one in contents)
    engine.seal(f"{name}.jsonl", name)
    return engine.overlap(name, probes)


def planted(real: Path, gsm8k: Path) -> None:
    random, items = Random(1), _records(gsm8k)
    texts = [record["text"] for record in _records(real)]
    contents: list[object] = list(texts)
    forms = [form for form in _forms(items[0], random) for _ in range(EACH)]
    numbers = random.sample(range(len(items)), len(forms))
    form_of = dict(zip(numbers, forms, strict=True))
    for number, host in zip(numbers, random.sample(range(len(texts)), len(forms)), strict=True):
        content = _forms(items[number], random)[form_of[number]]
        if isinstance(content, str):
            middle = len(texts[host]) // 2
            contents[host] = f"{texts[host][:middle]}\n{content}\n{texts[host][middle:]}"
        else:
            contents.append(content)
    verdicts: dict[str, Counter[str]] = {form: Counter() for form in [*forms, "not planted"]}
    for number, verdict in enumerate(_overlap("planted", contents, gsm8k).probes["verdict"]):
        verdicts[form_of.get(number, "not planted")][verdict] += 1
    for form, counts in verdicts.items():
        print(f"{form:24}", *(f"{counts[one]:5} {one}" for one in ("found", "partial", "absent")))


def socratic(gsm8k: Path, rewritten: Path) -> None:
    texts = ["\n".join(record.values()) for record in _records(rewritten)]
    result = _overlap("socratic", list(texts), gsm8k)
    own = [blake3(text.encode()).hexdigest() for text in texts]
    right = sum(map(str.__eq__, own, result.probes["document_id"].fill_null("")))
    print(f"Socratic: {result.verdicts}; {right} of {len(own)} name their own counterpart")


if __name__ == "__main__":
    real, gsm8k, rewritten = (Path(one).absolute() for one in sys.argv[1:])
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        planted(real, gsm8k)
        socratic(gsm8k, rewritten)
