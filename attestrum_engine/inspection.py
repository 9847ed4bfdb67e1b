"""inspect: a manifest at a glance."""

from attestrum_engine.composition import compose
from attestrum_engine.credentials import without_credentials
from attestrum_engine.manifest.names import (
    MODALITIES,
    PROFILE_KEY,
    RECIPE_KEY,
    ROOT_FILE,
    SCHEMA_VERSION,
)
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.progress import Progress
from attestrum_engine.text import byte_size, visible


def inspection(manifest: Manifest, progress: Progress) -> str:
    result = compose(manifest, progress)
    total, included = result.everything.total, result.included.total
    modalities = result.everything.lenses["modality"]
    facts = {
        "manifest": manifest.location,
        "root": result.root + f" (matches {ROOT_FILE})" * (manifest.sealed_root is not None),
        "rows": f"{result.rows} ({included.documents} included · "
        f"{result.excluded} excluded · {result.distinct} distinct)",
        "bytes": f"{total.bytes} ({byte_size(total.bytes)}; {included.bytes} included)",
        "modalities": " · ".join(
            f"{name} {modalities[name].documents}" for name in MODALITIES if name in modalities
        )
        or "none",
        "schema": f"{SCHEMA_VERSION}, written as {manifest.footer.get(PROFILE_KEY, 'no named profile')}",
        "recipe": manifest.footer.get(RECIPE_KEY, "none"),
    }
    return "\n".join(
        f"{name + ':':<12}{visible(without_credentials(value))}" for name, value in facts.items()
    )
