"""The keys that work here. Textual's Footer mounts a widget for each, which slows every move."""

from textual.content import Content
from textual.style import Style
from textual.widgets import Static

from attestrum_tui.display import packed


class KeyBar(Static):
    def on_mount(self) -> None:
        self.auto_links = False
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self._show())
        self._show()

    def on_resize(self) -> None:
        self._show()

    def _show(self) -> None:
        shown: dict[str, Content] = {}
        for _, binding, is_enabled, _ in self.screen.active_bindings.values():
            if binding.show and is_enabled and binding.action not in shown:
                key = self.app.get_key_display(binding), "bold $text-accent"
                click = Style.from_meta({"@click": f"app.simulate_key({binding.key!r})"})
                label = Content.assemble(key, f" {binding.description}")
                shown[binding.action] = label.stylize(click)
        lines = packed(shown.values(), "  ", self.app.size.width - 2)
        self.styles.height = len(lines)
        self.update(Content("\n").join(lines), layout=False)
