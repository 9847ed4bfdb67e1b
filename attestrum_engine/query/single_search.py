"""`search`: one question about the texts of one version, with no more of a first pass than it needs."""

from collections.abc import Sequence
from concurrent.futures import Executor

from attestrum_engine.base.files import PathLike, Paths, each_path
from attestrum_engine.base.index import Index
from attestrum_engine.base.progress import Progress, unwatched
from attestrum_engine.content.settings import ContentSettings
from attestrum_engine.filters.columns.declared import columns_of
from attestrum_engine.manifest.opening import open_manifest
from attestrum_engine.manifest.reader import Manifest
from attestrum_engine.query.first_pass.id_pass import IdPass
from attestrum_engine.query.listing.hits import Hits, Sought, find_hits, hit_columns
from attestrum_engine.query.rows.content_columns import ContentColumns
from attestrum_engine.query.rows.table import Table
from attestrum_engine.query.scope import asked_scope


def search(
    manifest: Manifest | PathLike,
    phrase: str,
    *,
    regex: bool = False,
    where: str | None = None,
    columns: Sequence[str] | None = None,
    unmasked: bool = False,
    progress: Progress = unwatched,
    cache: bool = True,
    store: PathLike | None = None,
    against: Paths = (),
    executor: Executor | None = None,
    workers: int | None = None,
) -> Hits:
    """What `Audit.search` gives. Any slip is reported before the long pass."""
    opened = open_manifest(manifest, progress)
    declared = columns_of([opened])
    condition = asked_scope(declared, where, None, old=False, new=False).where
    names = hit_columns(declared, columns, condition)
    sought = Sought(phrase, regex=regex)
    index = Index.of_user(cache)
    kept = index.about(opened)
    ids = IdPass.kept([opened], kept, progress)
    content = ContentColumns(
        [opened], ContentSettings(store, each_path(against), executor, workers), index
    )
    table = Table(content, 0, declared, ids.side(0), kept)
    return find_hits(table, condition, sought, progress, columns=names, unmasked=unmasked)
