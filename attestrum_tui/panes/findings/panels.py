"""Panels about what is in the texts. Each waits for the scan, and reads no more than an excerpt."""

from typing import ClassVar, TypeVar

from textual.binding import Binding, BindingType

from attestrum_engine import attention
from attestrum_engine.attention import Details
from attestrum_engine.base import AttestrumError, Progress, counted
from attestrum_engine.query import Scope
from attestrum_tui.display import bar, cells, fitted
from attestrum_tui.navigation import Narrow, View
from attestrum_tui.scanning import Scan
from attestrum_tui.widgets.panels.bars import BarPanel, Split
from attestrum_tui.widgets.panels.folded import NONE, Fold
from attestrum_tui.widgets.panels.panel import RenewablePanel
from attestrum_tui.widgets.row_list import Piece

T = TypeVar("T")


class NotRead(AttestrumError):
    """The scan has not given a column."""

    def __init__(self, *, is_coming: bool) -> None:
        self.fold = Fold("waiting for the scan" if is_coming else "not read", is_shared=True)
        super().__init__(f"{self.fold.words.capitalize()}.")


class ContentPanel(RenewablePanel[T]):
    """A panel that waits until the scan has worked out its `column`."""

    scan: Scan
    column: str
    is_waiting = False

    def require_column(self, scope: Scope) -> None:
        side = self.audit.table(scope).side
        if not self.audit.content.is_prepared(side, self.column):
            raise NotRead(is_coming=self.scan.will_give(side, self.column))

    def renew(self) -> None:
        if self.is_waiting:
            super().renew()

    def answered(self, answer: T | AttestrumError) -> None:
        self.is_waiting = isinstance(answer, NotRead)
        super().answered(answer)

    def folded(self, answer: T | AttestrumError) -> Fold | None:
        return answer.fold if isinstance(answer, NotRead) else super().folded(answer)


class ContentLens(ContentPanel[Split], BarPanel):
    def __init__(self, scan: Scan, lens: str) -> None:
        super().__init__(scan.audit, lens)
        self.scan, self.column = scan, lens

    def ask(self, view: View, progress: Progress) -> Split:
        self.require_column(view.scope)
        return super().ask(view, progress)


class DetailPanel(ContentPanel[Details]):
    """A list of findings. Subclasses give `details`, which show as bars unless they give `row`."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", "Documents", tooltip="Drill in", id="open.detail")
    ]

    def __init__(self, scan: Scan, title: str, column: str) -> None:
        super().__init__(scan.audit, title, f"found-{column}")
        self.scan, self.column = scan, column
        self.found = Details((), 0)

    def details(self, scope: Scope, progress: Progress) -> Details:
        raise NotImplementedError

    def above(self) -> str:
        return ""

    def ask(self, view: View, progress: Progress) -> Details:
        self.require_column(view.scope)
        found = self.details(view.scope, progress)
        # Where nothing was read, "none" would be no finding.
        if not found.total and not self._has_read(view.scope):
            raise NotRead(is_coming=False)
        return found

    def _has_read(self, scope: Scope) -> bool:
        coverage = self.audit.coverage(self.column, old=scope.old)
        return coverage.read.documents > 0 and scope.counted != "excluded"

    def present(self, answer: Details) -> tuple[int, str, str]:
        self.found, shown = answer, len(answer.first)
        self._largest = max((one.documents for one in answer.first), default=0)
        self._figure_width = len(f"{self._largest:,}")
        self._label_width = max((cells(one.label) for one in answer.first), default=0)
        self._origin_width = max((cells(one.origin) for one in answer.first), default=0)
        return (
            shown,
            self.above(),
            f"first {shown:,} of {answer.total:,}" if shown < answer.total else "",
        )

    def folded(self, answer: Details | AttestrumError) -> Fold | None:
        is_empty = not isinstance(answer, AttestrumError) and not answer.total
        return NONE if is_empty else super().folded(answer)

    def row(self, index: int, width: int) -> list[Piece]:
        one = self.found.first[index]
        room = width - self._label_width - self._figure_width - 2
        return [
            (fitted(one.label, self._label_width + 1), ""),
            (bar(one.documents, self._largest, max(room, 0)), "bar"),
            (fitted(f"{one.documents:,}", self._figure_width + 1, right=True), "strong"),
        ]

    def choose(self, index: int) -> None:
        self.post_message(Narrow(self.found.first[index].scope, to_documents=True))

    def value(self, index: int) -> str:
        return self.found.first[index].label


class PersonalData(DetailPanel):
    def __init__(self, scan: Scan) -> None:
        super().__init__(scan, "Personal data and secrets", "secrets")

    def details(self, scope: Scope, progress: Progress) -> Details:
        return self.scan.lister.personal_data(scope, progress)

    def row_note(self, index: int) -> str:
        return f"in {counted(self.found.first[index].documents, 'document')}"


class Clusters(DetailPanel):
    columns = 2

    def __init__(self, scan: Scan) -> None:
        super().__init__(scan, "Near copies", "cluster")

    def details(self, scope: Scope, progress: Progress) -> Details:
        return attention.largest_clusters(self.audit, scope, progress)

    def above(self) -> str:
        return f"documents in each of {counted(self.found.total, 'cluster')}"

    def row(self, index: int, width: int) -> list[Piece]:
        one = self.found.first[index]
        return [
            (fitted(f"{one.documents:,}", self._figure_width, right=True), "strong"),
            (f"  {fitted(one.excerpt, width - self._figure_width - 2)}", ""),
        ]


class LeakedItems(DetailPanel):
    columns = 2

    def __init__(self, scan: Scan) -> None:
        super().__init__(scan, "Test items", "overlap")

    def details(self, scope: Scope, progress: Progress) -> Details:
        return attention.leaked_probes(self.audit, scope, progress)

    def present(self, answer: Details) -> tuple[int, str, str]:
        """If all items are of one file, its name goes into the title and out of the rows."""
        files = {one.label.rpartition("#")[0] for one in answer.first}
        self._file = files.pop() if len(files) == 1 else ""
        return super().present(answer)

    def above(self) -> str:
        return f"{self.found.total:,} found" + (f" of {self._file}" if self._file else "")

    def row(self, index: int, width: int) -> list[Piece]:
        one = self.found.first[index]
        label = fitted(
            one.label.removeprefix(self._file),
            min(self._label_width - cells(self._file), width // 2),
        )
        others = f" +{one.documents - 1:,}" if one.documents > 1 else ""
        room = self._figure_width + 2 if self._largest > 1 else 0
        origin = fitted(one.origin, min(self._origin_width, width // 3)) + fitted(others, room)
        rest = fitted(one.excerpt, width - cells(label) - cells(origin) - 4)
        return [(label, "strong"), (f"  {origin}  ", "muted"), (rest, "")]

    def row_note(self, index: int) -> str:
        one = self.found.first[index]
        return f"{one.label} is in {counted(one.documents, 'document')}"
