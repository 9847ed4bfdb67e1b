"""Schema version 2: one row for each occurrence of a document. docs/formats.md has the meanings."""

import pyarrow as pa

DIGEST = pa.binary(32)
TEXT = pa.string()

SIGNALS = pa.struct(
    [
        pa.field("robots_disallow", pa.bool_(), nullable=False),
        pa.field("robots_user_agent", TEXT),
        pa.field("ai_txt_disallow", pa.bool_(), nullable=False),
        pa.field("tdmrep_reservation", pa.int8(), nullable=False),
        pa.field("tdmrep_policy_url", TEXT),
        pa.field("aipref_usage_pref", TEXT),
        pa.field("iptc_plus_dmi", TEXT),
        pa.field("c2pa_training_mining", TEXT),
        pa.field("rsl_permits", TEXT),
        pa.field("liccium_tdmai_iscc", TEXT),
        pa.field("liccium_tdmai_allow", pa.bool_()),
        pa.field("cloudflare_ai_train", TEXT),
    ]
)

SCHEMA = pa.schema(
    [
        pa.field("document_id", DIGEST, nullable=False),
        pa.field("sha256", DIGEST, nullable=False),
        pa.field("size_bytes", pa.uint64(), nullable=False),
        pa.field("modality", pa.int8(), nullable=False),
        pa.field("mime_type", TEXT),
        pa.field("source_url", TEXT),
        pa.field("source_type", pa.int8()),
        pa.field("source_dataset_id", TEXT),
        pa.field("registered_domain", TEXT),
        pa.field("license_spdx", TEXT),
        pa.field("language", TEXT),
        pa.field("fetched_at", pa.int64()),
        pa.field("signals", SIGNALS, nullable=False),
        pa.field("included", pa.bool_(), nullable=False),
        pa.field("exclusion_reason", TEXT),
        pa.field("chunk_refs", pa.list_(pa.field("item", DIGEST))),
        pa.field("input_ordinal", pa.uint64(), nullable=False),
        pa.field("occurrence_index", pa.uint32(), nullable=False),
    ]
)


TEXT_COLUMNS = tuple(field.name for field in SCHEMA if field.type == TEXT)


def in_our_types(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Some of the columns, however their writer held them in memory."""
    return batch.cast(pa.schema(map(SCHEMA.field, batch.schema.names)))


def stored_as(found: pa.DataType, wanted: pa.DataType) -> bool:
    """Whether two Arrow types are one type in Parquet, however a writer held them in memory."""
    if pa.types.is_dictionary(found):
        return stored_as(found.value_type, wanted)
    if pa.types.is_struct(wanted):
        return (
            pa.types.is_struct(found)
            and found.names == wanted.names
            and all(stored_as(a.type, b.type) for a, b in zip(found, wanted, strict=True))
        )
    if pa.types.is_list(wanted):
        is_list = pa.types.is_list(found) or pa.types.is_large_list(found)
        return is_list and stored_as(found.value_type, wanted.value_type)
    return bool(
        found == wanted or (wanted == TEXT and found in (pa.large_string(), pa.string_view()))
    )
