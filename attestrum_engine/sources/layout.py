"""What the files of a folder are to each other: shards, their card, or files and their labels."""

import posixpath
import re
from collections.abc import Sequence

from attestrum_engine.base.errors import UsageError
from attestrum_engine.base.text import counted
from attestrum_engine.labels.fields import ONLY_BESIDE, fields_read, label_fields
from attestrum_engine.sources.documents import recorded_name
from attestrum_engine.sources.file import SourceFile
from attestrum_engine.sources.formats import classified, record_blocks
from attestrum_engine.sources.options import Options
from attestrum_engine.sources.records import Records
from attestrum_engine.sources.skipped import Skipped

CARD = "a dataset's card or metadata"
LABEL_FILE = "labels for the files beside it"

_CARD = re.compile(
    r"readme.*|licen[cs]e.*|.*_info.*\.json|state\.json|dataset_dict\.json", re.IGNORECASE
)
_LABEL_FILES = ("metadata.jsonl", "metadata.csv", "metadata.parquet")


def arranged(
    folder: str, listed: Sequence[SourceFile], options: Options, skipped: Skipped
) -> list[SourceFile]:
    """The files to seal, each with its format and its labels."""
    labels: dict[str, dict[str, object]] = {}
    files = []
    for file in listed:
        is_metadata = _base(file).lower() in _LABEL_FILES
        found = _labels_in(file, options, skipped) if is_metadata else None
        labels.update(found or {})
        if found and not options.whole_files:
            skipped.add(LABEL_FILE, file.name)
        else:
            files.append(file if options.whole_files else classified(file, options))
    if labels:
        files = [
            file._replace(format=None, compression=None, labels=labels[file.name])
            if file.name in labels
            else file
            for file in files
        ]
    if options.whole_files or not (labels or options.recipe or any(file.format for file in files)):
        return files

    kept = []
    for file in files:
        if not file.format and not file.labels and _CARD.fullmatch(_base(file)):
            skipped.add(CARD, file.name)
        else:
            kept.append(file)
    shards, plain = (
        [file for file in kept if file.format],
        [file for file in kept if not file.format],
    )
    if shards and plain:
        raise UsageError(
            f"{folder}: mixes {counted(len(shards), 'file')} of records or members, such as {shards[0].name}, "
            f"with {counted(len(plain), 'ordinary file')}, such as {plain[0].name}. Seal every file as it is "
            "with --whole-files, choose with --include or --exclude, or name a folder further down."
        )
    return kept


def _base(file: SourceFile) -> str:
    return file.name.rpartition("/")[2]


def _other_fields(records: Records, options: Options) -> list[str]:
    alone = {name for name, beside in ONLY_BESIDE.items() if not records.has(beside)}
    unread = alone.difference(options.map.values())
    return records.other_fields({"file_name", *label_fields(options.map)} - unread)


def _labels_in(
    file: SourceFile, options: Options, skipped: Skipped
) -> dict[str, dict[str, object]] | None:
    """Fields by file name, or None if this is a shard that only has the name of a metadata file."""
    folder = posixpath.dirname(file.name)
    labels: dict[str, dict[str, object]] = {}
    with file.open() as raw:
        try:
            for block in record_blocks(
                classified(file, Options()), raw, Options(content=("file_name",), map=options.map)
            ):
                for records in block.load():
                    names = records.text("file_name")
                    if names is None and not labels:
                        return None
                    if names is None or names.null_count:
                        raise file.fault(f"a record after number {block.skipped} has no file_name")
                    if not options.whole_files:
                        skipped.add_fields(_other_fields(records, options))
                    texts = {path: records.text(path) for path in fields_read(options.map)}
                    columns = {
                        path: text.to_pylist() for path, text in texts.items() if text is not None
                    }
                    for position, written in enumerate(names.to_pylist()):
                        name = posixpath.normpath(
                            posixpath.join(folder, recorded_name(written.replace("\\", "/")))
                        )
                        fields = {"file_name": name} | {
                            path: column[position] for path, column in columns.items()
                        }
                        if labels.setdefault(name, fields) != fields:
                            raise file.fault(f"gives {written} two different sets of labels")
        except UsageError:  # A CSV file whose header has no file_name.
            return None
    return labels
