"""The one stylesheet. A widget picks a look through its `role` property."""

from string import Template

STYLESHEET = Template("""
QLabel[role="title"] { font-size: $title_size; font-weight: 600; }
QLabel[role="lead"] { font-size: $lead_size; }
QLabel[role="figure"] { font-size: $lead_size; font-weight: 600; }
QLabel[role="heading"], QCheckBox[role="heading"] { font-weight: 600; }
QLabel[role="muted"] { color: $muted; }
QLabel[role="caption"] { color: $muted; font-size: $small_size; }
QLabel[role="badge"] {
    color: $accent; background: $accent_soft; font-size: $small_size;
    border-radius: 4px; padding: 1px 6px;
}
QAbstractScrollArea[role="small"] { font-size: $small_size; }
QToolTip { color: $text; background: $surface; border: 1px solid $outline; padding: 4px; }

QFrame[role="card"] { background: $surface; border: 1px solid $border; border-radius: 8px; }
QFrame[role="card"][chosen="true"] { border-color: $accent; }
QFrame[role="inset"] { background: $window; border: 1px solid $window; border-radius: 6px; }
QFrame[role="inset"][chosen="true"] { border-color: $accent; }
QFrame[role="info"] { background: $accent_soft; border-radius: 6px; }
QFrame[role="warning"] { background: $warning_soft; border-radius: 6px; }
QFrame[role="error"] { background: $error_soft; border-radius: 6px; }
QFrame[banner="true"] { margin: 0 16px 12px 16px; }
QFrame[role="sidebar"] { background: $sidebar; border-right: 1px solid $border; }
QFrame[role="strip"] { background: $surface; border-top: 1px solid $border; }

QPushButton, QToolButton {
    background: $surface; border: 1px solid $outline; border-radius: 6px;
    padding: 5px 12px; outline: none;
}
QToolButton { padding: 4px 8px; }
QPushButton:hover, QToolButton:hover { background: $hover; }
QPushButton:pressed, QPushButton:checked, QToolButton:pressed, QToolButton:checked {
    background: $accent_soft;
}
QPushButton:checked, QToolButton:checked { color: $accent; }
QPushButton:disabled, QToolButton:disabled { background: transparent; border-color: $border; }
QPushButton::menu-indicator {
    image: url("$icons/down.svg"); width: 12px; height: 12px;
    subcontrol-position: center right; right: 8px;
}
QPushButton[menu="true"] { padding: 5px 22px 5px 4px; }
QToolButton::menu-indicator { image: none; }
QPushButton[role="primary"] {
    color: $on_accent; background: $accent; border-color: $accent; font-weight: 600;
}
QPushButton[role="primary"]:hover, QPushButton[role="primary"]:pressed {
    background: $accent_hover;
}
QPushButton[role="primary"]:disabled {
    color: $disabled; background: $border; border-color: $border;
}
QPushButton[role="flat"], QToolButton[role="flat"] {
    background: transparent; border-color: transparent; padding: 3px;
}
QToolButton[tight="true"] { padding: 0; border-radius: 4px; }
QPushButton[role="flat"] { color: $accent; padding: 3px 6px; }
QPushButton[role="flat"]:disabled { color: $disabled; }
QPushButton[role="flat"]:hover, QToolButton[role="flat"]:hover { background: $hover; }
QPushButton[role="page"] {
    color: $muted; background: transparent; border-color: transparent;
    padding: 8px 10px; text-align: left;
}
QPushButton[role="page"]:hover { color: $text; background: $window; }
QPushButton[role="page"]:checked {
    color: $accent; background: $surface; border-color: $border; font-weight: 600;
}
QPushButton[role="tile"] { border-color: $border; border-radius: 8px; padding: 0; }
QPushButton[role="tile"]:checked { border-color: $accent; }
QPushButton[role="segment"] {
    color: $muted; background: transparent; border-color: transparent;
    border-radius: 5px; padding: 3px 10px;
}
QPushButton[role="segment"]:hover { color: $text; }
QPushButton[role="segment"]:checked { color: $text; background: $surface; border-color: $outline; }
QDialog QPushButton:focus { border: 2px solid $text; padding: 4px 11px; }
QDialog QToolButton:focus { border-color: $accent; }
QFrame[role="segments"] { background: $sidebar; border-radius: 7px; }

QComboBox, QLineEdit, QAbstractSpinBox {
    background: $surface; border: 1px solid $outline; border-radius: 6px;
}
QComboBox { combobox-popup: 0; padding: 3px 8px; }
QLineEdit { padding: 4px 6px; }
QComboBox:focus, QLineEdit:focus, QAbstractSpinBox:focus { border-color: $accent; }
QComboBox:disabled, QLineEdit:disabled, QAbstractSpinBox:disabled {
    background: transparent; border-color: $border;
}
QComboBox::drop-down { border: none; width: 22px; }
QComboBox::down-arrow { image: url("$icons/down.svg"); width: 12px; height: 12px; }
QComboBox QAbstractItemView { background: $surface; border: 1px solid $outline; }
QAbstractSpinBox { padding: 2px 2px 3px 6px; }
QAbstractSpinBox::up-button, QAbstractSpinBox::down-button { border: none; width: 16px; }
QAbstractSpinBox::up-arrow { image: url("$icons/up.svg"); width: 10px; height: 10px; }
QAbstractSpinBox::down-arrow { image: url("$icons/down.svg"); width: 10px; height: 10px; }

QCheckBox { spacing: 8px; outline: none; }
QCheckBox[role="bare"] { spacing: 0; }
QCheckBox::indicator, QAbstractItemView::indicator {
    width: 14px; height: 14px; background: $surface;
    border: 1px solid $outline; border-radius: 4px;
}
QCheckBox::indicator:checked, QAbstractItemView::indicator:checked {
    image: url("$icons/$tick.svg"); background: $accent; border-color: $accent;
}
QCheckBox::indicator:disabled { background: $border; border-color: $border; }

QSlider:horizontal { min-height: 20px; }
QSlider::groove:horizontal { height: 4px; background: $border; border-radius: 2px; }
QSlider::sub-page:horizontal { background: $accent; border-radius: 2px; }
QSlider::sub-page:horizontal:disabled { background: $disabled; }
QSlider::handle:horizontal {
    width: 12px; margin: -6px 0; background: $surface;
    border: 2px solid $accent; border-radius: 8px;
}
QSlider::handle:horizontal:hover, QSlider::handle:horizontal:focus { background: $accent; }
QSlider::handle:horizontal:disabled { border-color: $disabled; }
QProgressBar {
    min-height: 6px; max-height: 6px; background: $border; border: none; border-radius: 3px;
}
QProgressBar::chunk { background: $accent; border-radius: 3px; }

QTabWidget::pane { border: none; }
QTabBar { qproperty-drawBase: 0; outline: none; }
QTabBar::tab {
    color: $muted; background: transparent; border-bottom: 2px solid transparent;
    padding: 6px 2px; margin: 0 16px 8px 0;
}
QTabBar::tab:hover { color: $text; }
QTabBar::tab:selected { color: $text; border-bottom-color: $accent; }

QScrollArea, QScrollArea > QWidget > QWidget[role="scrolled"] {
    background: transparent; border: none;
}
QScrollBar { background: transparent; }
QScrollBar:vertical { width: 12px; }
QScrollBar:horizontal { height: 12px; }
QScrollBar::handle { background: $outline; border-radius: 3px; margin: 3px; }
QScrollBar::handle:vertical { min-height: 32px; }
QScrollBar::handle:horizontal { min-width: 32px; }
QScrollBar::handle:disabled { background: transparent; }
QScrollBar::handle:hover { background: $muted; }
QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
QScrollBar::add-page, QScrollBar::sub-page { background: none; }

QListView, QTreeView, QTableView, QPlainTextEdit {
    background: $surface; border: none;
    selection-color: $text; selection-background-color: $accent_soft;
}
QListWidget::item { padding: 4px 0; }
QTreeView::item { padding: 5px 4px; }
QTreeView::item:selected { color: $text; background: $accent_soft; }
QHeaderView { background: transparent; }
QHeaderView::section {
    color: $muted; background: $surface; border: none; border-bottom: 1px solid $border;
    padding: 4px 7px;
}

QMenuBar { background: $sidebar; border-bottom: 1px solid $border; }
QMenuBar::item { background: transparent; padding: 4px 10px; }
QMenuBar::item:selected { background: $accent_soft; }
QMenu { background: $surface; border: 1px solid $outline; padding: 4px; }
QMenu::item { padding: 5px 24px 5px 12px; border-radius: 4px; }
QMenu::item:selected { color: $text; background: $accent_soft; }
QMenu::item:disabled { color: $disabled; }
QMenu::separator { height: 1px; background: $border; margin: 4px 8px; }
""")
