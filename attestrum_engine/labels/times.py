"""Times as a manifest's `fetched_at`. A time without a zone is UTC."""

import re
from datetime import UTC, datetime, timedelta

from attestrum_engine.base.names import SECONDS_BELOW

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MILLISECOND = timedelta(milliseconds=1)
_NUMBER = re.compile(r"\d{1,19}(\.\d+)?(e\+?\d\d?)?", re.ASCII)


class AmbiguousDate(ValueError):
    """The day and the month could be either way round."""


def fetched_at(written: str) -> int | None:
    """What a manifest stores for a time or a count since 1970. None if it is neither."""
    if _NUMBER.fullmatch(written) and not re.fullmatch(r"(19|20)\d{6}(\d{6})?", written):
        milliseconds = _from_number(written)
    elif moment := parse_time(written):
        milliseconds = (moment - EPOCH) // MILLISECOND
    else:
        return None
    if milliseconds is None:
        return None
    # Readers take small values for seconds, so times before March 1973 are written as such.
    return (milliseconds if milliseconds >= SECONDS_BELOW else milliseconds // 1000) or None


def _from_number(written: str) -> int | None:
    """Milliseconds, from a count of seconds, or of any smaller unit, which its size tells."""
    number = int(written) if written.isdigit() else float(written)
    if not 10**8 <= number < 10**19:  # Such as a bare year, or a spreadsheet's count of days.
        return None
    if number < SECONDS_BELOW:
        return round(number * 1000)
    while number >= SECONDS_BELOW * 1000:  # Microseconds or nanoseconds.
        number //= 1000
    return int(number)


def parse_time(written: str) -> datetime | None:
    try:
        moment = datetime.fromisoformat(written)
    except ValueError:
        return _parse_loosely(written) if len(written) < 100 else None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _parse_loosely(written: str) -> datetime | None:
    from dateutil import parser

    def zone(name: str | None, offset: int | None) -> int:
        if name and offset is None:  # An abbreviation such as CST names several zones.
            raise ValueError(name)
        return offset or 0

    def read(filler: datetime, day_first: bool) -> datetime:
        return parser.parse(written, default=filler, dayfirst=day_first, tzinfos=zone)

    year_first = bool(re.match(r"\d{4}", written))
    try:
        moment = read(datetime(2000, 1, 1), False)
        if read(datetime(2004, 3, 3), False) != moment:
            return None  # The year, the month or the day is missing.
        swapped = moment if year_first else read(datetime(2000, 1, 1), True)
    except (ValueError, ArithmeticError):
        return None
    if swapped != moment or str(moment.year) not in written:
        raise AmbiguousDate(
            f"the date {written} can be read in more than one way; write it as YYYY-MM-DD"
        )
    return moment
