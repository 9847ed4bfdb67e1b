"""The largest inputs that we accept. docs/formats.md lists them for users."""

MIB = 1 << 20

RECORD_BYTES = 256 * MIB
"""One JSON or CSV record, WARC payload or archive member. Whole files stream, at any size."""

ARCHIVE_DEPTH = 3
"""Archives within archives, with the outermost counted."""

LINKED_MEMBERS = 1_000_000
"""The further names that an archive's links to its own folders give its members."""

SIDECAR_BYTES = 16 * MIB
"""A JSON file that labels the files of the same name."""

NESTING_DEPTH = 100
"""Levels of a record's content, or of a filter's operators."""

FILTER_BRACKETS = 25

LABEL_CHOICES = 10_000_000
"""One document's old labels times its new ones, in the columns that a filter names."""

LONG_LABEL_CHARACTERS = 16_000_000
"""One column's distinct labels of over 500 characters. Beyond it, reports abridge them."""

MANIFEST_BYTES = 1 << 62
"""The sizes in one manifest, added up, so that 64-bit sums are exact."""

SETTINGS_BYTES = 64 * MIB
"""A corpus.toml, policy, declarations file, key or bundle."""

REPORT_BYTES = 1024 * MIB
"""A report given to `verify`."""

PROOFS = 50_000
"""The ids and files of one `prove`. Their paths are held in memory."""

PROOF_BYTES = MIB

LAST_EPOCH = 253_402_300_799
"""A time to state, in seconds since 1970. It is the end of the year 9999."""

SAMPLE_ROWS = 2_000_000
"""In all of a sample's buckets together."""

SAMPLE_LABEL_BYTES = 128 * MIB
"""The labels of those buckets."""

LIST_ENTRIES = 2_000_000
LIST_LINES = 10_000_000
LIST_BYTES = 256 * MIB
"""A list to look up, which is held in memory."""

LIST_LINE_CHARACTERS = 1_000_000
"""Each cell of a line takes many times its length in memory."""

REVIEW_BYTES = 32 * MIB
NOTE_CHARACTERS = 10_000

FILTER_CHARACTERS = 100_000

PHRASE_CHARACTERS = 100_000

WHOLE_TEXT_BYTES = 32 * MIB
"""A document that an analysis holds whole. It reads a longer one in pieces, or leaves it unread."""

PROBES = 2_000_000
PROBE_WORDS = 50_000_000
PROBE_RUNS = 30_000_000
"""In all the files that `overlap` looks for at a time. Their runs are held in memory."""

PROBE_CHARACTERS = 16_000_000
"""One record or paragraph among them."""

OVERLAP_STEPS = 2_000_000_000
OVERLAP_STEPS_PER_HIT = 100
"""Counting runs that many probes and many documents share in many combinations. Each run of a
probe that a document has allows for more steps."""

COMPARED_BYTES = 1_000_000
"""How much of two documents the app compares."""

SHAPED_BYTES = 4 * MIB
"""A JSON document that is laid out for reading. A longer one is shown as it is."""

SEARCH_CHARACTERS = 2000
"""Of text to find in URLs, which becomes a pattern many times as long."""

PASTED_CHARACTERS = 20_000
"""Of text to find in the app. The command that repeats the search must fit a command line."""
