"""Versions 3 to 5, which add the things that an auditor looks for. Most come with the last.

A table such as `{3: 0, 4: 2, 5: 5}[version]` says how many of a thing each version has.
"""

import string
import textwrap
from collections.abc import Iterator

from attestrum_tui.demo.early import TUTOR, Record
from attestrum_tui.demo.prose import Dice, article, filled, paragraph, word_problem

PARAGRAPH = (
    "After the flood, the mill is grinding again, and the baker says that there will be bread for "
    "every house in the valley before the first snow. The new wheel turns more quietly than the "
    "old one did, so that people who grew up beside it now find it hard to sleep."
)
BENCHMARK = [word_problem(f"benchmark/{number}") for number in range(60)]

_OPTED_OUT: Record = {"robots_disallow": True, "included": False, "exclusion_reason": "robots.txt"}
_GENERATED: Record = {"source_type": "synthetic", "license": "CC0-1.0"}
_CODE: Record = {"source": "code", "source_type": "public_dataset", "license": "MIT"}


def _labels(place: str, **labels: object) -> Record:
    below = Dice(place).below
    return {
        "url": f"https://{place}",
        "language": "en",
        "license": None,
        "source": "web-crawl",
        "source_type": "crawl",
        "fetched_at": f"2025-{1 + below(12):02}-{1 + below(28):02}",
        "robots_disallow": False,
        "included": True,
        **labels,
    }


def _page(place: str, text: str | None = None, **labels: object) -> Record:
    return {"text": text or article(place), **_labels(place, **labels)}


def _kept(earlier: list[Record], version: int) -> Iterator[Record]:
    """The lessons are thinned out, a newspaper is dropped, and some field notes move."""
    lessons = {3: 420, 4: 300, 5: 120}[version]
    for record in earlier:
        url = str(record["url"])
        number = int(url.rpartition("/")[2])
        if TUTOR.domain in url and number > lessons:
            continue
        if "tagblatt" in url and version >= 4:
            continue
        if "fieldnotes" in url and number <= 15 and version == 5:
            yield record | {"url": url.replace(".example/", ".example/archive/")}
        else:
            yield record


def _edited(number: int, text: str) -> str:
    """One kind of edit for each range of the almanac's pages."""
    dice, paragraphs = Dice(f"edit/{number}"), text.split("\n\n")
    if number <= 18:
        return "\n\n".join(textwrap.fill(one, 60) for one in paragraphs)
    if number <= 25:
        return text.replace(", ", " – ").replace(".\n", "!\n", 1)
    if number <= 34:
        return "\n\n".join(paragraphs[:-1])
    if number <= 45:
        return f"{text}\n\n{paragraph(dice)}"
    if number <= 65:
        paragraphs[2] = f"{filled(dice, '{who} disagrees.')} {paragraphs[2].partition('. ')[2]}"
        return "\n\n".join(paragraphs).replace(" the ", " that ", 2)
    if number <= 69:
        return article(f"replacement/{number}")
    return text


def _almanac(version: int) -> Iterator[Record]:
    for number in range(1, {3: 120, 4: 200, 5: 260}[version] + 1):
        place = f"almanac.example/notes/{number}"
        text = article(place)
        if version == 5:
            if 70 <= number < 80:
                continue
            text = _edited(number, text)
            if 60 <= number <= 65:  # Only their similarity pairs these.
                place = f"almanac.example/revised/{number + 900}"
        yield _page(place, text, license="CC-BY-4.0")
    news = PARAGRAPH if version == 3 else textwrap.fill(PARAGRAPH, 48)
    yield _page("news.example/mills/88", f"The mill reopens\n\n{news}", license="CC-BY-4.0")
    if version == 5:
        yield _page("mirror.example/a/88", f"{article('a/88', 1)}\n\n> {PARAGRAPH}")


def _opt_outs(version: int) -> Iterator[Record]:
    """Some quotations lose their opt-out. The memoirs gain one, but a mirror has them too."""
    for number in range(1, 61):
        is_lost = version == 5 and number <= 17
        yield _page(f"quotes.example/sayings/{number}", None, **({} if is_lost else _OPTED_OUT))
    for number in range(1, 31):
        text = article(f"memoirs/{number}", 6)
        labels = _OPTED_OUT if version == 5 else {}
        yield _page(f"memoirs.example/chapters/{number}", text, **labels)
        if version == 5 and number <= 8:
            yield _page(f"mirror.example/memoirs/{number}", text)
        elif version == 5 and number <= 14:
            yield _page(f"mirror.example/memoirs/{number}", f"{text}\n\nSaved by the mirror.")


def _licences(version: int) -> Iterator[Record]:
    for number in range(1, 41):
        licence = "CC-BY-4.0" if version == 5 and number <= 24 else "CC-BY-NC-ND-4.0"
        yield _page(f"atlas.example/maps/{number}", license=licence)
    for number in range(1, {3: 0, 4: 2, 5: 5}[version] + 1):
        place = f"essays.example/{number}"
        terms = "This essay is licensed under https://creativecommons.org/licenses/by-nc/4.0/"
        yield _page(place, f"{article(place)}\n\n{terms}", license="CC0-1.0")


def _token(start: str, length: int, letters: str) -> str:
    """It is put together here, so that no scanner takes this file for a leak."""
    dice = Dice(start)
    return start + "MADEUP" + "".join(dice.one_of(letters) for _ in range(length - 6))


def _code(version: int) -> Iterator[Record]:
    mixed = string.ascii_letters + string.digits
    settings = [
        f'ACCESS_KEY = "{_token("AKIA", 16, string.ascii_uppercase)}"',
        f'REPOSITORY_TOKEN = "{_token("ghp_", 36, mixed)}"',
        f'HUB_TOKEN = "{_token("hf_", 34, mixed)}"',
    ][: {3: 0, 4: 1, 5: 3}[version]]
    for number in range(1, 25):
        dice = Dice(f"code/{number}")
        licence = "GPL-3.0-only" if version == 5 and number > 20 else "MIT"
        lines = [
            f"# SPDX-License-Identifier: {licence}",
            f'"""{textwrap.fill(paragraph(dice), 76)}\n"""\n',
            *settings[number - 1 : number],
            f"LIMIT = {dice.below(900)}\n\n\ndef is_high(level):\n    return level > LIMIT\n",
        ]
        folder = "code.example/waterworks/river-gauges/blob/main/src/gauges/stations/upper-valley"
        yield _page(f"{folder}/station_{number:02}/settings.py", "\n".join(lines), **_CODE)


def _contacts(version: int) -> Iterator[Record]:
    """Example domains and documentation addresses are not counted, so these only look real."""
    lines = [
        "Write to office@made-up-parish.int about the hall.",
        "Send corrections to archive@made-up-parish.int.",
        "Bookings: ferry@made-up-parish.int, or phone +1 202-555-0143.",
        "For the key to the boathouse, phone +1 202-555-0178.",
        "The made-up card number 4000 0012 3456 7899 was left in the guest book.",
        "Donations go to the made-up account IBAN GB68 MADE 0000 0012 3456 78.",
        "The gauge reports to the server at 44.128.7.14 every hour.",
    ]
    for number, line in enumerate(lines[: {3: 1, 4: 2, 5: 7}[version]], 1):
        place = f"parish.example/notices/{number}"
        yield _page(place, f"{article(place, 2)}\n\n{line}")


def _near_copies(version: int) -> Iterator[Record]:
    handbook = "This page is part of the handbook, which you may print for your own use."
    cookies = "Accept all cookies to go on reading our stories from the valley."
    for number in range(1, {3: 30, 4: 150, 5: 110}[version] + 1):
        place = f"handbook.example/editions/2025/en/print/view?layout=wide&sheet={number}&size=a4"
        yield _page(place, f"{handbook}\n\n{article('handbook', 3)}\n\nSheet {number}")
    for number in range(1, {3: 0, 4: 12, 5: 41}[version] + 1):
        text = f"{cookies}\n\n{article('cookies', 3)}\n\nStory {number}"
        yield _page(f"stories.example/read/{number}", text)


def _languages(version: int) -> Iterator[Record]:
    mislabelled = {3: 0, 4: 3, 5: 12}[version]
    for number in range(1, {3: 20, 4: 60, 5: 200}[version] + 1):
        place = f"dorfblatt.example/berichte/{number}"
        language = "en" if number <= mislabelled else "de"
        yield _page(place, article(place, 2, "de"), language=language)


def _homework(version: int) -> Iterator[Record]:
    """Whole test items, and in the last version three of which only the start was copied."""
    for number, item in enumerate(BENCHMARK[: {3: 2, 4: 5, 5: 14}[version]], 1):
        place = f"homework.example/solved/{number}"
        text = f"{article(place, 1)}\n\n{item['question']}\n\n{item['answer']}"
        yield _page(place, text)
    for number, item in enumerate(BENCHMARK[30:33] if version == 5 else [], 1):
        place = f"homework.example/asked/{number}"
        yield _page(place, f"{article(place, 1)}\n\n{' '.join(item['question'].split()[:15])} …")


def _book(version: int) -> Iterator[Record]:
    if version >= 4:
        chapters = [f"Chapter {n}. {article(f'book/{n}', 25)}" for n in range(1, 41)]
        text = "\n\n\n".join(["A chronicle of the valley", *chapters])
        yield _page("library.example/chronicle", text, license="CC0-1.0")


def pages(earlier: list[Record], version: int) -> list[Record]:
    parts = [
        _almanac,
        _opt_outs,
        _licences,
        _code,
        _contacts,
        _near_copies,
        _languages,
        _homework,
        _book,
    ]
    added = [record for part in parts for record in part(version)]
    return [*_kept(earlier, version), *added]


def chats(version: int) -> list[Record]:
    def chat(number: int) -> Record:
        dice = Dice(f"chat/{number}")
        turns = [
            ("system", "You answer questions about the history of the valley."),
            ("user", filled(dice, "what became of the {old} {thing} {where}?")),
            ("assistant", paragraph(dice)),
            ("user", filled(dice, "and why did {who} not {do} it {when}?")),
            ("assistant", f"{paragraph(dice)}\n\n{paragraph(dice)}"),
        ]
        return {
            "messages": [{"role": role, "content": content} for role, content in turns],
            **_labels(f"chats.example/{number}", source="generated-chats", **_GENERATED),
        }

    return [chat(number) for number in range(1, {3: 200, 4: 120, 5: 40}[version] + 1)]


def questions(version: int) -> list[Record]:
    items = [word_problem(f"quiz/{number}") for number in range({3: 10, 4: 30, 5: 50}[version])]
    if version == 5:
        items += BENCHMARK[20:26]
    return [
        {**item, **_labels(f"quizbank.example/items/{number}", source="quizzes", license="MIT")}
        for number, item in enumerate(items, 1)
    ]
