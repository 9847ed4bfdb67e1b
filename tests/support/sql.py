"""Well-typed filters, each beside the SQL that means the same to PostgreSQL.

The two differ only by the four differences that docs/filters.md lists. In a form, `{whole}` is an
operand of that type. What stands between « and » is for PostgreSQL alone.
"""

import re
from typing import NamedTuple

from hypothesis import strategies as st

from attestrum_engine.filters.condition import quoted


class Sql(NamedTuple):
    ours: str
    postgres: str


TEXTS = [
    "",
    " ",
    "a",
    "A",
    "ab",
    "a.b",
    "a_b",
    "a%b",
    "a\\b",
    "a\nb",
    "a\n",
    " a b ",
    "\ta",
    "it's",
]
TEXTS += [
    "é",
    "Éa/é",
    "ß",
    "İ",
    "ΟΔΟΣ",
    "ſK",
    "日本a",
    "😀a",
    "٣",
    "a/b//c",
    "$1",
    "[a]",
    "aaa",
    "-",
]
NUMERALS = ["0", "12", " -7 ", "+3", "1.5", "-2.50", "1e2", "9223372036854775808", "t", "no", "x"]
WHOLES = [0, 1, 2, 3, 7, 10, 49, 1024, 2**31 - 1, 2**32, 2**53 + 1, 2**63 - 1]
TIMES = ["2023-01-01", "2023-01-31 13:00", "2024-02-29 23:59:59.999", "1969-12-31 23:59:58.5"]
TIMES += ["2021-01-03 00:00:10", "2000-12-31T12:30:00", "0001-01-01", "9999-12-31 23:59:59"]
ZONED = [
    "2023-01-01 01:00+02:00",
    "2023-01-31T08:00:00-05",
    "2023-01-01+02:00",
    "2023-01-01T00:00Z",
]
SPANS = ["13 hours", "1 day", "-1 day 2 hours", "1.5 days", "2 weeks ago", "01:30", "-0:00:01.5"]
SPANS += ["90 min", "1 us", "500 ms", "30"]
MONTHS = ["1 month", "1 year, 1 mon 1 day", "-13 months", "1.5 years", "1 decade"]
FIELDS = "year month day hour minute dow isodow doy week isoyear quarter decade century millennium"

LABELS = {
    "language": {"EN": "en", "English": "en", "en": "en", "deu": "de", "de": "de", "?": "?"},
    "license_spdx": {"mit": "MIT", "MIT": "MIT", "cc by 4.0": "CC-BY-4.0", "ours": "ours"},
    "registered_domain": {"www.a.example": "a.example", "A.example": "a.example", "b": "b"},
    "mime_type": {"Text/HTML; charset=utf-8": "text/html", "text/html": "text/html"},
}
"""Values, and what a seal makes of each."""

_COMPARISONS = ["=", "<>", "!=", "<", "<=", ">", ">=", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"]
_COMPARABLE = [("text", "text"), ("number", "number"), ("moment", "moment"), ("truth", "truth")]
_COMPARABLE += [("interval", "interval"), ("timestamp", "quoted_time"), ("clock", "clock")]


def _choices(kind):
    return [
        f"coalesce({{{kind}}}, {{{kind}}})",
        f"coalesce({{{kind}}}, NULL, {{{kind}}})",
        f"nullif({{{kind}}}, {{{kind}}})",
        f"CASE WHEN {{truth}} THEN {{{kind}}} END",
        f"CASE WHEN {{truth}} THEN {{{kind}}} WHEN {{truth}} THEN NULL ELSE {{{kind}}} END",
        f"CASE {{whole}} WHEN {{whole}} THEN {{{kind}}} WHEN 1 THEN {{{kind}}} ELSE {{{kind}}} END",
    ]


# 1. Whole numbers have 64 bits. PostgreSQL's functions take and give 32.
def _whole(sql):
    return f"«(»{sql}«)::int8»"


LEAVES = {
    "truth": ["included", "robots_disallow", "{label_test}", "size_bytes > 3", "true", "false"],
    "text": ["exclusion_reason", "rsl_permits", "{quoted_text}«::text»"],
    "whole": ["size_bytes", "copies", "{digits}«::int8»", "-{digits}«::int8»"],
    "count": ["copies", "0", "1", "2", "5", "-1", "-2"],
    "decimal": ["0.1", "0.5", "2.50", "-1.5", "1e3", "size_bytes * 0.1", "copies + 0.5"],
    "float": ["copies«::float8» / 10", "size_bytes«::float8» / 49", "CAST(0.1 AS float)"],
    "real": ["CAST(size_bytes AS real)", "CAST(0.1 AS real)", "copies::real"],
    # 3. A time keeps its zone.
    "timestamp": ["fetched_at", "fetched_at", "TIMESTAMP«TZ» {zoned_time}«::timestamp»"],
    "date": ["fetched_at::date", "DATE {quoted_time}"],
    "clock": ["fetched_at::time", "TIME '13:00'", "TIME '0:00:10.5'"],
    "span": ["INTERVAL {quoted_span}", "INTERVAL '2' HOUR", "{quoted_span}::interval"],
    "interval": ["{span}", "INTERVAL {quoted_months}"],
    "number": ["{whole}", "{whole}", "{decimal}", "{float}", "{real}"],
    "moment": ["{timestamp}", "{date}"],
}
FORMS = {
    "truth": [
        *(f"{{{a}}} {sign} {{{b}}}" for a, b in _COMPARABLE for sign in _COMPARISONS[::2]),
        *(f"{{number}} {sign} {{number}}" for sign in _COMPARISONS),
        *(f"{{{a}}} BETWEEN {{{b}}} AND {{{b}}}" for a, b in _COMPARABLE),
        *(f"{{{a}}} IN ({{{b}}}, {{{b}}})" for a, b in _COMPARABLE if a != "number"),
        *(
            f"{{truth}} IS {no}{word}"
            for no in ("", "NOT ")
            for word in ("TRUE", "FALSE", "UNKNOWN")
        ),
        *["{truth} AND {truth}", "{truth} OR {truth}", "NOT {truth}"] * 4,
        "NOT {truth} OR {truth} AND NOT {whole} = {whole} IS NULL",
        "{whole} NOT IN ({whole}, {decimal}, 3)",
        "{number} NOT BETWEEN SYMMETRIC {number} AND {number}",
        "{text} NOT IN ('a', '')",
        "{text} IS NULL",
        "{number} IS NOT NULL",
        "{text} LIKE {text}",
        "{text} ILIKE '%' || {text} || '%'",
        "starts_with({text}, {text})",
        "ends_with({text}, {text})",
        "{pattern_test}",
        "CAST(c2pa_training_mining AS boolean)",
        "CAST({count} AS int)::boolean",
        "c2pa_training_mining ~ '^[0-9]+$' AND c2pa_training_mining::numeric > {whole}",
        *_choices("truth"),
    ],
    "text": [
        *(f"{name}({{text}})" for name in ("lower", "upper", "trim", "ltrim", "rtrim")),
        *(f"trim({side} {{text}} FROM {{text}})" for side in ("BOTH", "LEADING", "TRAILING")),
        *(f"{name}({{text}}, {{count}}«::int»)" for name in ("left", "right", "substring")),
        *(f"CAST({{{kind}}} AS text)" for kind in ("whole", "truth", "moment", "clock")),
        "substring({text} FROM {count}«::int» FOR {count}«::int»)",
        "split_part({text}, {text}, {count}«::int»)",
        "replace({text}, {text}, {text})",
        "{text} || {text}",
        "{text} || {whole} + 1 || {truth}",
        "CAST({text} AS varchar(2))",
        *_choices("text"),
    ],
    "whole": [
        *(f"{{whole}} {sign} {{whole}}" for sign in "+-*"),
        "{whole} % «nullif(»{whole}«, 0)»",
        "{whole} - {whole} % 7 * -{whole} + 1",
        "-{whole}",
        "+{whole}",
        "abs({whole})",
        _whole("length({text})"),
        _whole("strpos({text}, {text})"),
        _whole("position({text} IN {text})"),
        _whole("CAST({truth} AS int)"),
        _whole("{date} - {date}"),
        _whole("extract({field} FROM {timestamp})"),
        _whole("extract(hour FROM {clock})"),
        _whole("extract(doy FROM {date})"),
        "CAST({number} AS bigint)",
        "CAST(c2pa_training_mining AS bigint)",
        "CASE WHEN length(c2pa_training_mining) = 2 AND c2pa_training_mining < 'a'"
        " THEN c2pa_training_mining::bigint ELSE {whole} END",
        *_choices("whole"),
    ],
    "count": ["{whole} % 5", "{count}"],
    "decimal": [
        *(f"{{decimal}} {sign} {{{other}}}" for sign in "+-*" for other in ("decimal", "whole")),
        *(f"extract({field} FROM {{timestamp}})" for field in ("second", "milliseconds")),
        "extract(epoch FROM {span})",
        "extract(epoch FROM {date})",
        "{decimal} % «nullif(»{decimal}«, 0)»",
        "-{decimal}",
        "abs({decimal})",
        "CAST({number} AS numeric)",
        "CAST({number} AS numeric(12, 1))",
        "CAST(c2pa_training_mining AS numeric(30))",
        "coalesce({whole}, {decimal})",
        *_choices("decimal"),
    ],
    "float": [
        # 2. Division keeps the fraction.
        *["{number}«::float8» / «nullif(»{number}«::float8, 0)»"] * 3,
        *(f"{{float}} {sign} {{number}}" for sign in "+-*"),
        "{real} * {whole}",
        "-{float}",
        "abs({float})",
        "CAST({number} AS double precision)",
        "CAST(c2pa_training_mining AS float)",
        "date_part('second', {timestamp})",
        *_choices("float"),
    ],
    "real": ["CAST({number} AS real)", "{real} * {real}", "coalesce({whole}, {real})"],
    "timestamp": [
        "{moment} + {interval}",
        "{moment} - {interval}",
        "{interval} + {moment}",
        "{timestamp} + {quoted_months}",
        "CAST({date} AS timestamp)",
        "CAST(CAST(fetched_at AS text) AS timestamp)",
        "coalesce({timestamp}, {quoted_time})",
        *_choices("timestamp"),
    ],
    "date": ["CAST({timestamp} AS date)", "{date} + {count}«::int»", "{date} - {count}«::int»"],
    "clock": ["CAST({timestamp} AS time)"],
    "span": [
        "{timestamp} - {moment}",
        "{span} * {count}",
        "INTERVAL {quoted_span} * 1.5",
        "INTERVAL {quoted_span} / 4",
        "{span} - {span}",
        "-{span}",
    ],
    "interval": ["{span}", "{interval} + {interval}", "2 * {interval}", "-{interval}"],
}


def _same(texts):
    return texts.map(lambda text: Sql(text, text))


def _quoted(texts):
    return _same(st.sampled_from(texts).map(quoted))


@st.composite
def label_tests(draw):
    """4. A label's value is normalised, and either spelling matches."""
    column = draw(st.sampled_from(sorted(LABELS)))
    value, other = (draw(st.sampled_from(sorted(LABELS[column]))) for _ in range(2))
    label = draw(st.sampled_from([column, f"coalesce({column}, '')", f"nullif({column}, '')"]))
    matches, other_matches = (
        f"{label} IN ('{one}', '{LABELS[column][one]}')" for one in (value, other)
    )
    pairs = {
        f"{label} = '{value}'": matches,
        f"'{value}' <> {label}": f"NOT {matches}",
        f"{label} NOT IN ('{value}', '{other}')": f"NOT ({matches} OR {other_matches})",
        f"{label} IS DISTINCT FROM '{value}'": f"({matches}) IS NOT TRUE",
        f"CASE {label} WHEN '{value}' THEN true END": f"CASE WHEN {matches} THEN true END",
        f"nullif({label}, '{value}') IS NULL": f"({matches}) IS NOT FALSE",
        f"{label} LIKE '{value}'": f"{label} LIKE '{value}'",
        f"{label} >= '{value}'": f"{label} >= '{value}'",
    }
    return Sql(*draw(st.sampled_from(list(pairs.items()))))


_LIKE_PARTS = [
    "%",
    "%",
    "_",
    "a",
    "b",
    "A",
    "\\",
    "\\_",
    "\\%",
    "!",
    "!_",
    ".",
    "\n",
    "é",
    "σ",
    "s",
]
_REGEX_PARTS = [*"aabAkséÉ.^$|*+?()[]{}-/ \n", ".*", "(a|b)", "(?:a.)", "{2}", "{1,}", "{0,1}?"]
_REGEX_PARTS += [f"\\{letter}" for letter in "dDsSwWAZnt.$\\"] + [r"\u00e9", r"\x41"]
_REGEX_PARTS += ["[a-c]", "[^a]", "[^A-Z]", "[]a]", "[a-]", r"[\w.]", r"[^\W]", "[a&&b]", "[[a]"]
_REGEX_PARTS += [
    f"[[:{name}:]]"
    for name in "alpha alnum digit lower upper space blank punct xdigit cntrl graph print".split()  # noqa: SIM905
]


@st.composite
def pattern_tests(draw):
    column = draw(st.sampled_from(["exclusion_reason", "rsl_permits"]))
    if draw(st.booleans()):
        sign = draw(st.sampled_from(["LIKE", "ILIKE", "NOT LIKE", "NOT ILIKE"]))
        pattern = "".join(draw(st.lists(st.sampled_from(_LIKE_PARTS), max_size=4)))
        escape = draw(st.sampled_from(["", "", " ESCAPE '!'", " ESCAPE ''", " ESCAPE 'A'"]))
        return Sql(*[f"{column} {sign} {quoted(pattern)}{escape}"] * 2)
    sign = draw(st.sampled_from(["~", "~*", "!~", "!~*"]))
    pattern = "".join(draw(st.lists(st.sampled_from(_REGEX_PARTS), max_size=4)))
    test = f"{column} {sign} {quoted(draw(st.sampled_from(['', '', '^', '(?i)'])) + pattern)}"
    return Sql(test, f"{test} COLLATE pg_c_utf8")  # Its classes are those of POSIX.


_WORDS = {
    "quoted_text": _quoted(TEXTS),
    "quoted_time": _quoted(TIMES),
    "zoned_time": _quoted(TIMES[:4] + ZONED),
    "quoted_span": _quoted(SPANS),
    "quoted_months": _quoted(MONTHS),
    "digits": _same(st.sampled_from(WHOLES).map(str)),
    "field": _same(st.sampled_from(FIELDS.split())),
    "label_test": label_tests(),
    "pattern_test": pattern_tests(),
}


@st.composite
def expressions(draw, kind, depth):
    def make(kind, depth):
        if kind in _WORDS:
            return draw(_WORDS[kind])
        if kind in FORMS and depth > 0:
            form, depth = draw(st.sampled_from(FORMS[kind])), depth - 1
        else:
            form = draw(st.sampled_from(LEAVES[kind]))
        ours = postgres = ""
        for piece in re.split(r"(\{\w+\}|«.*?»)", form):
            if piece.startswith("«"):
                postgres += piece[1:-1]
                continue
            part = Sql(piece, piece)
            if re.fullmatch(r"\{\w+\}", piece):
                part = make(piece[1:-1], draw(st.integers(0, depth)) if depth else 0)
            ours, postgres = ours + part.ours, postgres + part.postgres
        return Sql(f"({ours})", f"({postgres})")

    return make(kind, depth)
