"""The main window: the sidebar, one page at a time, and the progress strip."""

from collections.abc import Sequence
from functools import partial
from importlib import import_module
from pathlib import Path

from PySide6.QtCore import QMargins, QMimeData, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QWidget

from robustlab.models.files.recipe import FileRecipe
from robustlab.models.recipe import Recipe
from robustlab.study import Run, example_folder
from robustlab.study.preloading import import_shared_libraries, prepare_corruptions

from .. import dialogs
from ..opening import open_paths
from ..overrides import guarded
from ..pages import PAGES, page_class
from ..preferences import Preferences
from ..state import AppState, Message, PageName
from ..theme import theme
from ..widgets.layout import column, panel, row
from ..widgets.message import InlineMessage
from .focus import FocusRing, move_focus
from .menus import Menus
from .progress_strip import ProgressStrip
from .sidebar import Sidebar

_INFO_SHOWN_MS = 12_000
_BUILD_PAUSE_MS = 120
_FIRST_SIZE = QSize(1400, 860)
# Its true size is not known until the window is shown.
_FRAME = QMargins(4, 36, 4, 4)


@guarded
class MainWindow(QMainWindow):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        theme().set_mode(Preferences().theme)
        self.state = state
        self.pages: dict[PageName, QWidget] = {}
        """Those that have been built."""
        self.sidebar = Sidebar(state)
        self.banner = InlineMessage()
        self._stack = QStackedWidget()
        self.strip = ProgressStrip(state)
        self.menus = Menus(self, state)
        # Below the page, so that what the user is about to click does not move.
        self.banner.setProperty("banner", True)
        work = column(self._stack, self.banner, self.strip, gap=0, grow=self._stack)
        self.setCentralWidget(panel(row(self.sidebar, work, gap=0, grow=work)))
        self.ring = FocusRing(self)
        self._fade = QTimer(self, singleShot=True, interval=_INFO_SHOWN_MS)
        self._fade.timeout.connect(state.messages.clear)
        self.setAcceptDrops(True)
        if not self.restoreGeometry(Preferences().geometry):
            room = self.screen().availableGeometry().size().shrunkBy(_FRAME)
            self.resize(_FIRST_SIZE.boundedTo(room))
        state.page_requested.connect(self._show_page)
        state.messages.posted.connect(self._show_message)
        state.runs.changed.connect(self._retitle)
        state.trainer.finished.connect(self._announce)
        self._retitle()

    def start(self, path: Path | None = None) -> None:
        """Open on `path`, or on the last run, or on Start if that was only the example."""
        is_newcomer = Preferences().last_run in (None, example_folder())
        # Before any worker runs, since each file that an import opens would wait for it.
        for page in PAGES:
            page_class(page.name)
        self.state.runs.open_last()
        if path:
            open_paths(self, self.state, [path])
        if not self.pages:
            self.state.go_to("start" if is_newcomer else "compare")
        self.show()
        self._stack.setFocus()
        self._build_ahead()

    @property
    def page(self) -> QWidget | None:
        return self._stack.currentWidget()

    def _build_ahead(self, place: int = 0) -> None:
        """One page at a time, so that neither the start nor a first visit waits for them."""

        def build() -> None:
            # Beside a busy worker, a page takes several times as long.
            if is_idle := self.state.is_idle:
                self._build(PAGES[place].name)
            self._build_ahead(place + is_idle)

        if place < len(PAGES):
            QTimer.singleShot(_BUILD_PAUSE_MS, self, build)
        else:
            import_module("..model_sheet.sheet", __package__)
            self.state.files.submit(lambda _: prepare_corruptions())
            self.state.files.run_unseen(import_shared_libraries)

    def _build(self, name: PageName) -> None:
        if name not in self.pages:
            self.pages[name] = page_class(name)(self.state)
            self._stack.addWidget(self.pages[name])

    def _show_page(self, name: PageName) -> None:
        self._build(name)
        message = self.banner.message
        if message and message.kind == "info" and self.page is not self.pages[name]:
            self.state.messages.clear()
        self.sidebar.buttons[name].setChecked(True)
        focus = self.focusWidget()
        if self.page is not self.pages[name] and not (focus and self.sidebar.isAncestorOf(focus)):
            # Qt would pick some control of the new page. From here, Tab leads to its first.
            self._stack.setFocus()
        self._stack.setCurrentWidget(self.pages[name])

    def _show_message(self, message: Message | None) -> None:
        self.banner.show_message(message)
        if message and message.kind == "info" and not message.action:
            self._fade.start()
        else:
            self._fade.stop()

    def _announce(self, run: Run, recipes: Sequence[Recipe]) -> None:
        state = self.state
        is_test = all(isinstance(each, FileRecipe) for each in run.study.models)
        if is_test and self.page is self.pages.get("start"):
            state.runs.open(run.folder, partial(state.go_to, "compare"))
        elif not (state.runs.is_current(run.folder) and self.page is self.pages.get("compare")):
            compare = partial(state.runs.open, run.folder, partial(state.go_to, "compare"))
            state.messages.info(f"“{run.title}” is ready.", "Compare the models", compare)

    def _retitle(self) -> None:
        run = self.state.runs.current
        # Qt reads [*] as the place for a modified mark, unless it is doubled.
        title = run.title.replace("[*]", "[*][*]") if run else ""
        self.setWindowTitle(" – ".join(filter(None, (title, "RobustLab"))))

    def focusNextPrevChild(self, forwards: bool) -> bool:
        # Qt also calls this when the widget that has the focus is hidden or disabled.
        focus = self.focusWidget()
        if focus and not (focus.isVisible() and focus.isEnabled()) and not self.ring.is_on:
            self._stack.setFocus()
        else:
            move_focus(self, forwards=forwards)
            self.ring.turn_on()
        return True

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.state.messages.clear()
        else:
            event.ignore()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _paths(event.mimeData()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = _paths(event.mimeData())
        event.acceptProposedAction()
        # A question asked during the drop would freeze the program that it came from.
        QTimer.singleShot(0, self, lambda: open_paths(self, self.state, paths))

    def closeEvent(self, event: QCloseEvent) -> None:
        question = (
            "Training is still going on. Stop it and quit?\n\n"
            "Finished models are kept, and the run can be resumed from the Train page."
        )
        is_busy = self.state.trainer.is_busy or self.state.searcher.is_busy
        if is_busy and not dialogs.confirm(self, "Quit RobustLab", question, "Stop and quit"):
            event.ignore()
            return
        Preferences().geometry = self.saveGeometry()
        self.hide()
        self.state.stop()


def _paths(dragged: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in dragged.urls() if url.isLocalFile()]
