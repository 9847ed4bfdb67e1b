"""The kinds of personal data and secrets."""

from enum import StrEnum


class ValueKind(StrEnum):
    """A kind of value, by the name of the column that counts it."""

    EMAIL = "emails"
    PHONE_NUMBER = "phone_numbers"
    IP_ADDRESS = "ip_addresses"
    CARD_NUMBER = "card_numbers"
    BANK_ACCOUNT = "bank_accounts"
    SECRET = "secrets"
