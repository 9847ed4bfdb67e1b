"""The keys that work here. Textual's Footer mounts a widget for each, which slows every move."""

from textual.binding import Binding
from textual.content import Content
from textual.style import Style
from textual.widgets import Static

from attestrum_tui.display import packed

IF_ROOM = ("measure", "sample", "panel.zoom", "count", "version")
"""The ids of the bindings that are not worth another line, the most useful first."""


class KeyBar(Static):
    _shown: tuple[list[Binding], int] | None = None

    def on_mount(self) -> None:
        self.auto_links = False
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self._show())
        self._show()

    def on_resize(self) -> None:
        self._show()

    def _show(self) -> None:
        by_action: dict[str, Binding] = {}
        for _, binding, is_enabled, _ in self.screen.active_bindings.values():
            if binding.show and is_enabled:
                by_action.setdefault(binding.action, binding)
        bindings, width = list(by_action.values()), self.app.size.width - 2
        if (bindings, width) == self._shown:  # Each move of the focus asks several times.
            return
        self._shown = bindings, width
        labels = {str(binding.id): self._label(binding) for binding in bindings}

        def lines_without(names: set[str]) -> list[Content]:
            return packed((one for name, one in labels.items() if name not in names), "  ", width)

        left_out = set(IF_ROOM)
        lines = lines_without(left_out)
        for name in IF_ROOM:
            if len(fuller := lines_without(left_out - {name})) == len(lines):
                lines, left_out = fuller, left_out - {name}
        self.styles.height = len(lines)
        self.update(Content("\n").join(lines), layout=False)

    def _label(self, binding: Binding) -> Content:
        key = self.app.get_key_display(binding), "bold $text-accent"
        click = Style.from_meta({"@click": f"app.simulate_key({binding.key!r})"})
        return Content.assemble(key, f" {binding.description}").stylize(click)
