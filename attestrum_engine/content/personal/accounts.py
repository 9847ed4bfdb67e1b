"""Payment cards and IBANs, by their issuers' lengths and their check digits."""

from string import ascii_uppercase, digits

from attestrum_engine.content.personal.context import (
    DASHES,
    ESCAPE,
    SPACES,
    Hint,
    Spans,
    after,
    before,
    digits_of,
    ends_alone,
    pattern,
    starts_alone,
)

CARD_HINT = Hint(digits, 13, between=SPACES + DASHES)
IBAN_HINT = Hint(
    digits,
    8,
    between=f"{SPACES}{ascii_uppercase}-",
    shape=rf"(?:^|[^A-Za-z0-9]|{ESCAPE})[A-Za-z]{{2}}\d\d",
)

_CARD = pattern(
    rf"[2-6](?<!\d\d)\d{{3}}(?:\d{{9,15}}+"
    rf"|([{SPACES}{DASHES}])(?:\d{{6}}\1\d{{4,5}}|\d{{4}}\1\d{{4}}\1\d{{3,4}}(?P<more>\1\d{{3}}(?!\d))?))(?!\d)"
)
_ISSUED = pattern(
    r"4\d{15}(?:\d{3})?|4\d{12}"  # Visa
    r"|(?:5[1-5]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720)\d{12}"  # Mastercard
    r"|3[47]\d{13}"  # American Express
    r"|3(?:0[0-5]|[689]\d)\d{11}(?:\d\d)?"  # Diners Club
    r"|35(?:2[89]|[3-8]\d)\d{12}"  # JCB
    r"|(?:6011|64[4-9]\d|65\d\d)\d{12}"  # Discover
    r"|62\d{14}(?:\d{3})?"  # UnionPay
    r"|220[0-4]\d{12}"  # Mir
    r"|(?:50(?:18|20|38)|5893|6304|6759|676[1-3])\d{12}"  # Maestro
)
_DOUBLED = str.maketrans("0123456789", "0246813579")
_GROUPS_BEFORE = pattern(r"(?<![\w.:/-])(?:\d{4} ){1,4}\Z")
_GROUPS_AFTER = pattern(r"(?: \d{4}(?![\w/-])){1,4}")

# From release 101 of SWIFT's IBAN registry.
_COUNTRIES_BY_LENGTH = {
    15: "NO",
    16: "BE",
    18: "DK FI FK FO GL NL SD",
    19: "MK SI",
    20: "AT BA EE KZ LT LU MN XK",
    21: "CH HR LI LV",
    22: "BG BH CR DE GB GE IE ME RS VA",
    23: "AE GI IL IQ OM SO TL",
    24: "AD CZ ES MD PK RO SA SE SK TN VG",
    25: "LY PT ST",
    26: "IS TR",
    27: "BI DJ FR GR IT MC MR SM",
    28: "AL AZ BY CY DO GT HN HU LB NI PL SV",
    29: "BR EG PS QA UA",
    30: "JO KW MU YE",
    31: "MT SC",
    32: "LC",
    33: "RU",
}
_IBAN_LENGTHS = {
    country: length for length, some in _COUNTRIES_BY_LENGTH.items() for country in some.split()
}
# It starts at the check digits, since a digit is quicker to find than a letter.
_IBAN = pattern(rf"[0-9](?<=[A-Za-z]{{2}}.)[0-9](?=((?:[{SPACES}-]?[A-Za-z0-9]){{11,29}}))")
_ENOUGH_DIGITS = pattern(rf"(?:\d[{IBAN_HINT.between}]*+){{{IBAN_HINT.least}}}")
_AS_NUMBERS = {ord("A") + place: str(10 + place) for place in range(26)}


def card_numbers(text: str) -> Spans:
    for match in _CARD.finditer(text):
        start, end = match.span()
        if not _is_card(match[0]):
            end = match.start("more")  # The last three digits may be its security code.
            if end < 0 or not _is_card(text[start:end]):
                continue
        is_in_table = match[0][4] == match[0][9] == " " and _is_in_table(text, start, end)
        if starts_alone(text, start) and ends_alone(text, end) and not is_in_table:
            yield start, end


def _is_card(written: str) -> bool:
    number = digits_of(written)
    if not _ISSUED.fullmatch(number):
        return False
    return sum(map(int, number[::-2] + number[-2::-2].translate(_DOUBLED))) % 10 == 0  # Luhn


def _is_in_table(text: str, start: int, end: int) -> bool:
    """Whether the groups go on, and not as another card."""
    sides = _GROUPS_BEFORE.search(before(text, start)), _GROUPS_AFTER.match(after(text, end))
    return any(groups and not _is_card(groups[0]) for groups in sides)


def bank_accounts(text: str) -> Spans:
    for match in _IBAN.finditer(text):
        start = match.start() - 2
        length = _IBAN_LENGTHS.get(text[start : start + 2].upper())
        if not length or not starts_alone(text, start):
            continue
        places = [at for at in range(start, match.end(1)) if text[at].isalnum()][:length]
        iban, end = "".join(text[at] for at in places).upper(), places[-1] + 1
        if len(iban) < length or not ends_alone(text, end):
            continue
        is_checked = int((iban[4:] + iban[:4]).translate(_AS_NUMBERS)) % 97 == 1
        if is_checked and _ENOUGH_DIGITS.search(text, start, end):
            yield start, end
