"""What counts as personal data or a secret, and how it is masked."""

import subprocess
import sys
from collections import Counter
from itertools import groupby
from random import Random

import pytest

from attestrum_engine.content import found_values, masked
from attestrum_engine.content.personal.masking import MASKS
from tests.support import personal
from tests.support.personal import MAKERS, private_key, some

TOKEN = "ghp_" + some(Random(1), 36)
LINES = [some(Random(seed), 64) for seed in range(3)]
BEGIN, END = "-----BEGIN RSA PRIVATE KEY-----", "-----END RSA PRIVATE KEY-----"

VALUES = {
    "emails": [
        *["jo@plumtree.org", "Jo.Lee+news@Mail.Plumtree.CO.UK", "o'neil@plumtree.ie", "1@163.com"],
        *["josé@müller.de", "jo@mycompany.com", r"jo\-lee@plum\-tree.org", r"jo\@plumtree.org"],
    ],
    "phone_numbers": [
        *["+44 20 7946 0958", "+44 (0)20 7946 0958", "+442079460958", "+44 7700 900123"],
        *["(415) 555-2671", "415-555-2671", "415.555.2671", "1-800-555-0199", "(555) 123-4567"],
        *["+1 555 123 4567", "+1 (415) 555-2671", "(+49) 30 901820", "+7 495 123-45-67"],
        *["020 7946 0958", "06 12 34 56 78", "03-1234-5678", "138-0013-8000", "8 (495) 123-45-67"],
        *["+33\u00a06\u00a012\u00a034\u00a056\u00a078", "415\u2011555\u20112671"],
    ],
    "ip_addresses": [
        *[
            "8.8.8.8",
            "1.1.1.1",
            "93.184.216.34",
            "172.32.0.1",
            "52.14.9.31",
            "2606:4700:4700::1111",
        ],
        "2a00:1450:4001:081b:0000:0000:0000:200e",
    ],
    "card_numbers": [
        *["4111 1111 1111 1111", "4111111111111111", "5555-5555-5555-4444", "3782 822463 10005"],
        *["6011111111111117", "3530111333300000", "30569309025904", "2223003122003222"],
    ],
    "bank_accounts": [
        *["DE89 3704 0044 0532 0130 00", "de89370400440532013000", "GB29 NWBK 6016 1331 9268 19"],
        *["FR14 2004 1010 0505 0001 3M02 606", "NO9386011117947", "BE68 5390 0754 7034"],
    ],
    "secrets": [
        TOKEN,
        "AKIA" + "Q3EGRZ7TB2MXK4PW",
        f"{BEGIN}\nMIIEowIB\n{END}",
        f"{BEGIN} {LINES[0]} {LINES[1]} {END}",
        f'{BEGIN}\\n" +\n  "{LINES[0]}\\n" +\n  "{END}',
        f"{BEGIN}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A1B\n\n{LINES[0]}\n{END}",
        f"{BEGIN}\n> {LINES[0]}\n> {LINES[1]}\n> {END}",
        f"PuTTY-User-Key-File-3: ssh-rsa\nPublic-Lines: 1\n{LINES[0]}\n"
        f"Private-Lines: 1\n{LINES[1]}\nPrivate-MAC: 0a1b2c",
    ],
}
SETTINGS = [
    *["{}", "Use {}.", "{}, then", "({})", '"key": "{}",', "请用{}谢谢", "вот{}и", "a\n{}\nb"],
    *[r"one\n{}\ntwo", "<td>{}</td>", "7,{},12", "key={}&x", "**{}**", "is {}: yes"],
]


def found(text):
    return [(kind, text[start:end]) for start, end, kind in found_values(text)]


@pytest.mark.parametrize("kind", VALUES)
def test_a_value_is_found_once_and_whole_wherever_it_stands(kind):
    for value in VALUES[kind]:
        for setting in SETTINGS:
            assert found(setting.format(value)) == [(kind, value)], setting
        for gap in (", ", "\n") if kind == "phone_numbers" else (" ", ", ", "\n"):
            assert found(value + gap + value) == [(kind, value)] * 2, gap


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("Write to jo@plumtree.org.Then wait", "jo@plumtree.org"),
        ("mailto:jo@plumtree.org?subject=x", "jo@plumtree.org"),
        ("пишите иван@почта.рф", "иван@почта.рф"),
        ("Tel.: 030 12345678", "030 12345678"),
        ("电话13800138000。", "13800138000"),
        ('"phone_number": "4155552671"', "4155552671"),
        ("+44 20 7946 0958 24 hours a day", "+44 20 7946 0958"),
        ("415-555-2671x12", "415-555-2671"),
        ("the server at 5.6.7.8", "5.6.7.8"),
        ("http://5.6.7.8/", "5.6.7.8"),
        ("::ffff:93.184.216.34", "93.184.216.34"),
        ("[2606:4700::1111]:443", "2606:4700::1111"),
        ("IPv6:2606:4700::1111", "2606:4700::1111"),
        ("4111 1111 1111 1111 123", "4111 1111 1111 1111"),
        ("4111 1111 1111 1111 12/29", "4111 1111 1111 1111"),
        ("BE68 5390 0754 7034 BIC GKCCBEBB", "BE68 5390 0754 7034"),
        (f"https://{TOKEN}@github.com/a/b", TOKEN),
        (f"{BEGIN}\n{LINES[0]}\nAbc", f"{BEGIN}\n{LINES[0]}\nAbc"),
        (f"{BEGIN}\n{LINES[0]}\nand so on", f"{BEGIN}\n{LINES[0]}"),
        (f"Abc\n{LINES[0]}\nAbc=\n{END}\nmore", f"Abc\n{LINES[0]}\nAbc=\n{END}"),
        (f"Abc\\n{LINES[0]}\\nAbc=\\n{END}\\n", f"Abc\\n{LINES[0]}\\nAbc=\\n{END}"),
    ],
)
def test_values_in_their_context(text, value):
    assert [written for _, written in found(text)] == [value]


def test_what_only_looks_like_a_value():
    for text in [
        *[
            "jo@example.com",
            "jo@mail.EXAMPLE.org",
            "jo@host.test",
            "jo@host.invalid",
            "jo@localhost",
        ],
        *["icon@2x.png", "getty@tty1.service", "git@github.com:a/b.git", "aes128-gcm@openssh.com"],
        *["https://jo:pw@plumtree.org/", "ssh -p 22 jo@plumtree.org", "@jo@plumtree.social"],
        "https://lore.kernel.org/r/20061118002845.GF2632@plumtree.org",
        *[
            "2024-01-15",
            "2024-01-15 10:30:00 +0100",
            "ISBN 978-0-306-40615-7",
            "ISBN 0-306-40615-2",
        ],
        *[
            "415 555 2671",
            "4155552671",
            "123-45-6789",
            "1+4420794609",
            "+33.612345678",
            "U+10800..10805",
        ],
        *[
            "8b 83 3c 01 00 00 89 44 24",
            "01 02 03 04 05 06 07",
            "Tel: 2024-01-15 10",
            "+999 123 456 789",
        ],
        *["10.1.2.3", "127.0.0.1", "192.168.1.1", "172.16.0.1", "169.254.1.1", "100.64.0.1"],
        *[
            "192.0.2.1",
            "198.51.100.7",
            "203.0.113.9",
            "224.0.0.1",
            "255.255.255.0",
            "93.184.216.0/24",
        ],
        *[
            "256.1.1.1",
            "08.8.8.99",
            "1.0.0.127.in-addr.arpa",
            "1.3.6.1.4.1.311",
            "Linux 2.6.32.5",
            "version 10.2.100.4",
            "v93.184.216.34",
        ],
        *[
            "9.2.1.4. Tunnels",
            "Section 43.6.4.1",
            "E.21.3.8.1",
            "pkg==4.5.1.48",
            "Chrome/120.0.60.71",
        ],
        *["::1", "fe80::1", "fd00::1", "2001:db8::1", "3fff::1", "2004:13:33:30", "2606:4700::/32"],
        *["4111 1111 1111 1112", "1111 1111 1111 1117", "0.4111111111111111", "x4111111111111111"],
        *["41111111111111111111", "2019 4111 1111 1111 1111 2020", "4111 1111-1111 1111"],
        *["DE89 3704 0044 0532 0130 01", "DE89 3704 0044 0532 0130", "ZZ89370400440532013000"],
        *[
            "AKIAIOSFODNN7EXAMPLE",
            "ghp_" + "x" * 36,
            "ghp_short",
            "ta" + "sk-" + some(Random(2), 40),
        ],
        *[
            BEGIN + " starts a key",
            f"{BEGIN}\n... (your key) ...\n{END}",
            f"{BEGIN}\n{'X' * 64}\n{END}",
        ],
        f"-----BEGIN PUBLIC KEY-----\n{LINES[0]}\n-----END PUBLIC KEY-----",
    ]:
        assert found(text) == [], text


@pytest.mark.parametrize("seed", range(3))
def test_checks_agree_with_a_naive_twin(seed):
    random, cells = Random(seed), []
    for _ in range(200):
        card, iban = personal.card_number(random), personal.bank_account(random)
        cells += [
            card[:-1] + random.choice([card[-1], "0", "7"]),
            iban[:-1] + random.choice([iban[-1], "0", "7"]),
            personal.email(random) + random.choice(["", ".invalid"]),
            f"{random.choice([10, 127, 151])}.{random.randrange(256)}.7.{random.randint(1, 300)}",
        ]
    text = "|".join(cells)
    assert Counter(value.kind for value in found_values(text)) == personal.naive_counts(text)


def test_a_mask_shows_the_kind_alone():
    text = f"jo@plumtree.org, (415) 555-2671, 8.8.8.8\n{private_key(Random(1))}\nend"
    assert masked(text).text == "[e-mail address], [phone number], [IP address]\n[secret]\nend"


@pytest.mark.parametrize("seed", range(3))
def test_no_window_shows_part_of_a_value(seed):
    random, text, shown, places = Random(seed), "", [], []
    for number in range(60):
        plain = "ж" * random.randint(1, 90)
        kind = random.choice(list(MAKERS))
        value = MAKERS[kind](random)
        if value.startswith("Tel: "):
            plain, value = plain + "Tel: ", value[5:]
        text += plain + value
        shown += [*plain, *[number] * len(value)]
        places.append((len(text) - len(value), len(text), kind))
    assert found_values(text) == places
    masks = [MASKS[kind] for _, _, kind in places]

    def expected(start, end):
        runs = groupby(shown[start:end])
        return "".join("".join(run) if isinstance(one, str) else masks[one] for one, run in runs)

    for _ in range(200):
        start = random.randrange(len(text) - 1)
        end = min(len(text), start + random.randint(1, 300))
        window = masked(text, start, end)
        assert window.text == expected(start, end)
        first, last = sorted(random.sample(range(start, end + 1), 2))
        assert window.text[slice(*window.span(first, last))] == expected(first, last)


def test_masking_loads_no_compiler():
    program = (
        "import sys; from attestrum_engine.content import masked; masked('jo@plumtree.org');"
        "assert not {'numba', 'polars', 'phonenumbers'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
