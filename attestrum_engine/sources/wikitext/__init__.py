"""`--recipe wikitext`: the passages of WikiText, detokenised, as the Rust tool seals them."""

from attestrum_engine.sources.options import Options

LABELS = Options(
    source_type="public_dataset",
    source_dataset_id="wikitext-103-raw-v1",
    license_spdx="CC-BY-SA-3.0",
    language="en",
)
