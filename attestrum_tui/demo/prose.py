"""Made-up text that reads like prose. Two seeds give texts that share hardly any run of words."""

import re
from collections.abc import Sequence
from random import Random


class Dice:
    """Seeded choices. They use only `Random.random`, which alone is the same in every Python."""

    def __init__(self, seed: str) -> None:
        self._random = Random(seed).random

    def below(self, limit: int) -> int:
        return int(self._random() * limit)

    def one_of(self, choices: Sequence[str]) -> str:
        return choices[self.below(len(choices))]


_PHRASES = {
    "who": "the ferryman|the miller|a surveyor|the beekeeper|our neighbour|the lock keeper|a mason|"
    "the printer|an apprentice|the shepherd|a weaver|the harbour pilot|the gardener|a carter",
    "did": "measured|repaired|painted|sketched|inspected|cleared|rebuilt|described|borrowed|"
    "photographed|moved|tarred|sold|uncovered|tested|cleaned",
    "do": "measure|repair|paint|replace|inspect|clear|rebuild|move|shelter|sell|strengthen",
    "old": "old|narrow|wooden|leaning|rusty|northern|smaller|borrowed|mossy|second|iron|damaged",
    "thing": "footbridge|sluice|boathouse|handcart|weather vane|cider press|gate|landing stage|"
    "water wheel|signpost|loom|rain gauge|ladder|trough|bell frame|skiff",
    "where": "by the weir|behind the chapel|at the crossroads|below the orchard|near the quarry|"
    "on the towpath|beside the school|above the ford|in the lower meadow|outside the tannery",
    "when": "last spring|before dawn|after the harvest|on market day|in late autumn|that winter|"
    "during the thaw|at low tide|a week later|towards evening|in the dry season|after the storm",
    "why": "the timber had split|nobody else would|the river was rising|the council had asked|"
    "frost was expected|the paint had peeled|visitors were coming|the ground had shifted",
    "how": "slowly|twice|by hand|with care|in a hurry|without help|by lamplight|at some cost",
    "wer": "der Fährmann|die Müllerin|ein Maurer|unser Nachbar|die Gärtnerin|der Schäfer",
    "was": "die alte Brücke|das Bootshaus|den schmalen Steg|das Wasserrad|die Scheune|den Zaun",
    "wann": "im Frühjahr|nach der Ernte|am Markttag|vor dem Winter|gegen Abend|nach dem Sturm",
    "wo": "am Wehr|hinter der Kirche|neben der Schule|unten am Fluss|beim Steinbruch",
    "getan": "ausgebessert|gestrichen|vermessen|gezeichnet|geprüft|abgerissen|wieder aufgebaut",
    "goods": "apples|bricks|candles|eggs|nails|pears|planks|tiles|jars|ropes|loaves|buttons",
    "boxes": "crates|baskets|sacks|barrels|trays|boxes",
}
_CHOICES = {slot: phrases.split("|") for slot, phrases in _PHRASES.items()}
_SENTENCES = {
    "en": (
        "{when}, {who} {did} the {old} {thing} {where}.",
        "{who} {did} the {thing} {how}, because {why}.",
        "the {old} {thing} {where} had stood for {n} years.",
        "it took {n} days to {do} the {old} {thing}, and {who} {did} it {when}.",
        "{who} wanted to {do} the {thing} {when}, but {why}.",
        "some say that {who} {did} the {old} {thing} {how}.",
        "{where}, {n} paces from the {thing}, {who} kept {goods} in {old} {boxes}.",
        "since {why}, {who} agreed to {do} the {thing} {how}.",
    ),
    "de": (
        "{wann} hat {wer} {was} {wo} {getan}.",
        "{wer} hat {was} {wann} in {n} Tagen {getan}.",
        "man erzählt sich, dass {wer} {was} {wo} schon {n} Mal {getan} hat.",
    ),
}
_SLOT = re.compile(r"\{(\w+)\}")


def filled(dice: Dice, pattern: str) -> str:
    def phrase(slot: re.Match[str]) -> str:
        return str(2 + dice.below(60)) if slot[1] == "n" else dice.one_of(_CHOICES[slot[1]])

    text = _SLOT.sub(phrase, pattern)
    return text[0].upper() + text[1:]


def paragraph(dice: Dice, language: str = "en") -> str:
    patterns = _SENTENCES[language]
    first = dice.below(len(patterns))
    chosen = [patterns[(first + 5 * step) % len(patterns)] for step in range(3 + dice.below(2))]
    return " ".join(filled(dice, pattern) for pattern in chosen)


def article(seed: str, paragraphs: int = 4, language: str = "en") -> str:
    dice = Dice(seed)
    title = filled(dice, "the {old} {thing} {where}" if language == "en" else "{wer} {wo}")
    return "\n\n".join([title, *(paragraph(dice, language) for _ in range(paragraphs))])


def word_problem(seed: str) -> dict[str, str]:
    dice = Dice(seed)
    goods, boxes = dice.one_of(_CHOICES["goods"]), dice.one_of(_CHOICES["boxes"])
    count, each, lost = 3 + dice.below(40), 12 + dice.below(80), 2 + dice.below(30)
    packed = count * each
    return {
        "question": filled(
            dice,
            f"{{when}}, {{who}} fills {count} {boxes} with {each} {goods} each, and then loses "
            f"{lost} {goods} {{where}}. How many {goods} are left?",
        ),
        "answer": f"The {count} {boxes} hold {count} * {each} = {packed} {goods}. Without the "
        f"{lost} that were lost, {packed - lost} {goods} are left.",
    }
