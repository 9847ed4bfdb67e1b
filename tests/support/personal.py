"""Made-up personal data and secrets to plant, and a naive twin that counts them in plain text."""

import re
from collections import Counter
from string import ascii_letters, ascii_lowercase, ascii_uppercase, digits

import phonenumbers


def some(random, count, alphabet=ascii_letters + digits):
    return "".join(random.choices(alphabet, k=count))


def grouped(text, gap):
    return gap.join(text[start : start + 4] for start in range(0, len(text), 4))


def passes_luhn(number):
    total = 0
    for place, digit in enumerate(reversed(number)):
        total += sum(divmod(int(digit) * (1 + place % 2), 10))
    return total % 10 == 0


def iban_remainder(iban):
    return int("".join(str(int(one, 36)) for one in iban[4:] + iban[:4])) % 97


def email(random):
    name = random.choice([".", "_", "-", "+", ""]).join(
        some(random, 4, ascii_lowercase) for _ in "ab"
    )
    ending = random.choice(["com", "org", "net", "de", "co.uk", "io", "edu", "ru", "co.za"])
    return f"{name}@{some(random, 7, ascii_lowercase)}.{ending}"


def phone_number(random):
    region = random.choice(["US", "GB", "DE", "FR", "IN", "JP", "CN", "BR", "RU", "NG", "AU", "ES"])
    number = phonenumbers.example_number_for_type(region, random.choice([0, 1]))
    number.national_number += random.randrange(100) - number.national_number % 100
    forms = phonenumbers.PhoneNumberFormat
    form = random.choice([forms.E164, forms.INTERNATIONAL, forms.NATIONAL])
    written = phonenumbers.format_number(number, form)
    return f"Tel: {written}" if form == forms.NATIONAL and region != "US" else written


def ip_address(random):
    if random.random() < 0.3:
        return f"2a{some(random, 2, digits)}:{some(random, 4, '0123456789abcdef')}::{random.randint(1, 999)}"
    first = random.choice([8, 23, 45, 66, 93, 104, 151, 185, 212])
    return ".".join(map(str, [first, *(random.randint(1, 254) for _ in range(3))]))


def card_number(random):
    start, length = random.choice([("4", 16), ("53", 16), ("2300", 16), ("6011", 16), ("37", 15)])
    body = start + some(random, length - len(start) - 1, digits)
    number = next(body + last for last in digits if passes_luhn(body + last))
    gap = random.choice(["", " ", "-"])
    return (
        grouped(number, gap) if length == 16 else gap.join([number[:4], number[4:10], number[10:]])
    )


def bank_account(random):
    country, letters, numbers = random.choice(
        [("DE", 0, 18), ("GB", 4, 14), ("FR", 0, 23), ("NL", 4, 10), ("NO", 0, 11), ("ES", 0, 20)]
    )
    account = some(random, letters, ascii_uppercase) + some(random, numbers, digits)
    check = 98 - iban_remainder(f"{country}00{account}")
    return grouped(f"{country}{check:02}{account}", random.choice(["", " "]))


def private_key(random, line_end="\n", name="RSA PRIVATE KEY"):
    lines = [some(random, 64, ascii_letters + digits + "+/") for _ in range(random.randint(1, 9))]
    last = some(random, random.randint(2, 62)) + "=="
    return line_end.join([f"-----BEGIN {name}-----", *lines, last, f"-----END {name}-----"])


def secret(random):
    if random.random() < 0.3:
        name = random.choice(["PRIVATE KEY", "OPENSSH PRIVATE KEY", "PGP PRIVATE KEY BLOCK"])
        return private_key(random, random.choice(["\n", "\r\n", "\\n"]), name)
    start, length = random.choice(
        [
            *[("ghp_", 36), ("github_pat_", 82), ("glpat-", 20), ("xoxb-1234567890-", 24)],
            *[("AIza", 35), ("sk_live_", 24), ("hf_", 34), ("sk-", 48), ("sk-ant-api03-", 95)],
            *[("npm_", 36), ("pypi-AgEIcHlwaS5vcmc", 60), ("AKIA", 16)],
        ]
    )
    if start == "AKIA":
        return start + some(random, length, ascii_uppercase + "234567")
    return start + some(random, length)


MAKERS = {
    "emails": email,
    "phone_numbers": phone_number,
    "ip_addresses": ip_address,
    "card_numbers": card_number,
    "bank_accounts": bank_account,
    "secrets": secret,
}


def naive_counts(text):
    """For cells between bars. It knows only the forms above, and what spoils them."""
    counts = Counter()
    for cell in text.split("|"):
        plain, parts = re.sub("[ -]", "", cell), cell.split(".")
        if "@" in cell:
            counts["emails"] += parts[-1] != "invalid"
        elif len(parts) == 4:
            counts["ip_addresses"] += parts[0] not in ("10", "127") and int(parts[3]) < 256
        elif plain.isdigit():
            counts["card_numbers"] += passes_luhn(plain)
        elif plain[:2].isupper():
            counts["bank_accounts"] += iban_remainder(plain) == 1
    return +counts
