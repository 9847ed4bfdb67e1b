"""Matching the files of probes that the verifier gave to those that a report names."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from attestrum_engine.base.files import PathLike
from attestrum_engine.base.messages import Message, Option
from attestrum_engine.verifying.evidence.obstacles import Obstacle
from attestrum_engine.verifying.evidence.remaking import (
    Remade,
)
from attestrum_engine.verifying.json_values import MALFORMED, Json, objects_with


def with_probes(remade: Sequence[Remade], probes: Sequence[PathLike]) -> list[Remade]:
    """Note in each result that it rests on these files of probes."""
    brought = [("probes", location) for location in probes]
    return [replace(one, brought=[*one.brought, *brought]) for one in remade]


def probes_named(report: Json, given: Sequence[PathLike]) -> list[PathLike] | Obstacle:
    """Those of the given files that the report names, or why they can't all be found."""
    stated: dict[str, str] = {}
    for method in objects_with(report, "parameters").values():
        with suppress(*MALFORMED):
            stated |= {
                str(one["name"]): str(one["blake3"]) for one in method["parameters"]["against"]
            }
    return _chosen(stated, given) if stated else []


def _chosen(stated: dict[str, str], given: Sequence[PathLike]) -> list[PathLike] | Obstacle:
    if not given:
        names = ", ".join(stated)
        return Obstacle(
            Message(
                f"it was made with the probes of {names}. Give them with ", Option("against", ...)
            )
        )
    from attestrum_engine.content.overlap.files import probe_files

    at_hand = [(location, probe_files([location])[0]) for location in given]
    chosen, lacking, faults = [], [], []
    for name, digest in stated.items():
        # Files of one name are told apart by the start of their digest.
        plain = name.removesuffix(f"~{digest[:8]}")
        named = [(location, file) for location, file in at_hand if file.name in (name, plain)]
        if same := [location for location, file in named if file.blake3 == digest]:
            chosen.append(same[0])
        elif named:
            found = named[0][1].blake3
            faults.append(
                f"{plain} is not the file that it names: its BLAKE3 is {found}, not {digest}"
            )
        elif renamed := [file.name for _, file in at_hand if file.blake3 == digest]:
            faults.append(f"it calls {renamed[0]} {plain}. Give the file that name")
        else:
            lacking.append(plain)
    if faults:
        return Obstacle("other probes were given, which says nothing of its figures", faults[0])
    if lacking:
        names = ", ".join(lacking)
        return Obstacle(
            Message(f"it was also made with {names}. Add that with ", Option("against", ...))
        )
    return chosen
