"""A kept field's type, and its values as text.

The type is known only once every value has been seen, so values travel as the text that a column
of text would hold. A value has one spelling whatever its column's type, and the type follows from
the set of what was seen. So neither depends on how the work was cut, or shards were merged.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from attestrum_engine.sources.kept import ZONED, Declared, Typed

MOST_MEMBERS, MOST_DEPTH = 200, 16
"""Beyond these, a nested field is kept as JSON text."""

Place = tuple[str | None, ...]
"""The way to a value inside a field: members' names, and None for a list's items."""

_EXACT_IN_FLOAT = 1 << 53
_WIDE = "wide"  # An integer that a float can't hold, or a time that nanoseconds can't.
_ONLY_AS_TEXT = "only as text"
_INTEGERS = {f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)}
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), sort_keys=True).encode


class Seen:
    """The types of one field's values, at each place inside them."""

    def __init__(self) -> None:
        self._types: defaultdict[Place, set[str]] = defaultdict(set)

    def update(self, other: "Seen") -> None:
        for place, names in other._types.items():
            self._types[place] |= names
        self._bound()

    def spelt(self, values: list[Any]) -> pa.Array:
        """Notes the values' types, and gives them as text."""
        if set(map(type, values)) <= {str, type(None)}:
            texts = _text_array(values)
            if texts.null_count < len(texts):
                self._types[()].add("string")
            return texts
        return _text_array([self._text(value) for value in values])

    def stored_type(self) -> pa.DataType:
        """The one that holds every value exactly, or else text."""
        found = self._type_at(())
        return pa.string() if found is None else found

    def _bound(self) -> None:
        if len(self._types) > MOST_MEMBERS + 1:
            self._types = defaultdict(set, {(): {_ONLY_AS_TEXT}})

    def _text(self, value: Any) -> str | None:
        plain = self._plain(*value, ()) if type(value) is Typed else self._plain(value, None, ())
        self._bound()
        if plain is None or type(plain) is str:
            return plain
        return str(plain) if type(plain) is int else _encode(plain)

    def _plain(self, value: Any, declared: Declared, place: Place) -> Any:
        """As JSON can hold it. Null members go, since Arrow adds them."""
        if value is None or value != value:  # Tools write NaN for a missing value.
            return None
        if len(place) > MOST_DEPTH:
            place = ()
            self._types[place].add(_ONLY_AS_TEXT)
        seen, inner = self._types[place], declared if type(declared) is dict else {}
        if type(value) is list:
            seen.add("list")
            return [self._plain(item, inner.get(None), (*place, None)) for item in value]
        if type(value) is dict:
            seen.add("struct")
            members = {}
            for key, member in value.items():
                name = _utf8(key.hex() if type(key) is bytes else str(key))
                plain = self._plain(member, inner.get(name) or inner.get(None), (*place, name))
                if plain is not None:
                    members[name] = plain
            return members
        return _scalar(value, declared if type(declared) is str else None, seen)

    def _type_at(self, place: Place) -> pa.DataType | None:
        """None if no type holds all that was seen there."""
        names = self._types.get(place, {"string"})
        if names == {"list"}:
            item = self._type_at((*place, None))
            return None if item is None else pa.list_(item)
        if names != {"struct"}:
            return _scalar_type(names - {_WIDE}, is_wide=_WIDE in names)
        inside = sorted(str(one[-1]) for one in self._types if one and one[:-1] == place)
        members = {name: self._type_at((*place, name)) for name in inside}
        if any(kind is None for kind in members.values()):
            return None
        return pa.struct(members or {"": pa.string()})  # Parquet has no struct without members.


def _scalar(value: Any, declared: str | None, seen: set[str]) -> Any:
    if type(value) is bool:
        seen.add("bool")
    elif type(value) is int:
        seen.add((declared or "int64") if -(1 << 63) <= value < 1 << 63 else _ONLY_AS_TEXT)
        if abs(value) > _EXACT_IN_FLOAT:
            seen.add(_WIDE)
    elif type(value) is float:
        seen.add(declared or "float64")
        if value.is_integer() and abs(value) <= _EXACT_IN_FLOAT and repr(value) != "-0.0":
            return int(value)  # It may have been one, before it shared a column with floats.
    elif type(value) is bytes:
        seen.add("binary")
        return value.hex()
    elif declared and declared.startswith("timestamp"):
        has_usual_year = value[:4].isdigit() and value[4] == "-" and value[:4] != "0000"
        seen.add(declared if has_usual_year else _ONLY_AS_TEXT)
        if not "1678" <= value < "2262":
            seen.add(_WIDE)
    else:
        seen.add(declared or "string")
        return _utf8(str(value))
    return value


def _scalar_type(names: set[str], *, is_wide: bool) -> pa.DataType | None:
    if len(names) == 1:
        [name] = names
        return None if name == _ONLY_AS_TEXT else _type_called(name)
    if names <= _INTEGERS:
        return pa.int64()
    if names <= {*_INTEGERS, "float32", "float64"}:
        return None if is_wide else pa.float64()
    for zone in "", ZONED:
        times = [f"timestamp[{unit}]{zone}" for unit in ("ms", "us", "ns")]
        if names <= set(times) and not (is_wide and times[-1] in names):
            return _type_called(max(names, key=times.index))
    return None


def _type_called(name: str) -> pa.DataType:
    if name.startswith("decimal"):
        return pa.decimal128(*map(int, name.split()[1:]))
    kind = pa.type_for_alias(name.removesuffix(ZONED))
    return pa.timestamp(kind.unit, "UTC") if name.endswith(ZONED) else kind


def _utf8(text: str) -> str:
    """Half of a surrogate pair stays as JSON wrote it."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def _text_array(texts: Sequence[str | None]) -> pa.Array:
    try:
        return pa.array(texts, pa.string())
    except UnicodeEncodeError:
        return pa.array([text and _utf8(text) for text in texts], pa.string())


def parsed(texts: pa.Array, kind: pa.DataType) -> pa.Array:
    """What `Seen.spelt` gave, as the type that it found."""
    if pa.types.is_nested(kind):
        return _array([text and json.loads(text) for text in texts.to_pylist()], kind)
    if kind == pa.binary():
        return _array(texts.to_pylist(), kind)
    return (texts.cast(pa.float64()) if pa.types.is_floating(kind) else texts).cast(kind)


def _array(values: list[Any], kind: pa.DataType) -> pa.Array:
    if pa.types.is_nested(kind):
        nulls = pa.array([value is None for value in values], pa.bool_())
        if pa.types.is_struct(kind):
            members = [
                _array([(value or {}).get(field.name) for value in values], field.type)
                for field in kind
            ]
            return pa.StructArray.from_arrays(members, fields=list(kind), mask=nulls)
        items, offsets = list[Any](), [0]
        for value in values:
            items += value or ()
            offsets.append(len(items))
        return pa.ListArray.from_arrays(offsets, _array(items, kind.value_type), kind, mask=nulls)
    if kind == pa.binary():
        return pa.array([None if text is None else bytes.fromhex(text) for text in values], kind)
    if pa.types.is_floating(kind):
        return pa.array([None if number is None else float(number) for number in values], kind)
    if pa.types.is_temporal(kind) or pa.types.is_decimal(kind):
        return pa.array(values, pa.string()).cast(kind)
    return pa.array(values, kind)
