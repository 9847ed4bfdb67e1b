"""inspect: a manifest at a glance."""

import json

from attestrum_engine.base.names import (
    MODALITIES,
    PROFILE_KEY,
    RECIPE_KEY,
    ROOT_FILE,
    SCHEMA_VERSION,
)
from attestrum_engine.base.progress import Progress
from attestrum_engine.base.text import byte_size, visible
from attestrum_engine.composing.composition import compose
from attestrum_engine.labels.secrets import publishable_recipe
from attestrum_engine.manifest.reader import Manifest


def inspection(manifest: Manifest, progress: Progress) -> str:
    result = compose(manifest, progress)
    total, included = result.everything.total, result.included.total
    modalities = result.everything.lenses["modality"]
    root = result.root
    if manifest.sealed_root is not None:
        root += f" (matches {ROOT_FILE})"
    facts = {
        "manifest": manifest.location,
        "root": root,
        "rows": f"{result.rows} ({included.documents} included · "
        f"{result.excluded} excluded · {result.distinct} distinct)",
        "bytes": f"{total.bytes} ({byte_size(total.bytes)}; {included.bytes} included)",
        "modalities": " · ".join(
            f"{name} {modalities[name].documents}" for name in MODALITIES if name in modalities
        )
        or "none",
        "schema": f"{SCHEMA_VERSION}, written as {manifest.footer.get(PROFILE_KEY, 'no named profile')}",
        "recipe": _recipe(manifest),
    }
    if manifest.fields:
        _ = manifest.fields.metadata  # A missing or altered file is an error, as another root is.
        kinds = manifest.fields.kinds.items()
        facts["fields"] = " · ".join(f"{name} ({kind})" for name, kind in kinds)
    if manifest.withheld_fields:
        facts["fields"] = f"{' · '.join(manifest.withheld_fields)} (withheld when it was published)"
    return "\n".join(f"{name + ':':<12}{visible(value)}" for name, value in facts.items())


def _recipe(manifest: Manifest) -> str:
    """An older one may hold a credential or a local path."""
    recipe = manifest.recipe
    if recipe is not None and (cleaned := publishable_recipe(recipe)) != recipe:
        return json.dumps(cleaned, ensure_ascii=False, separators=(",", ":"))
    return manifest.footer.get(RECIPE_KEY, "none")
