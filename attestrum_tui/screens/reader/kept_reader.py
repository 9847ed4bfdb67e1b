"""The one reader of an explorer. It stays mounted from one document to the next."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from textual.app import App

from attestrum_engine.query import Scope, Selection
from attestrum_tui.session import Session

if TYPE_CHECKING:
    from attestrum_tui.screens.reader.document import DocumentScreen


class KeptReader:
    def __init__(self, app: App[Any], session: Callable[[], Session]) -> None:
        self._app, self._session = app, session
        self._screen: DocumentScreen | None = None

    def open(
        self,
        selection: Selection,
        position: int,
        scope: Scope,
        closed: Callable[[int | Scope | None], None],
    ) -> None:
        # Its tables of characters would hold up the first rows.
        from attestrum_tui.screens.reader.document import DocumentScreen

        if self._screen in self._app.screen_stack:
            return
        if self._screen is None or self._screen.is_outdated:
            self.discard()
            self._screen = DocumentScreen(self._session)
            self._app.install_screen(self._screen, f"reader-{id(self)}")
        self._screen.read(selection, position, scope)
        self._app.push_screen(self._screen, closed)

    @property
    def selection(self) -> Selection | None:
        """The list that it reads, or last read."""
        return self._screen.selection if self._screen else None

    def lengthen(self, first_rows: Selection, selection: Selection) -> None:
        """If it is reading `first_rows`, go on in the list that starts with them."""
        if self._screen and self._screen.selection is first_rows:
            self._screen.selection = selection
            self._screen.show_heading()

    def discard(self) -> None:
        screen, self._screen = self._screen, None
        if screen is not None and screen not in self._app.screen_stack:
            self._app.uninstall_screen(screen)
            screen.remove()
