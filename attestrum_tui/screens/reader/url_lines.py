"""URLs above a document, cut to the room that there is."""

from collections.abc import Sequence

from textual.content import Content
from textual.widget import Widget

from attestrum_tui.widgets.url_cutting import UrlCutter


class UrlLines(Widget):
    """A line for each, after its label. The end of a URL tells the most, so it stays in sight."""

    _lines: Sequence[tuple[Content, str]] = ()

    def show(self, *lines: tuple[Content, str]) -> None:
        self._lines = lines
        self.refresh()

    def render(self) -> Content:
        cutter = UrlCutter(url for _, url in self._lines if url)
        return Content("\n").join(
            label + cutter.cut(url, max(1, self.size.width - label.cell_length)) if url else label
            for label, url in self._lines
        )
