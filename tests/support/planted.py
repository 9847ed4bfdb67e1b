"""Two versions of a corpus in several scripts, with every kind of finding planted in them."""

import json
from pathlib import Path
from random import Random

import attestrum_engine as engine

SENTENCES = {
    "en": "the old mill by the river was grinding again after the flood and the baker said that "
    "bread would be ready for every house in our village before winter came with its long nights",
    "de": "die alte Mühle am Fluss mahlte nach dem Hochwasser wieder und der Bäcker sagte dass "
    "frisches Brot für jedes Haus unseres Dorfes fertig sein würde bevor der Winter käme",
    "ru": "старая мельница у реки снова заработала после наводнения и пекарь сказал что свежий "
    "хлеб будет готов для каждого дома нашей деревни ещё до того как придёт долгая зима",
    "el": "ο παλιός μύλος δίπλα στο ποτάμι άλεθε ξανά μετά την πλημμύρα και ο φούρναρης είπε ότι "
    "το ψωμί θα ήταν έτοιμο για κάθε σπίτι του χωριού πριν έρθει ο χειμώνας",
    "ar": "عادت الطاحونة القديمة قرب النهر إلى العمل بعد الفيضان وقال الخباز إن الخبز سيكون جاهزا "
    "لكل بيت في قريتنا قبل أن يأتي الشتاء بلياليه الطويلة",
    "hi": "बाढ़ के बाद नदी के पास की पुरानी चक्की फिर से चलने लगी और उसने कहा कि सर्दी आने से पहले "
    "हमारे गाँव के हर घर के लिए रोटी तैयार होगी",
    "ja": "洪水の あとで 川の そばの 古い 水車が また 動き はじめ 冬が 来る まえに 村の すべての 家に "
    "パンを 届けられると 店の 主人は 言いました",
    "th": "โรงสี เก่า ริม แม่น้ำ กลับมา ทำงาน อีกครั้ง หลัง น้ำท่วม และ คนทำขนมปัง บอกว่า ทุก บ้าน ใน หมู่บ้าน "
    "จะ ได้ ขนมปัง ก่อน ฤดูหนาว",
}
VALUES = {
    "emails": "miller@millrace.org",
    "phone_numbers": "Phone: +44 20 7323 8299",
    "ip_addresses": "The server is at 93.184.216.34",
    "card_numbers": "Card number: 4539 1488 0343 6467",
    "bank_accounts": "IBAN DE44 5001 0517 5407 3249 31",
    "secrets": "key AKIA" + "Q3VZ7KXM2HT5WRPN",
}
EVERY = dict(zip(VALUES, (5, 7, 11, 13, 17, 19), strict=True))
"""Each value is in the documents whose number is a multiple of this."""


def text(random, language, words=120):
    space = "" if language in ("ja", "th") else " "
    return space.join(random.choice(SENTENCES[language].split()) for _ in range(words))


def record(number, content, language="en", **labels):
    return {
        "text": content,
        "url": f"https://site{number % 7}.example/{number}",
        "language": language,
        "license": "MIT",
        "source_dataset_id": f"set {number % 3}",
        **labels,
    }


def versions(count=64):
    """The records of both, and the probes."""
    random, languages, old = Random(14), list(SENTENCES), []
    for number in range(1, count + 1):
        language = languages[number % len(languages)]
        values = [value for kind, value in VALUES.items() if number % EVERY[kind] == 0]
        old.append(record(number, "\n".join([text(random, language), *values]), language))
    for start, language, size in (10_100, "ru", 4), (10_200, "ja", 3):
        shared = text(random, language, 200)
        old += [record(start + n, f"{shared} {n}", language) for n in range(size)]
    old += [
        record(10_300, text(random, "de"), "en"),
        record(10_301, f"SPDX-License-Identifier: GPL-3.0-only\n{text(random, 'en')}"),
        record(10_302, f"SPDX-License-Identifier: MIT\n{text(random, 'en')}"),
        record(10_303, old[4]["text"], old[4]["language"]),
        record(10_304, ""),
    ]
    edited = [
        old[0]["text"].upper(),
        old[1]["text"].replace(" ", ", ", 9),
        old[2]["text"].rsplit(" ", 40)[0],
        f"{old[3]['text']} {text(random, old[3]['language'], 40)}",
    ]
    new = [one | {"text": content} for one, content in zip(old, edited, strict=False)]
    new += [one for one in old[4:] if one is not old[8] and "/1010" not in one["url"]]
    new.append(record(10_400, f"{text(random, 'hi')}\n{VALUES['secrets']}", "hi"))
    half_known = f"{' '.join(old[15]['text'].split()[:15])} {text(random, 'de', 40)}"
    probes = [
        old[5]["text"][:150],
        old[17]["text"][:300],
        half_known,
        text(random, "el"),
        "Two words",
    ]
    return old, new, probes


def write_lines(path, records):
    Path(path).write_bytes("".join(json.dumps(one) + "\n" for one in records).encode())


def seal_planted(count=64):
    """Puts `old`, `new`, their store and probes.jsonl into the working folder."""
    old, new, probes = versions(count)
    write_lines("probes.jsonl", [{"text": probe} for probe in probes])
    Path("logo.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(40))
    for name, records in ("old", old), ("new", new):
        write_lines(f"{name}.jsonl", records)
        engine.seal([f"{name}.jsonl", "logo.png"], name)
    Path("content.toml").write_bytes(POLICY.encode())


POLICY = """
[[rule]]
name = "No more secrets"
where = "secrets > 0"
max_rise = 0

[[rule]]
name = "No leaks"
where = "overlap >= 0.5"
max = 0

[[rule]]
name = "Nothing is cut"
change = "removed"
where = "edit = 'shortened'"
max = 0

[[rule]]
name = "All is licensed"
where = "license_spdx IS NULL"
max = 1
"""
