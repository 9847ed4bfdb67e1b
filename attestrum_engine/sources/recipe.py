"""The recipe in a manifest's footer: what shaped the seal, with nothing of where the corpus lay."""

import os
from collections.abc import Sequence
from typing import Any

import msgspec

from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.messages import Option
from attestrum_engine.labels.secrets import publishable, publishable_recipe
from attestrum_engine.manifest.recipe_rules import RECIPE_VERSION
from attestrum_engine.sources.canonical import canonical_json
from attestrum_engine.sources.options import Options


def recipe_text(options: Options, corpus_files: Sequence[dict[str, Any]]) -> str:
    recipe = {
        "version": RECIPE_VERSION,
        "options": options.given(),
        "corpus_files": corpus_files or None,
    }
    plain = msgspec.json.decode(msgspec.json.encode(recipe))
    return canonical_json(publishable_recipe(plain)).decode()


def require_publishable_globs(options: Options, folder: str) -> None:
    """A glob must go into the recipe as it is, or the seal could not be checked."""
    inside = os.path.join(os.path.abspath(folder), "")
    for option, patterns in ("include", options.include), ("exclude", options.exclude):
        for pattern in patterns:
            if pattern.startswith(inside) or publishable("glob", pattern) != pattern:
                raise UsageError(
                    Option(option),
                    ": a glob goes into the manifest, so it can't hold a local path or a "
                    "credential. Write it from the source folder down, as in private/*.jsonl.",
                )
