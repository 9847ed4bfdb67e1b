"""The names in each `__init__.pyi` load on first use, so a slip in one would show only then."""

import subprocess
import sys
from importlib import import_module

import pytest

from tests.support import PROJECT

PACKAGES = [
    ".".join(stub.parent.relative_to(PROJECT).parts)
    for stub in sorted(PROJECT.glob("attestrum_engine/**/__init__.pyi"))
]


def loaded_by(*modules):
    script = f"import sys, {', '.join(modules)}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


@pytest.mark.parametrize("name", PACKAGES)
def test_every_public_name_loads(name):
    package = import_module(name)
    assert package.__all__ and all(hasattr(package, public) for public in package.__all__)


def test_a_package_loads_none_of_its_modules():
    inside = {name for name in loaded_by(*PACKAGES) if name.startswith("attestrum_engine")}
    assert inside == {*PACKAGES, "attestrum_engine.base.version"}


def test_the_app_starts_without_what_its_first_rows_do_not_need():
    assert not loaded_by("attestrum_tui.app") & {"sqlglot", "sigstore", "jinja2", "regex"}
