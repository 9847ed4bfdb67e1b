"""Dates, times and intervals, all as microseconds in UTC."""

import operator
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, time, timedelta
from fractions import Fraction

import polars as pl

from attestrum_engine.base.errors import nearest
from attestrum_engine.filters.sql import numbers
from attestrum_engine.filters.sql.values import (
    MOMENTS,
    Kind,
    Refused,
    Value,
    constant,
    derived,
    per_batch,
)
from attestrum_engine.labels.times import EPOCH, parse_time

SECOND = 10**6
MINUTE, HOUR, DAY = 60 * SECOND, 3600 * SECOND, 86_400 * SECOND
_FIRST, _LAST = -719_162 * DAY, 35_000_000 * DAY  # The years 1 to about 97,000.
_MOST_YEARS = 100_000

_UNITS = {
    spelling: unit
    for unit, spellings in {
        "microsecond": "us usec usecs microseconds",
        "millisecond": "ms msec msecs milliseconds",
        "second": "s sec secs seconds",
        "minute": "m min mins minutes",
        "hour": "h hr hrs hours",
        "day": "d days",
        "week": "w weeks",
        "month": "mon mons months",
        "quarter": "qtr",
        "year": "y yr yrs years",
        "decade": "decades",
        "century": "centuries",
        "millennium": "millennia",
    }.items()
    for spelling in (unit, *spellings.split())
}
_MICROSECONDS = {
    "microsecond": 1,
    "millisecond": 1000,
    "second": SECOND,
    "minute": MINUTE,
    "hour": HOUR,
    "day": DAY,
    "week": 7 * DAY,
}
_MONTHS = {
    "month": 1,
    "quarter": 3,
    "year": 12,
    "decade": 120,
    "century": 1200,
    "millennium": 12000,
}
_INTERVAL_PART = re.compile(
    r"\s*(?P<sign>[-+]?)\s*(?:"
    r"(?P<hours>\d{1,9}):(?P<minutes>[0-5]?\d)(?::(?P<seconds>[0-5]?\d(?:\.\d{1,9})?))?(?![\d:.])"
    r"|(?P<amount>\d{1,19}(?:\.\d{1,19})?|\.\d{1,19})\s*(?P<unit>[a-z]+|$))[\s,]*",
    re.ASCII,
)

_FIELDS: dict[str, Callable[[pl.Expr], pl.Expr]] = {
    "minute": lambda moment: moment.dt.minute(),
    "hour": lambda moment: moment.dt.hour(),
    "day": lambda moment: moment.dt.day(),
    "dow": lambda moment: moment.dt.weekday() % 7,
    "isodow": lambda moment: moment.dt.weekday(),
    "doy": lambda moment: moment.dt.ordinal_day(),
    "week": lambda moment: moment.dt.week(),
    "month": lambda moment: moment.dt.month(),
    "quarter": lambda moment: moment.dt.quarter(),
    "year": lambda moment: moment.dt.year(),
    "isoyear": lambda moment: moment.dt.iso_year(),
    "decade": lambda moment: moment.dt.year() // 10,
    "century": lambda moment: (moment.dt.year() + 99) // 100,
    "millennium": lambda moment: (moment.dt.year() + 999) // 1000,
}
_SECOND_SCALES = {"second": 6, "millisecond": 3, "microsecond": 0}


def read_timestamp(text: str) -> int:
    return (_read_moment(text) - EPOCH) // timedelta(microseconds=1)


def read_date(text: str) -> int:
    return (_read_moment(text).date() - EPOCH.date()).days * DAY


def read_time_of_day(text: str) -> int:
    with suppress(ValueError):
        if re.fullmatch(r"([01]?\d|2[0-3]):\d\d(:\d\d(\.\d{1,6})?)?", text.strip()):
            hours, _, rest = text.strip().partition(":")
            clock = time.fromisoformat(f"{hours:0>2}:{rest}")
            return (datetime.combine(EPOCH, clock, UTC) - EPOCH) // timedelta(microseconds=1)
    raise Refused(f"{text[:40]} is not plainly a time of day. Write one as 12:00.")


def _read_moment(text: str) -> datetime:
    # Python would take a zone that follows a bare date for the time of day.
    written = re.sub(r"^(\d{4}-\d\d-\d\d) ?(?=[-+]\d)", r"\1 00:00", text.strip())
    with suppress(ValueError, OverflowError):
        if moment := parse_time(written):
            return moment
    raise Refused(
        f"{text[:40]} is not plainly a time. Write one as 2023-01-31 or 2023-01-31 12:00."
    )


def read_interval(text: str) -> Value:
    refusal = Refused(f"{text[:40]} is not plainly an interval. Write one as '1 day 2 hours'.")
    written = text.strip().lower()
    direction = -1 if written.endswith(" ago") else 1
    written, position = written.removesuffix(" ago"), 0
    months = microseconds = Fraction(0)
    if not written:
        raise refusal
    while position < len(written):
        if not (part := _INTERVAL_PART.match(written, position)):
            raise refusal
        position = part.end()
        sign = -direction if part["sign"] == "-" else direction
        unit = _UNITS.get(part["unit"] or "second")
        if part["hours"]:
            minutes = 60 * int(part["hours"]) + int(part["minutes"])
            microseconds += sign * (60 * minutes + Fraction(part["seconds"] or 0)) * SECOND
        elif unit in _MICROSECONDS:
            microseconds += sign * Fraction(part["amount"]) * _MICROSECONDS[unit]
        elif unit in _MONTHS and (Fraction(part["amount"]) * _MONTHS[unit]).denominator == 1:
            months += sign * Fraction(part["amount"]) * _MONTHS[unit]
        else:
            raise refusal
    if abs(microseconds) > _MOST_YEARS * 366 * DAY:
        raise Refused(f"An interval is at most {_MOST_YEARS:,} years.")
    return _interval(constant(Kind.INTEGER, round(microseconds)), int(months))


def _interval(microseconds: Value, months: int) -> Value:
    if abs(months) > _MOST_YEARS * 12:
        raise Refused(f"An interval is at most {_MOST_YEARS:,} years.")
    return replace(microseconds, kind=Kind.INTERVAL, months=months)


def fixed_length(interval: Value) -> Value:
    """An interval with no months, for comparing. As in PostgreSQL, a month counts as 30 days."""
    if not interval.months:
        return interval
    months = constant(Kind.INTEGER, interval.months * 30 * DAY)
    return _interval(_calculate(operator.add, interval, months), 0)


def add(operation: numbers.Operation, left: Value, right: Value) -> Value | None:
    """Adds or subtracts. None if these kinds can't be."""
    if operation is operator.add and right.kind in MOMENTS:
        left, right = right, left
    if left.kind == right.kind == Kind.INTERVAL:
        return _interval(_calculate(operation, left, right), operation(left.months, right.months))
    if left.kind in MOMENTS and right.kind == Kind.INTERVAL:
        if months := operation(0, right.months):
            moved = _datetime(left).dt.offset_by(f"{months}mo").cast(pl.Int64)
            left = derived(Kind.TIMESTAMP, moved, left)
        return _in_range(Kind.TIMESTAMP, _calculate(operation, left, right))
    if left.kind == Kind.DATE and right.kind == Kind.INTEGER:
        days = _calculate(operator.mul, right, constant(Kind.INTEGER, DAY))
        return _in_range(Kind.DATE, _calculate(operation, left, days))
    if operation is operator.sub and left.kind == right.kind == Kind.DATE:
        return derived(Kind.INTEGER, (left.expr - right.expr) // DAY, left, right)
    if operation is operator.sub and left.kind in MOMENTS and right.kind in MOMENTS:
        return derived(Kind.INTERVAL, left.expr - right.expr, left, right)
    return None


def multiply(interval: Value, factor: Value) -> Value:
    if interval.months and not factor.is_constant:
        raise Refused("An interval of months or years can be multiplied only by a constant.")
    months = interval.months * (factor.constant or 0)
    return _interval(_calculate(operator.mul, interval, factor), months)


def scale(operation: numbers.Operation, interval: Value, factor: Value) -> Value:
    """Multiplies or divides by a floating-point number, to the nearest microsecond."""
    if interval.months:
        raise Refused("An interval of months or years can be multiplied only by a whole number.")
    length = derived(Kind.DOUBLE, interval.expr.cast(pl.Float64), interval)
    if operation is operator.truediv:
        return _interval(numbers.nearest_integer(numbers.divide(length, factor)), 0)
    return _interval(numbers.nearest_integer(numbers.calculate(operation, length, factor)), 0)


def extract(name: str, source: Value) -> Value:
    field = _UNITS.get(name, name)
    if field == "epoch" and source.kind in (*MOMENTS, Kind.TIME_OF_DAY, Kind.INTERVAL):
        if source.months:
            raise Refused("An interval of months or years has no fixed number of seconds.")
        return replace(numbers.widened(source), scale=6)
    is_clock = source.kind == Kind.TIME_OF_DAY and field in ("hour", "minute", *_SECOND_SCALES)
    if source.kind not in MOMENTS and not is_clock:
        raise Refused(f"EXTRACT takes {name} from a date or a time, not from {source.kind.value}.")
    if field in _SECOND_SCALES:
        digits = (source.expr % MINUTE).cast(pl.Int128)
        return derived(Kind.NUMERIC, digits, source, scale=_SECOND_SCALES[field])
    if field not in _FIELDS:
        advice = nearest(name, [*_FIELDS, *_SECOND_SCALES, "epoch"])
        raise Refused(f"A time has no field {name}. {advice}")
    return derived(Kind.INTEGER, _FIELDS[field](_datetime(source)).cast(pl.Int64), source)


def as_text(moment: Value) -> Value:
    layouts = {Kind.DATE: "%Y-%m-%d", Kind.TIME_OF_DAY: "%T%.6f", Kind.TIMESTAMP: "%Y-%m-%d %T%.6f"}
    text = _datetime(moment).dt.to_string(layouts[moment.kind]).str.strip_prefix("+")
    if moment.kind != Kind.DATE:
        text = text.str.strip_chars_end("0").str.strip_suffix(".")
    return derived(Kind.TEXT, text, moment)


def _datetime(moment: Value) -> pl.Expr:
    return moment.expr.cast(pl.Datetime("us"))


def _calculate(operation: numbers.Operation, left: Value, right: Value) -> Value:
    return numbers.calculate(operation, replace(left, kind=Kind.INTEGER), right)


def _in_range(kind: Kind, moment: Value) -> Value:
    def check(moments: pl.Series) -> pl.Series:
        if not moments.is_between(_FIRST, _LAST).all():
            raise Refused("A time falls before the year 1, or too far in the future.")
        return moments

    return per_batch(kind, check, moment)
