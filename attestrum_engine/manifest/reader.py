"""The one reader: streams a manifest's rows in checked batches."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from attestrum_engine.base import limits
from attestrum_engine.base.errors import (
    RowError,
    cause,
)
from attestrum_engine.base.files import (
    PathLike,
    raise_if_system_error,
)
from attestrum_engine.base.progress import Progress, Status, unwatched
from attestrum_engine.base.threads import ahead, has_spare_cores
from attestrum_engine.manifest import batching, ids, signals
from attestrum_engine.manifest.footer import ManifestFile
from attestrum_engine.manifest.order import OrderCheck
from attestrum_engine.manifest.passes import KeptPasses
from attestrum_engine.manifest.recorded import Recorded
from attestrum_engine.manifest.schema import SCHEMA
from attestrum_engine.manifest.values import checked

BATCH_ROWS = 1 << 17
ORDER_COLUMNS = ("document_id", "occurrence_index")


class Manifest(ManifestFile):
    """A manifest file, or the folder that holds one. Opening it reads only its footer."""

    def __init__(
        self, path: PathLike, *, shown_as: str | None = None, keep_alive: object = None
    ) -> None:
        super().__init__(path, shown_as=shown_as, keep_alive=keep_alive)
        self._has_signals: bool | None = None
        self.passes = KeptPasses(self.require_unchanged)

    def with_null_signals(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        """The batch with a null for each signal that was not recorded.

        A manifest that does not say counts as checked throughout, if any of its signals is set.
        """
        recorded = self.recorded
        if recorded is None:
            recorded = Recorded.uniformly(self.has_signals())
        applied = recorded.applied(batch["signals"], batch["input_ordinal"])
        return batch.set_column(batch.schema.get_field_index("signals"), "signals", applied)

    def has_signals(self, progress: Progress = unwatched) -> bool:
        """A default value is not consent, so without this nothing can be said of opt-outs."""
        if self._has_signals is None:
            self._has_signals = bool(self.recorded) or self._any_signal_set(progress)
        return self._has_signals

    def _any_signal_set(self, progress: Progress) -> bool:
        done = 0
        with self.decoding():
            for batch in self.unchecked_batches(["signals"]):
                if signals.any_set(batch["signals"]):
                    return True
                done += len(batch)
                progress(Status("Reading", done, self.rows))
        return False

    @contextmanager
    def decoding(self, *also: type[BaseException]) -> Iterator[None]:
        """Read the file in this block, to have damage and a swapped file reported as such."""
        try:
            yield
        except (pa.ArrowException, OSError, UnicodeError, *also) as error:
            raise_if_system_error(self.location, error)
            self.require_unchanged()
            raise RowError(f"{self.location}: its rows are damaged: {cause(error)}.") from error
        self.require_unchanged()

    def batches(
        self,
        columns: Iterable[str] = SCHEMA.names,
        *,
        dictionaries: Sequence[str] = (),
        batch_rows: int | None = None,
        batch_bytes: int | None = None,
        read_ahead: bool = False,
    ) -> Generator[tuple[pa.RecordBatch, ids.Mask], None, None]:
        """Every row in order, and a mask of the rows that are the first of their document.

        Where labels are long, a batch has fewer rows, and about `batch_bytes`. A label in one of
        the `dictionaries` counts once, however many rows have it. To `read_ahead` is to decode on
        another thread, which does nothing else, since decoding is a pass's longest stage.
        """
        wanted = {*columns, *ORDER_COLUMNS, *self._unenforced}
        schema = pa.schema([field for field in SCHEMA if field.name in wanted])
        order, start, total_bytes = OrderCheck(self.location), 0, 0.0
        with self.decoding(), ExitStack() as threads:
            stored = self.unchecked_batches(schema.names, dictionaries, batch_rows, batch_bytes)
            if read_ahead:
                stored = threads.enter_context(closing(ahead(stored)))
            for batch in stored:
                if not batch.num_rows:
                    continue
                batch = checked(batch, self.location, start, dictionaries)
                if "size_bytes" in wanted:
                    total_bytes += batch["size_bytes"].to_numpy().sum(dtype=np.float64)
                    if total_bytes > limits.MANIFEST_BYTES:
                        raise RowError(
                            f"{self.location}: its sizes add up to more than 2^62 bytes."
                        )
                yield batch, order.firsts(batch, start)
                start += batch.num_rows
        if start != self.rows:
            raise RowError(
                f"{self.location}: has {start:,} rows, but its footer says {self.rows:,}."
            )

    def unchecked_batches(
        self,
        columns: Sequence[str],
        dictionaries: Sequence[str] = (),
        batch_rows: int | None = None,
        batch_bytes: int | None = None,
        groups: Sequence[int] | None = None,
    ) -> Iterator[pa.RecordBatch]:
        """The columns as they are stored. Read them in a `decoding` block."""
        batch_bytes = batch_bytes or batching.BATCH_BYTES
        return batching.bounded_batches(
            self.open,
            self._plans(columns, dictionaries, batch_bytes, groups),
            columns,
            dictionaries,
            batch_rows or BATCH_ROWS,
            batch_bytes,
            use_threads=has_spare_cores(),
        )

    @cached_property
    def has_long_labels(self) -> bool:
        with self.decoding():
            plans = self._plans(SCHEMA.names, (), batching.BATCH_BYTES, None)
        return any(plan.step for plan in plans.values())

    def _plans(
        self,
        columns: Sequence[str],
        dictionaries: Sequence[str],
        batch_bytes: int,
        groups: Sequence[int] | None,
    ) -> dict[int, batching.Plan]:
        return {
            group: batching.plan_for(
                self.open, self.metadata, group, columns, dictionaries, batch_bytes
            )
            for group in (range(self.metadata.num_row_groups) if groups is None else groups)
        }

    def open(self, dictionaries: Sequence[str] = ()) -> pq.ParquetFile:
        # A small buffer keeps memory flat, whatever the size of the row groups.
        return pq.ParquetFile(
            self.path,
            metadata=self.metadata,
            read_dictionary=dictionaries,
            pre_buffer=False,
            buffer_size=1 << 16,
            page_checksum_verification=True,
        )
