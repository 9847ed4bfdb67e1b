"""What only the provider can say. One file serves both forms."""

from datetime import date
from decimal import Decimal
from typing import Literal

from attestrum_engine.base.files import PathLike
from attestrum_engine.base.settings import Settings, convert, read_toml

TOKEN_BANDS = (
    "under 1 billion tokens",
    "1 billion to 10 trillion tokens",
    "over 10 trillion tokens",
)
HOUR_BANDS = ("under 10,000 hours", "10,000 to 1 million hours", "over 1 million hours")
Hours = Literal["", "under 10,000 hours", "10,000 to 1 million hours", "over 1 million hours"]


class Declarations(Settings, frozen=True):
    summary_version: str = ""
    last_update: str = ""
    provider: str = ""
    authorised_representative: str = ""
    model_names: str = ""
    model_dependencies: str = ""
    market_date: str = ""
    small_or_medium_enterprise: bool | None = None

    text_size: str = ""
    audio_size: Hours = ""
    video_size: Hours = ""
    types_of_content: str = ""
    collection_period: str = ""
    collection_ongoing: bool | None = None
    languages: str = ""
    other_characteristics: str = ""

    public_datasets: bool | None = None
    public_dataset_links: str = ""
    other_public_datasets: str = ""
    private_datasets: bool | None = None
    commercially_licensed: bool | None = None
    otherwise_obtained: bool | None = None
    private_dataset_description: str = ""
    own_crawls: bool | None = None
    crawler_names: str = ""
    crawler_purposes: str = ""
    crawler_behaviour: str = ""
    crawl_period: str = ""
    crawled_content: str = ""
    user_data: bool | None = None
    user_data_from_model: bool | None = None
    user_data_from_other_services: bool | None = None
    user_data_services: str = ""
    synthetic_data: bool | None = None
    generating_models: str = ""
    other_sources: bool | None = None
    other_sources_description: str = ""

    code_of_practice_signatory: bool | None = None
    opt_out_measures: str = ""
    illegal_content_measures: str = ""
    other_processing: str = ""

    sources_or_owners: str = ""
    purpose: str = ""
    intellectual_property: str = ""
    purchased_or_licensed: bool | None = None
    personal_information: bool | None = None
    aggregate_consumer_information: bool | None = None
    cleaning: str = ""
    first_used: str = ""


def is_yes_or_no(key: str) -> bool:
    return bool(Declarations.__annotations__[key] == bool | None)


def read_declarations(path: PathLike) -> Declarations:
    return convert(
        {key: _regular(key, value) for key, value in read_toml(path).items()}, Declarations, path
    )


def _regular(key: str, value: object) -> object:
    """People write "yes" for true, and leave the quotes off a date, a year or a version."""
    if key not in Declarations.__struct_fields__:
        return value
    if is_yes_or_no(key):
        words = {"yes": True, "true": True, "no": False, "false": False, "": None}
        return words.get(value.strip().lower(), value) if isinstance(value, str) else value
    if isinstance(value, list):
        return "\n".join(map(str, value))
    return (
        str(value).strip()
        if isinstance(value, str | date | Decimal) or type(value) is int
        else value
    )
