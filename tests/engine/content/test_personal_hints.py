"""A hint's shape lets through each way of writing a value."""

import pytest

from attestrum_engine.content.personal.counting import PersonalData
from attestrum_engine.content.texts import Texts

NATIONAL = [
    *("(415) 555-2671", "415/555-2671", "415.555.2671", "(415)\u00a0555\u20112671"),
    *("020 7946 0958", "0121 234 5678", "07400 123456", "01 42 68 53 00", "01.42.68.53.00"),
    *("03-1234-5678", "131-2345-6789", "010-12345678", "(11) 96123-4567"),
    *("8(495)123-45-67", "8 (495) 123-45-67", "8-495-123-45-67"),
]
LABELS = ["TEL", "Téléphone", "Call us at", "WhatsApp", "Факс", "тел.", "电话号码", "전화", "هاتف"]
BEFORE_IBAN = ["", " ", "字", "_", "\\n", "\\fB", "%3A", "\\u003c"]


@pytest.mark.parametrize(
    ("column", "lines"),
    [
        ("phone_numbers", NATIONAL),
        ("phone_numbers", [f"{label}: 4155552671" for label in LABELS]),
        ("bank_accounts", [f"{left}de89370400440532013000" for left in BEFORE_IBAN]),
    ],
)
def test_a_value_alone_on_its_line_is_counted(column, lines):
    counts = PersonalData().map(Texts.of(lines))[column].to_pylist()
    assert dict(zip(lines, counts, strict=True)) == dict.fromkeys(lines, 1)
