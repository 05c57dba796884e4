"""The menu bar and its shortcuts."""

from collections.abc import Callable
from functools import partial
from typing import get_args

from PySide6.QtCore import QObject, QSize, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QMessageBox

from robustlab import __version__
from robustlab.files import file_name
from robustlab.folders import user_folder
from robustlab.models.device import is_cpu_chosen, use_cpu
from robustlab.study import Run, save_study
from robustlab.study.exporting import why_not_exportable

from .. import dialogs
from ..exporting import ExportDialog
from ..icons import app_icon
from ..launching import add_model_file, train_draft
from ..opening import choose_file, choose_folder, fill_recent, open_sheet, show_folder
from ..pages import PAGES
from ..preferences import Preferences
from ..state import AppState
from ..theme import Mode, theme
from ..widgets.controls import finish_editing, refilled
from ..widgets.text import literal, tooltip
from .log import LogDialog

_Keys = QKeySequence.StandardKey


class Menus(QObject):
    def __init__(self, window: QMainWindow, state: AppState) -> None:
        super().__init__(window)
        self._window, self._state = window, state
        self.actions: dict[str, QAction] = {}
        """By their text, without mnemonics."""
        bar = window.menuBar()
        self._fill_file(bar.addMenu("&File"))
        self._fill_study(bar.addMenu("&Study"))
        self._fill_view(bar.addMenu("&View"))
        self._fill_help(bar.addMenu("&Help"))
        state.runs.changed.connect(self._enable)
        state.keras.jobs_changed.connect(self._enable)
        self._enable()

    def _fill_file(self, menu: QMenu) -> None:
        window, state = self._window, self._state
        self._add(menu, "&Test my model…", partial(open_sheet, window, state), "Ctrl+M")
        self._add(menu, "&Open file…", partial(choose_file, window, state), _Keys.Open)
        self._add(menu, "Open &folder…", partial(choose_folder, window, state), "Ctrl+Shift+O")
        self.recent = refilled(menu.addMenu("Open &recent"), partial(fill_recent, window, state))
        menu.addSeparator()
        self._add(menu, "&Save study as…", self._save_study, _Keys.Save)
        self.models = refilled(menu.addMenu("Export &model"), self._fill_models)
        self._add(menu, "&Export report…", partial(state.go_to, "report"), "Ctrl+E")
        menu.addSeparator()
        self._add(menu, "&Quit", window.close, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)

    def _fill_study(self, menu: QMenu) -> None:
        window, state = self._window, self._state
        self._add(menu, "Start &training", partial(train_draft, window, state), "Ctrl+T")
        self._add(menu, "&Cancel all training", state.keras.cancel_all, "Ctrl+.")
        menu.addSeparator()
        self._add(menu, "&Add a model file to the run…", partial(add_model_file, window, state))
        self._add(menu, "Show the run's &folder", self._show_run)
        menu.addSeparator()
        if Preferences().cpu_only:
            use_cpu()
        self._cpu = self._add(menu, "&Use the CPU only", self._choose_device)
        self._cpu.setCheckable(True)
        self._cpu.setChecked(is_cpu_chosen())

    def _fill_view(self, menu: QMenu) -> None:
        for number, page in enumerate(PAGES):
            self._add(menu, page.title, partial(self._state.go_to, page.name), f"Ctrl+{number}")
        menu.addSeparator()
        themes, group = menu.addMenu("&Theme"), QActionGroup(self)
        for mode in get_args(Mode):
            action = self._add(themes, f"&{mode.capitalize()}", partial(self._set_theme, mode))
            action.setCheckable(True)
            action.setChecked(mode == theme().mode)
            group.addAction(action)

    def _fill_help(self, menu: QMenu) -> None:
        self._add(menu, "Show &log", lambda: LogDialog(self._window).open())
        self._add(menu, "Show RobustLab's &folder", lambda: show_folder(user_folder()))
        menu.addSeparator()
        self._add(menu, "&About RobustLab", self._about).setMenuRole(QAction.MenuRole.AboutRole)

    def _add(
        self, menu: QMenu, text: str, act: Callable[[], object], keys: _Keys | str = ""
    ) -> QAction:
        action = menu.addAction(text)
        action.setShortcut(QKeySequence(keys))
        action.triggered.connect(finish_editing)
        action.triggered.connect(lambda: act())
        self.actions[text.replace("&", "")] = action
        return action

    def _enable(self) -> None:
        run = self._state.runs.current
        self.models.setEnabled(bool(run and run.models))
        self.actions["Add a model file to the run…"].setEnabled(run is not None)
        self.actions["Show the run's folder"].setEnabled(run is not None)
        self.actions["Cancel all training"].setEnabled(bool(self._state.keras.jobs))

    def _fill_models(self, menu: QMenu) -> None:
        if run := self._state.runs.current:
            for recipe in dict.fromkeys(model.recipe for model in run.models):
                export = partial(self._export_model, run, recipe.name)
                action = menu.addAction(literal(f"{recipe.name}…"), export)
                if reason := why_not_exportable(run.model(recipe.name)):
                    action.setEnabled(False)
                    action.setToolTip(tooltip(reason))

    def _export_model(self, run: Run, name: str) -> None:
        ExportDialog(self._window, self._state, run, name).open()

    def _save_study(self) -> None:
        study = self._state.draft.study
        name = f"{file_name(study.name)}.toml"
        if path := dialogs.save_file(self._window, "Save the study", name, {".toml": "Study"}):
            with self._state.messages.reporting():
                save_study(study, path)
                Preferences().add_recent(path)
                self._state.messages.info(f"Saved {path}. 'robustlab run' takes it as it is.")

    def _show_run(self) -> None:
        if run := self._state.runs.current:
            show_folder(run.folder)

    def _choose_device(self) -> None:
        Preferences().cpu_only = is_chosen = self._cpu.isChecked()
        use_cpu(is_chosen)
        if self._state.trainer.device:
            self._state.messages.info("Networks will follow this from RobustLab's next start.")

    def _set_theme(self, mode: Mode) -> None:
        theme().set_mode(mode)
        Preferences().theme = mode

    def _about(self) -> None:
        box = QMessageBox(self._window)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.setWindowTitle("About RobustLab")
        box.setIconPixmap(app_icon().pixmap(QSize(64, 64), box.devicePixelRatioF()))
        box.setText(
            f"<h3>RobustLab {__version__}</h3>"
            "<p>What breaks your image classifier, how badly, and what fixes it?</p>"
            "<p>Your images never leave this computer.</p>"
            "<p>MIT licence. Uses Qt, under the LGPL.</p>"
        )
        box.open()
