"""The light and the dark look, and icons that follow them."""

from dataclasses import asdict, dataclass
from importlib.resources import files
from pathlib import Path

import qtawesome
from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QColor, QGuiApplication, QIcon, QPalette
from PySide6.QtWidgets import QAbstractButton, QApplication, QWidget

from viewer.scene import palette


@dataclass(frozen=True)
class Theme:
    pictures: palette.Palette
    window: str
    base: str
    raised: str
    border: str
    text: str
    muted: str
    accent: str
    selection: str
    error: str
    warning: str
    info: str
    success: str
    error_ink: str
    warning_ink: str
    info_ink: str
    success_ink: str

    def ink(self, level: str) -> str:
        """The strong colour of a notice's level, for its icon and its edge."""
        return str(getattr(self, f"{level}_ink"))


DARK = Theme(
    palette.DARK,
    window="#22262d",
    base="#191c21",
    raised="#30353f",
    border="#3a404b",
    text="#e3e7ee",
    muted="#98a1b0",
    accent="#3d9be9",
    selection="#28496a",
    error="#5b2528",
    warning="#54411a",
    info="#203c57",
    success="#1d4a2e",
    error_ink="#ff7b72",
    warning_ink="#f2bd42",
    info_ink="#6cb8f7",
    success_ink="#5bd687",
)
LIGHT = Theme(
    palette.LIGHT,
    window="#eff1f5",
    base="#fbfcfd",
    raised="#ffffff",
    border="#ccd2db",
    text="#1c2330",
    muted="#5d6778",
    accent="#1c77c7",
    selection="#cde4f9",
    error="#fbdcda",
    warning="#fcebc2",
    info="#d9eafa",
    success="#d2f0d9",
    error_ink="#c4271d",
    warning_ink="#a36a00",
    info_ink="#1c6fb8",
    success_ink="#1a7f3c",
)

_STYLE = """
QMainWindow::separator, QSplitter::handle {{ background: {border}; width: 1px; height: 1px; }}
QMenuBar {{ background: {window}; border: none; }}
#top {{ border: none; border-bottom: 1px solid {border}; }}
#scope {{ border: none; border-left: 2px solid {accent}; }}
#ruled {{ border-top: 1px solid {border}; }}
QToolBar {{ border: none; padding: 0; spacing: 0; }}
QToolBar::separator {{ background: {border}; width: 1px; margin: 4px 3px; }}
QStatusBar {{ border-top: 1px solid {border}; }}
QStatusBar::item {{ border: none; }}
QToolButton {{ border: 1px solid transparent; border-radius: 4px; padding: 2px; background: transparent; }}
QToolBar QToolButton, QToolButton[role="word"] {{ padding: 2px 1px; }}
QToolButton[role="fold"] {{ font-weight: 600; padding: 1px 4px 1px 0; }}
QToolButton[role="total"] {{ padding: 0 4px 0 0; }}
QToolButton[role="fold"]:checked:!hover {{ background: transparent; }}
QToolButton:hover {{ background: {border}; }}
QToolButton:checked, QToolButton:pressed {{ background: {selection}; }}
QToolButton[role="job"] {{ border-color: {border}; border-radius: 0; padding: 2px 8px; background: {base}; }}
QToolButton[role="job"]:hover {{ background: {border}; }}
QToolButton[role="job"]:checked, QPushButton[role="primary"]:!checked {{
    background: {accent}; color: #ffffff;
}}
QToolButton[role="job"]:focus, QPushButton[role="primary"]:focus {{ border: 1px solid {text}; }}
QPushButton[role="primary"]:checked {{ background: {raised}; color: {text}; }}
QPushButton[role="primary"] {{ border: 1px solid {border}; border-radius: 4px; padding: 4px; }}
QToolButton[role="reminder"] {{ background: {warning}; padding: 1px 2px; }}
QToolButton[role="offer"] {{ background: {raised}; border-color: {muted}; padding: 0 4px; }}
QToolButton[role="reminder"]:hover, QToolButton[role="offer"]:hover {{ border-color: {text}; }}
QToolButton[role="reminder"]:focus, QToolButton[role="offer"]:focus {{ border-color: {accent}; }}
#floating {{ background: {veil}; border-radius: 4px; }}
#qt_toolbar_ext_button, QFileDialog QToolButton:enabled:!checked {{ background: {muted}; }}
QToolButton::menu-indicator {{ image: none; }}
QListView, #problems {{ border: 1px solid {border}; border-radius: 4px; outline: none; }}
QToolButton:focus, QListView:focus, #problems:focus {{ border-color: {accent}; }}
QListView::item {{ padding: 3px 2px; }}
QListView::item:selected, #problems::item:selected {{ background: {selection}; color: {text}; }}
QTableView, QHeaderView, QHeaderView::section {{ background: {window}; border: none; }}
#problems, #problems QHeaderView, #problems QHeaderView::section {{ background: {base}; }}
QHeaderView::section {{ color: {muted}; padding: 0 2px; }}
QCheckBox::indicator, QListView::indicator {{
    background: {base}; border: 1px solid {muted}; border-radius: 3px; width: 12px; height: 12px;
}}
QCheckBox::indicator:checked, QListView::indicator:checked {{
    background: {accent}; border-color: {accent}; image: url("{tick}");
}}
QCheckBox::indicator:indeterminate {{ background: {muted}; }}
QComboBox:focus {{ color: {accent}; }}
QCheckBox::indicator:focus {{ border-color: {text}; }}
QCheckBox::indicator:disabled {{ border-color: {border}; }}
QScrollBar:vertical {{ background: transparent; width: 9px; }}
QScrollBar:horizontal {{ background: transparent; height: 9px; }}
QScrollBar::handle {{ background: {border}; border-radius: 3px; margin: 1px; }}
QScrollBar::handle:vertical {{ min-height: 24px; }}
QScrollBar::handle:disabled {{ background: transparent; }}
QScrollBar::add-line, QScrollBar::sub-line {{ height: 0; width: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
QProgressBar {{ background: {border}; border: none; border-radius: 3px; max-height: 6px; }}
QProgressBar::chunk {{ background: {accent}; border-radius: 3px; }}
QSlider::groove:vertical {{ background: {border}; width: 4px; border-radius: 2px; }}
QSlider::handle:vertical {{ background: {text}; height: 10px; margin: 0 -8px; border-radius: 4px; }}
QSlider::handle:vertical:focus {{ background: {accent}; border: 2px solid {text}; }}
QSlider::handle:vertical:disabled {{ background: {border}; }}
QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
QToolTip {{ background: {raised}; color: {text}; border: 1px solid {border}; padding: 4px; }}
#whole {{ background: {raised}; border: 1px solid {muted}; }}
#notice {{ border-radius: 3px; }}
#notice[role="error"] {{ border-left: 4px solid {error_ink}; }}
#notice[role="warning"] {{ border-left: 4px solid {warning_ink}; }}
#notice[role="info"] {{ border-left: 4px solid {info_ink}; }}
#notice[role="success"] {{ border-left: 4px solid {success_ink}; }}
[role="heading"] {{ font-weight: 600; }}
[role="title"] {{ font-size: 14pt; font-weight: 600; }}
[role="title"]:disabled, [role="info"]:disabled, [role="warning"]:disabled {{ color: {muted}; }}
[role="muted"] {{ color: {muted}; }}
[role="scale"] {{ border: 2px solid {text}; border-top: none; }}
[role="error"] {{ background: {error}; }}
[role="warning"] {{ background: {warning}; }}
[role="info"] {{ background: {info}; }}
[role="success"] {{ background: {success}; }}
QLabel[role="warning"], QLabel[role="info"], QLabel[role="error"], QLabel[role="success"] {{
    border-radius: 4px; padding: 4px 8px;
}}
"""

_TICK = Path(str(files("resources") / "tick.svg")).as_posix()
_current = DARK


def current() -> Theme:
    return _current


def apply(name: str, window: QWidget) -> None:
    """`name` is system, light or dark."""
    global _current
    system_is_light = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Light
    _current = theme = LIGHT if name == "light" or (name == "system" and system_is_light) else DARK
    QApplication.setPalette(_qt_palette(theme))
    veil = faded(theme.pictures["background"], 215).name(QColor.NameFormat.HexArgb)
    window.setStyleSheet(_STYLE.format(**asdict(theme), tick=_TICK, veil=veil))
    for owner in window.findChildren(QObject):
        if isinstance(owner, QAction | QAbstractButton) and owner.property("iconName"):
            set_icon(owner, owner.property("iconName"))


def set_icon(owner: QAction | QAbstractButton, name: str) -> None:
    """`name` is that of a Material Design icon. The owner keeps it, for a change of theme."""
    owner.setProperty("iconName", name)
    drawn = icon(name)
    if isinstance(owner, QAbstractButton) and owner.property("onPicture"):
        # qtawesome draws in Python at each repaint, and such a button is repainted with every frame.
        sizes = [drawn.pixmap(owner.iconSize() * ratio, 1) for ratio in (1, 2, 3)]
        drawn = QIcon()
        for pixmap in sizes:
            drawn.addPixmap(pixmap)
    owner.setIcon(drawn)


def icon(name: str, colour: str | None = None) -> QIcon:
    return qtawesome.icon(
        f"mdi6.{name}", color=colour or _current.text, color_disabled=faded(_current.muted, 110)
    )


def faded(colour: str, alpha: int) -> QColor:
    translucent = QColor(colour)
    translucent.setAlpha(alpha)
    return translucent


def _qt_palette(theme: Theme) -> QPalette:
    colours = QPalette(QColor(theme.raised), QColor(theme.window))
    role = QPalette.ColorRole
    for colour, roles in (
        (theme.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)),
        (theme.base, (role.Base, role.AlternateBase)),
        (theme.raised, (role.ToolTipBase,)),
        (theme.muted, (role.PlaceholderText,)),
        (theme.accent, (role.Highlight, role.Accent, role.Link)),
        ("#ffffff", (role.HighlightedText,)),
    ):
        for one in roles:
            colours.setColor(one, QColor(colour))
    for one in (role.WindowText, role.Text, role.ButtonText):
        colours.setColor(QPalette.ColorGroup.Disabled, one, QColor(theme.muted))
    return colours
