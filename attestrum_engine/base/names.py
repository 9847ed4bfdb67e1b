"""The format's fixed names and codes. This imports nothing, so that anything may import it."""

MANIFEST_FILE = "manifest.parquet"
FIELDS_FILE = "fields.parquet"
ROOT_FILE = "merkle.root"
BUNDLE_FILE = "bundle.sigstore.json"
REPORT_FILES = ("report.json", "report.md", "details.json", "policy.json", "policy.md")
OVERLAP_JSON, OVERLAP_CSV = "overlap.json", "overlap.csv"
OVERLAP_VERSION = "attestrum-overlap/1"
OVERLAP_FILES = (OVERLAP_JSON, OVERLAP_CSV)
LOOKUP_JSON, LOOKUP_CSV = LOOKUP_FILES = ("lookup.json", "lookup.csv")
LOOKUP_VERSION = "attestrum-lookup/1"
FINDINGS_FILES = ("findings.json", "findings.md")
DOSSIER_FILE, DOSSIER_VERSION = "dossier.html", "attestrum-dossier/1"
REVIEW_FILE, REVIEW_FORMAT = "attestrum-review.jsonl", "attestrum-review/1"
CARD_FILE, CROISSANT_FILE, CYCLONEDX_FILE = "README.md", "croissant.json", "cyclonedx.json"
PUBLICATION_VERSION = "attestrum-publication/1"
PUBLISHED_FOLDER = "attestrum"
PUBLISHED_MANIFEST, PUBLISHED_ROOT, PUBLISHED_BUNDLE, PUBLISHED_FIELDS, PUBLISHED_REPORT = (
    f"{PUBLISHED_FOLDER}/{name}"
    for name in (MANIFEST_FILE, ROOT_FILE, BUNDLE_FILE, FIELDS_FILE, "report.json")
)
PUBLISHED_FILES = (CARD_FILE, CROISSANT_FILE, CYCLONEDX_FILE, PUBLISHED_ROOT, PUBLISHED_REPORT)
"""Those of a published folder that are made, rather than copied."""
WITHHELD_KEY = "attestrum:withheldFieldsBlake3"
STORE_FOLDER = ".attestrum"
STORE_MARKER = "attestrum-store.json"
SEGMENTS, CATALOG, PURGED = "segments", "catalog", "purged"
STORE_PARTS = (STORE_MARKER, SEGMENTS, CATALOG, PURGED, "cas", ".gitignore")

PAYLOAD_TYPE = "application/vnd.in-toto+json"

SCHEMA_VERSION = "2"
VERSION_KEY = "attestrum.manifest.schema_version"
PROFILE_KEY = "attestrum.writer.profile"
RECIPE_KEY = "attestrum.recipe"
MERGED_KEY = "attestrum.merged.recipe_version"

FIELDS_KEY = "attestrum.fields"
FIELDS_PROFILE_KEY = "attestrum.fields_writer.profile"
RECORDED_KEY = "attestrum.signals.recorded"

FIELD_PREFIX = "fields."
"""Before a kept field's name, where it is a column among the manifest's."""

MODALITIES = ("text", "image", "audio", "video", "pdf", "other")
SOURCE_TYPES = ("crawl", "public_dataset", "private_licensed", "user", "synthetic", "other")
CODE_NAMES = {"modality": MODALITIES, "source_type": SOURCE_TYPES}

COMPOSE_LENSES = ("modality", "source_type", "license_spdx", "language")
DIFF_LENSES = ("modality", "source_type", "source_dataset_id", "license_spdx", "language")
MAIN_LABELS = (*DIFF_LENSES, "included")
"""The labels that the first pass counts."""
COMPARED_LABELS = (*MAIN_LABELS, "opt_out")
"""The labels whose change makes a document relabelled."""
BOOLEAN_LABELS = ("included", "opt_out")

CHANGES = ("added", "removed", "relabelled", "shifted", "moved")
MARKS = ("fine", "problem", "unsure")
CHOICES = {**CODE_NAMES, "mark": MARKS}
"""The columns that can hold only these."""
FORMS = ("eu", "ab2013")
DOMAINS_FILE = "domains.csv"
FORM_FILES = {
    "eu": ("eu.json", "eu.md", "eu.html", DOMAINS_FILE),
    "ab2013": ("ab2013.json", "ab2013.md", "ab2013.html"),
}
TEMPLATE_OF = {name: template for template, names in FORM_FILES.items() for name in names}
DECLARATIONS_FILES = {template: f"{template}-declarations.toml" for template in FORMS}
DISCLOSURE_FILES = (*TEMPLATE_OF, *DECLARATIONS_FILES.values())
EVIDENCE_FILES = (
    *REPORT_FILES,
    *FINDINGS_FILES,
    *OVERLAP_FILES,
    *LOOKUP_FILES,
    DOSSIER_FILE,
    *DISCLOSURE_FILES,
)
"""Those that `verify` looks for in a remote folder."""

POSITION = r"(#record=[0-9]+|^wikipedia://.*#p[0-9]+)$"
"""Matches a `source_url` that only says where in a file the document stood."""

SECONDS_BELOW = 10**11
"""A `fetched_at` below this is in seconds, as the Rust tool writes it, not in milliseconds."""
