"""Options that several commands share."""

from collections.abc import Callable
from typing import Any

import click

import attestrum_engine as engine
from attestrum_engine import base
from attestrum_engine.base import SOURCE_TYPES, UsageError, require_local, require_path
from attestrum_tui.cli.help import F, WithoutRange, section


class Location(click.Path):
    """A path or URL to read. The engine says what is wrong with it, in its own words."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if ctx and ctx.meta.get("offline"):
            require_local([value])
        return value


class Output(click.Path):
    """A path to write, so never a URL."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        require_path(value)
        return value


def together(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def is_offline() -> bool:
    return bool(click.get_current_context().meta.get("offline"))


def _obey_cache(ctx: click.Context, _: object, cache: bool) -> bool:
    if not cache:
        ctx.with_resource(base.keeping_nothing())
    return cache


def _one_store(_: click.Context, __: click.Parameter, stores: tuple[str, ...]) -> str | None:
    """Click would take the last, and leave the other's documents unread."""
    if len(set(stores)) > 1:
        raise click.UsageError(
            "--store takes one store. Without it, each manifest is read from the stores named "
            f"{base.STORE_FOLDER} in its folder and above it."
        )
    return stores[0] if stores else None


offline = click.option(
    "--offline",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=lambda ctx, _, value: ctx.meta.update(offline=value),
    help="Fail rather than use the network.",
)
cache = click.option(
    "--no-cache",
    "cache",
    flag_value=False,
    default=True,
    callback=_obey_cache,
    help="Work everything out afresh, and keep none of it for next time.",
)
force = click.option("--force", is_flag=True, help="Replace what is already there.")
label = click.option("--label", metavar="TEXT", help="The corpus's name in the report.")
timestamp = click.option(
    "--timestamp", metavar="TEXT", help="Put this text into a diff's report as its time."
)
store = click.option(
    "--store",
    type=Output(),
    metavar="DIR",
    multiple=True,
    callback=_one_store,
    help=f"Where the documents are kept.  [default: {base.STORE_FOLDER} beside or above the manifest]",
)
review = click.option(
    "--review",
    type=Output(),
    metavar="FILE",
    help=f"The marks and notes that were made in the app.  [default: {base.REVIEW_FILE}]",
)
named_review = click.option(
    "--review",
    type=Output(),
    metavar="FILE",
    help="The app's file of marks and notes, for a dossier.",
)
against = click.option(
    "--against",
    type=Location(),
    metavar="FILE",
    multiple=True,
    help="Test items or other texts to look for. Repeat it for several files.",
)
workers = click.option(
    "--workers",
    cls=WithoutRange,
    type=click.IntRange(1, 4096),
    metavar="N",
    help="How many tasks run at once.  [default: all cores]",
)
scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Run the tasks on this Dask cluster."
)
policy = click.option(
    "--policy",
    type=Location(),
    metavar="FILE",
    help="A TOML file of [[rule]] tables, which the corpus must meet.",
)

pins = together(
    click.option(
        "--root",
        "roots",
        metavar="HEX",
        multiple=True,
        help="The root to expect, once for each manifest. It covers content, not labels.",
    ),
    click.option(
        "--sha256",
        "sha256s",
        metavar="HEX",
        multiple=True,
        help="The manifest file's SHA-256, likewise. It covers the labels too.",
    ),
)

signer = section(
    "Who should have signed",
    click.option("--key", type=Location(), metavar="FILE", help="The signer's public key."),
    click.option(
        "--certificate-identity",
        "identity",
        metavar="TEXT",
        help="A keyless signer's exact identity.",
    ),
    click.option(
        "--certificate-identity-regexp",
        "identity_regexp",
        metavar="REGEXP",
        help="A pattern for the whole identity.",
    ),
    click.option(
        "--certificate-oidc-issuer",
        "issuer",
        metavar="URL",
        help="Who vouches for that identity, such as https://accounts.google.com.",
    ),
    click.option(
        "--trusted-root",
        type=Location(),
        metavar="FILE",
        help="The trusted root of a private Sigstore.",
    ),
)


def take_signer(given: dict[str, Any]) -> "engine.Signer | None":
    """Removes the options of `signer` from `given`."""
    values = {
        name: given.pop(name)
        for name in ("key", "identity", "identity_regexp", "issuer", "trusted_root")
    }
    return engine.Signer(**values) if any(value is not None for value in values.values()) else None


_reading = together(
    click.option(
        "--content",
        metavar="FIELD",
        multiple=True,
        help="The field that holds a record's content. Repeat it for several.",
    ),
    click.option(
        "--records", metavar="PATH", help="The array of records inside a JSON object, such as data."
    ),
    click.option(
        "--quoting",
        type=click.Choice(["double", "none"], case_sensitive=False),
        help="Whether quotation marks enclose CSV and TSV cells, or are plain text.",
    ),
    click.option(
        "--no-header/--header",
        "no_header",
        default=None,
        help="Whether a CSV or TSV file lacks a header. Its fields are then 1, 2, …",
    ),
    click.option(
        "--recipe",
        type=click.Choice(["wikitext"], case_sensitive=False),
        help="Cut WikiText's articles into passages.",
    ),
    click.option(
        "--whole-files", is_flag=True, help="Seal every file as it is, shards and archives too."
    ),
    click.option(
        "--include", metavar="GLOB", multiple=True, help="Seal only the files that match."
    ),
    click.option(
        "--exclude", metavar="GLOB", multiple=True, help="Leave out the files that match."
    ),
)
_labelling = together(
    click.option(
        "--license", "license_spdx", metavar="SPDX", help="The licence of records that name none."
    ),
    click.option("--language", metavar="TAG", help="The language of records that name none."),
    click.option(
        "--source-type",
        metavar="TYPE",
        help=f"The source type of records that name none: {', '.join(SOURCE_TYPES)}.",
    ),
    click.option(
        "--dataset",
        "source_dataset_id",
        metavar="NAME",
        help="The dataset of records that name none.",
    ),
    click.option(
        "--map",
        metavar="LABEL=FIELD",
        multiple=True,
        help="Take a label from this field, as in license_spdx=meta.licence.",
    ),
    click.option(
        "--keep",
        metavar="FIELD",
        multiple=True,
        help="Keep this field beside the labels, as the column fields.FIELD.",
    ),
)
recipe = together(section("Reading the corpus", _reading), section("Labels", _labelling))
recipe_to_check = section(
    "For --corpus, if the manifest does not say how it was sealed", _reading, _labelling
)


def recipe_from(given: dict[str, Any]) -> "engine.Options":
    mapped = {}
    for pair in given["map"]:
        name, equals, field = pair.partition("=")
        if not equals or name.strip() in mapped:
            raise UsageError(
                f"--map {pair}: give each label once, as in --map license_spdx=meta.licence."
            )
        mapped[name.strip()] = field
    given["map"] = mapped
    return engine.Options(**given)
