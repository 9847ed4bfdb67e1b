"""Refusing a manifest whose labels hold a credential or a local path.

Those of recipe 1, and the Rust tool's, may.
"""

import pyarrow as pa

from attestrum_engine.base.credentials import without_credentials
from attestrum_engine.base.errors import InputError
from attestrum_engine.base.names import RECIPE_KEY
from attestrum_engine.base.progress import Progress, Status
from attestrum_engine.labels.secrets import changes_to, displayable
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.manifest.recipe_rules import NO_SECRETS
from attestrum_engine.manifest.schema import SCHEMA, SIGNALS, TEXT, TEXT_COLUMNS, stored_as

_PATHS = [*TEXT_COLUMNS, *(f"signals.{field.name}" for field in SIGNALS if field.type == TEXT)]


def may_hold_secrets(manifest: Manifest) -> bool:
    return manifest.recipe_version < NO_SECRETS.since


def require_fit_to_publish(manifest: Manifest, progress: Progress) -> None:
    """Check every row and column, whatever the recipe says, since publishing can't be undone."""
    if others := set(manifest.open().schema_arrow.names) - set(SCHEMA.names):
        raise InputError(
            f"{manifest.location}: has columns that are not a manifest's, and may hold anything: "
            f"{', '.join(sorted(others))}. `attestrum merge` writes it without them."
        )
    screen_recipe(manifest)
    done = 0
    with manifest.decoding():
        for batch in manifest.unchecked_batches(_PATHS, batch_rows=1 << 16):
            refuse_secrets(manifest, pa.table(batch).flatten())
            done += len(batch)
            progress(Status("Checking", done, manifest.rows))


def screen_recipe(manifest: Manifest) -> None:
    recipe = manifest.footer.get(RECIPE_KEY, "")
    if may_hold_secrets(manifest) and without_credentials(recipe) != recipe:
        raise _refusal(manifest, "recipe")


def refuse_secrets(manifest: Manifest, rows: pa.Table) -> None:
    for name, column in zip(rows.column_names, rows.columns, strict=True):
        if column.null_count < len(column) and stored_as(column.type, TEXT):
            label = name.removeprefix("signals.")
            if any(changes_to(label, chunk.cast(TEXT), displayable) for chunk in column.chunks):
                raise _refusal(manifest, label)


def _refusal(manifest: Manifest, place: str) -> InputError:
    return InputError(
        f"{manifest.location}: its {place} holds a password, a token or a local path. Seal the "
        "corpus again, which leaves those out, and revoke any credential that was published."
    )
