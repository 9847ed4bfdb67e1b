"""TOML files that users write, read into typed structures in which an unknown key is an error."""

import re
import tomllib
from collections.abc import Iterable
from decimal import Decimal
from typing import Any, TypeVar

import msgspec

from attestrum_engine.base import limits
from attestrum_engine.base.errors import UsageError, cause, nearest
from attestrum_engine.base.files import PathLike, read_small

T = TypeVar("T")


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """The base of everything that is read from TOML."""


def read_toml(path: PathLike) -> dict[str, Any]:
    return parse_toml(read_small(path, limits.SETTINGS_BYTES), path)


def parse_toml(data: bytes, name: object) -> dict[str, Any]:
    try:
        return tomllib.loads(data.decode("utf-8-sig"), parse_float=Decimal)
    except UnicodeDecodeError:
        raise UsageError(f"{name}: is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, ArithmeticError, RecursionError) as error:
        raise UsageError(f"{name}: is not valid TOML: {cause(error)}.") from None


def convert(value: object, kind: type[T], name: object, *nested: type[Settings]) -> T:
    """`value` as a `kind`. The keys of `kind` and of `nested` are offered for a misspelt one."""
    try:
        return msgspec.convert(value, kind, builtin_types=(Decimal,))
    except msgspec.ValidationError as error:
        fault, _, path = str(error).replace("`", "").partition(" - at $.")
        place = re.sub(r"\[(\d+)\]", lambda match: f" {int(match[1]) + 1}", path).replace(".", ", ")
        if unknown := re.fullmatch("Object contains unknown field (.*)", fault, re.DOTALL):
            keys: Iterable[str] = [
                key for one in (kind, *nested) for key in getattr(one, "__struct_fields__", ())
            ]
            fault = f"unknown key {unknown[1]}. {nearest(unknown[1], keys)}"
        else:
            fault = fault.replace("Object missing required field", "needs the key") + "."
        raise UsageError(": ".join(filter(None, [str(name), place, fault]))) from None
