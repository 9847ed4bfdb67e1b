"""Phone numbers: with a country code, in a national form that is plain to see, or after a label."""

import re
from functools import lru_cache
from string import digits

from attestrum_engine.content.personal.context import (
    DASHES,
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

_LATIN_LABELS = (
    "t[eé]l|(?:tele|télé|cell)?phone|tel[eé]fono?|telefone|telefoon|(?:tele)?fax"
    "|mobile?|whatsapp|hotline|call(?: me| us)?(?: at| on)"
)
_OTHER_SCRIPTS_LABELS = "[Тт]ел(?:ефон[уа]?)?|[Фф]акс|电话|電話|手机|手機|传真|전화|هاتف"
_GAP = rf"[{SPACES}{DASHES}./]"
# Each national form has one of these. The forms themselves take RE2 too long to compile.
_TELLING_GROUPS = (
    rf"\d{{3}}{_GAP}\d{{4}}|0[1-9](?:{_GAP}\d\d){{4}}|\D\d{{3}}(?:[{DASHES}]\d\d){{2}}"
)

_SIGNS = f"{SPACES}{DASHES}./()"
INTERNATIONAL_HINT = Hint(digits, 8, between=_SIGNS)
NATIONAL_HINT = Hint(
    digits,
    9,
    between=_SIGNS,
    shape=f"{_TELLING_GROUPS}|(?i:{_LATIN_LABELS})|{_OTHER_SCRIPTS_LABELS}",
)

_GROUPS = rf"\d{{1,15}}+(?:(?:{_GAP}?\(\d{{1,5}}\){_GAP}?|\)?{_GAP}|\)| - )\d{{1,12}}+){{0,7}}"
_INTERNATIONAL = pattern(
    rf"\+ ?(?=[1-9](?:[{_SIGNS}]{{0,4}}+\d){{{INTERNATIONAL_HINT.least - 1}}}){_GROUPS}"
)
_CLOSED_CODE = pattern(r"\+[\d ]{1,8}\)")
_GROUP = pattern(r"\d+")
_EXTENSION = pattern(r"(?:x|ext)\.?\d")

_DASH, _SPACE = f"[{DASHES}]", f"[{SPACES}]"
_NATIONAL_FORMS = {
    "US": (
        rf"(?:1[{SPACES}{DASHES}]?)?\([2-9]\d\d\)[{SPACES}{DASHES}]?\d{{3}}[{SPACES}{DASHES}.]\d{{4}}"
        rf"|(?:1[{SPACES}{DASHES}])?[2-9]\d\d[{SPACES}{DASHES}/]\d{{3}}{_DASH}\d{{4}}"
        r"|(?:1\.)?[2-9]\d\d\.\d{3}\.\d{4}"
    ),
    "GB": rf"02\d{_SPACE}\d{{4}}{_SPACE}\d{{4}}|0[18]\d\d{_SPACE}\d{{3}}{_SPACE}\d{{4}}|0[17]\d{{3}}{_SPACE}\d{{6}}",
    "FR": rf"0[1-9](?:{_SPACE}\d\d){{4}}|0[1-9](?:\.\d\d){{4}}",
    "JP": rf"0\d{{1,2}}{_DASH}\d{{3,4}}{_DASH}\d{{4}}",
    "CN": rf"1[3-9]\d{_DASH}\d{{4}}{_DASH}\d{{4}}|0\d{{2,3}}{_DASH}\d{{8}}",
    "RU": rf"8(?:{_SPACE}?\(\d{{3}}\){_SPACE}?|{_DASH}\d{{3}}{_DASH})\d{{3}}{_DASH}\d\d{_DASH}\d\d",
    "BR": rf"\(\d\d\){_SPACE}?\d{{4,5}}{_DASH}\d{{4}}",
}
_NATIONAL = pattern("|".join(f"(?P<{region}>{form})" for region, form in _NATIONAL_FORMS.items()))
# Most numbers fail here, without a step of Python. That keeps tables quick.
_MAY_HAVE_LABEL = (
    r"(?<![0-9\n,;<\[{/_-].)(?<!0x.)(?<![0-9,;][ .:].)(?<![0-9,;][ .:]{2}.)(?<![0-9] {3}.)"
)
_NUMBER = pattern(
    rf"[(0-9](?<![0-9]{{2}})(?=(?:[{_SIGNS}]{{0,4}}+[0-9]){{{NATIONAL_HINT.least - 1}}})"
    rf"(?:{_MAY_HAVE_LABEL}|(?<=(?={'|'.join(_NATIONAL_FORMS.values())}).))"
)
_LABELLED = pattern(rf"\(?{_GROUPS}")
_LABEL = pattern(
    rf"(?i)(?:(?<![a-z])(?:{_LATIN_LABELS})(?:[ _]?(?:number|no|nr|nummer))?(?: is)?"
    rf"|{_OTHER_SCRIPTS_LABELS})(?:号码|號碼|番号|号|번호)?\Z"
)
_AFTER_LABEL = f"{SPACES}\t.:：=#\"'是为は"
_OTHER_LABEL = pattern(r"(?i)\b(?:isbn|issn|doi|serial|part|order|invoice|sku)\b[^,;]{0,9}\Z")
_DATE = pattern(r"(?:19|20)\d\d([./-])[01]\d\1[0-3]\d\b|[0-3]\d([./-])[0-3]\d\2(?:19|20)\d\d\b")
_DECIMAL = pattern(r"\+ ?\d+\.\d+")
_CELL = r"(?:\d+|<?[0-9a-fA-F]{2}(?<![a-f]{2})>?)"
_CELL_BEFORE, _CELL_AFTER = pattern(rf"\b{_CELL} +\Z"), pattern(rf" +{_CELL}\b")


def international_numbers(text: str) -> Spans:
    for match in _INTERNATIONAL.finditer(text):
        start = match.start()
        if end := _international_end(text, start, match.end()):
            is_bracketed = text[start - 1 : start] == "(" and _CLOSED_CODE.match(text, start)
            yield (start - 1 if is_bracketed else start), end


def _international_end(text: str, start: int, stop: int) -> int | None:
    """Where a number ends, or None. Others may follow, so it takes the most groups that make one."""
    left = before(text, start)
    is_sum = not starts_alone(text, start) or left.endswith(("+", ")")) or text[start + 1] == " "
    has_label = _ends_in_label(left)
    if not has_label and (is_sum or _DECIMAL.fullmatch(text, start, stop)):
        return None
    ends = [group.end() for group in _GROUP.finditer(text, start, stop)]
    numbers = {
        end: "+" + digits_of(text[start:end].replace("(0)", ""))
        for end in reversed(ends)
        if _ends_number(text, end)
    }
    for end, number in numbers.items():
        if _is_assigned(number, None):
            return end
    # Old numbers and made-up ones are not assigned, but are written like the rest.
    for end, number in numbers.items():
        is_grouped = ends.index(end) >= 2 or number.startswith("+1")
        if (has_label or is_grouped) and _has_possible_length(number):
            return end
    return None


def national_numbers(text: str) -> Spans:
    for match in _NUMBER.finditer(text):
        start = match.start()
        is_alone = text[start] == "(" or starts_alone(text, start)
        if is_alone and (end := _national_end(text, start)):
            yield start, end


def _national_end(text: str, start: int) -> int | None:
    left = before(text, start)
    has_label = _ends_in_label(left)
    form = _NATIONAL.match(text, start)
    if form and _ends_number(text, form.end()):
        return form.end() if has_label or _needs_no_label(form, left) else None
    number = _LABELLED.match(text, start) if has_label and not _DATE.match(text, start) else None
    if number and NATIONAL_HINT.least <= len(digits_of(number[0])) <= 15:
        return number.end() if _ends_number(text, number.end()) else None
    return None


def _needs_no_label(form: re.Match[str], left: str) -> bool:
    if _OTHER_LABEL.search(left):
        return False
    if form.lastgroup == "US":  # Its form is enough, and its numbers are often made up.
        return True
    is_in_row = _CELL_BEFORE.search(left) or _CELL_AFTER.match(after(form.string, form.end()))
    if form.lastgroup == "FR" and is_in_row:  # Dumps of bytes come in pairs too.
        return False
    return _is_assigned(digits_of(form[0]), form.lastgroup)


def _ends_in_label(left: str) -> bool:
    return _is_label(left.rstrip(_AFTER_LABEL)[-22:])


@lru_cache(1 << 12)
def _is_label(words: str) -> bool:
    return words[-1:] not in "0123456789,;(-" and bool(_LABEL.search(words))


def _ends_number(text: str, end: int) -> bool:
    return ends_alone(text, end) or bool(_EXTENSION.match(text, end))


@lru_cache(1 << 12)
def _is_assigned(number: str, region: str | None) -> bool:
    import phonenumbers  # Most texts have no candidate, and it is slow to load.

    if not 8 < len(number) <= 16:
        return False
    try:
        return phonenumbers.is_valid_number(phonenumbers.parse(number, region))
    except phonenumbers.NumberParseException:
        return False


def _has_possible_length(number: str) -> bool:
    import phonenumbers

    try:
        reason = phonenumbers.is_possible_number_with_reason(phonenumbers.parse(number))
    except phonenumbers.NumberParseException:
        return False
    return len(number) > 9 and reason == phonenumbers.ValidationResult.IS_POSSIBLE
