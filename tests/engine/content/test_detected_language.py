"""The language of a text, and when it contradicts the label."""

import base64
import json
import unicodedata
from importlib.metadata import version
from pathlib import Path
from random import Random

import numpy as np
import pytest
from py3langid.langid import MODEL_FILE, LanguageIdentifier, visit_counts

from attestrum_engine.base import limits
from attestrum_engine.content.language.detection import DetectedLanguage, _classes
from attestrum_engine.content.language.excerpts import excerpts
from attestrum_engine.content.language.model import NAT, Scratch, language_model, score
from attestrum_engine.content.language.prose import prose_of
from attestrum_engine.content.texts import Texts
from attestrum_engine.labels.language_kinship import DETECTABLE, contradicts_language
from attestrum_engine.labels.languages import language_tag
from tests.support.texts import id_of, seal_files, seal_records

SAID = {
    "en": "The old fisherman walked down to the harbour every morning, although his boat had been sold. ",
    "de": "Der alte Fischer ging jeden Morgen zum Hafen hinunter, obwohl sein Boot längst verkauft war. ",
    "fr": "Le vieux pêcheur descendait chaque matin au port, même si son bateau avait déjà été vendu. ",
    "no": "Den gamle fiskeren gikk ned til havnen hver morgen, selv om båten hans ikke lenger var der. ",
    "fil": "Ang matandang mangingisda ay pumupunta sa daungan tuwing umaga kahit wala na ang kanyang bangka. ",
    "tr": "İhtiyar balıkçı, teknesi çoktan satılmış olmasına rağmen her sabah limana iniyor ve bekliyordu. ",
    "vi": "Ông lão đánh cá vẫn đi xuống bến cảng mỗi buổi sáng, mặc dù chiếc thuyền đã được bán từ lâu. ",
    "ru": "Старый рыбак каждое утро спускался в гавань, хотя его лодка уже давно была продана. ",
    "el": "Ο γέρος ψαράς κατέβαινε κάθε πρωί στο λιμάνι, αν και η βάρκα του είχε πουληθεί από καιρό. ",
    "ka": "მოხუცი მეთევზე ყოველ დილით ნავსადგურში მიდიოდა, თუმცა მისი ნავი უკვე გაყიდული იყო. ",
    "ar": "كان الصياد العجوز يذهب إلى الميناء كل صباح على الرغم من أن قاربه قد بيع منذ وقت طويل. ",
    "hi": "बूढ़ा मछुआरा हर सुबह बंदरगाह जाता था, हालांकि उसकी नाव बहुत पहले बिक चुकी थी। ",
    "th": "ชาวประมงชราเดินไปที่ท่าเรือทุกเช้า แม้ว่าเรือของเขาจะถูกขายไปนานแล้ว ",
    "ko": "늙은 어부는 배가 오래전에 팔렸는데도 매일 아침 항구로 내려갔습니다. ",
    "ja": "年老いた漁師は、船がずっと前に売られていたのに、毎朝港へ歩いて行きました。",
    "zh": "儘管他的船早已賣掉，這位老漁夫每天早上還是會走到港口，看著其他人出海。",
}


def detected(*texts):
    return DetectedLanguage().map(Texts.of(texts))[0].to_pylist()


def test_the_scores_are_those_of_py3langid_to_within_their_rounding():
    twin, (model, _) = LanguageIdentifier.from_model_file(MODEL_FILE), language_model()
    random, scratch, every = Random(1), Scratch.of(model), "".join(SAID.values()).encode()
    for length in [*range(1, 40), *range(40, 257, 4)]:
        passage = every[random.randrange(len(every) - length) :][:length]
        score(np.frombuffer(bytearray(passage), np.uint8), model, scratch)
        counts = visit_counts(twin.tk_nextmove, twin._rowbase, twin.tk_output, passage) or {}
        exact = sum(
            (round(16 * np.log1p(count)) * np.rint(-16 * twin.nb_ptc[feature].astype(float)))
            for feature, count in counts.items()
        ) + np.rint(-NAT * twin.nb_pc)
        assert (scratch.costs[: len(exact)] == exact).all()
        if length >= 40:
            assert np.allclose(-exact / NAT, twin._raw_score(passage), rtol=0.02)


def test_the_model_is_the_one_named_and_its_codes_are_mapped_as_labels_are():
    codes = language_model()[1]
    tags = _classes(tuple(codes))[0].to_pylist()
    assert tags == ["und" if code == "zxx" else language_tag(code) for code in codes]
    assert set(tags) == DETECTABLE | {"und"}
    assert DetectedLanguage().parameters["model"] == f"py3langid {version('py3langid')}"


@pytest.mark.parametrize(
    "written",
    [
        str,
        str.upper,
        lambda text: unicodedata.normalize("NFD", text),
        lambda text: text * 1000,
        lambda text: f'<div class="main_text"><p id="p1"> {text}</p></div>\n',
        lambda text: "0.25,17,x_1\n" * 300 + text,
    ],
)
def test_a_language_is_found_however_it_is_written(written):
    assert detected(*map(written, SAID.values())) == list(SAID)


def test_the_main_language_wins_wherever_it_stands():
    for main, other in ("de", "en"), ("en", "de"), ("en", "ru"), ("ja", "en"):
        most, some = SAID[main] * 40, SAID[other] * 8
        assert detected(some + most, most + some) == [main, main]


def test_what_is_no_language_is_undetermined():
    random = Random(2)
    junk = [
        "",
        " \n",
        "Hello",
        "3.14 15 92 " * 99,
        "😀" * 99,
        "a" * 9999,
        "e" + "\u0301\u0323" * 50_000,
        base64.encodebytes(random.randbytes(3000)).decode(),
        random.randbytes(3000).hex(" "),
        random.randbytes(3000).decode(errors="replace"),
        "".join(random.choices("abcdefghijklmnopqrstuvwxyz    ", k=3000)),
        "".join(f"{row},{random.random()},{random.choice(['yes', 'no'])}\n" for row in range(300)),
    ]
    assert detected(*junk) == ["und"] * len(junk)


def test_code_is_english_or_undetermined():
    sources = sorted(Path(json.__file__).parents[1].glob("[a-m]*.py"))
    assert set(detected(*(path.read_text("utf-8") for path in sources))) <= {"en", "und"}


def test_prose_has_no_markup_numbers_or_names_from_code():
    texts = Texts.of(["<b>", "ÜBER 12 l'été, os.path x_y getName f(x) h2o well-known. 日本語", "a"])
    prose, offsets = prose_of(texts.data, texts.offsets)
    assert offsets[1] == 0
    assert prose[: offsets[-1]].tobytes().decode() == "über l'été well-known 日本語 a "


def test_an_answer_depends_on_its_own_text_alone():
    random, every = Random(3), "".join(SAID.values()) + "_<\u0301İẞ\U0010ffff\0"
    texts = [every[random.randrange(len(every)) :][: random.randrange(300)] for _ in range(200)]
    together = DetectedLanguage().map(Texts(Texts.of(["x", *texts]).array[1:]))[0].to_pylist()
    assert together == [detected(text)[0] for text in texts]


def test_excerpts_do_not_depend_on_where_pieces_end():
    data = np.frombuffer("".join(SAID.values()).encode() * 50, np.uint8)
    pieces = np.split(data, sorted(Random(4).sample(range(len(data)), 200)))
    assert excerpts(pieces, len(data)) == excerpts([data], len(data))


def test_a_long_document_is_judged_by_all_of_it(attestrum, monkeypatch):
    monkeypatch.setattr(limits, "WHOLE_TEXT_BYTES", 1 << 20)
    seal_files("v1", {"long.txt": SAID["en"] * 30_000 + SAID["fr"] * 90_000})
    assert (
        "fr"
        in attestrum("list", "v1", "--columns", "detected_language").out.replace('"', " ").split()
    )


@pytest.mark.parametrize(
    ("label", "found", "is_wrong"),
    [
        *((label, "en", False) for label in ("en", "en-US", "eng", "EN", "English")),
        *((label, "zh", False) for label in ("zh-Hant", "cmn", "cmn-Hani", "zh_TW")),
        ("nb", "no", False),
        ("no", "nn", False),
        ("tl", "fil", False),
        ("ar", "arz", False),
        ("de", "en", True),
        ("nb", "da", True),
        ("zh-Hant", "ja", True),
        ("sr-Latn", "en", True),
        ("de", "und", None),
        ("bs", "hr", None),
        ("yue", "zh", None),
        ("hi-Latn", "en", None),
        *(
            (label, "de", None)
            for label in ("gsw", "mul", "und", "zxx", "python", "de,en", "", "?")
        ),
    ],
)
def test_what_contradicts_a_label(label, found, is_wrong):
    assert contradicts_language(label, found) is is_wrong


def test_contradictions_and_other_spellings_are_filters(attestrum):
    records = {
        "right": {"text": SAID["de"], "language": "de-AT"},
        "wrong": {"text": SAID["en"], "language": "de"},
        "short": {"text": "Ja.", "language": "de"},
        "unlabelled": {"text": SAID["no"]},
    }
    seal_records("v1", records.values())

    def listed(where):
        out = attestrum("list", "v1", "--where", where, "--columns", "document_id").out
        return {name for name, record in records.items() if id_of(record["text"]) in out}

    assert listed("wrong_language") == {"wrong"}
    assert listed("NOT wrong_language") == {"right"}
    assert listed("wrong_language IS NULL") == {"short", "unlabelled"}
    assert listed("detected_language IN ('German', 'ENG')") == {"right", "wrong"}
    assert listed("detected_language = 'nb'") == {"unlabelled"}
    assert listed("detected_language = 'und'") == {"short"}
